package changelog

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

const (
	// segmentBytes is the size at which a segment is written, and a transaction is split.
	segmentBytes = 512 << 10
	// maxSegmentChanges follows from segmentBytes, as a record takes at least four bytes.
	maxSegmentChanges = segmentBytes
)

var (
	errAbandoned = errors.New("a transaction was left open; the change log needs a new writer")
	errClosed    = errors.New("the change log's writer is closed")
)

// Writer appends transactions to a log. One goroutine calls it, while its flusher
// syncs what came before: commits that arrive during a sync share the next one.
type Writer struct {
	log     *Log
	tables  map[change.TableID]tracked
	head    Head // as it will be once all that is committed is flushed
	txn     openTxn
	flusher *flusher
	// abandoned is set once an open transaction was not committed. Its definitions and
	// its stored parts would pass for the next one's, so nothing more is taken.
	abandoned bool
}

// openTxn is the part of the current transaction that has not gone into a segment.
type openTxn struct {
	indexedTxn
	records []byte
	spans   []span
	entries map[string][]byte // definitions and notes, stored with the commit
}

// span says that so many records, up to end, belong to table.
type span struct {
	table   change.TableID
	end     int
	changes uint64
}

// OpenWriter returns a Writer that goes on from the head.
func (l *Log) OpenWriter() (*Writer, error) {
	w := &Writer{log: l, head: l.Head(), txn: openTxn{entries: map[string][]byte{}}}
	batch := l.db.NewBatch()
	defer batch.Close()
	if err := l.discardTail(batch, w.head); err != nil {
		return nil, err
	}
	if err := batch.Commit(pebble.NoSync); err != nil {
		return nil, err
	}
	var err error
	if w.tables, err = l.loadTracked(); err != nil {
		return nil, err
	}
	w.flusher = startFlusher(l)
	return w, nil
}

// Close makes the committed transactions durable, and discards an open one.
func (w *Writer) Close() error { return w.flusher.close() }

// Sync returns once every committed transaction is durable.
func (w *Writer) Sync() error { return w.flusher.sync() }

// Tracked returns what Define was last told of each table.
func (w *Writer) Tracked() []datastore.Tracked {
	all := make([]datastore.Tracked, 0, len(w.tables))
	for id, t := range w.tables {
		if id != Ticks {
			all = append(all, datastore.Tracked{Table: t.table, Notes: t.Notes})
		}
	}
	return all
}

// Begin opens a transaction. It takes an LSN only if it comes to hold a change.
// The only way to discard one is Close.
func (w *Writer) Begin(txn change.Txn) {
	w.abandoned = w.abandoned || w.txn.count > 0 || len(w.txn.entries) > 0
	txn.LSN = w.head.LSN.Next()
	w.txn.indexedTxn = indexedTxn{Txn: txn}
}

// Define records a table's definition from here on. Readers see a change only if it differs
// from the one before, or tells of a lapse.
func (w *Writer) Define(next datastore.Tracked) error {
	t, known := w.tables[next.Table.ID]
	redefined := !known || next.Table.Lapse != nil || !sameDefinition(*t.table, *next.Table)
	if !redefined && bytes.Equal(t.Notes, next.Notes) {
		return nil
	}
	t.Notes = bytes.Clone(next.Notes)
	if redefined {
		w.head.Definitions++
		t.Definition, t.table = w.head.Definitions, next.Table
		if err := keep(&w.txn, w.log.keys.numbered(definitionKey, t.Definition), t.table); err != nil {
			return err
		}
	}
	w.tables[t.table.ID] = t
	if err := keep(&w.txn, w.log.keys.numbered(trackedKey, uint64(t.table.ID)), t); err != nil || !redefined {
		return err
	}
	return w.Change(change.Change{Table: t.table, Op: change.Define})
}

// Ticks is a table of no source. Its changes give an LSN to a transaction that has no rows.
const Ticks change.TableID = 0

// Tick makes sure that the open transaction takes an LSN.
func (w *Writer) Tick() error {
	ticks := &change.Table{ID: Ticks}
	if _, known := w.tables[Ticks]; !known {
		return w.Define(datastore.Tracked{Table: ticks})
	}
	return w.Change(change.Change{Table: ticks, Op: change.Define})
}

// LSN returns the last LSN taken, the open transaction's included.
func (w *Writer) LSN() change.LSN {
	if w.txn.count > 0 {
		return w.txn.LSN
	}
	return w.head.LSN
}

func keep[T any](txn *openTxn, key []byte, value T) (err error) {
	txn.entries[string(key)], err = json.Marshal(value)
	return err
}

// Change adds c to the open transaction, under its table's last definition.
func (w *Writer) Change(c change.Change) error {
	if c.Op < change.Insert || c.Op > change.Action {
		return fmt.Errorf("there is no kind of change %d", uint8(c.Op))
	}
	t, ok := w.tables[c.Table.ID]
	if !ok || len(c.Old) != width(t.table, c.Op.HasOld()) || len(c.New) != width(t.table, c.Op.HasNew()) {
		return fmt.Errorf("the %s on %s does not fit the table's logged definition", c.Op, c.Table.Name)
	}
	txn := &w.txn
	// Splitting before a change, never after, leaves something for the commit's segment.
	if len(txn.records) >= segmentBytes {
		if err := w.handOver(nil, 0); err != nil {
			return err
		}
	}
	if size := c.Old.Size() + c.New.Size(); size > segmentBytes { // so that no value is copied again to make room for the next
		txn.records = slices.Grow(txn.records, size+binary.MaxVarintLen64*(4+len(c.Old)+len(c.New)))
	}
	txn.records = appendRecord(txn.records, place{txn.LSN, txn.first + txn.count}, t.Definition, c)
	if n := len(txn.spans); n == 0 || txn.spans[n-1].table != c.Table.ID {
		txn.spans = append(txn.spans, span{table: c.Table.ID})
	}
	last := &txn.spans[len(txn.spans)-1]
	last.end, last.changes = len(txn.records), last.changes+1
	txn.count++
	return nil
}

func width(t *change.Table, hasRow bool) int {
	if hasRow {
		return len(t.Columns)
	}
	return 0
}

// Commit ends the open transaction at a source position. It becomes durable within the given time.
func (w *Writer) Commit(end change.Position, within time.Duration) error {
	w.head.LSN = w.LSN()
	w.head.Position = change.Position{Offset: end.Offset, Resume: bytes.Clone(end.Resume)}
	return w.handOver(&w.head, within)
}

// Advance moves the source position on, between transactions.
func (w *Writer) Advance(to change.Position, within time.Duration) error {
	w.Begin(change.Txn{})
	return w.Commit(to, within)
}

// handOver gives what the open transaction has so far to the flusher: all of it if head is set.
func (w *Writer) handOver(head *Head, within time.Duration) error {
	if w.abandoned {
		return errAbandoned
	}
	txn := &w.txn
	w.head.Written += int64(len(txn.records))
	w.log.handed.Store(w.head.Written)
	err := w.flusher.add(txn, head, within)
	if err == nil && len(txn.records) > largeBytes {
		err = w.flusher.sync() // or several such would be on their way at once
	}
	txn.first, txn.count = txn.first+txn.count, 0
	txn.records, txn.spans = txn.records[:0], txn.spans[:0]
	if cap(txn.records) > largeBytes {
		txn.records = nil // the flusher may have taken it, and one large value must not pin its memory
	}
	if head != nil {
		clear(txn.entries)
	}
	return err
}
