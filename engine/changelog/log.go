// Package changelog is the durable log of one source's committed changes.
//
// The log is a run of segments. Each has an index of its transactions and one block for each
// table that they touch, so reading every table in commit order and reading one table over
// a range are both sequential, and neither pays for tables that it does not want.
//
// The head names the last whole transaction and the source position after it. It is written
// in the batch that ends a transaction, and shown to readers only once that batch is synced.
// Whatever lies past the head is the start of a transaction that never ended, and is discarded.
package changelog

import (
	"encoding/json"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
	"github.com/google/uuid"

	"millrace/catalog"
	"millrace/engine/change"
)

// Head is the durable end of a log.
type Head struct {
	LSN      change.LSN      `json:"lsn"`
	Position change.Position `json:"position"`
	// Base is the LSN at which the epoch began.
	Base change.LSN `json:"base,omitzero"`
	// Definitions counts the definitions, and Written the bytes of blocks, ever stored.
	Definitions uint64 `json:"definitions"`
	Written     int64  `json:"written"`
}

// Pinned reports whether the log has a place in its source to go on from.
func (h Head) Pinned() bool { return h.Position.Offset != 0 }

const recentSegments = 64

// Log is one source's change log. It has one Writer at a time, and any number of Readers.
type Log struct {
	id   uuid.UUID
	db   *pebble.DB
	keys keyspace

	// handed is what the head's Written would be, if the open transaction ended with what it has stored.
	handed atomic.Int64

	mu       sync.Mutex
	head     Head
	advanced chan struct{}
	// recent has the segments written last, by the counter that each begins with.
	recent [recentSegments]struct{ from, name place }

	lastLarge lastLarge

	// retaining is taken before mu.
	retaining sync.Mutex
	retention retention
	// unreclaimed holds, for each table, the key before which blocks were deleted but may still take disk space.
	unreclaimed map[change.TableID][]byte
	// unreclaimedSlices is the same for slices, which are not kept by table.
	unreclaimedSlices []byte
	// trimmedAt is the head's Written at the last Trim.
	trimmedAt int64
}

// Open returns the log with this id, which is empty if it was never written.
func Open(db *pebble.DB, id uuid.UUID) (*Log, error) {
	l := &Log{
		id: id, db: db, keys: keyspace(append([]byte{catalog.LogKeys}, id[:]...)),
		advanced: make(chan struct{}), unreclaimed: map[change.TableID][]byte{},
		retention: retention{Holds: map[uuid.UUID]change.LSN{}},
	}
	for _, err := range []error{load(db, l.keys.of(headKey), &l.head), load(db, l.keys.of(retentionKey), &l.retention)} {
		if err != nil && !errors.Is(err, pebble.ErrNotFound) {
			return nil, err
		}
	}
	return l, nil
}

// ID returns the log's identity, which bookmarks record.
func (l *Log) ID() uuid.UUID { return l.id }

// Head returns the durable end of the log.
func (l *Log) Head() Head {
	head, _ := l.Watch()
	return head
}

// Watch returns the head, and a channel that is closed when it moves.
func (l *Log) Watch() (Head, <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.head, l.advanced
}

func (l *Log) advance(head Head) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.head = head
	close(l.advanced)
	l.advanced = make(chan struct{})
}

// Restart begins a new epoch at a position that does not follow on from the last; the zero
// position leaves the log unpinned. No reader can cross into the new epoch, so every hold
// goes. No Writer may be open.
func (l *Log) Restart(at change.Position) error {
	l.retaining.Lock()
	defer l.retaining.Unlock()
	head := l.Head()
	batch := l.db.NewBatch()
	defer batch.Close()
	if err := l.discardTail(batch, head); err != nil {
		return err
	}
	head.LSN = change.LSN{Epoch: head.LSN.Epoch + 1, Counter: head.LSN.Counter + 1}
	head.Position, head.Base = at, head.LSN
	kept := l.retention
	kept.Holds = map[uuid.UUID]change.LSN{}
	if err := errors.Join(
		batch.DeleteRange(l.keys.of(trackedKey), l.keys.of(trackedKey+1), nil),
		store(batch, l.keys.of(headKey), head),
		store(batch, l.keys.of(retentionKey), kept),
	); err != nil {
		return err
	}
	if err := batch.Commit(pebble.Sync); err != nil {
		return err
	}
	l.retention = kept
	l.advance(head)
	return nil
}

// Destroy deletes the log. It must not be used again.
func (l *Log) Destroy() error {
	return l.db.DeleteRange(l.keys.of(0), l.keys.of(0xff), pebble.Sync)
}

// discardTail deletes the parts of a transaction that never ended.
func (l *Log) discardTail(batch *pebble.Batch, head Head) (err error) {
	l.handed.Store(0)
	if err := l.discardSlices(batch, head.LSN); err != nil {
		return err
	}
	start, end := place{lsn: head.LSN.Next()}, place{lsn: head.LSN.Next().Next()}
	it, err := l.db.NewIter(&pebble.IterOptions{LowerBound: l.keys.segment(start), UpperBound: l.keys.segment(end)})
	if err != nil {
		return err
	}
	defer closeIter(it, &err)
	tables := map[change.TableID]bool{}
	for it.First(); it.Valid(); it.Next() {
		x, err := decodeIndex(it.Key(), it.Value())
		if err != nil {
			return err
		}
		for _, block := range x.blocks {
			tables[block.table] = true
		}
	}
	if len(tables) == 0 {
		return nil
	}
	err = batch.DeleteRange(l.keys.segment(start), l.keys.segment(end), nil)
	for table := range tables {
		err = errors.Join(err, batch.DeleteRange(l.keys.block(table, start), l.keys.block(table, end), nil))
	}
	return err
}

func load[T any](db *pebble.DB, key []byte, into *T) error {
	text, closer, err := db.Get(key)
	if err != nil {
		return readError(err)
	}
	defer closer.Close()
	return decodeJSON(text, into)
}

func decodeJSON[T any](text []byte, into *T) error {
	if err := json.Unmarshal(text, into); err != nil {
		return damaged("an entry does not decode: " + err.Error())
	}
	return nil
}

// closeIter, when deferred, puts the iterator's failure before any error that followed from it.
func closeIter(it *pebble.Iterator, err *error) {
	if failure := it.Close(); failure != nil {
		*err = readError(failure)
	}
}

func store[T any](batch *pebble.Batch, key []byte, value T) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return batch.Set(key, text, nil)
}
