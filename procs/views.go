package procs

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"millrace/catalog"
	"millrace/engine"
	"millrace/engine/change"
)

func views(eng *engine.Engine) []View {
	return append(securityViews(eng.Catalog),
		datastoresView(eng), subscriptionsView(eng), tableMappingsView(eng), columnMappingsView(eng), derivedColumnsView(eng), refreshOrderView(eng), conflictsView(eng), eventsView(eng),
		throughputView(eng))
}

// owned keeps the rows of the subscriptions that the caller owns. Rows of none are for sysadmin.
func owned[R any](state *catalog.State, caller Caller, rows []R, subscription func(R) string) []R {
	if caller.access(state).Sysadmin() {
		return rows
	}
	names := map[string]bool{}
	for _, sub := range state.Subscriptions.All() {
		names[sub.Name] = caller.owns(state, sub)
	}
	return slices.DeleteFunc(rows, func(r R) bool { return !names[subscription(r)] })
}

// sortedBy puts a view's rows in an order that does not depend on their hidden ids.
func sortedBy[R any](rows []R, key func(R) string) ([]R, error) {
	slices.SortStableFunc(rows, func(a, b R) int { return cmp.Compare(key(a), key(b)) })
	return rows, nil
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
	return NewView("cdc_datastores", "The attached databases, and the state of reading each.", Sysadmin, Columns[row]{
		TextColumn("name", "The datastore.", name),
		TextColumn("kind", "`postgres`, `mysql` (for MariaDB too), `kafka` or `embedded`.", func(d row) string { return d.Kind }),
		TextColumn("url", "Its URL, without the password.", func(d row) string { return d.URL }),
		TextColumn("state", "`IDLE` if it is not being read; else `CAPTURING`, `RECONNECTING`, `PAUSED` or `FAILED`.", func(d row) string { return string(d.State) }),
		errorColumn("Why it is reconnecting, paused or failed, and the cure.", func(d row) *change.Error { return d.Err }),
		BigIntColumn("log_bytes", "Its changes in Millrace's log, before compression.", func(d row) int64 { return d.LogBytes }),
		TextColumn("log_held_by", "The subscription that keeps the oldest of them.", func(d row) string { return d.LogHeldBy }).NullIfZero(),
		BigIntColumn("source_retained_bytes", "The log that the source keeps for Millrace.", func(d row) int64 { return *d.Retained }).
			NullIf(func(d row) bool { return d.Retained == nil }),
	}, func(ctx context.Context, _ Caller) ([]row, error) { return sortedBy(eng.Datastores(ctx), name) })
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

func tableMappingsView(eng *engine.Engine) View {
	type row = engine.MappingStatus
	subscription := func(m row) string { return m.SubscriptionName }
	return NewView("cdc_table_mappings", "The mapped tables, and the rows moved for each. A crash can lose the last few seconds of a count.", subscriptionOwner, Columns[row]{
		TextColumn("subscription", "The subscription.", subscription),
		TextColumn("source_table", "As `schema.table`.", func(m row) string { return m.Source.Name.String() }),
		TextColumn("target_table", "As `schema.table`, or a topic.", func(m row) string { return m.Target.String() }),
		TextColumn("mapping_type", "`STANDARD`, `ADAPTIVE_APPLY`, `LIVE_AUDIT` or `SOFT_DELETE`.", func(m row) string { return string(m.Type) }),
		TextColumn("method", "`MIRROR` or `REFRESH`.", func(m row) string { return string(m.Method) }),
		TextColumn("status", "`REFRESH` until it is copied and level with the rest, then `ACTIVE`; or `PARKED`.", func(m row) string { return string(m.Status) }),
		BigIntColumn("rows_copied", "By the last refresh, or so far by this one.", func(m row) int64 { return m.Counts.Copied }),
		BigIntColumn("inserts", "The source's inserts that were mirrored.", func(m row) int64 { return m.Counts.Inserts }),
		BigIntColumn("updates", "Likewise.", func(m row) int64 { return m.Counts.Updates }),
		BigIntColumn("deletes", "Likewise.", func(m row) int64 { return m.Counts.Deletes }),
		TextColumn("history_of", "For the history of a temporal table, that table.", func(m row) string { return m.HistoryOfName }).NullIfZero(),
		TextColumn("key_columns", "As given in `@key_columns`.", func(m row) string { return strings.Join(m.KeyColumns, ", ") }).NullIfZero(),
		TextColumn("exclude_columns", "The source columns that are left out.", func(m row) string { return strings.Join(m.Excluded, ", ") }).NullIfZero(),
		TextColumn("on_invalid", "`stop` or `null`.", func(m row) string { return map[bool]string{false: "stop", true: "null"}[m.NullInvalid] }),
		TextColumn("row_filter", "The condition that its rows meet.", func(m row) string { return m.Filter }).NullIfZero(),
		TextColumn("conflict_rule", "As in `sp_cdc_set_conflict_rule`.", func(m row) string { return string(cmp.Or(m.Conflicts.Rule, "none")) }),
	}, func(_ context.Context, caller Caller) ([]row, error) {
		return sortedBy(owned(eng.Catalog.State(), caller, eng.Mappings(), subscription), subscription)
	})
}

func columnMappingsView(eng *engine.Engine) View {
	type row struct {
		table  engine.MappingStatus
		column catalog.ColumnMapping
	}
	subscription := func(r row) string { return r.table.SubscriptionName }
	return NewView("cdc_column_mappings", "What fills each target column.", subscriptionOwner, Columns[row]{
		TextColumn("subscription", "The subscription.", subscription),
		TextColumn("source_table", "As `schema.table`.", func(r row) string { return r.table.Source.Name.String() }),
		TextColumn("target_column", "The column that is filled.", func(r row) string { return r.column.Target }),
		TextColumn("data_type", "Its type when it was mapped.", func(r row) string { return r.column.Type }),
		TextColumn("expression", "The column, expression or journal field that fills it.", func(r row) string { return r.table.Expression(r.column) }),
	}, func(_ context.Context, caller Caller) (rows []row, _ error) {
		for _, table := range eng.Mappings() {
			for _, column := range table.Columns {
				if !column.Retired {
					rows = append(rows, row{table, column})
				}
			}
		}
		return sortedBy(owned(eng.Catalog.State(), caller, rows, subscription), subscription)
	})
}

func refreshOrderView(eng *engine.Engine) View {
	type row = engine.RefreshPlace
	subscription, ungrouped := func(r row) string { return r.Subscription }, func(r row) bool { return r.Unit[0].Order == nil }
	return NewView("cdc_refresh_order", "The tables in scope for a refresh, in the order in which they would be copied. A table and its history are one row.", subscriptionOwner, Columns[row]{
		TextColumn("subscription", "The subscription.", subscription),
		TextColumn("source_table", "As `schema.table`.", func(r row) string { return r.Unit[0].Source.Name.String() }),
		BigIntColumn("group_number", "NULL if it is ungrouped.", func(r row) int64 { return int64(r.Unit[0].Order.Group) }).NullIf(ungrouped),
		BigIntColumn("sequence_number", "Its place in the group, from 1.", func(r row) int64 { return int64(r.Unit[0].Order.Sequence) }).NullIf(ungrouped),
		BigIntColumn("estimated_bytes", "Its size on the source, history included. NULL if the source does not answer.", func(r row) int64 { return *r.Bytes }).
			NullIf(func(r row) bool { return r.Bytes == nil }),
	}, func(ctx context.Context, caller Caller) ([]row, error) {
		state := eng.Catalog.State()
		return sortedBy(eng.RefreshOrder(ctx, func(sub catalog.Subscription) bool { return caller.owns(state, sub) }), subscription)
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
