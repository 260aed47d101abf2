// Package catalog holds what the user defined, the rules on it, and its storage.
//
// A State never changes once it is visible. Update builds the next one, and shows it
// only after the difference is durable, so a change is whole or absent after any crash.
package catalog

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
)

// State is the whole catalog at one moment.
type State struct {
	Logins        Set[Login]
	Principals    Set[Principal]
	Datastores    Set[Datastore]
	Subscriptions Set[Subscription]
	Mappings      Set[Mapping]
	Instances     Set[Instance]
	Jobs          Set[Job]
}

// sets names each part of the state as it is stored. The names are part of the format.
func (s *State) sets() map[string]storedSet {
	return map[string]storedSet{
		"login":        &s.Logins,
		"principal":    &s.Principals,
		"datastore":    &s.Datastores,
		"subscription": &s.Subscriptions,
		"mapping":      &s.Mappings,
		"instance":     &s.Instances,
		"job":          &s.Jobs,
	}
}

// Catalog is the durable, current State.
type Catalog struct {
	db    *pebble.DB
	state atomic.Pointer[State]

	writing   sync.Mutex
	events    ring[Event]
	conflicts ring[Conflict]
}

// Open reads the catalog kept in db.
func Open(db *pebble.DB) (*Catalog, error) {
	state := new(State)
	for kind, set := range state.sets() {
		if err := set.load(db, entryPrefix(kind)); err != nil {
			return nil, err
		}
	}
	c := &Catalog{db: db}
	if err := errors.Join(c.events.open(db, eventKeys, maxEvents), c.conflicts.open(db, conflictKeys, maxConflicts)); err != nil {
		return nil, err
	}
	c.state.Store(state)
	return c, c.Update((*State).migrate)
}

// State returns the current state, which must not be changed.
func (c *Catalog) State() *State { return c.state.Load() }

// Update applies edit to a copy of the state. If it succeeds, its changes are durable on return.
func (c *Catalog) Update(edit func(*State) error) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	next := *c.State()
	if err := edit(&next); err != nil {
		return err
	}
	batch := c.db.NewBatch()
	defer batch.Close()
	for kind, set := range next.sets() {
		if err := set.save(batch, entryPrefix(kind)); err != nil {
			return err
		}
	}
	if batch.Empty() {
		return nil
	}
	if err := batch.Commit(pebble.Sync); err != nil {
		return err
	}
	c.state.Store(&next)
	return nil
}

func entryPrefix(kind string) string { return string(entryKeys) + kind + "/" }
