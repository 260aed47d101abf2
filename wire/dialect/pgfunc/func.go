// Package pgfunc has PostgreSQL's operators, functions and aggregates, and chooses among their overloads.
//
// Each is a Func with PostgreSQL 15's signature and gives its answer, or refuses by name. A call builds
// at most pgtypes.MaxBytes or pgtypes.MaxItems.
package pgfunc

import (
	"iter"
	"slices"
	"sync/atomic"

	"millrace/wire/dialect/pgtypes"
)

// Value is a value of one of PostgreSQL's types.
type Value = pgtypes.Value

// Rows are what a set-returning function gives: a pgtypes.Row for each if it has Columns. An error ends them.
type Rows = iter.Seq2[Value, error]

// Func is one overload of a function or an operator. Just one of Scalar, Set and Aggregate is set.
type Func struct {
	// Name is an operator's symbol, or a function's name: with its schema unless that is pg_catalog.
	Name string
	Args []*pgtypes.Type
	// Variadic lets the last of Args be given once or more.
	Variadic bool
	Returns  *pgtypes.Type
	// Columns are the fields of a record that is returned, or the one name of another result in FROM.
	Columns []pgtypes.Field
	// TakesNull is unset if a NULL argument gives NULL, gives no rows, or is left out of an aggregate.
	TakesNull bool
	// Volatile is set if the same arguments may give another answer within one statement.
	Volatile bool
	// WithinGroup marks an aggregate whose last argument is written in WITHIN GROUP (ORDER BY …).
	// It must be given its rows in that order, with the direct arguments in each.
	WithinGroup bool

	Scalar    func(s Scope, args []Value) (Value, error)
	Set       func(s Scope, args []Value) Rows
	Aggregate func(s Scope) Accumulator
}

// Accumulator is an aggregate's state for one group.
type Accumulator interface {
	// Add does not keep the slice.
	Add(args []Value) error
	// Result may be asked for between calls of Add, as for a window.
	Result() (Value, error)
}

// Scope is what a Func may know beside its arguments.
type Scope struct {
	*pgtypes.Env
	*Call
}

// Record makes a row of a function that has Columns.
func (s Scope) Record(values ...Value) pgtypes.Row {
	return pgtypes.Row{Fields: s.Columns, Values: values}
}

// Call is a Func as chosen for some arguments.
type Call struct {
	Func *Func
	// Args has a type for each argument, to which the caller must cast it implicitly. None is polymorphic or unknown.
	Args    []*pgtypes.Type
	Returns *pgtypes.Type
	Columns []pgtypes.Field

	// pattern is the last one compiled, since it is nearly always a constant.
	pattern atomic.Pointer[pattern]
}

func (c *Call) skips(args []Value) bool {
	return !c.Func.TakesNull && slices.ContainsFunc(args, func(v Value) bool { return v == nil })
}

// Eval runs a scalar function or an operator. It does not keep the slice.
func (c *Call) Eval(env *pgtypes.Env, args []Value) (Value, error) {
	if c.skips(args) {
		return nil, nil
	}
	return c.Func.Scalar(Scope{env, c}, args)
}

// Rows runs a set-returning function.
func (c *Call) Rows(env *pgtypes.Env, args []Value) Rows {
	if c.skips(args) {
		return func(func(Value, error) bool) {}
	}
	return c.Func.Set(Scope{env, c}, slices.Clone(args))
}

// Start begins a group of an aggregate.
func (c *Call) Start(env *pgtypes.Env) Accumulator {
	accumulator := c.Func.Aggregate(Scope{env, c})
	if c.Func.TakesNull {
		return accumulator
	}
	return withoutNulls{accumulator, c}
}

type withoutNulls struct {
	Accumulator
	call *Call
}

func (w withoutNulls) Add(args []Value) error {
	if w.call.skips(args) {
		return nil
	}
	return w.Accumulator.Add(args)
}
