package pgsql

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"
)

type sortKey struct {
	*expr
	descending, nullsFirst bool
}

type ordering []sortKey

func (s *scope) ordering(nodes []*pg.Node, bind func(*pg.Node) *expr) (keys ordering) {
	for _, node := range nodes {
		n := node.GetSortBy()
		refuseIf(n.GetUseOp() != nil, "ORDER BY with USING")
		key := sortKey{expr: s.typed(bind(n.GetNode())), descending: n.GetSortbyDir() == pg.SortByDir_SORTBY_DESC}
		key.nullsFirst = n.GetSortbyNulls() == pg.SortByNulls_SORTBY_NULLS_FIRST || n.GetSortbyNulls() == pg.SortByNulls_SORTBY_NULLS_DEFAULT && key.descending
		checkOrdered(key.expr)
		keys = append(keys, key)
	}
	return keys
}

func ascending(exprs []*expr) (keys ordering) {
	checkOrdered(exprs...)
	for _, e := range exprs {
		keys = append(keys, sortKey{expr: e})
	}
	return keys
}

func (o ordering) exprs() []*expr {
	exprs := make([]*expr, len(o))
	for i, key := range o {
		exprs[i] = key.expr
	}
	return exprs
}

// eval returns the current row's keys, ready to be compared.
func (o ordering) eval() []Value {
	values := make([]Value, len(o))
	for i, key := range o {
		values[i] = folded(key.eval(), key.Collation)
	}
	return values
}

func (key sortKey) compare(a, b Value) int {
	order := key.Of.Compare(a, b)
	if nulls := a == nil || b == nil; nulls && key.nullsFirst || !nulls && key.descending {
		return -order
	}
	return order
}

func (o ordering) compare(a, b []Value) int {
	for i, key := range o {
		if order := key.compare(a[i], b[i]); order != 0 {
			return order
		}
	}
	return 0
}

// keyed is a row with its sort keys.
type keyed struct {
	keys, row []Value
	// arrival keeps equal rows in the order in which they came.
	arrival int
}

func (b *binder) sortRows(rows []keyed, o ordering) {
	slices.SortFunc(rows, func(x, y keyed) int {
		b.tick()
		if order := o.compare(x.keys, y.keys); order != 0 {
			return order
		}
		return x.arrival - y.arrival
	})
}

// sorted holds about twice the rows that are wanted, or all of them if wanted is negative.
func (b *binder) sorted(from func(func(keyed) bool), o ordering, wanted int64) []keyed {
	var kept []keyed
	var size held
	var worst []Value
	arrivals := 0
	for item := range from {
		if worst != nil && o.compare(item.keys, worst) >= 0 {
			continue
		}
		item.arrival, arrivals = arrivals, arrivals+1
		kept = append(kept, item)
		size.add(item.keys)
		if size.add(item.row); wanted > 0 && int64(len(kept)/2) > max(wanted, typicalSize) {
			b.sortRows(kept, o)
			size = size / held(len(kept)) * held(wanted)
			kept, worst = kept[:wanted], kept[wanted-1].keys
		}
	}
	b.sortRows(kept, o)
	return kept
}
