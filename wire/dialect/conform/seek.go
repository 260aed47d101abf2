package conform

import (
	"bytes"
	"math"
	"slices"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/vitess/go/sqltypes"

	"millrace/wire/dialect"
)

// seekable leaves a comparison's columns bare, so that the engine can use their indexes. It can where the
// columns have one type, and each constant has a value of that type that compares as the constant does.
// unified are the operands in their common type.
func (b binder) seekable(operands, unified []sql.Expression) ([]sql.Expression, bool) {
	first := slices.IndexFunc(operands, func(e sql.Expression) bool { _, ok := e.(*expression.GetField); return ok })
	if first < 0 {
		return nil, false
	}
	typ, common := operands[first].Type(b.ctx), unified[first].Type(b.ctx)
	if classOf(typ) != classOf(common) || classOf(typ) == floatClass {
		return nil, false
	}
	if text, ok := typ.(sql.StringType); ok && text.Collation() != common.(sql.StringType).Collation() {
		return nil, false
	}
	bare := make([]sql.Expression, len(operands))
	for i, operand := range operands {
		ok := operand.Type(b.ctx).Equals(typ)
		if bare[i] = operand; isLiteral(operand) {
			bare[i], ok = b.exactly(unified[i], typ)
		}
		if !ok {
			return nil, false
		}
	}
	return bare, true
}

// exactly returns a constant as a value of typ, if nothing is lost.
func (b binder) exactly(constant sql.Expression, typ sql.Type) (sql.Expression, bool) {
	value, err := constant.Eval(b.ctx, nil)
	if err != nil || value == nil {
		return nil, false
	}
	converted, fit, err := typ.Convert(b.ctx, value)
	if err != nil || fit != sql.InRange {
		return nil, false
	}
	// T-SQL pads the shorter of two binary values with zeros, as the conversion has.
	padded := b.dialect == dialect.TSQL && typ.Type() == sqltypes.Binary
	order, err := constant.Type(b.ctx).Compare(b.ctx, value, converted)
	if at, ok := value.(time.Time); ok && at.Nanosecond()%int(math.Pow10(9-typ.(sql.DatetimeType).Precision())) != 0 {
		return nil, false
	}
	if !padded && (err != nil || order != 0) {
		return nil, false
	}
	exact, err := b.coerce(expression.NewLiteral(converted, typ), typ) // which keeps 'A' from being taken for 'a'
	return exact, err == nil
}

func trimZeros(data []byte) []byte { return bytes.TrimRight(data, "\x00") }

// equals is =. T-SQL's ignores trailing blanks, so an index can only narrow it down: to the values
// from the constant up to the constant and the character after a blank.
func (b binder) equals(args []sql.Expression) (sql.Expression, error) {
	operands, err := b.comparable(args...)
	if err != nil {
		return nil, err
	}
	equal := expression.NewEquals(operands[0], operands[1])
	column, isColumn := args[0].(*expression.GetField)
	text, isText := constant(args[1])
	if b.dialect != dialect.TSQL || !isColumn || !isText || b.class(column) != textClass {
		return equal, nil
	}
	typ := column.Type(b.ctx)
	if text = trimRight(text); operands[0].Type(b.ctx).(sql.StringType).Collation() != typ.(sql.StringType).Collation() {
		return equal, nil
	}
	from, fits := b.exactly(expression.NewLiteral(text, operands[0].Type(b.ctx)), typ)
	to, fitsToo := b.exactly(expression.NewLiteral(text+"!", operands[0].Type(b.ctx)), typ)
	if !fits || !fitsToo {
		return equal, nil
	}
	return expression.NewAnd(equal, expression.NewAnd(expression.NewGreaterThanOrEqual(column, from), expression.NewLessThan(column, to))), nil
}
