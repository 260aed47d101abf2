package expression

import (
	"math"
	"strconv"

	"github.com/cockroachdb/apd/v3"
)

// quotientScale is the fewest places that a quotient is computed to.
const quotientScale = 20

var (
	errOverflow      = reject("an integer is beyond the range of bigint").Hintf("CAST an operand to numeric.")
	errFloatOverflow = reject("a number is beyond the range of a float")
	errDivision      = reject("division by zero").Hintf("To get NULL instead, divide by NULLIF(divisor, 0).")
	errTooManyDigits = reject("a number has more than %d digits on one side of its point", maxDigits)
)

func wholeDigits(d *apd.Decimal) int {
	if d.IsZero() {
		return 0
	}
	return int(d.NumDigits()) + int(d.Exponent)
}

// bounded finishes a new decimal: it has no negative zero, and is within the limit.
func bounded(d *apd.Decimal) (*apd.Decimal, error) {
	if d.Exponent < -maxDigits || d.Coeff.BitLen() > maxDigits && wholeDigits(d) > maxDigits {
		return nil, errTooManyDigits
	}
	d.Negative = d.Negative && !d.IsZero()
	return d, nil
}

func powerOfTen(n int) *apd.BigInt {
	if n <= 18 {
		return apd.NewBigInt(int64(math.Pow10(n)))
	}
	return new(apd.BigInt).Exp(apd.NewBigInt(10), apd.NewBigInt(int64(n)), nil)
}

// divideInto sets d's digits to n/by, rounded. d has its sign already.
func divideInto(d *apd.Decimal, n, by *apd.BigInt, rounding apd.Rounder) {
	var rest apd.BigInt
	d.Coeff.QuoRem(n, by, &rest)
	if rest.Sign() != 0 && rounding.ShouldAddOne(&d.Coeff, d.Negative, rest.Lsh(&rest, 1).Cmp(by)) {
		d.Coeff.Add(&d.Coeff, apd.NewBigInt(1))
	}
	d.Negative = d.Negative && !d.IsZero()
}

// rescale returns d with exactly so many places. Fewer than none rounds to tens, hundreds and so on.
func rescale(d *apd.Decimal, places int, rounding apd.Rounder) *apd.Decimal {
	out := &apd.Decimal{Negative: d.Negative, Exponent: int32(-places)}
	if more := places + int(d.Exponent); more >= 0 {
		out.Coeff.Mul(&d.Coeff, powerOfTen(more))
	} else {
		divideInto(out, &d.Coeff, powerOfTen(-more), rounding)
	}
	if places < 0 {
		return rescale(out, 0, rounding)
	}
	return out
}

func trimZeros(d *apd.Decimal) *apd.Decimal {
	trimmed, _ := new(apd.Decimal).Reduce(d)
	if trimmed.Exponent > 0 {
		return rescale(trimmed, 0, apd.RoundDown)
	}
	return trimmed
}

// exactly adapts an operation of apd, which rounds nothing in a context without a precision.
func exactly(do func(c *apd.Context, d, a, b *apd.Decimal) (apd.Condition, error)) func(a, b *apd.Decimal) (*apd.Decimal, error) {
	return func(a, b *apd.Decimal) (*apd.Decimal, error) {
		d := new(apd.Decimal)
		if _, err := do(&apd.BaseContext, d, a, b); err != nil {
			return nil, errTooManyDigits
		}
		return bounded(d)
	}
}

var subtractDecimals = exactly((*apd.Context).Sub)

func multiplyDecimals(a, b *apd.Decimal) (*apd.Decimal, error) {
	d := &apd.Decimal{Negative: a.Negative != b.Negative, Exponent: a.Exponent + b.Exponent}
	d.Coeff.Mul(&a.Coeff, &b.Coeff)
	return bounded(d)
}

func quotient(a, b *apd.Decimal, places int, rounding apd.Rounder) (*apd.Decimal, error) {
	if b.IsZero() {
		return nil, errDivision
	}
	d := &apd.Decimal{Negative: a.Negative != b.Negative, Exponent: int32(-places)}
	var n, by apd.BigInt
	shift := places + int(a.Exponent) - int(b.Exponent)
	divideInto(d, n.Mul(&a.Coeff, powerOfTen(max(shift, 0))), by.Mul(&b.Coeff, powerOfTen(max(-shift, 0))), rounding)
	return bounded(d)
}

func divideDecimals(a, b *apd.Decimal) (*apd.Decimal, error) {
	d, err := quotient(a, b, max(quotientScale, int(-a.Exponent)), apd.RoundHalfUp)
	if err != nil {
		return nil, err
	}
	return trimZeros(d), nil
}

func wholeQuotient(a, b *apd.Decimal) (*apd.Decimal, error) { return quotient(a, b, 0, apd.RoundDown) }

func decimalRemainder(a, b *apd.Decimal) (*apd.Decimal, error) {
	d, err := wholeQuotient(a, b)
	if err == nil {
		d, err = multiplyDecimals(d, b)
	}
	if err != nil {
		return nil, err
	}
	return subtractDecimals(a, d)
}

func wholeNumber(d *apd.Decimal) (int64, error) {
	whole := rescale(d, 0, apd.RoundDown)
	if whole.Cmp(d) != 0 {
		return 0, reject("%s is not a whole number", quoted(d.Text('f'))).Hintf("Use ROUND.")
	}
	if whole.Negative {
		whole.Coeff.Neg(&whole.Coeff)
	}
	if !whole.Coeff.IsInt64() {
		return 0, errOverflow
	}
	return whole.Coeff.Int64(), nil
}

func nearestFloat(d *apd.Decimal) (float64, error) {
	f, err := d.Float64()
	if err != nil || f == 0 && !d.IsZero() {
		return 0, errFloatOverflow
	}
	return f, nil
}

// nearestReal returns the double that prints as the nearest real does.
func nearestReal(f float64) (float64, error) {
	if math.Abs(f) > math.MaxFloat32 || f != 0 && float32(f) == 0 {
		return 0, errFloatOverflow
	}
	return strconv.ParseFloat(strconv.FormatFloat(float64(float32(f)), 'g', -1, 32), 64)
}

// shortestDecimal returns the number that a float prints as.
func shortestDecimal(f float64) (*apd.Decimal, error) {
	return parseNumber(strconv.FormatFloat(f, 'g', -1, 64))
}
