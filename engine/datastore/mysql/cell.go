package mysql

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"net/netip"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"millrace/engine/change"
)

// cell writes one column's values as a SELECT would give them.
type cell struct {
	place   int // -1 for a generated column
	class   class
	keyword string
	length  int
	labels  []string
	convert converter
}

// verbatim reports whether a decoded value is large, and append would only copy it.
func (x *cell) verbatim(decoded any) bool {
	v, isBytes := decoded.([]byte)
	return isBytes && len(v) >= largeEvent && x.convert == nil && x.class != jsonClass
}

// append takes a value as the library decodes it.
func (x *cell) append(ctx context.Context, dst []byte, decoded any) ([]byte, error) {
	switch v := decoded.(type) {
	case string:
		return x.appendString(ctx, dst, v)
	case []byte:
		return x.appendString(ctx, dst, string(v))
	case float32:
		return strconv.AppendFloat(dst, float64(v), 'g', -1, 32), nil
	case float64:
		return strconv.AppendFloat(dst, v, 'g', -1, 64), nil
	case int:
		return x.appendInteger(dst, int64(v)), nil
	case int8:
		return x.appendInteger(dst, int64(v)), nil
	case int16:
		return x.appendInteger(dst, int64(v)), nil
	case int32:
		return x.appendInteger(dst, int64(v)), nil
	case int64:
		return x.appendInteger(dst, v), nil
	case uint8:
		return x.appendInteger(dst, int64(v)), nil
	case uint16:
		return x.appendInteger(dst, int64(v)), nil
	case uint32:
		return x.appendInteger(dst, int64(v)), nil
	case uint64:
		return strconv.AppendUint(dst, v, 10), nil
	}
	return dst, change.NotSupported.Errorf("a value of type %s was logged in a form that Millrace does not know", x.keyword)
}

func (x *cell) appendInteger(dst []byte, n int64) []byte {
	switch x.class {
	case bitClass:
		return append(dst, binary.BigEndian.AppendUint64(nil, uint64(n))[8-(x.length+7)/8:]...)
	case enumClass: // 0 is what an invalid label is stored as
		if n > 0 && n <= int64(len(x.labels)) {
			dst = append(dst, x.labels[n-1]...)
		}
		return dst
	case setClass:
		separator := ""
		for i, label := range x.labels {
			if n>>i&1 != 0 {
				dst, separator = append(append(dst, separator...), label...), ","
			}
		}
		return dst
	}
	return strconv.AppendInt(dst, n, 10)
}

func (x *cell) appendString(ctx context.Context, dst []byte, text string) ([]byte, error) {
	if x.keyword == "binary" || x.class == addressClass { // the log drops the zero bytes at the end
		text += strings.Repeat("\x00", max(0, x.length-len(text)))
	}
	switch {
	case x.convert != nil:
		return x.convert(ctx, dst, text)
	case x.keyword == "uuid":
		text = uuid.UUID([]byte(text)).String()
	case x.class == addressClass:
		address, _ := netip.AddrFromSlice([]byte(text))
		return appendAddress(dst, address), nil
	case x.class == jsonClass:
		return appendJSON(dst, cmp.Or(text, "null")), nil
	case x.keyword == "time" && x.length > 0 && !strings.Contains(text, "."):
		text += "." + strings.Repeat("0", x.length)
	}
	return append(dst, text...), nil
}

// appendAddress writes an address as MariaDB does, which shortens even a single zero group, and ends ::a.b.c.d in decimal.
func appendAddress(dst []byte, address netip.Addr) []byte {
	raw := address.AsSlice()
	if address.Is6() && bytes.Count(raw[:12], []byte{0}) == 12 && raw[12]|raw[13] != 0 {
		return netip.AddrFrom4([4]byte(raw[12:])).AppendTo(append(dst, "::"...))
	}
	text := address.String()
	if at := strings.Index(":"+text+":", ":0:"); at >= 0 && !strings.Contains(text, "::") {
		text = text[:max(0, at-1)] + "::" + text[min(len(text), at+2):]
	}
	return append(dst, text...)
}
