package pgfunc

import (
	"cmp"

	"github.com/cockroachdb/apd/v3"

	"millrace/wire/dialect/pgtypes"
)

// count yields values until they pass last, in the direction of the step's sign.
func count[V Value](first, last V, sign int, compare func(a, b V) int, next func(V) (V, error), yield func(Value) bool) (err error) {
	if sign == 0 {
		return pgtypes.Invalid("step size cannot equal zero")
	}
	for v := first; err == nil && compare(v, last) != sign && yield(v); {
		v, err = next(v)
	}
	return err
}

func integerSeries(_ Scope, args []Value, yield func(Value) bool) error {
	step, overflowed := optional(args, 2, int64(1)), false
	err := count(args[0].(int64), args[1].(int64), cmp.Compare(step, 0), cmp.Compare[int64], func(n int64) (int64, error) {
		n, err := addInt(n, step)
		overflowed = err != nil
		return n, err
	}, yield)
	if overflowed { // which is past any last value
		return nil
	}
	return err
}

func numericSeries(_ Scope, args []Value, yield func(Value) bool) error {
	first, last, step := args[0].(decimal), args[1].(decimal), optional(args, 2, apd.New(1, 0))
	if first.Form != apd.Finite || last.Form != apd.Finite || step.Form != apd.Finite {
		return pgtypes.Invalid("a series needs finite numbers")
	}
	return count(first, last, step.Sign(), (*apd.Decimal).Cmp, func(d decimal) (decimal, error) { return addNumeric(d, step) }, yield)
}

func instantSeries(s Scope, args []Value, yield func(Value) bool) error {
	step := args[2].(span)
	next := func(at instant) (instant, error) { return advance(at, step, s.zoneOf(s.Returns)) }
	return count(args[0].(instant), args[1].(instant), pgtypes.Interval.Compare(step, span{}), cmp.Compare[instant], next, yield)
}

func series() []Func {
	return []Func{
		Set("generate_series(int4, int4) int4", integerSeries), Set("generate_series(int4, int4, int4) int4", integerSeries),
		Set("generate_series(int8, int8) int8", integerSeries), Set("generate_series(int8, int8, int8) int8", integerSeries),
		Set("generate_series(numeric, numeric) numeric", numericSeries), Set("generate_series(numeric, numeric, numeric) numeric", numericSeries),
		Set("generate_series(timestamp, timestamp, interval) timestamp", instantSeries),
		Set("generate_series(timestamptz, timestamptz, interval) timestamptz", instantSeries),
	}
}
