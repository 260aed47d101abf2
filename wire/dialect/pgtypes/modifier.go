package pgtypes

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/cockroachdb/apd/v3"
)

// Modifier is a type's length, or its precision and scale, as pg_attribute's atttypmod has it.
type Modifier int32

// NoModifier is that of a type with no limit.
const NoModifier Modifier = -1

const (
	modifierHeader = 4
	maxLength      = 10 << 20
	maxPrecision   = 1000
	// FinestFraction is the most digits that a second has.
	FinestFraction = 6
)

// Modifier takes the numbers in a type's parentheses.
func (t *Type) Modifier(sizes ...int64) (Modifier, error) {
	if t.IsArray() {
		t = t.Element
	}
	switch {
	case len(sizes) == 0:
		return NoModifier, nil
	case t == Numeric && len(sizes) <= 2:
		precision, scale := sizes[0], append(sizes[1:], 0)[0]
		if precision >= 1 && precision <= maxPrecision && max(scale, -scale) <= maxPrecision {
			return Modifier(precision<<16|scale&0x7ff) + modifierHeader, nil
		}
	case len(sizes) > 1:
	case (t == VarChar || t == BPChar) && sizes[0] >= 1 && sizes[0] <= maxLength:
		return Modifier(sizes[0]) + modifierHeader, nil
	case t.Category == DateTimeCategory && t != Date && sizes[0] >= 0:
		return Modifier(min(sizes[0], FinestFraction)), nil
	}
	return 0, Invalid("type %s cannot have that size", t)
}

// Length is that of a varchar or a char.
func (m Modifier) Length() int64 { return int64(m - modifierHeader) }

// Digits are those of a numeric.
func (m Modifier) Digits() (precision, scale int64) {
	return int64(m-modifierHeader) >> 16, int64((m - modifierHeader) << 21 >> 21)
}

// Spell is format_type.
func (t *Type) Spell(m Modifier) string {
	switch {
	case t.IsArray() && !t.isVector():
		return t.Element.Spell(m) + "[]"
	case m < 0 && t == BPChar:
		return t.Name
	case m < 0:
	case t == Numeric:
		precision, scale := m.Digits()
		return fmt.Sprintf("numeric(%d,%d)", precision, scale)
	case t == VarChar, t == BPChar:
		return fmt.Sprintf("%s(%d)", t, m.Length())
	case t.Category == DateTimeCategory:
		return strings.Replace(t.spelling, " ", fmt.Sprintf("(%d) ", m), 1)
	}
	return t.spelling
}

// Fit rounds, pads or cuts a value as its modifier asks. Only an explicit cast cuts more than blanks from text.
func (t *Type) Fit(v Value, m Modifier, context Context) (Value, error) {
	if m < 0 {
		return v, nil
	}
	switch v := v.(type) {
	case Array:
		return v.Map(func(item Value) (Value, error) { return t.Element.Fit(item, m, context) })
	case string:
		cut := Left(v, m.Length())
		if context != Explicit && trimBlanks(v[len(cut):]) != "" {
			return nil, tooLong.Errorf("value too long for type %s", t.Spell(m)).Hintf("Shorten the value, or widen the column.")
		}
		if t == BPChar {
			cut += strings.Repeat(" ", int(m.Length())-utf8.RuneCountInString(cut))
		}
		return cut, nil
	case *apd.Decimal:
		precision, scale := m.Digits()
		v = Round(v, scale, apd.RoundHalfUp)
		if v.Form == apd.Infinite || v.Form == apd.Finite && !v.IsZero() && v.NumDigits()+int64(v.Exponent) > precision-scale {
			return nil, Overflow.Errorf("numeric field overflow: the value does not fit %s", t.Spell(m)).Hintf("Use a wider type.")
		}
		return v, nil
	case Clock:
		return Clock(roundMicros(int64(v), int64(m))), nil
	case Instant:
		if v.Finite() {
			return Instant(roundMicros(int64(v), int64(m))), nil
		}
	}
	return v, nil
}

// roundMicros keeps that many digits of a second's fraction.
func roundMicros(micros, digits int64) int64 {
	unit := powerOfTen(FinestFraction - digits).Int64()
	if micros < 0 {
		return (micros - unit/2) / unit * unit
	}
	return (micros + unit/2) / unit * unit
}
