package session

import (
	"regexp"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression/function"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dustin/go-humanize"

	"millrace/engine/change"
	"millrace/wire/dialect/pgtypes"
)

// The engine's functions make room for their result in one step, which no memory watch could stop, and
// Go ends a process that asks for too much. So those whose result can outgrow their arguments are sized first.

// estimates bound the bytes of a function's result.
var estimates = map[string]func(a operands) float64{
	"concat": times(1), "insert": times(1), "make_set": times(1),
	"hex": times(2), "quote": times(2), "to_base64": times(1.4), "json_quote": times(2), "date_format": times(5), "time_format": times(5),
	"json_array": times(1), "json_object": times(1), "json_set": times(1), "json_insert": times(1), "json_replace": times(1),
	"json_array_append": times(1), "json_array_insert": times(1), "json_merge": times(1), "json_merge_patch": times(1), "json_merge_preserve": times(1),
	"geomcollection": times(1), "geometrycollection": times(1), "multipolygon": times(1), "multilinestring": times(1), "polygon": times(1),
	"json_pretty": operands.spelledOut, "json_search": operands.spelledOut,
	"json_extract": func(a operands) (bytes float64) {
		for i := 1; i < len(a.values); i++ {
			if bytes += a.size(0); strings.Contains(a.text(i), "**") {
				bytes += a.spelledOut()
			}
		}
		return bytes
	},
	"concat_ws":  func(a operands) float64 { return a.total() + a.size(0)*float64(len(a.values)) },
	"export_set": times(64),
	"repeat":     func(a operands) float64 { return a.size(0) * a.count(1) },
	"space":      func(a operands) float64 { return a.count(0) },
	"lpad":       func(a operands) float64 { return a.count(1) },
	"rpad":       func(a operands) float64 { return a.count(1) },
	"replace": func(a operands) float64 {
		if a.size(1) == 0 || a.size(2) <= a.size(1) {
			return a.size(0)
		}
		return a.size(0) + float64(strings.Count(a.text(0), a.text(1)))*(a.size(2)-a.size(1))
	},
	"regexp_replace": func(a operands) float64 {
		matches := a.size(0) + 1
		if matches*a.size(2) > littleKept { // or it is not worth counting them
			if pattern, err := regexp.Compile("(?ims)" + a.text(1)); err == nil {
				matches = 0
				pattern.ReplaceAllStringFunc(a.text(0), func(string) string { matches++; return "" })
			}
		}
		return a.size(0)*float64(1+strings.Count(a.text(2), "$")) + matches*a.size(2)
	},
}

func times(factor float64) func(operands) float64 {
	return func(a operands) float64 { return factor * a.total() }
}

func tooLong(what string, limit int64) error {
	return change.LimitExceeded.Errorf("%s would be longer than %s", what, humanize.IBytes(uint64(limit))).
		Hintf("Take it in parts, or start the server with a higher --max-query-memory.")
}

var engineFunctions = function.NewRegistry()

// checkedFunction returns the engine's function with a check of its arguments, if it needs one.
func checkedFunction(ctx *sql.Context, name string, limit int64) (sql.Function, bool) {
	name = strings.ToLower(name)
	check := shapeCheck(name)
	if estimate := estimates[name]; estimate != nil {
		check = func(a operands) error {
			if name == "regexp_replace" {
				if err := pgtypes.CheckRegexp(int(a.size(0)), a.text(1)); err != nil {
					return err
				}
			}
			if estimate(a) > float64(limit) {
				return tooLong("the result of "+name, limit)
			}
			return nil
		}
	}
	if name == "instr" { // which tries its needle wherever it fits
		check = func(a operands) error {
			return pgtypes.CheckSearch(int(a.size(0)), int(min(a.size(1), a.size(0)-a.size(1))))
		}
	}
	own, known := engineFunctions.Function(ctx, "", name)
	if !known || check == nil {
		return nil, false
	}
	return sql.FunctionN{Name: name, Fn: func(ctx *sql.Context, args ...sql.Expression) (sql.Expression, error) {
		call, err := own.NewInstance(ctx, args)
		if err != nil {
			return nil, err
		}
		return &checkedCall{call, name, check}, nil
	}}, true
}

// checkedCall works out the arguments, has them checked, and gives them to the function.
type checkedCall struct {
	sql.Expression
	name  string
	check func(operands) error
}

func (c *checkedCall) FunctionName() string { return c.name }
func (c *checkedCall) Description() string  { return "" }

func (c *checkedCall) WithChildren(ctx *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	call, err := c.Expression.WithChildren(ctx, children...)
	if err != nil {
		return nil, err
	}
	return &checkedCall{call, c.name, c.check}, nil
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
	if err := c.check(a); err != nil {
		return nil, err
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

// checkRow refuses a row that could not be sent. Its cells may all be one value, but its message is built whole.
func checkRow(row sql.Row, limit int64) error {
	var bytes float64
	for _, cell := range row {
		size, _ := sizeOf(cell)
		bytes += size
	}
	if bytes > float64(limit) {
		return tooLong("the row", limit)
	}
	return nil
}
