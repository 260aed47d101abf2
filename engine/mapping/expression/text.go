package expression

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql/types"

	"millrace/engine/value"
)

// appendText writes a value in the form that both engines read. Seconds have no trailing zeros.
func appendText(dst []byte, s shape, v any) []byte {
	switch x := v.(type) {
	case string:
		return append(dst, x...)
	case []byte:
		return append(dst, x...)
	case bool:
		return strconv.AppendBool(dst, x)
	case int64:
		return strconv.AppendInt(dst, x, 10)
	case *apd.Decimal:
		return x.Append(dst, 'f')
	case float64:
		if text, ok := value.Unusual(types.Float64, v); ok {
			return append(dst, text...)
		}
		if size := math.Abs(x); size == 0 || size >= 1e-4 && size < 1e15 {
			return strconv.AppendFloat(dst, x, 'f', -1, 64)
		}
		return strconv.AppendFloat(dst, x, 'e', -1, 64)
	case types.Timespan:
		text := x.String()
		if strings.Contains(text, ".") {
			text = strings.TrimRight(text, "0")
		}
		return append(dst, text...)
	case time.Time:
		return appendInstant(dst, s, x)
	}
	return dst
}

func appendInstant(dst []byte, s shape, at time.Time) []byte {
	if at.Year() < 1 || at.Year() > lastYear {
		text, ok := value.Unusual(s.sqlType(), at)
		if !ok {
			text = "0000-00-00"
		}
		return append(dst, text...)
	}
	if s.kind == dateKind {
		return at.AppendFormat(dst, time.DateOnly)
	}
	return at.AppendFormat(dst, time.DateTime+".999999")
}

// blanks may surround a number or a date.
const blanks = " \t"

var booleans = byName(map[string]bool{"t,true,y,yes,on,1": true, "f,false,n,no,off,0": false})

func parseBool(s string) (bool, error) {
	b, ok := booleans[strings.ToLower(strings.Trim(s, blanks))]
	if !ok {
		return false, notA("boolean", s)
	}
	return b, nil
}

func notA(what, s string) error {
	return reject("%s is not a %s", quoted(s), what).Hintf("Correct the value, or test for it with CASE or NULLIF.")
}

func parseNumber(s string) (*apd.Decimal, error) {
	number := strings.Trim(s, blanks)
	digits := number
	if strings.HasPrefix(digits, "-") || strings.HasPrefix(digits, "+") {
		digits = digits[1:]
	}
	if digits == "" || numberLength(digits) < len(digits) {
		return nil, notA("number", s)
	}
	if len(digits) > 2*maxDigits+1 {
		return nil, errTooManyDigits
	}
	d, _, err := apd.NewFromString(number)
	if err != nil || d.Exponent > maxDigits {
		return nil, errTooManyDigits
	}
	if d.Exponent > 0 {
		d = rescale(d, 0, apd.RoundDown)
	}
	return bounded(d)
}

// timestampLayouts are ISO 8601's and Db2's. Each takes a fraction after its seconds.
var timestampLayouts = []string{
	time.DateOnly, time.DateTime, "2006-01-02 15:04", "2006-01-02 15:04:05Z07", "2006-01-02 15:04:05Z07:00",
	"2006-01-02 15:04:05Z0700", "2006-01-02-15.04.05", "20060102",
}

func parseTimestamp(s string) (time.Time, error) {
	text := strings.Replace(strings.Trim(s, blanks), "T", " ", 1)
	switch text {
	case "infinity":
		return value.Infinity, nil
	case "-infinity":
		return value.NegativeInfinity, nil
	}
	for _, layout := range timestampLayouts {
		if at, err := time.ParseInLocation(layout, text, time.UTC); err == nil && isHeld(at.UTC()) {
			return at.UTC(), nil
		}
	}
	return time.Time{}, notA("valid date or timestamp, such as 2024-12-31 23:59:59", s)
}

// isHeld reports whether both engines have this instant.
func isHeld(at time.Time) bool {
	return at.Year() >= 1 && at.Year() <= lastYear && at.Nanosecond()%int(time.Microsecond) == 0
}

func parseTime(s string) (types.Timespan, error) {
	for _, layout := range [...]string{time.TimeOnly, "15:04", "15.04.05"} {
		if at, err := time.Parse(layout, strings.Trim(s, blanks)); err == nil && at.Nanosecond()%int(time.Microsecond) == 0 {
			return timeOfDay(at), nil
		}
	}
	return 0, notA("time of day, such as 23:59:59", s)
}
