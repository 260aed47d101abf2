package session

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/types"

	"millrace/wire/dialect"
	"millrace/wire/dialect/conform"
)

// inferParams gives each placeholder the type of what it is compared or computed with.
func inferParams(ctx *sql.Context, p *Prepared, node sql.Node) {
	indexes := map[string]int{}
	for i := range p.Params {
		indexes[dialect.BindName(i)] = i
	}
	var suggest func(expr sql.Expression, typ sql.Type)
	suggest = func(expr sql.Expression, typ sql.Type) {
		switch e := expr.(type) {
		case *expression.BindVar:
			p.suggest(indexes[e.Name], typ)
		case expression.Tuple:
			for _, item := range e {
				suggest(item, typ)
			}
		}
	}
	beside := func(known sql.Expression, others ...sql.Expression) {
		if typ := comparableType(known.Type(ctx)); typ != nil {
			for _, other := range others {
				suggest(other, typ)
			}
		}
	}
	conform.Inspect(ctx, node, func(node sql.Node) {
		switch n := node.(type) {
		case *plan.Limit:
			suggest(n.Limit, types.Int64)
		case *plan.Offset:
			suggest(n.Offset, types.Int64)
		}
	}, func(expr sql.Expression) {
		switch e := expr.(type) {
		case *expression.BindVar:
			beside(e, e) // it has a type if a function gave it one
		case *expression.Between:
			beside(e.Val, e.Lower, e.Upper)
		case expression.BinaryExpression:
			beside(e.Left(), e.Right())
			beside(e.Right(), e.Left())
		}
	})
}

// comparableType is the widest type of t's kind, so that no value is rounded before it is
// compared. It is nil for text and for what has no such type.
func comparableType(t sql.Type) sql.Type {
	if _, deferred := t.(sql.DeferredType); deferred {
		return nil
	}
	switch {
	case types.IsBoolean(t):
		return t
	case types.IsInteger(t):
		return types.Int64
	case types.IsFloat(t):
		return types.Float64
	case types.IsDecimal(t):
		return types.InternalDecimalType
	case types.IsTime(t):
		return types.DatetimeMaxPrecision
	case types.IsBinaryType(t):
		return types.LongBlob
	}
	return nil
}
