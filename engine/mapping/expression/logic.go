package expression

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql/types"
)

func logicFunctions() map[string]function {
	constant := func(s shape, v any) function { return takes(func(*compiler, []term) term { return literal(s, v) }) }
	return map[string]function{
		"NULL": constant(shape{}, nil), "TRUE": constant(aBool, true), "FALSE": constant(aBool, false),
		"AND": takes(connective(false), boolKind, boolKind),
		"OR":  takes(connective(true), boolKind, boolKind),
		"NOT": takes(func(_ *compiler, args []term) term {
			return apply1(aBool, args[0], func(b bool) (bool, error) { return !b, nil })
		}, boolKind),
		"IS NULL": takes(is(nil), anyKind), "IS TRUE": takes(is(true), boolKind), "IS FALSE": takes(is(false), boolKind),

		"=":       comparison(func(order int) bool { return order == 0 }),
		"<>,!=":   comparison(func(order int) bool { return order != 0 }),
		"<":       comparison(func(order int) bool { return order < 0 }),
		"<=":      comparison(func(order int) bool { return order <= 0 }),
		">":       comparison(func(order int) bool { return order > 0 }),
		">=":      comparison(func(order int) bool { return order >= 0 }),
		"<=>":     takes(notDistinct, anyKind, anyKind),
		"IN":      takes(in, anyKind, anyKind).orMore(),
		"BETWEEN": takes(between, anyKind, anyKind, anyKind),

		"CASE":       takes(searchedCase, anyKind).orMore(),
		"CASE OF":    takes(simpleCase, anyKind).orMore(),
		"IF,IIF,%IF": takes(searchedCase, anyKind, anyKind, anyKind),
		"COALESCE":   takes(coalesce, anyKind).orMore(),
		"IFNULL,NVL": takes(coalesce, anyKind, anyKind),
		"NULLIF":     takes(nullIf, anyKind, anyKind),
		"LEAST":      takes(extreme(-1), anyKind).orMore(),
		"GREATEST":   takes(extreme(1), anyKind).orMore(),
	}
}

// compare orders two values of one kind. NaN is the greatest number, as in PostgreSQL.
func compare(a, b any) int {
	switch a := a.(type) {
	case string:
		return cmp.Compare(a, b.(string))
	case int64:
		return cmp.Compare(a, b.(int64))
	case *apd.Decimal:
		b := b.(*apd.Decimal)
		if a.Form == apd.NaN || b.Form == apd.NaN {
			return cmp.Compare(a.Form, b.Form)
		}
		return a.Cmp(b)
	case float64:
		return cmp.Compare(-b.(float64), -a)
	case time.Time:
		return a.Compare(b.(time.Time))
	case types.Timespan:
		return cmp.Compare(a, b.(types.Timespan))
	case []byte:
		return bytes.Compare(a, b.([]byte))
	}
	switch {
	case a == b:
		return 0
	case a.(bool):
		return 1
	}
	return -1
}

func equal(a, b any) bool { return a != nil && b != nil && compare(a, b) == 0 }

// connective builds AND or OR: decisive is the value that settles it without the other side.
func connective(decisive bool) builder {
	return func(_ *compiler, args []term) term {
		return computed(aBool, args, func(f *Frame) (any, error) {
			a, err := args[0].eval(f)
			if err != nil || a == decisive {
				return a, err
			}
			b, err := args[1].eval(f)
			if err != nil || b == decisive || a != nil {
				return b, err
			}
			return nil, nil
		})
	}
}

func is(wanted any) builder {
	return func(_ *compiler, args []term) term {
		return applyToNulls(aBool, args, func(_ *Frame, values []any) (any, error) { return values[0] == wanted, nil })
	}
}

func comparison(holds func(order int) bool) function {
	return takes(func(c *compiler, args []term) term {
		args, _ = c.unify(args, true)
		return apply2(aBool, args[0], args[1], func(a, b any) (bool, error) { return holds(compare(a, b)), nil })
	}, anyKind, anyKind)
}

func notDistinct(c *compiler, args []term) term {
	args, _ = c.unify(args, true)
	return applyToNulls(aBool, args, func(_ *Frame, v []any) (any, error) { return v[0] == nil && v[1] == nil || equal(v[0], v[1]), nil })
}

func in(c *compiler, args []term) term {
	args, _ = c.unify(args, true)
	return applyToNulls(aBool, args, func(_ *Frame, v []any) (any, error) {
		switch {
		case slices.ContainsFunc(v[1:], func(item any) bool { return equal(v[0], item) }):
			return true, nil
		case slices.Contains(v, nil):
			return nil, nil
		}
		return false, nil
	})
}

func between(c *compiler, args []term) term {
	args, _ = c.unify(args, true)
	return applyToNulls(aBool, args, func(_ *Frame, v []any) (any, error) {
		switch {
		case v[0] != nil && (v[1] != nil && compare(v[0], v[1]) < 0 || v[2] != nil && compare(v[0], v[2]) > 0):
			return false, nil
		case slices.Contains(v, nil):
			return nil, nil
		}
		return true, nil
	})
}

// branches splits WHEN and THEN pairs. The last result is the ELSE.
func branches(args []term) (tests, results []term) {
	for ; len(args) > 1; args = args[2:] {
		tests, results = append(tests, args[0]), append(results, args[1])
	}
	return tests, append(results, args[0])
}

func searchedCase(c *compiler, args []term) term {
	tests, results := branches(args)
	for i, t := range tests {
		tests[i] = c.argument(t, boolKind)
	}
	return c.choose(literal(aBool, true), tests, results)
}

func simpleCase(c *compiler, args []term) term {
	tests, results := branches(args[1:])
	tests, _ = c.unify(slices.Concat(args[:1], tests), true)
	return c.choose(tests[0], tests[1:], results)
}

// choose evaluates only the result of the first test that equals subject.
func (c *compiler) choose(subject term, tests, results []term) term {
	results, s := c.unify(results, false)
	return computed(s, slices.Concat([]term{subject}, tests, results), func(f *Frame) (any, error) {
		wanted, err := subject.eval(f)
		if err != nil {
			return nil, err
		}
		for i := range tests {
			v, err := tests[i].eval(f)
			if err != nil {
				return nil, err
			}
			if equal(wanted, v) {
				return results[i].eval(f)
			}
		}
		return results[len(tests)].eval(f)
	})
}

func coalesce(c *compiler, args []term) term {
	args, s := c.unify(args, false)
	return computed(s, args, func(f *Frame) (any, error) {
		for i := range args {
			if v, err := args[i].eval(f); v != nil || err != nil {
				return v, err
			}
		}
		return nil, nil
	})
}

// nullIf compares in the common kind, and gives its first argument as it was.
func nullIf(c *compiler, args []term) term {
	first := args[0]
	if !first.constant { // its value is on the stack while the two are compared
		args[0].eval = func(f *Frame) (any, error) { return f.stack[len(f.stack)-1], nil }
	}
	pair, _ := c.unify(args, true)
	return applyToNulls(first.shape, []term{first, pair[1]}, func(f *Frame, v []any) (any, error) {
		f.stack = append(f.stack, v[0])
		converted, err := pair[0].eval(f)
		if err != nil || equal(converted, v[1]) {
			return nil, err
		}
		return v[0], nil
	})
}

// extreme passes over NULLs, as PostgreSQL and SQL Server do.
func extreme(direction int) builder {
	return func(c *compiler, args []term) term {
		args, s := c.unify(args, true)
		return applyToNulls(s, args, func(_ *Frame, values []any) (best any, _ error) {
			for _, v := range values {
				if v != nil && (best == nil || compare(v, best) == direction) {
					best = v
				}
			}
			return best, nil
		})
	}
}
