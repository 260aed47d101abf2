package procs

import (
	"context"

	"millrace/engine"
)

// tableNameType holds two quoted names.
var tableNameType = NVarChar(520)

var sourceTableParam = Param{Name: "source_table", Type: tableNameType, Doc: "`schema.table`, or `schema.*` for all of a schema's."}

func mappingProcs(eng *engine.Engine) []Proc {
	return forOwners(eng.Catalog, []Proc{{
		Name: "sp_cdc_map_table",
		Doc:  "Adds tables to a subscription, flagged for refresh, and creates the targets that are missing. Columns are paired by name.",
		Params: []Param{
			subscriptionParam,
			sourceTableParam,
			{Name: "target_table", Type: tableNameType, Default: Default(Null), Doc: "`schema.table` or `schema.*`. By default the source's name: in the same schema between like engines, else in the target's default schema."},
			reserved("mapping_type", Sysname, TextValue("standard")),
			reserved("method", Sysname, TextValue("mirror")),
			reserved("key_columns", NVarCharMax, Null),
			reserved("exclude_columns", NVarCharMax, Null),
			reserved("row_filter", NVarCharMax, Null),
			reserved("history_table", tableNameType, Null),
			reserved("on_invalid", Sysname, TextValue("stop")),
		},
		Example: "EXEC sys.sp_cdc_map_table 'FINANCE', 'public.*'",
		Run: func(ctx context.Context, call *Call) error {
			if err := call.checkReserved(); err != nil {
				return err
			}
			return eng.MapTables(ctx, call.Text("subscription"), call.Text("source_table"), call.Text("target_table"), call.notify)
		},
	}, {
		Name:    "sp_cdc_unmap_table",
		Doc:     "Takes tables out of a subscription. Their targets stay as they are.",
		Params:  []Param{subscriptionParam, sourceTableParam},
		Example: "EXEC sys.sp_cdc_unmap_table 'FINANCE', 'public.orders'",
		Run: func(ctx context.Context, call *Call) error {
			return eng.UnmapTables(ctx, call.Text("subscription"), call.Text("source_table"), call.notify)
		},
	}, {
		Name:    "sp_cdc_flag_for_refresh",
		Doc:     "Has tables cleared and copied again: at once if the subscription is running, or else when it starts.",
		Params:  []Param{subscriptionParam, sourceTableParam},
		Example: "EXEC sys.sp_cdc_flag_for_refresh 'FINANCE', 'public.orders'",
		Run: func(ctx context.Context, call *Call) error {
			return eng.FlagForRefresh(ctx, call.Text("subscription"), call.Text("source_table"))
		},
	}})
}
