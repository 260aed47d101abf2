package value

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"millrace/engine/change"
)

// Convert returns a present value in a column of the other engine, and may return data itself.
// Its error says why the value does not fit, as a clause about "it" that never quotes long values.
type Convert func(data []byte) ([]byte, error)

// Converter returns the way from one column to another of the other engine, if their types have one.
// Both engines round or cut some values without a word, so each is checked here first.
func Converter(from, to change.Column) (_ Convert, ok bool) {
	c := &converter{from: Of(from), to: Of(to), toPostgres: to.Encoding != change.MySQLText, like: (from.Encoding == change.MySQLText) == (to.Encoding == change.MySQLText)}
	exact := []kind{boolean, integer, decimal}
	switch have, want := c.from.kind, c.to.kind; {
	case c.like && !c.toPostgres && c.from.Type.Equals(c.to.Type) && (types.IsBit(c.to.Type) || types.IsYear(c.to.Type) || c.to.Type.Type() == sqltypes.Geometry || c.to.Type.Type() == sqltypes.Vector):
		return func(data []byte) ([]byte, error) { return data, nil }, true
	case from.Declared == pgNumeric && c.toPostgres && want == decimal && have == decimal && c.to.Info.Precision == 0: // the zeros are the stored column's
		return func(data []byte) ([]byte, error) { return trimFraction(data), nil }, true
	case slices.Contains(exact, have) && slices.Contains(exact, want):
		return c.number, !types.IsBit(c.to.Type) && !types.IsYear(c.to.Type)
	case have == float && want == float:
		return c.float, true
	case (have == date || have == datetime) && (want == date || want == datetime):
		return c.time, true
	case have == clock && want == clock:
		return c.clock, true
	case have == clock && c.toPostgres && to.Type.Base == pgInterval:
		return c.text, to.Type.Modifier < 0
	case have == binary:
		return c.bytes, want == binary && sqltypes.IsBinary(c.to.Type.Type())
	case want != textual:
		return nil, false
	case c.toPostgres && slices.Contains([]string{pgText, pgVarChar, pgChar}, to.Type.Base), !c.toPostgres && types.IsTextOnly(c.to.Type):
		return c.text, true
	case c.toPostgres && to.Type.Base == pgJSONB:
		return c.jsonb, have == textual
	case c.toPostgres: // these refuse what they cannot hold
		return c.text, have == textual && (to.Type.Enum || to.Type.Name == from.Declared || slices.Contains([]string{pgUUID, "json", "xml"}, to.Type.Base))
	default:
		return c.parsed, have == textual && (types.IsJSON(c.to.Type) || types.IsEnum(c.to.Type) || types.IsSet(c.to.Type))
	}
}

// KeepsDistinct reports whether a MySQL or embedded column tells apart any two texts that differ.
func KeepsDistinct(c change.Column) bool {
	return c.Type.Collation == "" || c.Type.Collation == exactCollation.Name() || strings.HasSuffix(c.Type.Collation, "_nopad_bin") || c.Type.Enum
}

type converter struct {
	from, to   Codec
	toPostgres bool
	// like is set if both columns are of one engine.
	like bool
}

var (
	errOutOfRange = errors.New("it is out of range")
	errNotFinite  = errors.New("it is not a finite number")
	errTooFine    = errors.New("it would be rounded")
)

// digits returns a bit field's value in decimal, and any other value as it is.
func (c *converter) digits(data []byte) ([]byte, error) {
	if !types.IsBit(c.from.Type) {
		return data, nil
	}
	n, err := decodeBits(data)
	data, _ = appendInteger(nil, n)
	return data, err
}

func (c *converter) number(data []byte) ([]byte, error) {
	data, err := c.digits(data)
	if err != nil {
		return nil, err
	}
	switch {
	case c.from.kind == boolean && string(data) == "t":
		data = []byte("1")
	case c.from.kind == boolean && string(data) == "f":
		data = []byte("0")
	}
	if c.from.kind == decimal || c.to.kind == decimal {
		if data, err = c.rescale(data); err != nil {
			return nil, err
		}
	}
	switch c.to.kind {
	case boolean:
		if text, ok := postgresBooleans[string(data)]; ok {
			return text, nil
		}
		return nil, errors.New("it is neither 0 nor 1")
	case integer:
		if _, err := c.to.Decode(data); err != nil {
			return nil, errOutOfRange
		}
	}
	return data, nil
}

var postgresBooleans = map[string][]byte{"0": []byte("f"), "1": []byte("t")}

// fitsAsItIs reports whether a number plainly has a decimal column's scale, and no more than its digits.
func (c *converter) fitsAsItIs(data []byte) bool {
	to, digits := c.to.Info, bytes.TrimPrefix(data, []byte("-"))
	whole := len(digits) - to.Scale - 1
	return c.to.kind == decimal && to.Scale > 0 && whole > 0 && whole <= to.Precision-to.Scale && digits[whole] == '.' &&
		(digits[0] != '0' || whole == 1 && len(digits) == len(data)) // -0.00 loses its sign
}

func (c *converter) rescale(data []byte) ([]byte, error) {
	if c.fitsAsItIs(data) {
		return data, nil
	}
	d, ok := parseDecimal(data)
	switch {
	case !ok:
		return nil, malformed(data, "number")
	case len(data) > 0 && data[len(data)-1] > '9':
		return nil, errNotFinite
	case c.to.kind == decimal && c.to.Info.Precision == 0:
		return data, nil
	}
	to := c.to.Info
	text, ok := appendDecimal(make([]byte, 0, len(data)+max(to.Scale, 0)+1), d, to.Scale)
	if zeros := len(text) - len(bytes.TrimRight(text, "0")); !ok || zeros < -to.Scale && !d.IsZero() {
		return nil, errTooFine
	}
	if whole := d.NumDigits() + int64(d.Exponent); c.to.kind == decimal && !d.IsZero() && whole > int64(to.Precision-to.Scale) {
		return nil, errOutOfRange
	}
	return text, nil
}

func (c *converter) float(data []byte) ([]byte, error) {
	f, err := strconv.ParseFloat(string(data), c.from.floatBits())
	switch {
	case err != nil:
		return nil, malformed(data, "floating-point number")
	case math.IsNaN(f) || math.IsInf(f, 0):
		return nil, errNotFinite
	case c.to.floatBits() == 32 && float64(float32(f)) != f:
		return nil, errTooFine
	}
	return strconv.AppendFloat(nil, f, 'g', -1, c.to.floatBits()), nil
}

func (c *converter) time(data []byte) ([]byte, error) {
	t, ok := ParseTime(data)
	digits, withClock := c.to.Info.DatetimePrecision, c.to.kind == datetime
	switch since := sinceMidnight(t); {
	case !ok:
		return nil, malformed(data, "date or timestamp")
	case t.Year() < 1 || t.Year() > 9999:
		return nil, errors.New("it is not a day of the years 1 to 9999")
	case c.to.Type.Type() == sqltypes.Timestamp && types.ValidateTimestamp(t) == nil:
		return nil, errors.New("it is outside 1970 to 2038")
	case since%fractionUnits[digits] != 0 || !withClock && since != 0:
		return nil, errTooFine
	}
	// PostgreSQL reads this too, and the connection's time zone is UTC.
	return appendMySQLTime(make([]byte, 0, len("2006-01-02 15:04:05.999999")), t, withClock, digits), nil
}

func (c *converter) clock(data []byte) ([]byte, error) {
	span, ok := ParseClock(data)
	digits := c.to.Info.DatetimePrecision
	switch {
	case !ok:
		return nil, malformed(data, "time")
	case c.toPostgres && (span < 0 || span > 24*time.Hour):
		return nil, errors.New("it is not a time of day")
	case span%fractionUnits[digits] != 0:
		return nil, errTooFine
	}
	return appendClock(nil, span, digits), nil
}

func (c *converter) bytes(data []byte) ([]byte, error) {
	switch {
	case c.toPostgres && c.like:
		return data, nil
	case c.toPostgres:
		return hex.AppendEncode(append(make([]byte, 0, 2+2*len(data)), `\x`...), data), nil
	case !c.like:
		decoded, err := decodeBytea(data)
		if err != nil {
			return nil, err
		}
		data = decoded.([]byte)
	}
	// BINARY pads a shorter value.
	if limit := c.to.Type.(sql.StringType).MaxByteLength(); int64(len(data)) > limit || int64(len(data)) < limit && c.to.Type.Type() == sqltypes.Binary {
		return nil, fmt.Errorf("it has %d bytes", len(data))
	}
	return data, nil
}

func (c *converter) text(data []byte) ([]byte, error) {
	data, err := c.digits(data)
	if err != nil {
		return nil, err
	}
	t := c.to.Type.(sql.StringType)
	switch limit := c.to.Info.Length; {
	case IsRawText(data):
		return nil, ErrRawText
	case !utf8.Valid(data):
		return nil, errors.New("it is not valid UTF-8")
	case c.toPostgres && bytes.IndexByte(data, 0) >= 0:
		return nil, errors.New("it has a zero byte, which no text in PostgreSQL may")
	case limit != Unlimited && len(data) > limit && utf8.RuneCount(data) > limit:
		return nil, fmt.Errorf("it has %d characters", utf8.RuneCount(data))
	case limit == Unlimited && int64(len(data)) > t.MaxByteLength():
		return nil, fmt.Errorf("it has %d bytes", len(data))
	}
	if set := t.CharacterSet(); set != sql.CharacterSet_utf8mb4 {
		if _, ok := set.Encoder().Encode(data); !ok {
			return nil, fmt.Errorf("it has a character that %s lacks", set.Name())
		}
	}
	return data, nil
}

func (c converter) jsonb(data []byte) ([]byte, error) {
	if zero := []byte(`\u0000`); bytes.Contains(data, zero) && bytes.Contains(bytes.ReplaceAll(data, []byte(`\\`), []byte("-")), zero) {
		return nil, errors.New("it has a zero character, which no jsonb may")
	}
	return c.text(data)
}

// parsed serves embedded JSON, enums and sets, whose text has one form for each value.
func (c *converter) parsed(data []byte) ([]byte, error) {
	v, err := c.to.Decode(data)
	if index, isEnum := v.(uint16); err != nil || isEnum && index == 0 {
		return nil, errors.New("it is not a value of that type")
	}
	return Append([]byte{}, c.to.Type, v)
}
