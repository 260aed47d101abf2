package pgfunc

import "slices"

// Comparisons says, for each comparison operator, whether it holds of an order: below, at or above zero.
var Comparisons = map[string]func(order int) bool{
	"=":  func(order int) bool { return order == 0 },
	"<>": func(order int) bool { return order != 0 },
	"<":  func(order int) bool { return order < 0 },
	"<=": func(order int) bool { return order <= 0 },
	">":  func(order int) bool { return order > 0 },
	">=": func(order int) bool { return order >= 0 },
}

const orderedTypes = "bool bytea char name int2 int4 int8 oid float4 float8 numeric text bpchar date time timestamp timestamptz interval uuid jsonb anyarray record"

func comparisons() (funcs []Func) {
	for symbol, holds := range Comparisons {
		body := func(s Scope, args []Value) (Value, error) { return holds(s.Args[0].Compare(args[0], args[1])), nil }
		funcs = slices.Concat(funcs, family(orderedTypes, symbol+"(T, T) bool", body), mixedFloats(symbol, "bool", body))
	}
	return append(funcs,
		Scalar("num_nulls(any...) int4", func(_ Scope, args []Value) (Value, error) { return int64(len(args) - len(present(args))), nil }).OnNull(),
		Scalar("num_nonnulls(any...) int4", func(_ Scope, args []Value) (Value, error) { return int64(len(present(args))), nil }).OnNull(),
		Scalar("pg_typeof(any) regtype", func(s Scope, _ []Value) (Value, error) { return int64(s.Args[0].OID), nil }).OnNull(),
	)
}

// mixedFloats are the overloads that make an integer or a numeric meet a real in double precision.
func mixedFloats(symbol, result string, body Body) []Func {
	return []Func{Scalar(symbol+"(float4, float8) "+result, body), Scalar(symbol+"(float8, float4) "+result, body)}
}

func present(values []Value) []Value {
	return slices.DeleteFunc(slices.Clone(values), func(v Value) bool { return v == nil })
}
