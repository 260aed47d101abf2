package conform

import (
	"crypto/sha256"
	"encoding/hex"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/expression/function/aggregation"
	"github.com/dolthub/go-mysql-server/sql/types"

	"millrace/wire/dialect"
)

// sum adds integers and decimals exactly. The engine's sum is a double, which loses digits past 2^53.
func (b binder) sum(args []sql.Expression) (sql.Expression, error) {
	operand, typ := args[0], decimalType
	switch c := b.class(operand); {
	case c == intClass && b.dialect == dialect.TSQL:
		typ = types.Int64
	case c == intClass, c == decimalClass, c == boolClass && b.dialect == dialect.MySQL:
	case c == floatClass, b.dialect == dialect.MySQL:
		return aggregation.NewSum(operand), nil
	default:
		return nil, b.dialect.Unsupported("sum of " + c.String())
	}
	if b.dialect == dialect.MySQL { // whose arithmetic takes its scale from the type
		var scale uint8
		if decimal, ok := operand.Type(b.ctx).(sql.DecimalType); ok {
			scale = decimal.Scale()
		}
		typ = types.MustCreateDecimalType(maxDigits, scale)
	}
	if b.class(operand) != decimalClass || operand.Type(b.ctx) == types.Uint64 {
		operand = expression.NewConvertWithLengthAndScale(operand, expression.ConvertToDecimal, maxDigits, 0)
	}
	return exactSum{aggregation.NewSum(operand), typ}, nil
}

// exactSum is the engine's sum of decimals, which is exact, as the type that the dialect gives it.
type exactSum struct {
	*aggregation.Sum
	typ sql.Type
}

func (s exactSum) Type(*sql.Context) sql.Type { return s.typ }

func (s exactSum) WithId(id sql.ColumnId) sql.IdExpression { //nolint:revive // the engine's name
	return exactSum{s.Sum.WithId(id).(*aggregation.Sum), s.typ}
}

func (s exactSum) WithChildren(ctx *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	sum, err := s.Sum.WithChildren(ctx, children...)
	if err != nil {
		return nil, err
	}
	return exactSum{sum.(*aggregation.Sum), s.typ}, nil
}

func (s exactSum) NewBuffer(ctx *sql.Context) (sql.AggregationBuffer, error) {
	buffer, err := s.Sum.NewBuffer(ctx)
	if s.typ == types.Int64 {
		buffer = integerSum{buffer}
	}
	return buffer, err
}

type integerSum struct{ sql.AggregationBuffer }

func (s integerSum) Eval(ctx *sql.Context) (any, error) {
	value, err := s.AggregationBuffer.Eval(ctx)
	if total, ok := value.(*apd.Decimal); ok {
		if value, err = total.Int64(); err != nil {
			return nil, outOfRange()
		}
	}
	return value, err
}

// distinct gives COUNT(DISTINCT) a digest of a string. The engine takes any value for short UTF-8, and knows no collation there.
func (b binder) distinct(args []sql.Expression) (sql.Expression, error) {
	typ, ok := args[0].Type(b.ctx).(sql.StringType)
	if !ok {
		return args[0], nil
	}
	return &scalar{name: "distinct", typ: types.Text, args: args, apply: func(args []cell) (_ cell, err error) {
		digest := sha256.New()
		switch v := args[0].(type) {
		case []byte:
			digest.Write(v)
		case string:
			if b.dialect == dialect.TSQL {
				v = trimRight(v)
			}
			err = typ.Collation().WriteWeightString(digest, v)
		}
		return hex.EncodeToString(digest.Sum(nil)), err
	}}, nil
}
