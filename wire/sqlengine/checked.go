package sqlengine

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression/function"
	"github.com/dolthub/go-mysql-server/sql/types"

	"millrace/wire/dialect/pgtypes"
)

var engineFunctions = function.NewRegistry()

// A check refuses a call by the values of its arguments.
type check func(operands) error

// searchChecks are for the functions that try a pattern at each place in a text. conform.Plan sees to the operators.
var searchChecks = map[string]check{
	"instr": func(a operands) error {
		return pgtypes.CheckSearch(int(a.size(0)), min(pgtypes.LiteralSteps(a.text(1)), int(a.size(0)-a.size(1))))
	},
	"regexp_replace": func(a operands) error { return pgtypes.CheckRegexp(int(a.size(0)), a.text(1)) },
}

// CheckedFunction returns the engine's function with a check of its arguments, if it needs one. limit bounds its result, in bytes.
func CheckedFunction(ctx *sql.Context, name string, limit int64) (sql.Function, bool) {
	name = strings.ToLower(name)
	checks := slices.DeleteFunc([]check{searchChecks[name], shapeCheck(name), sizeCheck(name, limit)}, func(c check) bool { return c == nil })
	own, known := engineFunctions.Function(ctx, "", name)
	if !known || len(checks) == 0 {
		return nil, false
	}
	return sql.FunctionN{Name: name, Fn: func(ctx *sql.Context, args ...sql.Expression) (sql.Expression, error) {
		call, err := own.NewInstance(ctx, args)
		if err != nil {
			return nil, err
		}
		return &checkedCall{call, name, checks}, nil
	}}, true
}

// checkedCall works out the arguments, has them checked, and gives them to the function.
type checkedCall struct {
	sql.Expression
	name   string
	checks []check
}

func (c *checkedCall) FunctionName() string { return c.name }
func (c *checkedCall) Description() string  { return "" }

func (c *checkedCall) WithChildren(ctx *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	call, err := c.Expression.WithChildren(ctx, children...)
	if err != nil {
		return nil, err
	}
	return &checkedCall{call, c.name, c.checks}, nil
}

func (c *checkedCall) CollationCoercibility(ctx *sql.Context) (sql.CollationID, byte) {
	return sql.GetCoercibility(ctx, c.Expression)
}

func (c *checkedCall) Eval(ctx *sql.Context, row sql.Row) (any, error) {
	children := c.Children()
	a, given := operands{ctx, make([]operand, len(children))}, make([]sql.Expression, len(children))
	for i, child := range children {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if child != nil {
			value, err := child.Eval(ctx, row)
			a.values[i] = operand{child, value, err}
			given[i] = &a.values[i]
		}
	}
	for _, check := range c.checks {
		if err := check(a); err != nil {
			return nil, err
		}
	}
	if _, ok := c.Expression.(*function.Space); ok && a.count(0) > 1024 { // the engine's takes quadratic time
		return strings.Repeat(" ", int(a.count(0))), nil
	}
	call, err := c.Expression.WithChildren(ctx, given...)
	if err != nil {
		return nil, err
	}
	return call.Eval(ctx, row)
}

// operand is an argument that has been worked out. Its error counts only if the function asks for it.
type operand struct {
	sql.Expression
	value any
	err   error
}

func (o *operand) Eval(*sql.Context, sql.Row) (any, error) { return o.value, o.err }

func (o *operand) CollationCoercibility(ctx *sql.Context) (sql.CollationID, byte) {
	return sql.GetCoercibility(ctx, o.Expression)
}

// operands read an argument that is NULL, or of no use, as empty or zero: the function has the last word on it.
type operands struct {
	ctx    *sql.Context
	values []operand
}

func (a operands) text(i int) string {
	if data, ok := a.values[i].value.([]byte); ok {
		return string(data)
	}
	converted, _, _ := types.LongText.Convert(a.ctx, a.values[i].value)
	text, _ := converted.(string)
	return text
}

func (a operands) size(i int) float64 {
	if bytes, known := sizeOf(a.values[i].value); known {
		return bytes
	}
	return float64(len(a.text(i)))
}

func (a operands) total() (bytes float64) {
	for i := range a.values {
		bytes += a.size(i)
	}
	return bytes
}

func (a operands) count(i int) float64 {
	converted, _, _ := types.Int64.Convert(a.ctx, a.values[i].value)
	n, _ := converted.(int64)
	return float64(n)
}
