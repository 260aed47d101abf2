package pgsql

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"millrace/wire/dialect/pgtypes"
)

// count binds LIMIT or OFFSET, which cannot read the query's own rows.
func (s *selection) count(n *pg.Node, otherwise int64) func() int64 {
	if n == nil {
		return func() int64 { return otherwise }
	}
	e := s.cast(s.inner(names{}).expr(n), pgtypes.Int8.Column(), pgtypes.Assignment)
	if e.reads.meets(s.input.own) {
		fail(badReference.Errorf("LIMIT and OFFSET cannot use the query's columns").Hintf("Give a number."))
	}
	return func() int64 {
		count, given := e.eval().(int64)
		if count < 0 {
			fail(pgtypes.InvalidAs("2201W", "LIMIT and OFFSET must not be negative"))
		} else if !given {
			return otherwise
		}
		return count
	}
}

// page applies DISTINCT ON, OFFSET and LIMIT to rows that are in order.
type page struct {
	*selection
	skip, left int64
	ties       bool
	// last has the keys of the row before.
	last  []Value
	yield func([]Value) bool
}

func (s *selection) newPage(offset, limit int64, yield func([]Value) bool) *page {
	return &page{selection: s, skip: offset, left: limit, ties: s.GetLimitOption() == pg.LimitOption_LIMIT_OPTION_WITH_TIES, yield: yield}
}

// wanted is how many sorted rows it may take, or a negative number for all.
func (p *page) wanted() int64 {
	if p.ties || p.distinctOn != nil {
		return -1
	}
	return p.skip + p.left
}

func (p *page) take(item keyed) bool {
	before := p.last
	if p.last = item.keys; before != nil && p.distinctOn != nil && p.order[:p.distinctKeys].compare(before, item.keys) == 0 {
		return true
	}
	switch {
	case p.skip > 0:
		p.skip--
		return true
	case p.left == 0:
		return p.order.compare(before, item.keys) == 0 && p.yield(item.row)
	}
	p.left--
	return p.yield(item.row) && (p.left > 0 || p.ties)
}
