package procs

import (
	"slices"
	"strings"
	"testing"

	"millrace/engine"
)

// Users' scripts pass arguments by position and rely on defaults. So these lists are not generated: a parameter may be added at the end, and nothing else.
var releasedCalls = map[Permission][]string{
	Sysadmin: {
		"sp_cdc_add_datastore @name, @url",
		"sp_cdc_change_datastore @name, @url",
		"sp_cdc_check_datastore @name",
		"sp_cdc_drop_datastore @name, @force = 0",
		"sp_cdc_backup @name",
		"sp_renamedb @dbname, @newname",
	},
	ServerOwner: {"sp_cdc_enable_db", "sp_cdc_disable_db"},
	DatabaseOwner: {
		"sp_cdc_enable_table @source_schema, @source_name, @capture_instance = NULL, @supports_net_changes = NULL, @role_name, @index_name = NULL, " +
			"@captured_column_list = NULL, @filegroup_name = NULL, @allow_partition_switch = 1, @enable_extended_ddl_handling = 0",
		"sp_cdc_disable_table @source_schema, @source_name, @capture_instance",
		"sp_cdc_add_job @job_type, @start_job = 1, " + releasedJobSettings + ", @check_for_logreader = 0",
		"sp_cdc_change_job @job_type = 'capture', " + releasedJobSettings,
		"sp_cdc_drop_job @job_type",
		"sp_cdc_start_job @job_type = 'capture'",
		"sp_cdc_stop_job @job_type = 'capture'",
		"sp_cdc_help_jobs",
		"sp_cdc_scan @maxtrans = 500, @maxscans = 10, @continuous = 0, @pollinginterval = 0",
		"sp_cdc_cleanup_change_table @capture_instance, @low_water_mark, @threshold = 5000, @fCleanupFailed = 0 OUTPUT",
	},
	Anyone: {
		"sp_cdc_help_change_data_capture @source_schema = NULL, @source_name = NULL",
		"sp_cdc_get_captured_columns @capture_instance",
		"sp_cdc_get_ddl_history @capture_instance",
	},
	subscriptionOwner: {
		"sp_cdc_add_subscription @subscription, @source, @target, @on_ddl = 'follow'",
		"sp_cdc_change_subscription @subscription, @on_ddl",
		"sp_cdc_drop_subscription @subscription",
		"sp_cdc_map_table @subscription, @source_table, @target_table = NULL, @mapping_type = 'standard', @method = 'mirror', @key_columns = NULL, " +
			"@exclude_columns = NULL, @row_filter = NULL, @history_table = NULL, @on_invalid = 'stop'",
		"sp_cdc_change_mapping @subscription, @source_table, @method = NULL, @key_columns = NULL, @exclude_columns = NULL, @row_filter = NULL, @on_invalid = NULL",
		"sp_cdc_unmap_table @subscription, @source_table",
		"sp_cdc_flag_for_refresh @subscription, @source_table",
		"sp_cdc_mark_capture_point @subscription, @source_table",
		"sp_cdc_park_table @subscription, @source_table",
		"sp_cdc_readd_table @subscription, @source_table",
		"sp_cdc_reassign_table @subscription, @source_table = NULL, @all = 0, @mapping_type = NULL",
		"sp_cdc_set_refresh_order @subscription, @group, @source_tables",
		"sp_cdc_add_derived_column @subscription, @source_table, @name, @expression, " + releasedDerivedType + ", @evaluation = 'after', @copy_column = NULL",
		"sp_cdc_change_derived_column @subscription, @source_table, @name, @expression = NULL, " + releasedDerivedType + ", @evaluation = NULL, @copy_column = NULL",
		"sp_cdc_drop_derived_column @subscription, @source_table, @name",
		"sp_cdc_verify_expression @subscription, @source_table, @expression",
		"sp_cdc_map_column @subscription, @source_table, @target_column, @expression",
		"sp_cdc_set_conflict_rule @subscription, @source_table, @rule, @columns = NULL, @compare_column = NULL",
		"sp_cdc_start_mirror @subscription, @scheduled_end = NULL",
		"sp_cdc_refresh @subscription, @all = 0",
		"sp_cdc_end_replication @subscription, @mode = 'normal', @scheduled_end = NULL",
		"sp_cdc_wait @subscription, @timeout = 60",
		"sp_cdc_verify @subscription, @source_table = NULL, @repair = 0",
		"sp_cdc_cutover @subscription, @timeout = 60",
	},
}

const (
	releasedJobSettings = "@maxtrans = NULL, @maxscans = NULL, @continuous = NULL, @pollinginterval = NULL, @retention = NULL, @threshold = NULL"
	releasedDerivedType = "@data_type = NULL, @length = NULL, @precision = NULL, @scale = NULL, @description = NULL"
)

func TestReleasedCallsKeepTheirParametersAndPermission(t *testing.T) {
	r := New(new(engine.Engine))
	for needs, calls := range releasedCalls {
		for _, want := range calls {
			proc, err := r.Lookup(strings.Fields(want)[0])
			if err != nil {
				t.Fatal(err)
			}
			released := *proc
			released.Params = proc.Params[:min(len(proc.Params), strings.Count(want, "@"))]
			if got := released.signature(); got != want || proc.Needs != needs {
				t.Errorf("got  %s, for %s\nwant %s, for %s", got, proc.Needs, want, needs)
			}
			if slices.ContainsFunc(proc.Params[len(released.Params):], func(p Param) bool { return p.Default == nil }) {
				t.Errorf("%s has a new parameter that is required", proc.Name)
			}
		}
	}
}

func TestAddJobHasSQLServersTypes(t *testing.T) {
	proc, err := New(new(engine.Engine)).Lookup("sp_cdc_add_job")
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range strings.Fields("nvarchar(20) bit int int bit bigint bigint bigint") {
		if p := proc.Params[i]; p.Type.String() != want {
			t.Errorf("@%s is %s, want %s", p.Name, p.Type, want)
		}
	}
}

func TestReleasedColumnsComeFirstAndInOrder(t *testing.T) {
	r := New(new(engine.Engine))
	for name, want := range map[string]string{
		"cdc_datastores":      "name kind url state last_error log_bytes log_held_by source_retained_bytes",
		"cdc_subscriptions":   "name source target state lag_seconds last_error",
		"cdc_table_mappings":  "subscription source_table target_table mapping_type method status rows_copied inserts updates deletes",
		"cdc_column_mappings": "subscription source_table target_column data_type expression",
		"cdc_derived_columns": "subscription source_table name expression data_type length precision scale evaluation description",
		"cdc_refresh_order":   "subscription source_table group_number sequence_number estimated_bytes",
		"cdc_events":          "event_id event_time subscription source_table severity message",
		"cdc_conflicts":       "conflict_time subscription source_table rule source_row target_row winning_row",
		"sp_cdc_verify":       "source_table rows_compared missing extra different repaired",
	} {
		rows, err := r.describe(name)
		var got string
		for _, row := range rows {
			if row.kind == "column" {
				got += row.name + " "
			}
		}
		if !strings.HasPrefix(got, want+" ") {
			t.Errorf("%s has the columns %s(%v), which should begin with %s", name, got, err, want)
		}
	}
}
