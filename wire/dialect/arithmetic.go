package dialect

import (
	"fmt"
	"math"
	"math/big"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
)

// maxDigits and maxScale are what the engine's decimals hold.
const (
	maxDigits = 65
	maxScale  = 30
)

// exactly has the room to add or multiply any two of those.
var exactly = apd.BaseContext.WithPrecision(4 * maxDigits)

// arithmetic is + - * / or %. The engine's would make 5/2 a fraction, 1/0 NULL and 'a'+1 a number.
func (b binder) arithmetic(op string, x, y sql.Expression) (sql.Expression, error) {
	if shifted, ok, err := b.shiftTime(op, x, y); ok {
		return shifted, err
	}
	operands, typ, err := b.unify(x, y)
	if err != nil {
		return nil, err
	}
	s := &scalar{name: op, typ: typ, args: operands}
	switch c := classOf(typ); {
	case c == intClass:
		s.apply = func(args []cell) (cell, error) { return integerArithmetic(op, args[0].(int64), args[1].(int64)) }
	case c == floatClass && op != "%":
		s.apply = func(args []cell) (cell, error) { return floatArithmetic(op, args[0].(float64), args[1].(float64)) }
	case c == decimalClass && op == "/" && b.dialect == TSQL:
		return nil, b.dialect.Unsupported("dividing decimals").Hintf("Cast one side to float.")
	case c == decimalClass:
		s.apply = func(args []cell) (cell, error) {
			return decimalArithmetic(op, args[0].(*apd.Decimal), args[1].(*apd.Decimal))
		}
	case c == textClass && op == "+" && b.dialect == TSQL:
		return b.concatenate(operands, false)
	default:
		return nil, b.dialect.Unsupported(fmt.Sprintf("the operator %s on %s", op, c))
	}
	return s, nil
}

func integerArithmetic(op string, a, b int64) (cell, error) {
	if b == 0 && (op == "/" || op == "%") {
		return nil, dividedByZero()
	}
	result := map[string]func(z, x, y *big.Int) *big.Int{
		"+": (*big.Int).Add, "-": (*big.Int).Sub, "*": (*big.Int).Mul, "/": (*big.Int).Quo, "%": (*big.Int).Rem,
	}[op](new(big.Int), big.NewInt(a), big.NewInt(b))
	if !result.IsInt64() {
		return nil, outOfRange()
	}
	return result.Int64(), nil
}

func floatArithmetic(op string, a, b float64) (cell, error) {
	switch op {
	case "+":
		a += b
	case "-":
		a -= b
	case "*":
		a *= b
	default:
		if b == 0 {
			return nil, dividedByZero()
		}
		a /= b
	}
	if math.IsInf(a, 0) {
		return nil, outOfRange()
	}
	return a, nil
}

func decimalArithmetic(op string, a, b *apd.Decimal) (cell, error) {
	if b.IsZero() && (op == "/" || op == "%") {
		return nil, dividedByZero()
	}
	result := new(apd.Decimal)
	_, err := map[string]func(z, x, y *apd.Decimal) (apd.Condition, error){
		"+": exactly.Add, "-": exactly.Sub, "*": exactly.Mul, "/": exactly.Quo, "%": exactly.Rem,
	}[op](result, a, b)
	if err != nil {
		return nil, outOfRange()
	}
	scale := int64(-result.Exponent)
	if op == "/" {
		scale = quotientScale(a, b)
	}
	return roundDecimal(result, max(scale, 0), apd.RoundHalfUp)
}

// quotientScale is PostgreSQL's: about 16 significant digits, counted in groups of four.
func quotientScale(a, b *apd.Decimal) int64 {
	weightA, firstA := leadingGroup(a)
	weightB, firstB := leadingGroup(b)
	weight := weightA - weightB
	if firstA <= firstB {
		weight--
	}
	return max(16-4*weight, int64(-a.Exponent), int64(-b.Exponent))
}

// leadingGroup returns the place and the value of d's first digit in base 10,000.
func leadingGroup(d *apd.Decimal) (weight, value int64) {
	if d.IsZero() {
		return 0, 0
	}
	weight = (d.NumDigits() + int64(d.Exponent) - 1) >> 2
	var shifted, whole apd.Decimal
	shifted.Abs(d).Exponent -= int32(4 * weight)
	shifted.Modf(&whole, nil)
	value, _ = whole.Int64() // below 10,000
	return weight, value
}

// roundDecimal gives d the scale; a negative one rounds to tens or hundreds.
func roundDecimal(d *apd.Decimal, scale int64, rounding apd.Rounder) (*apd.Decimal, error) {
	if scale > maxScale || scale < -maxDigits {
		return nil, outOfRange()
	}
	c, rounded := *exactly, new(apd.Decimal)
	c.Rounding = rounding
	_, err := c.Quantize(rounded, d, int32(-scale))
	if err == nil && scale < 0 {
		_, err = c.Quantize(rounded, rounded, 0)
	}
	if err != nil || rounded.NumDigits()-max(scale, 0) > maxDigits-maxScale {
		return nil, outOfRange()
	}
	rounded.Negative = rounded.Negative && !rounded.IsZero()
	return rounded, nil
}

// sign takes a number, and a unary + or -.
func (b binder) sign(args []sql.Expression) (sql.Expression, error) {
	factor := int32(1)
	if op, _ := constant(args[1]); op == "-" {
		factor = -1
	}
	return b.arithmetic("*", args[0], expression.NewLiteral(factor, types.Int32))
}

// average takes a sum and a count. PostgreSQL's average of integers has a fraction, and T-SQL's has none.
func (b binder) average(args []sql.Expression) (_ sql.Expression, err error) {
	sum := args[0]
	if b.dialect == Postgres && b.class(sum) == intClass {
		if sum, err = b.coerce(sum, decimalType); err != nil {
			return nil, err
		}
	}
	return b.arithmetic("/", sum, args[1])
}

// number returns a function's argument, as the widest type of its class.
func (b binder) number(function string, arg sql.Expression) (sql.Expression, error) {
	if c := b.class(arg); c == unknownClass {
		return b.coerce(arg, types.Float64)
	} else if !c.isNumber() {
		return nil, b.dialect.Unsupported(fmt.Sprintf("%s of %s", function, c))
	}
	unified, _, err := b.unify(arg)
	if err != nil {
		return nil, err
	}
	return unified[0], nil
}

func (b binder) abs(args []sql.Expression) (sql.Expression, error) {
	n, err := b.number("abs", args[0])
	if err != nil {
		return nil, err
	}
	return &scalar{name: "abs", typ: n.Type(b.ctx), args: []sql.Expression{n}, apply: func(args []cell) (cell, error) {
		switch n := args[0].(type) {
		case int64:
			return integerArithmetic("*", n, n>>63|1)
		case float64:
			return math.Abs(n), nil
		default:
			return new(apd.Decimal).Abs(n.(*apd.Decimal)), nil
		}
	}}, nil
}

// round takes a number and, unless it is a float in PostgreSQL, the digits to keep.
func (b binder) round(args []sql.Expression) (sql.Expression, error) {
	n, err := b.number("round", args[0])
	if err != nil {
		return nil, err
	}
	c, typ := b.class(n), n.Type(b.ctx)
	if len(args) == 1 {
		if b.dialect == Postgres && c != decimalClass {
			n, err = b.coerce(n, types.Float64)
			return map1("round", types.Float64, n, math.RoundToEven), err
		}
		args = append(args, expression.NewLiteral(int32(0), types.Int32))
	}
	if b.dialect == Postgres {
		if typ = decimalType; c == floatClass {
			return nil, b.dialect.Unsupported("round of a float to some digits").Hintf("Cast it first, as in round(x::numeric, 1).")
		}
	}
	digits, err := b.expect("round to digits", args[1], types.Int64)
	return &scalar{name: "round", typ: typ, args: []sql.Expression{n, digits}, apply: func(args []cell) (cell, error) {
		exact, err := b.dialect.convertNumber(args[0], decimalClass)
		if err != nil {
			return nil, err
		}
		rounded, err := roundDecimal(exact.(*apd.Decimal), args[1].(int64), apd.RoundHalfUp)
		if err == nil && b.dialect == TSQL && c == decimalClass { // which keeps its scale
			return roundDecimal(rounded, int64(-exact.(*apd.Decimal).Exponent), apd.RoundHalfUp)
		}
		if err != nil {
			return nil, err
		}
		return b.dialect.convertNumber(rounded, classOf(typ))
	}}, err
}
