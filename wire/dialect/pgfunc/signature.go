package pgfunc

import (
	"strings"

	"millrace/wire/dialect/pgtypes"
)

// Body is the code of a scalar function.
type Body = func(s Scope, args []Value) (Value, error)

// declare reads a signature such as "lpad(text, int4) text", "concat(any...) text" or "json_each(json) (key text, value json)".
func declare(signature string) Func {
	name, rest, _ := strings.Cut(signature, "(")
	args, result, _ := strings.Cut(rest, ") ")
	f := Func{Name: name}
	args, f.Variadic = strings.CutSuffix(args, "...")
	for arg := range strings.FieldsSeq(strings.ReplaceAll(args, ",", " ")) {
		f.Args = append(f.Args, typeNamed(arg))
	}
	columns, named := strings.CutPrefix(result, "(")
	if !named {
		f.Returns = typeNamed(result)
		return f
	}
	f.Columns, f.Returns = Fields(strings.TrimSuffix(columns, ")")), pgtypes.Record
	if len(f.Columns) == 1 {
		f.Returns = f.Columns[0].Type
	}
	return f
}

// Fields reads a list such as "oid oid, relname name".
func Fields(list string) (fields []pgtypes.Field) {
	for field := range strings.SplitSeq(list, ",") {
		words := strings.Fields(field)
		fields = append(fields, pgtypes.Field{Name: words[0], Type: typeNamed(words[1])})
	}
	return fields
}

func typeNamed(name string) *pgtypes.Type {
	t := pgtypes.ByName(name)
	if t == nil {
		panic("no type " + name)
	}
	return t
}

// Scalar defines a function or an operator.
func Scalar(signature string, body Body) Func {
	f := declare(signature)
	f.Scalar = body
	return f
}

// Set defines a set-returning function. Its body stops when yield reports false.
func Set(signature string, body func(s Scope, args []Value, yield func(Value) bool) error) Func {
	f := declare(signature)
	f.Set = func(s Scope, args []Value) Rows {
		return func(yield func(Value, error) bool) {
			if err := body(s, args, func(v Value) bool { return yield(v, nil) }); err != nil {
				yield(nil, err)
			}
		}
	}
	return f
}

func aggregate(signature string, start func(Scope) Accumulator) Func {
	f := declare(signature)
	f.Aggregate = start
	return f
}

// OnNull has the function called with NULL arguments too.
func (f Func) OnNull() Func {
	f.TakesNull = true
	return f
}

// Changing marks a function as volatile.
func (f Func) Changing() Func {
	f.Volatile = true
	return f
}

// family defines a function for each of some types, for which T stands in the signature.
func family(types, signature string, body Body) (funcs []Func) {
	for name := range strings.FieldsSeq(types) {
		funcs = append(funcs, Scalar(strings.ReplaceAll(signature, "T", name), body))
	}
	return funcs
}

// Of1 makes a Body of a function that cannot fail.
func Of1[A, R Value](f func(A) R) Body {
	return func(_ Scope, args []Value) (Value, error) { return f(args[0].(A)), nil }
}

func of2[A, B, R Value](f func(A, B) R) Body {
	return func(_ Scope, args []Value) (Value, error) { return f(args[0].(A), args[1].(B)), nil }
}

func try1[A, R Value](f func(A) (R, error)) Body {
	return func(_ Scope, args []Value) (Value, error) { return f(args[0].(A)) }
}

func try2[A, B, R Value](f func(A, B) (R, error)) Body {
	return func(_ Scope, args []Value) (Value, error) { return f(args[0].(A), args[1].(B)) }
}

// swapped is the body of an operator whose operands are the other way round.
func swapped(body Body) Body {
	return func(s Scope, args []Value) (Value, error) { return body(s, []Value{args[1], args[0]}) }
}

// optional returns an argument that a call may leave out.
func optional[A Value](args []Value, i int, otherwise A) A {
	if i < len(args) {
		return args[i].(A)
	}
	return otherwise
}
