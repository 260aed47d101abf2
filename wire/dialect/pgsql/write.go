package pgsql

import (
	"slices"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	pg "github.com/pganalyze/pg_query_go/v6"

	"millrace/engine/change"
	"millrace/wire/dialect"
	"millrace/wire/dialect/pgtypes"
)

// rules are those of an embedded table, which keeps them in the SQL engine's terms.
type rules interface {
	// Compute evaluates a default.
	Compute(ctx *sql.Context, value *sql.ColumnDefaultValue, row sql.Row, column int) (any, error)
	// Enforce fills in a row's generated columns, and tests its checks and NOT NULL.
	Enforce(ctx *sql.Context, row sql.Row) error
	sql.AutoIncrementTable
}

// writer changes one table. Its relation holds the row that was last read or written.
type writer struct {
	*table
	scope  *scope
	source *source
	rules  rules
	editor Editor
}

func (s *scope) writer(n *pg.RangeVar, returning []*pg.Node) *writer {
	if returning != nil {
		s.relation(n, dialect.Read)
	}
	src := s.tableSource(s.relation(n, dialect.Written), n.GetAlias())
	w := &writer{table: src.table, scope: s, source: src, editor: must(s.host.Editor(src.table.Table))}
	w.rules, _ = w.Table.(rules) // only an embedded table has an Editor
	return w
}

func (w *writer) columnNamed(n *pg.ResTarget, taken []int) int {
	refuseIf(n.GetIndirection() != nil, "assigning to a part of a column")
	e := findColumn(w.columns, n.GetName())
	if e == nil {
		missingColumn(n.GetName())
	} else if slices.Contains(taken, e.cell.index) {
		fail(duplicateColumn.Errorf("column %.128q is given more than once", n.GetName()).Hintf("Name it once."))
	}
	return e.cell.index
}

// assignable casts a value for a column.
func (w *writer) assignable(column int, e *expr) *expr {
	to := w.columns[column]
	if w.schema[column].Generated != nil {
		fail(change.Code{Number: 271, SQLState: "428C9"}.Errorf("column %.128q is generated", to.name).Hintf("Leave it out, or write DEFAULT."))
	} else if !pgtypes.CanCast(e.Of, to.Of, pgtypes.Assignment) {
		fail(pgtypes.TypeMismatch.Errorf("column %.128q is of type %s but the value is of type %s", to.name, to.Of, e.Of).Hintf("Cast the value."))
	}
	return w.cast(e, to.Column, pgtypes.Assignment)
}

// valueFor returns nil for DEFAULT.
func (w *writer) valueFor(s *scope, column int, n *pg.Node) *expr {
	if n.GetSetToDefault() != nil {
		return nil
	}
	return w.assignable(column, s.expr(n))
}

// stored returns a value as its column holds it.
func (w *writer) stored(column int, v Value) any {
	t, own := w.schema[column].Type, w.columns[column]
	cell := must(own.ToStored(t, v))
	if d, ok := v.(*apd.Decimal); ok && types.IsDecimal(t) {
		refuseIf(d.Form != apd.Finite, "storing NaN or an infinity in a numeric column")
		refuseIf(-pgtypes.TrimScale(d).Exponent > types.DecimalTypeMaxScale, "storing a numeric with more than 30 places")
	}
	if cell == nil || types.IsFloat(t) {
		return cell
	}
	converted, fit, err := t.Convert(w.Env.Ctx, cell)
	if check(err); fit != sql.InRange {
		fail(sql.ErrValueOutOfRange.New(cell, own.name))
	}
	if types.IsDecimal(t) { // which keeps its own scale, if its column has none
		return cell
	}
	return converted
}

func (w *writer) defaultOf(column int, row sql.Row) any {
	switch c, ctx := w.schema[column], w.Env.Ctx; {
	case c.AutoIncrement:
		next := must(w.rules.GetNextAutoIncrementValue(ctx, nil))
		if w.plan.InsertID == 0 {
			w.plan.InsertID = next
		}
		return next
	case c.Default != nil:
		return must(w.rules.Compute(ctx, c.Default, row, column))
	}
	return nil
}

// assignment is one of SET. value is nil for DEFAULT.
type assignment struct {
	column int
	value  *expr
}

func (w *writer) assignments(s *scope, nodes []*pg.Node) (all []assignment) {
	var taken []int
	var several []*expr
	for _, node := range nodes {
		n := node.GetResTarget()
		column, value := w.columnNamed(n, taken), n.GetVal()
		taken = append(taken, column)
		if multiple := value.GetMultiAssignRef(); multiple != nil {
			listed, at := multiple.GetSource().GetRowExpr().GetArgs(), multiple.GetColno()-1
			if subquery := multiple.GetSource().GetSubLink(); subquery != nil && at == 0 {
				several = s.rowOf(subquery)
			} else if subquery == nil {
				several = nil
			}
			if len(listed)+len(several) != int(multiple.GetNcolumns()) {
				fail(wrongCount.Errorf("the number of columns does not match the number of values").Hintf("Give one value for each column."))
			} else if several != nil {
				all = append(all, assignment{column, w.assignable(column, several[at])})
				continue
			}
			value = listed[at]
		}
		all = append(all, assignment{column, w.valueFor(s, column, value)})
	}
	return all
}

// rowOf returns the columns of a subquery's only row.
func (s *scope) rowOf(n *pg.SubLink) (exprs []*expr) {
	q := s.query(n.GetSubselect().GetSelectStmt()).settled(s)
	row := s.fromQuery(q, pgtypes.Record.Column(), func() Value { return q.onlyRow() })
	for i, c := range q.columns {
		exprs = append(exprs, s.node(s.unique(), c.Column, func() Value { return row.eval().([]Value)[i] }, row))
	}
	return exprs
}

func (w *writer) assign(row sql.Row, sets []assignment) {
	for _, set := range sets {
		if set.value == nil {
			row[set.column] = w.defaultOf(set.column, row)
		} else {
			row[set.column] = w.stored(set.column, set.value.eval())
		}
	}
}

// rewrite updates the current row, and returns what it has become.
func (w *writer) rewrite(sets []assignment) sql.Row {
	ctx, after := w.Env.Ctx, slices.Clone(w.row)
	for i, c := range w.schema {
		if c.OnUpdate != nil {
			after[i] = must(w.rules.Compute(ctx, c.OnUpdate, after, i))
		}
	}
	w.assign(after, sets)
	check(w.rules.Enforce(ctx, after))
	check(w.editor.Update(ctx, w.row, after))
	return after
}

// returning counts the rows that are written, and evaluates RETURNING for each.
func (w *writer) returning(s *scope, nodes []*pg.Node, written rows) *query {
	q := &query{columns: s.targetList(nodes)}
	exprs := exprsOf(q.columns)
	q.rows = func(yield func([]Value) bool) {
		var size held
		for row := range written {
			if w.plan.Changed++; nodes == nil {
				continue
			}
			before := w.row
			w.set(row)
			result := evalAll(exprs)
			w.set(before)
			if size.add(result); !yield(result) {
				return
			}
		}
	}
	return q
}

// chosen gives each row of the table for which a condition holds once, however many of the other tables' rows go with it.
func (w *writer) chosen(from []*pg.Node, where *pg.Node) scan {
	s := w.scope
	all := s.from(from, w.source)
	s.names = all.names
	conditions := slices.Concat(all.on, s.conditions(where))
	now, later := testable(conditions, all.own.without(w.source.own))
	own, others := w.source.plan(now), s.nest(all.parts[1:], later)
	return func(yield func() bool) {
		own(func() bool {
			for range others {
				return yield()
			}
			return true
		})
	}
}

func (s *scope) update(n *pg.UpdateStmt) *query {
	w := s.writer(n.GetRelation(), n.GetReturningList())
	s.with(n.GetWithClause())
	chosen := w.chosen(n.GetFromClause(), n.GetWhereClause())
	sets := w.assignments(s, n.GetTargetList())
	return w.returning(s, n.GetReturningList(), func(yield func([]Value) bool) {
		chosen(func() bool { return yield(w.rewrite(sets)) })
	})
}

func (s *scope) delete(n *pg.DeleteStmt) *query {
	w := s.writer(n.GetRelation(), n.GetReturningList())
	s.with(n.GetWithClause())
	chosen := w.chosen(n.GetUsingClause(), n.GetWhereClause())
	return w.returning(s, n.GetReturningList(), func(yield func([]Value) bool) {
		chosen(func() bool {
			check(w.editor.Delete(s.Env.Ctx, w.row))
			return yield(w.row)
		})
	})
}
