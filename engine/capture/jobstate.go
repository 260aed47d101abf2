package capture

import (
	"sync"
	"time"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/throughput"
)

// JobState is what a job is doing.
type JobState string

// The states.
const (
	JobRunning JobState = "RUNNING"
	// JobRetrying means that its last run failed, or that its source cannot be read.
	JobRetrying JobState = "RETRYING"
	JobStopped  JobState = "STOPPED"
	// JobFailed means that it has stopped at something which a person must put right.
	JobFailed JobState = "FAILED"
)

const gapCure = "Start the capture job with sp_cdc_start_job to go on from the present. " +
	"Change functions then refuse a range across the gap, so their readers know to load afresh."

func stopsJob(err error) bool { return change.Gap.Matches(err) || change.Damaged.Matches(err) }

// StateOf returns a job's state, and what it is getting over or was stopped by.
func (s *Scanner) StateOf(job catalog.Job) (JobState, *change.Error) {
	trouble := s.Cleanups.Totals().Err
	if job.Type == catalog.CaptureJob {
		trouble = s.scanTrouble()
	}
	switch {
	case job.Started && trouble == nil:
		return JobRunning, nil
	case job.Started:
		return JobRetrying, trouble
	case trouble != nil && job.Type == catalog.CaptureJob && stopsJob(trouble):
		return JobFailed, trouble
	}
	return JobStopped, nil
}

// scanTrouble asks the reader first, which knows before the next scan does, and after a restart too.
func (s *Scanner) scanTrouble() *change.Error {
	switch err := s.reader.Status().Err; {
	case err != nil && err.Code == change.Gap:
		return err.Hintf(gapCure)
	case err != nil:
		return err
	}
	if _, latest := s.List(); len(latest) > 0 {
		return latest[len(latest)-1].Err
	}
	return nil
}

// CleanupTotals sums the runs of a cleanup job.
type CleanupTotals struct {
	Changes, Failed int64
	// Err is the last run's.
	Err *change.Error
}

// Cleanups remembers the work of a database's cleanup job, until the server stops.
type Cleanups struct {
	mu      sync.Mutex
	totals  CleanupTotals
	Expired throughput.Meter
}

// Totals returns the sums so far.
func (c *Cleanups) Totals() CleanupTotals {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.totals
}

func (c *Cleanups) record(cleaned Cleaned, err error) {
	c.Expired.Add(time.Now(), cleaned.Changes, 0)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.totals.Changes, c.totals.Err = c.totals.Changes+cleaned.Changes, nil
	if err != nil {
		c.totals.Failed, c.totals.Err = c.totals.Failed+1, change.Explain(err)
	}
}
