package value

import (
	"context"
	"strconv"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"millrace/engine/change"
)

// Append writes v, which is not NULL, as the MySQLText of a column of type t. Equal values of one
// type have equal text, but for a collation's equalities. Given a nil dst, an empty text comes back as nil.
func Append(dst []byte, t sql.Type, v any) ([]byte, error) {
	if text, ok := appendOwn(dst, t, v); ok {
		return text, nil
	}
	ctx := context.Background()
	v, err := sql.UnwrapAny(ctx, v)
	if err != nil {
		return nil, err
	}
	if types.IsJSON(t) {
		return appendJSON(dst, v)
	}
	own, inRange, err := t.Convert(ctx, v)
	if err != nil {
		return nil, err
	}
	if text, ok := appendOwn(dst, t, own); ok && inRange == sql.InRange {
		return text, nil
	}
	return nil, change.InvalidArgument.Errorf("a column of type %s cannot hold the value %.60v", t, v)
}

// appendOwn writes v if it has the Go type in which the engine stores a t.
func appendOwn(dst []byte, t sql.Type, v any) (_ []byte, ok bool) {
	switch base := t.Type(); base {
	case sqltypes.Char, sqltypes.VarChar, sqltypes.Text:
		text, ok := v.(string)
		return append(dst, text...), ok
	case sqltypes.Binary, sqltypes.VarBinary, sqltypes.Blob, sqltypes.Vector:
		data, ok := v.([]byte)
		return append(dst, data...), ok
	case sqltypes.Float32:
		f, ok := v.(float32)
		return strconv.AppendFloat(dst, float64(f), 'g', -1, 32), ok
	case sqltypes.Float64:
		f, ok := v.(float64)
		return strconv.AppendFloat(dst, f, 'g', -1, 64), ok
	case sqltypes.Decimal:
		if d, ok := v.(*apd.Decimal); ok {
			return appendDecimal(dst, d, int(t.(sql.DecimalType).Scale()))
		}
	case sqltypes.Date, sqltypes.Datetime, sqltypes.Timestamp:
		if at, ok := v.(time.Time); ok {
			at, digits := at.UTC(), t.(sql.DatetimeType).Precision()
			return appendMySQLTime(dst, at, base != sqltypes.Date, digits), time.Duration(at.Nanosecond())%fractionUnits[digits] == 0
		}
	case sqltypes.Time:
		span, ok := v.(types.Timespan)
		return appendClock(dst, span.AsTimeDuration(), finestFraction), ok
	case sqltypes.Bit:
		n, ok := v.(uint64)
		for size := (int(t.(types.BitType).NumberOfBits()) + 7) / 8; size > 0; size-- {
			dst = append(dst, byte(n>>(8*(size-1))))
		}
		return dst, ok
	case sqltypes.Enum:
		if index, ok := v.(uint16); ok {
			label, ok := t.(sql.EnumType).At(int(index))
			return append(dst, label...), ok
		}
	case sqltypes.Set:
		if bits, ok := v.(uint64); ok {
			labels, err := t.(sql.SetType).BitsToString(bits)
			return append(dst, labels...), err == nil
		}
	case sqltypes.Geometry:
		if shape, ok := v.(types.GeometryValue); ok {
			return append(dst, shape.Serialize()...), true
		}
	case sqltypes.TypeJSON:
	default:
		return appendInteger(dst, v)
	}
	return dst, false
}

func appendInteger(dst []byte, v any) (_ []byte, ok bool) {
	switch n := v.(type) {
	case int8:
		return strconv.AppendInt(dst, int64(n), 10), true
	case int16:
		return strconv.AppendInt(dst, int64(n), 10), true
	case int32:
		return strconv.AppendInt(dst, int64(n), 10), true
	case int64:
		return strconv.AppendInt(dst, n, 10), true
	case uint8:
		return strconv.AppendUint(dst, uint64(n), 10), true
	case uint16:
		return strconv.AppendUint(dst, uint64(n), 10), true
	case uint32:
		return strconv.AppendUint(dst, uint64(n), 10), true
	case uint64:
		return strconv.AppendUint(dst, n, 10), true
	}
	return dst, false
}
