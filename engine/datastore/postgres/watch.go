package postgres

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

// patrolInterval is the least time between two looks at the catalog.
const patrolInterval = 5 * time.Second

// watch finds what happens to tables without leaving rows in the log. PostgreSQL sends no DDL,
// so it compares the catalog with its notes: before a relation's first row after any change to it,
// at each marker, and on a timer.
type watch struct {
	source   *Datastore
	sink     datastore.Sink
	encoding change.Encoding
	tables   map[change.TableID]*watched
	// owners gives the table that each part belongs to.
	owners map[change.TableID]*watched

	// reached is the stream's offset, and patrolled what it was at the last look.
	reached, patrolled change.Offset
	nextPatrol         time.Time
	// marked is set while a marker that patrol asked for is on its way.
	marked bool
}

type watched struct {
	notes
	// shape is what the log has. It never runs ahead of the stream, except with a lapse.
	shape *shape
	// latest is the last look at the catalog; nil if this stream has had none.
	latest *relation
	// missed is the last transaction found incomplete.
	missed change.Offset
}

func newWatch(d *Datastore, sink datastore.Sink, binary bool) (*watch, error) {
	w := &watch{source: d, sink: sink, encoding: change.PostgresText, tables: map[change.TableID]*watched{}, owners: map[change.TableID]*watched{}}
	if binary {
		w.encoding = change.PostgresBinary
	}
	for _, tracked := range sink.Tracked() {
		var n notes
		if err := json.Unmarshal(tracked.Notes, &n); err != nil {
			return nil, change.Damaged.Errorf("the change log's notes on %s are damaged: %v", tracked.Table.Name, err)
		}
		table := *tracked.Table
		table.Lapse, table.Fills, table.Columns = nil, nil, slices.Clone(table.Columns)
		for i := range table.Columns {
			table.Columns[i].Encoding = w.encoding
		}
		t := &watched{shape: &shape{&table, n.Types, n.Last}}
		w.tables[table.ID] = t
		w.note(t, n)
	}
	return w, nil
}

func (w *watch) note(t *watched, n notes) {
	for id := range t.Parts {
		if w.owners[id] == t {
			delete(w.owners, id)
		}
	}
	t.notes = n
	for id := range t.Parts {
		w.owners[id] = t
	}
}

// define gives the log a table's shape and notes, and tells it of a lapse if there is one.
func (w *watch) define(t *watched, lapse *change.Lapse) error {
	return w.defineSince(t.notes, t, lapse)
}

// defineSince is define, where the log's last definition goes with earlier notes.
func (w *watch) defineSince(earlier notes, t *watched, lapse *change.Lapse) error {
	t.Types, t.Last = t.shape.types, t.shape.last
	text, err := json.Marshal(t.notes)
	if err != nil {
		return err
	}
	table := *t.shape.table
	if table.Lapse = lapse; t.latest != nil && earlier.Parts != nil {
		table.Fills = earlier.fills(&table, t.latest)
	}
	return w.sink.Define(datastore.Tracked{Table: &table, Notes: text})
}

// missed records that the log cannot hold all that txn did to a table.
func (w *watch) missed(t *watched, txn change.Txn, cause string) error {
	if t.missed == txn.Offset {
		return nil
	}
	t.missed = txn.Offset
	return w.define(t, &change.Lapse{Cause: cause, Routine: true, Seen: txn.Offset + 1})
}

// patrol asks for a marker if the catalog has changed. The marker gives the findings their place
// in the log, after all that was committed before them.
func (w *watch) patrol(ctx context.Context, now time.Time) error {
	if w.marked || now.Before(w.nextPatrol) || w.reached == w.patrolled {
		return nil
	}
	w.patrolled = w.reached
	started := time.Now()
	relations, err := w.readAll(ctx)
	if err != nil {
		return err
	}
	w.nextPatrol = time.Now().Add(max(patrolInterval, 50*time.Since(started)))
	for id, t := range w.tables {
		w.marked = w.marked || !t.Gone && relations[id] == nil
	}
	for id, r := range relations {
		t := w.tables[id]
		w.marked = w.marked || t == nil || !t.describes(r) || !t.shape.equal(w.shapeOf(r))
	}
	if !w.marked {
		return nil
	}
	return w.source.Mark(ctx, "")
}

// readAll describes the tables that we published and that are still there.
func (w *watch) readAll(ctx context.Context) (map[change.TableID]*relation, error) {
	p := publication{source: w.source}
	if err := p.read(ctx, w.source.pool); err != nil {
		return nil, err
	}
	if !p.Exists {
		return nil, gap("publication %s was dropped", w.source.name)
	}
	relations, err := w.source.describe(ctx, w.source.pool, p.Ledger.Tables...)
	maps.DeleteFunc(relations, func(_ change.TableID, r *relation) bool { return r.Partition })
	for id, r := range relations {
		// Whoever took a table out of the publication meant it, so that is reported and not undone.
		whole := slices.Contains(p.Ledger.Whole, id)
		lacking := slices.ContainsFunc(r.Parts, func(p part) bool { return p.unguarded() || whole && p.ReplicaIdentity != "f" })
		if t := w.tables[id]; r.ready() && !lacking || t != nil && t.unpublished(r) {
			continue
		}
		if w.source.repair(ctx, id) != nil {
			continue // the review reports what is missing, and the next patrol tries again
		}
		repaired, err := w.source.describe(ctx, w.source.pool, id)
		if err != nil {
			return nil, err
		}
		maps.Copy(relations, repaired)
	}
	return relations, err
}

// reviewAll brings every table's definition and notes up to date, in the open transaction. The catalog is ahead of
// the stream, where rows of the old definition may be still to come. So a new one is taken up only once the stream has
// passed a reading that showed it. Until then the review is not complete, and needs another marker.
func (w *watch) reviewAll(ctx context.Context, txn change.Txn) (complete bool, err error) {
	w.marked = false
	relations, err := w.readAll(ctx)
	if err != nil {
		return false, err
	}
	for _, id := range slices.Sorted(maps.Keys(w.tables)) {
		if t := w.tables[id]; !t.Gone && relations[id] == nil {
			if err := w.forget(ctx, t); err != nil {
				return false, err
			}
		}
	}
	complete = true
	for _, id := range slices.Sorted(maps.Keys(relations)) {
		t, r := w.tables[id], relations[id]
		altered := t != nil && !t.Gone && differ(r.table(), t.shape.table)
		if altered && (t.latest == nil || differ(r.table(), t.latest.table())) {
			t.latest = r // else the first such reading stays, or markers that overlap would never pass one
		}
		if altered && !t.passed(txn) {
			complete = false
		} else if err := w.review(ctx, r, nil); err != nil {
			return false, err
		}
	}
	return complete, nil
}

func differ(a, b *change.Table) bool { return len(a.Differences(b)) > 0 }

// passed reports whether the last reading is from before txn.
func (t *watched) passed(txn change.Txn) bool { return t.latest != nil && t.latest.Seen <= txn.Offset }

func (w *watch) forget(ctx context.Context, t *watched) error {
	lapse, err := ask[change.Lapse](ctx, w.source.pool, `
		select json_build_object('seen', pg_current_wal_insert_lsn() - '0/0', 'cause', coalesce((
			select case when relispartition then 'became a partition of another table' else $2 end from pg_class where oid = $1),
			'was dropped'), 'dropped', not exists (select from pg_class where oid = $1))`, uint32(t.shape.table.ID), causeUnpublished)
	if err != nil {
		return err
	}
	w.note(t, notes{Gone: true})
	return w.define(t, &lapse)
}

// review takes up a reading, and logs what it shows that the notes do not. doubt comes before all but a lapse that needs a person.
func (w *watch) review(ctx context.Context, r *relation, doubt *change.Lapse) error {
	next := w.shapeOf(r)
	t, known := w.tables[r.ID]
	if !known {
		t = &watched{shape: next}
		w.tables[r.ID] = t
	}
	var lapse *change.Lapse
	if known && !t.Gone {
		var err error
		if lapse, err = t.lapse(r, func(p part) (bool, error) {
			return ask[bool](ctx, w.source.pool, `select coalesce(pg_relation_size($1::oid) > 0, true)`, uint32(p.ID))
		}); err != nil {
			return err
		}
	}
	if lapse != nil && r.Partitioned {
		_ = w.source.prune(ctx) // a detached partition is also let go when any table is unmapped
	}
	if t.latest = r; !t.shape.equal(next) {
		t.shape = next
	}
	earlier := t.notes
	w.note(t, notesOn(r))
	if lapse == nil || lapse.Routine {
		lapse = cmp.Or(doubt, lapse)
	}
	return w.defineSince(earlier, t, lapse)
}

// readOwner describes the published table that a relation is part of, or returns nil. The reading is from after txn.
func (w *watch) readOwner(ctx context.Context, id change.TableID, txn change.Txn) (*relation, error) {
	d, t := w.source, w.owners[id]
	if t != nil && t.latest != nil && t.latest.reflects(txn) {
		return t.latest, nil
	}
	if err := w.awaitVisible(ctx, txn, id); err != nil {
		return nil, err
	}
	root, err := w.rootOf(ctx, id)
	if root == 0 {
		return nil, err
	}
	relations, err := d.describe(ctx, d.pool, root)
	if r := relations[root]; r != nil && !r.Partition {
		return r, nil
	}
	return nil, err
}

// awaitVisible is needed because a commit is logged before it is visible, and this one may have changed the catalog.
// If it altered a relation that we know, it has that locked until then.
func (w *watch) awaitVisible(ctx context.Context, txn change.Txn, id change.TableID) error {
	for deadline := time.Now().Add(answerTimeout); ; time.Sleep(5 * time.Millisecond) {
		hidden, err := ask[bool](ctx, w.source.pool, `
			select exists (select from pg_locks own join pg_locks held using (virtualtransaction)
				where own.granted and own.transactionid = $1 and ($3 or held.relation = $2 and held.mode = 'AccessExclusiveLock'))`,
			uint32(txn.ID), uint32(id), w.owners[id] == nil)
		if !hidden {
			return err
		}
		if time.Now().After(deadline) {
			return change.Unreachable.Errorf("transaction %d on the source is waiting for a synchronous standby", txn.ID)
		}
	}
}

// rootOf returns the published table that a relation is part of, or 0.
func (w *watch) rootOf(ctx context.Context, id change.TableID) (change.TableID, error) {
	d := w.source
	if t := w.owners[id]; t != nil {
		return t.shape.table.ID, nil
	}
	root, err := ask[uint32](ctx, d.pool, `select coalesce(pg_partition_root($1::oid)::oid, $1)`, uint32(id))
	if err != nil {
		return 0, err
	}
	p := publication{source: d}
	if err := p.read(ctx, d.pool); err != nil || !slices.Contains(p.Ledger.Tables, change.TableID(root)) {
		return 0, err
	}
	return change.TableID(root), nil
}
