package embedded

import (
	"errors"

	"github.com/cockroachdb/pebble/v2"

	"millrace/engine/datastore/embedded/overlay"
)

const stageBatchBytes = 2 << 20

// stage fills new storages straight in the store, so that their size is not bounded by memory.
// It needs no turn, since nothing refers to them until a transaction adopts them.
type stage struct {
	db       *Database
	storages []storage
	// batch reads through to the store, which holds what was flushed.
	batch *pebble.Batch
	err   error
	count counters
}

// newStage gives each of a draft's storages a new number.
func (d *Database) newStage(storages ...*storage) *stage {
	s := &stage{db: d, batch: d.store.NewIndexedBatch()}
	for _, number := range storages {
		*number = d.newStorage()
		s.storages = append(s.storages, *number)
		s.Put(d.keys.of(stagedKey, uint64(*number)), []byte{1})
	}
	return s
}

func (s *stage) Get(key []byte) ([]byte, error) { return overlay.Get(s.batch, key) }

func (s *stage) Put(key, value []byte) {
	if s.err == nil {
		s.err = s.batch.Set(key, value, nil)
	}
	if s.batch.Len() >= stageBatchBytes {
		s.flush()
	}
}

func (s *stage) flush() {
	if s.err == nil {
		s.err = s.db.writeAside(s.batch)
	}
	s.batch.Close()
	s.batch = s.db.store.NewIndexedBatch()
}

// insert adds a row to the table whose storages are being filled.
func (s *stage) insert(t *tableDef, r *row) error {
	if err := t.write(s, s.db.keys, &s.count, nil, r); err != nil {
		return err
	}
	return s.err
}

// close discards the storages, unless they were adopted.
func (s *stage) close() {
	if s.batch != nil {
		s.batch.Close()
		s.db.discard(s.storages)
	}
	s.batch, s.storages = nil, nil
}

// adopt makes a stage's storages visible to the transaction, which now answers for them.
func (tx *txn) adopt(s *stage) error {
	defer s.close()
	if s.flush(); s.err != nil {
		return s.err
	}
	_, snapshot, err := tx.db.freeze()
	if err != nil {
		return err
	}
	tx.Base, tx.snapshots = snapshot, append(tx.snapshots, snapshot)
	tx.made, tx.staged = append(tx.made, s.storages...), append(tx.staged, s.storages...)
	s.storages = nil
	return nil
}

// discard removes staged storages. What it cannot remove, the next Open does.
func (d *Database) discard(storages []storage) {
	if len(storages) == 0 || d.checkOpen() != nil {
		return
	}
	batch := d.store.NewBatch()
	defer batch.Close()
	for _, s := range storages {
		if d.eraseStaged(batch, s) != nil {
			return
		}
	}
	_ = d.writeAside(batch)
}

func (d *Database) eraseStaged(batch *pebble.Batch, s storage) error {
	return errors.Join(erase(batch, d.keys.storage(s)), batch.Delete(d.keys.of(stagedKey, uint64(s)), nil))
}
