package codec

import (
	"bytes"
	"encoding/binary"
	"math"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"millrace/engine/change"
)

// Each part of a key begins with Null or NotNull, and none is a prefix of another. So parts
// can be joined, and a key that is followed by Beyond sorts after all that it begins.
const (
	Null    byte = 0
	NotNull byte = 1
	Beyond  byte = 2
)

const signBit = 1 << 63

// Ordered reports whether a type's values can be in a key.
func Ordered(t sql.Type) bool {
	return !types.IsJSON(t) && !types.IsGeometry(t) && t.Type() != sqltypes.Vector
}

// AppendKey adds a value that Conform returned to a key. Keys compare as t compares the values.
// If length is not 0, only that many characters of a string count.
func AppendKey(key []byte, t sql.Type, v any, length int) ([]byte, error) {
	if v == nil {
		return append(key, Null), nil
	}
	key = append(key, NotNull)
	switch v := v.(type) {
	case int8:
		return append(key, byte(v)^0x80), nil
	case int16:
		return binary.BigEndian.AppendUint16(key, uint16(v)^0x8000), nil
	case int32:
		return binary.BigEndian.AppendUint32(key, uint32(v)^0x80000000), nil
	case int64:
		return binary.BigEndian.AppendUint64(key, uint64(v)^signBit), nil
	case types.Timespan:
		return binary.BigEndian.AppendUint64(key, uint64(v)^signBit), nil
	case uint8:
		return append(key, v), nil
	case uint16:
		return binary.BigEndian.AppendUint16(key, v), nil
	case uint32:
		return binary.BigEndian.AppendUint32(key, v), nil
	case uint64:
		return binary.BigEndian.AppendUint64(key, v), nil
	case float32:
		return appendFloat(key, float64(v)), nil
	case float64:
		return appendFloat(key, v), nil
	case *apd.Decimal:
		return appendDecimal(key, v), nil
	case time.Time:
		return appendInstant(key, v), nil
	case []byte:
		return appendText(key, sql.Collation_binary, string(v), length), nil
	case string:
		if text, ok := t.(sql.StringType); ok {
			return appendText(key, text.Collation(), v, length), nil
		}
	}
	return nil, change.Internal.Errorf("a value of Go type %T cannot be in a key of type %s", v, t)
}

func appendInstant(key []byte, t time.Time) []byte {
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(key, uint64(t.Unix())^signBit), uint32(t.Nanosecond()))
}

func appendFloat(key []byte, f float64) []byte {
	bits := math.Float64bits(f)
	if f < 0 {
		return binary.BigEndian.AppendUint64(key, ^bits)
	}
	return binary.BigEndian.AppendUint64(key, bits|signBit) // minus zero is zero
}

// appendDecimal writes the sign, the place of the point, and the digits; all inverted below zero.
func appendDecimal(key []byte, d *apd.Decimal) []byte {
	if key = append(key, byte(1+d.Sign())); d.IsZero() {
		return key
	}
	start := len(key)
	digits := d.Coeff.Append(nil, 10)
	key = binary.BigEndian.AppendUint16(key, uint16(len(digits)+int(d.Exponent))^0x8000)
	key = append(append(key, bytes.TrimRight(digits, "0")...), 0)
	if d.Negative {
		for i := start; i < len(key); i++ {
			key[i] = ^key[i]
		}
	}
	return key
}

// appendText writes each character's weight in one, three or five bytes, and then a zero.
func appendText(key []byte, collation sql.CollationID, text string, length int) []byte {
	const threeBytes, fiveBytes = 0xFE, 0xFF
	encoder, weigh := collation.CharacterSet().Encoder(), collation.Sorter()
	for count := 0; text != "" && (length == 0 || count < length); count++ {
		r, size := encoder.NextRune(text)
		text = text[max(size, 1):]
		switch weight := uint32(weigh(r)); {
		case weight < threeBytes-1:
			key = append(key, byte(weight+1))
		case weight <= math.MaxUint16:
			key = binary.BigEndian.AppendUint16(append(key, threeBytes), uint16(weight))
		default:
			key = binary.BigEndian.AppendUint32(append(key, fiveBytes), weight)
		}
	}
	return append(key, 0)
}
