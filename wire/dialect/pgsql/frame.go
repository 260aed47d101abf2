package pgsql

import (
	"sort"

	pg "github.com/pganalyze/pg_query_go/v6"

	"millrace/wire/dialect/pgtypes"
)

// The parser's FrameOptions. The bit for a frame's end is the one after that for its start.
const (
	frameGiven     = 0x1
	frameRange     = 0x2
	frameRows      = 0x4
	frameUnbounded = 0x20 | 0x80
	framePreceding = 0x800
	frameExclusion = 0x8000 | 0x10000 | 0x20000
)

// frame says which rows of a partition a window function sees from each.
type frame struct {
	options int32
	edges   [2]edge
}

// edge is a frame's start or end. With no offset it is at the current row, or unbounded.
type edge struct {
	unbounded bool
	offset    *expr
	// sign is -1 for PRECEDING.
	sign int
	// For RANGE, limit and value are in one type: the key moved by the offset, and the key itself.
	key          *relation
	limit, value *expr
	order        sortKey
}

func (s *scope) frame(n *pg.WindowDef, order ordering) *frame {
	f := &frame{options: n.GetFrameOptions()}
	refuseIf(f.options&frameExclusion != 0, "EXCLUDE in a window's frame")
	if f.options&(frameRange|frameRows) == 0 && order == nil {
		fail(badWindow.Errorf("GROUPS mode requires an ORDER BY clause").Hintf("Add one."))
	}
	for i, offset := range []*pg.Node{n.GetStartOffset(), n.GetEndOffset()} {
		e := &f.edges[i]
		if e.unbounded, e.sign = f.options&(frameUnbounded<<i) != 0, 1; offset == nil {
			continue
		} else if f.options&(framePreceding<<i) != 0 {
			e.sign = -1
		}
		e.offset = s.inner(names{}).expr(offset)
		refuseIf(len(e.offset.reads) > 0, "a column in a frame's offset")
		if f.options&frameRange == 0 {
			e.offset = s.cast(e.offset, pgtypes.Int8.Column(), pgtypes.Assignment)
		} else {
			s.rangeEdge(e, order)
		}
	}
	return f
}

func (b *binder) rangeEdge(e *edge, order ordering) {
	if len(order) != 1 {
		fail(badWindow.Errorf("RANGE with an offset requires exactly one ORDER BY column").Hintf("Use ROWS or GROUPS."))
	}
	e.key, e.order = new(relation), order[0]
	key := b.slot(e.key, 0, "", e.order.expr)
	switch t := key.Of; {
	case t.IsInteger():
		e.offset, key = b.as(b.as(e.offset, pgtypes.Int8), pgtypes.Numeric), b.as(key, pgtypes.Numeric)
	case t == pgtypes.Numeric, t == pgtypes.Float8:
		e.offset = b.as(e.offset, t)
	default:
		refuseIf(t.Category != pgtypes.DateTimeCategory || t == pgtypes.Time, "RANGE with an offset, over "+t.String()+",")
		e.offset = b.as(e.offset, pgtypes.Interval)
	}
	e.limit = b.operator(map[bool]string{true: "+", false: "-"}[e.sign > 0 != e.order.descending], key, e.offset)
	e.value = b.as(key, e.limit.Of)
	e.order.expr = e.limit
}

func (f *frame) offsets() (all []*expr) {
	for _, e := range f.edges {
		if e.offset != nil {
			all = append(all, e.offset)
		}
	}
	return all
}

// around returns the frame's first row, and the one after its last.
func (f *frame) around(p *partition, row int) (from, to int) {
	from = f.place(f.edges[0], p, row, 0)
	return from, max(from, f.place(f.edges[1], p, row, 1))
}

// place takes 0 for past if the edge is a start, and 1 if it is an end.
func (f *frame) place(e edge, p *partition, row, past int) int {
	if e.unbounded {
		return past * p.size()
	}
	steps := 0
	if e.offset != nil {
		offset := e.offset.eval()
		if offset == nil || e.offset.Of.Compare(offset, must(e.offset.Of.Parse(nil, "0"))) < 0 {
			fail(pgtypes.InvalidAs("22013", "a frame's offset must not be NULL or negative"))
		} else if count, counted := offset.(int64); counted {
			steps = e.sign * int(min(count, int64(p.size())))
		}
	}
	switch {
	case f.options&frameRows != 0:
		return min(max(row+steps+past, 0), p.size())
	case e.key == nil:
		return p.starts[min(max(p.peers[row]+steps+past, 0), len(p.starts)-1)]
	}
	e.key.set(p.keys[row])
	limit := e.limit.eval()
	return sort.Search(p.size(), func(other int) bool {
		e.key.set(p.keys[other])
		return e.order.compare(e.value.eval(), limit) >= past
	})
}
