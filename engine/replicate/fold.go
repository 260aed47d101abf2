package replicate

import (
	"encoding/binary"
	"slices"
	"strings"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

// fold reduces a run of changes to one change for each row that the run touched.
//
// It follows each row by the bytes of its identity, and never compares values as SQL would. A row
// without an identity goes by all of its values; such rows can be identical, and then any one of
// them will do. A delete and an insert of one key stay two changes, since they are two rows.
type fold struct {
	// runs holds a table's changes under one definition. Runs of one table are in order.
	runs []*run
	last map[change.TableName]*run
	key  []byte
}

type run struct {
	table    *change.Table
	truncate bool
	rows     []foldedRow
	// live gives the index, plus one, of a touched row that now has this key.
	live map[string]int
}

// foldedRow is a row as the target has it and as it should be; nil where it does not exist.
type foldedRow struct {
	before, after change.Row
	// order is the key by which the row was first seen.
	order string
	// twin is the index, plus one, of another live row with the same key.
	twin int
}

func (f *fold) add(c change.Change) {
	r := f.last[c.Table.Name]
	if r == nil || r.table != c.Table {
		if f.last == nil {
			f.last = map[change.TableName]*run{}
		}
		r = &run{table: c.Table, live: map[string]int{}}
		f.runs, f.last[c.Table.Name] = append(f.runs, r), r
	}
	switch c.Op {
	case change.Truncate:
		r.truncate, r.rows = true, nil
		clear(r.live)
	case change.Insert:
		r.rows = append(r.rows, foldedRow{after: c.New})
		r.link(len(r.rows)-1, string(f.keyOf(r.table, c.New)))
	case change.Update, change.Delete:
		i := r.unlink(f.keyOf(r.table, c.Old), c.Old)
		if r.rows[i].after = overlay(r.rows[i].after, c.New); c.New != nil {
			key := r.rows[i].order // nearly always the same, so it need not be copied again
			if now := f.keyOf(r.table, r.rows[i].after); string(now) != key {
				key = string(now)
			}
			r.link(i, key)
		}
	}
}

func (r *run) link(i int, key string) {
	if r.rows[i].before == nil {
		r.rows[i].order = key
	}
	r.rows[i].twin, r.live[key] = r.live[key], i+1
}

// unlink returns the row that has key now, which is a new entry if the run has not touched it yet.
func (r *run) unlink(key []byte, old change.Row) int {
	i := r.live[string(key)] - 1
	switch {
	case i < 0:
		r.rows = append(r.rows, foldedRow{before: old, order: string(key)})
		return len(r.rows) - 1
	case r.rows[i].twin == 0:
		delete(r.live, string(key))
	default:
		r.live[string(key)] = r.rows[i].twin
	}
	return i
}

// overlay returns next, with the values that it leaves absent taken from an earlier image.
func overlay(earlier, next change.Row) change.Row {
	if earlier == nil || !slices.ContainsFunc(next, func(v change.Value) bool { return v.State == change.Absent }) {
		return next
	}
	merged := slices.Clone(next)
	for i, v := range merged {
		if v.State == change.Absent {
			merged[i] = earlier[i]
		}
	}
	return merged
}

// keyOf returns bytes that two rows share just when their identities are identical.
// They are valid until the next call.
func (f *fold) keyOf(t *change.Table, row change.Row) []byte {
	f.key = f.key[:0]
	add := func(v change.Value) {
		f.key = append(binary.AppendUvarint(f.key, uint64(v.State)+uint64(len(v.Data))), v.Data...)
	}
	for _, i := range t.Identity {
		add(row[i])
	}
	if len(t.Identity) == 0 {
		for i, v := range row {
			if !t.Columns[i].Volatile {
				add(v)
			}
		}
	}
	return f.key
}

// take returns what the changes so far come to, and starts afresh.
func (f *fold) take() []datastore.Net {
	nets := make([]datastore.Net, len(f.runs))
	for i, r := range f.runs {
		nets[i] = r.net()
	}
	f.runs = nil
	clear(f.last)
	return nets
}

func (r *run) net() datastore.Net {
	// In key order the target walks its index instead of jumping about in it.
	if len(r.table.Identity) > 0 {
		slices.SortFunc(r.rows, func(a, b foldedRow) int { return strings.Compare(a.order, b.order) })
	}
	net := datastore.Net{Table: r.table, Truncate: r.truncate}
	for _, row := range r.rows {
		c := change.Change{Table: r.table, Old: row.before, New: row.after}
		switch {
		case c.Old != nil && c.New != nil:
			c.Op = change.Update
			net.Updates = append(net.Updates, c)
		case c.Old != nil:
			c.Op = change.Delete
			net.Deletes = append(net.Deletes, c)
		case c.New != nil:
			c.Op = change.Insert
			net.Inserts = append(net.Inserts, c)
		}
	}
	return net
}
