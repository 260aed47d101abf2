package engine

import (
	"context"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/google/uuid"

	"millrace/catalog"
	"millrace/engine/capture"
	"millrace/engine/change"
	"millrace/engine/changelog"
	"millrace/engine/datastore"
)

// store is an attached datastore at one URL.
type store struct {
	id uuid.UUID
	// db is the same as datastore, or nil if that is only a feed. A source is always a database.
	datastore datastore.Datastore
	db        datastore.Database
	log       *changelog.Log
	capture   *capture.Reader
	scanner   *capture.Scanner
	jobs      *capture.Jobs
	// tidy is set once the database is known to have just what the catalog calls for.
	tidy atomic.Bool
	// enabling is set while a capture instance is being added, marking while a place in the log is wanted, and
	// wantsText while a mapping is being changed so that it needs text. They need switching.
	enabling, marking, wantsText bool
}

func (e *Engine) newStore(d catalog.Datastore, opened datastore.Datastore, log *changelog.Log) *store {
	s := &store{id: d.ID, datastore: opened, log: log}
	s.db, _ = opened.(datastore.Database)
	s.capture = capture.New(capture.Config{
		Source: s.db, Log: log, Room: e.room,
		Prepare: func(ctx context.Context) error { return e.publishCaptured(ctx, s, e.noteFor(s)) },
		Report:  func(severity catalog.Severity, message string) { e.reportOn(s, severity, message) },
	})
	s.scanner = capture.NewScanner(d.ID, e.Catalog, s.capture, func() { s.tidy.Store(false) })
	s.jobs = capture.NewJobs(s.scanner)
	return s
}

// retryCapture has a reader that is in trouble try again at once, since the cause may have been cured.
func (s *store) retryCapture() {
	if s.capture.Status().Err != nil {
		s.capture.Start()
	}
}

func (s *store) close() {
	s.jobs.Close()
	s.capture.Stop()
	s.datastore.Close()
}

func (e *Engine) store(id uuid.UUID) *store {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.stores[id]
}

// liveStore is store for a caller that does not have the turn.
func (e *Engine) liveStore(id uuid.UUID) (*store, error) {
	if s := e.store(id); s != nil {
		return s, nil
	}
	return nil, change.NotFound.Errorf("the database was dropped just now")
}

func (e *Engine) allStores() []*store {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Collect(maps.Values(e.stores))
}

func (e *Engine) putStore(s *store) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.stores[s.id] = s
}
