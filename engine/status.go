package engine

import (
	"context"
	"slices"
	"sync"
	"time"

	"millrace/catalog"
	"millrace/engine/capture"
	"millrace/engine/change"
	"millrace/engine/replicate"
	"millrace/engine/throughput"
)

const (
	// viewTimeout keeps a source that is down from holding up a view.
	viewTimeout = 2 * time.Second
	// heartbeatSlack is how long a healthy, idle source may be silent.
	heartbeatSlack = 2 * time.Second
)

// DatastoreStatus is a datastore at one moment.
type DatastoreStatus struct {
	Name, Kind string
	// URL has no secrets.
	URL string
	capture.Status
	LogBytes int64
	// LogHeldBy names the subscription that keeps the oldest part of the log.
	LogHeldBy string
	// Retained is the log that the source keeps for us; nil if it is no source, or does not answer.
	Retained *int64
	Troubles Troubles
	// ChangeTables is nil unless it has capture instances.
	ChangeTables *ChangeTableStatus
}

// ChangeTableStatus is how a database's change tables fare, whether a job or a subscription's reader fills them.
type ChangeTableStatus struct {
	// Lag is nil until the source has been heard from.
	Lag *time.Duration
	// Scans and Cleanups have the totals since the database was opened.
	Scans    capture.Session
	Cleanups capture.CleanupTotals
}

// Datastores returns the state of every datastore.
func (e *Engine) Datastores(ctx context.Context) []*DatastoreStatus {
	ctx, cancel := context.WithTimeout(ctx, viewTimeout)
	defer cancel()
	state := e.Catalog.State()
	var all []*DatastoreStatus
	var asking sync.WaitGroup
	for _, d := range state.Datastores.All() {
		s := e.store(d.ID)
		if s == nil {
			continue // dropped just now
		}
		holder, _ := s.log.HeldBy()
		status := &DatastoreStatus{
			Name: d.Name, Kind: d.Kind, URL: s.datastore.URL(), Status: s.capture.Status(),
			LogBytes: s.log.Size() + s.log.Unfinished(), LogHeldBy: state.SubscriptionWithID(holder).Name, Troubles: e.vitals.troublesOf(d.ID),
		}
		if len(state.InstancesOf(d.ID)) > 0 {
			scans, _ := s.scanner.List()
			status.ChangeTables = &ChangeTableStatus{Lag: s.lagAfter(s.log.Scanned()), Scans: scans, Cleanups: s.scanner.Cleanups.Totals()}
		}
		if all = append(all, status); d.Published {
			asking.Go(func() {
				if retained, err := s.db.Retained(ctx); err == nil {
					status.Retained = &retained
				}
			})
		}
	}
	asking.Wait()
	return all
}

// SubscriptionStatus is a subscription at one moment.
type SubscriptionStatus struct {
	Name, Source, Target string
	OnDDL                catalog.OnDDL
	replicate.Status
	// Lag is nil if the subscription has no place in the log.
	Lag      *time.Duration
	Troubles Troubles
	Recent   []throughput.Sample
}

// Subscriptions returns the state of every subscription.
func (e *Engine) Subscriptions() []SubscriptionStatus {
	var all []SubscriptionStatus
	state := e.Catalog.State()
	for _, sub := range state.Subscriptions.All() {
		status := SubscriptionStatus{
			Name: sub.Name, Source: state.DatastoreWithID(sub.Source).Name, Target: state.DatastoreWithID(sub.Target).Name, OnDDL: sub.OnDDL,
			Troubles: e.vitals.troublesOf(sub.ID), Recent: e.vitals.recent(e.vitals.meterOf(sub.ID)),
		}
		r := e.runner(sub.ID)
		switch now := e.Catalog.State().SubscriptionWithID(sub.ID); {
		case now.Failure != nil:
			status.State, status.Err = replicate.Failed, now.Failure
		case r != nil:
			status.Status = r.Status()
		case now.Started:
			status.State = replicate.Reconnecting // its datastore's URL is being changed
		default:
			status.State = replicate.Inactive
		}
		if source := e.store(sub.Source); source != nil {
			status.Lag = source.lag(sub, status.Status)
		}
		all = append(all, status)
	}
	return all
}

func (s *store) lag(sub catalog.Subscription, status replicate.Status) *time.Duration {
	applied, held := s.log.Held(sub.ID)
	if !held {
		return nil
	}
	if applied.Before(status.Applied) {
		applied = status.Applied
	}
	return s.lagAfter(applied)
}

// lagAfter is the age of the oldest commit after an LSN. Where the log has none, a source that
// has gone quiet may, so a stall never looks like an idle source.
func (s *store) lagAfter(lsn change.LSN) *time.Duration {
	next, waiting, _ := s.log.After(lsn)
	through := s.capture.Through()
	switch {
	case waiting:
		return new(max(0, time.Since(next.Time)))
	case through.IsZero():
		return nil
	case time.Since(through) > heartbeatSlack:
		return new(time.Since(through))
	}
	return new(time.Duration)
}

// JobStatus is a capture or cleanup job at one moment.
type JobStatus struct {
	catalog.Job
	DatabaseName string
	State        capture.JobState
	// Err is what it is getting over, or what stopped it.
	Err *change.Error
	// Lag is the change tables', for a capture job that has any.
	Lag *time.Duration
	// Recent has the changes that it showed or expired.
	Recent []throughput.Sample
}

// Jobs returns the state of every job, in the order of their databases' numbers.
func (e *Engine) Jobs() []JobStatus {
	var all []JobStatus
	state := e.Catalog.State()
	for _, d := range state.Datastores.All() {
		s := e.store(d.ID)
		if s == nil {
			continue // dropped just now
		}
		for _, job := range state.JobsOf(d.ID) {
			status, meter := JobStatus{Job: job, DatabaseName: d.Name}, &s.scanner.Cleanups.Expired
			if job.Type == catalog.CaptureJob {
				if meter = &s.scanner.Shown; len(state.InstancesOf(d.ID)) > 0 {
					status.Lag = s.lagAfter(s.log.Scanned())
				}
			}
			status.State, status.Err = s.scanner.StateOf(job)
			status.Recent = e.vitals.recent(meter)
			all = append(all, status)
		}
	}
	number := func(j JobStatus) int { return int(state.DatastoreWithID(j.Database).Number) }
	slices.SortStableFunc(all, func(a, b JobStatus) int { return number(a) - number(b) })
	return all
}

// MappingStatus is a mapping with its latest counts.
type MappingStatus struct {
	catalog.Mapping
	SubscriptionName, HistoryOfName string
	// Moved counts from the server's start, and only rises. Counts is stored, so a crash can set it back.
	Moved catalog.Counts
}

// Mappings returns every mapping.
func (e *Engine) Mappings() []MappingStatus {
	var all []MappingStatus
	for _, sub := range e.Catalog.State().Subscriptions.All() {
		r := e.runner(sub.ID)
		mappings := e.Catalog.State().MappingsOf(sub.ID)
		if r != nil {
			counts := r.Counts()
			for i, m := range mappings {
				mappings[i].Counts = counts[m.ID]
			}
		}
		for _, m := range mappings {
			status := MappingStatus{Mapping: m, SubscriptionName: sub.Name, Moved: e.vitals.movedBy(m.ID)}
			if table := e.Catalog.State().MappingWithID(m.HistoryOf).Source; table != nil {
				status.HistoryOfName = table.Name.String()
			}
			all = append(all, status)
		}
	}
	return all
}
