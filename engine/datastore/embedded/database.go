package embedded

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/google/uuid"

	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/datastore/embedded/overlay"
)

// Database is one embedded database. It is safe for concurrent use.
type Database struct {
	store *pebble.DB
	id    uuid.UUID
	keys  keys
	guard Guard
	// limit is maxTransactionBytes, and patience how long a Writer waits for its turn. Tests lower them.
	limit    int
	patience time.Duration

	// turn is full while a transaction writes.
	turn   chan struct{}
	closed chan struct{}
	// These run ahead of the ledger's, so what a rolled-back transaction took is not given again.
	lastTable, lastNumber atomic.Uint64

	// writing is held for each write to the store.
	writing sync.Mutex

	mu   sync.Mutex
	head *head
	// durable stands in for the store during a commit, which Pebble shows before it is synced.
	durable *overlay.Snapshot
	writers map[*writer]struct{}
	// freed is when the log was last shortened.
	freed time.Time
}

var _ datastore.Database = (*Database)(nil)

// head is a database as of one commit. It is never changed once shared.
type head struct {
	ledger
	publication *publication
	defs        *definitions
	// revision counts the commits that changed rows or definitions.
	revision uint64
	// superseded is closed by the next commit.
	superseded chan struct{}
}

// ledger holds the numbers that every commit stores.
type ledger struct {
	LastTable uint64 `json:"last_table"`
	// LastNumber is the last storage or version given out.
	LastNumber uint64 `json:"last_number"`
	// The log has the transactions from Floor up to, and not including, Next.
	Floor change.Offset `json:"floor"`
	Next  change.Offset `json:"next"`
	// Logged counts the bytes ever written to the log.
	Logged uint64 `json:"logged"`
}

var errClosed = change.NotFound.Errorf("the database has been dropped or closed").Hintf("USE another database.")

// Open opens the database with this id, which starts out empty.
func Open(store *pebble.DB, id uuid.UUID, guard Guard) (*Database, error) {
	d := &Database{
		store: store, id: id, keys: keysOf(id), guard: guard, limit: maxTransactionBytes, patience: defaultLockTimeout,
		turn: make(chan struct{}, 1), closed: make(chan struct{}), writers: map[*writer]struct{}{},
		head: &head{ledger: ledger{Floor: 1, Next: 1}, publication: new(publication), superseded: make(chan struct{})},
	}
	view := &overlay.View{Base: overlay.Take(store)}
	defer view.Base.Release()
	var format int
	if err := load(view.Base, d.keys.of(formatKey), &format); err != nil {
		return nil, err
	}
	if format > FormatVersion {
		return nil, change.NewerFormat.Errorf("an embedded database has format version %d, and this Millrace reads up to %d", format, FormatVersion).
			Hintf("Run it with the release that wrote it, or a later one.")
	}
	var err error
	if d.head.defs, err = loadDefinitions(view, d.keys); err != nil {
		return nil, err
	}
	if err := errors.Join(load(view.Base, d.keys.of(ledgerKey), &d.head.ledger), load(view.Base, d.keys.of(publicationKey), d.head.publication)); err != nil {
		return nil, err
	}
	d.lastTable.Store(d.head.LastTable)
	d.lastNumber.Store(d.head.LastNumber)
	if err := d.sweep(view); err != nil {
		return nil, err
	}
	return d, nil
}

// sweep stamps the format, and removes what a crash left of commits that were under way.
func (d *Database) sweep(view *overlay.View) error {
	batch := d.store.NewBatch()
	defer batch.Close()
	err := each(view, d.keys.all(stagedKey), func(key, _ []byte) (bool, error) {
		return true, d.eraseStaged(batch, storage(d.keys.number(key, 0)))
	})
	if err := errors.Join(err, erase(batch, d.logFrom(d.head.Next)), save(batch, d.keys.of(formatKey), FormatVersion)); err != nil {
		return err
	}
	return batch.Commit(pebble.NoSync) // the first commit's sync covers it
}

// Close ends the streams and waits, and refuses further work. Sessions, writers and snapshots
// must still be closed before the store is.
func (d *Database) Close() {
	d.writing.Lock()
	defer d.writing.Unlock()
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.checkOpen() == nil {
		close(d.closed)
	}
}

// Destroy closes the database and removes all that it stored.
func (d *Database) Destroy() error {
	d.Close()
	return d.store.DeleteRange(d.keys.of(0), d.keys.of(0xFF), pebble.Sync)
}

func (d *Database) checkOpen() error {
	select {
	case <-d.closed:
		return errClosed
	default:
		return nil
	}
}

// latest returns the last commit.
func (d *Database) latest() (*head, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.head, d.checkOpen()
}

// freeze returns the last commit with a snapshot of it, which the caller must release.
func (d *Database) freeze() (*head, *overlay.Snapshot, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.checkOpen(); err != nil {
		return nil, nil, err
	}
	if d.durable != nil {
		return d.head, d.durable.Hold(), nil
	}
	return d.head, overlay.Take(d.store), nil
}

// commit has fill put a commit's writes in batch and its effect in next, and makes them durable.
// If fill changes nothing, nothing is written.
func (d *Database) commit(fill func(batch *pebble.Batch, next *head) error) error {
	d.writing.Lock()
	defer d.writing.Unlock()
	last, err := d.latest()
	if err != nil {
		return err
	}
	next := *last
	next.superseded, next.LastTable, next.LastNumber = make(chan struct{}), d.lastTable.Load(), d.lastNumber.Load()
	batch := d.store.NewBatch()
	defer batch.Close()
	if err := fill(batch, &next); err != nil || batch.Empty() && next.publication == last.publication {
		return err
	}
	if next.publication != last.publication {
		err = save(batch, d.keys.of(publicationKey), next.publication)
	}
	if err := errors.Join(err, save(batch, d.keys.of(ledgerKey), next.ledger)); err != nil {
		return err
	}

	d.mu.Lock()
	d.durable = overlay.Take(d.store)
	d.mu.Unlock()
	err = batch.Commit(pebble.Sync)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.durable.Release()
	if d.durable = nil; err == nil {
		d.head = &next
		close(last.superseded)
	}
	return err
}

// writeAside stores a batch that no commit depends on yet.
func (d *Database) writeAside(batch *pebble.Batch) error {
	d.writing.Lock()
	defer d.writing.Unlock()
	if err := d.checkOpen(); err != nil {
		return err
	}
	return batch.Commit(pebble.NoSync)
}

func (d *Database) newStorage() storage { return storage(d.lastNumber.Add(1)) }
