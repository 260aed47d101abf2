package value

import (
	"bytes"
	wire "encoding/binary"
	"encoding/hex"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"

	"millrace/engine/change"
)

// Rows travel between two PostgreSQL servers in binary, which is far cheaper for both. These two functions let
// an expression read and write the common types there, so that the rest of the row need not become text.

// Transcode gives a value's other form, and may return data itself. data must be well formed.
type Transcode func(data []byte) []byte

// epoch2000 is where PostgreSQL counts from, in Unix seconds.
const (
	epoch2000  = 946_684_800
	daySeconds = 86_400
)

func asIs(data []byte) []byte { return data }

func sameInBoth(t change.Type) bool {
	return t.Enum || slices.Contains([]string{pgText, pgVarChar, pgChar, "json"}, t.Base)
}

// AsText returns the way to the text of a column's values, or nil if only its server can print them.
func AsText(c change.Column) Transcode {
	if c.Encoding != change.PostgresBinary || sameInBoth(c.Type) {
		return asIs
	}
	switch c.Type.Base {
	case pgSmallInt, pgInteger, pgBigInt:
		return func(data []byte) []byte { return strconv.AppendInt(nil, signedOf(data), 10) }
	case pgBoolean:
		return func(data []byte) []byte { return postgresBooleans[string('0'+data[0])] }
	case pgNumeric:
		return numericText
	case pgReal:
		return func(data []byte) []byte {
			return floatText(float64(math.Float32frombits(wire.BigEndian.Uint32(data))), 32)
		}
	case pgDouble:
		return func(data []byte) []byte { return floatText(math.Float64frombits(wire.BigEndian.Uint64(data)), 64) }
	case pgDate, pgTimestamp, pgTimestampTZ:
		return timeText
	case pgTime:
		return func(data []byte) []byte {
			return trimFraction(appendClock(nil, time.Duration(signedOf(data))*time.Microsecond, finestFraction))
		}
	case pgUUID:
		return func(data []byte) []byte { return []byte(uuid.UUID(data).String()) }
	case pgBytea:
		return func(data []byte) []byte { return hex.AppendEncode([]byte(`\x`), data) }
	case pgJSONB:
		return func(data []byte) []byte { return data[1:] } // after its version
	}
	return nil
}

// AsBinary returns the way from text to PostgreSQL's binary form of a type, or nil if that is left to the server.
func AsBinary(t change.Type) Transcode {
	if sameInBoth(t) {
		return asIs
	}
	switch t.Base {
	case pgSmallInt, pgInteger, pgBigInt:
		size := integerSizes[t.Base]
		return func(text []byte) []byte {
			n, _ := strconv.ParseInt(string(text), 10, 64)
			return signedBytes(n, size)
		}
	case pgBoolean:
		return func(text []byte) []byte { return signedBytes(int64(bytes.Count(text[:1], []byte("t"))), 1) }
	case pgNumeric:
		return func(text []byte) []byte { return appendNumeric(make([]byte, 0, 12+len(text)/2), text) }
	case pgDate:
		return func(text []byte) []byte { return timeBinary(text, 4) }
	case pgTimestamp, pgTimestampTZ:
		return func(text []byte) []byte { return timeBinary(text, 8) }
	}
	return nil
}

func signedOf(data []byte) int64 {
	n := int64(int8(data[0]))
	for _, b := range data[1:] {
		n = n<<8 | int64(b)
	}
	return n
}

var integerSizes = map[string]int{pgSmallInt: 2, pgInteger: 4, pgBigInt: 8}

func signedBytes(n int64, size int) []byte { return appendSigned(nil, n, size) }

func appendSigned(dst []byte, n int64, size int) []byte {
	return wire.BigEndian.AppendUint64(dst, uint64(n)<<(64-8*size))[:len(dst)+size]
}

func largest(size int) int64 { return math.MaxInt64 >> (64 - 8*size) }

func floatText(f float64, bits int) []byte {
	if text, odd := nonFinite(f); odd {
		return []byte(text)
	}
	return strconv.AppendFloat(nil, f, 'g', -1, bits)
}

// timeText takes a date, which is four bytes of days, or a timestamp, which is eight of microseconds.
func timeText(data []byte) []byte {
	n, withClock := signedOf(data), len(data) == 8
	t := time.Unix(epoch2000+n/1e6, n%1e6*1e3)
	switch {
	case n == largest(len(data)):
		t = Infinity
	case n == ^largest(len(data)):
		t = NegativeInfinity
	case !withClock:
		t = time.Unix(epoch2000+n*daySeconds, 0)
	}
	return appendPostgresTime(nil, t.UTC(), withClock, finestFraction)
}

func timeBinary(text []byte, size int) []byte {
	switch t, _ := ParseTime(text); {
	case t.Equal(Infinity):
		return signedBytes(largest(size), size)
	case t.Equal(NegativeInfinity):
		return signedBytes(^largest(size), size)
	case size == 4:
		return signedBytes((t.Unix()-epoch2000)/daySeconds, size)
	default:
		return signedBytes((t.Unix()-epoch2000)*1e6+int64(t.Nanosecond()/1e3), size)
	}
}

// A binary numeric is 16-bit numbers: the count of its digits in base 10,000, the power of the
// first, a sign, the decimal places to show, and the digits. The sign also marks what is not finite.
const negativeSign = 0x4000

var nonFiniteSigns = map[uint16]string{0xC000: "NaN", 0xD000: "Infinity", 0xF000: "-Infinity"}

func numericText(data []byte) []byte {
	word := func(i int) int { return int(signedOf(data[2*i : 2*i+2])) }
	count, weight, sign, places := int(uint16(word(0))), word(1), uint16(word(2)), word(3)
	text := make([]byte, 0, 4*max(weight, 0)+places+10)
	if sign == negativeSign {
		text = append(text, '-')
	} else if sign != 0 {
		return []byte(nonFiniteSigns[sign])
	}
	digit := func(i int) int64 {
		if i < 0 || i >= count {
			return 0
		}
		return int64(word(4 + i))
	}
	text = strconv.AppendInt(text, digit(min(0, weight)), 10)
	for i := 1; i <= weight; i++ {
		text = appendPadded(text, digit(i), 4)
	}
	if places == 0 {
		return text
	}
	text = append(text, '.')
	end := len(text) + places
	for i := weight + 1; len(text) < end; i++ {
		text = appendPadded(text, digit(i), 4)
	}
	return text[:end]
}

// appendNumeric leaves zeros at either end, which the server strips.
func appendNumeric(dst, text []byte) []byte {
	header := func(count, weight int, sign uint16, places int) []byte {
		data := dst
		for _, n := range [...]uint16{uint16(count), uint16(weight), sign, uint16(places)} {
			data = wire.BigEndian.AppendUint16(data, n)
		}
		return data
	}
	if text[len(text)-1] > '9' {
		for sign, name := range nonFiniteSigns {
			if name == string(text) {
				return header(0, 0, sign, 0)
			}
		}
	}
	var sign uint16
	if text[0] == '-' {
		text, sign = text[1:], negativeSign
	}
	whole, fraction, _ := bytes.Cut(text, []byte("."))
	before, after := (len(whole)+3)/4, (len(fraction)+3)/4
	data := header(before+after, before-1, sign, len(fraction))
	for i, n := -4*before, uint16(0); i < 4*after; i++ { // i counts from the point
		if n *= 10; i < 0 && len(whole)+i >= 0 {
			n += uint16(whole[len(whole)+i] - '0')
		} else if i >= 0 && i < len(fraction) {
			n += uint16(fraction[i] - '0')
		}
		if i&3 == 3 {
			data, n = wire.BigEndian.AppendUint16(data, n), 0
		}
	}
	return data
}
