package pgfunc

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/cockroachdb/apd/v3"

	"millrace/wire/dialect/pgtypes"
)

const floatTypes = "float4 float8"

// floating is the body of an operator. vanishes says whether a zero result is an underflow.
func floating(f func(a, b float64) (float64, error), vanishes bool) Body {
	return func(s Scope, args []Value) (Value, error) {
		a, b := args[0].(float64), args[1].(float64)
		result, err := f(a, b)
		if s.Returns == pgtypes.Float4 {
			result = float64(float32(result))
		}
		if err == nil && !math.IsInf(a, 0) && !math.IsInf(b, 0) && (math.IsInf(result, 0) || vanishes && result == 0 && a != 0 && b != 0) {
			err = pgtypes.OutOfRange(s.Returns)
		}
		return result, err
	}
}

var floatOperators = map[string]Body{
	"+": floating(func(a, b float64) (float64, error) { return a + b, nil }, false),
	"-": floating(func(a, b float64) (float64, error) { return a - b, nil }, false),
	"*": floating(func(a, b float64) (float64, error) { return a * b, nil }, true),
	"/": floating(func(a, b float64) (float64, error) {
		if b == 0 && !math.IsNaN(a) {
			return 0, pgtypes.DividedByZero()
		}
		return a / b, nil
	}, true),
}

// rounded works a function out in decimal, since Go's own is often a last digit away from the C library's.
// rough is Go's answer, which stands where it is not an ordinary number.
func rounded(rough float64, precise func(c *apd.Context, result *apd.Decimal) (apd.Condition, error)) (float64, error) {
	var result apd.Decimal
	if rough == 0 || math.IsInf(rough, 0) || math.IsNaN(rough) {
		return rough, nil
	}
	if _, err := precise(apd.BaseContext.WithPrecision(40), &result); err != nil || result.Form != apd.Finite {
		return rough, nil //nolint:nilerr // an infinite argument, for which rough is exact
	}
	return result.Float64()
}

func decimalOf(f float64) *apd.Decimal {
	d, _, _ := apd.NewFromString(strconv.FormatFloat(f, 'e', 40, 64))
	return d
}

type decimalFunc = func(c *apd.Context, result, x *apd.Decimal) (apd.Condition, error)

func logarithm(rough func(float64) float64, precise decimalFunc) Body {
	return try1(func(x float64) (float64, error) {
		if x <= 0 {
			return 0, badLogarithm()
		}
		return rounded(rough(x), func(c *apd.Context, result *apd.Decimal) (apd.Condition, error) {
			return precise(c, result, decimalOf(x))
		})
	})
}

func badLogarithm() error {
	return pgtypes.InvalidAs("2201E", "cannot take the logarithm of zero or of a negative number")
}

func badPower() error {
	return pgtypes.InvalidAs("2201F", "the power or root is undefined, or a complex number")
}

func powerFloat(x, y float64) (float64, error) {
	if x == 0 && y < 0 || x < 0 && !math.IsNaN(y) && y != math.Floor(y) {
		return 0, badPower()
	}
	return rounded(math.Pow(x, y), func(c *apd.Context, result *apd.Decimal) (apd.Condition, error) {
		exponent, _ := new(apd.Decimal).Reduce(decimalOf(y))
		return c.Pow(result, decimalOf(x), exponent)
	})
}

func expFloat(x float64) (float64, error) {
	rough := math.Exp(x)
	if !math.IsInf(x, 0) && (rough == 0 || math.IsInf(rough, 0)) {
		return 0, pgtypes.OutOfRange(pgtypes.Float8)
	}
	return rounded(rough, func(c *apd.Context, result *apd.Decimal) (apd.Condition, error) { return c.Exp(result, decimalOf(x)) })
}

func sqrtFloat(x float64) (float64, error) {
	if x < 0 {
		return 0, badPower()
	}
	return math.Sqrt(x), nil
}

func signFloat(x float64) float64 {
	if x == 0 || math.IsNaN(x) {
		return 0
	}
	return math.Copysign(1, x)
}

func bucketFloat(_ Scope, args []Value) (Value, error) {
	x, low, high, count := args[0].(float64), args[1].(float64), args[2].(float64), args[3].(int64)
	if low > high {
		x, low, high = -x, -low, -high
	}
	switch {
	case count <= 0, low == high, math.IsNaN(x + low + high), math.IsInf(high-low, 0):
		return nil, badBuckets()
	case x < low:
		return int64(0), nil
	case x >= high:
		return pgtypes.Int4.Integer(count + 1)
	}
	return int64(float64(count)*(x-low)/(high-low) + 1), nil
}

func badBuckets() error {
	return pgtypes.InvalidAs("2201G", "width_bucket needs a number, two finite bounds that differ, and a count above zero")
}

func floats() []Func {
	const radiansPerDegree float64 = math.Pi / 180
	funcs := slices.Concat(
		family(floatTypes, "-(T) T", Of1(func(x float64) float64 { return -x })),
		family(floatTypes, "abs(T) T", Of1(math.Abs)), family(floatTypes, "@(T) T", Of1(math.Abs)),
	)
	for symbol, body := range floatOperators {
		funcs = slices.Concat(funcs, family(floatTypes, symbol+"(T, T) T", body), mixedFloats(symbol, "float8", body))
	}
	for _, name := range powerNames {
		funcs = append(funcs, Scalar(name+"(float8, float8) float8", floating(powerFloat, true)))
	}
	for name, body := range map[string]Body{
		"ceil": Of1(math.Ceil), "ceiling": Of1(math.Ceil), "floor": Of1(math.Floor), "round": Of1(math.RoundToEven), "trunc": Of1(math.Trunc),
		"sign": Of1(signFloat), "sqrt": try1(sqrtFloat), "|/": try1(sqrtFloat), "exp": try1(expFloat), "ln": logarithm(math.Log, (*apd.Context).Ln),
		"log": logarithm(math.Log10, (*apd.Context).Log10), "log10": logarithm(math.Log10, (*apd.Context).Log10),
		"degrees": Of1(func(x float64) float64 { return x / radiansPerDegree }), "radians": Of1(func(x float64) float64 { return x * radiansPerDegree }),
	} {
		funcs = append(funcs, Scalar(name+"(float8) float8", body))
	}
	return append(funcs,
		Scalar("pi() float8", func(Scope, []Value) (Value, error) { return math.Pi, nil }),
		Scalar("random() float8", func(Scope, []Value) (Value, error) { return rand.Float64(), nil }).Changing(),
		Scalar("width_bucket(float8, float8, float8, int4) int4", bucketFloat),
	)
}

var powerNames = []string{"^", "pow", "power"}
