package pgfunc

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"

	"millrace/wire/dialect/pgtypes"
)

func badUnit(unit string, t *pgtypes.Type) error {
	return pgtypes.Unsupported("the unit " + unit + " for type " + t.String()).Hintf("Name another, such as 'hour', 'day' or 'month'.")
}

// era counts periods of some years, the first of which starts with the year 1.
func era(year, length int) int64 {
	if year > 0 {
		return int64((year + length - 1) / length)
	}
	return int64(-((length - year) / length))
}

func signedYear(year int) int64 {
	if year <= 0 {
		year--
	}
	return int64(year)
}

func isoWeekday(t time.Time) int64 { return int64(t.Weekday()+6)%7 + 1 }

func calendarField(unit string, t time.Time) (int64, bool) {
	isoYear, week := t.ISOWeek()
	switch unit {
	case "day":
		return int64(t.Day()), true
	case "month":
		return int64(t.Month()), true
	case "quarter":
		return int64(t.Month()+2) / 3, true
	case "week":
		return int64(week), true
	case "year":
		return signedYear(t.Year()), true
	case "isoyear":
		return signedYear(isoYear), true
	case "decade":
		return pgtypes.FloorDiv(int64(t.Year()), 10), true
	case "century":
		return era(t.Year(), 100), true
	case "millennium":
		return era(t.Year(), 1000), true
	case "dow":
		return int64(t.Weekday()), true
	case "isodow":
		return isoWeekday(t), true
	case "doy":
		return int64(t.YearDay()), true
	}
	return 0, false
}

// clockField returns nil for a unit of a day or more.
func clockField(unit string, micros int64) decimal {
	switch unit {
	case "hour":
		return apd.New(micros/pgtypes.Hour, 0)
	case "minute":
		return apd.New(micros%pgtypes.Hour/pgtypes.Minute, 0)
	case "second":
		return apd.New(micros%pgtypes.Minute, -6)
	case "millisecond":
		return apd.New(micros%pgtypes.Minute, -3)
	case "microsecond":
		return apd.New(micros%pgtypes.Minute, 0)
	case "epoch":
		return apd.New(micros, -6)
	}
	return nil
}

func spanField(unit string, s span) (decimal, error) {
	months := int64(s.Months)
	switch length := int64(pgtypes.UnitLengths[unit].Months); {
	case unit == "epoch":
		const secondsInYear = 365.25 * 86400
		return addNumeric(apd.New(s.Micros, -6), apd.New(months/12*secondsInYear+(months%12*pgtypes.DaysPerMonth+int64(s.Days))*86400, 0))
	case unit == "day":
		return apd.New(int64(s.Days), 0), nil
	case unit == "month":
		return apd.New(months%12, 0), nil
	case unit == "quarter":
		return apd.New(months%12/3+1, 0), nil
	case length > 0:
		return apd.New(months/length, 0), nil
	}
	return clockField(unit, s.Micros), nil
}

func instantField(unit string, at instant, zone *time.Location, zoned bool) (decimal, error) {
	wall := at.Wall(zone)
	offset := int64(wall-at) / pgtypes.Second
	if n, ok := calendarField(unit, wall.Time()); ok {
		return apd.New(n, 0), nil
	} else if n, ok := map[string]int64{"timezone": offset, "timezone_hour": offset / 3600, "timezone_minute": offset / 60 % 60}[unit]; ok && zoned {
		return apd.New(n, 0), nil
	} else if unit == "epoch" {
		return addNumeric(apd.New(int64(at), -6), apd.New(pgtypes.UnixEpoch, 0))
	}
	return clockField(unit, int64(wall.Clock())), nil
}

// fieldOfInfinity is infinite for the fields that grow without end, and NULL for those that go round.
func fieldOfInfinity(unit string, negative bool) Value {
	if slices.Contains([]string{"epoch", "year", "isoyear", "decade", "century", "millennium"}, unit) {
		return &apd.Decimal{Form: apd.Infinite, Negative: negative}
	}
	return nil
}

func extract(s Scope, args []Value) (_ Value, err error) {
	unit := pgtypes.Unit(args[0].(string))
	var field decimal
	switch v := args[1].(type) {
	case day:
		if n, ok := calendarField(unit, v.Time()); !v.Finite() {
			return fieldOfInfinity(unit, v < 0), nil
		} else if ok {
			field = apd.New(n, 0)
		} else if unit == "epoch" {
			field = apd.New(v.Time().Unix(), 0)
		}
	case instant:
		if !v.Finite() {
			return fieldOfInfinity(unit, v < 0), nil
		}
		field, err = instantField(unit, v, s.zoneOf(s.Args[1]), s.Args[1] == pgtypes.TimestampTZ)
	case clock:
		field = clockField(unit, int64(v))
	case span:
		field, err = spanField(unit, v)
	}
	if field == nil {
		return nil, badUnit(unit, s.Args[1])
	}
	return field, err
}

// datePart is extract, in floating point, which shows in the last digit of some results.
func datePart(s Scope, args []Value) (_ Value, err error) {
	v := args[1]
	if d, ok := v.(day); ok {
		if v, err = d.Start(); err != nil {
			return nil, err
		}
	}
	field, err := extract(s, []Value{args[0], v})
	if field == nil || err != nil {
		return nil, err
	}
	d, unit := field.(decimal), pgtypes.Unit(args[0].(string))
	if length, ok := v.(span); ok && unit == "epoch" {
		return float64(length.Micros)/1e6 + 365.25*86400*float64(length.Months/12) + 30*86400*float64(length.Months%12) + 86400*float64(length.Days), nil
	}
	if d.Form == apd.Infinite || d.Exponent == 0 {
		return approximate(d), nil
	}
	micros, perUnit := approximate(apd.NewWithBigInt(&d.Coeff, 0))*float64(d.Sign()), math.Pow10(int(-d.Exponent))
	if unit == "epoch" {
		return micros / perUnit, nil
	}
	fraction := math.Mod(micros, 1e6)
	return (micros-fraction)/perUnit + fraction/perUnit, nil
}

func truncateInstant(s Scope, args []Value) (_ Value, err error) {
	unit, at, zone := pgtypes.Unit(args[0].(string)), args[1].(instant), s.zoneOf(s.Returns)
	if len(args) == 3 {
		if zone, err = pgtypes.ZoneNamed(args[2].(string)); err != nil {
			return nil, err
		}
	}
	if !at.Finite() {
		return at, nil
	}
	wall, length := at.Wall(zone), pgtypes.UnitLengths[unit]
	if length.Micros > 0 {
		return at - instant(int64(wall.Clock())%length.Micros), nil
	}
	t := wall.Time()
	year, month, date := t.Date()
	switch years := int(length.Months / 12); unit {
	case "day":
	case "week":
		date -= int(isoWeekday(t) - 1)
	case "month":
		date = 1
	case "quarter":
		month, date = (month-1)/3*3+1, 1
	case "year", "decade":
		year, month, date = int(pgtypes.FloorDiv(int64(year), int64(years)))*years, 1, 1
	case "century", "millennium":
		year, month, date = int(pgtypes.FloorDiv(int64(year-1), int64(years)))*years+1, 1, 1
	default:
		return nil, badUnit(unit, s.Returns)
	}
	start, err := pgtypes.InstantOf(time.Date(year, month, date, 0, 0, 0, 0, time.UTC))
	return start.In(zone), err
}

func truncateSpan(unit string, s span) (span, error) {
	switch length := pgtypes.UnitLengths[pgtypes.Unit(unit)]; {
	case strings.EqualFold(unit, "quarter"):
		return span{Months: s.Months - s.Months%3}, nil
	case length.Months > 0:
		return span{Months: s.Months - s.Months%length.Months}, nil
	case length.Days == 1:
		return span{Months: s.Months, Days: s.Days}, nil
	case length.Micros > 0:
		s.Micros -= s.Micros % length.Micros
		return s, nil
	}
	return s, badUnit(unit, pgtypes.Interval)
}

func dateBin(_ Scope, args []Value) (Value, error) {
	stride, at, origin := args[0].(span), args[1].(instant), args[2].(instant)
	micros := int64(stride.Days)*pgtypes.DayLength + stride.Micros
	since, err := subtractInt(int64(at), int64(origin))
	switch {
	case !at.Finite():
		return at, nil
	case stride.Months != 0:
		return nil, pgtypes.Unsupported("date_bin with months or years")
	case micros <= 0, err != nil, !origin.Finite():
		return nil, pgtypes.InvalidAs("22008", "date_bin needs a stride above zero, and a finite origin")
	}
	return origin + instant(pgtypes.FloorDiv(since, micros)*micros), nil
}

// atTimeZone is AT TIME ZONE.
func atTimeZone(s Scope, args []Value) (_ Value, err error) {
	var zone *time.Location
	if name, named := args[0].(string); named {
		zone, err = pgtypes.ZoneNamed(name)
	} else if offset := args[0].(span); offset.Months != 0 || offset.Days != 0 {
		err = pgtypes.Invalid("an interval that is a time zone must not include months or days")
	} else {
		zone = time.FixedZone("", int(offset.Micros/pgtypes.Second))
	}
	switch {
	case err != nil:
		return nil, err
	case s.Returns == pgtypes.TimestampTZ:
		return args[1].(instant).In(zone), nil
	}
	return args[1].(instant).Wall(zone), nil
}

func dateFields() []Func {
	const timeTypes = instantTypes + " date time interval"
	return slices.Concat(
		family(timeTypes, "extract(text, T) numeric", extract), family(timeTypes, "date_part(text, T) float8", datePart),
		family(instantTypes, "date_trunc(text, T) T", truncateInstant), family(instantTypes, "date_bin(interval, T, T) T", dateBin),
		family(instantTypes, "isfinite(T) bool", Of1(instant.Finite)),
		family("text interval", "timezone(T, timestamp) timestamptz", atTimeZone), family("text interval", "timezone(T, timestamptz) timestamp", atTimeZone),
		[]Func{
			Scalar("date_trunc(text, timestamptz, text) timestamptz", truncateInstant), Scalar("date_trunc(text, interval) interval", try2(truncateSpan)),
			Scalar("isfinite(date) bool", Of1(day.Finite)),
		},
	)
}
