package embedded

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"millrace/engine/change"
	"millrace/engine/datastore/embedded/codec"
	"millrace/engine/datastore/embedded/overlay"
)

// A transaction in the log is a run of parts, each a run of records:
//
//	kind, then as uvarints: table, version, len(first), len(second); then first and second
//
// A change has its before and after images as they are stored. A definition has the statement and its effects.
type recordKind byte

// The kinds below these are the values of change.Op.
const (
	// beginRecord opens a transaction. In the place of table and version it has the time and the ledger's Logged.
	beginRecord recordKind = 16 + iota
	// publishedRecord names a table that was published at a marker.
	publishedRecord
	markerRecord
)

const (
	partBytes = 256 << 10
	// spillBytes is how much of a transaction's log waits in memory for its commit.
	spillBytes = 8 << 20
)

// record is something for the log, until its transaction commits.
type record struct {
	kind          recordKind
	table         *tableDef
	first, second []byte
	effects       effects
	// all, if set, makes the record stand for every row that the table has in that view.
	all *overlay.View
}

// effects is what a statement did to a table's rows as it changed the definition.
type effects struct {
	*change.Lapse
	Fills map[change.ColumnID]change.Value `json:"fills,omitzero"`
}

// logged is a record as it is stored.
type logged struct {
	kind           recordKind
	table, version uint64
	first, second  []byte
}

func (r logged) append(to []byte) []byte {
	to = append(to, byte(r.kind))
	for _, n := range [...]uint64{r.table, r.version, uint64(len(r.first)), uint64(len(r.second))} {
		to = binary.AppendUvarint(to, n)
	}
	return append(append(to, r.first...), r.second...)
}

// cutRecord takes the first record off a part, which is not empty.
func cutRecord(data []byte) (r logged, rest []byte, err error) {
	r.kind, data = recordKind(data[0]), data[1:]
	var first, second uint64
	for _, n := range [...]*uint64{&r.table, &r.version, &first, &second} {
		var size int
		if *n, size = binary.Uvarint(data); size <= 0 {
			return r, nil, codec.ErrDamaged
		}
		data = data[size:]
	}
	if first > uint64(len(data)) || second > uint64(len(data))-first {
		return r, nil, codec.ErrDamaged
	}
	r.first, r.second = data[:first], data[first:first+second]
	return r, data[first+second:], nil
}

func (d *Database) logFrom(offset change.Offset) overlay.Span {
	return overlay.Span{Start: d.keys.of(logKey, uint64(offset)), End: d.keys.of(logKey + 1)}
}

// log adds the records of published tables to a commit, as one transaction.
func (d *Database) log(batch *pebble.Batch, next *head, records []record) error {
	if !next.publication.pinned() {
		return nil
	}
	w := logWriter{db: d, head: next, parts: d.store.NewBatch()}
	defer func() { w.parts.Close() }()
	for _, r := range records {
		if r.table != nil && !next.publication.has(r.table.ID) {
			continue
		}
		if err := w.add(r); err != nil {
			return w.abandon(err)
		}
	}
	if w.count == 0 && len(w.part) == 0 {
		return nil
	}
	if err := errors.Join(w.endPart(), batch.Apply(w.parts, nil)); err != nil {
		return w.abandon(err)
	}
	next.Next++
	return nil
}

// logWriter writes one transaction, during its commit. The early parts of a large one go
// ahead of the commit's batch; nobody reads past the ledger's Next.
type logWriter struct {
	db    *Database
	head  *head
	parts *pebble.Batch
	part  []byte
	count uint64
}

func (w *logWriter) add(r record) (err error) {
	l := logged{kind: r.kind, first: r.first, second: r.second}
	if r.table != nil {
		l.table, l.version = uint64(r.table.ID), r.table.Version
	}
	if r.effects.Lapse != nil || r.effects.Fills != nil {
		if l.second, err = json.Marshal(r.effects); err != nil {
			return err
		}
	}
	if r.all == nil {
		return w.append(l)
	}
	image := &l.second
	if change.Op(r.kind).HasOld() {
		image = &l.first
	}
	return each(r.all, w.db.keys.storage(r.table.Primary.Storage), func(_, data []byte) (bool, error) {
		*image = data
		return true, w.append(l)
	})
}

func (w *logWriter) append(l logged) error {
	if w.count == 0 && len(w.part) == 0 {
		w.part = logged{kind: beginRecord, table: uint64(time.Now().UnixMicro()), version: w.head.Logged}.append(nil)
	}
	if len(w.part) >= partBytes {
		if err := w.endPart(); err != nil {
			return err
		}
	}
	w.part = l.append(w.part)
	if w.parts.Len() < spillBytes {
		return nil
	}
	err := w.parts.Commit(pebble.NoSync)
	w.parts.Close()
	w.parts = w.db.store.NewBatch()
	return err
}

func (w *logWriter) endPart() error {
	err := w.parts.Set(w.db.keys.of(logKey, uint64(w.head.Next), w.count), w.part, nil)
	w.head.Logged += uint64(len(w.part))
	w.part, w.count = w.part[:0], w.count+1
	return err
}

// abandon removes the parts that went ahead, which would pass for the next transaction's.
func (w *logWriter) abandon(cause error) error {
	span := w.db.logFrom(w.head.Next)
	return errors.Join(cause, w.db.store.DeleteRange(span.Start, span.End, pebble.NoSync))
}

// eraseLog removes the log before an offset, with the definitions that only it needs.
func (d *Database) eraseLog(batch *pebble.Batch, next *head, before change.Offset) (err error) {
	for _, kind := range [...]byte{logKey, oldTableKey} {
		err = errors.Join(err, batch.DeleteRange(d.keys.of(kind, uint64(next.Floor)), d.keys.of(kind, uint64(before)), nil))
	}
	next.Floor = before
	return err
}
