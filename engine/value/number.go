package value

import (
	"math"
	"strconv"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/sqltypes"
	"github.com/dolthub/vitess/go/vt/proto/query"
)

// maxFastDigits always fit an int64.
const maxFastDigits = 18

type integerType struct {
	decode func([]byte) (any, error)
	digits int
}

var integerTypes = map[query.Type]integerType{
	sqltypes.Int8:   {signed[int8](math.MaxInt8), 3},
	sqltypes.Int16:  {signed[int16](math.MaxInt16), 5},
	sqltypes.Int24:  {signed[int32](1<<23 - 1), 7},
	sqltypes.Int32:  {signed[int32](math.MaxInt32), 10},
	sqltypes.Int64:  {signed[int64](math.MaxInt64), 19},
	sqltypes.Uint8:  {unsigned[uint8](math.MaxUint8), 3},
	sqltypes.Uint16: {unsigned[uint16](math.MaxUint16), 5},
	sqltypes.Uint24: {unsigned[uint32](1<<24 - 1), 8},
	sqltypes.Uint32: {unsigned[uint32](math.MaxUint32), 10},
	sqltypes.Uint64: {unsigned[uint64](math.MaxUint64), 20},
	sqltypes.Year:   {signed[int16](math.MaxInt16), 4},
}

func integerCodec(name string, t sql.Type) Codec {
	it := integerTypes[t.Type()]
	return Codec{t, it.decode, numberInfo(name, it.digits, 10, 0), integer}
}

func signed[T int8 | int16 | int32 | int64](largest uint64) func([]byte) (any, error) {
	return func(data []byte) (any, error) {
		if len(data) > 0 && data[0] == '-' {
			if n, ok := parseDigits(data[1:]); ok && n <= largest+1 {
				return T(-n), nil
			}
		} else if n, ok := parseDigits(data); ok && n <= largest {
			return T(n), nil
		}
		return nil, malformed(data, "integer of this size")
	}
}

func unsigned[T uint8 | uint16 | uint32 | uint64](largest uint64) func([]byte) (any, error) {
	return func(data []byte) (any, error) {
		if n, ok := parseDigits(data); ok && n <= largest {
			return T(n), nil
		}
		return nil, malformed(data, "unsigned integer of this size")
	}
}

func parseDigits(data []byte) (n uint64, ok bool) {
	if len(data) > maxFastDigits {
		n, err := strconv.ParseUint(string(data), 10, 64)
		return n, err == nil
	}
	for _, c := range data {
		if c -= '0'; c > 9 {
			return 0, false
		}
		n = n*10 + uint64(c)
	}
	return n, len(data) > 0
}

func floatCodec(name string, t sql.Type) Codec {
	if t.Type() == sqltypes.Float32 {
		return Codec{t, decodeFloat[float32](32), numberInfo(name, 24, 2, 0), float}
	}
	return Codec{t, decodeFloat[float64](64), numberInfo(name, 53, 2, 0), float}
}

func (c Codec) floatBits() int {
	if c.Type.Type() == sqltypes.Float32 {
		return 32
	}
	return 64
}

func decodeFloat[T float32 | float64](bits int) func([]byte) (any, error) {
	return func(data []byte) (any, error) {
		f, err := strconv.ParseFloat(string(data), bits)
		if err != nil {
			return nil, malformed(data, "floating-point number")
		}
		return T(f), nil
	}
}

func decodeDecimal(data []byte) (any, error) {
	d, ok := parseDecimal(data)
	if !ok {
		return nil, malformed(data, "decimal number")
	}
	return d, nil
}

// parseDecimal reads digits with an optional sign and point, NaN or an infinity. It keeps trailing zeros.
// apd's own parser is slow, and refuses the largest numbers that PostgreSQL stores.
func parseDecimal(data []byte) (*apd.Decimal, bool) {
	d := new(apd.Decimal)
	if d.Negative = len(data) > 0 && data[0] == '-'; d.Negative {
		data = data[1:]
	}
	var n uint64
	point, digits := -1, 0
	for i, c := range data {
		switch {
		case c-'0' <= 9:
			n, digits = n*10+uint64(c-'0'), digits+1
		case c == '.' && point < 0:
			point, d.Exponent = i, int32(i+1-len(data))
		case string(data) == "Infinity":
			d.Form = apd.Infinite
			return d, true
		default:
			d.Form = apd.NaN
			return d, string(data) == "NaN" && !d.Negative
		}
	}
	switch {
	case digits <= maxFastDigits:
		d.Coeff.SetUint64(n)
	case point < 0:
		d.Coeff.SetString(string(data), 10)
	default:
		d.Coeff.SetString(string(data[:point])+string(data[point+1:]), 10)
	}
	return d, digits > 0
}

// appendDecimal writes d with exactly scale digits after the point, unless that would change it.
func appendDecimal(dst []byte, d *apd.Decimal, scale int) (_ []byte, ok bool) {
	if d.Form != apd.Finite {
		return dst, false
	}
	if int(-d.Exponent) > scale || d.IsZero() {
		if d, _ = new(apd.Decimal).Reduce(d); int(-d.Exponent) > max(scale, 0) {
			return dst, false
		}
	}
	dst = d.Append(dst, 'f')
	written := max(int(-d.Exponent), 0)
	if written == 0 && scale > 0 {
		dst = append(dst, '.')
	}
	for ; written < scale; written++ {
		dst = append(dst, '0')
	}
	return dst, true
}
