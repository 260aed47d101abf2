package procs

import (
	"cmp"
	"context"
	"strings"

	"millrace/catalog"
	"millrace/engine"
	"millrace/engine/change"
)

// SQL Server's numbers.
var (
	noExtendedDDL     = change.Code{Number: 22874, SQLState: "0A000"}
	emptyRoleName     = cdcCode(22907)
	cleanupNotEnabled = change.Code{Number: 22910, SQLState: "55000"}
	emptyArgument     = cdcCode(22963)
	noSuchFilegroup   = cdcCode(22973)
)

var (
	sourceSchemaParam = Param{Name: "source_schema", Type: Sysname, Doc: "The table's schema."}
	sourceNameParam   = Param{Name: "source_name", Type: Sysname, Doc: "The table's name."}
	instanceParam     = Param{Name: "capture_instance", Type: Sysname, Doc: "The capture instance."}
)

// whenEnabled has a procedure check its database before its arguments.
func whenEnabled(eng *engine.Engine, run func(context.Context, *Call, catalog.Datastore) error) func(context.Context, *Call) error {
	return func(ctx context.Context, call *Call) error {
		d, err := eng.Enabled(call.Database)
		if err != nil {
			return err
		}
		return run(ctx, call, d)
	}
}

func captureProcs(eng *engine.Engine) []Proc {
	return []Proc{{
		Name:    "sp_cdc_enable_db",
		Doc:     "Enables the current database for change data capture, which gives it the schema `cdc`.",
		Needs:   ServerOwner,
		Example: "EXEC sys.sp_cdc_enable_db",
		Run: func(ctx context.Context, call *Call) error {
			return eng.EnableDatabase(ctx, call.Database, call.notify)
		},
	}, {
		Name:    "sp_cdc_disable_db",
		Doc:     "Removes all of the current database's capture instances and jobs. Gating roles stay.",
		Needs:   ServerOwner,
		Example: "EXEC sys.sp_cdc_disable_db",
		Run: func(ctx context.Context, call *Call) error {
			return eng.DisableDatabase(ctx, call.Database, call.notify)
		},
	}, {
		Name: "sp_cdc_enable_table",
		Doc: "Adds a capture instance: a change table and its functions, which have every change from the moment that this returns. " +
			"For a database's first table it also adds and starts the jobs.",
		Params: []Param{
			sourceSchemaParam, sourceNameParam,
			optional("capture_instance", Sysname, "Its name, of up to 100 characters; by default `schema_table`. A table can have two."),
			optional("supports_net_changes", Bit, "Whether it has a net changes function. By default it does if it has a key."),
			{Name: "role_name", Type: Sysname, Doc: "The role that readers must also be in, created if missing; NULL for none."},
			optional("index_name", Sysname, "A unique index on NOT NULL columns, to identify rows in place of the primary key."),
			optional("captured_column_list", NVarCharMax, "The columns to capture; by default all."),
			optional("filegroup_name", Sysname, "NULL or `PRIMARY`."),
			{Name: "allow_partition_switch", Type: Bit, Default: Default(BitValue(true)), Doc: "0 is ignored, with a notice: a source's partition maintenance cannot be forbidden."},
			{Name: "enable_extended_ddl_handling", Type: Bit, Default: Default(BitValue(false)), Doc: "Must be 0."},
		},
		Needs:   DatabaseOwner,
		Example: "EXEC sys.sp_cdc_enable_table 'dbo', 'orders', @role_name = NULL",
		Run: whenEnabled(eng, func(ctx context.Context, call *Call, _ catalog.Datastore) error {
			request, err := newInstance(call)
			if err != nil {
				return err
			}
			return eng.EnableTable(ctx, call.Database, request, call.notify)
		}),
	}, {
		Name:    "sp_cdc_disable_table",
		Doc:     "Removes a capture instance and its changes. The jobs go with a database's last one.",
		Params:  []Param{sourceSchemaParam, sourceNameParam, {Name: "capture_instance", Type: Sysname, Doc: "The capture instance, or `all` for each of the table's."}},
		Needs:   DatabaseOwner,
		Example: "EXEC sys.sp_cdc_disable_table 'dbo', 'orders', 'all'",
		Run: whenEnabled(eng, func(ctx context.Context, call *Call, _ catalog.Datastore) error {
			if err := call.requireNames("source_schema", "source_name", "capture_instance"); err != nil {
				return err
			}
			return eng.DisableTable(ctx, call.Database, call.name("source_schema"), call.name("source_name"), call.name("capture_instance"), call.notify)
		}),
	}, {
		Name: "sp_cdc_cleanup_change_table",
		Doc:  "Raises a capture instance's minimum LSN, and frees the changes below it.",
		Params: []Param{
			instanceParam,
			{Name: "low_water_mark", Type: Binary10, Doc: "A `start_lsn` of `cdc.lsn_time_mapping`. NULL keeps the minimum as it is."},
			{Name: "threshold", Type: BigInt, Default: Default(IntValue(defaultCleanup.Threshold)), Doc: "The most changes freed in one step, rounded up to a block."},
			{Name: "fCleanupFailed", Type: Bit, Default: Default(BitValue(false)), Output: true, Doc: "Set to 1 if it fails, and else to 0."},
		},
		Needs:   DatabaseOwner,
		Example: "EXEC sys.sp_cdc_cleanup_change_table 'dbo_orders', @low_water_mark = NULL",
		Run: func(ctx context.Context, call *Call) error {
			err := cleanUpChangeTable(ctx, eng, call)
			return cmp.Or(err, call.SetOutput("fCleanupFailed", BitValue(err != nil)))
		},
	}}
}

func newInstance(call *Call) (engine.NewInstance, error) {
	request := engine.NewInstance{
		Schema: call.name("source_schema"), Table: call.name("source_name"), Name: call.name("capture_instance"),
		Role: call.name("role_name"), Index: call.name("index_name"), Columns: call.Text("captured_column_list"),
		Filegroup: strings.ToUpper(call.name("filegroup_name")), Net: unlessNull(call, "supports_net_changes", call.Bit),
	}
	switch err := call.requireNames("source_schema", "source_name"); {
	case err != nil:
		return request, err
	case request.Role == "" && !call.IsNull("role_name"):
		return request, emptyRoleName.Errorf("@role_name cannot be empty").Hintf("Give a role, or NULL for none.")
	case request.Filegroup != "" && request.Filegroup != "PRIMARY":
		return request, noSuchFilegroup.Errorf("there is no filegroup %s", call.name("filegroup_name")).Hintf("Give NULL or 'PRIMARY'.")
	case call.Bit("enable_extended_ddl_handling"):
		return request, noExtendedDDL.Errorf("extended DDL handling is not supported").Hintf("Leave @enable_extended_ddl_handling out.")
	case !call.IsNull("allow_partition_switch") && !call.Bit("allow_partition_switch"):
		call.Noticef("@allow_partition_switch = 0 is ignored: Millrace cannot forbid a source's partition maintenance. It records it in cdc.ddl_history.")
	}
	return request, nil
}

func cleanUpChangeTable(ctx context.Context, eng *engine.Engine, call *Call) error {
	d, err := eng.Enabled(call.Database)
	if err != nil {
		return cleanupNotEnabled.Errorf("%s", change.Explain(err).Message).Hintf("It has no change tables to clean up.")
	}
	if err := call.checkBounds(thresholdBounds); err != nil {
		return err
	}
	threshold := cmp.Or(call.Int("threshold"), defaultCleanup.Threshold)
	var mark *change.LSN
	if !call.IsNull("low_water_mark") {
		mark = new(lsnOf(call.Bytes("low_water_mark")))
	}
	return eng.ExpireChanges(ctx, d, call.name("capture_instance"), mark, threshold)
}
