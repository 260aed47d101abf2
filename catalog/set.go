package catalog

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/cockroachdb/pebble/v2"
	"github.com/google/uuid"

	"millrace/engine/change"
)

type entry interface{ key() string }

type storedSet interface {
	load(db *pebble.DB, prefix string) error
	save(batch *pebble.Batch, prefix string) error
}

// Set holds the entries of one kind, each stored as JSON under its own key.
// Entries are values: to change one, Put a changed copy inside Catalog.Update.
type Set[T entry] struct {
	// items are never changed in place, so states share them and a copy of the map is cheap.
	items map[string]*T
	dirty map[string]bool
}

// All returns the entries in key order.
func (s *Set[T]) All() []T { return s.Where(func(T) bool { return true }) }

// Where returns the entries that keep accepts, in key order.
func (s *Set[T]) Where(keep func(T) bool) []T {
	return s.sorted(keep, func(_, _ *T) int { return 0 })
}

// sorted is Where in some order, and in key order among equals. It moves only pointers, as entries can be large and many.
func (s *Set[T]) sorted(keep func(T) bool, compare func(a, b *T) int) []T {
	type keyed struct {
		key  string
		item *T
	}
	var kept []keyed
	for key, item := range s.items {
		if keep(*item) {
			kept = append(kept, keyed{key, item})
		}
	}
	slices.SortFunc(kept, func(a, b keyed) int {
		if order := compare(a.item, b.item); order != 0 {
			return order
		}
		return strings.Compare(a.key, b.key)
	})
	found := slices.Grow([]T(nil), len(kept))
	for _, k := range kept {
		found = append(found, *k.item)
	}
	return found
}

// Has reports whether keep accepts any entry.
func (s *Set[T]) Has(keep func(T) bool) bool {
	_, found := s.find(keep)
	return found
}

// find returns any one entry that keep accepts.
func (s *Set[T]) find(keep func(T) bool) (none T, found bool) {
	for _, item := range s.items {
		if keep(*item) {
			return *item, true
		}
	}
	return none, false
}

// Put adds or replaces an entry.
func (s *Set[T]) Put(item T) {
	s.touch(item.key())
	s.items[item.key()] = &item
}

// Edit changes the entry with this id, if it is still there.
func (s *Set[T]) Edit(id uuid.UUID, edit func(*T)) {
	if item, ok := s.get(id.String()); ok {
		edit(&item)
		s.Put(item)
	}
}

// Delete removes an entry.
func (s *Set[T]) Delete(item T) {
	s.touch(item.key())
	delete(s.items, item.key())
}

func (s *Set[T]) deleteWhere(doomed func(T) bool) {
	for _, item := range s.Where(doomed) {
		s.Delete(item)
	}
}

func (s *Set[T]) get(key string) (none T, found bool) {
	if item := s.items[key]; item != nil {
		return *item, true
	}
	return none, false
}

// touch copies the map on first write, since earlier states share it.
func (s *Set[T]) touch(key string) {
	if s.dirty == nil {
		s.items, s.dirty = maps.Clone(s.items), map[string]bool{}
	}
	s.dirty[key] = true
}

func (s *Set[T]) load(db *pebble.DB, prefix string) (err error) {
	it, err := db.NewIter(&pebble.IterOptions{LowerBound: []byte(prefix), UpperBound: []byte(prefix + "\xff")})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, it.Close()) }()
	s.items = map[string]*T{}
	for it.First(); it.Valid(); it.Next() {
		var item T
		if err := json.Unmarshal(it.Value(), &item); err != nil {
			return change.Damaged.Errorf("cannot read the catalog entry %q: %v", it.Key(), err).
				Hintf("Put back a copy of the instance, with millrace restore.")
		}
		s.items[item.key()] = &item
	}
	return nil
}

func (s *Set[T]) save(batch *pebble.Batch, prefix string) error {
	for key := range s.dirty {
		if err := s.saveEntry(batch, prefix, key); err != nil {
			return err
		}
	}
	s.dirty = nil
	return nil
}

func (s *Set[T]) saveEntry(batch *pebble.Batch, prefix, key string) error {
	item, ok := s.items[key]
	if !ok {
		return batch.Delete([]byte(prefix+key), nil)
	}
	text, err := json.Marshal(item)
	if err != nil {
		return err
	}
	return batch.Set([]byte(prefix+key), text, nil)
}
