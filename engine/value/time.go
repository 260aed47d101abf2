package value

import (
	"bytes"
	"math"
	"strconv"
	"time"

	"millrace/engine/change"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"
)

const finestFraction = 6

// PostgreSQL's infinite dates and timestamps. They lie beyond all its finite ones, so they sort as they do there.
var (
	Infinity         = time.Date(9_999_999, 1, 1, 0, 0, 0, 0, time.UTC)
	NegativeInfinity = time.Date(-9_999_999, 1, 1, 0, 0, 0, 0, time.UTC)
)

// beforeChrist is UTC under another name. It tells 30 November 2 BC from the SQL engine's zero date, which is that day.
var beforeChrist = time.FixedZone("BC", 0)

// Unusual returns the text of a value that the SQL engine's own formatting would refuse or get
// wrong: a float that is not finite, or a time outside the years 1000 to 9999. The text is PostgreSQL's.
func Unusual(t sql.Type, v any) (text string, ok bool) {
	switch v := v.(type) {
	case float32:
		return nonFinite(float64(v))
	case float64:
		return nonFinite(v)
	case time.Time:
		if year := v.Year(); year >= 1000 && year <= 9999 || IsZeroDate(v) {
			return "", false
		}
		digits := finestFraction
		if dt, ok := t.(sql.DatetimeType); ok {
			digits = dt.Precision()
		}
		return string(appendPostgresTime(nil, v, t.Type() != sqltypes.Date, digits)), true
	}
	return "", false
}

func nonFinite(f float64) (string, bool) {
	switch {
	case math.IsNaN(f):
		return "NaN", true
	case math.IsInf(f, 1):
		return "Infinity", true
	case math.IsInf(f, -1):
		return "-Infinity", true
	}
	return "", false
}

// IsZeroDate reports whether t is MySQL's 0000-00-00.
func IsZeroDate(t time.Time) bool { return t.Equal(types.ZeroTime) && t.Location() != beforeChrist }

func dateCodec(name string) Codec { return Codec{types.Date, decodeTime, timeInfo(name, 0), date} }

func clockCodec(name string, digits int) Codec {
	return Codec{types.Time, decodeClock, timeInfo(name, digits), clock}
}

func decodeTime(data []byte) (any, error) {
	t, ok := ParseTime(data)
	if !ok {
		return nil, malformed(data, "date or timestamp in UTC")
	}
	return t, nil
}

// ParseTime reads either engine's date or timestamp: Y-MM-DD[ HH:MM:SS[.F][+00]][ BC], or an infinity.
func ParseTime(data []byte) (time.Time, bool) {
	switch string(data) {
	case "infinity":
		return Infinity, true
	case "-infinity":
		return NegativeInfinity, true
	}
	data, bc := bytes.CutSuffix(data, []byte(" BC"))
	data = bytes.TrimSuffix(data, []byte("+00"))
	dash := bytes.IndexByte(data, '-')
	if dash < 4 || dash > 7 || len(data) < dash+6 || data[dash+3] != '-' {
		return time.Time{}, false
	}
	year, okYear := parseDigits(data[:dash])
	month, okMonth := parseDigits(data[dash+1 : dash+3])
	day, okDay := parseDigits(data[dash+4 : dash+6])
	var since time.Duration
	ok := okYear && okMonth && okDay
	if rest := data[dash+6:]; ok && len(rest) > 0 {
		since, ok = ParseClock(rest[1:])
		ok = ok && rest[0] == ' ' && since >= 0 && since < 24*time.Hour
	}
	if ok && year == 0 && month == 0 && day == 0 && since == 0 {
		return types.ZeroTime, true
	}
	y, zone := int(year), time.UTC
	if bc {
		y, zone = 1-y, beforeChrist
	}
	t := time.Date(y, time.Month(month), int(day), 0, 0, 0, 0, zone)
	// time.Date carries a day that the month lacks into the next.
	return t.Add(since), ok && month-1 < 12 && day >= 1 && (day <= 28 || t.Day() == int(day))
}

func decodeClock(data []byte) (any, error) {
	span, ok := ParseClock(data)
	if !ok {
		return nil, malformed(data, "time")
	}
	return types.Timespan(span.Microseconds()), nil
}

// fractionUnits gives the worth of the last of so many digits after the point.
var fractionUnits = [finestFraction + 1]time.Duration{1e9, 1e8, 1e7, 1e6, 1e5, 1e4, 1e3}

// ParseClock reads [-]HH[H]:MM:SS[.F].
func ParseClock(data []byte) (time.Duration, bool) {
	data, negative := bytes.CutPrefix(data, []byte("-"))
	colon := bytes.IndexByte(data, ':')
	if colon < 2 || colon > 3 || len(data) < colon+6 || data[colon+3] != ':' {
		return 0, false
	}
	hours, okHours := parseDigits(data[:colon])
	minutes, okMinutes := parseDigits(data[colon+1 : colon+3])
	seconds, okSeconds := parseDigits(data[colon+4 : colon+6])
	span := time.Duration((hours*60+minutes)*60+seconds) * time.Second
	if rest := data[colon+6:]; len(rest) > 0 {
		fraction, ok := parseDigits(rest[1:])
		if !ok || rest[0] != '.' || len(rest)-1 > finestFraction {
			return 0, false
		}
		span += time.Duration(fraction) * fractionUnits[len(rest)-1]
	}
	if negative {
		span = -span
	}
	return span, okHours && okMinutes && okSeconds && minutes < 60 && seconds < 60
}

func appendMySQLTime(dst []byte, t time.Time, withClock bool, digits int) []byte {
	year, month, day := t.Date()
	if IsZeroDate(t) {
		year, month, day = 0, 0, 0
	}
	dst = appendDate(dst, year, month, day)
	if withClock {
		dst = appendClock(append(dst, ' '), sinceMidnight(t), digits)
	}
	return dst
}

func appendPostgresTime(dst []byte, t time.Time, withClock bool, digits int) []byte {
	switch {
	case t.Equal(Infinity):
		return append(dst, "infinity"...)
	case t.Equal(NegativeInfinity):
		return append(dst, "-infinity"...)
	}
	year, month, day := t.Date()
	dst = appendDate(dst, max(year, 1-year), month, day)
	if withClock {
		if dst = appendClock(append(dst, ' '), sinceMidnight(t), digits); digits > 0 {
			dst = bytes.TrimSuffix(bytes.TrimRight(dst, "0"), []byte("."))
		}
	}
	if year < 1 {
		dst = append(dst, " BC"...)
	}
	return dst
}

func sinceMidnight(t time.Time) time.Duration {
	hour, minute, second := t.Clock()
	return time.Duration((hour*60+minute)*60+second)*time.Second + time.Duration(t.Nanosecond())
}

func appendDate(dst []byte, year int, month time.Month, day int) []byte {
	dst = append(appendPadded(dst, int64(year), 4), '-')
	dst = append(appendPadded(dst, int64(month), 2), '-')
	return appendPadded(dst, int64(day), 2)
}

func appendClock(dst []byte, span time.Duration, digits int) []byte {
	if span < 0 {
		dst, span = append(dst, '-'), -span
	}
	dst = append(appendPadded(dst, int64(span/time.Hour), 2), ':')
	dst = append(appendPadded(dst, int64(span/time.Minute%60), 2), ':')
	dst = appendPadded(dst, int64(span/time.Second%60), 2)
	if digits > 0 {
		dst = appendPadded(append(dst, '.'), int64(span%time.Second/fractionUnits[digits]), digits)
	}
	return dst
}

func appendPadded(dst []byte, n int64, width int) []byte {
	for limit := int64(10); width > 1; width, limit = width-1, limit*10 {
		if n < limit {
			dst = append(dst, '0')
		}
	}
	return strconv.AppendInt(dst, n, 10)
}

// Resolution returns the smallest step between two times that a column tells apart.
func Resolution(c change.Column) time.Duration {
	switch codec := Of(c); codec.kind {
	case date:
		return 24 * time.Hour
	case datetime:
		return fractionUnits[codec.Info.DatetimePrecision]
	}
	return time.Microsecond
}
