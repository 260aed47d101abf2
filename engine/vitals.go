package engine

import (
	"maps"
	"sync"
	"time"

	"github.com/google/uuid"

	"millrace/catalog"
	"millrace/engine/throughput"
)

// Troubles counts the events of a subscription or a datastore since the server started.
type Troubles struct{ Warnings, Errors int64 }

// vitals is what is counted only for onlookers. It outlasts runners, and is never stored. Its lock is taken last.
type vitals struct {
	since time.Time

	mu sync.Mutex
	// meters is by subscription, troubles by subscription or datastore, and rows by mapping.
	meters   map[uuid.UUID]*throughput.Meter
	troubles map[uuid.UUID]Troubles
	rows     map[uuid.UUID]catalog.Counts
}

func newVitals() *vitals {
	return &vitals{since: time.Now(), meters: map[uuid.UUID]*throughput.Meter{}, troubles: map[uuid.UUID]Troubles{}, rows: map[uuid.UUID]catalog.Counts{}}
}

func (v *vitals) meterOf(subscription uuid.UUID) *throughput.Meter {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.meters[subscription] == nil {
		v.meters[subscription] = new(throughput.Meter)
	}
	return v.meters[subscription]
}

func (v *vitals) recent(meter *throughput.Meter) []throughput.Sample {
	return meter.Recent(v.since, time.Now())
}

func (v *vitals) moved(subscription, mapping uuid.UUID, more catalog.Counts) {
	v.meterOf(subscription).Add(time.Now(), more.Inserts+more.Updates+more.Deletes, more.Copied)
	v.mu.Lock()
	defer v.mu.Unlock()
	more.Add(v.rows[mapping])
	v.rows[mapping] = more
}

func (v *vitals) movedBy(mapping uuid.UUID) catalog.Counts {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.rows[mapping]
}

func (v *vitals) reported(state *catalog.State, event catalog.Event) {
	id := event.SubscriptionID
	if d, err := state.Datastore(event.Datastore); id == uuid.Nil && err == nil {
		id = d.ID
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	troubles := v.troubles[id]
	switch event.Severity {
	case catalog.Warning:
		troubles.Warnings++
	case catalog.Error:
		troubles.Errors++
	}
	v.troubles[id] = troubles
}

func (v *vitals) troublesOf(id uuid.UUID) Troubles {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.troubles[id]
}

func (v *vitals) forgetDropped(cat *catalog.Catalog) {
	v.mu.Lock()
	defer v.mu.Unlock()
	state := cat.State() // under the lock, so that it has all that was counted
	dropped := func(id uuid.UUID) bool {
		return state.MappingWithID(id).ID != id && state.SubscriptionWithID(id).ID != id && state.DatastoreWithID(id).ID != id
	}
	forget(v.meters, dropped)
	forget(v.troubles, dropped)
	forget(v.rows, dropped)
}

func forget[V any](counted map[uuid.UUID]V, dropped func(uuid.UUID) bool) {
	maps.DeleteFunc(counted, func(id uuid.UUID, _ V) bool { return dropped(id) })
}
