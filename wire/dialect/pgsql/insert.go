package pgsql

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	pg "github.com/pganalyze/pg_query_go/v6"

	"millrace/wire/dialect"
)

func (s *scope) insert(n *pg.InsertStmt) *query {
	refuseIf(n.GetOverride() == pg.OverridingKind_OVERRIDING_USER_VALUE, "OVERRIDING USER VALUE")
	w := s.writer(n.GetRelation(), n.GetReturningList())
	s.with(n.GetWithClause())
	var listed []int
	for _, node := range n.GetCols() {
		listed = append(listed, w.columnNamed(node.GetResTarget(), listed))
	}
	given := w.given(n.GetSelectStmt().GetSelectStmt(), listed)
	resolve := func(row sql.Row) sql.Row {
		check(w.editor.Insert(s.Env.Ctx, row))
		return row
	}
	if clause := n.GetOnConflictClause(); clause != nil {
		resolve = w.onConflict(clause).resolve
	}
	return w.returning(s.inner(w.source.names), n.GetReturningList(), func(yield func([]Value) bool) {
		given(func(sets []assignment) bool {
			row := resolve(w.newRow(sets))
			return row == nil || yield(row)
		})
	})
}

func (w *writer) newRow(sets []assignment) sql.Row {
	row, given := make(sql.Row, len(w.schema)), make([]bool, len(w.schema))
	w.tick()
	w.assign(row, sets)
	for _, set := range sets {
		given[set.column] = true
	}
	for i := range row {
		if !given[i] {
			row[i] = w.defaultOf(i, row)
		}
	}
	check(w.rules.Enforce(w.Env.Ctx, row))
	return row
}

// places returns the columns that some values go in: those listed, or else the first.
func (w *writer) places(listed []int, values int) []int {
	for i := 0; len(listed) == i && i < min(values, len(w.schema)); i++ {
		listed = append(listed, i)
	}
	if len(listed) != values {
		fail(wrongCount.Errorf("INSERT has %d values for %d columns", values, len(listed)).Hintf("Give one value for each column."))
	}
	return listed
}

// given returns the assignments for each new row.
func (w *writer) given(n *pg.SelectStmt, listed []int) func(yield func([]assignment) bool) {
	s := w.scope
	if n == nil {
		return slices.Values([][]assignment{nil})
	} else if n.GetValuesLists() == nil || n.GetSortClause() != nil || n.GetLimitCount() != nil || n.GetLimitOffset() != nil || n.GetWithClause() != nil {
		return w.selected(s.query(n), listed)
	}
	all := make([][]assignment, len(n.GetValuesLists()))
	for i, list := range n.GetValuesLists() {
		values := list.GetList().GetItems()
		listed = w.places(listed, len(values))
		for at, column := range listed {
			all[i] = append(all[i], assignment{column, w.valueFor(s, column, values[at])})
		}
	}
	return slices.Values(all)
}

func (w *writer) selected(q *query, listed []int) func(yield func([]assignment) bool) {
	var sets []assignment
	r := new(relation)
	values := w.slots(r, q.columns)
	for at, column := range w.places(listed, len(values)) {
		sets = append(sets, assignment{column, w.assignable(column, values[at].expr)})
	}
	return func(yield func([]assignment) bool) { r.over(q.rows)(func() bool { return yield(sets) }) }
}

// conflict is ON CONFLICT.
type conflict struct {
	*writer
	// arbiters are the unique indexes that it applies to.
	arbiters []index
	// sets is nil for DO NOTHING.
	sets     []assignment
	where    []*expr
	excluded relation
	// live finds the statement's own rows too, and written has their keys.
	live    sql.IndexAddressable
	written seen
}

func (w *writer) onConflict(n *pg.OnConflictClause) *conflict {
	c := &conflict{writer: w, live: w.Table.(sql.ForeignKeyTable).GetForeignKeyEditor(w.Env.Ctx)}
	refuseIf(n.GetInfer().GetWhereClause() != nil, "ON CONFLICT with WHERE before DO")
	var named []int
	for _, element := range n.GetInfer().GetIndexElems() {
		refuseIf(element.GetIndexElem().GetName() == "", "an expression in ON CONFLICT")
		named = append(named, w.columnNamed(&pg.ResTarget{Name: element.GetIndexElem().GetName()}, nil))
	}
	for _, i := range w.indexes {
		sameColumns := slices.Equal(slices.Sorted(slices.Values(named)), slices.Sorted(slices.Values(i.columns)))
		if i.IsUnique() && (n.GetInfer() == nil || sameColumns || strings.EqualFold(n.GetInfer().GetConname(), IndexName(i))) {
			c.arbiters = append(c.arbiters, i)
		}
	}
	if updates := n.GetAction() == pg.OnConflictAction_ONCONFLICT_UPDATE; n.GetInfer() != nil && c.arbiters == nil || n.GetInfer() == nil && updates {
		fail(badReference.Errorf("there is no unique constraint matching the ON CONFLICT specification").Hintf("Name the columns of a key, as in ON CONFLICT (id)."))
	} else if updates {
		excluded := w.leaf(&c.excluded, w.storedColumns(&c.excluded, w.schema, 0), dialect.Name{Object: "excluded"}, nil, nil)
		s := w.scope.inner(w.source.plus(excluded.names))
		c.sets, c.where = w.assignments(s, n.GetTargetList()), s.conditions(n.GetWhereClause())
		for _, column := range c.arbiters[0].columns {
			c.written.columns = append(c.written.columns, w.columns[column].expr)
		}
	}
	return c
}

// IndexName is what PostgreSQL would call an index. A primary key keeps no name of its own.
func IndexName(i sql.Index) string {
	return cmp.Or(map[string]string{"PRIMARY": fmt.Sprint(i.Table(), "_pkey")}[i.ID()], i.ID())
}

// holder returns the row that has one of a new row's keys, or nil.
func (c *conflict) holder(row sql.Row) (found sql.Row) {
	for _, i := range c.arbiters {
		var key sql.MySQLRange
		for _, column := range i.columns {
			key = append(key, sql.ClosedRangeColumnExpr(row[column], row[column], c.schema[column].Type))
		}
		if found == nil && !slices.ContainsFunc(i.columns, func(column int) bool { return row[column] == nil }) {
			c.lookUp(c.live, sql.IndexLookup{Index: i.Index, Ranges: sql.MySQLRangeCollection{key}}, func(row []Value) bool {
				found = row
				return false
			})
		}
	}
	return found
}

// resolve returns the row that it wrote, or nil.
func (c *conflict) resolve(row sql.Row) sql.Row {
	holder := c.holder(row)
	if holder == nil {
		check(c.editor.Insert(c.Env.Ctx, row))
	} else if c.set(holder); c.sets == nil {
		return nil
	} else if c.excluded.set(row); c.written.has(evalAll(c.written.columns)) {
		fail(tooManyRows.Errorf("ON CONFLICT DO UPDATE cannot affect a row a second time").Hintf("Give each key once."))
	} else if !allHold(c.where) {
		return nil
	} else {
		row = c.rewrite(c.sets)
	}
	if c.set(row); c.sets != nil {
		c.written.add(evalAll(c.written.columns))
	}
	return row
}
