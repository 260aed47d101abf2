package pgfunc

import (
	"cmp"
	"math"
	"slices"
	"time"

	"millrace/wire/dialect/pgtypes"
)

type (
	day     = pgtypes.Day
	clock   = pgtypes.Clock
	instant = pgtypes.Instant
	span    = pgtypes.Span
)

const instantTypes = "timestamp timestamptz"

// zoneOf is the zone on whose wall a value of the type is read.
func (s Scope) zoneOf(t *pgtypes.Type) *time.Location {
	if t == pgtypes.TimestampTZ {
		return s.Location()
	}
	return time.UTC
}

func newSpan(months, days, micros int64, err error) (span, error) {
	if err != nil || months != int64(int32(months)) || days != int64(int32(days)) {
		return span{}, pgtypes.OutOfRange(pgtypes.Interval)
	}
	return span{Months: int32(months), Days: int32(days), Micros: micros}, nil
}

func addSpans(a, b span) (span, error) {
	micros, err := addInt(a.Micros, b.Micros)
	return newSpan(int64(a.Months)+int64(b.Months), int64(a.Days)+int64(b.Days), micros, err)
}

func negate(s span) span { return span{Months: -s.Months, Days: -s.Days, Micros: -s.Micros} }

// scaleSpan spills what is left of a month into days, and of a day into time.
func scaleSpan(s span, scale func(float64) float64) (span, error) {
	const secondsInDay = 86400
	toMicro := func(f float64) float64 { return math.RoundToEven(f*1e6) / 1e6 }
	months, monthPart := math.Modf(scale(float64(s.Months)))
	days, dayPart := math.Modf(scale(float64(s.Days)))
	spilled, spilledPart := math.Modf(toMicro(monthPart * pgtypes.DaysPerMonth))
	seconds := toMicro((dayPart + spilledPart) * secondsInDay)
	whole := math.Trunc(seconds / secondsInDay)
	micros := math.RoundToEven(scale(float64(s.Micros)) + (seconds-whole*secondsInDay)*1e6)
	if days += spilled + whole; !(math.Abs(micros) < math.MaxInt64 && math.Abs(months)+math.Abs(days) < math.MaxInt64) {
		return span{}, pgtypes.OutOfRange(pgtypes.Interval)
	}
	return newSpan(int64(months), int64(days), int64(micros), nil)
}

func divideSpan(s span, by float64) (span, error) {
	if by == 0 {
		return span{}, pgtypes.DividedByZero()
	}
	return scaleSpan(s, func(f float64) float64 { return f / by })
}

func daysIn(year int, month time.Month) int {
	return time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC).Day()
}

// advance adds months and then days on the zone's wall, and then time.
func advance(at instant, by span, zone *time.Location) (_ instant, err error) {
	if !at.Finite() {
		return at, nil
	}
	for _, step := range []span{{Months: by.Months}, {Days: by.Days}} {
		if step == (span{}) {
			continue
		}
		wall := at.Wall(zone).Time()
		first := wall.AddDate(0, int(step.Months), 1-wall.Day())
		if at, err = pgtypes.InstantOf(first.AddDate(0, 0, min(wall.Day(), daysIn(first.Year(), first.Month()))-1+int(step.Days))); err != nil {
			return 0, err
		}
		at = at.In(zone)
	}
	micros, err := addInt(int64(at), by.Micros)
	if err != nil {
		return 0, pgtypes.OutOfRange(pgtypes.Timestamp)
	}
	return pgtypes.InstantOf(instant(micros).Time())
}

func addToInstant(s Scope, args []Value) (Value, error) {
	at, err := pgtypes.Cast(s.Env, args[0], cmp.Or(typeOfDay(args[0]), s.Returns), s.Returns)
	if err != nil {
		return nil, err
	}
	return advance(at.(instant), args[1].(span), s.zoneOf(s.Returns))
}

func typeOfDay(v Value) *pgtypes.Type {
	if _, ok := v.(day); ok {
		return pgtypes.Date
	}
	return nil
}

// backward subtracts an interval with a body that adds one.
func backward(add Body) Body {
	return func(s Scope, args []Value) (Value, error) { return add(s, []Value{args[0], negate(args[1].(span))}) }
}

func errInfinite() error {
	return pgtypes.TimeOverflow.Errorf("cannot subtract infinite dates or timestamps").Hintf("Leave such rows out, with isfinite.")
}

func between(a, b instant) (span, error) {
	if !a.Finite() || !b.Finite() {
		return span{}, errInfinite()
	}
	micros, err := subtractInt(int64(a), int64(b))
	return newSpan(0, micros/pgtypes.DayLength, micros%pgtypes.DayLength, err)
}

func addDays(d day, days int64) (day, error) {
	if !d.Finite() {
		return d, nil
	}
	return pgtypes.NewDay(int64(d) + days)
}

// age counts in whole months and days, borrowing the days of the earlier month.
func age(s Scope, args []Value) (Value, error) {
	zone := s.zoneOf(s.Args[0])
	now, _ := pgtypes.InstantOf(s.TransactionStart)
	a, _ := now.Wall(s.Location()).Day().Start()
	if len(args) == 2 {
		a = args[0].(instant).Wall(zone)
	}
	b := args[len(args)-1].(instant).Wall(zone)
	if !a.Finite() || !b.Finite() {
		return nil, errInfinite()
	}
	later, earlier := max(a, b).Time(), min(a, b).Time()
	result := span{
		Months: int32((later.Year()-earlier.Year())*12 + int(later.Month()-earlier.Month())),
		Days:   int32(later.Day() - earlier.Day()), Micros: int64(max(a, b).Clock() - min(a, b).Clock()),
	}
	if result.Micros < 0 {
		result.Micros, result.Days = result.Micros+pgtypes.DayLength, result.Days-1
	}
	for ; result.Days < 0; result.Months-- {
		result.Days += int32(daysIn(earlier.Year(), earlier.Month()))
	}
	if a < b {
		return negate(result), nil
	}
	return result, nil
}

// carry moves whole units from small to large, and leaves the two with one sign.
func carry(large, small, unit int64) (int64, int64) {
	large, small = large+small/unit, small%unit
	if sign := int64(cmp.Compare(large, 0)); sign*small < 0 {
		return large - sign, small + sign*unit
	}
	return large, small
}

func justifyHours(s span) (span, error) {
	days, micros := carry(int64(s.Days), s.Micros, pgtypes.DayLength)
	return newSpan(int64(s.Months), days, micros, nil)
}

func justifyDays(s span) (span, error) {
	months, days := carry(int64(s.Months), int64(s.Days), pgtypes.DaysPerMonth)
	return newSpan(months, days, s.Micros, nil)
}

func justifyInterval(s span) (span, error) {
	days, micros := carry(int64(s.Months)*pgtypes.DaysPerMonth+int64(s.Days), s.Micros, pgtypes.DayLength)
	return newSpan(days/pgtypes.DaysPerMonth, days%pgtypes.DaysPerMonth, micros, nil)
}

func dateArithmetic() []Func {
	addToClock := of2(func(c clock, by span) clock { return instant(int64(c) + by.Micros%pgtypes.DayLength).Clock() })
	multiply := try2(func(s span, by float64) (span, error) { return scaleSpan(s, func(f float64) float64 { return f * by }) })
	atTime := try2(func(d day, c clock) (instant, error) {
		start, err := d.Start()
		if start.Finite() {
			start += instant(c)
		}
		return start, err
	})
	return slices.Concat(
		family(instantTypes, "+(T, interval) T", addToInstant), family(instantTypes, "+(interval, T) T", swapped(addToInstant)),
		family(instantTypes, "-(T, interval) T", backward(addToInstant)), family(instantTypes, "-(T, T) interval", try2(between)),
		family(instantTypes, "age(T, T) interval", age), family(instantTypes, "age(T) interval", age),
		[]Func{
			Scalar("+(date, int4) date", try2(addDays)), Scalar("+(int4, date) date", swapped(try2(addDays))),
			Scalar("-(date, int4) date", try2(func(d day, days int64) (day, error) { return addDays(d, -days) })),
			Scalar("-(date, date) int4", try2(func(a, b day) (int64, error) {
				if !a.Finite() || !b.Finite() {
					return 0, errInfinite()
				}
				return int64(a) - int64(b), nil
			})),
			Scalar("+(date, interval) timestamp", addToInstant), Scalar("+(interval, date) timestamp", swapped(addToInstant)),
			Scalar("-(date, interval) timestamp", backward(addToInstant)),
			Scalar("+(date, time) timestamp", atTime), Scalar("+(time, date) timestamp", swapped(atTime)),
			Scalar("+(time, interval) time", addToClock), Scalar("+(interval, time) time", swapped(addToClock)),
			Scalar("-(time, interval) time", backward(addToClock)),
			Scalar("-(time, time) interval", of2(func(a, b clock) span { return span{Micros: int64(a - b)} })),
			Scalar("+(interval, interval) interval", try2(addSpans)), Scalar("-(interval, interval) interval", backward(try2(addSpans))),
			Scalar("-(interval) interval", Of1(negate)), Scalar("/(interval, float8) interval", try2(divideSpan)),
			Scalar("*(interval, float8) interval", multiply), Scalar("*(float8, interval) interval", swapped(multiply)),
			Scalar("justify_hours(interval) interval", try1(justifyHours)), Scalar("justify_days(interval) interval", try1(justifyDays)),
			Scalar("justify_interval(interval) interval", try1(justifyInterval)),
		},
	)
}
