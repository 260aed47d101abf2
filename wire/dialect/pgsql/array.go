package pgsql

import (
	"math"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"millrace/wire/dialect/pgtypes"
)

func arrayType(element *pgtypes.Type) pgtypes.Column {
	refuseIf(element.Array == nil, "an array of "+element.String())
	return element.Array.Column()
}

// array is ARRAY[…]. element is the type that a cast gives its items, or nil.
func (s *scope) array(n *pg.A_ArrayExpr, element *pgtypes.Type) *expr {
	var items []*expr
	for _, node := range n.GetElements() {
		if nested := node.GetAArrayExpr(); nested != nil {
			items = append(items, s.array(nested, element))
		} else if item := s.expr(node); element == nil || item.Of.IsArray() {
			items = append(items, item)
		} else {
			items = append(items, s.cast(item, element.Column(), pgtypes.Explicit))
		}
	}
	switch {
	case len(items) > 0:
		element = s.meet("ARRAY", items).Of
	case element == nil:
		fail(pgtypes.TypeMismatch.Errorf("cannot determine the type of an empty array").Hintf("Cast it, as in ARRAY[]::integer[]."))
	}
	if element.IsArray() {
		return s.node("array", element.Column(), func() Value { return stack(evalAll(items)) }, items...)
	}
	return s.arrayOf(element, items)
}

func (b *binder) arrayOf(element *pgtypes.Type, items []*expr) *expr {
	return b.node("array", arrayType(element), func() Value { return pgtypes.NewArray(evalAll(items)...) }, items...)
}

// stack makes arrays of one shape into one with a dimension more.
func stack(parts []Value) pgtypes.Array {
	first, _ := parts[0].(pgtypes.Array)
	whole := pgtypes.NewArray()
	for _, part := range parts {
		a, _ := part.(pgtypes.Array)
		if !slices.Equal(a.Dimensions(), first.Dimensions()) {
			fail(pgtypes.InvalidAs("2202E", "multidimensional arrays must have array expressions with matching dimensions"))
		}
		refuseIf(len(a.Items) > 0 && a.Lower != 1, "an array of arrays that do not count from 1")
		whole.Items = append(whole.Items, a.Items...)
		check(pgtypes.CheckItems(int64(len(whole.Items))))
	}
	if len(whole.Items) > 0 {
		whole.Lengths = append([]int{len(parts)}, first.Dimensions()...)
	}
	return whole
}

// indirection applies subscripts and the names of fields.
func (s *scope) indirection(e *expr, steps []*pg.Node) *expr {
	for len(steps) > 0 {
		count := slices.IndexFunc(append(slices.Clip(steps), nil), func(step *pg.Node) bool { return step.GetAIndices() == nil })
		if count > 0 {
			e, steps = s.subscripts(e, steps[:count]), steps[count:]
			continue
		}
		name := steps[0].GetString_().GetSval()
		if e, steps = findColumn(s.fieldsOf(e), name), steps[1:]; e == nil {
			missingColumn(name)
		}
	}
	return e
}

func (b *binder) fieldsOf(record *expr) (columns []column) {
	refuseIf(record.fields == nil, "a field of a value whose fields are not known")
	for i, field := range record.fields {
		columns = append(columns, column{b.node("field "+field.Name, field.Type.Column(), func() Value {
			if row, ok := record.eval().(pgtypes.Row); ok {
				return row.Values[i]
			}
			return nil
		}, record), field.Name})
	}
	return columns
}

func (s *scope) subscripts(e *expr, steps []*pg.Node) *expr {
	refuseIf(!e.Of.IsArray(), "a subscript of type "+e.Of.String())
	subscript := func(node *pg.Node, otherwise int64) *expr {
		if node == nil {
			return s.constant(pgtypes.Int4, otherwise)
		}
		return s.cast(s.expr(node), pgtypes.Int4.Column(), pgtypes.Assignment)
	}
	args, slice := []*expr{e}, false
	for _, step := range steps {
		if indices := step.GetAIndices(); indices.GetIsSlice() {
			args, slice = append(args, subscript(indices.GetLidx(), math.MinInt32)), true
		}
		args = append(args, subscript(step.GetAIndices().GetUidx(), math.MaxInt32))
	}
	refuseIf(slice && len(steps) > 1, "a slice of more than one dimension")
	t := pgtypes.Column{Of: e.Of.Element, Modifier: e.Modifier}
	if slice {
		t.Of = t.Of.Array
	}
	return s.node("subscript", t, func() Value {
		values := evalAll(args)
		if slices.ContainsFunc(values, isNull) {
			return nil
		}
		a, at := values[0].(pgtypes.Array), make([]int64, len(values)-1)
		for i := range at {
			at[i] = values[i+1].(int64)
		}
		if !slice {
			return a.At(at...)
		}
		refuseIf(a.Lengths != nil, "a slice of more than one dimension")
		return a.Slice(at[0], at[1])
	}, args...)
}

func isNull(v Value) bool { return v == nil }
