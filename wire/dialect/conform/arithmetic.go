package conform

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"millrace/wire/dialect"
	"millrace/wire/dialect/pgtypes"
)

// maxDigits and maxScale are what the engine's decimals hold.
const (
	maxDigits = 65
	maxScale  = 30
)

// fewestPlaces is what SQL Server gives a quotient of decimals, whatever their sizes.
const fewestPlaces = 6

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
	case c == decimalClass && op == "/":
		return nil, unknownScale()
	case c == decimalClass:
		s.apply = func(args []cell) (cell, error) {
			return decimalArithmetic(op, args[0].(*apd.Decimal), args[1].(*apd.Decimal))
		}
	case c == textClass && op == "+":
		return b.concatenate(operands, false)
	default:
		return nil, b.dialect.Unsupported(fmt.Sprintf("the operator %s on %s", op, c))
	}
	return s, nil
}

func integerArithmetic(op string, a, b int64) (cell, error) {
	if b == 0 && (op == "/" || op == "%") {
		return nil, pgtypes.DividedByZero()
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
			return nil, pgtypes.DividedByZero()
		}
		a /= b
	}
	if math.IsInf(a, 0) {
		return nil, outOfRange()
	}
	return a, nil
}

func decimalArithmetic(op string, a, b *apd.Decimal) (cell, error) {
	if b.IsZero() && op == "%" {
		return nil, pgtypes.DividedByZero()
	}
	result := new(apd.Decimal)
	_, err := map[string]func(z, x, y *apd.Decimal) (apd.Condition, error){
		"+": exactly.Add, "-": exactly.Sub, "*": exactly.Mul, "%": exactly.Rem,
	}[op](result, a, b)
	if err != nil {
		return nil, outOfRange()
	}
	return roundDecimal(result, max(int64(-result.Exponent), 0), apd.RoundHalfUp)
}

// unknownScale refuses a quotient whose number of places SQL Server takes from sizes that we do not track.
func unknownScale() error {
	return dialect.TSQL.Unsupported("dividing decimals, other than a small one by a constant,").Hintf("Cast one side to float.")
}

// quotient takes a dividend, a constant divisor, and that constant as it was written.
func (b binder) quotient(args []sql.Expression) (sql.Expression, error) {
	const mostDigits, bigIntDigits = 38, 19
	operands, typ, err := b.unify(args[:2]...)
	if err != nil || classOf(typ) != decimalClass {
		return b.arithmetic("/", args[0], args[1])
	}
	written, _ := constant(args[2])
	digits := int64(len(strings.Replace(strings.TrimLeft(written, "-0"), ".", "", 1)))
	whole := int64(bigIntDigits)
	if dividend, ok := args[0].Type(b.ctx).(sql.DecimalType); ok {
		whole = int64(dividend.Precision() - dividend.Scale())
	}
	return &scalar{name: "/ " + written, typ: typ, args: operands, apply: func(args []cell) (cell, error) {
		x, y, result := args[0].(*apd.Decimal), args[1].(*apd.Decimal), new(apd.Decimal)
		places := max(fewestPlaces, int64(-x.Exponent)+digits+1)
		if y.IsZero() {
			return nil, pgtypes.DividedByZero()
		} else if places > fewestPlaces && whole+int64(-y.Exponent)+places > mostDigits {
			return nil, unknownScale()
		} else if _, err := exactly.Quo(result, x, y); err != nil {
			return nil, outOfRange()
		}
		return roundDecimal(result, places, apd.RoundDown)
	}}, nil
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

// average takes a sum and a count.
func (b binder) average(args []sql.Expression) (sql.Expression, error) {
	sum, exact := args[0].Type(b.ctx).(sql.DecimalType)
	switch {
	case !exact && b.dialect == dialect.MySQL:
		return expression.NewDiv(args[0], args[1]), nil
	case !exact:
		return b.arithmetic("/", args[0], args[1])
	}
	const mysqlExtraPlaces = 4
	typ, places := decimalType, min(sum.Scale()+mysqlExtraPlaces, maxScale)
	if b.dialect == dialect.MySQL {
		typ = types.MustCreateDecimalType(maxDigits, places)
	}
	return &scalar{name: "avg", typ: typ, args: args, apply: func(args []cell) (cell, error) {
		sum, result := args[0].(*apd.Decimal), new(apd.Decimal)
		if _, err := exactly.Quo(result, sum, apd.New(args[1].(int64), 0)); err != nil {
			return nil, outOfRange()
		}
		if b.dialect == dialect.MySQL {
			_, err := exactly.Quantize(result, result, -int32(places))
			return result, err
		}
		return roundDecimal(result, max(fewestPlaces, int64(-sum.Exponent)), apd.RoundDown)
	}}, nil
}

// bitAnd is &, which also takes an update mask.
func (b binder) bitAnd(args []sql.Expression) (_ sql.Expression, err error) {
	s := &scalar{name: "&", typ: types.Int32, args: slices.Clone(args), apply: func(args []cell) (cell, error) {
		return args[0].(int64) & args[1].(int64), nil
	}}
	for _, arg := range args {
		if c := b.class(arg); c > intClass && c != bytesClass {
			return nil, b.dialect.Unsupported("& of " + c.String())
		} else if isBigInt(arg.Type(b.ctx)) {
			s.typ = types.Int64
		}
	}
	for i := 0; i < len(args) && err == nil; i++ {
		s.args[i], err = b.coerce(args[i], s.typ)
	}
	return s, err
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

// round takes a number and the digits to keep.
func (b binder) round(args []sql.Expression) (sql.Expression, error) {
	n, err := b.number("round", args[0])
	if err != nil {
		return nil, err
	}
	c, typ := b.class(n), n.Type(b.ctx)
	if len(args) == 1 {
		args = append(args, expression.NewLiteral(int32(0), types.Int32))
	}
	digits, err := b.expect("round to digits", args[1], types.Int64)
	return &scalar{name: "round", typ: typ, args: []sql.Expression{n, digits}, apply: func(args []cell) (cell, error) {
		exact, err := convertNumber(args[0], decimalClass)
		if err != nil {
			return nil, err
		}
		rounded, err := roundDecimal(exact.(*apd.Decimal), args[1].(int64), apd.RoundHalfUp)
		if err == nil && c == decimalClass { // which keeps its scale
			return roundDecimal(rounded, int64(-exact.(*apd.Decimal).Exponent), apd.RoundHalfUp)
		}
		if err != nil {
			return nil, err
		}
		return convertNumber(rounded, classOf(typ))
	}}, err
}

func outOfRange() error {
	return pgtypes.Overflow.Errorf("the value is out of range for its type").Hintf("Cast it to a wider type, such as bigint or float.")
}
