package cdc_test

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

// columns returns the names of the columns that a statement sends, even with no rows.
func columns(t *testing.T, conn *pgconn.PgConn, sql string) string {
	t.Helper()
	var names []string
	reader := conn.Exec(t.Context(), sql)
	for reader.NextResult() {
		for _, field := range reader.ResultReader().FieldDescriptions() {
			names = append(names, field.Name)
		}
		_, _ = reader.ResultReader().Close() // the outer reader has the error too
	}
	if err := reader.Close(); err != nil {
		t.Fatalf("%v\nin: %s", err, sql)
	}
	return strings.Join(names, " ")
}

func TestColumnsAndTheirOrder(t *testing.T) {
	onBoth(t, func(t *testing.T, s *shop) {
		s.track(ordersTable, "orders")
		s.Exec(scan + dropJob + `'cleanup'`)
		conn, err := pgconn.Connect(t.Context(), s.url("admin", "shop"))
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close(t.Context())
		for _, c := range [][2]string{
			{addJob + `'cleanup'`, ""},
			{scan, ""},
			{helpJobs, "job_id job_type job_name maxtrans maxscans continuous pollinginterval retention threshold"},
			{`EXEC sys.sp_cdc_help_change_data_capture`, "source_schema source_table capture_instance object_id source_object_id start_lsn end_lsn " +
				"supports_net_changes has_drop_pending role_name index_name filegroup_name create_date index_column_list captured_column_list"},
			{`EXEC sys.sp_cdc_get_captured_columns 'orders'`, "source_schema source_table capture_instance column_name column_id column_ordinal " +
				"data_type character_maximum_length numeric_precision numeric_precision_radix numeric_scale datetime_precision"},
			{`EXEC sys.sp_cdc_get_ddl_history 'orders'`, "source_schema source_table capture_instance required_column_update ddl_command ddl_lsn ddl_time"},
			{`SELECT *` + everything("all", "orders", "all"), "__$start_lsn __$seqval __$operation __$update_mask id item qty"},
			{`SELECT *` + everything("net", "orders", "all"), "__$start_lsn __$operation __$update_mask id item qty"},
			{`SELECT * FROM cdc.orders_CT`, "__$start_lsn __$end_lsn __$seqval __$operation __$update_mask id item qty __$command_id"},
			{`SELECT * FROM cdc.change_tables`, "object_id version source_object_id capture_instance start_lsn end_lsn supports_net_changes " +
				"has_drop_pending role_name index_name filegroup_name create_date partition_switch"},
			{`SELECT * FROM cdc.captured_columns`, "object_id column_name column_id column_type column_ordinal is_computed masking_function"},
			{`SELECT * FROM cdc.index_columns`, "object_id column_name index_ordinal column_id"},
			{`SELECT * FROM cdc.ddl_history`, "source_object_id object_id required_column_update ddl_command ddl_lsn ddl_time"},
			{`SELECT * FROM cdc.lsn_time_mapping`, "start_lsn tran_begin_time tran_end_time tran_id tran_begin_lsn"},
			{`SELECT * FROM msdb.dbo.cdc_jobs`, "database_id job_type job_id maxtrans maxscans continuous pollinginterval retention threshold"},
			{`SELECT * FROM sys.dm_cdc_log_scan_sessions`, "session_id start_time end_time duration scan_phase error_count start_lsn current_lsn " +
				"end_lsn tran_count last_commit_lsn last_commit_time log_record_count schema_change_count command_count first_begin_cdc_lsn " +
				"last_commit_cdc_lsn last_commit_cdc_time latency empty_scan_count failed_sessions_count"},
			{`SELECT * FROM sys.dm_cdc_errors`, "session_id phase_number entry_time error_number error_severity error_state error_message " +
				"start_lsn begin_lsn sequence_value"},
		} {
			if got := columns(t, conn, c[0]); got != c[1] {
				t.Errorf("got columns %q, want %q\nin: %s", got, c[1], c[0])
			}
		}
	})
}

func TestMetadataDescribesEachInstance(t *testing.T) {
	onBoth(t, func(t *testing.T, s *shop) {
		s.track(ordersTable+`; CREATE TABLE plain (id int); CREATE SCHEMA sales;
			CREATE TABLE sales.lines (n int, skipped int, code varchar(8), price numeric(9,2), sold timestamp(3), PRIMARY KEY (code, n))`, "orders")
		s.Exec(`EXEC sys.sp_cdc_enable_table 'sales', 'lines', @role_name = 'auditors', @captured_column_list = 'sold, price, code, n'`)

		const help = `EXEC sys.sp_cdc_help_change_data_capture `
		expectRows(t, s.cells(help, 2), "orders", "sales_lines")
		expectRows(t, s.cells(help+`'sales', 'lines'`, 0, 1, 2, 6, 7, 9, 13, 14),
			"sales|lines|sales_lines|NULL|1|auditors|[code], [n]|[n], [code], [price], [sold]")
		expectRows(t, s.cells(help+`'sales', 'lines'`, 3, 4, 5),
			s.value(`OBJECT_ID('cdc.sales_lines_CT'), OBJECT_ID('sales.lines'), `+minLSN("sales_lines")))
		s.fails(help+`'sales'`, 22972)
		s.fails(help+`@source_name = 'lines'`, 22972)
		s.fails(help+`'`+s.schema+`', 'plain'`, 22985)

		expectRows(t, s.cells(`EXEC sys.sp_cdc_get_captured_columns 'sales_lines'`, 3, 4, 5, 7, 8, 10, 11),
			"n|1|1|NULL|10|0|NULL", "code|3|2|8|NULL|NULL|NULL", "price|4|3|NULL|9|2|NULL", "sold|5|4|NULL|NULL|NULL|3")
		s.fails(`EXEC sys.sp_cdc_get_captured_columns 'missing'`, 22981)
		s.fails(`EXEC sys.sp_cdc_get_ddl_history 'missing'`, 22981)

		s.Expect(`SELECT OBJECT_SCHEMA_NAME(source_object_id), OBJECT_NAME(source_object_id), OBJECT_SCHEMA_NAME(object_id), OBJECT_NAME(object_id), version
			FROM cdc.change_tables ORDER BY capture_instance`, s.schema+"|orders|cdc|orders_CT|0", "sales|lines|cdc|sales_lines_CT|0")
		s.Expect(`SELECT s.name, t.name, c.name, cc.column_ordinal
			FROM cdc.change_tables ct
			JOIN sys.tables t ON t.object_id = ct.source_object_id
			JOIN sys.schemas s ON s.schema_id = t.schema_id
			JOIN cdc.captured_columns cc ON cc.object_id = ct.object_id
			JOIN sys.columns c ON c.object_id = t.object_id AND c.column_id = cc.column_id
			WHERE ct.capture_instance = 'sales_lines' ORDER BY 4`,
			"sales|lines|n|1", "sales|lines|code|2", "sales|lines|price|3", "sales|lines|sold|4")
		s.Expect(`SELECT name, is_tracked_by_cdc FROM sys.tables WHERE is_ms_shipped = 0 ORDER BY 1`, "lines|1", "orders|1", "plain|0")
		s.Expect(`SELECT name FROM sys.tables WHERE is_ms_shipped = 1 AND name LIKE '%CT' ORDER BY 1`, "orders_CT", "sales_lines_CT")

		s.Exec(`USE master`)
		s.Expect(`SELECT count(*) FROM shop.cdc.change_tables`, "2")
	})
}
