package capture

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/google/uuid"

	"millrace/catalog"
	"millrace/engine/internal/clock"
)

const (
	cleanupInterval = 5 * time.Minute
	markInterval    = time.Minute
	// A scan that waits for nothing still shares its sync with the commits of this long.
	followPause = 20 * time.Millisecond
)

// Jobs runs a database's capture and cleanup jobs. Its methods must not be called at the same time.
type Jobs struct {
	scanner *Scanner
	// running holds jobs by their ids, and under the database's id the scan that stands in for a shelved one.
	running map[uuid.UUID]*task
}

type task struct {
	cancel context.CancelFunc
	done   sync.WaitGroup
}

// NewJobs returns Jobs of which none is running yet.
func NewJobs(s *Scanner) *Jobs { return &Jobs{scanner: s, running: map[uuid.UUID]*task{}} }

// Reconcile starts and stops jobs as the catalog says. One that is running keeps the settings that it started with.
func (j *Jobs) Reconcile() {
	s := j.scanner
	state := s.catalog.State()
	wanted := map[uuid.UUID]func(context.Context){}
	for _, job := range state.JobsOf(s.database) {
		if job.Started && job.Type == catalog.CaptureJob {
			wanted[job.ID] = func(ctx context.Context) { s.captureJob(ctx, job) }
		} else if job.Started {
			wanted[job.ID] = s.cleanupJob
		}
	}
	if len(state.SubscriptionsFrom(s.database)) > 0 && len(s.instances()) > 0 {
		wanted[s.database] = s.follow
	}
	for id := range j.running {
		if wanted[id] == nil {
			j.Stop(id)
		}
	}
	for id, run := range wanted {
		if j.running[id] == nil {
			ctx, cancel := context.WithCancel(context.Background())
			j.running[id] = &task{cancel: cancel}
			j.running[id].done.Go(func() { run(ctx) })
		}
	}
}

// Stop ends one job's run, and waits for it.
func (j *Jobs) Stop(id uuid.UUID) {
	if t := j.running[id]; t != nil {
		t.cancel()
		t.done.Wait()
		delete(j.running, id)
	}
}

// Close ends every run.
func (j *Jobs) Close() {
	for id := range j.running {
		j.Stop(id)
	}
}

// Poll scans, waits, and scans again, until ctx ends or a scan fails. With no interval it scans whenever there is something new.
func (s *Scanner) Poll(ctx context.Context, settings catalog.JobSettings) error {
	for {
		if err := s.Scan(ctx, settings.MaxTrans, settings.MaxScans); err != nil {
			return err
		}
		if settings.PollingInterval > 0 {
			if !clock.Sleep(ctx, time.Duration(settings.PollingInterval)*time.Second) {
				return ctx.Err()
			}
			continue
		}
		// Between markers, which cost the source a transaction each, the log alone says when to scan.
		for next := time.Now().Add(markInterval); time.Now().Before(next); {
			if head, advanced := s.log.Watch(); len(s.instances()) == 0 || !s.log.Scanned().Before(head.LSN) {
				select {
				case <-advanced:
				case <-time.After(time.Second):
				case <-ctx.Done():
				}
				if !clock.Sleep(ctx, followPause) {
					return ctx.Err()
				}
			}
			if err := s.round(ctx, settings.MaxTrans, settings.MaxScans); err != nil {
				return err
			}
		}
	}
}

// follow feeds the change tables without pause, while the database is the source of a subscription.
func (s *Scanner) follow(ctx context.Context) {
	for ctx.Err() == nil {
		_ = s.Poll(ctx, catalog.JobSettings{MaxTrans: maxCycleCommits, MaxScans: 1}) // the failed scan's session has the error
		clock.Sleep(ctx, time.Second)
	}
}

// captureJob outlasts a source that is out of reach, and stops at what a person must put right.
func (s *Scanner) captureJob(ctx context.Context, job catalog.Job) {
	var err error
	for {
		if job.Settings.Continuous {
			err = s.Poll(ctx, job.Settings)
		} else {
			err = s.Scan(ctx, job.Settings.MaxTrans, job.Settings.MaxScans)
		}
		if err == nil || stopsJob(err) {
			break
		}
		if !clock.Sleep(ctx, time.Second) {
			return
		}
	}
	if err != nil {
		s.reader.Report(catalog.Error, fmt.Sprintf("job %s has stopped: %v", job.Name, err))
	}
	if err := s.catalog.Update(func(state *catalog.State) error {
		state.Jobs.Edit(job.ID, func(j *catalog.Job) { j.Started = false })
		return nil
	}); err != nil {
		s.reader.Report(catalog.Error, err.Error())
	}
}

// cleanupJob takes up the job's settings afresh for each run.
func (s *Scanner) cleanupJob(ctx context.Context) {
	for ok := true; ok; ok = clock.Sleep(ctx, cleanupInterval) {
		job, exists := s.catalog.State().Job(s.database, catalog.CleanupJob)
		if !exists {
			return
		}
		cleaned, err := s.Cleanup(ctx, time.Duration(job.Settings.Retention)*time.Minute, job.Settings.Threshold)
		if ctx.Err() == nil {
			s.Cleanups.record(cleaned, err)
		}
		if err != nil && ctx.Err() == nil {
			s.reader.Report(catalog.Error, fmt.Sprintf("job %s failed, and will run again: %v", job.Name, err))
		} else if cleaned.Changes > 0 {
			s.reader.Report(catalog.Info, fmt.Sprintf("job %s expired %d changes in %d steps", job.Name, cleaned.Changes, cleaned.Steps))
		}
	}
}
