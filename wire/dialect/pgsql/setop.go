package pgsql

import (
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
)

// recast returns a query's rows with each column converted.
func (b *binder) recast(q *query, convert func(column int, e *expr) *expr) rows {
	r := new(relation)
	exprs := exprsOf(b.slots(r, q.columns))
	for i, e := range exprs {
		exprs[i] = convert(i, e)
	}
	return func(yield func([]Value) bool) { r.over(q.rows)(func() bool { return yield(evalAll(exprs)) }) }
}

// reconcile returns the columns that two queries have in common, and their rows in those types.
func (b *binder) reconcile(construct string, left, right *query) (columns []column, leftRows, rightRows rows) {
	if len(left.columns) != len(right.columns) {
		fail(badShape.Errorf("one side of %s has %d columns, and the other %d", construct, len(left.columns), len(right.columns)).Hintf("Select as many on each side."))
	}
	like := b.slots(new(relation), slices.Concat(left.columns, right.columns))
	for i, c := range left.columns {
		columns = append(columns, column{&expr{Column: b.meet(construct, []*expr{like[i].expr, like[len(left.columns)+i].expr})}, c.name})
	}
	convert := func(i int, e *expr) *expr { return b.as(e, columns[i].Of) }
	return columns, b.recast(left, convert), b.recast(right, convert)
}

func (b *binder) setOperation(n *pg.SelectStmt, left, right *query) *query {
	columns, leftRows, rightRows := b.reconcile(strings.TrimPrefix(n.GetOp().String(), "SETOP_"), left, right)
	q, types := &query{columns: columns, outer: slices.Concat(left.outer, right.outer)}, exprsOf(columns)
	if n.GetOp() != pg.SetOperation_SETOP_UNION || !n.GetAll() {
		checkOrdered(types...)
	}
	q.rows = func(yield func([]Value) bool) {
		unique, more := seen{columns: types}, true
		offer := func(row []Value) bool {
			more = !n.GetAll() && !unique.add(row) || yield(row)
			return more
		}
		if n.GetOp() == pg.SetOperation_SETOP_UNION {
			if leftRows(offer); more {
				rightRows(offer)
			}
			return
		}
		counts := map[string]int{}
		for row := range rightRows {
			key := string(appendKey(nil, types, row))
			if counts[key]++; counts[key] == 1 {
				unique.size.add(row)
			}
		}
		leftRows(func(row []Value) bool {
			key := string(appendKey(nil, types, row))
			matched := counts[key] > 0
			if matched && n.GetAll() {
				counts[key]--
			}
			return matched != (n.GetOp() == pg.SetOperation_SETOP_INTERSECT) || offer(row)
		})
	}
	return q
}

func (s *scope) values(lists []*pg.Node) *query {
	q, cells := new(query), make([][]*expr, len(lists))
	for i, list := range lists {
		if cells[i] = s.exprs(list.GetList().GetItems()); len(cells[i]) != len(cells[0]) {
			fail(wrongCount.Errorf("VALUES lists must all be the same length").Hintf("Give one value for each column."))
		}
	}
	for at := range cells[0] {
		down := make([]*expr, len(cells))
		for i := range cells {
			down[i] = cells[i][at]
		}
		q.columns = append(q.columns, column{&expr{Column: s.meet("VALUES", down)}, "column" + strconv.Itoa(at+1)})
		for i := range cells {
			cells[i][at] = down[i]
		}
	}
	q.outer, q.rows = slices.Clone(s.outer), func(yield func([]Value) bool) {
		slices.Values(cells)(func(row []*expr) bool { return yield(evalAll(row)) })
	}
	return q
}
