package pgsql

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"millrace/wire/dialect"
	"millrace/wire/dialect/pgtypes"
)

// commonTable is a query that WITH names. One that is used twice is run once, and its rows are kept.
type commonTable struct {
	*query
	uses  int
	kept  [][]Value
	known bool
}

// with binds a WITH clause. It returns what forgets its tables' rows before each run, or nil.
func (s *scope) with(n *pg.WithClause) (reset func()) {
	if n == nil {
		return nil
	}
	s.common = map[string]*commonTable{}
	for _, node := range n.GetCtes() {
		cte := node.GetCommonTableExpr()
		refuseIf(cte.GetSearchClause() != nil || cte.GetCycleClause() != nil, "SEARCH or CYCLE")
		if s.common[cte.GetCtename()] != nil {
			fail(duplicateAlias.Errorf("WITH names %.128s twice", cte.GetCtename()).Hintf("Give one another name."))
		}
		var q *query
		if body := cte.GetCtequery().GetSelectStmt(); n.GetRecursive() && body.GetOp() == pg.SetOperation_SETOP_UNION {
			q = s.recursive(cte)
		}
		if q == nil {
			q = s.query(cte.GetCtequery().GetSelectStmt()).settled(s)
		}
		q.columns = renamed(q.columns, cte.GetAliascolnames())
		s.common[cte.GetCtename()] = &commonTable{query: q}
	}
	return func() {
		for _, table := range s.common {
			table.kept, table.known = nil, false
		}
	}
}

// commonTable returns nil if the name is not one from WITH.
func (s *scope) commonTable(n *pg.RangeVar) *source {
	for owner := s; owner != nil && n.GetSchemaname() == ""; owner = owner.parent {
		if table := owner.common[n.GetRelname()]; table != nil {
			table.uses++
			s.reach(owner, table.outer...)
			return s.subquery(&query{columns: table.columns, rows: table.read, outer: table.outer, size: table.size}, dialect.Name{Object: n.GetRelname()}, n.GetAlias())
		}
	}
	return nil
}

func (c *commonTable) read(yield func([]Value) bool) {
	if c.uses == 1 {
		c.rows(yield)
		return
	}
	if !c.known {
		var size held
		for row := range c.rows {
			c.kept = append(c.kept, row)
			size.add(row)
		}
		c.known = true
	}
	slices.Values(c.kept)(yield)
}

// recursive returns nil for a UNION that does not use itself.
func (s *scope) recursive(cte *pg.CommonTableExpr) *query {
	n, inner := cte.GetCtequery().GetSelectStmt(), s.inner(names{})
	refuseIf(n.GetWithClause() != nil, "WITH inside a recursive query")
	start := inner.query(n.GetLarg()).settled(s)
	// The step reads the rows of the round before. round tells what it keeps that they have changed.
	var working [][]Value
	round := new(relation)
	self := &commonTable{query: &query{
		columns: renamed(start.columns, cte.GetAliascolnames()), outer: []*expr{s.slot(round, 0, "", s.null())},
		rows: func(yield func([]Value) bool) { slices.Values(working)(yield) },
	}}
	inner.common = map[string]*commonTable{cte.GetCtename(): self}
	step := inner.query(n.GetRarg())
	if self.uses == 0 {
		return nil
	}
	refuseIf(self.uses > 1, "a recursive query that names itself twice")
	refuseIf(n.GetSortClause() != nil || n.GetLimitCount() != nil || n.GetLimitOffset() != nil, "ORDER BY or LIMIT in a recursive query")
	columns, startRows, stepRows := s.reconcile("UNION", start, step)
	if !slices.Equal(typesOf(exprsOf(columns)), typesOf(exprsOf(start.columns))) {
		fail(pgtypes.TypeMismatch.Errorf("the recursive query %.128s has other types than its first part", cte.GetCtename()).Hintf("Cast the columns of the first part."))
	}
	return &query{columns: columns, outer: inner.outer, rows: func(yield func([]Value) bool) {
		unique := seen{columns: exprsOf(columns)}
		for from := startRows; ; from = stepRows {
			var found [][]Value
			var size held
			for row := range from {
				if !n.GetAll() && !unique.add(row) {
					continue
				} else if !yield(row) {
					return
				}
				found = append(found, row)
				size.add(row)
			}
			if working = found; found == nil {
				return
			}
			round.set(nil)
		}
	}}
}
