package procs

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/engine/change"
)

var wrongArgumentCount = change.Code{Number: 174, SQLState: "42883"}

// Function is a scalar function. Like a procedure it is one value.
type Function struct {
	Name string
	Doc  string
	// Params has names and types. Only the last may be optional, with the default NULL.
	Params []Param
	Result Type
	// Eval is not called if an argument that was given is NULL: the result is NULL then.
	Eval func(ctx context.Context, caller Caller, args []Value) (Value, error)
	// TakesNull has it called all the same.
	TakesNull bool
	// Slow functions ask another server, so one query remembers their answers.
	Slow bool
}

func (f *Function) signature() string {
	var params []string
	for _, p := range f.Params {
		text := p.Name + " " + p.Type.String()
		if p.Default != nil {
			text = "[" + text + "]"
		}
		params = append(params, text)
	}
	return f.Name + "(" + strings.Join(params, ", ") + ")"
}

// Function returns a scalar function of the caller's database, for one statement.
func (r *Registry) Function(caller Caller, name string) (sql.Function, bool) {
	at := slices.IndexFunc(r.functions, func(f Function) bool { return strings.EqualFold(f.Name, name) })
	if at < 0 {
		return nil, false
	}
	f := &r.functions[at]
	return sql.FunctionN{Name: strings.ToLower(f.Name), Fn: func(_ *sql.Context, args ...sql.Expression) (sql.Expression, error) {
		if n := len(f.Params); len(args) != n && (len(args) != n-1 || f.Params[n-1].Default == nil) {
			return nil, wrongArgumentCount.Errorf("%s cannot take %d arguments", f.Name, len(args)).Hintf("The call is: %s.", f.signature())
		}
		call := &functionCall{Function: f, caller: caller, args: args, answers: map[Value]Value{}}
		for _, p := range f.Params {
			call.types = append(call.types, p.Type)
		}
		return call, nil
	}}, true
}

// functionCall is a call of a Function, as an expression in a query.
type functionCall struct {
	*Function
	caller  Caller
	args    []sql.Expression
	types   []Type
	answers map[Value]Value
}

func (c *functionCall) FunctionName() string         { return strings.ToLower(c.Name) }
func (c *functionCall) Description() string          { return c.Doc }
func (c *functionCall) Type(*sql.Context) sql.Type   { return c.Result.SQL() }
func (c *functionCall) IsNullable(*sql.Context) bool { return true }
func (c *functionCall) Children() []sql.Expression   { return c.args }
func (c *functionCall) Resolved() bool               { return allResolved(c.args) }

func (c *functionCall) String() string {
	args := make([]string, len(c.args))
	for i, arg := range c.args {
		args[i] = arg.String()
	}
	return fmt.Sprintf("%s(%s)", c.FunctionName(), strings.Join(args, ", "))
}

func (c *functionCall) WithChildren(_ *sql.Context, args ...sql.Expression) (sql.Expression, error) {
	call := *c
	call.args = args
	return &call, nil
}

func (c *functionCall) Eval(ctx *sql.Context, row sql.Row) (any, error) {
	args, err := evaluate(ctx, row, c.args, c.types)
	if err != nil || !c.TakesNull && slices.ContainsFunc(args, Value.IsNull) {
		return nil, err
	}
	remember := c.Slow && len(args) == 1
	if remember {
		if answer, known := c.answers[args[0]]; known {
			return answer.SQL(), nil
		}
	}
	answer, err := c.Function.Eval(ctx, c.caller, args)
	if err != nil {
		return nil, err
	}
	if answer.typ = c.Result; remember && len(c.answers) < maxRemembered {
		c.answers[args[0]] = answer
	}
	return answer.SQL(), nil
}

const maxRemembered = 10_000

// evaluate returns a call's arguments, each of its parameter's type.
func evaluate(ctx *sql.Context, row sql.Row, args []sql.Expression, types []Type) ([]Value, error) {
	values := make([]Value, len(args))
	for i, arg := range args {
		cell, err := arg.Eval(ctx, row)
		if err != nil {
			return nil, err
		}
		v, err := ValueOf(ctx, cell)
		if err != nil {
			return nil, err
		}
		if values[i], err = v.Convert(types[i]); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func allResolved(args []sql.Expression) bool {
	return !slices.ContainsFunc(args, func(arg sql.Expression) bool { return !arg.Resolved() })
}
