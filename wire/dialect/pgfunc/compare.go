package pgfunc

import "millrace/wire/dialect/pgtypes"

type pattern struct{}

func comparisons() []Func {
	var funcs []Func
	for _, t := range []*pgtypes.Type{pgtypes.Int4, pgtypes.Int8, pgtypes.Text} {
		funcs = append(funcs, Func{Name: "=", Args: []*pgtypes.Type{t, t}, Returns: pgtypes.Bool, Scalar: func(_ Scope, args []Value) (Value, error) {
			return t.Compare(args[0], args[1]) == 0, nil
		}})
	}
	return funcs
}
