// Package codec writes the SQL engine's types and values as the embedded database stores them.
// Every layout here is part of the stored format.
package codec

import (
	"bytes"
	"context"
	"encoding/binary"
	"math"
	"reflect"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"millrace/engine/change"
	"millrace/engine/value"
)

// A row is its values in order, each a tag and then a varint, or a length and that many bytes.
const (
	tagNull byte = iota
	tagInt8
	tagInt16
	tagInt32
	tagInt64
	tagTimespan
	tagUint8
	tagUint16
	tagUint32
	tagUint64
	tagFloat32
	tagFloat64
	tagString // the first with a length
	tagBytes
	tagDecimal
	tagTime
	tagJSON
	tagGeometry
)

// ErrDamaged is the error for stored bytes that cannot be read.
var ErrDamaged = change.Damaged.Errorf("an embedded database holds bytes that cannot be read").
	Hintf("Check the disk, and put back a copy of the instance.")

// jsonCodec keeps every digit of a number, where the engine's own parser would round it.
var jsonCodec = value.Of(change.Column{Type: value.TypeOf(types.JSON), Encoding: change.MySQLText})

// Conform returns v as a column of type t holds it. The engine does not always convert what it writes.
func Conform(ctx context.Context, t sql.Type, v any) (any, error) {
	v, err := sql.UnwrapAny(ctx, v)
	if v == nil || err != nil {
		return nil, err
	}
	switch v.(type) {
	case *apd.Decimal, time.Time: // their precision is the column's
	default:
		if reflect.TypeOf(v) == t.ValueType() {
			return v, nil
		}
	}
	return Convert(ctx, t, v)
}

// Convert returns v as a value of type t, or an error if it is out of t's range.
func Convert(ctx context.Context, t sql.Type, v any) (any, error) {
	converted, inRange, err := t.Convert(ctx, v)
	if err == nil && inRange != sql.InRange {
		err = sql.ErrValueOutOfRange.New(v, t)
	}
	return converted, err
}

// AppendValue adds a value that Conform returned to a row.
func AppendValue(row []byte, v any) ([]byte, error) {
	switch v := v.(type) {
	case nil:
		return append(row, tagNull), nil
	case int8:
		return appendSigned(row, tagInt8, int64(v)), nil
	case int16:
		return appendSigned(row, tagInt16, int64(v)), nil
	case int32:
		return appendSigned(row, tagInt32, int64(v)), nil
	case int64:
		return appendSigned(row, tagInt64, v), nil
	case types.Timespan:
		return appendSigned(row, tagTimespan, int64(v)), nil
	case uint8:
		return appendUnsigned(row, tagUint8, uint64(v)), nil
	case uint16:
		return appendUnsigned(row, tagUint16, uint64(v)), nil
	case uint32:
		return appendUnsigned(row, tagUint32, uint64(v)), nil
	case uint64:
		return appendUnsigned(row, tagUint64, v), nil
	case float32:
		return appendUnsigned(row, tagFloat32, uint64(math.Float32bits(v))), nil
	case float64:
		return appendUnsigned(row, tagFloat64, math.Float64bits(v)), nil
	case string:
		return appendSized(row, tagString, v), nil
	case []byte:
		return appendSized(row, tagBytes, v), nil
	case *apd.Decimal:
		return appendSized(row, tagDecimal, v.Text('f')), nil
	case time.Time:
		var buffer [12]byte
		return appendSized(row, tagTime, appendInstant(buffer[:0], v)), nil
	case sql.JSONWrapper:
		text, err := value.Append(nil, types.JSON, v)
		return appendSized(row, tagJSON, text), err
	case types.GeometryValue:
		return appendSized(row, tagGeometry, v.Serialize()), nil
	}
	return nil, change.Internal.Errorf("a value of Go type %T cannot be stored", v)
}

func appendSigned(row []byte, tag byte, n int64) []byte {
	return binary.AppendVarint(append(row, tag), n)
}

func appendUnsigned(row []byte, tag byte, n uint64) []byte {
	return binary.AppendUvarint(append(row, tag), n)
}

func appendSized[T string | []byte](row []byte, tag byte, data T) []byte {
	return append(appendUnsigned(row, tag, uint64(len(data))), data...)
}

// DecodeRow returns a row of width values that shares nothing with data.
func DecodeRow(data []byte, width int) (sql.Row, error) {
	row := make(sql.Row, width)
	for i := range row {
		if len(data) == 0 {
			return nil, ErrDamaged
		}
		tag := data[0]
		if data = data[1:]; tag == tagNull {
			continue
		}
		n, size := binary.Uvarint(data)
		if size <= 0 {
			return nil, ErrDamaged
		}
		if data = data[size:]; tag < tagString {
			row[i] = decodeNumber(tag, n)
			continue
		}
		if n > uint64(len(data)) {
			return nil, ErrDamaged
		}
		var err error
		if row[i], err = decodeSized(tag, data[:n]); err != nil {
			return nil, ErrDamaged
		}
		data = data[n:]
	}
	if len(data) > 0 {
		return nil, ErrDamaged
	}
	return row, nil
}

func decodeNumber(tag byte, n uint64) any {
	signed := int64(n>>1) ^ -int64(n&1) // binary.AppendVarint's zigzag
	switch tag {
	case tagInt8:
		return int8(signed)
	case tagInt16:
		return int16(signed)
	case tagInt32:
		return int32(signed)
	case tagInt64:
		return signed
	case tagTimespan:
		return types.Timespan(signed)
	case tagUint8:
		return uint8(n)
	case tagUint16:
		return uint16(n)
	case tagUint32:
		return uint32(n)
	case tagFloat32:
		return math.Float32frombits(uint32(n))
	case tagFloat64:
		return math.Float64frombits(n)
	}
	return n
}

func decodeSized(tag byte, data []byte) (any, error) {
	switch {
	case tag == tagString:
		return string(data), nil
	case tag == tagBytes:
		return bytes.Clone(data), nil
	case tag == tagDecimal:
		d, _, err := apd.NewFromString(string(data))
		return d, err
	case tag == tagTime && len(data) == 12:
		return time.Unix(int64(binary.BigEndian.Uint64(data)^signBit), int64(binary.BigEndian.Uint32(data[8:]))).UTC(), nil
	case tag == tagJSON:
		return jsonCodec.Decode(data)
	case tag == tagGeometry:
		return Convert(context.Background(), types.GeometryType{}, data)
	}
	return nil, ErrDamaged
}
