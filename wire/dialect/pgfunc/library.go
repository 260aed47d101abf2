package pgfunc

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"millrace/wire/dialect/pgtypes"
)

// Library is a set of functions and operators. It does not change, and is safe for concurrent use.
type Library struct {
	overloads map[string][]*Func
}

// Builtin returns those that need no catalog and no session.
var Builtin = sync.OnceValue(func() *Library {
	return new(Library).With(slices.Concat(
		comparisons(), integers(), floats(), numerics(), texts(), quoting(), binaries(), matches(),
		dateArithmetic(), dateFields(), dateMakers(), formatting(), arrays(), series(), documents(), aggregates(),
	)...)
})

// With returns a library that also has funcs.
func (l *Library) With(funcs ...Func) *Library {
	overloads := map[string][]*Func{}
	maps.Copy(overloads, l.overloads)
	for _, f := range funcs {
		overloads[f.Name] = append(slices.Clip(overloads[f.Name]), &f)
	}
	return &Library{overloads}
}

// All returns every overload, in the order of their names.
func (l *Library) All() []*Func {
	var all []*Func
	for _, name := range slices.Sorted(maps.Keys(l.overloads)) {
		all = append(all, l.overloads[name]...)
	}
	return all
}

// Overloads returns those of one name, which are all aggregates, all set-returning or all scalar.
func (l *Library) Overloads(name string) []*Func { return l.overloads[name] }

// Function chooses an overload. A string literal, a NULL and a parameter with no type yet are pgtypes.Unknown.
// count(*) has no arguments.
func (l *Library) Function(name string, args ...*pgtypes.Type) (*Call, error) {
	overloads := l.overloads[name]
	if len(overloads) == 0 {
		return nil, pgtypes.Unsupported("the function " + name)
	}
	names := make([]string, len(args))
	for i, t := range args {
		names[i] = t.String()
	}
	return resolve(overloads, args, args, "function "+name+"("+strings.Join(names, ", ")+")")
}

// Operator chooses an overload. left is nil for a prefix operator.
func (l *Library) Operator(symbol string, left, right *pgtypes.Type) (*Call, error) {
	overloads := l.overloads[symbol]
	if len(overloads) == 0 {
		return nil, pgtypes.Unsupported("the operator " + symbol)
	}
	if left == nil {
		args := []*pgtypes.Type{right}
		return resolve(overloads, args, args, "operator "+symbol+" "+right.String())
	}
	// An unknown operand is first taken for the other's type.
	exact := []*pgtypes.Type{left, right}
	if left == pgtypes.Unknown {
		exact[0] = right
	} else if right == pgtypes.Unknown {
		exact[1] = left
	}
	return resolve(overloads, []*pgtypes.Type{left, right}, exact, "operator "+left.String()+" "+symbol+" "+right.String())
}
