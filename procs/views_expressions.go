package procs

import (
	"cmp"
	"context"
	"slices"
	"time"

	"millrace/catalog"
	"millrace/engine"
	"millrace/engine/change"
)

func derivedColumnsView(eng *engine.Engine) View {
	type row struct {
		table engine.MappingStatus
		catalog.Derived
	}
	subscription := func(r row) string { return r.table.SubscriptionName }
	return NewView("cdc_derived_columns", "The derived columns, in the order in which they can use each other.", subscriptionOwner, slices.Concat(Columns[row]{
		TextColumn("subscription", "The subscription.", subscription),
		TextColumn("source_table", "As `schema.table`.", func(r row) string { return r.table.Source.Name.String() }),
		TextColumn("name", "The derived column.", func(r row) string { return r.Name }),
		TextColumn("expression", "What computes it.", func(r row) string { return r.Expression }),
	}, typeColumns(func(r row) change.Column { return r.Column }, func(r row) string { return r.DataType }), Columns[row]{
		TextColumn("evaluation", "`after` or `both`.", func(r row) string { return map[bool]string{false: "after", true: "both"}[r.Both] }),
		TextColumn("description", "What it is for.", func(r row) string { return r.Description }).NullIfZero(),
	}), func(_ context.Context, caller Caller) (rows []row, _ error) {
		for _, table := range eng.Mappings() {
			for _, d := range table.Derived {
				rows = append(rows, row{table, d})
			}
		}
		return sortedBy(owned(eng.Catalog.State(), caller, rows, subscription), subscription)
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
		TextColumn("winning_row", "What the target holds after it; NULL for no row.", func(c row) string {
			return map[bool]string{true: c.After, false: c.Target}[c.SourceWon]
		}).NullIfZero(),
		TextColumn("winner", "`source` or `target`.", func(c row) string { return map[bool]string{true: "source", false: "target"}[c.SourceWon] }),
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
