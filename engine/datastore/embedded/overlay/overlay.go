// Package overlay lays a transaction's writes over a snapshot of the store.
//
// The writes are in a copy-on-write tree, so a View is frozen in constant time. That one
// operation gives savepoints, statement undo, and scans that do not see their statement's writes.
package overlay

import (
	"bytes"
	"errors"
	"strings"
	"sync/atomic"

	"github.com/RaduBerinde/btreemap"
	"github.com/cockroachdb/pebble/v2"
)

// Snapshot is a snapshot of the store that closes when its last holder releases it.
type Snapshot struct {
	*pebble.Snapshot
	holders atomic.Int32
}

// Take returns a snapshot that the caller holds.
func Take(db *pebble.DB) *Snapshot { return (&Snapshot{Snapshot: db.NewSnapshot()}).Hold() }

// Hold adds a holder.
func (s *Snapshot) Hold() *Snapshot {
	s.holders.Add(1)
	return s
}

// Release removes a holder.
func (s *Snapshot) Release() {
	if s.holders.Add(-1) == 0 {
		s.Close()
	}
}

// Get returns a copy of a key's value, or nil if there is none.
func Get(from pebble.Reader, key []byte) ([]byte, error) {
	value, closer, err := from.Get(key)
	if errors.Is(err, pebble.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer closer.Close()
	return bytes.Clone(value), nil
}

// View is a snapshot with writes on top. Values are never empty. It does not hold its snapshot.
type View struct {
	Base *Snapshot
	// writes has nil for a deleted key.
	writes *btreemap.BTreeMap[string, []byte]
}

// Freeze returns a copy that later writes leave as it is.
func (v View) Freeze() View {
	if v.writes != nil {
		v.writes = v.writes.Clone()
	}
	return v
}

// Get returns a key's value, which must not be changed, or nil if there is none.
func (v *View) Get(key []byte) ([]byte, error) {
	if v.writes != nil {
		if _, value, ok := v.writes.Get(string(key)); ok {
			return value, nil
		}
	}
	return Get(v.Base, key)
}

// Put keeps value under key; nil deletes the key.
func (v *View) Put(key, value []byte) {
	const degree = 16
	if v.writes == nil {
		v.writes = btreemap.New[string, []byte](degree, strings.Compare)
	}
	v.writes.ReplaceOrInsert(string(key), value)
}

// WriteTo adds the writes to a batch.
func (v *View) WriteTo(batch *pebble.Batch) error {
	if v.writes == nil {
		return nil
	}
	for key, value := range v.writes.Ascend(btreemap.Min[string](), btreemap.Max[string]()) {
		var err error
		if value == nil {
			err = batch.Delete([]byte(key), nil)
		} else {
			err = batch.Set([]byte(key), value, nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
