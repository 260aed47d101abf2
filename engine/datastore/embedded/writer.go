package embedded

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/google/uuid"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

var errFenced = change.Unreachable.Errorf("another writer of the subscription has taken over")

// writer applies a subscription's changes.
//
// A refresh loads a table on one writer, and then waits for the mirror, which is applying changes
// on another, to commit it. So Load only stages its rows, and the turn is taken when they are needed.
type writer struct {
	db           *Database
	subscription uuid.UUID
	// alive ends when the writer is fenced or closed.
	alive context.Context
	stop  context.CancelFunc

	// mu is held through each call, so that Fence can roll the writer back.
	mu      sync.Mutex
	engine  *sql.Context
	tx      *txn
	loaded  []loadedTable
	layouts map[change.TableName]*layout
}

// loadedTable is a table's new rows, in the storages of def.
type loadedTable struct {
	def   *tableDef
	stage *stage
}

// OpenWriter implements datastore.Database.
func (d *Database) OpenWriter(_ context.Context, subscription uuid.UUID) (datastore.Writer, error) {
	w := &writer{db: d, subscription: subscription, engine: sql.NewEmptyContext(), layouts: map[change.TableName]*layout{}}
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.checkOpen(); err != nil {
		return nil, err
	}
	w.alive, w.stop = context.WithCancel(context.Background())
	d.writers[w] = struct{}{}
	return w, nil
}

// do runs one call, which ends early if the writer is fenced.
func (w *writer) do(ctx context.Context, call func(ctx context.Context) error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.alive.Err() != nil {
		return errFenced
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(w.alive, cancel)()
	w.engine.SetQueryTime(time.Now())
	err := call(ctx)
	if errors.Is(err, context.Canceled) && w.alive.Err() != nil {
		return errFenced
	}
	return err
}

func (w *writer) Close() {
	w.stop()
	w.mu.Lock()
	w.rollback()
	w.mu.Unlock()
	w.db.mu.Lock()
	defer w.db.mu.Unlock()
	delete(w.db.writers, w)
}

func (w *writer) Fence(context.Context) error {
	if w.alive.Err() != nil {
		return errFenced
	}
	w.db.mu.Lock()
	all := slices.Collect(maps.Keys(w.db.writers))
	w.db.mu.Unlock()
	for _, other := range all {
		if other != w && other.subscription == w.subscription {
			other.Close()
		}
	}
	return nil
}

func (w *writer) Rollback(ctx context.Context) error {
	return w.do(ctx, func(context.Context) error {
		w.rollback()
		return nil
	})
}

func (w *writer) rollback() {
	for _, l := range w.loaded {
		l.stage.close()
	}
	if w.tx != nil {
		w.tx.end()
	}
	w.tx, w.loaded = nil, nil
}

func (w *writer) Bookmark(ctx context.Context) (b datastore.Bookmark, err error) {
	err = w.do(ctx, func(context.Context) error {
		_, snapshot, err := w.db.freeze()
		if err == nil {
			defer snapshot.Release()
			b, err = w.db.loadBookmark(snapshot, w.subscription)
		}
		return err
	})
	return b, err
}

// Commit needs no turn for a bookmark alone, so an idle mirror does not wait for users' transactions.
func (w *writer) Commit(ctx context.Context, next datastore.Bookmark) error {
	move := func(batch *pebble.Batch) error { return w.db.moveBookmark(batch, w.subscription, next) }
	return w.do(ctx, func(ctx context.Context) error {
		if w.tx == nil && len(w.loaded) == 0 {
			return w.db.commit(func(batch *pebble.Batch, _ *head) error { return move(batch) })
		}
		if err := w.begin(ctx); change.InUse.Matches(err) {
			return change.Unreachable.Errorf("%s", change.Explain(err).Message) // so that the copy is made again
		} else if err != nil {
			return err
		}
		tx := w.tx
		w.tx = nil
		return tx.commit(move)
	})
}

// begin takes the turn, and puts the loaded tables in place.
func (w *writer) begin(ctx context.Context) (err error) {
	if w.tx == nil {
		if w.tx, err = w.db.beginApply(ctx); err != nil {
			return err
		}
	}
	for _, l := range w.loaded {
		old := w.tx.defs.tables[l.def.ID]
		if old == nil || old.Version != l.def.Version {
			return change.Unreachable.Errorf("%s was altered on the target while it was being copied", l.def.Name)
		}
		if err := w.tx.adopt(l.stage); err != nil {
			return err
		}
		if err := w.tx.replaceRows(old, l.def, l.stage.count); err != nil {
			return err
		}
	}
	w.loaded = nil
	return nil
}
