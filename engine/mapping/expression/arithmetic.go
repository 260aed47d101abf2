package expression

import (
	"math"

	"github.com/cockroachdb/apd/v3"
)

// operator is one arithmetic operation, for each kind of number.
type operator struct {
	// ints is nil if two integers give a decimal.
	ints     func(a, b int64) (int64, error)
	decimals func(a, b *apd.Decimal) (*apd.Decimal, error)
	floats   func(a, b float64) float64
	divides  bool
	// digits bounds the result, before and after its point.
	digits func(a, b shape) (whole, scale int)
}

func sumDigits(a, b shape) (whole, scale int) { return max(a.size, b.size) + 1, max(a.scale, b.scale) }

var (
	addition = operator{
		ints: addInts, decimals: exactly((*apd.Context).Add), digits: sumDigits,
		floats: func(a, b float64) float64 { return a + b },
	}
	subtraction = operator{
		ints: subtractInts, decimals: subtractDecimals, digits: sumDigits,
		floats: func(a, b float64) float64 { return a - b },
	}
	multiplication = operator{
		ints: multiplyInts, decimals: multiplyDecimals,
		floats: func(a, b float64) float64 { return a * b },
		digits: func(a, b shape) (int, int) { return a.size + b.size, a.scale + b.scale },
	}
	division = operator{
		decimals: divideDecimals, divides: true,
		floats: func(a, b float64) float64 { return a / b },
		digits: func(a, b shape) (int, int) { return a.size + b.scale, max(quotientScale, a.scale) },
	}
	wholeDivision = operator{
		ints: divideInts, decimals: wholeQuotient, divides: true,
		floats: func(a, b float64) float64 { return math.Trunc(a / b) },
		digits: func(a, b shape) (int, int) { return a.size + b.scale, 0 },
	}
	remainder = operator{
		ints: intRemainder, decimals: decimalRemainder, floats: math.Mod, divides: true,
		digits: func(a, b shape) (int, int) { return min(a.size, b.size), max(a.scale, b.scale) },
	}
)

func arithmeticFunctions() map[string]function {
	// These have no params, so that they are given intervals too.
	untyped := func(build builder) function { return function{required: 2, variadic: true, build: build} }
	bitwise := func(do func(a, b int64) (int64, error)) function {
		return takes(func(_ *compiler, args []term) term { return apply2(aBigint, args[0], args[1], do) }, intKind, intKind)
	}
	return map[string]function{
		"+": untyped(plus), "-": untyped(minus), "*": untyped(times),
		"/":       takes(division.build, anyKind, anyKind),
		"DIV":     takes(wholeDivision.build, anyKind, anyKind),
		"%,MOD":   takes(remainder.build, anyKind, anyKind),
		"unary +": takes(func(_ *compiler, args []term) term { return args[0] }, numberKind),
		"unary -": takes(negate, numberKind),
		"&":       bitwise(func(a, b int64) (int64, error) { return a & b, nil }),
		"|":       bitwise(func(a, b int64) (int64, error) { return a | b, nil }),
	}
}

func (o operator) build(c *compiler, args []term) term {
	a, b := c.argument(args[0], numberKind), c.argument(args[1], numberKind)
	whole, scale := o.digits(a.shape, b.shape)
	switch k := max(a.kind, b.kind); {
	case k == floatKind:
		return apply2(aFloat, c.convert(a, k), c.convert(b, k), func(x, y float64) (float64, error) {
			if o.divides && y == 0 {
				return 0, errDivision
			}
			if f := o.floats(x, y); !math.IsInf(f, 0) {
				return f, nil
			}
			return 0, errFloatOverflow
		})
	case k == intKind && o.ints != nil:
		return apply2(intOf(whole), a, b, o.ints)
	}
	return apply2(decimalOf(whole, scale), c.convert(a, decimalKind), c.convert(b, decimalKind), o.decimals)
}

func plus(c *compiler, args []term) term {
	switch a, b := args[0], args[1]; {
	case a.kind == textKind && b.kind == textKind:
		panic(invalid(a.at, "+ does not join text").hint("Use || or CONCAT. To add numbers, CAST them."))
	case a.kind.isInstant(), b.kind == intervalKind:
		return c.shift(a, b, 1)
	case b.kind.isInstant(), a.kind == intervalKind:
		return c.shift(b, a, 1)
	}
	return addition.build(c, args)
}

func minus(c *compiler, args []term) term {
	switch a, b := args[0], args[1]; {
	case a.kind == dateKind && (b.kind == dateKind || b.kind == textKind), a.kind == textKind && b.kind == dateKind:
		return daysBetween(c, []term{c.argument(a, timestampKind), c.argument(b, timestampKind)})
	case b.kind.isInstant(), b.kind == timeKind:
		panic(invalid(b.at, "%s cannot be subtracted from %s", b.kind, a.kind).hint("Use TIMESTAMPDIFF(unit, earlier, later)."))
	case a.kind.isInstant(), b.kind == intervalKind:
		return c.shift(a, b, -1)
	}
	return subtraction.build(c, args)
}

func times(c *compiler, args []term) term {
	for i, t := range args {
		if t.kind == intervalKind {
			return apply2(t.shape, t, c.argument(args[1-i], intKind), interval.times)
		}
	}
	return multiplication.build(c, args)
}

func negate(c *compiler, args []term) term {
	t := subtraction.build(c, []term{intLiteral(0), args[0]})
	t.size, t.scale = args[0].size, args[0].scale
	return t
}

func addInts(a, b int64) (int64, error) {
	if sum := a + b; (sum > a) == (b > 0) {
		return sum, nil
	}
	return 0, errOverflow
}

func subtractInts(a, b int64) (int64, error) {
	if difference := a - b; (difference < a) == (b > 0) {
		return difference, nil
	}
	return 0, errOverflow
}

func multiplyInts(a, b int64) (int64, error) {
	product := a * b
	if a != 0 && (product/a != b || a == -1 && b == math.MinInt64) {
		return 0, errOverflow
	}
	return product, nil
}

func divideInts(a, b int64) (int64, error) {
	switch b {
	case 0:
		return 0, errDivision
	case -1:
		return subtractInts(0, a)
	}
	return a / b, nil
}

func intRemainder(a, b int64) (int64, error) {
	if b == 0 {
		return 0, errDivision
	}
	return a % b, nil
}
