package mysql

import (
	"strings"
	"testing"

	"millrace/tests/rig"
)

func TestChangeTablesAndJobs(t *testing.T) {
	onEach(t, func(p *pair) {
		const whole = "_changes_t(sys.fn_cdc_get_min_lsn('t'), sys.fn_cdc_get_max_lsn(), "
		const all, net = "SELECT __$operation, id, v FROM cdc.fn_cdc_get_all" + whole + "'all update old')", "SELECT __$operation, id, v FROM cdc.fn_cdc_get_net" + whole + "'all')"
		p.src.Exec(createT, "INSERT INTO t VALUES (1, 1)")
		p.Exec("EXEC sp_cdc_drop_subscription 'S'; " + p.enable("t"))
		p.Expect("SELECT job_type FROM msdb.dbo.cdc_jobs ORDER BY 1", "capture", "cleanup")
		p.Exec("EXEC sp_cdc_change_job 'capture', @pollinginterval = 0; EXEC sp_cdc_stop_job")
		p.src.Exec("INSERT INTO t VALUES (2, 2), (3, 3)", "UPDATE t SET v = 5 WHERE id = 1", "UPDATE t SET id = 4 WHERE id = 2", "DELETE FROM t WHERE id = 3")
		p.Expect("SELECT id FROM cdc.t_CT")
		p.Exec("EXEC sp_cdc_start_job")
		p.Await("SELECT COUNT(*) FROM cdc.t_CT", "7")
		p.restart()
		p.src.Exec("ALTER TABLE t ADD w int FIRST, MODIFY v bigint", "SET timestamp = UNIX_TIMESTAMP() + 1", // a cleanup keeps the commits of one time together
			"INSERT INTO t VALUES (0, 6, 5000000000)")
		p.Exec("USE src")
		p.Await(all, "2|2|2", "2|3|3", "3|1|1", "4|1|5", "1|2|2", "2|4|2", "1|3|3", "2|6|5000000000")
		p.Expect(net+" ORDER BY id", "4|1|5", "2|4|2", "2|6|5000000000")

		const skip = "DECLARE @low binary(10); SET @low = sys.fn_cdc_get_max_lsn(); EXEC sp_cdc_cleanup_change_table 't', @low"
		p.Exec(skip)
		p.Expect("SELECT COUNT(*) FROM cdc.t_CT WHERE id < 6", "0")
		// A before image without its values must not be shown as one with NULLs.
		p.src.Exec("SET binlog_row_image = MINIMAL; DELETE FROM t WHERE id = 1; SET binlog_row_image = FULL")
		p.Exec("EXEC sp_cdc_scan")
		p.Refuses(all, 313)
		p.src.Exec("SET timestamp = UNIX_TIMESTAMP() + 1", "INSERT INTO t VALUES (0, 7, 7)")
		p.Exec("EXEC sp_cdc_scan; " + skip)
		p.Expect(all, "2|7|7")
		p.src.Exec("TRUNCATE t")
		p.Exec("EXEC sp_cdc_scan")
		p.Refuses(all, 313, "TRUNCATE")
	})
}

func TestFiltersColumnsAndCures(t *testing.T) {
	onEach(t, func(p *pair) {
		p.src.Exec("SET sql_mode = ''", "CREATE TABLE t (id bigint unsigned PRIMARY KEY, state enum('draft','sent'), price decimal(9,2), card varchar(9), name varchar(9) CHARACTER SET latin1)",
			"INSERT INTO t VALUES (1, 'draft', 1.25, '1111', 'é'), (2, 'sent', 2.5, '2222', 'b')")
		p.dst.Exec("CREATE TABLE t (id bigint unsigned PRIMARY KEY, twice decimal(12,2), shout varchar(20), origin varchar(9))")
		p.Exec(p.mapping("t", "@exclude_columns = 'card'", `@row_filter = 'state <> "draft"'`) + `; EXEC sp_cdc_add_derived_column 'S', 't', 'twice', 'price * 2';
			EXEC sp_cdc_map_column 'S', 't', 'shout', '%UPPER(name)'; EXEC sp_cdc_map_column 'S', 't', 'origin', '"shop"'; ` + start)
		p.dst.Expect(allOfT, "2|5.00|B|shop")
		p.src.Exec("UPDATE t SET state = 3 - state", "ALTER TABLE t RENAME COLUMN price TO cost", "INSERT INTO t VALUES (18446744073709551615, 'sent', -0.01, '', '')")
		p.Exec(wait)
		p.dst.Expect(allOfT, "1|2.50|É|shop", "18446744073709551615|-0.02||shop")
		p.copies(1)
		p.src.Exec("SET binlog_row_image = MINIMAL; UPDATE t SET state = 'sent' WHERE id = 2; SET binlog_row_image = FULL")
		p.Refuses(wait, 50013, "before image")
		p.Exec("EXEC sp_cdc_flag_for_refresh 'S', 't'; " + start)
		p.dst.Expect("SELECT twice FROM t WHERE id = 2", "5.00")

		p.src.Exec("CREATE TABLE d (id int PRIMARY KEY, day date NOT NULL)", "INSERT INTO d VALUES (1, '0000-00-00'), (2, '2024-00-15'), (3, '2024-01-15')")
		p.Exec("CREATE DATABASE here; EXEC sp_cdc_add_subscription 'H', 'src', 'here'; EXEC sp_cdc_map_table 'H', 'd'; EXEC sp_cdc_start_mirror 'H'")
		p.Refuses("EXEC sp_cdc_wait 'H'", 50017, "id = 1", "sp_cdc_map_column")
		p.Exec(`EXEC sp_cdc_map_column 'H', 'd', 'day', '%IF(id < 3, DATE "1970-01-01", day)'; EXEC sp_cdc_start_mirror 'H'; EXEC sp_cdc_wait 'H'`)
		p.Expect("SELECT day FROM here.d ORDER BY id", "1970-01-01", "1970-01-01", "2024-01-15")
	})
}

func TestConflictRules(t *testing.T) {
	onEach(t, func(p *pair) {
		rules := map[string][2]string{
			"s": {"'source_wins'", "1=20 2=20 4=20 6=20 7=20tie"}, "t": {"'target_wins', 'v'", "1=20 2=30 3=9 6=20 7=20"},
			"l": {"'largest_wins', @compare_column = 'v'", "1=20 2=30 4=20 6=20 7=20"}, "m": {"'smallest_wins', @compare_column = 'v'", "1=20 2=20 3=9 6=10x 7=20"},
		}
		onAll := func(exec func(...string), sql string) {
			for table := range rules {
				exec(strings.ReplaceAll(sql, "@", table))
			}
		}
		onAll(p.src.Exec, `CREATE TABLE @ (id int PRIMARY KEY, v int, note text, f float DEFAULT 0.1, b bit(9) DEFAULT 257, j json DEFAULT ('{"a": 1.0}'));
			INSERT INTO @ (id, v) VALUES (1, 10), (2, 10), (3, 10), (4, 10), (5, 10), (6, 10)`)
		for table, rule := range rules {
			p.Exec(p.mapping(table) + "; EXEC sp_cdc_set_conflict_rule 'S', '" + table + "', " + rule[0])
		}
		p.Exec(start)
		onAll(p.dst.Exec, `UPDATE @ SET v = 30 WHERE id = 2; UPDATE @ SET v = 9 WHERE id = 3; DELETE FROM @ WHERE id IN (4, 5);
			UPDATE @ SET note = 'x' WHERE id = 6; INSERT INTO @ (id, v) VALUES (7, 20)`)
		onAll(p.src.Exec, "UPDATE @ SET v = 20 WHERE id IN (1, 2, 4, 6); DELETE FROM @ WHERE id IN (3, 5); INSERT INTO @ (id, v, note) VALUES (7, 20, 'tie')")
		p.Exec(wait)
		for table, rule := range rules {
			p.dst.Expect("SELECT GROUP_CONCAT(id, '=', v, IFNULL(note, '') ORDER BY id SEPARATOR ' ') FROM "+table, rule[1])
		}
		p.Expect("SELECT rule, COUNT(*) FROM sys.cdc_conflicts GROUP BY rule ORDER BY 1", "largest_wins|6", "smallest_wins|6", "source_wins|6", "target_wins|5")
	})
}

func TestReassignAndRefresh(t *testing.T) {
	onEach(t, func(p *pair) {
		p.src.Exec("CREATE TABLE t (id int PRIMARY KEY, a text, b text)", "INSERT INTO t VALUES (1, 'a', 'b')", "CREATE TABLE u (id int PRIMARY KEY)", "INSERT INTO u VALUES (1)")
		p.dst.Exec("CREATE TABLE u (id int PRIMARY KEY)", "CREATE TABLE t (id int PRIMARY KEY, a text, FOREIGN KEY (id) REFERENCES u (id) ON DELETE CASCADE)")
		p.Exec(p.mapping("t") + "; " + p.mapping("u") + "; EXEC sp_cdc_set_refresh_order 'S', 1, 't u'")
		p.Refuses("EXEC sp_cdc_start_mirror 'S'", 50001, ".u")
		p.Exec("EXEC sp_cdc_set_refresh_order 'S', 1, 'u t'; " + start)
		p.dst.Exec("ALTER TABLE t DROP a, ADD B text")
		p.src.Exec("INSERT INTO t VALUES (2, 'a', 'b')", "DELETE FROM u") // the target's own cascade must not fire
		p.Refuses(wait, 50014, "column a", "sp_cdc_reassign_table")
		rig.Run(p.t, p.millrace.Command("dmreassigntable", "-s", "S", "-t", p.src.Name+".t")) // database.table
		p.Exec(start)
		p.dst.Expect(allOfT, "1|NULL", "2|b")

		p.dst.Exec("DELETE FROM t WHERE id = 2")
		p.src.Exec("UPDATE t SET b = 'c'")
		p.Refuses(wait, 50017, "(id)=(2)")
		p.Exec("EXEC sp_cdc_reassign_table 'S', 't', @mapping_type = 'adaptive_apply'; " + start)
		p.same("SELECT id, b FROM t ORDER BY id")
		p.copies(2)

		p.Exec("EXEC sp_cdc_park_table 'S', 't'")
		p.src.Exec("INSERT INTO t VALUES (3, 'a', 'missed')")
		p.Exec("EXEC sp_cdc_mark_capture_point 'S', 't'")
		p.src.Exec("INSERT INTO t VALUES (4, 'a', 'sent')")
		p.Exec(wait)
		p.dst.Expect("SELECT id FROM t ORDER BY id", "1", "2", "4")
		p.Exec("EXEC sp_cdc_end_replication 'S'; EXEC sp_cdc_flag_for_refresh 'S', 't'; EXEC sp_cdc_refresh 'S'")
		p.dst.Expect("SELECT id FROM t ORDER BY id", "1", "2", "3", "4")
	})
}

func TestAdaptiveApplyReplacesNoOtherRow(t *testing.T) {
	onEach(t, func(p *pair) {
		p.src.Exec(createT)
		p.dst.Exec("CREATE TABLE t (id int PRIMARY KEY, v int UNIQUE)")
		p.Exec(p.mapping("t", "'adaptive_apply'") + "; " + start)
		p.dst.Exec("INSERT INTO t VALUES (9, 1)")
		p.src.Exec("INSERT INTO t VALUES (1, 1), (2, 2), (3, 3), (4, 4), (5, 5)")
		p.Refuses(wait, 50017, "(id)=(1)", "Duplicate")
		p.dst.Expect(allOfT, "9|1")
	})
}
