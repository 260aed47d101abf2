package conform

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"millrace/wire/dialect"
)

// comparable brings operands to one type, in which the engine compares them rightly.
func (b binder) comparable(operands ...sql.Expression) ([]sql.Expression, error) {
	if slices.ContainsFunc(operands, func(e sql.Expression) bool { return types.IsTimespan(e.Type(b.ctx)) }) {
		return b.timesOfDay(operands)
	}
	unified, typ, err := b.unify(operands...)
	if err != nil {
		return nil, err
	}
	bare, seeks := b.seekable(operands, unified)
	// To T-SQL, 'a' = 'a ' and 0x01 = 0x0100.
	switch c := classOf(typ); {
	case b.dialect == dialect.TSQL && c == textClass:
		for i, operand := range unified {
			unified[i] = map1("rtrim", typ, operand, trimRight)
		}
	case b.dialect == dialect.TSQL && c == bytesClass && (!seeks || bare[0].Type(b.ctx).Type() != sqltypes.Binary):
		for i, operand := range unified {
			unified[i] = map1("trim zeros", typ, operand, trimZeros)
		}
	case seeks:
		return bare, nil
	}
	return unified, nil
}

func comparison[E sql.Expression](build func(left, right sql.Expression) E) function {
	return function{2, 2, func(b binder, args []sql.Expression) (sql.Expression, error) {
		args, err := b.comparable(args...)
		if err != nil {
			return nil, err
		}
		return build(args[0], args[1]), nil
	}}
}

func (b binder) between(args []sql.Expression) (sql.Expression, error) {
	args, err := b.comparable(args...)
	if err != nil {
		return nil, err
	}
	return expression.NewBetween(args[0], args[1], args[2]), nil
}

// in is a function of its own, because the engine's hashes text without regard to its collation.
func (b binder) in(args []sql.Expression) (sql.Expression, error) {
	args, err := b.comparable(args...)
	if err != nil {
		return nil, err
	}
	typ := args[0].Type(b.ctx)
	if _, column := args[0].(*expression.GetField); column && classOf(typ) == intClass {
		return expression.NewInTuple(args[0], expression.NewTuple(args[1:]...)), nil // which can use an index
	}
	return &scalar{name: "in", typ: types.Boolean, args: args, takesNull: true, apply: func(args []cell) (cell, error) {
		for _, item := range args[1:] {
			if item == nil || args[0] == nil {
				continue
			}
			if order, err := typ.Compare(b.ctx, args[0], item); err != nil || order == 0 {
				return true, err
			}
		}
		if slices.ContainsFunc(args, isNull) {
			return nil, nil
		}
		return false, nil
	}}, nil
}

// mysqlIn leaves all but text to the engine.
func (b binder) mysqlIn(args []sql.Expression) (sql.Expression, error) {
	if slices.ContainsFunc(args, func(arg sql.Expression) bool { return b.class(arg) != textClass && b.class(arg) != unknownClass }) {
		return expression.NewInTuple(args[0], expression.NewTuple(args[1:]...)), nil
	}
	return b.in(args)
}

func isNull(v cell) bool { return v == nil }

// like takes text, a pattern and perhaps an escape character.
func (b binder) like(args []sql.Expression) (sql.Expression, error) {
	var escape string
	if len(args) == 3 {
		var ok bool
		if escape, ok = constant(args[2]); !ok || len(escape) != 1 {
			return nil, b.dialect.Unsupported("an ESCAPE that is not one ASCII character")
		}
	}
	operands, typ, err := b.texts("LIKE", args[:2])
	if err != nil {
		return nil, err
	}
	pattern := &scalar{name: "pattern " + escape, typ: typ, args: operands[1:], apply: func(args []cell) (cell, error) {
		return likePattern(args[0].(string), escape)
	}}
	return expression.NewLike(operands[0], pattern, nil), nil
}

// likePattern respells a pattern for the engine, whose escape is a backslash.
func likePattern(pattern, escape string) (string, error) {
	var out strings.Builder
	escaped := false
	for _, r := range pattern {
		switch {
		case !escaped && string(r) == escape:
			escaped = true
			continue
		case !escaped && r == '[':
			return "", dialect.TSQL.Unsupported("[ in a LIKE pattern").Hintf("Use ESCAPE to match a %%, _ or [.")
		case r == '\\', escaped && (r == '%' || r == '_'):
			out.WriteByte('\\')
		}
		out.WriteRune(r)
		escaped = false
	}
	if escaped {
		return "", dialect.TSQL.Unsupported("a LIKE pattern that ends with its escape character")
	}
	return out.String(), nil
}

// choice is CASE. The engine's converts its result to a type of its own choosing.
type choice struct {
	*scalar
	// hasSubject is set if the last argument is compared with each WHEN.
	hasSubject bool
}

// choose takes what adaptCase passes.
func (b binder) choose(args []sql.Expression) (sql.Expression, error) {
	c := choice{&scalar{name: "case", args: slices.Clone(args)}, len(args)%2 == 0}
	var tests, results []int
	for i := range args {
		if i%2 == 1 && i < c.otherwise() || i == c.otherwise() {
			results = append(results, i)
		} else {
			tests = append(tests, i)
		}
	}
	unified, typ, err := b.unify(pick(args, results)...)
	if err != nil {
		return nil, err
	}
	c.typ = typ
	place(c.args, results, unified)
	if c.hasSubject {
		if unified, err = b.comparable(pick(args, tests)...); err != nil {
			return nil, err
		}
		place(c.args, tests, unified)
	}
	return c, nil
}

func pick(args []sql.Expression, indexes []int) []sql.Expression {
	picked := make([]sql.Expression, len(indexes))
	for i, index := range indexes {
		picked[i] = args[index]
	}
	return picked
}

func place(args []sql.Expression, indexes []int, values []sql.Expression) {
	for i, index := range indexes {
		args[index] = values[i]
	}
}

// otherwise is the index of the ELSE.
func (c choice) otherwise() int { return (len(c.args) - 1) &^ 1 }

func (c choice) WithChildren(_ *sql.Context, args ...sql.Expression) (sql.Expression, error) {
	return choice{&scalar{name: c.name, typ: c.typ, args: args}, c.hasSubject}, nil
}

func (c choice) Eval(ctx *sql.Context, row sql.Row) (any, error) {
	if err := ctx.Err(); err != nil { // its subject, and that of an IN, is worked out many times, which nesting multiplies
		return nil, err
	}
	for i := 0; i < c.otherwise(); i += 2 {
		test := c.args[i]
		if c.hasSubject {
			test = expression.NewEquals(c.args[len(c.args)-1], test)
		}
		met, err := sql.EvaluateCondition(ctx, test, row)
		if err != nil {
			return nil, err
		}
		if sql.IsTrue(met) {
			return c.args[i+1].Eval(ctx, row)
		}
	}
	return c.args[c.otherwise()].Eval(ctx, row)
}

// coalesce is COALESCE, which evaluates no more than it needs.
type coalesce struct{ *scalar }

func (b binder) coalesce(args []sql.Expression) (sql.Expression, error) {
	args, typ, err := b.unify(args...)
	return coalesce{&scalar{name: "coalesce", typ: typ, args: args}}, err
}

// isNull is T-SQL's, whose result has the type of its first argument.
func (b binder) isNull(args []sql.Expression) (sql.Expression, error) {
	if b.class(args[0]) == unknownClass {
		return args[1], nil
	}
	typ, err := b.commonType(args[:1])
	if err != nil {
		return nil, err
	}
	fallback, err := b.coerce(args[1], typ)
	if err != nil {
		return nil, err
	}
	return b.coalesce([]sql.Expression{args[0], fallback})
}

func (c coalesce) WithChildren(_ *sql.Context, args ...sql.Expression) (sql.Expression, error) {
	return coalesce{&scalar{name: c.name, typ: c.typ, args: args}}, nil
}

func (c coalesce) Eval(ctx *sql.Context, row sql.Row) (any, error) {
	for _, arg := range c.args {
		if value, err := arg.Eval(ctx, row); err != nil || value != nil {
			return value, err
		}
	}
	return nil, nil
}

func (b binder) nullIf(args []sql.Expression) (sql.Expression, error) {
	args, typ, err := b.unify(args...)
	return &scalar{name: "nullif", typ: typ, args: args, takesNull: true, apply: func(args []cell) (cell, error) {
		if slices.ContainsFunc(args, isNull) {
			return args[0], nil
		}
		if order, err := typ.Compare(b.ctx, args[0], args[1]); err != nil || order == 0 {
			return nil, err
		}
		return args[0], nil
	}}, err
}
