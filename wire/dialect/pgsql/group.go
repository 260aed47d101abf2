package pgsql

import (
	"fmt"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"millrace/wire/dialect/pgfunc"
)

// grouping keeps one row of each group, from which what is grouped by is worked out again, beside its totals.
type grouping struct {
	keys, having []*expr
	aggregates   []*aggregate
	totals       relation
}

// aggregate is a call of one, over a group or a window.
type aggregate struct {
	*binder
	call   *pgfunc.Call
	args   []*expr
	filter []*expr
	order  ordering
	unique bool
}

// directions are those of min and max.
var directions = map[string]int{"min": -1, "max": 1}

func (s *selection) grouped() bool    { return s.keys != nil || s.aggregates != nil || s.having != nil }
func (s *selection) groupsSets() bool { return slices.Contains(readsOf(s.keys), &s.setItems) }

func (s *selection) bindGroupKeys() {
	for _, n := range s.GetGroupClause() {
		keys := []*expr{findColumn(s.columns, bareName(n))}
		if n.GetRowExpr() != nil {
			keys = s.operands(n)
		} else if keys[0] == nil {
			keys[0] = s.targetOr(n)
		}
		checkOrdered(keys...)
		s.keys = append(s.keys, keys...)
	}
	refuseIf(slices.ContainsFunc(s.keys, func(e *expr) bool { return e.volatile }), "a volatile function in GROUP BY")
	if readsOf(s.keys).meets(relations{&s.totals, &s.results}) {
		fail(badGrouping.Errorf("aggregates and window functions are not allowed in GROUP BY").Hintf("Group by the columns, or use a subquery."))
	}
}

func (s *scope) newAggregate(name string, n *pg.FuncCall, inside calls) *aggregate {
	a := &aggregate{binder: s.binder, unique: n.GetAggDistinct()}
	s.allowing(inside, func() {
		a.args, a.filter, a.order = s.exprs(n.GetArgs()), s.conditions(n.GetAggFilter()), s.ordering(n.GetAggOrder(), s.expr)
	})
	if n.GetAggWithinGroup() {
		refuseIf(len(readsOf(a.args)) > 0, "a column before WITHIN GROUP")
		a.args = append(a.args, a.order.exprs()...)
	}
	if a.call = s.choose(name, a.args); a.call.Func.WithinGroup != n.GetAggWithinGroup() || len(a.args) == 0 && !n.GetAggStar() {
		fail(wrongObject.Errorf("%s cannot be called in that way", name).Hintf("Write count(*). Only mode and the percentiles take WITHIN GROUP."))
	}
	if a.unique && slices.ContainsFunc(a.order, func(key sortKey) bool { return !hasShape(a.args, key.expr) }) {
		fail(badReference.Errorf("in an aggregate with DISTINCT, ORDER BY takes only its arguments").Hintf("Order by one of them."))
	}
	// PostgreSQL finds the distinct rows by sorting them, which shows in a list.
	if a.args = s.castArguments(a.call, a.args); a.unique && name != "count" {
		a.order = append(a.order, ascending(a.args)...)
	} else if a.unique {
		checkOrdered(a.args...)
	}
	return a
}

func (a *aggregate) inputs() []*expr { return slices.Concat(a.args, a.filter, a.order.exprs()) }

func (a *aggregate) result() *expr {
	e := &expr{Column: a.call.Returns.Column()}
	if e.Of.Collatable() {
		e.Collation, _ = collationOf(a.args...)
	}
	return e
}

func (a *aggregate) kind() string {
	kind := fmt.Sprint(a.call.Func.Name, a.unique, len(a.args), len(a.filter))
	return kind + a.order.kind()
}

func (o ordering) kind() (kind string) {
	for _, key := range o {
		kind += fmt.Sprint(key.descending, key.nullsFirst)
	}
	return kind
}

func (s *scope) aggregateCall(name string, n *pg.FuncCall) *expr {
	if s.allowed&aggregateCalls == 0 {
		fail(badGrouping.Errorf("the aggregate %s is not allowed here", name).Hintf("Put it in the select list, HAVING or ORDER BY, and not inside another."))
	}
	a, sel := s.newAggregate(name, n, 0), s.selection
	reads := readsOf(a.inputs())
	refuseIf(len(reads) > 0 && !reads.meets(sel.input.own), "an aggregate of an outer query's columns")
	return sel.remember(a.kind(), a.inputs(), func() *expr {
		sel.aggregates = append(sel.aggregates, a)
		return s.slot(&sel.totals, len(sel.aggregates)-1, name, a.result())
	})
}

// checkGrouping refuses a column that may have several values in a group.
func (s *selection) checkGrouping() {
	if !s.grouped() {
		return
	}
	fixed, inputs := slices.Clone(s.keys), s.input.own
	if s.groupsSets() {
		inputs = inputs.with(relations{&s.setItems})
	}
	for _, t := range s.tables {
		if t.key != nil && !slices.ContainsFunc(t.key, func(e *expr) bool { return !hasShape(s.keys, e) }) {
			fixed = append(fixed, exprsOf(t.columns)...)
		}
	}
	checked := map[int]bool{}
	var visit func(exprs []*expr)
	visit = func(exprs []*expr) {
		for _, e := range exprs {
			switch {
			case checked[e.shape], !e.reads.meets(inputs), hasShape(fixed, e):
			case len(e.args) == 0:
				fail(badGrouping.Errorf("column %.128q must appear in the GROUP BY clause or be used in an aggregate function", e.cell.name).
					Hintf("Group by it too, or take its min or max."))
			default:
				visit(e.args)
			}
			checked[e.shape] = true
		}
	}
	if visit(slices.Concat(exprsOf(s.targets), s.having, s.order.exprs())); !s.groupsSets() {
		visit(s.arguments)
	}
}

// total is an aggregate's state for one group.
type total struct {
	*aggregate
	state pgfunc.Accumulator
	// waiting has the rows of an aggregate with ORDER BY, and distinct those of count(DISTINCT …).
	waiting  []keyed
	distinct *seen
}

func (a *aggregate) start() total {
	t := total{aggregate: a, state: a.call.Start(a.Env)}
	if direction := directions[a.call.Func.Name]; direction != 0 && a.args[0].Collation != 0 {
		t.state = &extremum{Column: a.args[0].Column, direction: direction}
	}
	if a.unique {
		t.distinct = &seen{columns: a.args}
	}
	return t
}

// add takes the current row. buf has room for its arguments.
func (t *total) add(buf []Value, size *held) {
	if !allHold(t.filter) {
		return
	}
	buf = buf[:0]
	for _, arg := range t.args {
		buf = append(buf, arg.eval())
	}
	switch {
	case t.unique && !t.distinct.add(buf):
	case t.order != nil:
		t.waiting = append(t.waiting, keyed{t.order.eval(), slices.Clone(buf), len(t.waiting)})
		size.add(buf)
	default:
		check(t.state.Add(buf))
	}
}

func (t *total) value() Value {
	t.sortRows(t.waiting, t.order)
	for _, item := range t.waiting {
		check(t.state.Add(item.row))
	}
	t.waiting = nil
	return must(t.state.Result())
}

type group struct {
	rows   snapshot
	totals []total
}

func (s *selection) group(input scan, live relations) scan {
	newGroup := func(rows snapshot) *group {
		g := &group{rows: rows}
		for _, a := range s.aggregates {
			g.totals = append(g.totals, a.start())
		}
		return g
	}
	return func(yield func() bool) {
		var groups []*group
		var size held
		var key []byte
		byKey, buf := map[string]*group{}, make([]Value, 0, 2)
		for range input {
			key = key[:0]
			for _, e := range s.keys {
				key = e.Of.AppendKey(key, folded(e.eval(), e.Collation))
			}
			g := byKey[string(key)]
			if g == nil {
				const perTotal = 256
				g, size = newGroup(live.save(&size)), size+held(perTotal*len(s.aggregates))
				groups, byKey[string(key)] = append(groups, g), g
			}
			for i := range g.totals {
				g.totals[i].add(buf, &size)
			}
		}
		if groups == nil && s.keys == nil {
			groups = append(groups, newGroup(nil))
		}
		for _, g := range groups {
			values := make([]Value, len(g.totals))
			for i := range g.totals {
				values[i] = g.totals[i].value()
			}
			live.restore(g.rows)
			if s.totals.set(values); !yield() {
				return
			}
		}
	}
}

// endsOr reads only the ends of indexes, if all that is asked for is their min and max.
func (s *selection) endsOr(otherwise scan) scan {
	var ends []scan
	for _, a := range s.aggregates {
		direction := directions[a.call.Func.Name]
		if direction == 0 || s.keys != nil || a.filter != nil || s.input.table == nil {
			return otherwise
		}
		key := sortKey{expr: a.args[0], descending: direction > 0, nullsFirst: direction < 0}
		ends = append(ends, s.input.table.inOrder(ordering{key}, append(slices.Clip(s.where), s.nullTest(key.expr, false))))
	}
	if ends == nil || slices.ContainsFunc(ends, func(end scan) bool { return end == nil }) {
		return otherwise
	}
	return func(yield func() bool) {
		for _, end := range ends {
			end(func() bool {
				yield()
				return false
			})
		}
	}
}
