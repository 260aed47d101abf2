package catalog

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"sync"

	"github.com/cockroachdb/pebble/v2"
)

// ring keeps the last so many records of one kind, as JSON under rising ids.
type ring[T Event | Conflict] struct {
	db     *pebble.DB
	prefix byte
	size   int64

	mu   sync.Mutex
	last int64
}

func (r *ring[T]) open(db *pebble.DB, prefix byte, size int64) error {
	r.db, r.prefix, r.size = db, prefix, size
	it, err := r.iterator()
	if err != nil {
		return err
	}
	if it.Last() {
		r.last = int64(binary.BigEndian.Uint64(it.Key()[1:]))
	}
	return it.Close()
}

func (r *ring[T]) add(durability *pebble.WriteOptions, n int, record func(i int, id int64) T) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	batch := r.db.NewBatch()
	defer batch.Close()
	for i := range n {
		r.last++
		text, err := json.Marshal(record(i, r.last))
		if r.last > r.size {
			err = errors.Join(err, batch.Delete(r.key(r.last-r.size), nil))
		}
		if err := errors.Join(err, batch.Set(r.key(r.last), text, nil)); err != nil {
			return err
		}
	}
	return batch.Commit(durability)
}

func (r *ring[T]) each(visit func(T) error) (err error) {
	it, err := r.iterator()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, it.Close()) }()
	for it.First(); it.Valid() && err == nil; it.Next() {
		var record T
		if err = json.Unmarshal(it.Value(), &record); err == nil {
			err = visit(record)
		}
	}
	return err
}

func (r *ring[T]) all() (records []T, err error) {
	err = r.each(func(record T) error { records = append(records, record); return nil })
	return records, err
}

func (r *ring[T]) iterator() (*pebble.Iterator, error) {
	return r.db.NewIter(&pebble.IterOptions{LowerBound: []byte{r.prefix}, UpperBound: []byte{r.prefix + 1}})
}

func (r *ring[T]) key(id int64) []byte {
	return binary.BigEndian.AppendUint64([]byte{r.prefix}, uint64(id))
}
