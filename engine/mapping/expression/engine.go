package expression

import (
	"math"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	sqlexpression "github.com/dolthub/go-mysql-server/sql/expression"
	sqlfunction "github.com/dolthub/go-mysql-server/sql/expression/function"
	"github.com/dolthub/go-mysql-server/sql/types"
)

// engine builds the SQL engine's function of this name.
func engine(name string, result shape) builder {
	return func(c *compiler, args []term) term { return c.engineCall(name, result, args...) }
}

// engineText is engine for a function whose result is no longer than its first argument.
func engineText(name string) builder {
	return func(c *compiler, args []term) term { return c.engineCall(name, textOf(args[0].size), args...) }
}

// engineCall turns the NULL with which the engine answers a bad argument into an error.
func (c *compiler) engineCall(name string, result shape, args ...term) term {
	e := c.instance(name, args)
	undefined := reject("%s has no result for this value", strings.ToUpper(name)).Hintf("Test for such values with CASE.")
	return apply(result, args, func(f *Frame, values []any) (any, error) {
		v, err := f.evaluate(e, values)
		if err != nil {
			return nil, err
		}
		v = widened(v)
		if x, ok := v.(float64); v == nil || ok && (math.IsNaN(x) || math.IsInf(x, 0)) {
			return nil, undefined
		}
		return v, nil
	})
}

// instance returns the engine's expression for a function, over a row that is the values of args.
func (c *compiler) instance(name string, args []term) sql.Expression {
	fields := make([]sql.Expression, len(args))
	for i, arg := range args {
		t := arg.sqlType()
		switch arg.kind {
		case textKind:
			t = longText
		case decimalKind:
			t = types.InternalDecimalType
		case intKind:
			t = types.Int64
		}
		fields[i] = sqlexpression.NewGetField(i, t, "argument", true)
	}
	i := slices.IndexFunc(sqlfunction.BuiltIns, func(f sql.Function) bool { return f.FunctionName() == name })
	e, err := sqlfunction.BuiltIns[i].NewInstance(c.frame.context(), fields)
	if err != nil {
		panic(failed(args[0].at, err))
	}
	return e
}

// evaluate turns the engine's warnings into errors.
func (f *Frame) evaluate(e sql.Expression, values []any) (any, error) {
	ctx := f.context()
	v, err := e.Eval(ctx, values)
	if ctx.WarningCount() > 0 {
		err = reject("%.200s", ctx.Warnings()[0].Message)
		ctx.ClearWarnings()
	}
	return v, err
}

// widened gives all of the engine's integers one Go type. None of those asked for is beyond an int64.
func widened(v any) any {
	switch n := v.(type) {
	case int:
		return int64(n)
	case int8:
		return int64(n)
	case int16:
		return int64(n)
	case int32:
		return int64(n)
	case uint8:
		return int64(n)
	case uint16:
		return int64(n)
	case uint32:
		return int64(n)
	case uint64:
		return int64(n)
	}
	return v
}
