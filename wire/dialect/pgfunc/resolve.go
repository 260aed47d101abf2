package pgfunc

import (
	"slices"

	"millrace/engine/change"
	"millrace/wire/dialect/pgtypes"
)

var ambiguous = change.Code{Number: change.NotSupported.Number, SQLState: "42725"}

// candidate is an overload with one declared type for each argument.
type candidate struct {
	f    *Func
	args []*pgtypes.Type
}

// resolve follows the steps of the chapter "Type Conversion" in PostgreSQL's manual.
func resolve(overloads []*Func, args, exact []*pgtypes.Type, description string) (*Call, error) {
	var candidates []candidate
	for _, f := range overloads {
		c := candidate{f, f.Args}
		if extra := len(args) - len(f.Args); f.Variadic && extra > 0 {
			c.args = slices.Concat(f.Args, slices.Repeat(f.Args[len(f.Args)-1:], extra))
		}
		if slices.Equal(c.args, exact) {
			return c.bind(args)
		}
		if c.accepts(args) {
			candidates = append(candidates, c)
		}
	}
	if len(candidates) == 0 {
		return nil, pgtypes.NoSuchFunction.Errorf("%s does not exist", description).Hintf("Cast the arguments to types that it takes.")
	}
	if candidates = narrow(candidates, args); len(candidates) != 1 {
		return nil, ambiguous.Errorf("%s is not unique", description).Hintf("Cast the arguments, to choose one.")
	}
	return candidates[0].bind(args)
}

func narrow(candidates []candidate, args []*pgtypes.Type) []candidate {
	candidates = most(candidates, args, func(declared, given *pgtypes.Type) bool { return declared == given })
	candidates = most(candidates, args, func(declared, given *pgtypes.Type) bool {
		return declared == given || declared.Preferred && declared.Category == given.Category
	})
	if len(candidates) == 1 || !slices.Contains(args, pgtypes.Unknown) {
		return candidates
	}
	if kept := byCategory(candidates, args); len(kept) > 0 {
		candidates = kept
	}
	known := slices.Compact(slices.DeleteFunc(slices.Clone(args), func(t *pgtypes.Type) bool { return t == pgtypes.Unknown }))
	if len(candidates) == 1 || len(known) != 1 {
		return candidates
	}
	assumed := slices.Repeat(known, len(args))
	return slices.DeleteFunc(candidates, func(c candidate) bool { return !c.accepts(assumed) })
}

// most keeps the candidates that match the most arguments of known type.
func most(candidates []candidate, args []*pgtypes.Type, matches func(declared, given *pgtypes.Type) bool) []candidate {
	var kept []candidate
	best := 0
	for _, c := range candidates {
		score := 0
		for i, given := range args {
			if given != pgtypes.Unknown && matches(c.args[i], given) {
				score++
			}
		}
		if score > best {
			best, kept = score, nil
		}
		if score == best {
			kept = append(kept, c)
		}
	}
	return kept
}

// byCategory takes each unknown argument for a string if any candidate does, or else for the category on which all agree.
func byCategory(candidates []candidate, args []*pgtypes.Type) []candidate {
	kept := slices.Clone(candidates)
	for i, given := range args {
		if given != pgtypes.Unknown {
			continue
		}
		category := candidates[0].args[i].Category
		if slices.ContainsFunc(candidates, func(c candidate) bool { return c.args[i].Category == pgtypes.StringCategory }) {
			category = pgtypes.StringCategory
		} else if slices.ContainsFunc(candidates, func(c candidate) bool { return c.args[i].Category != category }) {
			return nil
		}
		preferred := slices.ContainsFunc(candidates, func(c candidate) bool { return c.args[i].Category == category && c.args[i].Preferred })
		kept = slices.DeleteFunc(kept, func(c candidate) bool { return c.args[i].Category != category || preferred && !c.args[i].Preferred })
	}
	return kept
}

func (c candidate) accepts(args []*pgtypes.Type) bool {
	if len(args) != len(c.args) {
		return false
	}
	for i, declared := range c.args {
		if !polymorphic(declared) && !pgtypes.CanCast(args[i], declared, pgtypes.Implicit) {
			return false
		}
	}
	_, ok := c.infer(args)
	return ok
}

func polymorphic(t *pgtypes.Type) bool {
	switch t {
	case pgtypes.Any, pgtypes.AnyElement, pgtypes.AnyNonArray, pgtypes.AnyArray, pgtypes.AnyCompatible, pgtypes.AnyCompatibleArray:
		return true
	}
	return false
}

// inferred is what the polymorphic types stand for in one call. element and array are nil if only unknowns were given.
type inferred struct {
	element, array, compatible *pgtypes.Type
}

func (c candidate) infer(args []*pgtypes.Type) (found inferred, ok bool) {
	compatible := []*pgtypes.Type{pgtypes.Unknown}
	for i, declared := range c.args {
		given := args[i]
		if given == pgtypes.Unknown {
			continue
		}
		switch declared {
		case pgtypes.AnyArray:
			if !given.IsArray() || found.array != nil && found.array != given {
				return found, false
			}
			found.array, given = given, given.Element
			fallthrough
		case pgtypes.AnyElement, pgtypes.AnyNonArray:
			if found.element != nil && found.element != given || declared == pgtypes.AnyNonArray && given.IsArray() {
				return found, false
			}
			found.element = given
		case pgtypes.AnyCompatibleArray:
			if !given.IsArray() {
				return found, false
			}
			compatible = append(compatible, given.Element)
		case pgtypes.AnyCompatible:
			compatible = append(compatible, given)
		}
	}
	if found.array == nil && found.element != nil {
		found.array = found.element.Array
	}
	var err error
	found.compatible, err = pgtypes.Common("the arguments", compatible...)
	return found, err == nil
}

func (c candidate) bind(args []*pgtypes.Type) (*Call, error) {
	found, _ := c.infer(args)
	var err error
	actual := func(t *pgtypes.Type) *pgtypes.Type {
		switch t {
		case pgtypes.AnyElement, pgtypes.AnyNonArray:
			t = found.element
		case pgtypes.AnyArray:
			t = found.array
		case pgtypes.AnyCompatible:
			return found.compatible
		case pgtypes.AnyCompatibleArray:
			t, found.element = found.compatible.Array, found.compatible
		}
		if t == nil && found.element != nil {
			err = pgtypes.Unsupported("an array of more than one dimension")
		} else if t == nil {
			err = pgtypes.TypeMismatch.Errorf("%s cannot tell the type of its arguments", c.f.Name).Hintf("Cast one of them.")
		}
		return t
	}
	call := &Call{Func: c.f, Args: make([]*pgtypes.Type, len(args)), Returns: actual(c.f.Returns)}
	for i, declared := range c.args {
		switch {
		case declared != pgtypes.Any:
			call.Args[i] = actual(declared)
		case args[i] == pgtypes.Unknown && c.f.Name != "pg_typeof":
			call.Args[i] = pgtypes.Text
		default:
			call.Args[i] = args[i]
		}
	}
	for _, column := range c.f.Columns {
		call.Columns = append(call.Columns, pgtypes.Field{Name: column.Name, Type: actual(column.Type)})
	}
	if err != nil {
		return nil, err
	}
	return call, nil
}
