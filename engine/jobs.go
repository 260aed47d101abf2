package engine

import (
	"context"
	"fmt"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/datastore"
)

// SQL Server's numbers.
var (
	jobRefused = change.Code{Number: 22022, SQLState: "55000"}
	jobDiffers = change.Code{Number: 22836, SQLState: "42710"}
	// logIsRead is for a capture job in a database that is the source of a subscription.
	logIsRead = change.Code{Number: 22911, SQLState: "55000"}
	noSuchJob = change.Code{Number: 22997, SQLState: "42704"}
)

// CheckJobAllowed says why a database cannot have a job of this type.
func CheckJobAllowed(state *catalog.State, d catalog.Datastore, t catalog.JobType) error {
	if subs := state.SubscriptionsFrom(d.ID); t == catalog.CaptureJob && len(subs) > 0 {
		return logIsRead.Errorf("database %s cannot have a capture job: it is the source of subscription %s, whose log reader feeds the change tables too", d.Name, subs[0].Name).
			Hintf("No job is needed until the last subscription is dropped.")
	}
	return nil
}

// AddJob adds a job, with the defaults changed by adjust. One that exists stays as it is.
func (e *Engine) AddJob(ctx context.Context, database string, t catalog.JobType, adjust func(*catalog.JobSettings), start bool, notify datastore.Notify) error {
	return e.withEnabled(ctx, database, func(d catalog.Datastore, s *store) error {
		if job, exists := e.Catalog.State().Job(d.ID, t); exists {
			asked := job.Settings
			if adjust(&asked); asked != job.Settings {
				return jobDiffers.Errorf("database %s already has the %s job %s, with other settings", d.Name, t, job.Name).
					Hintf("Change them with sp_cdc_change_job.")
			}
			notify(fmt.Sprintf("Database %s already has the %s job '%s', which stays as it is.", d.Name, t, job.Name))
			return nil
		}
		settings := catalog.DefaultSettings(t)
		adjust(&settings)
		var job catalog.Job
		if err := e.update(func(state *catalog.State) error {
			job = state.AddJob(d, t, settings, start)
			return CheckJobAllowed(state, d, t)
		}); err != nil {
			return err
		}
		if e.reportOn(s, catalog.Info, "added the job "+job.Name); start {
			notify("Job '" + job.Name + "' started successfully.")
		}
		return nil
	})
}

func (e *Engine) withJob(ctx context.Context, database string, t catalog.JobType, work func(catalog.Job, *store) error) error {
	missing := noSuchJob.Errorf("database %s has no %s job", database, t).Hintf("sp_cdc_add_job adds one.")
	err := e.withDatastore(ctx, database, func(d catalog.Datastore, s *store) error {
		if job, exists := e.Catalog.State().Job(d.ID, t); exists {
			return work(job, s)
		}
		if CheckJobAllowed(e.Catalog.State(), d, t) != nil {
			return missing.Hintf("While it is the source of a subscription, that one's log reader feeds the change tables.")
		}
		return missing
	})
	if change.NotFound.Matches(err) {
		return missing
	}
	return err
}

func (e *Engine) editJob(job catalog.Job, edit func(*catalog.Job)) error {
	return e.Catalog.Update(func(state *catalog.State) error { state.Jobs.Edit(job.ID, edit); return nil })
}

// ChangeJob changes a job's settings, from its next run on.
func (e *Engine) ChangeJob(ctx context.Context, database string, t catalog.JobType, adjust func(*catalog.JobSettings)) error {
	return e.withJob(ctx, database, t, func(job catalog.Job, _ *store) error {
		return e.editJob(job, func(j *catalog.Job) { adjust(&j.Settings) })
	})
}

// DropJob stops and removes a job.
func (e *Engine) DropJob(ctx context.Context, database string, t catalog.JobType) error {
	return e.withJob(ctx, database, t, func(job catalog.Job, s *store) error {
		err := e.update(func(state *catalog.State) error { state.Jobs.Delete(job); return nil })
		if err == nil {
			e.reportOn(s, catalog.Info, "dropped the job "+job.Name)
		}
		return err
	})
}

// StartJob starts a job. A cleanup job that is waiting for its next run does one now.
func (e *Engine) StartJob(ctx context.Context, database string, t catalog.JobType, notify datastore.Notify) error {
	return e.withJob(ctx, database, t, func(job catalog.Job, s *store) error {
		status := s.capture.Status()
		gap := t == catalog.CaptureJob && status.Err != nil && status.Err.Code == change.Gap
		if t == catalog.CaptureJob && job.Started && !gap {
			return jobRefused.Errorf("job %s is already running", job.Name).Hintf("To have it take up new settings, stop it first with sp_cdc_stop_job.")
		}
		err := e.switchOver(func() error {
			s.jobs.Stop(job.ID)
			if gap {
				notify("Capture goes on from the present, since " + status.Err.Message + ". Change functions refuse a range across that gap.")
				if err := s.capture.StartAfresh(s.log.Head().LSN.Epoch); err != nil {
					return err
				}
			}
			return e.editJob(job, func(j *catalog.Job) { j.Started = true })
		})
		if err == nil && gap {
			// What is committed before the reader has its new position falls in the gap.
			err = s.capture.WhileConnected(ctx, notify, func(ctx context.Context) error { _, err := s.capture.Mark(ctx); return err })
		}
		if err == nil {
			notify("Job '" + job.Name + "' started successfully.")
		}
		return err
	})
}

// StopJob returns once a job has stopped. It loses no changes.
func (e *Engine) StopJob(ctx context.Context, database string, t catalog.JobType, notify datastore.Notify) error {
	return e.withJob(ctx, database, t, func(job catalog.Job, _ *store) error {
		if !job.Started {
			return jobRefused.Errorf("job %s is not running", job.Name).Hintf("sp_cdc_start_job starts it.")
		}
		err := e.switchOver(func() error { return e.editJob(job, func(j *catalog.Job) { j.Started = false }) })
		if err == nil {
			notify("Job '" + job.Name + "' stopped successfully.")
		}
		return err
	})
}

// Scan does what a capture job with these settings does, for as long as the caller waits.
func (e *Engine) Scan(ctx context.Context, d catalog.Datastore, settings catalog.JobSettings) error {
	s, err := e.liveStore(d.ID)
	if err != nil {
		return err
	}
	if settings.Continuous {
		return s.scanner.Poll(ctx, settings)
	}
	return s.scanner.Scan(ctx, settings.MaxTrans, settings.MaxScans)
}
