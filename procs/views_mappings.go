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

func tableMappingsView(eng *engine.Engine) View {
	type row = engine.MappingStatus
	return NewView("cdc_table_mappings", "The mapped tables, and the rows moved for each. A crash can lose the last few seconds of a count.", subscriptionOwner, Columns[row]{
		TextColumn("subscription", "The subscription.", func(m row) string { return m.SubscriptionName }),
		TextColumn("source_table", "As `schema.table`.", func(m row) string { return m.Source.Name.String() }),
		TextColumn("target_table", "As `schema.table`, or a topic.", func(m row) string { return m.Target.String() }),
		TextColumn("mapping_type", "`STANDARD`, `ADAPTIVE_APPLY`, `LIVE_AUDIT` or `SOFT_DELETE`.", func(m row) string { return string(m.Type) }),
		TextColumn("method", "`MIRROR` or `REFRESH`.", func(m row) string { return string(m.Method) }),
		TextColumn("status", "`REFRESH` until it is copied and level with the rest, then `ACTIVE`; or `PARKED`.", func(m row) string { return string(m.Status) }),
		BigIntColumn("rows_copied", "By the last refresh, or so far by this one.", func(m row) int64 { return m.Counts.Copied }),
		BigIntColumn("inserts", "The source's inserts that were mirrored.", func(m row) int64 { return m.Counts.Inserts }),
		BigIntColumn("updates", "Its updates.", func(m row) int64 { return m.Counts.Updates }),
		BigIntColumn("deletes", "Its deletes.", func(m row) int64 { return m.Counts.Deletes }),
		TextColumn("history_of", "For the history of a temporal table, that table.", func(m row) string { return m.HistoryOfName }).NullIfZero(),
		TextColumn("key_columns", "As given in `@key_columns`.", func(m row) string { return strings.Join(m.KeyColumns, ", ") }).NullIfZero(),
		TextColumn("exclude_columns", "The source columns that are left out.", func(m row) string { return strings.Join(m.Excluded, ", ") }).NullIfZero(),
		TextColumn("on_invalid", "`stop` or `null`.", func(m row) string { return either(m.NullInvalid, "null", "stop") }),
		TextColumn("row_filter", "The condition that its rows meet.", func(m row) string { return m.Filter }).NullIfZero(),
		TextColumn("conflict_rule", "As in `sp_cdc_set_conflict_rule`.", func(m row) string { return string(cmp.Or(m.Conflicts.Rule, "none")) }),
	}, func(_ context.Context, caller Caller) ([]row, error) {
		return ownedMappings(eng, caller), nil
	})
}

func columnMappingsView(eng *engine.Engine) View {
	type row struct {
		table  engine.MappingStatus
		column catalog.ColumnMapping
	}
	return NewView("cdc_column_mappings", "What fills each target column.", subscriptionOwner, Columns[row]{
		TextColumn("subscription", "The subscription.", func(r row) string { return r.table.SubscriptionName }),
		TextColumn("source_table", "As `schema.table`.", func(r row) string { return r.table.Source.Name.String() }),
		TextColumn("target_column", "The column that is filled.", func(r row) string { return r.column.Target }),
		TextColumn("data_type", "Its type when it was mapped.", func(r row) string { return r.column.Type }),
		TextColumn("expression", "The column, expression or journal field that fills it.", func(r row) string { return r.table.Expression(r.column) }),
	}, func(_ context.Context, caller Caller) (rows []row, _ error) {
		for _, table := range ownedMappings(eng, caller) {
			for _, column := range table.Columns {
				if !column.Retired {
					rows = append(rows, row{table, column})
				}
			}
		}
		return rows, nil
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
		return sortedBy(eng.RefreshOrder(ctx, func(sub catalog.Subscription) bool { return caller.owns(state, sub) }), subscription), nil
	})
}

func derivedColumnsView(eng *engine.Engine) View {
	type row struct {
		table engine.MappingStatus
		catalog.Derived
	}
	return NewView("cdc_derived_columns", "The derived columns, in the order in which they can use each other.", subscriptionOwner, slices.Concat(Columns[row]{
		TextColumn("subscription", "The subscription.", func(r row) string { return r.table.SubscriptionName }),
		TextColumn("source_table", "As `schema.table`.", func(r row) string { return r.table.Source.Name.String() }),
		TextColumn("name", "The derived column.", func(r row) string { return r.Name }),
		TextColumn("expression", "What computes it.", func(r row) string { return r.Expression }),
	}, typeColumns(func(r row) change.Column { return r.Column }, func(r row) string { return r.DataType }), Columns[row]{
		TextColumn("evaluation", "`after` or `both`.", func(r row) string { return either(r.Both, "both", "after") }),
		TextColumn("description", "What it is for.", func(r row) string { return r.Description }).NullIfZero(),
	}), func(_ context.Context, caller Caller) (rows []row, _ error) {
		for _, table := range ownedMappings(eng, caller) {
			for _, d := range table.Derived {
				rows = append(rows, row{table, d})
			}
		}
		return rows, nil
	})
}

func conflictsView(eng *engine.Engine) View {
	type row = catalog.Conflict
	return NewView("cdc_conflicts", "The conflicts that rules resolved, oldest first. The last 100,000 are kept. "+
		"A row is a JSON object of the target's columns, cut to 200 characters a value and about 2,000 in all.", subscriptionOwner, Columns[row]{
		TimeColumn("conflict_time", "When it was met, in UTC.", func(c row) time.Time { return c.Time }),
		TextColumn("subscription", "The subscription.", func(c row) string { return c.Subscription }),
		TextColumn("source_table", "As `schema.table`.", func(c row) string { return c.SourceTable }),
		TextColumn("rule", "The rule that resolved it.", func(c row) string { return string(c.Rule) }),
		TextColumn("source_row", "The source's after image, or for a delete its before image.", func(c row) string { return cmp.Or(c.After, c.Before) }),
		TextColumn("target_row", "What the target held; NULL if it had no such row.", func(c row) string { return c.Target }).NullIfZero(),
		TextColumn("winning_row", "What the target holds after it; NULL for no row.", func(c row) string { return either(c.SourceWon, c.After, c.Target) }).NullIfZero(),
		TextColumn("winner", "`source` or `target`.", func(c row) string { return either(c.SourceWon, "source", "target") }),
		TextColumn("operation", "`insert`, `update` or `delete`.", func(c row) string { return c.Op.String() }),
		TextColumn("conflict", "`key exists`, `key missing` or `images differ`.", func(c row) string { return c.Kind }),
		TextColumn("before_row", "The source's before image.", func(c row) string { return c.Before }).NullIfZero(),
		BigIntColumn("conflict_id", "Rises with each conflict.", func(c row) int64 { return c.ID }),
	}, func(_ context.Context, caller Caller) ([]row, error) {
		conflicts, err := eng.Catalog.Conflicts()
		state := eng.Catalog.State()
		return owned(state, caller, conflicts, func(c row) string { return state.SubscriptionWithID(c.SubscriptionID).Name }), err
	})
}
