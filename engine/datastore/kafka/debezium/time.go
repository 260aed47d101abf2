package debezium

import (
	"bytes"
	"math"
	"math/bits"
	"strconv"
	"time"

	"millrace/engine/value"
)

const (
	day = 24 * time.Hour
	// A type with up to so many digits after the second is counted in milliseconds, and any other in microseconds.
	milliDigits, microDigits = 3, 6
)

func parseMoment(data []byte) (time.Time, error) {
	t, ok := value.ParseTime(data)
	if !ok || value.IsZeroDate(t) {
		return t, errNoSuchDay
	}
	return t, nil
}

func timeSchema(s schema, name string) schema { return s.logical("io.debezium.time." + name) }

// sinceEpoch is the form that counts units from 1970. Debezium has a number for each infinity, beyond all that is finite.
func sinceEpoch(s schema, count func(time.Time) int64, lowest, highest int64) form {
	return form{schema: s, zero: "0", write: func(dst, data []byte) ([]byte, error) {
		t, err := parseMoment(data)
		n := count(t)
		switch {
		case err != nil:
			return nil, err
		case t.Equal(value.Infinity):
			n = highest
		case t.Equal(value.NegativeInfinity):
			n = lowest
		case n <= lowest || n >= highest:
			return nil, errOutOfRange
		}
		return strconv.AppendInt(dst, n, 10), nil
	}}
}

var dateForm = sinceEpoch(timeSchema(int32Type, "Date"), func(t time.Time) int64 { return t.Unix() / int64(day/time.Second) }, -2147472691, 2146033979)

func timestampForm(digits int) form {
	if digits <= milliDigits {
		return sinceEpoch(timeSchema(int64Type, "Timestamp"), time.Time.UnixMilli, -9223372036832400000, 9223372036825200000)
	}
	last := time.UnixMicro(math.MaxInt64) // thirty years short of PostgreSQL's
	return sinceEpoch(timeSchema(int64Type, "MicroTimestamp"), func(t time.Time) int64 {
		if t.After(last) {
			return math.MaxInt64
		}
		return t.UnixMicro()
	}, math.MinInt64, math.MaxInt64)
}

func zonedTimestampForm(digits int) form {
	return form{schema: timeSchema(stringType, "ZonedTimestamp"), zero: `"1970-01-01T00:00:00Z"`, write: func(dst, data []byte) ([]byte, error) {
		t, err := parseMoment(data)
		switch {
		case err != nil:
			return nil, err
		case t.Equal(value.Infinity) || t.Equal(value.NegativeInfinity):
			return appendString(dst, data)
		}
		if dst = append(dst, '"'); t.Year() > 9999 {
			dst = append(dst, '+')
		}
		dst = t.UTC().AppendFormat(dst, time.RFC3339)
		return append(appendFraction(dst[:len(dst)-len("Z")], time.Duration(t.Nanosecond()), digits), `Z"`...), nil
	}}
}

// appendFraction adds a part of a second with so many digits, or as many more as it needs.
func appendFraction(dst []byte, part time.Duration, digits int) []byte {
	if part > 0 || digits > 0 {
		dst = append(dst, '.')
	}
	for unit := time.Second / 10; part > 0 || digits > 0; unit, digits = unit/10, digits-1 {
		dst, part = append(dst, '0'+byte(part/unit)), part%unit
	}
	return dst
}

func timeForm(digits int) form {
	s, unit := timeSchema(int64Type, "MicroTime"), time.Microsecond
	if digits <= milliDigits {
		s, unit = timeSchema(int32Type, "Time"), time.Millisecond
	}
	return form{schema: s, zero: "0", write: func(dst, data []byte) ([]byte, error) {
		span, ok := value.ParseClock(data)
		if !ok {
			return nil, errMalformed
		}
		return strconv.AppendInt(dst, int64(span/unit), 10), nil
	}}
}

var zonedTimeForm = form{schema: timeSchema(stringType, "ZonedTime"), zero: `"00:00:00Z"`, write: func(dst, data []byte) ([]byte, error) {
	sign := bytes.LastIndexAny(data, "+-")
	if sign < 0 || len(data)-sign > len("+00:00:00") {
		return nil, errMalformed
	}
	offset := [...]byte{'0', '0', ':', '0', '0', ':', '0', '0'}
	copy(offset[:], data[sign+1:])
	span, okSpan := value.ParseClock(data[:sign])
	ahead, okOffset := value.ParseClock(offset[:])
	if !okSpan || !okOffset || span < 0 || span > day || ahead < 0 || ahead > day {
		return nil, errMalformed
	}
	if data[sign] == '-' {
		ahead = -ahead
	}
	if ahead != 0 {
		span = (span - ahead + day) % day
	}
	dst = append(dst, '"')
	for _, n := range [...]time.Duration{span / time.Hour, span / time.Minute % 60, span / time.Second % 60} {
		dst = append(dst, '0'+byte(n/10), '0'+byte(n%10), ':')
	}
	return append(appendFraction(dst[:len(dst)-1], span%time.Second, 0), `Z"`...), nil
}}

// intervalUnits has the microseconds of each. To Debezium a year is 365.25 days, and a month a twelfth of that.
var intervalUnits = map[string]int64{"year": 36525 * day.Microseconds() / 100, "mon": 36525 * day.Microseconds() / 1200, "day": day.Microseconds()}

// intervalForm reads PostgreSQL's own style, as in "1 year -2 days +100:00:03.5".
var intervalForm = form{schema: timeSchema(int64Type, "MicroDuration"), zero: "0", write: func(dst, data []byte) ([]byte, error) {
	if bytes.HasSuffix(data, []byte("infinity")) {
		return nil, errOutOfRange
	}
	var total sum
	for len(data) > 0 {
		var amount, unit []byte
		amount, data, _ = bytes.Cut(data, []byte(" "))
		if hours, rest, isClock := bytes.Cut(amount, []byte(":")); isClock {
			part, ok := value.ParseClock(append(append(make([]byte, 0, 32), "00:"...), rest...))
			if bytes.HasPrefix(hours, []byte("-")) {
				part = -part
			}
			if total.add(part.Microseconds(), 1); !ok || !total.addText(hours, time.Hour.Microseconds()) {
				return nil, errMalformed
			}
			continue
		}
		unit, data, _ = bytes.Cut(data, []byte(" "))
		if worth, ok := intervalUnits[string(bytes.TrimSuffix(unit, []byte("s")))]; !ok || !total.addText(amount, worth) {
			return nil, errMalformed
		}
	}
	if total.high != int64(total.low)>>63 {
		return nil, errOutOfRange
	}
	return strconv.AppendInt(dst, int64(total.low), 10), nil
}}

// sum has 128 bits, since one part of an interval can overflow 64 and another bring it back.
type sum struct {
	high int64
	low  uint64
}

// add adds n times worth, which is positive.
func (s *sum) add(n, worth int64) {
	high, low := bits.Mul64(uint64(n), uint64(worth))
	low, carry := bits.Add64(s.low, low, 0)
	s.high, s.low = s.high+int64(high+carry)-n>>63&worth, low
}

func (s *sum) addText(number []byte, worth int64) (ok bool) {
	n, err := strconv.ParseInt(string(number), 10, 64)
	s.add(n, worth)
	return err == nil
}
