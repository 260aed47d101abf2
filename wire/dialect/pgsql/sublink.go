package pgsql

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"millrace/wire/dialect/pgtypes"
)

func (s *scope) sublink(n *pg.SubLink) *expr {
	q := s.query(n.GetSubselect().GetSelectStmt()).settled(s)
	switch n.GetSubLinkType() { //nolint:exhaustive // the parser makes no others
	case pg.SubLinkType_EXISTS_SUBLINK:
		return s.fromQuery(q, pgtypes.Bool.Column(), func() Value {
			for range q.rows {
				return true
			}
			return false
		})
	case pg.SubLinkType_ANY_SUBLINK, pg.SubLinkType_ALL_SUBLINK:
		return s.inQuery(n, q)
	}
	if len(q.columns) != 1 {
		fail(badShape.Errorf("the subquery must return one column").Hintf("Select only one, or write a subquery for each."))
	}
	if only := q.columns[0]; n.GetSubLinkType() == pg.SubLinkType_EXPR_SUBLINK {
		e := s.fromQuery(q, only.Column, func() Value { return q.onlyRow()[0] })
		e.Collation, e.fields = only.Collation, only.fields
		return e
	}
	return s.fromQuery(q, arrayType(q.columns[0].Of), func() Value {
		var items []Value
		for row := range q.rows {
			items = append(items, row[0])
			check(pgtypes.CheckItems(int64(len(items))))
		}
		return pgtypes.NewArray(items...)
	})
}

// onlyRow is all NULL if there is none.
func (q *query) onlyRow() (only []Value) {
	for row := range q.rows {
		if only != nil {
			fail(tooManyRows.Errorf("more than one row returned by a subquery used as an expression").Hintf("Add LIMIT 1, or use an aggregate."))
		}
		only = row
	}
	if only == nil {
		return make([]Value, len(q.columns))
	}
	return only
}

// fromQuery is an expression that is worked out again only when what the query reads around it has changed.
func (b *binder) fromQuery(q *query, t pgtypes.Column, compute func() Value) *expr {
	var v Value
	w := watch{of: q.needs()}
	return b.changingNode(b.unique(), t, func() Value {
		if w.changed() {
			v = compute()
		}
		return v
	}, q.outer...)
}

func (s *scope) inQuery(n *pg.SubLink, q *query) *expr {
	symbol, row := builtInName(n.GetOperName()), new(relation)
	if symbol == "" {
		symbol = "="
	}
	left, right := s.operands(n.GetTestexpr()), exprsOf(s.slots(row, q.columns))
	build := func(left []*expr) *expr {
		m, w := s.newMembership(s.compareRows(symbol, left, right), row, n.GetSubLinkType() == pg.SubLinkType_ANY_SUBLINK), watch{of: q.needs()}
		return s.node(s.unique(), pgtypes.Bool.Column(), func() Value { return m.test(q.rows, w.changed()) }, slices.Concat(left, q.outer)...)
	}
	if len(left) == 1 {
		return s.shared(left[0], func(e *expr) *expr { return build([]*expr{e}) })
	}
	return build(left)
}

// membership is ANY or ALL: a condition that is tried with each of some rows.
// Once it is asked of the same rows twice, it keeps them, in a hash if it can.
type membership struct {
	*binder
	condition *expr
	row       *relation
	some      bool
	// sought and offered are the two sides of a condition that a hash can decide.
	sought, offered []*expr

	kept [][]Value
	// keys is nil until the rows are kept. withNull has those that have no key.
	keys     map[string]bool
	withNull [][]Value
}

func (b *binder) newMembership(condition *expr, row *relation, some bool) *membership {
	m := &membership{binder: b, condition: condition, row: row, some: some}
	for _, part := range conjunctsOf(condition) {
		c := part.comparison
		if c == nil || some && c.op != "=" || !some && (c.op != "<>" || condition.conjuncts != nil) {
			m.sought, m.offered = nil, nil
			break
		}
		m.sought, m.offered = append(m.sought, part.args[0]), append(m.offered, part.args[1])
	}
	return m
}

// hashKey reports false if some value is NULL, and so equal to nothing.
func hashKey(key []byte, exprs []*expr) ([]byte, bool) {
	for _, e := range exprs {
		v := e.eval()
		if v == nil {
			return key, false
		}
		key = e.Of.AppendKey(key, v)
	}
	return key, true
}

func (m *membership) keep(from rows) {
	var size held
	m.kept, m.keys, m.withNull = nil, map[string]bool{}, nil
	for row := range from {
		m.row.set(row)
		if key, ok := hashKey(nil, m.offered); !ok {
			m.withNull = append(m.withNull, row)
		} else if m.keys[string(key)] && m.offered != nil {
			continue
		} else {
			m.keys[string(key)] = true
		}
		m.kept = append(m.kept, row)
		size.add(row)
	}
}

func (m *membership) test(from rows, changed bool) Value {
	if changed {
		m.keys = nil
		return m.try(from)
	}
	if m.keys == nil {
		m.keep(from)
	}
	switch key, ok := hashKey(nil, m.sought); {
	case m.sought == nil, !ok:
		return m.try(slices.Values(m.kept))
	case m.keys[string(key)]:
		return m.some
	}
	return m.try(slices.Values(m.withNull))
}

func (m *membership) try(from rows) Value {
	var result Value = !m.some
	for row := range from {
		m.tick()
		m.row.set(row)
		if v := m.condition.eval(); v == m.some {
			return v
		} else if v == nil {
			result = nil
		}
	}
	return result
}
