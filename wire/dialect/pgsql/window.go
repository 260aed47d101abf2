package pgsql

import (
	"fmt"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"millrace/wire/dialect/pgtypes"
)

type windowing struct {
	windows []*window
	// results has a value for each call. width is how many there are.
	results relation
	width   int
}

// window is one way of dividing and sorting the rows, with the calls that use it.
type window struct {
	// order starts with the keys of PARTITION BY, of which there are partitions.
	order      ordering
	partitions int
	calls      []windowCall
}

type windowCall struct {
	at int
	// start returns the function's value for each row of a partition, which it is asked for in order.
	start func(p *partition) func(row int) Value
}

// partition is the rows of one, in order.
type partition struct {
	// keys are those of ORDER BY.
	keys [][]Value
	// peers has, for each row, the number of its group of equal rows, and starts the first row of each group, and then the end.
	peers, starts []int
	// visit makes a row the current one.
	visit func(row int)
}

func (p *partition) size() int { return len(p.peers) }

func (p *partition) eval(e *expr, row int) Value {
	p.visit(row)
	return e.eval()
}

// windowFunction binds a call, and returns its type with it.
type windowFunction func(b *binder, args []*expr, f *frame) (pgtypes.Column, func(*partition) func(int) Value)

func ranking(t *pgtypes.Type, rank func(p *partition, row int) Value) windowFunction {
	return func(_ *binder, args []*expr, _ *frame) (pgtypes.Column, func(*partition) func(int) Value) {
		checkArguments(args, 0, 0)
		return t.Column(), func(p *partition) func(int) Value { return func(row int) Value { return rank(p, row) } }
	}
}

func checkArguments(args []*expr, fewest, most int) {
	if len(args) < fewest || len(args) > most {
		fail(pgtypes.NoSuchFunction.Errorf("the window function does not take %d arguments", len(args)).Hintf("Give it %d.", fewest))
	}
}

func ntile(b *binder, args []*expr, _ *frame) (pgtypes.Column, func(*partition) func(int) Value) {
	checkArguments(args, 1, 1)
	count := b.as(args[0], pgtypes.Int4)
	return pgtypes.Int4.Column(), func(p *partition) func(int) Value {
		buckets, given := p.eval(count, 0).(int64)
		if given && buckets <= 0 {
			fail(pgtypes.InvalidAs("22014", "argument of ntile must be greater than zero"))
		}
		return func(row int) Value {
			if !given {
				return nil
			}
			// The first buckets have a row more.
			each, larger := int64(p.size())/buckets, int64(p.size())%buckets
			if at := int64(row); at >= larger*(each+1) {
				return (at-larger)/each + 1
			}
			return int64(row)/(each+1) + 1
		}
	}
}

// neighbour is lag or lead.
func neighbour(direction int64) windowFunction {
	return func(b *binder, args []*expr, _ *frame) (pgtypes.Column, func(*partition) func(int) Value) {
		checkArguments(args, 1, 3)
		args = append(args, []*expr{nil, b.constant(pgtypes.Int4, int64(1)), b.null()}[len(args):]...)
		values, distance := []*expr{args[0], args[2]}, b.as(args[1], pgtypes.Int4)
		return b.meet("lag and lead", values), func(p *partition) func(int) Value {
			return func(row int) Value {
				steps, given := p.eval(distance, row).(int64)
				if other := int64(row) + direction*steps; given && other >= 0 && other < int64(p.size()) {
					return p.eval(values[0], int(other))
				} else if given {
					return values[1].eval()
				}
				return nil
			}
		}
	}
}

// inFrame is first_value, last_value or nth_value. pick is given the frame's rows, and the nth.
func inFrame(arguments int, pick func(from, to, nth int) int) windowFunction {
	return func(b *binder, args []*expr, f *frame) (pgtypes.Column, func(*partition) func(int) Value) {
		checkArguments(args, arguments, arguments)
		value, place := b.typed(args[0]), b.as(append(args, b.constant(pgtypes.Int4, int64(1)))[1], pgtypes.Int4)
		return value.Column, func(p *partition) func(int) Value {
			return func(row int) Value {
				nth, given := p.eval(place, row).(int64)
				if given && nth <= 0 {
					fail(pgtypes.InvalidAs("22016", "argument of nth_value must be greater than zero"))
				}
				from, to := f.around(p, row)
				if at := pick(from, to, int(nth)); given && at >= from && at < to {
					return p.eval(value, at)
				}
				return nil
			}
		}
	}
}

var windowFunctions = map[string]windowFunction{
	"row_number": ranking(pgtypes.Int8, func(_ *partition, row int) Value { return int64(row + 1) }),
	"rank":       ranking(pgtypes.Int8, func(p *partition, row int) Value { return int64(p.starts[p.peers[row]] + 1) }),
	"dense_rank": ranking(pgtypes.Int8, func(p *partition, row int) Value { return int64(p.peers[row] + 1) }),
	"percent_rank": ranking(pgtypes.Float8, func(p *partition, row int) Value {
		return float64(p.starts[p.peers[row]]) / float64(max(p.size()-1, 1))
	}),
	"cume_dist": ranking(pgtypes.Float8, func(p *partition, row int) Value { return float64(p.starts[p.peers[row]+1]) / float64(p.size()) }),
	"ntile":     ntile, "lag": neighbour(-1), "lead": neighbour(1),
	"first_value": inFrame(1, func(from, _, _ int) int { return from }),
	"last_value":  inFrame(1, func(_, to, _ int) int { return to - 1 }),
	"nth_value":   inFrame(2, func(from, _, nth int) int { return from + nth - 1 }),
}

// overFrames carries a total on while its frame only grows, and else starts it again.
func (a *aggregate) overFrames(f *frame) func(*partition) func(int) Value {
	return func(p *partition) func(int) Value {
		var t total
		var v Value
		start, end, buf := -1, -1, make([]Value, 0, 2)
		return func(row int) Value {
			from, to := f.around(p, row)
			if from == start && to == end {
				return v
			} else if from != start || to < end {
				t, start, end = a.start(), from, from
			}
			for ; end < to; end++ {
				p.visit(end)
				t.add(buf, nil)
			}
			v = t.value()
			return v
		}
	}
}

// definition fills a window in from those that it names.
func (s *selection) definition(n *pg.WindowDef, among []*pg.Node) *pg.WindowDef {
	find := func(name string) *pg.WindowDef {
		at := slices.IndexFunc(among, func(def *pg.Node) bool { return def.GetWindowDef().GetName() == name })
		if at < 0 {
			fail(badWindow.Errorf("window %.128q does not exist", name).Hintf("Define it in a WINDOW clause."))
		}
		def := among[at].GetWindowDef()
		return s.definition(&pg.WindowDef{
			Refname: def.GetRefname(), PartitionClause: def.GetPartitionClause(), OrderClause: def.GetOrderClause(),
			FrameOptions: def.GetFrameOptions(), StartOffset: def.GetStartOffset(), EndOffset: def.GetEndOffset(),
		}, among[:at])
	}
	if n.GetName() != "" {
		return find(n.GetName())
	} else if n.GetRefname() == "" {
		return n
	}
	base := find(n.GetRefname())
	if n.GetPartitionClause() != nil || n.GetOrderClause() != nil && base.GetOrderClause() != nil || base.GetFrameOptions()&frameGiven != 0 {
		fail(badWindow.Errorf("cannot override a clause of window %.128q", n.GetRefname()).Hintf("Write the whole window out."))
	}
	return &pg.WindowDef{
		PartitionClause: base.GetPartitionClause(), OrderClause: slices.Concat(base.GetOrderClause(), n.GetOrderClause()),
		FrameOptions: n.GetFrameOptions(), StartOffset: n.GetStartOffset(), EndOffset: n.GetEndOffset(),
	}
}

func (s *scope) windowCall(name string, n *pg.FuncCall) *expr {
	if s.allowed&windowCalls == 0 {
		fail(badWindow.Errorf("the window function %s is not allowed here", name).Hintf("Select it in a subquery, and use its result."))
	}
	refuseIf(n.GetAggDistinct() || n.GetAggOrder() != nil, "DISTINCT or ORDER BY inside a window function")
	sel, w := s.selection, new(window)
	def := sel.definition(n.GetOver(), sel.GetWindowClause())
	var inputs []*expr
	s.allowing(aggregateCalls, func() {
		inputs, w.order = s.exprs(n.GetArgs()), ascending(s.exprs(def.GetPartitionClause()))
		w.partitions, w.order = len(w.order), append(w.order, s.ordering(def.GetOrderClause(), s.expr)...)
	})
	f, call, like := s.frame(def, w.order[w.partitions:]), windowCall{at: sel.width}, new(expr)
	if overloads := s.Library.Overloads(name); overloads != nil && overloads[0].Aggregate != nil {
		a := s.newAggregate(name, n, aggregateCalls)
		like, call.start, inputs = a.result(), a.overFrames(f), a.inputs()
	} else {
		refuseIf(windowFunctions[name] == nil || n.GetAggFilter() != nil, "this use of OVER with "+name)
		like.Column, call.start = windowFunctions[name](s.binder, inputs, f)
		like.Column = pgtypes.Column{Of: like.Of, Modifier: pgtypes.NoModifier, Collation: like.Collation}
	}
	inputs = slices.Concat(inputs, w.order.exprs(), f.offsets())
	return sel.remember(fmt.Sprint(name, " over ", len(n.GetArgs()), w.partitions, def.GetFrameOptions(), w.order.kind()), inputs, func() *expr {
		if at := slices.IndexFunc(sel.windows, w.sameAs); at >= 0 {
			w = sel.windows[at]
		} else {
			sel.windows = append(sel.windows, w)
		}
		w.calls, sel.width, sel.arguments = append(w.calls, call), sel.width+1, append(sel.arguments, inputs...)
		return s.slot(&sel.results, call.at, name, like)
	})
}

func (w *window) sameAs(other *window) bool {
	return w.partitions == other.partitions && w.order.kind() == other.order.kind() &&
		slices.EqualFunc(w.order, other.order, func(a, b sortKey) bool { return a.shape == b.shape })
}

// overWindows holds all the rows, and gives them on in the order of the first window.
func (s *selection) overWindows(input scan, live relations) scan {
	return func(yield func() bool) {
		var saved []snapshot
		var items []keyed
		var size held
		for range input {
			items = append(items, keyed{row: make([]Value, s.width), arrival: len(saved)})
			saved = append(saved, live.save(&size))
			size.add(items[len(items)-1].row)
		}
		for _, w := range slices.Backward(s.windows) {
			for i := range items {
				live.restore(saved[items[i].arrival])
				items[i].keys = w.order.eval()
			}
			s.sortRows(items, w.order)
			for rest := items; len(rest) > 0; {
				rest = rest[w.compute(rest, func(item keyed) {
					s.tick()
					live.restore(saved[item.arrival])
				}):]
			}
		}
		for _, item := range items {
			live.restore(saved[item.arrival])
			if s.results.set(item.row); !yield() {
				return
			}
		}
	}
}

// compute fills in the results of the first partition among some sorted rows, and returns its size.
func (w *window) compute(items []keyed, visit func(keyed)) int {
	p := &partition{visit: func(row int) { visit(items[row]) }}
	for row, item := range items {
		if w.order[:w.partitions].compare(items[0].keys, item.keys) != 0 {
			break
		} else if row == 0 || w.order.compare(items[row-1].keys, item.keys) != 0 {
			p.starts = append(p.starts, row)
		}
		p.keys, p.peers = append(p.keys, item.keys[w.partitions:]), append(p.peers, len(p.starts)-1)
	}
	p.starts = append(p.starts, p.size())
	for _, call := range w.calls {
		value := call.start(p)
		for row := range p.size() {
			items[row].row[call.at] = value(row)
		}
	}
	return p.size()
}
