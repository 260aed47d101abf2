package procs

import (
	"context"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"millrace/engine/change"
)

// Value is an argument or a variable's content. It never changes. The zero Value is a bare NULL.
type Value struct {
	typ     Type
	present bool
	integer int64
	float   float64
	// text holds text, bytes, or a decimal's digits.
	text string
	time time.Time
}

// Null is a NULL of no particular type.
var Null Value

// Size is the length of the text or the bytes that v holds.
func (v Value) Size() int { return len(v.text) }

// Null returns the NULL of this type.
func (t Type) Null() Value { return Value{typ: t} }

// BitValue returns 1 or 0.
func BitValue(b bool) Value {
	v := Value{typ: Bit, present: true}
	if b {
		v.integer = 1
	}
	return v
}

// IntValue returns an int, or a bigint if it takes one.
func IntValue(n int64) Value {
	if n < math.MinInt32 || n > math.MaxInt32 {
		return Value{typ: BigInt, present: true, integer: n}
	}
	return Value{typ: Int, present: true, integer: n}
}

// FloatValue returns a float.
func FloatValue(f float64) Value { return Value{typ: Float, present: true, float: f} }

// TextValue returns an nvarchar(max).
func TextValue(s string) Value { return Value{typ: NVarCharMax, present: true, text: s} }

// BinaryValue returns a varbinary(max) that holds a copy of b.
func BinaryValue(b []byte) Value { return Value{typ: VarBinary(Max), present: true, text: string(b)} }

// TimeValue returns a datetime: UTC, to the microsecond.
func TimeValue(t time.Time) Value {
	return Value{typ: DateTime, present: true, time: t.UTC().Truncate(time.Microsecond)}
}

// ParseNumber reads a numeric literal, with its sign: 12 is an integer, 1.5 a decimal and 1e3 a float.
func ParseNumber(literal string) (Value, error) {
	if n, err := strconv.ParseInt(literal, 10, 64); err == nil {
		return IntValue(n), nil
	}
	if strings.ContainsAny(literal, "eE") {
		if f, err := strconv.ParseFloat(literal, 64); err == nil {
			return FloatValue(f), nil
		}
	} else if d, ok := parseDecimal(literal); ok {
		scale := int(-d.Exponent)
		if size := max(int(d.NumDigits()), scale); size <= maxPrecision {
			return Value{typ: Type{decimalKind, size, scale}, present: true, text: d.Text('f')}, nil
		}
	}
	return Null, badNumber.Errorf("%.50s is not a number that can be represented", literal).
		Hintf("Write at most %d digits, or a float such as 1.5e40.", maxPrecision)
}

// parseDecimal reads digits with an optional sign and point.
func parseDecimal(text string) (*apd.Decimal, bool) {
	// Parsing takes quadratic time, and no decimal is this long.
	if len(text) > 1000 || strings.Trim(text, "+-.0123456789") != "" {
		return nil, false
	}
	d, _, err := apd.NewFromString(text)
	return d, err == nil
}

// ValueOf takes a value from the SQL engine.
func ValueOf(ctx context.Context, cell any) (Value, error) {
	cell, err := sql.UnwrapAny(ctx, cell)
	if err != nil {
		return Null, err
	}
	switch v := cell.(type) {
	case nil:
		return Null, nil
	case bool:
		return BitValue(v), nil
	case int, int8, int16, int32, int64:
		return IntValue(reflect.ValueOf(v).Int()), nil
	case uint, uint8, uint16, uint32, uint64:
		return ParseNumber(fmt.Sprint(v))
	case float32:
		return FloatValue(float64(v)), nil
	case float64:
		return FloatValue(v), nil
	case *apd.Decimal:
		return ParseNumber(v.Text('f'))
	case string:
		return TextValue(v), nil
	case []byte:
		return BinaryValue(v), nil
	case time.Time:
		return TimeValue(v), nil
	case types.Timespan:
		return TextValue(v.String()), nil
	case sql.JSONWrapper:
		text, err := types.JsonToMySqlString(ctx, v)
		return TextValue(text), err
	}
	return Null, change.NotSupported.Errorf("a variable or an argument cannot hold a value of this type").
		Hintf("Cast it to text, a number, binary or datetime.")
}

// SQL returns v as the SQL engine holds a value of v.Type().SQL().
func (v Value) SQL() any {
	if !v.present {
		return nil
	}
	switch v.typ.kind {
	case bitKind, tinyIntKind:
		return uint8(v.integer)
	case smallIntKind:
		return int16(v.integer)
	case intKind:
		return int32(v.integer)
	case bigIntKind:
		return v.integer
	case decimalKind:
		d, _ := parseDecimal(v.text)
		return d
	case floatKind:
		return v.float
	case binaryKind, varBinaryKind:
		return []byte(v.text)
	case dateTimeKind, dateKind:
		return v.time
	default:
		return v.text
	}
}

// Type returns the value's type.
func (v Value) Type() Type { return v.typ }

// IsNull reports whether v is NULL.
func (v Value) IsNull() bool { return !v.present }

const timeLayout = "2006-01-02 15:04:05.999999"

// String returns v as PRINT shows it.
func (v Value) String() string {
	switch {
	case !v.present:
		return "NULL"
	case v.typ.isInteger():
		return strconv.FormatInt(v.integer, 10)
	case v.typ.isBinary():
		return fmt.Sprintf("0x%X", v.text)
	case v.typ == Float:
		return strconv.FormatFloat(v.float, 'g', -1, 64)
	case v.typ == DateTime:
		return v.time.Format(timeLayout)
	case v.typ.kind == dateKind:
		return v.time.Format(time.DateOnly)
	default:
		return v.text
	}
}

// Literal returns v as it would be written in a call.
func (v Value) Literal() string {
	if v.present && (v.typ.isText() || v.typ.isTime()) {
		return "'" + strings.ReplaceAll(v.String(), "'", "''") + "'"
	}
	return v.String()
}

// lsnOf pads a short value with zeros, as binary(10) does.
func lsnOf(b []byte) change.LSN {
	var padded [change.LSNSize]byte
	copy(padded[:], b)
	return change.LSNFromBytes(padded)
}

func lsnValue(lsn change.LSN) Value { return BinaryValue(lsn.Append(nil)) }

func (v Value) lsn() change.LSN { return lsnOf([]byte(v.text)) }
