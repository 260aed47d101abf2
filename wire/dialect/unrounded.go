package dialect

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/vt/sqlparser"
)

// The engine rounds whatever it compares with a decimal column to that column's places, so that 1.50 equals 1.499.
// It does so to a constant while it binds, and to any value when it compares.

func mayBeDecimalConstant(e sqlparser.Expr) bool {
	switch e := e.(type) {
	case *sqlparser.ParenExpr:
		return mayBeDecimalConstant(e.Expr)
	case *sqlparser.UnaryExpr:
		return mayBeDecimalConstant(e.Expr)
	case *sqlparser.SQLVal:
		return e.Type == sqlparser.FloatVal || e.Type == sqlparser.ValArg
	case *sqlparser.FuncExpr:
		return e.Name.String() == "@variable"
	}
	return variableName(e) != ""
}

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

// compareUnrounded hides a column's places from a comparison with what may have more. Otherwise it stays bare, for its index.
func (b binder) compareUnrounded(e sql.Expression) {
	operands := operandsOf(e)
	for _, operand := range operands {
		column, ok := (*operand).Type(b.ctx).(sql.DecimalType)
		if ok && column != decimalType && slices.ContainsFunc(operands, func(other *sql.Expression) bool { return b.isFiner(*other, column) }) {
			*operand = retyped(*operand, decimalType)
		}
	}
}

func (b binder) isFiner(e sql.Expression, than sql.DecimalType) bool {
	if literal, ok := e.(*expression.Literal); ok {
		rounded, _ := than.ConvertToDecimal(literal.Value())
		order, _ := decimalType.Compare(b.ctx, rounded, literal.Value())
		return literal.Value() != nil && (rounded == nil || order != 0)
	}
	if other, ok := e.Type(b.ctx).(sql.DecimalType); ok {
		return other.Scale() > than.Scale()
	}
	return b.class(e) == floatClass || b.class(e) == textClass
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
	case *expression.Between:
		return []*sql.Expression{&e.Val, &e.Lower, &e.Upper}
	}
	return nil
}
