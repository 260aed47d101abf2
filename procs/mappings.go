package procs

import (
	"cmp"
	"context"
	"strings"

	"millrace/catalog"
	"millrace/engine"
	"millrace/engine/change"
	"millrace/engine/datastore"
)

// tableNameType holds two quoted names.
var tableNameType = NVarChar(520)

var sourceTablesParam = Param{Name: "source_table", Type: NVarCharMax, Doc: "A list of mapped tables: `schema.table`, `schema.*`, or `*.*` for all."}

const (
	methodDoc    = "`mirror` follows the log. `refresh` only copies, and parks the table after each copy."
	keyDoc       = "A list of the target's columns that identify a row, in place of the source's key."
	excludeDoc   = "A list of source columns that never reach the target."
	filterDoc    = "The condition that a row must meet. An update that enters it becomes an insert, and one that leaves it a delete."
	onInvalidDoc = "At a value that an unlike target cannot hold, `stop` stops. With `null` it becomes NULL, and is counted in an event."
)

func mappingProcs(eng *engine.Engine) []Proc {
	return forOwners(eng.Catalog, append([]Proc{{
		Name: "sp_cdc_map_table",
		Doc:  "Adds tables to a subscription, flagged for refresh, and creates the targets that are missing. Columns are paired by name.",
		Params: []Param{
			subscriptionParam,
			{Name: "source_table", Type: tableNameType, Doc: "`schema.table`, or `schema.*` for all of a schema's, now and to come."},
			optional("target_table", tableNameType, "`schema.table` or `schema.*`. By default the source's name: in the same schema between like engines, else in the target's default schema. For Kafka, a topic or `prefix*`; by default `subscription.schema.table`."),
			{Name: "mapping_type", Type: Sysname, Default: Default(TextValue("standard")), Doc: "`standard`, `adaptive_apply`, `live_audit` or `soft_delete`."},
			{Name: "method", Type: Sysname, Default: Default(TextValue("mirror")), Doc: methodDoc},
			optional("key_columns", NVarCharMax, keyDoc),
			optional("exclude_columns", NVarCharMax, excludeDoc),
			optional("row_filter", NVarCharMax, filterDoc),
			optional("history_table", tableNameType, "The source table that holds this one's past rows; for a system-versioned table of MariaDB, the target table that is to get them. The two are copied from one snapshot, and have one status."),
			{Name: "on_invalid", Type: Sysname, Default: Default(TextValue("stop")), Doc: onInvalidDoc},
		},
		Example: "EXEC sys.sp_cdc_map_table 'FINANCE', 'public.*'",
		Run: func(ctx context.Context, call *Call) error {
			typ, typeErr := call.mappingType(catalog.Standard, catalog.AdaptiveApply, catalog.LiveAudit, catalog.SoftDelete)
			given, err := call.mappingChange()
			if err := cmp.Or(typeErr, err); err != nil {
				return err
			}
			return eng.MapTables(ctx, call.Text("subscription"), call.Text("source_table"), catalog.Request{
				Target: call.Text("target_table"), Type: cmp.Or(typ, catalog.Standard), Method: *cmp.Or(given.Method, new(catalog.Mirror)),
				KeyColumns: call.Text("key_columns"), Excluded: call.Text("exclude_columns"), History: call.Text("history_table"),
				Filter:      call.trimmed("row_filter"),
				NullInvalid: given.NullInvalid != nil && *given.NullInvalid,
			}, call.notify)
		},
	}, {
		Name: "sp_cdc_change_mapping",
		Doc:  "Changes mappings, between two transactions if they are being mirrored, and says when that needs a refresh. NULL leaves a setting as it is, and `''` clears it.",
		Params: []Param{
			subscriptionParam, sourceTablesParam,
			optional("method", Sysname, methodDoc),
			optional("key_columns", NVarCharMax, keyDoc),
			optional("exclude_columns", NVarCharMax, excludeDoc),
			optional("row_filter", NVarCharMax, filterDoc),
			optional("on_invalid", Sysname, onInvalidDoc),
		},
		Example: "EXEC sys.sp_cdc_change_mapping 'FINANCE', 'public.orders', @exclude_columns = 'card_number'",
		Run: func(ctx context.Context, call *Call) error {
			given, err := call.mappingChange()
			if err != nil {
				return err
			}
			return eng.ChangeMapping(ctx, call.Text("subscription"), call.Text("source_table"), given, call.notify)
		},
	}, {
		Name: "sp_cdc_reassign_table",
		Doc: "Rereads the definitions of target tables that were altered. New columns are mapped by name, and dropped ones are unmapped. " +
			"It changes all the mappings or none, between two transactions if they are being mirrored.",
		Params: []Param{
			{Name: "subscription", Type: NVarCharMax, Doc: "A list of subscriptions."},
			optional("source_table", NVarCharMax, "A list of source tables, each in at least one of them."),
			{Name: "all", Type: Bit, Default: Default(IntValue(0)), Doc: "1 for all their tables."},
			optional("mapping_type", Sysname, "`adaptive_apply` switches a standard mapping, as `-ma` does, and `standard` switches it back, as `-ms` does."),
		},
		Example: "EXEC sys.sp_cdc_reassign_table 'FINANCE', @all = 1",
		Run: func(ctx context.Context, call *Call) error {
			typ, err := call.mappingType(catalog.AdaptiveApply, catalog.Standard)
			tables := call.Text("source_table")
			switch {
			case err != nil:
				return err
			case call.Bit("all") == (len(engine.SplitList(tables)) > 0):
				return change.InvalidArgument.Errorf("a reassign needs either @source_table or @all = 1").Hintf("Give one of the two.")
			case call.Bit("all"):
				tables = engine.AllTables
			}
			return eng.Reassign(ctx, call.subscriptionNames(), tables, typ, call.notify)
		},
	}}, tableStatusProcs(eng)...))
}

// mappingType returns nothing for NULL.
func (c *Call) mappingType(allowed ...catalog.MappingType) (catalog.MappingType, error) {
	if c.IsNull("mapping_type") {
		return "", nil
	}
	var words []string
	for _, typ := range allowed {
		words = append(words, strings.ToLower(string(typ)))
	}
	word, err := c.choice("mapping_type", words...)
	return catalog.MappingType(strings.ToUpper(word)), err
}

func (c *Call) mappingChange() (given engine.MappingChange, err error) {
	text := func(name string) *string { return unlessNull(c, name, c.trimmed) }
	given.KeyColumns, given.Excluded, given.Filter = text("key_columns"), text("exclude_columns"), text("row_filter")
	if !c.IsNull("method") {
		word, err := c.choice("method", "mirror", "refresh")
		if given.Method = new(catalog.Method(strings.ToUpper(word))); err != nil {
			return given, err
		}
	}
	if !c.IsNull("on_invalid") {
		word, err := c.choice("on_invalid", "stop", "null")
		if given.NullInvalid = new(word == "null"); err != nil {
			return given, err
		}
	}
	return given, nil
}

// tableStatusProcs returns those that take only a subscription and its tables.
func tableStatusProcs(eng *engine.Engine) []Proc {
	proc := func(name, doc string, run func(ctx context.Context, subscription, tables string, notify datastore.Notify) error) Proc {
		return Proc{
			Name: name, Doc: doc, Params: []Param{subscriptionParam, sourceTablesParam}, Example: "EXEC sys." + name + " 'FINANCE', 'public.orders'",
			Run: func(ctx context.Context, call *Call) error {
				return run(ctx, call.Text("subscription"), call.Text("source_table"), call.notify)
			},
		}
	}
	return []Proc{
		proc("sp_cdc_unmap_table", "Takes tables out of a subscription. Their targets stay as they are.", eng.UnmapTables),
		proc("sp_cdc_flag_for_refresh", "Has tables copied again: at once if the subscription is running, or else when it starts.", eng.FlagForRefresh),
		proc("sp_cdc_mark_capture_point", "Declares that tables equal their targets now. They become active with no copy, and only later changes are sent.", eng.MarkCapturePoint),
		proc("sp_cdc_park_table", "Leaves tables out until they are flagged or have a capture point marked. Their changes are missed meanwhile.", eng.ParkTables),
		proc("sp_cdc_readd_table", "Accepts what has changed about source tables so far, so that their targets follow. A subscription that such a change stopped goes on.", eng.ReaddTables),
	}
}
