package expression

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql/types"
)

// interval keeps months apart, since they differ in length. In UTC, days do not.
type interval struct{ months, micros int64 }

const microsPerDay = int64(day / time.Microsecond)

var units = map[string]interval{
	"YEAR": {months: 12}, "QUARTER": {months: 3}, "MONTH": {months: 1}, "WEEK": {micros: 7 * microsPerDay}, "DAY": {micros: microsPerDay},
	"HOUR": {micros: 3600e6}, "MINUTE": {micros: 60e6}, "SECOND": {micros: 1e6}, "MILLISECOND": {micros: 1e3}, "MICROSECOND": {micros: 1},
}

func singular(unit string) string { return strings.TrimSuffix(strings.ToUpper(unit), "S") }

func unitNamed(name string) (interval, bool) {
	u, ok := units[singular(name)]
	return u, ok
}

func knownUnit(t term) (string, interval) {
	name := known[string](t, "the unit")
	u, ok := unitNamed(name)
	if !ok {
		panic(invalid(t.at, "%s is not a unit of time", quoted(name)).
			hint("Use YEAR, QUARTER, MONTH, WEEK, DAY, HOUR, MINUTE, SECOND, MILLISECOND or MICROSECOND."))
	}
	return singular(name), u
}

func intervalFunctions() map[string]function {
	shifter := func(sign int64) function {
		return function{required: 2, variadic: true, build: func(c *compiler, args []term) term {
			if len(args) > 2 {
				panic(invalid(args[2].at, "expected only a date and an INTERVAL"))
			}
			return c.shift(args[0], args[1], sign)
		}}
	}
	return map[string]function{
		"INTERVAL":         takes(buildInterval, anyKind).mayTake(textKind),
		"DATE_ADD,ADDDATE": shifter(1),
		"DATE_SUB,SUBDATE": shifter(-1),
		"TIMESTAMPADD": takes(func(c *compiler, args []term) term {
			return c.shift(args[2], c.countedInterval(args[1], args[0]), 1)
		}, textKind, anyKind, anyKind),
	}
}

func (i interval) shape() shape {
	s := shape{kind: intervalKind, timed: i.micros%microsPerDay != 0}
	if i.micros%1e6 != 0 {
		s.scale = fineScale
	}
	return s
}

// times bounds its result by the span of all dates, so that sums cannot overflow.
func (i interval) times(n int64) (interval, error) {
	const mostMonths, mostMicros = lastYear * 12, lastYear * 366 * microsPerDay
	months, err := multiplyInts(i.months, n)
	micros, errMicros := multiplyInts(i.micros, n)
	if cmp.Or(err, errMicros) != nil || months > mostMonths || months < -mostMonths || micros > mostMicros || micros < -mostMicros {
		return i, errDateRange
	}
	return interval{months, micros}, nil
}

func buildInterval(c *compiler, args []term) term {
	if len(args) == 1 {
		return writtenInterval(args[0])
	}
	return c.countedInterval(args[0], args[1])
}

func (c *compiler) countedInterval(count, unit term) term {
	_, u := knownUnit(unit)
	return c.fold(apply1(u.shape(), c.argument(count, intKind), u.times), count.at)
}

func writtenInterval(text term) term {
	var sum interval
	for words := strings.Fields(known[string](text, "an interval")); ; words = words[2:] {
		part, ok := intervalPart(words)
		sum = interval{sum.months + part.months, sum.micros + part.micros}
		if _, err := sum.times(1); !ok || err != nil {
			panic(invalid(text.at, "this is not an interval that can be added to a date").hint("Write whole numbers and units, as in INTERVAL '1 day 2 hours'."))
		}
		if len(words) == 2 {
			return literal(sum.shape(), sum)
		}
	}
}

func intervalPart(words []string) (interval, bool) {
	if len(words) < 2 {
		return interval{}, false
	}
	n, errCount := strconv.ParseInt(words[0], 10, 64)
	u, ok := unitNamed(words[1])
	part, err := u.times(n)
	return part, ok && cmp.Or(errCount, err) == nil
}

// shift moves a date or a time by an interval, or a date by a number of days.
func (c *compiler) shift(t, by term, sign int64) term {
	switch {
	case by.kind == intervalKind:
	case t.kind == dateKind && by.kind.isNumber(), by.kind == nullKind:
		by = c.fold(apply1(units["DAY"].shape(), c.argument(by, intKind), units["DAY"].times), by.at)
	default:
		panic(invalid(by.at, "%s cannot be moved by %s", t.kind, by.kind).hint("Use an interval, as in INTERVAL 1 DAY."))
	}
	if t.kind == timeKind {
		return apply2(aTime, t, by, func(span types.Timespan, i interval) (types.Timespan, error) {
			if micros := int64(span) + sign*i.micros; i.months == 0 && micros >= 0 && micros < microsPerDay {
				return types.Timespan(micros), nil
			}
			return 0, reject("the time %s would be moved out of its day", span)
		})
	}
	result := aDate
	if t.kind != dateKind || by.timed {
		t = c.argument(t, timestampKind)
		result = shape{kind: timestampKind, scale: max(t.scale, by.scale)}
	}
	return apply2(result, c.finite(t), by, func(at time.Time, i interval) (time.Time, error) {
		return inRange(time.UnixMicro(addMonths(at, int(sign*i.months)).UnixMicro() + sign*i.micros).UTC())
	})
}

// addMonths stops at the end of a shorter month, as both engines do.
func addMonths(at time.Time, months int) time.Time {
	moved := at.AddDate(0, months, 0)
	if moved.Day() != at.Day() {
		return moved.AddDate(0, 0, -moved.Day())
	}
	return moved
}
