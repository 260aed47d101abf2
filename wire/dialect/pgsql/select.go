package pgsql

import (
	"math"
	"slices"
	"sync"

	pg "github.com/pganalyze/pg_query_go/v6"

	"millrace/wire/dialect"
	"millrace/wire/dialect/pgtypes"
)

// query is a bound SELECT, VALUES or set operation.
type query struct {
	// columns give the types of its rows. They are not to be evaluated.
	columns []column
	rows    rows
	// outer has what it reads of the queries around it.
	outer []*expr
	// size is a guess at its rows, or 0.
	size uint64
	// narrow, if set, takes a condition that its reader will apply, before the first row is read.
	narrow func(bound)
}

func (q *query) needs() relations { return readsOf(q.outer) }

// settled takes the columns that have no type yet for text.
func (q *query) settled(s *scope) *query {
	for i, c := range q.columns {
		q.columns[i].expr = s.typed(c.expr)
	}
	return q
}

// selection is a SELECT being bound. Each step after FROM puts its results in a relation of its own.
type selection struct {
	*scope
	*pg.SelectStmt
	input *source
	where []*expr

	grouping
	windowing
	sets     []producer
	setItems relation
	// calls has the aggregates, windows and sets by their shapes, and arguments all that the last two are given.
	calls     map[int]*expr
	arguments []*expr

	targets    []column
	order      ordering
	distinctOn []*expr
	// distinctKeys is how many of the first keys of order are those of DISTINCT ON.
	distinctKeys int
}

func (s *scope) query(n *pg.SelectStmt) *query {
	refuseIf(n == nil, "a statement other than SELECT inside another")
	refuseIf((n.GetLockingClause() != nil || n.GetIntoClause() != nil) && n != s.tree.Root.GetSelectStmt(), "FOR UPDATE or INTO inside another statement")
	inner := s.inner(names{})
	inner.locks = n.GetLockingClause() != nil
	reset := inner.with(n.GetWithClause())
	sel := &selection{scope: inner, SelectStmt: n, calls: map[int]*expr{}}
	switch {
	case n.GetValuesLists() != nil:
		sel.over(inner.values(n.GetValuesLists()))
	case n.GetLarg() != nil:
		sel.over(inner.setOperation(n, inner.query(n.GetLarg()), inner.query(n.GetRarg())))
	default:
		sel.bindClauses()
	}
	sel.bindOrder()
	q := sel.assemble()
	q.outer = inner.outer
	if all := q.rows; reset != nil {
		q.rows = func(yield func([]Value) bool) {
			reset()
			all(yield)
		}
	}
	return q
}

// over makes the selection one of all of a query's columns, for its ORDER BY and LIMIT.
func (s *selection) over(q *query) {
	s.input = s.subquery(q, dialect.Name{}, nil)
	s.names, s.targets = s.input.names, slices.Clone(s.input.columns)
}

func (s *selection) bindClauses() {
	s.input = s.from(s.GetFromClause())
	s.names, s.selection = s.input.names, s
	s.where = s.conditions(s.GetWhereClause())
	s.allowing(aggregateCalls|windowCalls|setCalls, func() { s.targets = s.targetList(s.GetTargetList()) })
	s.allowing(aggregateCalls, func() { s.having = s.conditions(s.GetHavingClause()) })
	s.allowing(setCalls, s.bindGroupKeys)
}

func (s *scope) targetList(nodes []*pg.Node) (targets []column) {
	for _, node := range nodes {
		n := node.GetResTarget()
		switch ref, field := n.GetVal().GetColumnRef(), n.GetVal().GetAIndirection(); {
		case isStar(ref.GetFields()):
			targets = append(targets, s.star(ref)...)
		case isStar(field.GetIndirection()):
			targets = append(targets, s.fieldsOf(s.indirection(s.expr(field.GetArg()), field.GetIndirection()[:len(field.GetIndirection())-1]))...)
		default:
			targets = append(targets, column{s.expr(n.GetVal()), targetName(n)})
		}
	}
	return targets
}

// bareName is empty unless the node is a name with no qualifier.
func bareName(n *pg.Node) string {
	if parts := words(n.GetColumnRef().GetFields()); len(parts) == 1 {
		return parts[0]
	}
	return ""
}

// targetOr takes the name or the position of a result's column, or else an expression.
func (s *selection) targetOr(n *pg.Node) *expr {
	if constant := n.GetAConst(); constant != nil {
		position := int(constant.GetIval().GetIval())
		if position < 1 || position > len(s.targets) {
			fail(badReference.Errorf("that constant is not a position in the select list").Hintf("Give a number from 1 to %d, or an expression.", len(s.targets)))
		}
		return s.settle(s.targets[position-1].expr)
	}
	found := slices.CompactFunc(matching(s.targets, bareName(n), func(c column) string { return c.name }), func(a, b column) bool { return a.shape == b.shape })
	if e := findColumn(found, bareName(n)); e != nil {
		return s.settle(e)
	}
	return s.typed(s.expr(n))
}

// settle gives a type to a target that is sorted or grouped by.
func (s *selection) settle(e *expr) *expr {
	typed := s.typed(e)
	for i := range s.targets {
		if s.targets[i].expr == e {
			s.targets[i].expr = typed
		}
	}
	return typed
}

func hasShape(exprs []*expr, e *expr) bool {
	return slices.ContainsFunc(exprs, func(other *expr) bool { return other.shape == e.shape })
}

func (s *selection) bindOrder() {
	kinds := aggregateCalls | windowCalls | setCalls
	if s.selection == nil {
		kinds = 0
	}
	s.allowing(kinds, func() {
		s.order = s.ordering(s.GetSortClause(), s.targetOr)
		for _, n := range s.GetDistinctClause() {
			if n.GetNode() == nil {
				break
			} else if e := s.targetOr(n); !hasShape(s.distinctOn, e) {
				s.distinctOn = append(s.distinctOn, e)
			}
		}
	})
	for i, key := range s.order {
		switch {
		case (s.GetLarg() != nil || s.distinct()) && !hasShape(exprsOf(s.targets), key.expr):
			fail(badReference.Errorf("with DISTINCT or a set operation, ORDER BY takes only the result's columns").Hintf("Select the expression too."))
		case s.distinctOn != nil && !hasShape(s.distinctOn, key.expr) && slices.ContainsFunc(s.distinctOn, func(e *expr) bool { return !hasShape(s.order[:i].exprs(), e) }):
			fail(badReference.Errorf("SELECT DISTINCT ON expressions must match initial ORDER BY expressions").Hintf("Start ORDER BY with them."))
		}
	}
	s.order = append(s.order, ascending(slices.DeleteFunc(slices.Clone(s.distinctOn), func(e *expr) bool { return hasShape(s.order.exprs(), e) }))...)
	s.distinctKeys = slices.IndexFunc(append(s.order.exprs(), new(expr)), func(e *expr) bool { return !hasShape(s.distinctOn, e) })
	for i := 0; s.distinct() && i < len(s.targets); i++ {
		checkOrdered(s.settle(s.targets[i].expr))
	}
}

func (s *selection) distinct() bool { return s.GetDistinctClause() != nil && s.distinctOn == nil }

// remember returns the expression for a call that was made before, or else has add make one.
func (s *selection) remember(kind string, args []*expr, add func() *expr) *expr {
	shape := s.changingNode(kind, pgtypes.Void.Column(), nil, args...)
	if s.calls[shape.shape] == nil || shape.volatile {
		s.calls[shape.shape] = add()
	}
	return s.calls[shape.shape]
}

func (s *scope) setCall(name string, n *pg.FuncCall) *expr {
	refuseIf(s.allowed&setCalls == 0, "the set-returning function "+name+" here")
	var args []*expr
	s.allowing(s.allowed&^setCalls, func() { args = s.exprs(n.GetArgs()) })
	sel := s.selection
	return sel.remember(name, args, func() *expr {
		f := s.valuesOf(s.choose(name, args), args)
		sel.sets, sel.arguments = append(sel.sets, f), append(sel.arguments, args...)
		return s.slot(&sel.setItems, len(sel.sets)-1, name, f.columns[0].expr)
	})
}

func (s *selection) expandSets(input scan) scan {
	items := s.setItems.over(zip(s.sets).rows)
	return func(yield func() bool) {
		for range input {
			for range items {
				if !yield() {
					return
				}
			}
		}
	}
}

// plain reports whether each row of the result is one of FROM.
func (s *selection) plain() bool { return !s.grouped() && s.windows == nil && s.sets == nil }

// plan waits for the first row, by when the query's reader has narrowed it.
func (s *selection) plan() (steps scan, inOrder bool) {
	if s.plain() && s.order != nil && s.input.table != nil {
		if steps = s.input.table.inOrder(s.order, s.where); steps != nil {
			return steps, true
		}
	}
	steps, live := s.input.plan(s.where), s.input.own
	if s.groupsSets() {
		steps, live = s.expandSets(steps), live.with(relations{&s.setItems})
	}
	if s.grouped() {
		steps, live = s.filter(s.group(s.endsOr(steps), live), s.having), live.with(relations{&s.totals})
	}
	if s.windows != nil {
		steps = s.overWindows(steps, live)
	}
	if s.sets != nil && !s.groupsSets() {
		steps = s.expandSets(steps)
	}
	return steps, s.order == nil
}

func (s *selection) assemble() *query {
	s.checkGrouping()
	targets, planned := exprsOf(s.targets), sync.OnceValues(s.plan)
	offset, limit := s.count(s.GetLimitOffset(), 0), s.count(s.GetLimitCount(), math.MaxInt64)
	// A key that is also a result has its value from there, in case it is volatile.
	result, keys := new(relation), slices.Clone(s.order)
	for i, key := range keys {
		if at := slices.Index(targets, key.expr); at >= 0 {
			keys[i].expr = s.slot(result, at, "", key.expr)
		}
	}
	q := &query{columns: slices.Clone(s.targets), rows: func(yield func([]Value) bool) {
		steps, inOrder := planned()
		page := s.newPage(offset(), limit(), yield)
		if page.left == 0 {
			return
		}
		unique := seen{columns: targets}
		projected := func(yield func(keyed) bool) {
			steps(func() bool {
				item := keyed{row: evalAll(targets)}
				if s.distinct() && !unique.add(item.row) {
					return true
				}
				if result.row = item.row; !inOrder || s.distinctOn != nil || page.ties {
					item.keys = keys.eval()
				}
				return yield(item)
			})
		}
		if inOrder {
			projected(page.take)
		} else {
			slices.Values(s.sorted(projected, keys, page.wanted()))(page.take)
		}
	}}
	if s.plain() && s.distinctOn == nil && s.GetLimitCount() == nil && s.GetLimitOffset() == nil {
		q.size, q.narrow = s.input.size, s.narrow
	}
	return q
}

func (s *selection) narrow(b bound) {
	switch target := s.targets[b.column].expr; {
	case target.cell == nil || target.Collation != b.collation || target.Of == pgtypes.Unknown:
	case b.op == anyOf:
		s.where = append(s.where, s.quantified("=", target, b.value, true))
	default:
		s.where = append(s.where, s.operator(b.op, target, b.value))
	}
}
