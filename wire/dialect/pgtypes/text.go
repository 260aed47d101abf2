package pgtypes

import (
	"encoding/hex"
	"errors"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/cockroachdb/apd/v3"
	"github.com/google/uuid"
)

const blanks = " \t\n\r\v\f"

// Parse reads a value as the type's input function does.
func (t *Type) Parse(env *Env, text string) (Value, error) {
	trimmed := strings.Trim(text, blanks)
	switch {
	case t.IsArray():
		return t.parseArray(env, trimmed)
	case t.IsInteger(), t == OID, t.IsReg() && strings.Trim(trimmed, "0123456789") == "":
		return t.parseInteger(trimmed)
	case t.IsReg() && env.Objects != nil:
		oid, err := env.Objects.ObjectOID(t, trimmed)
		return int64(oid), err
	case t.Category == DateTimeCategory:
		return t.parseDateTime(env, trimmed)
	}
	switch t {
	case Bool:
		return parseBool(trimmed)
	case Float4, Float8:
		return t.parseFloat(trimmed)
	case Numeric:
		return ParseNumeric(trimmed)
	case Bytea:
		return parseBytea(text)
	case Interval:
		return ParseSpan(trimmed, "second")
	case UUID:
		id, err := uuid.Parse(strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(text, "{"), "}"), "-", ""))
		if err != nil {
			return nil, badText(t, text)
		}
		return id, nil
	case JSON:
		return text, checkJSON(text)
	case JSONB:
		return NormalJSON(text)
	case Char:
		return Left(text, 1), nil
	case Record:
		return nil, Unsupported("a record written as text")
	}
	return text, nil
}

func parseBool(text string) (Value, error) {
	switch word := strings.ToLower(text); {
	case word == "":
	case word == "1", word == "on", strings.HasPrefix("true", word), strings.HasPrefix("yes", word):
		return true, nil
	case word == "0", word == "of", word == "off", strings.HasPrefix("false", word), strings.HasPrefix("no", word):
		return false, nil
	}
	return nil, badText(Bool, text)
}

func (t *Type) parseInteger(text string) (Value, error) {
	n, err := strconv.ParseInt(text, 10, 64)
	if errors.Is(err, strconv.ErrSyntax) {
		return nil, badText(t, text)
	}
	if err == nil {
		n, err = t.Integer(n)
	}
	if err != nil {
		return nil, textOutOfRange(t, text)
	}
	return n, nil
}

// Integer returns n if an integer type, or an oid, can hold it.
func (t *Type) Integer(n int64) (int64, error) {
	switch {
	case t == Int8, t == Int4 && n == int64(int32(n)), t == Int2 && n == int64(int16(n)):
		return n, nil
	case !t.IsInteger() && n >= math.MinInt32 && n <= math.MaxUint32:
		return int64(uint32(n)), nil
	}
	return 0, OutOfRange(t)
}

func (t *Type) parseFloat(text string) (Value, error) {
	f, err := strconv.ParseFloat(text, 8*int(t.Size))
	mantissa, _, _ := strings.Cut(strings.ToLower(text), "e")
	switch {
	case errors.Is(err, strconv.ErrSyntax), strings.Contains(text, "_"):
		return nil, badText(t, text)
	case err != nil, f == 0 && strings.ContainsAny(mantissa, "123456789"):
		return nil, textOutOfRange(t, text)
	}
	return f, nil
}

func parseBytea(text string) (Value, error) {
	if digits, ok := strings.CutPrefix(text, `\x`); ok {
		data, err := hex.DecodeString(strings.Join(strings.Fields(digits), ""))
		if err != nil {
			return nil, invalidBytes.Errorf("invalid hexadecimal data for type bytea: %.64q", text).Hintf(`Write pairs of digits, as in '\x01ab'.`)
		}
		return data, nil
	}
	data := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		if text[i] != '\\' {
			data = append(data, text[i])
		} else if strings.HasPrefix(text[i:], `\\`) {
			data, i = append(data, '\\'), i+1
		} else if n, err := strconv.ParseUint(text[i+1:min(i+4, len(text))], 8, 8); err == nil && i+4 <= len(text) {
			data, i = append(data, byte(n)), i+3
		} else {
			return nil, badText(Bytea, text)
		}
	}
	return data, nil
}

// Format writes a value that is not NULL as the type's output function does.
func (t *Type) Format(env *Env, v Value) (string, error) {
	if text, ok := v.(string); ok {
		return text, nil
	}
	text, err := t.AppendText(env, nil, v)
	return string(text), err
}

// AppendText is Format, into a buffer.
func (t *Type) AppendText(env *Env, buf []byte, v Value) ([]byte, error) {
	switch v := v.(type) {
	case string:
		return append(buf, v...), nil
	case bool:
		if v {
			return append(buf, 't'), nil
		}
		return append(buf, 'f'), nil
	case int64:
		if t.IsReg() && env.Objects != nil {
			if name, ok := env.Objects.ObjectName(t, uint32(v)); ok {
				return append(buf, name...), nil
			}
		}
		return strconv.AppendInt(buf, v, 10), nil
	case float64:
		return t.appendFloat(env, buf, v), nil
	case *apd.Decimal:
		return v.Append(buf, 'f'), nil
	case []byte:
		return hex.AppendEncode(append(buf, `\x`...), v), nil
	case Day:
		return appendDay(buf, v), nil
	case Clock:
		return appendClock(buf, int64(v)), nil
	case Instant:
		return t.appendInstant(env, buf, v), nil
	case Span:
		if env.IntervalStyle != "" {
			return nil, Unsupported("an interval in the IntervalStyle " + env.IntervalStyle).Hintf("SET IntervalStyle = postgres.")
		}
		return appendSpan(buf, v), nil
	case uuid.UUID:
		return append(buf, v.String()...), nil
	case Array:
		return t.appendArray(env, buf, v)
	}
	return appendRow(env, buf, v.(Row))
}

// appendFloat writes the shortest digits that read back exactly, with an exponent where PostgreSQL has one.
func (t *Type) appendFloat(env *Env, buf []byte, f float64) []byte {
	bits, digits := 8*int(t.Size), t.floatDigits()
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return append(buf, "NaN"...)
	case math.IsInf(f, 1):
		return append(buf, "Infinity"...)
	case math.IsInf(f, -1):
		return append(buf, "-Infinity"...)
	case env.FewerDigits:
		return strconv.AppendFloat(buf, f, 'g', max(digits+env.ExtraDigits, 1), bits)
	case size >= math.Pow10(digits), size > 0 && size < 1e-4 && (t == Float8 || float32(size) < 1e-4):
		return strconv.AppendFloat(buf, f, 'e', -1, bits)
	}
	return strconv.AppendFloat(buf, f, 'f', -1, bits)
}

// floatDigits is how many decimal digits a float is sure to keep.
func (t *Type) floatDigits() int {
	if t == Float4 {
		return 6
	}
	return 15
}

// Left returns the first n characters of s.
func Left(s string, n int64) string {
	for i := range s {
		if n--; n < 0 {
			return s[:i]
		}
	}
	return s
}

// CheckText refuses bytes that text cannot hold.
func CheckText(text string) error {
	if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
		return invalidEncoding.Errorf("invalid byte sequence for encoding UTF8").Hintf("Text is UTF-8 with no zero byte; keep other bytes in a bytea.")
	}
	return nil
}
