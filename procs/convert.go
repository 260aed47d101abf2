package procs

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/cockroachdb/apd/v3"
)

// Convert applies SQL Server's implicit conversion to t, but refuses what SQL Server would cut
// short. Like SQL Server's, its error names the types and never the value, which may be secret.
func (v Value) Convert(t Type) (Value, error) {
	if !v.present {
		return t.Null(), nil
	}
	out := Value{typ: t, present: true}
	var ok bool
	switch {
	case t == Bit:
		out.integer, ok = v.toBit()
	case t.isInteger():
		out.integer, ok = v.toInteger()
		ok = ok && out.integer >= integerRanges[t].low && out.integer <= integerRanges[t].high
	case t.kind == decimalKind:
		out.text, ok = v.toDecimal(t)
	case t == Float:
		out.float, ok = v.toFloat()
	case t.isText():
		out.text, ok = v.toText()
		ok = ok && (t.size == Max || utf8.RuneCountInString(out.text) <= t.size)
	case t.isBinary():
		out.text, ok = v.toBinary(t)
	case t == DateTime:
		out.time, ok = v.toTime()
	case t.kind == dateKind:
		out.time, ok = v.toTime()
		out.time = out.time.Truncate(24 * time.Hour)
	}
	if !ok {
		return Null, cannotConvert.Errorf("error converting data type %s to %s", kindNames[v.typ.kind], t).
			Hintf("Give %s.", t.accepts())
	}
	return out, nil
}

var integerRanges = map[Type]struct{ low, high int64 }{
	TinyInt:  {0, math.MaxUint8},
	SmallInt: {math.MinInt16, math.MaxInt16},
	Int:      {math.MinInt32, math.MaxInt32},
	BigInt:   {math.MinInt64, math.MaxInt64},
}

// accepts says in words what converts to t.
func (t Type) accepts() string {
	switch size := strconv.Itoa(t.size); {
	case t == Bit:
		return "0 or 1"
	case t.isInteger():
		r := integerRanges[t]
		return "a whole number from " + IntValue(r.low).String() + " to " + IntValue(r.high).String()
	case t.kind == decimalKind:
		return "a number with at most " + strconv.Itoa(t.size-t.scale) + " digits before the point"
	case t == NVarCharMax:
		return "text in UTF-8, without zero bytes"
	case t.isText():
		return "text of at most " + size + " characters"
	case t == VarBinary(Max):
		return "bytes, written as in 0x01AB, without quotes"
	case t.isBinary():
		return "at most " + size + " bytes, written as in 0x01AB, without quotes"
	case t.isTime():
		return "a time such as '2025-01-31 23:59:00'"
	default:
		return "a finite number"
	}
}

func (v Value) toBit() (int64, bool) {
	if v.typ.isText() {
		// PostgreSQL's drivers write a boolean as one letter.
		switch strings.ToLower(strings.TrimSpace(v.text)) {
		case "true", "t":
			return 1, true
		case "false", "f":
			return 0, true
		}
	} else if f, ok := v.toFloat(); ok {
		return BitValue(f != 0).integer, true
	}
	n, ok := v.toInteger()
	return BitValue(n != 0).integer, ok
}

// toInteger drops a number's fraction, but accepts none in text. Blank text is zero.
func (v Value) toInteger() (int64, bool) {
	digits := v.text
	switch {
	case v.typ.isInteger():
		return v.integer, true
	case v.typ == Float:
		return int64(v.float), math.Abs(v.float) < math.MaxInt64
	case v.typ.kind == decimalKind:
		digits, _, _ = strings.Cut(digits, ".")
	case v.typ.isText():
		digits = cmp.Or(strings.TrimSpace(digits), "0")
	case v.typ.isBinary():
		n, err := strconv.ParseInt("0"+hex.EncodeToString([]byte(v.text)), 16, 64)
		return n, err == nil
	}
	n, err := strconv.ParseInt(digits, 10, 64)
	return n, err == nil
}

func (v Value) toDecimal(t Type) (string, bool) {
	digits := strings.TrimSpace(v.String())
	if v.typ == Float {
		digits = strconv.FormatFloat(v.float, 'f', -1, 64)
	}
	d, ok := parseDecimal(digits)
	if !ok {
		return "", false
	}
	_, err := apd.BaseContext.WithPrecision(uint32(t.size)).Quantize(d, d, int32(-t.scale))
	return d.Text('f'), err == nil
}

func (v Value) toFloat() (float64, bool) {
	if v.typ.isBinary() {
		return 0, false
	}
	f, err := strconv.ParseFloat(cmp.Or(strings.TrimSpace(v.String()), "0"), 64)
	return f, err == nil && !math.IsNaN(f) && !math.IsInf(f, 0)
}

// toText reads bytes as UTF-8, which is how MySQL's drivers send some strings.
func (v Value) toText() (string, bool) {
	text := v.text
	if !v.typ.isBinary() {
		text = v.String()
	}
	return text, utf8.ValidString(text) && !strings.Contains(text, "\x00")
}

// toBinary takes text only in hexadecimal, as either protocol's clients print it.
func (v Value) toBinary(t Type) (string, bool) {
	bytes := v.text
	switch {
	case v.typ.isBinary():
	case v.typ.isText() && (strings.HasPrefix(v.text, "0x") || strings.HasPrefix(v.text, `\x`)):
		decoded, err := hex.DecodeString(v.text[2:])
		if err != nil {
			return "", false
		}
		bytes = string(decoded)
	case v.typ.isInteger() && v.integer >= 0:
		// A number is padded on the left, unlike bytes.
		bytes = strings.TrimLeft(string(binary.BigEndian.AppendUint64(nil, uint64(v.integer))), "\x00")
		width := t.size
		if t.kind == varBinaryKind {
			width = integerWidths[v.typ]
		}
		bytes = zeros(width-len(bytes)) + bytes
	default:
		return "", false
	}
	if t.kind == binaryKind {
		bytes += zeros(t.size - len(bytes))
	}
	return bytes, t.size == Max || len(bytes) <= t.size
}

var integerWidths = map[Type]int{Bit: 1, TinyInt: 1, SmallInt: 2, Int: 4, BigInt: 8}

func zeros(n int) string { return strings.Repeat("\x00", max(n, 0)) }

// timeLayouts leaves out orders of day and month that depend on the language. Parsing accepts
// a fraction after the seconds of each.
var timeLayouts = []string{
	"2006-01-02 15:04:05", "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05 Z07:00", "2006-01-02 15:04:05Z07", "2006-01-02 15:04:05Z0700",
	"2006-01-02 15:04", "2006-01-02 15:04Z07:00", "2006-01-02 15:04 Z07:00", "2006-01-02 15:04Z07", "2006-01-02 15:04Z0700",
	"2006-01-02", "20060102 15:04:05", "20060102 15:04", "20060102",
	"2006-1-2 3:04 PM", "2006-1-2 3:04:05 PM", "2006-1-2", "20060102T15:04:05", "20060102T15:04", "2006/1/2", "2006/1/2 15:04", "2006/1/2 15:04:05",
	"Jan 2 2006", "Jan 2, 2006", "2 Jan 2006", "Jan 2 2006 3:04PM",
}

// toTime reads a number as days since 1900.
func (v Value) toTime() (time.Time, bool) {
	if v.typ.isTime() {
		return v.time, true
	}
	if v.typ.isText() {
		text := strings.TrimSpace(v.text)
		if date := len(time.DateOnly); len(text) > date && text[date] == 'T' {
			text = text[:date] + " " + text[date+1:]
		}
		for _, layout := range timeLayouts {
			if t, err := time.Parse(layout, text); err == nil {
				return TimeValue(t).time, true
			}
		}
		return time.Time{}, false
	}
	const firstDay, lastDay = -53690, 2958463 // 1753-01-01 and 9999-12-31
	days, ok := v.toFloat()
	whole, fraction := math.Modf(days)
	t := time.Date(1900, 1, 1+int(whole), 0, 0, 0, 0, time.UTC).Add(time.Duration(fraction * float64(24*time.Hour)))
	return t.Round(time.Millisecond), ok && days >= firstDay && days < lastDay+1
}
