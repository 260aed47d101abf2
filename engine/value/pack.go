package value

import (
	"bytes"
	wire "encoding/binary"
	"math"
	"strconv"
	"time"

	"github.com/dolthub/go-mysql-server/sql/types"

	"millrace/engine/change"
)

// Packer is Converter from MySQL to PostgreSQL, with the result in binary, which that server reads in half the time.
// A result is valid until the next call. It returns nil where only the server can parse the type.
func Packer(from, to change.Column) Convert {
	convert, ok := Converter(from, to)
	if !ok || from.Encoding != change.MySQLText || to.Encoding != change.PostgresText {
		return nil
	}
	source, target := Of(from), Of(to)
	pack := packing(to.Type)
	switch {
	case sameInBoth(to.Type) && source.kind == textual:
		limit := target.Info.Length
		if limit == Unlimited {
			limit = math.MaxInt32
		}
		return func(data []byte) ([]byte, error) {
			if len(data) <= limit && plainASCII(data) {
				return data, nil
			}
			return convert(data)
		}
	case sameInBoth(to.Type):
		return convert
	case to.Type.Base == pgBytea:
		return func(data []byte) ([]byte, error) { return data, nil }
	case pack == nil:
		return nil
	}
	shortcut := shortcutFor(source, target, to.Type)
	var packed []byte
	return func(data []byte) (_ []byte, err error) {
		var taken bool
		if packed, taken = shortcut(packed[:0], data); taken {
			return packed, nil
		}
		if data, err = convert(data); err != nil {
			return nil, err
		}
		packed = pack(packed[:0], data)
		return packed, nil
	}
}

// plainASCII reports whether every byte is from 1 to 127. It looks at eight at a time: a zero byte borrows into its top bit.
func plainASCII(data []byte) bool {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	var seen uint64
	for ; len(data) >= 8; data = data[8:] {
		word := wire.LittleEndian.Uint64(data)
		seen |= word | (word - ones)
	}
	for _, c := range data {
		seen |= uint64(c | (c - 1))
	}
	return seen&tops == 0
}

// packing returns what appends the binary form of a text that Converter gave.
func packing(t change.Type) func(dst, text []byte) []byte {
	switch t.Base {
	case pgNumeric:
		return appendNumeric
	case pgReal:
		return func(dst, text []byte) []byte {
			f, _ := strconv.ParseFloat(string(text), 32)
			return wire.BigEndian.AppendUint32(dst, math.Float32bits(float32(f)))
		}
	case pgDouble:
		return func(dst, text []byte) []byte {
			f, _ := strconv.ParseFloat(string(text), 64)
			return wire.BigEndian.AppendUint64(dst, math.Float64bits(f))
		}
	case pgTime, pgInterval:
		return func(dst, text []byte) []byte {
			span, _ := ParseClock(text)
			if dst = appendSigned(dst, span.Microseconds(), 8); t.Base == pgInterval {
				dst = appendSigned(dst, 0, 8) // days and months
			}
			return dst
		}
	case pgJSONB:
		return func(dst, text []byte) []byte { return append(append(dst, 1), text...) } // after its version
	}
	if encode := AsBinary(t); encode != nil {
		return func(dst, text []byte) []byte { return append(dst, encode(text)...) }
	}
	return nil
}

// shortcutFor returns what packs in one step the values that plainly fit, and leaves the others alone.
func shortcutFor(from, to Codec, t change.Type) func(dst, data []byte) (_ []byte, taken bool) {
	whole := (from.kind == integer || from.kind == boolean) && !types.IsBit(from.Type)
	switch size := integerSizes[t.Base]; {
	case whole && size > 0:
		return func(dst, data []byte) ([]byte, bool) {
			digits, negative := bytes.CutPrefix(data, []byte("-"))
			n, ok := parseDigits(digits)
			if ok = ok && n <= uint64(largest(size)); negative {
				n = -n
			}
			return appendSigned(dst, int64(n), size), ok
		}
	case whole && to.kind == boolean:
		return func(dst, data []byte) ([]byte, bool) {
			n, ok := parseDigits(data)
			return append(dst, byte(n)), ok && len(data) == 1 && n <= 1
		}
	case to.kind == date || to.kind == datetime:
		unit := fractionUnits[to.Info.DatetimePrecision]
		return func(dst, data []byte) ([]byte, bool) {
			days, since, ok := parsePlainTime(data)
			if to.kind == date {
				return appendSigned(dst, days, 4), ok && since == 0
			}
			return appendSigned(dst, days*daySeconds*1e6+since.Microseconds(), 8), ok && (since%time.Second == 0 || since%unit == 0)
		}
	}
	return func(dst, _ []byte) ([]byte, bool) { return dst, false }
}

// parsePlainTime reads YYYY-MM-DD[ HH:MM:SS[.F]] from the year 1 on, as days since 2000 and the time of day.
func parsePlainTime(data []byte) (days int64, since time.Duration, ok bool) {
	const dateLength = len("2006-01-02")
	if len(data) < dateLength || data[4] != '-' || data[7] != '-' {
		return 0, 0, false
	}
	year, okYear := parseDigits(data[:4])
	month, okMonth := parseDigits(data[5:7])
	day, okDay := parseDigits(data[8:dateLength])
	midnight := time.Date(int(year), time.Month(month), int(day), 0, 0, 0, 0, time.UTC)
	ok = okYear && okMonth && okDay && year >= 1 && month-1 < 12 && day >= 1 && (day <= 28 || midnight.Day() == int(day))
	if rest := data[dateLength:]; ok && len(rest) > 0 {
		since, ok = ParseClock(rest[1:])
		ok = ok && rest[0] == ' ' && since >= 0 && since < 24*time.Hour
	}
	return (midnight.Unix() - epoch2000) / daySeconds, since, ok
}
