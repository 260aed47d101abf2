package pgfunc

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/cockroachdb/apd/v3"

	"millrace/wire/dialect/pgtypes"
)

// Aggregates see their rows in the order of the scan, on which a sum of floats depends, as in PostgreSQL.

type counter int64

func (c *counter) Add([]Value) error {
	*c++
	return nil
}

func (c *counter) Result() (Value, error) { return int64(*c), nil }

// fold keeps one value, which starts as the first.
type fold struct {
	Scope
	step  Body
	state [2]Value
	count int64
	// finish is nil if the state is the result.
	finish func(total Value, count int64) (Value, error)
}

func (f *fold) Add(args []Value) (err error) {
	if f.state[1], err = pgtypes.Cast(f.Env, args[0], f.Args[0], f.Returns); f.count == 0 {
		f.state[0] = f.state[1]
	} else if err == nil {
		f.state[0], err = f.step(f.Scope, f.state[:])
	}
	f.count++
	return err
}

func (f *fold) Result() (Value, error) {
	if f.finish == nil || f.count == 0 {
		return f.state[0], nil
	}
	return f.finish(f.state[0], f.count)
}

func folding(types, signature string, step Body, finish func(Value, int64) (Value, error)) (funcs []Func) {
	for name := range strings.FieldsSeq(types) {
		funcs = append(funcs, aggregate(strings.ReplaceAll(signature, "T", name), func(s Scope) Accumulator {
			return &fold{Scope: s, step: step, finish: finish}
		}))
	}
	return funcs
}

// extreme is min, with a direction of -1, or max. Of equal values it keeps the last, as PostgreSQL does.
func extreme(direction int) Body {
	return func(s Scope, args []Value) (Value, error) {
		if s.Returns.Compare(args[0], args[1])*direction > 0 {
			return args[0], nil
		}
		return args[1], nil
	}
}

// gatherer keeps every argument of every row, in one list.
type gatherer struct {
	Scope
	values []Value
	size   int64
	finish Body
}

func (g *gatherer) Add(args []Value) error {
	g.values = append(g.values, args...)
	if text, ok := args[0].(string); ok {
		g.size += int64(len(text))
	}
	return cmp.Or(pgtypes.CheckItems(int64(len(g.values)/len(args))), pgtypes.CheckBytes(g.size))
}

func (g *gatherer) Result() (Value, error) {
	if g.values == nil {
		return nil, nil
	}
	return g.finish(g.Scope, slices.Clip(g.values))
}

func gathering(signature string, finish Body) Func {
	return aggregate(signature, func(s Scope) Accumulator { return &gatherer{Scope: s, finish: finish} })
}

func stringAgg(_ Scope, pairs []Value) (Value, error) {
	var text strings.Builder
	started := false
	for pair := range slices.Chunk(pairs, 2) {
		if separator, _ := pair[1].(string); pair[0] != nil && started {
			text.WriteString(separator)
		}
		if item, ok := pair[0].(string); ok {
			text.WriteString(item)
			started = true
		}
		if err := pgtypes.CheckBytes(int64(text.Len())); err != nil {
			return nil, err
		}
	}
	if !started {
		return nil, nil
	}
	return text.String(), nil
}

// spread is a variance, of a sample or a population, or its root.
type spread struct {
	sample, root bool
	count        int64
}

func (s spread) divisor() int64 {
	if s.sample {
		return s.count - 1
	}
	return s.count
}

// floatSpread follows Youngs and Cramer's method, whose rounding PostgreSQL's answer has.
type floatSpread struct {
	spread
	sum, squares float64
}

func (f *floatSpread) Add(args []Value) error {
	x := args[0].(float64)
	f.count, f.sum = f.count+1, f.sum+x
	if n := float64(f.count); math.IsInf(x, 0) || math.IsNaN(x) {
		f.squares = math.NaN()
	} else if gap := float64(x*n) - f.sum; f.count > 1 {
		f.squares += gap * gap / (n * (n - 1))
	}
	if math.IsInf(f.squares, 0) {
		return pgtypes.OutOfRange(pgtypes.Float8)
	}
	return nil
}

func (f *floatSpread) Result() (Value, error) {
	switch variance := f.squares / float64(f.divisor()); {
	case f.divisor() < 1:
		return nil, nil
	case f.root:
		return math.Sqrt(variance), nil
	default:
		return variance, nil
	}
}

type exactSpread struct {
	spread
	Scope
	sum, squares apd.Decimal
}

func (e *exactSpread) Add(args []Value) error {
	v, _ := pgtypes.Cast(e.Env, args[0], e.Args[0], pgtypes.Numeric)
	x, steps := v.(decimal), apd.MakeErrDecimal(&exact)
	steps.Add(&e.sum, &e.sum, x)
	steps.Add(&e.squares, &e.squares, steps.Mul(new(apd.Decimal), x, x))
	e.count++
	return steps.Err()
}

func (e *exactSpread) Result() (Value, error) {
	var excess, square apd.Decimal
	steps := apd.MakeErrDecimal(&exact)
	steps.Sub(&excess, steps.Mul(&excess, &e.squares, apd.New(e.count, 0)), steps.Mul(&square, &e.sum, &e.sum))
	switch {
	case e.divisor() < 1 || steps.Err() != nil:
		return nil, steps.Err()
	case excess.Form != apd.Finite:
		return pgtypes.NaN, nil
	case excess.Sign() <= 0:
		return new(apd.Decimal), nil
	}
	variance, err := divideNumeric(&excess, apd.New(e.count*e.divisor(), 0))
	if err != nil || !e.root {
		return variance, err
	}
	return rootTo(variance, scaleOf(variance))
}

// percentile takes a fraction and a value for each row, in order.
func percentile(pick func(sorted []Value, fraction float64) Value) Body {
	return func(_ Scope, pairs []Value) (Value, error) {
		fraction := pairs[0].(float64)
		if !(fraction >= 0 && fraction <= 1) {
			return nil, pgtypes.InvalidAs("22003", "percentile value %v is not between 0 and 1", fraction)
		}
		var sorted []Value
		for pair := range slices.Chunk(pairs, 2) {
			sorted = append(sorted, pair[1])
		}
		return pick(sorted, fraction), nil
	}
}

func mode(s Scope, sorted []Value) (best Value, _ error) {
	longest, start := 0, 0
	for i, v := range sorted {
		if s.Returns.Compare(v, sorted[start]) != 0 {
			start = i
		}
		if i-start >= longest {
			best, longest = sorted[start], i-start+1
		}
	}
	return best, nil
}

func withinGroup(signature string, finish Body) Func {
	f := gathering(signature, finish)
	f.WithinGroup = true
	return f
}

func aggregates() []Func {
	const sortable = "int2 int4 int8 oid float4 float8 numeric text bpchar bytea date time timestamp timestamptz interval anyarray"
	counting := func(Scope) Accumulator { return new(counter) }
	and, or := of2(func(a, b bool) bool { return a && b }), of2(func(a, b bool) bool { return a || b })
	funcs := slices.Concat(
		folding(sortable, "min(T) T", extreme(-1), nil), folding(sortable, "max(T) T", extreme(1), nil),
		folding("int2 int4", "sum(T) int8", checked(addInt), nil), folding("int8 numeric", "sum(T) numeric", try2(addNumeric), nil),
		folding(floatTypes, "sum(T) T", floatOperators["+"], nil), folding("interval", "sum(T) T", try2(addSpans), nil),
		folding(integerTypes+" numeric", "avg(T) numeric", try2(addNumeric), func(total Value, n int64) (Value, error) {
			return divideNumeric(total.(decimal), apd.New(n, 0))
		}),
		folding(floatTypes, "avg(T) float8", floatOperators["+"], func(total Value, n int64) (Value, error) { return total.(float64) / float64(n), nil }),
		folding("interval", "avg(T) T", try2(addSpans), func(total Value, n int64) (Value, error) { return divideSpan(total.(span), float64(n)) }),
		folding("bool", "bool_and(T) T", and, nil), folding("bool", "every(T) T", and, nil), folding("bool", "bool_or(T) T", or, nil),
		folding(integerTypes, "bit_and(T) T", of2(func(a, b int64) int64 { return a & b }), nil),
		folding(integerTypes, "bit_or(T) T", of2(func(a, b int64) int64 { return a | b }), nil),
		[]Func{
			aggregate("count() int8", counting), aggregate("count(any) int8", counting),
			gathering("array_agg(anynonarray) anyarray", func(_ Scope, items []Value) (Value, error) { return pgtypes.NewArray(items...), nil }).OnNull(),
			gathering("string_agg(text, text) text", stringAgg).OnNull(),
			withinGroup("mode(anyelement) anyelement", mode),
			withinGroup("percentile_disc(float8, anyelement) anyelement", percentile(func(sorted []Value, fraction float64) Value {
				return sorted[max(int(math.Ceil(fraction*float64(len(sorted))))-1, 0)]
			})),
			withinGroup("percentile_cont(float8, float8) float8", percentile(func(sorted []Value, fraction float64) Value {
				place, part := math.Modf(fraction * float64(len(sorted)-1))
				if low := sorted[int(place)].(float64); part > 0 {
					return low + float64(part*(sorted[int(place)+1].(float64)-low))
				}
				return sorted[int(place)]
			})),
		},
	)
	for name, kind := range map[string]spread{
		"var_pop": {}, "var_samp": {sample: true}, "variance": {sample: true},
		"stddev_pop": {root: true}, "stddev_samp": {sample: true, root: true}, "stddev": {sample: true, root: true},
	} {
		for t := range strings.FieldsSeq(floatTypes) {
			funcs = append(funcs, aggregate(name+"("+t+") float8", func(Scope) Accumulator { return &floatSpread{spread: kind} }))
		}
		for t := range strings.FieldsSeq(integerTypes + " numeric") {
			funcs = append(funcs, aggregate(name+"("+t+") numeric", func(s Scope) Accumulator { return &exactSpread{spread: kind, Scope: s} }))
		}
	}
	return funcs
}
