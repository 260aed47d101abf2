package pgsql

import (
	"math"
	"slices"
)

// joinTerms are conditions on a source: those on its rows alone, equalities with other rows, and the rest.
type joinTerms struct {
	local, rest []*expr
	// keys are the source's sides of the equalities, and probes the other sides.
	keys, probes []*expr
}

func splitConditions(src *source, conditions []*expr) (terms joinTerms) {
	within := func(e *expr) bool { return len(e.reads.without(src.own)) == 0 }
	for _, c := range conditions {
		switch equality := c.comparison != nil && c.comparison.op == "="; {
		case c.volatile:
			terms.rest = append(terms.rest, c)
		case within(c):
			terms.local = append(terms.local, c)
		case equality && len(c.args[0].reads) > 0 && within(c.args[0]) && !c.args[1].reads.meets(src.own):
			terms.keys, terms.probes = append(terms.keys, c.args[0]), append(terms.probes, c.args[1])
		case equality && len(c.args[1].reads) > 0 && within(c.args[1]) && !c.args[0].reads.meets(src.own):
			terms.keys, terms.probes = append(terms.keys, c.args[1]), append(terms.probes, c.args[0])
		default:
			terms.rest = append(terms.rest, c)
		}
	}
	return terms
}

// hashed is a source's rows, by their keys.
type hashed struct {
	joinTerms
	own     relations
	rows    []snapshot
	buckets map[string][]int
	key     []byte
}

// hash returns nil if there are more rows than limit.
func hash(own relations, terms joinTerms, from scan, limit int) *hashed {
	h := &hashed{joinTerms: terms, own: own, buckets: map[string][]int{}}
	var size held
	for range from {
		if len(h.rows) >= limit || limit < math.MaxInt && size > maxHeldBytes/8 {
			return nil
		}
		var ok bool
		if h.key, ok = hashKey(h.key[:0], terms.keys); ok {
			h.buckets[string(h.key)] = append(h.buckets[string(h.key)], len(h.rows))
		}
		h.rows = append(h.rows, own.save(&size))
	}
	return h
}

// matches restores, in turn, each row for which the conditions hold.
func (b *binder) matches(h *hashed, yield func(row int) bool) {
	var ok bool
	if len(h.rows) == 0 {
		return
	} else if h.key, ok = hashKey(h.key[:0], h.probes); !ok {
		return
	}
	for _, row := range h.buckets[string(h.key)] {
		b.tick()
		if h.own.restore(h.rows[row]); allHold(h.rest) && !yield(row) {
			return
		}
	}
}

// access scans a source as often as a loop around it asks. It reads it directly at first, and keeps its rows once that pays.
func (b *binder) access(src *source, conditions []*expr) scan {
	const seeksBeforeHash, rowsPerSeek = 500, 16
	// A join of more tables has one plan for both uses. Each RIGHT JOIN of a chain would otherwise double the plans.
	const plannedTwice = 6
	check(b.Env.Ctx.Err()) // planning many joins, or nested ones, can itself take long
	terms := splitConditions(src, conditions)
	whole := src.plan(terms.local)
	direct := b.filter(whole, slices.DeleteFunc(slices.Clone(conditions), func(c *expr) bool { return slices.Contains(terms.local, c) }))
	if len(src.own) <= plannedTwice {
		direct = src.plan(conditions)
	}
	firstTry, bounded := 2, src.table != nil && terms.keys == nil
	if src.table != nil && src.table.bestIndex(conditions).follows() {
		if firstTry, bounded = seeksBeforeHash, true; terms.keys == nil {
			return direct
		}
	}
	var kept *hashed
	var runs, nextTry int
	w := watch{of: src.needs}
	return func(yield func() bool) {
		if w.changed() {
			kept, runs, nextTry = nil, 0, firstTry
		}
		if runs++; runs == nextTry && kept == nil {
			limit := math.MaxInt
			if nextTry *= 4; bounded {
				limit = typicalSize + rowsPerSeek*runs
			}
			kept = hash(src.own, terms, whole, limit)
		}
		if kept == nil {
			direct(yield)
		} else {
			b.matches(kept, func(int) bool { return yield() })
		}
	}
}
