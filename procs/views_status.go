package procs

import (
	"context"
	"slices"
	"time"

	"millrace/catalog"
	"millrace/engine"
	"millrace/engine/change"
	"millrace/engine/throughput"
)

func ownedJobStates(eng *engine.Engine, caller Caller) []engine.JobStatus {
	jobs, state := eng.Jobs(), eng.Catalog.State()
	return slices.DeleteFunc(jobs, func(j engine.JobStatus) bool { return !caller.accessTo(state, j.Database).Owner() })
}

func jobStatesView(eng *engine.Engine, databaseID Column[catalog.Job]) View {
	type row = engine.JobStatus
	ofJob := func(c Column[catalog.Job]) Column[row] {
		return Column[row]{name: c.name, doc: c.doc, typ: c.typ, value: func(j row) Value { return c.value(j.Job) }}
	}
	trouble := func(j row) *change.Error { return j.Err }
	return NewView("cdc_job_states", "How each job fares, for each database that the caller owns.", Anyone, Columns[row]{
		ofJob(databaseID), ofJob(jobTypeColumn), ofJob(jobNameColumn),
		BitColumn("is_started", "1 until it is stopped, has run its once, or has met a gap.", func(j row) bool { return j.Started }),
		TextColumn("state", "`RUNNING`, `RETRYING` after an error, `STOPPED`, or `FAILED` if an error stopped it.", func(j row) string { return string(j.State) }),
		lagColumn("For a capture job, the age of the oldest commit that it has not scanned, or how long the source has been silent.", func(j row) *time.Duration { return j.Lag }),
		errorColumn("Why it is retrying or failed, and the cure.", trouble), errorNumberColumn(trouble), errorHintColumn(trouble),
	}, func(_ context.Context, caller Caller) ([]row, error) { return ownedJobStates(eng, caller), nil })
}

func throughputView(eng *engine.Engine) View {
	type row struct {
		subscription, job string
		throughput.Sample
	}
	return NewView("cdc_throughput", "The work of each subscription and job in each of the last 60 seconds, oldest first. A restart empties it. A job's rows need db_owner in its database.", subscriptionOwner, Columns[row]{
		TextColumn("subscription", "The subscription; NULL for a job.", func(r row) string { return r.subscription }).NullIfZero(),
		TextColumn("job_name", "The job; NULL for a subscription.", func(r row) string { return r.job }).NullIfZero(),
		TimeColumn("start_time", "When the second began, in UTC.", func(r row) time.Time { return r.Time }),
		BigIntColumn("changes", "The changes that were committed on the target, shown in change tables, or expired.", func(r row) int64 { return r.Changes }),
		BigIntColumn("rows_copied", "The rows that a refresh sent.", func(r row) int64 { return r.Copied }),
	}, func(_ context.Context, caller Caller) (rows []row, _ error) {
		for _, s := range ownedSubscriptions(eng, caller) {
			for _, sample := range s.Recent {
				rows = append(rows, row{subscription: s.Name, Sample: sample})
			}
		}
		for _, j := range ownedJobStates(eng, caller) {
			for _, sample := range j.Recent {
				rows = append(rows, row{job: j.Name, Sample: sample})
			}
		}
		return rows, nil
	})
}

func ownedSubscriptions(eng *engine.Engine, caller Caller) []engine.SubscriptionStatus {
	name := func(s engine.SubscriptionStatus) string { return s.Name }
	rows, _ := sortedBy(owned(eng.Catalog.State(), caller, eng.Subscriptions(), name), name) // it never fails
	return rows
}
