package pgfunc

import (
	"math"

	"github.com/cockroachdb/apd/v3"

	"millrace/wire/dialect/pgtypes"
)

type decimal = *apd.Decimal

// PostgreSQL gives an inexact result this many significant digits at least, and this many places at most.
const (
	significantDigits = 16
	maxResultScale    = 1000
)

// exact never rounds, and gives NaN for what is undefined.
var exact = apd.Context{MaxExponent: apd.MaxExponent, MinExponent: apd.MinExponent, Traps: apd.SystemOverflow | apd.SystemUnderflow}

func exactly(op func(c *apd.Context, result, a, b decimal) (apd.Condition, error)) func(a, b decimal) (decimal, error) {
	return func(a, b decimal) (decimal, error) {
		result := new(apd.Decimal)
		if _, err := op(&exact, result, a, b); err != nil {
			return nil, pgtypes.OutOfRange(pgtypes.Numeric)
		}
		return pgtypes.Settle(result)
	}
}

var (
	addNumeric      = exactly((*apd.Context).Add)
	subtractNumeric = exactly((*apd.Context).Sub)
	multiplyNumeric = exactly((*apd.Context).Mul)
)

func scaleOf(d decimal) int64 { return max(int64(-d.Exponent), 0) }

// magnitude is the power of ten of a number's first digit.
func magnitude(d decimal) int64 {
	if d.IsZero() {
		return 0
	}
	return d.NumDigits() + int64(d.Exponent) - 1
}

// leadingGroup returns the place and the value of a number's first digit in base 10,000, in which PostgreSQL counts.
func leadingGroup(d decimal) (weight, digit int64) {
	weight = pgtypes.FloorDiv(magnitude(d), 4)
	return weight, pgtypes.Ratio(&d.Coeff, apd.NewBigInt(1), int64(d.Exponent)-4*weight, false, apd.RoundDown).Coeff.Int64()
}

// resultScale is that of an inexact result whose first digit is expected at a power of ten.
func resultScale(expected int64, operands ...decimal) int64 {
	scale := max(significantDigits-expected, 0)
	for _, d := range operands {
		scale = max(scale, scaleOf(d))
	}
	return min(scale, maxResultScale)
}

func quotient(a, b decimal, scale int64, rounding apd.Rounder) (decimal, error) {
	switch negative := a.Negative != b.Negative; {
	case a.Form == apd.NaN, b.Form == apd.NaN, a.Form == apd.Infinite && b.Form == apd.Infinite:
		return pgtypes.NaN, nil
	case b.IsZero():
		return nil, pgtypes.DividedByZero()
	case a.Form == apd.Infinite:
		return &apd.Decimal{Form: apd.Infinite, Negative: negative}, nil
	case b.Form == apd.Infinite:
		return new(apd.Decimal), nil
	default:
		q := pgtypes.Ratio(&a.Coeff, &b.Coeff, int64(a.Exponent-b.Exponent)+scale, negative, rounding)
		q.Exponent = int32(-scale)
		return pgtypes.Settle(q)
	}
}

func divideNumeric(a, b decimal) (decimal, error) {
	weightA, digitA := leadingGroup(a)
	weightB, digitB := leadingGroup(b)
	if digitA <= digitB {
		weightA--
	}
	return quotient(a, b, resultScale(4*(weightA-weightB), a, b), apd.RoundHalfUp)
}

func wholeQuotient(a, b decimal) (decimal, error) { return quotient(a, b, 0, apd.RoundDown) }

func remainderNumeric(a, b decimal) (decimal, error) {
	if a.Form == apd.Finite && b.Form == apd.Infinite {
		return a, nil
	}
	whole, err := wholeQuotient(a, b)
	if err == nil {
		whole, err = multiplyNumeric(whole, b)
	}
	if err != nil {
		return nil, err
	}
	return subtractNumeric(a, whole)
}

// inexact works a result out to a scale, given about where its first digit will be.
func inexact(expected, scale int64, compute func(c *apd.Context, result decimal) (apd.Condition, error)) (decimal, error) {
	const guardDigits = 25
	if expected > maxResultScale {
		return nil, pgtypes.Unsupported("a power with more than 1000 digits")
	} else if expected < -2*maxResultScale {
		return apd.New(0, int32(-scale)), nil
	}
	result := new(apd.Decimal)
	if _, err := compute(apd.BaseContext.WithPrecision(uint32(max(expected, 0)+scale+guardDigits)), result); err != nil {
		return nil, pgtypes.OutOfRange(pgtypes.Numeric)
	}
	return pgtypes.Round(result, scale, apd.RoundHalfUp), nil
}

// onFinite is the body of an inexact function. NaN gives NaN.
func onFinite(f func(args ...decimal) (decimal, error)) Body {
	return func(s Scope, args []Value) (Value, error) {
		numbers := make([]decimal, len(args))
		for i, arg := range args {
			if numbers[i] = arg.(decimal); numbers[i].Form == apd.Infinite || numbers[i].NumDigits() > 2*maxResultScale {
				return nil, pgtypes.Unsupported(s.Func.Name + " of an infinite numeric, or of one with over 2000 digits,")
			} else if numbers[i].Form == apd.NaN {
				return pgtypes.NaN, nil
			}
		}
		return f(numbers...)
	}
}

func rootTo(x decimal, scale int64) (decimal, error) {
	return inexact(magnitude(x)/2, scale, func(c *apd.Context, result decimal) (apd.Condition, error) { return c.Sqrt(result, x) })
}

func sqrtNumeric(args ...decimal) (decimal, error) {
	if args[0].Negative {
		return nil, badPower()
	}
	weight, _ := leadingGroup(args[0])
	return rootTo(args[0], resultScale(2*weight+1, args[0]))
}

// truncated is the whole part of an estimate of a magnitude.
func truncated(estimate float64) int64 { return int64(min(max(estimate, -1e6), 1e6)) }

func approximate(d decimal) float64 {
	f, _ := d.Float64() // infinite if it is too large
	return f
}

func expNumeric(args ...decimal) (decimal, error) {
	expected := truncated(approximate(args[0]) * math.Log10E)
	return inexact(expected, resultScale(expected, args[0]), func(c *apd.Context, result decimal) (apd.Condition, error) { return c.Exp(result, args[0]) })
}

// roughLog10 is good for numbers beyond a float's range too.
func roughLog10(x decimal) float64 {
	mantissa := apd.NewWithBigInt(&x.Coeff, int32(1-x.NumDigits()))
	return float64(magnitude(x)) + math.Log10(approximate(mantissa))
}

// lnMagnitude is PostgreSQL's estimate of where the first digit of a logarithm is.
func lnMagnitude(x decimal) int64 {
	if near := approximate(x); near >= 0.9 && near <= 1.1 {
		difference, _ := subtractNumeric(x, apd.New(1, 0))
		return magnitude(difference)
	}
	return truncated(math.Log10(math.Abs(roughLog10(x) * math.Ln10)))
}

func lnNumeric(args ...decimal) (decimal, error) {
	x := args[0]
	if x.Sign() <= 0 {
		return nil, badLogarithm()
	}
	return inexact(lnMagnitude(x), resultScale(lnMagnitude(x), x), func(c *apd.Context, result decimal) (apd.Condition, error) { return c.Ln(result, x) })
}

func logNumeric(args ...decimal) (decimal, error) {
	base, x := apd.New(10, 0), args[len(args)-1]
	if len(args) == 2 {
		base = args[0]
	}
	if x.Sign() <= 0 || base.Sign() <= 0 {
		return nil, badLogarithm()
	} else if base.Cmp(apd.New(1, 0)) == 0 {
		return nil, pgtypes.DividedByZero()
	}
	expected := lnMagnitude(x) - lnMagnitude(base)
	return inexact(expected, resultScale(expected, base, x), func(c *apd.Context, result decimal) (apd.Condition, error) {
		steps := apd.MakeErrDecimal(c)
		steps.Quo(result, steps.Ln(new(apd.Decimal), x), steps.Ln(new(apd.Decimal), base))
		return steps.Flags, steps.Err()
	})
}

func powerNumeric(args ...decimal) (decimal, error) {
	x, y := args[0], pgtypes.TrimScale(args[1])
	whole := y.Exponent == 0
	switch {
	case x.IsZero() && y.Negative, x.Negative && !whole:
		return nil, badPower()
	case y.IsZero():
		return pgtypes.Round(apd.New(1, 0), resultScale(0, x), apd.RoundDown), nil
	case x.IsZero():
		return apd.New(0, -significantDigits), nil
	}
	expected := truncated(roughLog10(x) * approximate(y))
	scale := resultScale(expected, args...)
	if whole && math.Abs(approximate(y)) <= math.MaxInt32 {
		scale = resultScale(0, x)
	}
	return inexact(expected, scale, func(c *apd.Context, result decimal) (apd.Condition, error) { return c.Pow(result, x, y) })
}

func bucketNumeric(_ Scope, args []Value) (Value, error) {
	x, low, high, count := args[0].(decimal), args[1].(decimal), args[2].(decimal), args[3].(int64)
	switch direction := high.Cmp(low); {
	case count <= 0, direction == 0, x.Form == apd.NaN, low.Form != apd.Finite, high.Form != apd.Finite:
		return nil, badBuckets()
	case x.Cmp(low) == -direction:
		return int64(0), nil
	case x.Cmp(high) != -direction:
		return pgtypes.Int4.Integer(count + 1)
	}
	var part, whole apd.Decimal
	steps := apd.MakeErrDecimal(&exact)
	bucket, err := wholeQuotient(steps.Mul(&part, steps.Sub(&part, x, low), apd.New(count, 0)), steps.Sub(&whole, high, low))
	if err != nil {
		return nil, err
	}
	return bucket.Coeff.Int64() + 1, nil
}

func rounding(rule apd.Rounder) Body {
	return func(_ Scope, args []Value) (Value, error) {
		return pgtypes.Round(args[0].(decimal), optional(args, 1, int64(0)), rule), nil
	}
}

func signNumeric(d decimal) decimal {
	if d.Form == apd.NaN {
		return d
	}
	return apd.New(int64(d.Sign()), 0)
}

func scaleAfter(prepare func(decimal) decimal) Body {
	return Of1(func(d decimal) Value {
		if d.Form != apd.Finite {
			return nil
		}
		return scaleOf(prepare(d))
	})
}

func numerics() (funcs []Func) {
	abs := Of1(func(d decimal) decimal { return new(apd.Decimal).Abs(d) })
	for name, body := range map[string]Body{
		"+": try2(addNumeric), "-": try2(subtractNumeric), "*": try2(multiplyNumeric), "/": try2(divideNumeric), "div": try2(wholeQuotient),
		"%": try2(remainderNumeric), "mod": try2(remainderNumeric), "log": onFinite(logNumeric),
	} {
		funcs = append(funcs, Scalar(name+"(numeric, numeric) numeric", body))
	}
	for _, name := range powerNames {
		funcs = append(funcs, Scalar(name+"(numeric, numeric) numeric", onFinite(powerNumeric)))
	}
	for name, body := range map[string]Body{
		"-": try1(func(d decimal) (decimal, error) { return subtractNumeric(new(apd.Decimal), d) }), "abs": abs, "@": abs, "sign": Of1(signNumeric),
		"ceil": rounding(apd.RoundCeiling), "ceiling": rounding(apd.RoundCeiling), "floor": rounding(apd.RoundFloor),
		"round": rounding(apd.RoundHalfUp), "trunc": rounding(apd.RoundDown), "trim_scale": Of1(pgtypes.TrimScale),
		"sqrt": onFinite(sqrtNumeric), "exp": onFinite(expNumeric), "ln": onFinite(lnNumeric), "log": onFinite(logNumeric), "log10": onFinite(logNumeric),
	} {
		funcs = append(funcs, Scalar(name+"(numeric) numeric", body))
	}
	return append(funcs,
		Scalar("round(numeric, int4) numeric", rounding(apd.RoundHalfUp)),
		Scalar("trunc(numeric, int4) numeric", rounding(apd.RoundDown)),
		Scalar("scale(numeric) int4", scaleAfter(func(d decimal) decimal { return d })),
		Scalar("min_scale(numeric) int4", scaleAfter(pgtypes.TrimScale)),
		Scalar("width_bucket(numeric, numeric, numeric, int4) int4", bucketNumeric),
	)
}
