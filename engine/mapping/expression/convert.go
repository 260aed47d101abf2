package expression

import (
	"math"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql/types"
)

// argument converts t for a parameter, where no CAST is needed for that.
func (c *compiler) argument(t term, want kind) term {
	switch {
	case t.kind == intervalKind && want != intervalKind:
		panic(invalid(t.at, "an interval can only be added to a date or a time, or subtracted from one"))
	case want == anyKind:
		return t
	case want == numberKind && t.kind.isNumber():
		want = t.kind
	case want == numberKind && t.kind == textKind:
		want = decimalKind
	case want == numberKind && t.kind == nullKind:
		want = intKind
	}
	if !implicit(t, want) {
		m := invalid(t.at, "expected %s, not %s", want, t.kind).hint("Convert it with CAST.")
		if want == boolKind {
			m = m.hint("Compare it with something, or use IS NOT NULL.")
		}
		panic(m)
	}
	return c.finite(c.convert(t, want))
}

func implicit(t term, want kind) bool {
	switch have := t.kind; {
	case have == want, have == nullKind:
		return true
	case want == textKind:
		return have != bytesKind
	case want == boolKind:
		return t.flag
	case have == textKind:
		return want != intervalKind
	}
	return t.kind.isNumber() && want.isNumber() || t.kind == dateKind && want == timestampKind
}

// finite refuses the values that can be compared and shown, but not computed with.
func (c *compiler) finite(t term) term {
	if t.kind != decimalKind && t.kind != floatKind && !t.kind.isInstant() {
		return t
	}
	return c.fold(apply1(t.shape, t, func(v any) (any, error) { return v, checkFinite(t.shape, v) }), t.at)
}

func checkFinite(s shape, v any) error {
	switch x := v.(type) {
	case *apd.Decimal:
		if x.Form == apd.Finite {
			return nil
		}
	case float64:
		if !math.IsNaN(x) && !math.IsInf(x, 0) {
			return nil
		}
	case time.Time:
		if x.Year() >= 1 && x.Year() <= lastYear {
			return nil
		}
		return reject("%s is outside the years 1 to %d", appendText(nil, s, v), lastYear).Hintf("Test for it with CASE.")
	}
	return reject("%s is not a finite number", appendText(nil, s, v)).Hintf("Test for it with CASE.")
}

// convert gives t another kind. Only two conversions lose anything: to a float, and from a timestamp to a part of it.
func (c *compiler) convert(t term, to kind) term {
	if t.kind == to {
		return t
	}
	converted, ok := c.conversion(t, to)
	if !ok {
		panic(invalid(t.at, "%s cannot be converted to %s", t.kind, to))
	}
	return c.fold(converted, t.at)
}

func (c *compiler) conversion(t term, to kind) (_ term, ok bool) {
	switch from := t.kind; {
	case from == nullKind:
		t.shape = shape{kind: to}
		return t, true
	case from == intervalKind:
		return t, false
	case from == textKind:
		return fromText(t, to)
	case from == bytesKind && to == textKind:
		return apply1(aText, t, func(data []byte) (string, error) {
			if !utf8.Valid(data) {
				return "", reject("the binary data is not valid UTF-8").Hintf("Use HEX or TO_BASE64.")
			}
			return string(data), nil
		}), true
	case to == textKind:
		return apply1(textOf(t.width()), t, func(v any) (string, error) {
			var buffer [40]byte
			return string(appendText(buffer[:0], t.shape, v)), nil
		}), true
	case from == jsonKind:
		return c.conversion(c.fold(apply1(aText, t, unquoteJSON), t.at), to)
	case from == boolKind && to == intKind:
		return apply1(shape{kind: intKind, size: 1, flag: true}, t, func(b bool) (int64, error) {
			if b {
				return 1, nil
			}
			return 0, nil
		}), true
	case from == boolKind && to.isNumber():
		return c.convert(c.convert(t, intKind), to), true
	case from == intKind && to == boolKind:
		return apply1(aBool, t, func(n int64) (bool, error) { return n != 0, nil }), true
	case from.isNumber() && to.isNumber():
		return c.betweenNumbers(t, to), true
	case from == dateKind && to == timestampKind:
		t.shape = shape{kind: timestampKind}
		return t, true
	case from == timestampKind && to == dateKind:
		return apply1(aDate, t, func(at time.Time) (time.Time, error) { return midnight(at), nil }), true
	case from == timestampKind && to == timeKind:
		return apply1(shape{kind: timeKind, scale: t.scale}, c.finite(t), func(at time.Time) (types.Timespan, error) { return timeOfDay(at), nil }), true
	}
	return t, false
}

func (c *compiler) betweenNumbers(t term, to kind) term {
	switch {
	case t.kind == intKind && to == decimalKind:
		return apply1(decimalOf(t.size, 0), t, func(n int64) (*apd.Decimal, error) { return apd.New(n, 0), nil })
	case t.kind == intKind:
		return apply1(aFloat, t, func(n int64) (float64, error) { return float64(n), nil })
	case to == floatKind:
		return apply1(aFloat, t, nearestFloat)
	case to == decimalKind:
		return apply1(aNumeric, c.finite(t), shortestDecimal)
	}
	d := c.finite(c.convert(t, decimalKind))
	return apply1(intOf(d.size), d, wholeNumber)
}

func fromText(t term, to kind) (_ term, ok bool) {
	switch to {
	case boolKind:
		return apply1(aBool, t, parseBool), true
	case intKind:
		return apply1(aBigint, t, func(s string) (int64, error) {
			d, err := parseNumber(s)
			if err != nil {
				return 0, err
			}
			return wholeNumber(d)
		}), true
	case decimalKind:
		return apply1(aNumeric, t, func(s string) (*apd.Decimal, error) {
			if d, ok := nonFinite[s]; ok && t.constant {
				return d, nil
			}
			return parseNumber(s)
		}), true
	case floatKind:
		d, _ := fromText(t, decimalKind)
		return apply1(aFloat, d, nearestFloat), true
	case bytesKind:
		return apply1(someBytes, t, func(s string) ([]byte, error) { return append([]byte{}, s...), nil }), true
	case dateKind:
		return apply1(aDate, t, func(s string) (time.Time, error) {
			at, err := parseTimestamp(s)
			return midnight(at), err
		}), true
	case timestampKind:
		return apply1(aTimestamp, t, parseTimestamp), true
	case timeKind:
		return apply1(aTime, t, parseTime), true
	case jsonKind:
		return apply1(aJSON, t, func(s string) (string, error) { return s, checkJSON(s) }), true
	}
	return t, false
}

// nonFinite are the constants that a column can be compared with to find such values.
var nonFinite = map[string]*apd.Decimal{
	"NaN": {Form: apd.NaN}, "Infinity": {Form: apd.Infinite}, "-Infinity": {Form: apd.Infinite, Negative: true},
}

// unify converts terms to the one kind that holds them all. Text takes the kind of the others:
// any text when they are compared, and otherwise only a constant.
func (c *compiler) unify(terms []term, compared bool) ([]term, shape) {
	if compared {
		terms = asUUIDs(terms)
	}
	common, hasText := nullKind, false
	for _, t := range terms {
		numeric := func(k kind) bool { return k.isNumber() || k == boolKind }
		switch k := c.argument(t, anyKind).kind; {
		case k == textKind && (compared || t.constant):
			hasText = true
		case k == nullKind:
		case common == nullKind, common == k, numeric(common) && numeric(k), common.isInstant() && k.isInstant():
			common = max(common, k)
		default:
			panic(invalid(t.at, "%s does not go with %s", k, common).hint("Convert one of them with CAST."))
		}
	}
	switch {
	case hasText && common == nullKind:
		common = textKind
	case hasText && common == intKind:
		common = decimalKind
	case common == dateKind && slices.ContainsFunc(terms, mayHaveTime):
		common = timestampKind
	}
	if compared && common == jsonKind {
		panic(invalid(terms[0].at, "JSON cannot be compared").hint("Extract text from it with ->>."))
	}
	converted, all := make([]term, len(terms)), shape{}
	for i, t := range terms {
		converted[i] = c.convert(t, common)
		all = all.widen(converted[i].shape)
	}
	return converted, all
}

// mayHaveTime reports whether t is text that may be more than a date.
func mayHaveTime(t term) bool {
	if s, ok := constantOf[string](t); ok {
		at, err := parseTimestamp(s)
		return err == nil && timeOfDay(at) != 0
	}
	return t.kind == textKind
}
