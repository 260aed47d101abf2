package pgsql

import (
	"math"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"millrace/wire/dialect"
)

func (s *scope) join(n *pg.JoinExpr, before names) *source {
	refuseIf(n.GetJoinUsingAlias() != nil, "an alias for USING")
	kind := n.GetJointype()
	left := s.fromItem(n.GetLarg(), before)
	if kind == pg.JoinType_JOIN_INNER || kind == pg.JoinType_JOIN_LEFT {
		before = before.plus(left.names)
	}
	right := s.fromItem(n.GetRarg(), before)
	known := left.plus(right.names)
	on := s.inner(known).conditions(n.GetQuals())
	if n.GetIsNatural() || n.GetUsingClause() != nil {
		known.columns, on = s.using(n, left.columns, right.columns)
	}
	if alias := n.GetAlias(); alias != nil {
		known.columns = renamed(known.columns, alias.GetColnames())
		known.tables = []namedTable{{name: dialect.Name{Object: alias.GetAliasname()}, columns: known.columns}}
	}
	joined := s.innerJoin(known, on, left, right)
	if kind == pg.JoinType_JOIN_RIGHT {
		left, right = right, left
	}
	switch kind { //nolint:exhaustive // the parser makes no others
	case pg.JoinType_JOIN_INNER:
		return joined
	case pg.JoinType_JOIN_FULL:
		joined.plan = func(conditions []*expr) scan { return s.filter(s.fullJoin(left, right, on), conditions) }
	default:
		joined.plan = func(conditions []*expr) scan { return s.leftJoin(left, right, on, conditions) }
	}
	joined.parts, joined.on = nil, nil
	return joined
}

// using returns a join's columns, with those that it merges first, and its conditions.
func (b *binder) using(n *pg.JoinExpr, left, right []column) (columns []column, on []*expr) {
	shared := words(n.GetUsingClause())
	for _, c := range left {
		if n.GetIsNatural() && findColumn(right, c.name) != nil {
			shared = append(shared, c.name)
		}
	}
	rest := slices.Concat(left, right)
	for _, name := range shared {
		pair := []*expr{findColumn(left, name), findColumn(right, name)}
		if slices.Contains(pair, nil) {
			missingColumn(name)
		}
		on = append(on, b.operator("=", pair[0], pair[1]))
		rest = slices.DeleteFunc(rest, func(c column) bool { return slices.Contains(pair, c.expr) })
		b.meet("USING", pair)
		if n.GetJointype() == pg.JoinType_JOIN_RIGHT {
			pair[0] = pair[1]
		} else if n.GetJointype() == pg.JoinType_JOIN_FULL {
			pair[0] = b.coalesce(slices.Clone(pair))
		}
		columns = append(columns, column{pair[0], name})
	}
	return append(columns, rest...), on
}

func (b *binder) innerJoin(known names, on []*expr, sides ...*source) *source {
	joined := &source{names: known, on: slices.Clone(on), needs: readsOf(on)}
	for _, side := range sides {
		if side.parts == nil {
			joined.parts = append(joined.parts, side)
		}
		joined.parts, joined.on = append(joined.parts, side.parts...), append(joined.on, side.on...)
		joined.own, joined.needs, joined.size = joined.own.with(side.own), joined.needs.with(side.needs), max(joined.size, side.size)
	}
	joined.needs = joined.needs.without(joined.own)
	if len(sides) == 1 {
		joined.table = sides[0].table
	}
	parts, on := joined.parts, joined.on
	joined.plan = func(conditions []*expr) scan { return b.nest(parts, slices.Concat(on, conditions)) }
	return joined
}

// nest loops over each part inside those before it, and tests each condition as soon as it can.
func (b *binder) nest(parts []*source, conditions []*expr) scan {
	if len(parts) == 0 {
		return b.filter(func(yield func() bool) { yield() }, conditions)
	}
	next := nextPart(parts, conditions)
	parts = slices.DeleteFunc(slices.Clone(parts), func(part *source) bool { return part == next })
	if len(parts) == 0 {
		return b.access(next, conditions)
	}
	now, later := testable(conditions, ownOf(parts))
	outer, inner := b.access(next, now), b.nest(parts, later)
	return func(yield func() bool) {
		more := true
		pass := func() bool {
			more = yield()
			return more
		}
		outer(func() bool {
			inner(pass)
			return more
		})
	}
}

func ownOf(parts []*source) (all relations) {
	for _, part := range parts {
		all = all.with(part.own)
	}
	return all
}

// testable separates the conditions that need none of some relations. One that is volatile waits for them all.
func testable(conditions []*expr, unset relations) (now, later []*expr) {
	for _, c := range conditions {
		if c.volatile || c.reads.meets(unset) {
			later = append(later, c)
		} else {
			now = append(now, c)
		}
	}
	return now, later
}

// nextPart prefers one that a key ties to rows at hand, then one that an index narrows, and then the largest, which thus is never held.
func nextPart(parts []*source, conditions []*expr) (best *source) {
	all, bestRank := ownOf(parts), uint64(0)
	for _, part := range parts {
		now, _ := testable(conditions, all.without(part.own))
		rank := 1 + part.size
		switch {
		case part.needs.meets(all):
			continue
		case splitConditions(part, now).keys != nil:
			return part
		case part.table != nil && part.table.bestIndex(now) != nil:
			rank = math.MaxUint64
		}
		if rank > bestRank {
			best, bestRank = part, rank
		}
	}
	return best
}

func (b *binder) leftJoin(left, right *source, on, conditions []*expr) scan {
	now, later := testable(conditions, right.own)
	outer, inner := left.plan(now), b.access(right, on)
	return b.filter(func(yield func() bool) {
		more, matched := true, false
		pass := func() bool {
			matched, more = true, yield()
			return more
		}
		outer(func() bool {
			matched = false
			if inner(pass); !matched {
				right.own.restore(nil)
				pass()
			}
			return more
		})
	}, later)
}

func (b *binder) fullJoin(left, right *source, on []*expr) scan {
	terms := splitConditions(right, on)
	terms.rest = append(terms.rest, terms.local...)
	outer, inner := left.plan(nil), right.plan(nil)
	return func(yield func() bool) {
		h := hash(right.own, terms, inner, math.MaxInt)
		used, more := make([]bool, len(h.rows)), true
		outer(func() bool {
			matched := false
			b.matches(h, func(row int) bool {
				used[row], matched, more = true, true, yield()
				return more
			})
			if !matched {
				right.own.restore(nil)
				more = yield()
			}
			return more
		})
		left.own.restore(nil)
		for row := 0; more && row < len(used); row++ {
			if !used[row] {
				right.own.restore(h.rows[row])
				more = yield()
			}
		}
	}
}
