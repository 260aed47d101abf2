package pgtypes

import (
	"regexp"
	"strings"

	"github.com/cockroachdb/apd/v3"
)

// maxNumericDigits bounds the digits on each side of a numeric's point.
const maxNumericDigits = 16383

// NaN is the numeric that is not a number.
var NaN = &apd.Decimal{Form: apd.NaN}

var numericSyntax = regexp.MustCompile(`(?i)^(nan|[+-]?(inf|infinity|(\d+\.?\d*|\.\d+)(e[+-]?\d+)?))$`)

// ParseNumeric keeps the scale that the text has.
func ParseNumeric(text string) (*apd.Decimal, error) {
	if len(text) > 2*maxNumericDigits {
		return nil, OutOfRange(Numeric)
	}
	if !numericSyntax.MatchString(text) {
		return nil, badText(Numeric, text)
	}
	d, _, err := apd.NewFromString(strings.TrimPrefix(text, "+"))
	if err != nil {
		return nil, OutOfRange(Numeric)
	}
	return Settle(d)
}

// Settle makes a numeric of the result of a calculation, which it may change.
func Settle(d *apd.Decimal) (*apd.Decimal, error) {
	switch {
	case d.Form == apd.Infinite:
		return d, nil
	case d.Form != apd.Finite:
		return NaN, nil
	case d.NumDigits()+int64(d.Exponent) > maxNumericDigits, -d.Exponent > maxNumericDigits:
		return nil, OutOfRange(Numeric)
	case d.Exponent > 0:
		return Round(d, 0, apd.RoundHalfUp), nil
	}
	d.Negative = d.Negative && !d.IsZero()
	return d, nil
}

// Round gives d a scale. A negative one rounds to tens or hundreds.
func Round(d *apd.Decimal, scale int64, rounding apd.Rounder) *apd.Decimal {
	if d.Form != apd.Finite {
		return d
	}
	scale = min(max(scale, -maxNumericDigits), maxNumericDigits)
	rounded := Ratio(&d.Coeff, apd.NewBigInt(1), int64(d.Exponent)+scale, d.Negative, rounding)
	if rounded.Exponent = int32(-scale); scale < 0 {
		rounded.Coeff.Mul(&rounded.Coeff, powerOfTen(-scale))
		rounded.Exponent = 0
	}
	return rounded
}

// Ratio returns a·10^shift ÷ b as a whole number. a and b have no sign.
func Ratio(a, b *apd.BigInt, shift int64, negative bool, rounding apd.Rounder) *apd.Decimal {
	if shift >= 0 {
		a = new(apd.BigInt).Mul(a, powerOfTen(shift))
	} else {
		b = new(apd.BigInt).Mul(b, powerOfTen(-shift))
	}
	var result apd.Decimal
	var rest apd.BigInt
	result.Coeff.QuoRem(a, b, &rest)
	if rest.Sign() != 0 && rounding.ShouldAddOne(&result.Coeff, negative, rest.Lsh(&rest, 1).Cmp(b)) {
		result.Coeff.Add(&result.Coeff, apd.NewBigInt(1))
	}
	result.Negative = negative && !result.IsZero()
	return &result
}

func powerOfTen(n int64) *apd.BigInt {
	return new(apd.BigInt).Exp(apd.NewBigInt(10), apd.NewBigInt(n), nil)
}

// TrimScale drops the zeros that end a fraction.
func TrimScale(d *apd.Decimal) *apd.Decimal {
	reduced, _ := new(apd.Decimal).Reduce(d)
	return Round(reduced, max(int64(-reduced.Exponent), 0), apd.RoundDown)
}

// compareNumeric puts NaN above all else.
func compareNumeric(a, b *apd.Decimal) int {
	if a.Form == apd.NaN || b.Form == apd.NaN {
		return compareBool(a.Form == apd.NaN, b.Form == apd.NaN)
	}
	return a.Cmp(b)
}
