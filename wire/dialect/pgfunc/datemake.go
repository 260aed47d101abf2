package pgfunc

import (
	"math"
	"time"

	"millrace/wire/dialect/pgtypes"
)

func badFields() error {
	return pgtypes.BadDateField.Errorf("date/time field value out of range").Hintf("Give a day and a time that exist.")
}

// civil takes a year BC as a negative one.
func civil(year, month, date int64) (day, error) {
	t, valid := pgtypes.CivilDate(year, month, date)
	if !valid {
		return 0, badFields()
	}
	return pgtypes.DayOf(t)
}

func makeDate(_ Scope, args []Value) (Value, error) {
	return civil(args[0].(int64), args[1].(int64), args[2].(int64))
}

func makeTime(_ Scope, args []Value) (Value, error) {
	hour, minute, seconds := args[0].(int64), args[1].(int64), args[2].(float64)
	micros := hour*pgtypes.Hour + minute*pgtypes.Minute + int64(math.RoundToEven(seconds*1e6))
	if hour < 0 || minute < 0 || minute > 59 || !(seconds >= 0 && seconds <= 60) || micros > pgtypes.DayLength {
		return nil, badFields()
	}
	return clock(micros), nil
}

func makeInstant(s Scope, args []Value) (Value, error) {
	date, err := makeDate(s, args)
	if err != nil {
		return nil, err
	}
	at, err := makeTime(s, args[3:])
	if err != nil {
		return nil, err
	}
	start, err := date.(day).Start()
	return (start + instant(at.(clock))).In(s.zoneOf(s.Returns)), err
}

func makeSpan(_ Scope, args []Value) (Value, error) {
	part := func(i int) int64 { return args[i].(int64) }
	seconds, err := scaleSpan(span{Micros: pgtypes.Second}, func(f float64) float64 { return f * args[6].(float64) })
	return newSpan(12*part(0)+part(1), 7*part(2)+part(3), part(4)*pgtypes.Hour+part(5)*pgtypes.Minute+seconds.Micros, err)
}

// IntervalArguments are the names of make_interval's arguments, each of which is 0 unless it is given.
var IntervalArguments = []string{"years", "months", "weeks", "days", "hours", "mins", "secs"}

func fromEpoch(seconds float64) (instant, error) {
	switch micros := math.RoundToEven((seconds - pgtypes.UnixEpoch) * 1e6); {
	case math.IsInf(seconds, 1):
		return pgtypes.LastInstant, nil
	case math.IsInf(seconds, -1):
		return pgtypes.FirstInstant, nil
	case math.Abs(micros) < math.MaxInt64:
		return pgtypes.InstantOf(instant(micros).Time())
	}
	return 0, pgtypes.OutOfRange(pgtypes.Timestamp)
}

func timeOf(when func(Scope) time.Time) Body {
	return func(s Scope, _ []Value) (Value, error) { return pgtypes.InstantOf(when(s)) }
}

func sleep(s Scope, args []Value) (Value, error) {
	const longest = 1e9
	select {
	case <-time.After(time.Duration(min(args[0].(float64), longest) * float64(time.Second))):
		return "", nil
	case <-s.Ctx.Done():
		return nil, s.Ctx.Err()
	}
}

func dateMakers() []Func {
	now, statement := timeOf(func(s Scope) time.Time { return s.TransactionStart }), timeOf(func(s Scope) time.Time { return s.StatementStart })
	return []Func{
		Scalar("now() timestamptz", now), Scalar("transaction_timestamp() timestamptz", now), Scalar("statement_timestamp() timestamptz", statement),
		Scalar("getdate() timestamp", statement),
		Scalar("clock_timestamp() timestamptz", timeOf(func(Scope) time.Time { return time.Now() })).Changing(),
		Scalar("pg_sleep(float8) void", sleep).Changing(),
		Scalar("make_date(int4, int4, int4) date", makeDate), Scalar("make_time(int4, int4, float8) time", makeTime),
		Scalar("make_timestamp(int4, int4, int4, int4, int4, float8) timestamp", makeInstant),
		Scalar("make_timestamptz(int4, int4, int4, int4, int4, float8) timestamptz", makeInstant),
		Scalar("make_interval(int4, int4, int4, int4, int4, int4, float8) interval", makeSpan),
		Scalar("to_timestamp(float8) timestamptz", try1(fromEpoch)),
	}
}
