package conform

import (
	"cmp"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
)

// The engine rounds what it compares with a column to that column's type, so that 1.50 equals 1.499. It does so to
// a decimal constant while it binds, to any value beside a decimal when it compares, and to the bounds for an index.

// unrounded hides a decimal constant from the binder.
func (b binder) unrounded(args []sql.Expression) (sql.Expression, error) {
	if _, constant := args[0].(*expression.Literal); !constant || !types.IsDecimal(args[0].Type(b.ctx)) {
		return args[0], nil
	}
	return retyped(args[0], args[0].Type(b.ctx)), nil
}

func retyped(e sql.Expression, typ sql.Type) sql.Expression {
	return &scalar{typ: typ, args: []sql.Expression{e}, apply: func(args []cell) (cell, error) { return args[0], nil }}
}

// compareUnrounded hides a column's type from a comparison with what may not fit it. Otherwise it stays bare, for its index.
func (b binder) compareUnrounded(e sql.Expression) {
	operands := operandsOf(e)
	for _, operand := range operands[:min(len(operands), 2)] {
		typ := (*operand).Type(b.ctx)
		wide := map[class]sql.Type{decimalClass: decimalType, floatClass: types.Float64, timeClass: types.DatetimeMaxPrecision}[classOf(typ)]
		if _, column := (*operand).(*expression.GetField); wide == nil || wide == typ || typ == types.Uint64 || !column && wide != decimalType {
			continue
		}
		if slices.ContainsFunc(operands, func(other *sql.Expression) bool { return other != operand && !b.fits(*other, typ, wide) }) {
			*operand = retyped(*operand, wide)
		}
	}
}

// fits reports whether typ is sure to hold e's value as it is.
func (b binder) fits(e sql.Expression, typ, wide sql.Type) bool {
	if isConstant(e) {
		value, err := e.Eval(b.ctx, nil)
		held, fit, misfit := typ.Convert(b.ctx, value)
		order, unlike := wide.Compare(b.ctx, held, value)
		return value == nil || cmp.Or(err, unlike) != nil || misfit == nil && fit == sql.InRange && order == 0
	}
	switch own := e.Type(b.ctx).(type) {
	case sql.DecimalType:
		column, ok := typ.(sql.DecimalType)
		return ok && own.Scale() <= column.Scale()
	case sql.DatetimeType:
		return own.Equals(typ) || own == types.Date
	}
	return b.class(e) != floatClass && b.class(e) != textClass || e.Type(b.ctx).Equals(typ)
}

// isConstant reports whether e is a literal, perhaps one that unrounded has hidden.
func isConstant(e sql.Expression) bool {
	if hidden, ok := e.(*scalar); ok && hidden.name == "" {
		e = hidden.args[0]
	}
	_, ok := e.(*expression.Literal)
	return ok
}

func operandsOf(e sql.Expression) []*sql.Expression {
	switch e := e.(type) {
	case *expression.Equals:
		return []*sql.Expression{&e.LeftChild, &e.RightChild}
	case *expression.NullSafeEquals:
		return []*sql.Expression{&e.LeftChild, &e.RightChild}
	case *expression.LessThan:
		return []*sql.Expression{&e.LeftChild, &e.RightChild}
	case *expression.LessThanOrEqual:
		return []*sql.Expression{&e.LeftChild, &e.RightChild}
	case *expression.GreaterThan:
		return []*sql.Expression{&e.LeftChild, &e.RightChild}
	case *expression.GreaterThanOrEqual:
		return []*sql.Expression{&e.LeftChild, &e.RightChild}
	case *expression.InTuple:
		operands := []*sql.Expression{&e.LeftChild}
		list, _ := e.RightChild.(expression.Tuple)
		for i := range list {
			operands = append(operands, &list[i])
		}
		return operands
	case *expression.Between:
		return []*sql.Expression{&e.Val, &e.Lower, &e.Upper}
	}
	return nil
}
