package expression

import "slices"

// term is a compiled part of an expression. Its value is nil for NULL, or of its kind's Go type.
type term struct {
	shape
	eval func(*Frame) (any, error)
	at   int
	// constant terms have the same value for every row, and need no frame to give it.
	constant bool
	// loose text may be stored as a number or a date without a CAST, as a quoted constant may.
	loose bool
	// uuid marks a column of UUIDs, which is text with one spelling for each value.
	uuid bool
}

func literal(s shape, v any) term {
	return term{shape: s, eval: func(*Frame) (any, error) { return v, nil }, constant: true}
}

func textLiteral(s string) term { return literal(textOf(len([]rune(s))), s) }

func intLiteral(n int64) term { return literal(aBigint, n) }

// computed returns a term that depends on nothing but args.
func computed(s shape, args []term, eval func(*Frame) (any, error)) term {
	return term{shape: s, eval: eval, constant: !slices.ContainsFunc(args, func(t term) bool { return !t.constant })}
}

// apply1 and the next two return terms that are NULL if any argument is.
func apply1[A, R any](s shape, a term, do func(A) (R, error)) term {
	return computed(s, []term{a}, func(f *Frame) (any, error) {
		x, err := a.eval(f)
		if x == nil || err != nil {
			return nil, err
		}
		return do(x.(A))
	})
}

func apply2[A, B, R any](s shape, a, b term, do func(A, B) (R, error)) term {
	return computed(s, []term{a, b}, func(f *Frame) (any, error) {
		x, err := a.eval(f)
		if err != nil {
			return nil, err
		}
		y, err := b.eval(f)
		if x == nil || y == nil || err != nil {
			return nil, err
		}
		return do(x.(A), y.(B))
	})
}

func apply(s shape, args []term, do func(*Frame, []any) (any, error)) term {
	return applyToNulls(s, args, func(f *Frame, values []any) (any, error) {
		for _, v := range values {
			if v == nil {
				return nil, nil
			}
		}
		return do(f, values)
	})
}

// applyToNulls calls do whatever the values are. It must not keep the slice.
func applyToNulls(s shape, args []term, do func(*Frame, []any) (any, error)) term {
	return computed(s, args, func(f *Frame) (any, error) {
		base, held := len(f.stack), 0
		for i := range args {
			v, err := args[i].eval(f)
			if err != nil {
				return nil, err
			}
			// One long column may be an argument. Many long results may not pile up.
			if text, ok := v.(string); ok && i > 0 {
				if held += len(text); held > maxResult {
					return nil, errTooLong
				}
			}
			f.stack = append(f.stack, v)
		}
		v, err := do(f, f.stack[base:])
		f.stack = f.stack[:base]
		return v, err
	})
}

// optional returns the argument at i, or otherwise if there are fewer.
func optional(args []term, i int, otherwise term) term {
	if i < len(args) {
		return args[i]
	}
	return otherwise
}
