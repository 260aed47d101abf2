package expression

import (
	"math"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql/types"
)

const (
	lastYear = 9999
	day      = 24 * time.Hour
)

var errDateRange = reject("a date would be outside the years 1 to %d", lastYear)

func dateFunctions() map[string]function {
	conversion := func(to kind) function {
		return takes(func(c *compiler, args []term) term { return c.convert(args[0], to) }, anyKind)
	}
	all := map[string]function{
		"NOW,CURRENT_TIMESTAMP,LOCALTIMESTAMP,UTC_TIMESTAMP": volatile(aTimestamp, func(f *Frame) any { return f.time().UTC() }),
		"CURRENT_DATE,CURDATE":                               volatile(aDate, func(f *Frame) any { return midnight(f.time()) }),
		"CURRENT_TIME,CURTIME,LOCALTIME":                     volatile(aTime, func(f *Frame) any { return timeOfDay(f.time()) }),

		"DATE": conversion(dateKind), "TIME": conversion(timeKind), "TIMESTAMP": conversion(timestampKind),
		"EXTRACT,DATE_PART": takes(extract, textKind, anyKind),
		"DATE_TRUNC":        takes(truncateDate, textKind, timestampKind),
		"DATEDIFF":          takes(daysBetween, timestampKind, timestampKind),
		"TIMESTAMPDIFF":     takes(unitsBetween, textKind, timestampKind, timestampKind),
		"LAST_DAY":          takes(engine("last_day", aDate), timestampKind),
		"MAKE_DATE":         takes(makeDate, intKind, intKind, intKind),
		"UNIX_TIMESTAMP":    takes(func(_ *compiler, args []term) term { return epoch(args[0]) }, timestampKind),
		"FROM_UNIXTIME":     takes(fromEpoch, decimalKind),
		"DAYNAME":           takes(engine("dayname", textOf(9)), timestampKind),
		"MONTHNAME":         takes(engine("monthname", textOf(9)), timestampKind),
	}
	for _, name := range strings.Fields("YEAR QUARTER MONTH DAY DAYOFMONTH DAYOFYEAR DAYOFWEEK WEEKDAY") {
		all[name] = takes(engine(strings.ToLower(name), anInt), timestampKind)
	}
	for _, name := range strings.Fields("HOUR MINUTE SECOND MICROSECOND WEEKOFYEAR") {
		all[name] = takes(func(c *compiler, args []term) term { return extract(c, []term{textLiteral(name), args[0]}) }, anyKind)
	}
	return all
}

func midnight(at time.Time) time.Time {
	year, month, day := at.UTC().Date()
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

func timeOfDay(at time.Time) types.Timespan {
	return types.Timespan(at.Sub(midnight(at)).Microseconds())
}

func inRange(at time.Time) (time.Time, error) {
	if !isHeld(at) {
		return at, errDateRange
	}
	return at, nil
}

// dateOf refuses a day that the month lacks, which time.Date would carry into the next.
func dateOf(year, month, day int) (time.Time, error) {
	at := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	if y, m, d := at.Date(); y != year || int(m) != month || d != day || !isHeld(at) {
		return at, reject("%04d-%02d-%02d is not a valid date", year, month, day).Hintf("Correct the value, or test for it with CASE or NULLIF.")
	}
	return at, nil
}

func makeDate(_ *compiler, args []term) term {
	return apply(aDate, args, func(_ *Frame, v []any) (any, error) {
		return dateOf(int(v[0].(int64)), int(v[1].(int64)), int(v[2].(int64)))
	})
}

var dateParts = byName(map[string]func(time.Time) int{
	"YEAR": time.Time.Year, "DAY": time.Time.Day, "DOY": time.Time.YearDay,
	"QUARTER":         func(at time.Time) int { return (int(at.Month()) + 2) / 3 },
	"MONTH":           func(at time.Time) int { return int(at.Month()) },
	"WEEK,WEEKOFYEAR": func(at time.Time) int { _, week := at.ISOWeek(); return week },
	"ISOYEAR":         func(at time.Time) int { year, _ := at.ISOWeek(); return year },
	"DOW":             func(at time.Time) int { return int(at.Weekday()) },
	"ISODOW":          func(at time.Time) int { return daysSinceMonday(at) + 1 },
})

func daysSinceMonday(at time.Time) int { return (int(at.Weekday()) + 6) % 7 }

var clockParts = map[string]func(time.Duration) time.Duration{
	"HOUR":        func(d time.Duration) time.Duration { return d / time.Hour },
	"MINUTE":      func(d time.Duration) time.Duration { return d % time.Hour / time.Minute },
	"SECOND":      func(d time.Duration) time.Duration { return d % time.Minute / time.Second },
	"MICROSECOND": func(d time.Duration) time.Duration { return d % time.Second / time.Microsecond },
}

func extract(c *compiler, args []term) term {
	name, from := strings.ToUpper(known[string](args[0], "the unit")), args[1]
	if part, ok := clockParts[name]; ok {
		if from.kind != timeKind {
			from = c.convert(c.argument(from, timestampKind), timeKind)
		}
		return apply1(anInt, from, func(t types.Timespan) (int64, error) { return int64(part(t.AsTimeDuration().Abs())), nil })
	}
	if name == "EPOCH" {
		return epoch(c.argument(from, timestampKind))
	}
	part, ok := dateParts[name]
	if !ok {
		panic(invalid(args[0].at, "%s cannot be extracted", quoted(name)).
			hint("Use YEAR, QUARTER, MONTH, WEEK, DAY, HOUR, MINUTE, SECOND, MICROSECOND, DOW, ISODOW, DOY, ISOYEAR or EPOCH."))
	}
	return apply1(anInt, c.argument(from, timestampKind), func(at time.Time) (int64, error) { return int64(part(at)), nil })
}

func epoch(t term) term {
	return apply1(decimalOf(12, t.scale), t, func(at time.Time) (*apd.Decimal, error) {
		return trimZeros(apd.New(at.UnixMicro(), -fineScale)), nil
	})
}

func fromEpoch(_ *compiler, args []term) term {
	return apply1(shape{kind: timestampKind, scale: min(args[0].scale, fineScale)}, args[0], func(seconds *apd.Decimal) (time.Time, error) {
		shifted := new(apd.Decimal).Set(seconds)
		shifted.Exponent += fineScale
		micros, err := wholeNumber(shifted)
		if err != nil {
			return time.Time{}, notA("number of seconds that a timestamp holds", seconds.Text('f'))
		}
		return inRange(time.UnixMicro(micros).UTC())
	})
}

func truncateDate(_ *compiler, args []term) term {
	_, u := knownUnit(args[0])
	result := shape{kind: timestampKind}
	if u.micros > 0 && u.micros < time.Second.Microseconds() {
		result = aTimestamp
	}
	return apply1(result, args[1], func(at time.Time) (time.Time, error) {
		if u.months == 0 { // Go counts from a Monday, so weeks come out right too
			return at.Truncate(time.Duration(u.micros) * time.Microsecond), nil
		}
		return time.Date(at.Year(), at.Month()-(at.Month()-1)%time.Month(u.months), 1, 0, 0, 0, 0, time.UTC), nil
	})
}

// daysBetween is not the engine's, which stops counting at 292 years.
func daysBetween(_ *compiler, args []term) term {
	return apply2(anInt, args[0], args[1], func(later, earlier time.Time) (int64, error) {
		return (midnight(later).Unix() - midnight(earlier).Unix()) / int64(day/time.Second), nil
	})
}

func unitsBetween(c *compiler, args []term) term {
	name, u := knownUnit(args[0])
	if u.months > 0 {
		return c.engineCall("timestampdiff", aBigint, textLiteral(name), args[1], args[2])
	}
	return apply2(aBigint, args[1], args[2], func(earlier, later time.Time) (int64, error) {
		return (later.UnixMicro() - earlier.UnixMicro()) / u.micros, nil
	})
}

func roundSeconds(t term, digits int) term {
	if digits >= t.scale {
		return t
	}
	step, s := time.Duration(math.Pow10(9-digits)), shape{kind: t.kind, scale: digits}
	if t.kind == timeKind {
		return apply1(s, t, func(span types.Timespan) (types.Timespan, error) {
			return types.Timespan(span.AsTimeDuration().Round(step).Microseconds()), nil
		})
	}
	return apply1(s, t, func(at time.Time) (time.Time, error) { return at.Round(step), nil })
}
