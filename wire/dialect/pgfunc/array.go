package pgfunc

import (
	"fmt"
	"slices"
	"strings"

	"millrace/wire/dialect/pgtypes"
)

type array = pgtypes.Array

// bounds returns the first and last subscripts of a dimension, if the array has it.
func bounds(a array, dimension int64) (lower, upper int64, ok bool) {
	lengths := a.Dimensions()
	if dimension < 1 || dimension > int64(len(lengths)) {
		return 0, 0, false
	}
	return int64(a.Lower), int64(a.Lower) + int64(lengths[dimension-1]) - 1, true
}

func ofBounds(pick func(lower, upper int64) int64) Body {
	return of2(func(a array, dimension int64) Value {
		if lower, upper, ok := bounds(a, dimension); ok {
			return pick(lower, upper)
		}
		return nil
	})
}

func dimensions(a array) Value {
	text := ""
	for _, length := range a.Dimensions() {
		text += fmt.Sprintf("[%d:%d]", a.Lower, int(a.Lower)+length-1)
	}
	if text == "" {
		return nil
	}
	return text
}

// flat is the body of a function that takes arrays of one dimension only.
func flat(body Body) Body {
	return func(s Scope, args []Value) (Value, error) {
		for _, arg := range args {
			if a, ok := arg.(array); ok && a.Lengths != nil {
				return nil, pgtypes.Unsupported(s.Func.Name + " of an array of more than one dimension")
			}
		}
		return body(s, args)
	}
}

// concatArrays takes an array or an item on each side. A NULL array counts as empty.
func concatArrays(s Scope, args []Value) (Value, error) {
	result := pgtypes.NewArray()
	for i, arg := range args {
		if a, ok := arg.(array); ok {
			if len(a.Items) > 0 && (len(result.Items) == 0 || !s.Args[0].IsArray()) {
				result.Lower = a.Lower
			}
			result.Items = append(result.Items, a.Items...)
		} else if !s.Args[i].IsArray() {
			result.Items = append(result.Items, arg)
		}
	}
	if args[0] == nil && args[1] == nil && s.Args[0] == s.Args[1] {
		return nil, nil
	}
	return result, pgtypes.CheckItems(int64(len(result.Items)))
}

// equalTo finds the items that are not distinct from a value.
func (s Scope) equalTo(v Value) func(Value) bool {
	return func(item Value) bool { return s.Args[0].Element.Compare(item, v) == 0 }
}

func (s Scope) holds(a array) func(Value) bool {
	return func(item Value) bool { return item != nil && slices.ContainsFunc(a.Items, s.equalTo(item)) }
}

func containsAll(s Scope, args []Value) (Value, error) {
	held := s.holds(args[0].(array))
	return !slices.ContainsFunc(args[1].(array).Items, func(item Value) bool { return !held(item) }), nil
}

// searching is the body of a function of an array that is not NULL, and an item that may be.
func searching(f func(a array, matches func(Value) bool, args []Value) Value) Body {
	return flat(func(s Scope, args []Value) (Value, error) {
		if args[0] == nil {
			return nil, nil
		}
		a := args[0].(array)
		a.Items = slices.Clone(a.Items)
		return f(a, s.equalTo(args[1]), args), nil
	})
}

func arrayToString(s Scope, args []Value) (Value, error) {
	if args[0] == nil || args[1] == nil {
		return nil, nil
	}
	items := slices.Clone(args[0].(array).Items)
	for i, item := range items {
		if item == nil && len(args) == 3 {
			items[i] = args[2]
		}
	}
	return join(s.Env, args[1].(string), items, func(int) *pgtypes.Type { return s.Args[0].Element })
}

func stringToArray(_ Scope, args []Value) (Value, error) {
	text, given := args[0].(string)
	if !given {
		return nil, nil
	}
	separator, _ := args[1].(string)
	if err := pgtypes.CheckItems(int64(strings.Count(text, separator))); err != nil && args[1] != "" {
		return nil, err
	}
	parts := []string{text}
	if args[1] != "" {
		parts = strings.Split(text, separator)
	}
	var items []Value
	for i := 0; text != "" && i < len(parts); i++ {
		if items = append(items, parts[i]); len(args) == 3 && args[2] == parts[i] {
			items[i] = nil
		}
	}
	return pgtypes.NewArray(items...), nil
}

// itemsOf returns as rows what a body returns as an array.
func itemsOf(body Body) func(Scope, []Value, func(Value) bool) error {
	return func(s Scope, args []Value, yield func(Value) bool) error {
		result, err := body(s, args)
		if a, ok := result.(array); ok && err == nil {
			slices.Values(a.Items)(yield)
		}
		return err
	}
}

func arrays() []Func {
	const list, item = "anycompatiblearray", "anycompatible"
	joining := func(name, first, second string) Func {
		return Scalar(name+"("+first+", "+second+") "+list, flat(concatArrays)).OnNull()
	}
	return []Func{
		joining("||", list, list), joining("||", list, item), joining("||", item, list),
		joining("array_cat", list, list), joining("array_append", list, item), joining("array_prepend", item, list),
		Scalar("array_lower(anyarray, int4) int4", ofBounds(func(lower, _ int64) int64 { return lower })),
		Scalar("array_upper(anyarray, int4) int4", ofBounds(func(_, upper int64) int64 { return upper })),
		Scalar("array_length(anyarray, int4) int4", ofBounds(func(lower, upper int64) int64 { return upper - lower + 1 })),
		Scalar("cardinality(anyarray) int4", Of1(func(a array) int64 { return int64(len(a.Items)) })),
		Scalar("array_dims(anyarray) text", Of1(dimensions)),
		Scalar("@>(anyarray, anyarray) bool", containsAll), Scalar("<@(anyarray, anyarray) bool", swapped(containsAll)),
		Scalar("&&(anyarray, anyarray) bool", func(s Scope, args []Value) (Value, error) {
			return slices.ContainsFunc(args[0].(array).Items, s.holds(args[1].(array))), nil
		}),
		Scalar("array_position("+list+", "+item+") int4", searching(func(a array, matches func(Value) bool, _ []Value) Value {
			if at := slices.IndexFunc(a.Items, matches); at >= 0 {
				return int64(at) + int64(a.Lower)
			}
			return nil
		})).OnNull(),
		Scalar("array_remove("+list+", "+item+") "+list, searching(func(a array, matches func(Value) bool, _ []Value) Value {
			a.Items = slices.DeleteFunc(a.Items, matches)
			return a
		})).OnNull(),
		Scalar("array_replace("+list+", "+item+", "+item+") "+list, searching(func(a array, matches func(Value) bool, args []Value) Value {
			for i, old := range a.Items {
				if matches(old) {
					a.Items[i] = args[2]
				}
			}
			return a
		})).OnNull(),
		Scalar("array_to_string(anyarray, text) text", arrayToString), Scalar("array_to_string(anyarray, text, text) text", arrayToString).OnNull(),
		Scalar("string_to_array(text, text) _text", stringToArray).OnNull(), Scalar("string_to_array(text, text, text) _text", stringToArray).OnNull(),
		Set("string_to_table(text, text) text", itemsOf(stringToArray)).OnNull(),
		Set("unnest(anyarray) anyelement", itemsOf(identity)),
		Set("generate_subscripts(anyarray, int4) int4", func(s Scope, args []Value, yield func(Value) bool) error {
			if lower, upper, ok := bounds(args[0].(array), args[1].(int64)); ok {
				return integerSeries(s, []Value{lower, upper}, yield)
			}
			return nil
		}),
		Set("information_schema._pg_expandarray(anyarray) (x anyelement, n int4)", func(s Scope, args []Value, yield func(Value) bool) error {
			for i, item := range args[0].(array).Items {
				if !yield(s.Record(item, int64(i+1))) {
					break
				}
			}
			return nil
		}),
	}
}
