package replicate

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"hash/maphash"
	"slices"
	"sync"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

// fold reduces a run of changes to one change for each row that the run touched.
//
// It follows each row by the bytes of its identity, and never compares values as SQL would. A row
// without an identity goes by all of its values; such rows can be identical, and then any one of
// them will do. A delete and an insert of one key stay two changes, since they are two rows.
//
// An identity that the user chose need not be unique on the source. Changes that turn out to be
// of two rows with one key are kept in order, so the target refuses them as it would one by one.
type fold struct {
	// runs holds a table's changes under one definition. Runs of one table are in order.
	runs []run
	last map[change.TableName]int32
	*ledger
	key []byte
}

type run struct {
	table *change.Table
	// truncate is set if the run begins with a truncation, and void if one ends it.
	truncate, void bool
}

// ledger has the touched rows of all runs. It is used again and again, so that folding allocates nothing for a row.
type ledger struct {
	rows []foldedRow
	// keys holds, end to end, every key that a row has had.
	keys []byte
	// buckets is a hash table of the rows that exist, by run and present key. It gives an index into rows, plus one.
	buckets [1 << 16]int32
	// The rows from linked on are inserts that are not in buckets yet. Mere inserts never need to be.
	linked int
	order  []rank
}

var (
	ledgers  = sync.Pool{New: func() any { return new(ledger) }}
	hashSeed = maphash.MakeSeed()
)

// foldedRow is a row as the target has it and as it should be; nil where it does not exist.
type foldedRow struct {
	before, after change.Row
	// first is the key by which the row was first seen, and now the one that it has.
	first, now extent
	run        int32
	// next follows the row in its bucket.
	next   int32
	bucket uint16
}

// extent is a part of a ledger's keys.
type extent struct{ from, to int }

func (l *ledger) keyAt(e extent) []byte { return l.keys[e.from:e.to] }

func (f *fold) add(c change.Change) {
	if f.ledger == nil {
		f.ledger, f.last = ledgers.Get().(*ledger), map[change.TableName]int32{}
	}
	r, known := f.last[c.Table.Name]
	if same := known && f.runs[r].table == c.Table; !same || c.Op == change.Truncate {
		if same {
			f.runs[r].void = true
		}
		r = f.begin(c)
	}
	switch c.Op {
	case change.Insert:
		key := f.keep(f.keyOf(c.Table, c.New))
		f.rows = append(f.rows, foldedRow{after: c.New, first: key, now: key, run: r})
	case change.Update, change.Delete:
		for ; f.linked < len(f.rows); f.linked++ {
			f.link(f.linked)
		}
		i := f.unlink(r, f.keyOf(c.Table, c.Old), c.Old)
		if contradicts(c.Old, f.rows[i].after) {
			i = f.unlink(f.begin(c), f.keyOf(c.Table, c.Old), c.Old)
		}
		f.linked = len(f.rows)
		row := &f.rows[i]
		if row.after = c.New.Filled(row.after); c.New == nil {
			return
		}
		if key := f.keyOf(c.Table, row.after); !bytes.Equal(key, f.keyAt(row.now)) {
			row.now = f.keep(key)
		}
		f.link(i)
	}
}

// begin starts a run with c.
func (f *fold) begin(c change.Change) int32 {
	r := int32(len(f.runs))
	f.runs, f.last[c.Table.Name] = append(f.runs, run{table: c.Table, truncate: c.Op == change.Truncate}), r
	return r
}

// contradicts reports whether a before image cannot be that of the row which was last seen as earlier.
func contradicts(old, earlier change.Row) bool {
	for i, v := range earlier {
		if old[i].State != change.Absent && v.State != change.Absent && !v.Same(old[i]) {
			return true
		}
	}
	return false
}

func (l *ledger) keep(key []byte) extent {
	l.keys = append(l.keys, key...)
	return extent{len(l.keys) - len(key), len(l.keys)}
}

func bucketOf(run int32, key []byte) uint16 {
	return uint16(maphash.Bytes(hashSeed, key)) + uint16(run)
}

func (l *ledger) link(i int) {
	row := &l.rows[i]
	row.bucket = bucketOf(row.run, l.keyAt(row.now))
	row.next, l.buckets[row.bucket] = l.buckets[row.bucket], int32(i+1)
}

// unlink returns the row that has key now, which is a new entry if the run has not touched it yet.
func (l *ledger) unlink(run int32, key []byte, old change.Row) int {
	for at := &l.buckets[bucketOf(run, key)]; *at != 0; {
		i := int(*at - 1)
		row := &l.rows[i]
		if row.run == run && bytes.Equal(l.keyAt(row.now), key) {
			*at = row.next
			return i
		}
		at = &row.next
	}
	kept := l.keep(key)
	l.rows = append(l.rows, foldedRow{before: old, first: kept, now: kept, run: run})
	return len(l.rows) - 1
}

// keyOf returns bytes that two rows share just when their identities are identical.
// They are valid until the next call.
func (f *fold) keyOf(t *change.Table, row change.Row) []byte {
	key := f.key[:0]
	add := func(v change.Value) {
		key = append(binary.AppendUvarint(key, uint64(v.State)+uint64(len(v.Data))), v.Data...)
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
	f.key = key
	return key
}

// take returns what the changes so far come to, and starts afresh.
func (f *fold) take() []datastore.Net {
	if f.ledger == nil {
		return nil
	}
	nets := make([]datastore.Net, len(f.runs))
	for i, r := range f.runs {
		if !r.void {
			nets[i] = datastore.Net{Table: r.table, Truncate: r.truncate}
		}
	}
	order := f.ranked()
	changes, start := make([]change.Change, len(order)), 0
	for i, at := range order {
		row, net := &f.rows[at.row], &nets[at.run]
		changes[i] = change.Change{Table: net.Table, Op: at.op, Old: row.before, New: row.after}
		if i+1 < len(order) && order[i+1].run == at.run && order[i+1].op == at.op {
			continue
		}
		switch set := changes[start : i+1 : i+1]; at.op {
		case change.Insert:
			net.Inserts = set
		case change.Update:
			net.Updates = set
		default:
			net.Deletes = set
		}
		start = i + 1
	}
	f.release()
	*f = fold{}
	return slices.DeleteFunc(nets, func(net datastore.Net) bool { return net.Table == nil })
}

// rank is a row's place among the net changes.
type rank struct {
	// prefix is the start of its key, which spares most comparisons a look at the row.
	prefix   uint64
	run, row int32
	op       change.Op
}

// ranked returns the rows that need a change, by run and kind of change. Then it goes by key,
// so that the target walks its index instead of jumping about in it.
func (f *fold) ranked() []rank {
	for i := range f.rows {
		row := &f.rows[i]
		at := rank{prefix: uint64(i), run: row.run, row: int32(i), op: change.Update}
		switch {
		case f.runs[row.run].void, row.before == nil && row.after == nil:
			continue
		case row.before == nil:
			at.op, row.first = change.Insert, row.now
		case row.after == nil:
			at.op = change.Delete
		}
		if len(f.runs[row.run].table.Identity) > 0 {
			var prefix [8]byte
			copy(prefix[:], f.keyAt(row.first))
			at.prefix = binary.BigEndian.Uint64(prefix[:])
		}
		f.order = append(f.order, at)
	}
	slices.SortFunc(f.order, func(a, b rank) int {
		switch {
		case a.run != b.run:
			return int(a.run - b.run)
		case a.op != b.op:
			return int(a.op) - int(b.op)
		case a.prefix != b.prefix:
			return cmp.Compare(a.prefix, b.prefix)
		}
		return bytes.Compare(f.keyAt(f.rows[a.row].first), f.keyAt(f.rows[b.row].first))
	})
	return f.order
}

func (l *ledger) release() {
	if cap(l.keys) > 2*maxLoadBytes {
		return // one large row without an identity must not pin its memory
	}
	for i := range l.linked {
		l.buckets[l.rows[i].bucket] = 0
	}
	clear(l.rows)
	l.rows, l.keys, l.order, l.linked = l.rows[:0], l.keys[:0], l.order[:0], 0
	ledgers.Put(l)
}
