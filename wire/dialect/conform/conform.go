// Package conform has the SQL engine give the answers of the tsql and mysql dialects, where it would give others.
//
// It works while a dialect.Translation is bound, which is when types are known: Function supplies the operators and
// functions that the translation calls, and Plan goes over the result. What it cannot make exact, it refuses by name.
package conform

import (
	"fmt"
	"hash/crc32"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"millrace/wire/dialect"
)

// binder makes the expressions of one query.
type binder struct {
	dialect dialect.Dialect
	ctx     *sql.Context
}

func (b binder) class(e sql.Expression) class { return classOf(e.Type(b.ctx)) }
func (b binder) text() sql.Type {
	return types.CreateLongText(b.dialect.Collation(b.ctx.GetCollation()))
}

// adapts reports whether e is text that takes the type of what it meets. In T-SQL all text does.
func (b binder) adapts(e sql.Expression) bool {
	return b.class(e) == textClass && (isLiteral(e) || b.dialect == dialect.TSQL)
}

// commonType is the type in which operands meet. Left alone, the engine compares unlike types as floats.
func (b binder) commonType(operands []sql.Expression) (sql.Type, error) {
	var common sql.Type = types.Null
	for _, operand := range operands {
		typ := operand.Type(b.ctx)
		switch have, next := classOf(common), classOf(typ); {
		case next == unknownClass, b.adapts(operand):
		case next == otherClass:
			return nil, b.dialect.Unsupported("an operand of type " + typ.String()).Hintf("Cast it to text, or write MySQL's SQL after SET dialect = 'mysql'.")
		case have == unknownClass, have <= floatClass && next <= floatClass && next > have, have == next && wider(typ, common):
			common = typ
		case have != next && (have > floatClass || next > floatClass):
			return nil, b.dialect.Unsupported(fmt.Sprintf("mixing %s and %s", have, next)).Hintf("Cast one to the type of the other.")
		}
	}
	switch classOf(common) {
	case unknownClass, textClass:
		return b.commonText(operands), nil
	case intClass:
		if isBigInt(common) {
			return types.Int64, nil
		}
		return types.Int32, nil
	case decimalClass:
		return decimalType, nil
	case floatClass:
		return types.Float64, nil
	case bytesClass:
		return types.LongBlob, nil
	case timeClass:
		if common != types.Date { // a column's own precision would round what it meets
			return types.DatetimeMaxPrecision, nil
		}
	}
	return common, nil
}

func isBigInt(t sql.Type) bool { return t == types.Int64 || t == types.Uint32 }
func wider(t, than sql.Type) bool {
	return isBigInt(t) || than == types.Date
}

// commonText takes a column's collation over the dialect's.
func (b binder) commonText(operands []sql.Expression) sql.Type {
	own := b.dialect.Collation(b.ctx.GetCollation())
	for _, operand := range operands {
		if isLiteral(operand) && b.dialect != dialect.MySQL {
			continue // in a view, it has the collation of the reader's dialect
		}
		if text, ok := operand.Type(b.ctx).(sql.StringType); ok && b.class(operand) == textClass && text.Collation() != own {
			return types.CreateLongText(text.Collation())
		}
	}
	return b.text()
}

// unify brings operands to their common type.
func (b binder) unify(operands ...sql.Expression) ([]sql.Expression, sql.Type, error) {
	typ, err := b.commonType(operands)
	if err != nil {
		return nil, nil, err
	}
	unified := make([]sql.Expression, len(operands))
	for i, operand := range operands {
		if unified[i], err = b.coerce(operand, typ); err != nil {
			return nil, nil, err
		}
	}
	return unified, typ, nil
}

// coerce converts e to typ: at once if it is a constant, so that a bad one fails with no rows too.
func (b binder) coerce(e sql.Expression, typ sql.Type) (sql.Expression, error) {
	if placeholder, ok := e.(*expression.BindVar); ok && b.class(e) == unknownClass {
		placeholder.Typ = typ
	}
	if text, ok := constant(e); ok && classOf(typ) == textClass && text != strings.ToLower(text) {
		// The engine tells expressions apart without regard to case, and would merge max(a || 'x') with max(a || 'X').
		return map1(fmt.Sprintf("text %08x", crc32.ChecksumIEEE([]byte(text))), typ, e, func(s string) string { return s }), nil
	}
	from := e.Type(b.ctx)
	if from.Equals(typ) && classOf(from) == classOf(typ) && classOf(typ) != textClass {
		return e, nil
	}
	if text, ok := from.(sql.StringType); ok && from.Equals(typ) && text.Collation() == typ.(sql.StringType).Collation() {
		return e, nil
	}
	convert, err := conversion(from, typ)
	if err != nil {
		return nil, err
	}
	converted := &scalar{name: "as " + typ.String(), typ: typ, args: []sql.Expression{e}, apply: func(args []cell) (cell, error) {
		return convert(args[0])
	}}
	if _, ok := e.(*expression.Literal); !ok {
		return converted, nil
	}
	value, err := converted.Eval(b.ctx, nil)
	return expression.NewLiteral(value, typ), err
}

// expect coerces a function's argument, which has to be of typ's class already.
func (b binder) expect(function string, arg sql.Expression, typ sql.Type) (sql.Expression, error) {
	if have := b.class(arg); have != unknownClass && have != classOf(typ) && !b.adapts(arg) {
		return nil, b.dialect.Unsupported(fmt.Sprintf("%s of %s", function, have)).Hintf("Cast it to %s.", classOf(typ))
	}
	return b.coerce(arg, typ)
}
