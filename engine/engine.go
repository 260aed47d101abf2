// Package engine runs what the catalog says should run: a log reader for each source, its jobs, and a
// runner for each started subscription. A restart works all of that out again, so it is the ordinary path.
//
// A change with effects outside the instance records its intent in the catalog first. Whatever
// a crash or an unreachable server leaves undone, tidying finishes later.
package engine

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"

	"github.com/cockroachdb/pebble/v2"
	"github.com/google/uuid"

	"millrace/catalog"
	"millrace/engine/capture"
	"millrace/engine/changelog"
	"millrace/engine/replicate"
)

// Config is what an Engine works with.
type Config struct {
	DB      *pebble.DB
	Catalog *catalog.Catalog
	Logger  *slog.Logger
	// Version is the program's.
	Version string
	// MaxLogBytes bounds all change logs together.
	MaxLogBytes int64
	// Backup copies DB, and returns where to.
	Backup func(name string) (string, error)
}

// Engine is a running instance. It is safe for concurrent use.
type Engine struct {
	Config
	// turns are held by whoever changes definitions. Stopping a subscription needs none.
	turns turns

	// switching is held while runners and readers are started and stopped, and is taken before mu.
	switching sync.Mutex

	mu      sync.Mutex
	stores  map[uuid.UUID]*store
	runners map[uuid.UUID]*replicate.Runner

	vitals *vitals

	stopChores context.CancelFunc
	chores     sync.WaitGroup
}

// Open resumes whatever was running when the instance last stopped.
func Open(config Config) (*Engine, error) {
	e := &Engine{Config: config, stores: map[uuid.UUID]*store{}, runners: map[uuid.UUID]*replicate.Runner{}}
	e.turns.held = map[uuid.UUID]chan struct{}{}
	e.vitals = newVitals()
	for _, d := range e.Catalog.State().Datastores.All() {
		log, err := changelog.Open(e.DB, d.ID)
		if err != nil {
			return nil, err
		}
		db, err := e.open(&d)
		if err != nil {
			return nil, fmt.Errorf("open datastore %s: %w", d.Name, err)
		}
		e.stores[d.ID] = e.newStore(d, db, log)
		if err := e.stores[d.ID].scanner.Recover(); err != nil {
			return nil, err
		}
	}
	if err := e.Catalog.Sweep(); err != nil {
		return nil, err
	}
	e.reconcile()
	ctx, cancel := context.WithCancel(context.Background())
	e.stopChores = cancel
	e.chores.Go(func() { every(ctx, trimInterval, e.trimAndSave) })
	e.chores.Go(func() { every(ctx, tidyInterval, e.tidyAll) })
	e.chores.Go(func() { every(ctx, tidyInterval, e.surveyAll) })
	return e, nil
}

// Close stops all work. What was running resumes at the next Open.
func (e *Engine) Close() error {
	e.stopChores()
	e.chores.Wait()
	e.switching.Lock()
	defer e.switching.Unlock()
	e.halt(func(catalog.Subscription) bool { return true })
	var closing sync.WaitGroup
	for _, s := range e.allStores() {
		closing.Go(s.close)
	}
	closing.Wait()
	return nil
}

// runner returns a subscription's runner, or nil if none is at work.
func (e *Engine) runner(subscription uuid.UUID) *replicate.Runner {
	e.mu.Lock()
	defer e.mu.Unlock()
	r := e.runners[subscription]
	if r == nil {
		return nil
	}
	select {
	case <-r.Done():
		delete(e.runners, subscription)
		return nil
	default:
		return r
	}
}

// running reports whether a subscription is at work, or is to be.
func (e *Engine) running(sub catalog.Subscription) bool {
	return sub.Started || e.runner(sub.ID) != nil
}

// reconcile starts what should be running, and stops the readers that nothing needs. A source
// is read while its subscriptions are stopped too, so that its own log does not pile up.
func (e *Engine) reconcile() {
	state := e.Catalog.State()
	for _, s := range e.allStores() {
		if s.db == nil {
			continue
		}
		subs := state.SubscriptionsFrom(s.id)
		started := s.marking || slices.ContainsFunc(subs, e.running)
		captured := s.enabling || len(state.InstancesOf(s.id)) > 0
		s.db.UseText(captured || s.wantsText || needsText(state, s.id))
		if !captured && !started && (len(subs) == 0 || !s.log.Head().Pinned()) {
			s.capture.Stop()
		} else if s.capture.Status().State == capture.Idle {
			s.capture.Start()
		}
		s.jobs.Reconcile()
	}
	for _, sub := range state.Subscriptions.All() {
		// A runner that has just failed cleared Started before it ended, so that is read afresh.
		if e.runner(sub.ID) == nil && e.Catalog.State().SubscriptionWithID(sub.ID).Started {
			e.launch(sub, false)
		}
	}
}

// needsText reports whether a subscription has to parse a source's values.
func needsText(state *catalog.State, source uuid.UUID) bool {
	return slices.ContainsFunc(state.MappingsFrom(source), func(m catalog.Mapping) bool { return m.NeedsText }) ||
		slices.ContainsFunc(state.SubscriptionsFrom(source), func(sub catalog.Subscription) bool {
			unlike, _ := state.Engines(sub)
			return unlike || state.ToKafka(sub)
		})
}

// switchOver runs edit, and then brings what is running into line with the catalog.
func (e *Engine) switchOver(edit func() error) error {
	e.switching.Lock()
	defer e.switching.Unlock()
	defer e.reconcile()
	return edit()
}

// demand sets one of a store's passing needs of its reader, until the function that it returns is called.
func (e *Engine) demand(need *bool, wanted bool) (withdraw func()) {
	set := func(to bool) { _ = e.switchOver(func() error { *need = to; return nil }) }
	set(wanted)
	return func() { set(false) }
}

// update changes the catalog, and what is running with it.
func (e *Engine) update(edit func(*catalog.State) error) error {
	return e.switchOver(func() error { return e.Catalog.Update(edit) })
}

func (e *Engine) launch(sub catalog.Subscription, refreshOnly bool) *replicate.Runner {
	source, target := e.store(sub.Source), e.store(sub.Target)
	r := replicate.Start(replicate.Config{
		Subscription: sub.ID, Catalog: e.Catalog, Source: source.db, Target: target.datastore, Log: source.log, Capture: source.capture,
		RefreshOnly: refreshOnly,
		Moved:       func(mapping uuid.UUID, more catalog.Counts) { e.vitals.moved(sub.ID, mapping, more) },
		Report: func(severity catalog.Severity, table, message string) {
			e.report(catalog.Event{Subscription: sub.Name, SubscriptionID: sub.ID, SourceTable: table, Severity: severity, Message: message})
		},
	})
	e.mu.Lock()
	defer e.mu.Unlock()
	e.runners[sub.ID] = r
	return r
}

// halt ends the runners of some subscriptions, and leaves them marked as started.
func (e *Engine) halt(which func(catalog.Subscription) bool) {
	var halting []*replicate.Runner
	for _, sub := range e.Catalog.State().Subscriptions.Where(which) {
		if r := e.runner(sub.ID); r != nil {
			r.Abort()
			halting = append(halting, r)
		}
	}
	for _, r := range halting {
		<-r.Done()
	}
}
