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
		BitColumn("is_started", "1 until it is stopped, has done its one run, or has met a gap.", func(j row) bool { return j.Started }),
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

func errorColumn[R any](doc string, get func(R) *change.Error) Column[R] {
	return TextColumn("last_error", doc, func(r R) string { return get(r).Error() }).NullIf(func(r R) bool { return get(r) == nil })
}

func errorNumberColumn[R any](get func(R) *change.Error) Column[R] {
	return IntColumn("error_number", "The number of `last_error`.", func(r R) int { return int(get(r).Code.Number) }).NullIf(func(r R) bool { return get(r) == nil })
}

func errorHintColumn[R any](get func(R) *change.Error) Column[R] {
	return TextColumn("error_hint", "The cure, with which `last_error` ends.", func(r R) string { return get(r).Hint }).
		NullIf(func(r R) bool { return get(r) == nil || get(r).Hint == "" })
}

func lagColumn[R any](doc string, get func(R) *time.Duration) Column[R] {
	return FloatColumn("lag_seconds", doc, func(r R) float64 { return float64(get(r).Milliseconds()) / 1000 }).NullIf(func(r R) bool { return get(r) == nil })
}

func datastoresView(eng *engine.Engine) View {
	type row = *engine.DatastoreStatus
	name := func(d row) string { return d.Name }
	return NewView("cdc_datastores", "The attached and embedded databases, and the state of reading each.", Sysadmin, Columns[row]{
		TextColumn("name", "The datastore.", name),
		TextColumn("kind", "`postgres`, `mysql` (for MariaDB too), `kafka` or `embedded`.", func(d row) string { return d.Kind }),
		TextColumn("url", "Its URL, without the password.", func(d row) string { return d.URL }),
		TextColumn("state", "`IDLE` if it is not being read; else `CAPTURING`, `RECONNECTING`, `PAUSED` or `FAILED`.", func(d row) string { return string(d.State) }),
		errorColumn("Why it is reconnecting, paused or failed, and the cure.", func(d row) *change.Error { return d.Err }),
		BigIntColumn("log_bytes", "Its changes in Millrace's log, before compression.", func(d row) int64 { return d.LogBytes }),
		TextColumn("log_held_by", "The subscription that keeps the oldest of those changes.", func(d row) string { return d.LogHeldBy }).NullIfZero(),
		BigIntColumn("source_retained_bytes", "The log that the source keeps for Millrace.", func(d row) int64 { return *d.Retained }).
			NullIf(func(d row) bool { return d.Retained == nil }),
	}, func(ctx context.Context, _ Caller) ([]row, error) { return sortedBy(eng.Datastores(ctx), name), nil })
}

func subscriptionsView(eng *engine.Engine) View {
	type row = engine.SubscriptionStatus
	name, trouble := func(s row) string { return s.Name }, func(s row) *change.Error { return s.Err }
	return NewView("cdc_subscriptions", "The subscriptions, their state and their lag.", subscriptionOwner, Columns[row]{
		TextColumn("name", "The subscription.", name),
		TextColumn("source", "The datastore that it reads.", func(s row) string { return s.Source }),
		TextColumn("target", "The datastore that it writes.", func(s row) string { return s.Target }),
		TextColumn("state", "`INACTIVE`, `REFRESHING`, `MIRRORING`, `RECONNECTING` or `FAILED`.", func(s row) string { return string(s.State) }),
		lagColumn("The age of the oldest commit that the target lacks, or how long the source has been silent.", func(s row) *time.Duration { return s.Lag }),
		errorColumn("What stopped it or holds it up, and the cure.", trouble),
		TextColumn("activity", "What a refresh is doing, or waiting for.", func(s row) string { return s.Activity }).NullIfZero(),
		TextColumn("on_ddl", "`follow` or `stop`.", func(s row) string { return string(s.OnDDL) }),
		BigIntColumn("refresh_percent", "How far a refresh has got, by the source's estimates.", func(s row) int64 { return int64(s.Refresh.Percent) }).
			NullIf(func(s row) bool { return s.Refresh == nil }),
		errorNumberColumn(trouble), errorHintColumn(trouble),
	}, func(_ context.Context, caller Caller) ([]row, error) {
		return ownedSubscriptions(eng, caller), nil
	})
}

func eventsView(eng *engine.Engine) View {
	type row = catalog.Event
	return NewView("cdc_events", "What happened, oldest first. The last 10,000 are kept, each cut to 2,000 characters. Those of no present subscription need sysadmin.", subscriptionOwner, Columns[row]{
		BigIntColumn("event_id", "Rises with each event.", func(e row) int64 { return e.ID }),
		TimeColumn("event_time", "In UTC.", func(e row) time.Time { return e.Time }),
		TextColumn("subscription", "The subscription that it concerns.", func(e row) string { return e.Subscription }).NullIfZero(),
		TextColumn("source_table", "The table that it concerns.", func(e row) string { return e.SourceTable }).NullIfZero(),
		TextColumn("severity", "`INFO`, `WARNING` or `ERROR`.", func(e row) string { return string(e.Severity) }),
		TextColumn("message", "What happened.", func(e row) string { return e.Message }),
		TextColumn("datastore", "The datastore that it concerns.", func(e row) string { return e.Datastore }).NullIfZero(),
	}, func(_ context.Context, caller Caller) ([]row, error) {
		events, err := eng.Catalog.Events()
		state := eng.Catalog.State()
		// By id, since a dropped subscription's name can be taken again.
		return owned(state, caller, events, func(e row) string { return state.SubscriptionWithID(e.SubscriptionID).Name }), err
	})
}
