package mysql

import (
	"fmt"
	"testing"

	"millrace/tests/rig"
)

func TestEveryWriteToTemporalTables(t *testing.T) {
	p, pg := onMariaDB(t), rig.SharedPostgres(t).NewDatabase(t)
	tables := map[string]string{
		"keyed":   "(id int AUTO_INCREMENT PRIMARY KEY, v int, w int WITHOUT SYSTEM VERSIONING) WITH SYSTEM VERSIONING",
		"keyless": "(id int, v int, w int) WITH SYSTEM VERSIONING",
		"parted":  "(id int PRIMARY KEY, v int, w int) WITH SYSTEM VERSIONING PARTITION BY SYSTEM_TIME (PARTITION past HISTORY, PARTITION present CURRENT)",
	}
	p.attach("pg", pg.SuperURL())
	p.Exec("EXEC sp_cdc_add_subscription 'P', 'src', 'pg'")
	for table, definition := range tables {
		p.src.Exec("CREATE TABLE "+table+" "+definition, "INSERT INTO "+table+" VALUES (1, 1, 1), (2, 2, 2), (3, 3, 3)", "UPDATE "+table+" SET v = 0 WHERE id = 3")
		p.Exec(p.mapping(table, "@history_table = '"+table+"_past'") + fmt.Sprintf("; EXEC sp_cdc_map_table 'P', '%s', @history_table = '%[1]s_past'", table))
	}
	p.src.Exec("CREATE TABLE leases (id int, v int, s date, e date, PERIOD FOR valid (s, e), PRIMARY KEY (id, valid WITHOUT OVERLAPS))",
		"INSERT INTO leases VALUES (1, 1, '2020-01-01', '2030-01-01')")
	p.mirror("leases")
	p.Exec("EXEC sp_cdc_start_mirror 'P'; EXEC sp_cdc_wait 'P'")
	p.src.Exec("UPDATE leases FOR PORTION OF valid FROM '2022-01-01' TO '2023-01-01' SET v = 2", "DELETE FROM leases FOR PORTION OF valid FROM '2025-01-01' TO '2026-01-01'")
	p.same("SELECT * FROM leases ORDER BY s")

	everywhere := func(statements string) {
		t.Helper()
		for table := range tables {
			p.src.Exec(fmt.Sprintf(statements, table))
			p.Exec(wait + "; EXEC sp_cdc_wait 'P'")
			for ours, theirs := range map[string]string{table: table, table + "_past": table + " FOR SYSTEM_TIME ALL WHERE row_end <= NOW(6)"} {
				want := p.src.Query("SELECT id, v, w FROM " + theirs + " ORDER BY 1, 2, 3")
				p.dst.Expect("SELECT id, v, w FROM "+ours+" ORDER BY 1, 2, 3", want...)
				pg.Super.Expect("SELECT id, v, w FROM "+ours+" ORDER BY 1, 2, 3", want...)
			}
		}
	}
	everywhere(`REPLACE INTO %s VALUES (1, 5, 5); INSERT INTO %[1]s VALUES (2, 6, 6) ON DUPLICATE KEY UPDATE v = 7; UPDATE %[1]s SET w = 8; UPDATE %[1]s SET v = v;
		BEGIN; INSERT INTO %[1]s VALUES (4, 4, 4); UPDATE %[1]s SET id = 9 WHERE id = 4; DELETE FROM %[1]s WHERE id = 9; COMMIT;
		UPDATE %[1]s a JOIN %[1]s b USING (id) SET a.v = 9 WHERE id = 3; DELETE FROM %[1]s WHERE id = 2`)
	everywhere("SET system_versioning_alter_history = KEEP; ALTER TABLE %s ADD n int DEFAULT 3; UPDATE %[1]s SET v = 10")
	p.dst.Expect("SELECT DISTINCT n FROM keyed_past", "3")
	everywhere("DELETE HISTORY FROM %s; DELETE FROM %[1]s WHERE id = 1")
	p.copies(7)
	everywhere("SET binlog_row_image = MINIMAL; UPDATE %s SET v = 11; DELETE FROM %[1]s WHERE id = 3; SET binlog_row_image = FULL")
	p.src.Exec("ALTER TABLE parted TRUNCATE PARTITION past")
	everywhere("INSERT INTO %s (id) VALUES (12)")

	p.src.Exec("CREATE TABLE by_id (id int, s bigint unsigned AS ROW START, e bigint unsigned AS ROW END, PERIOD FOR SYSTEM_TIME (s, e)) WITH SYSTEM VERSIONING")
	p.Refuses(p.mapping("by_id"), 50013, "transaction id")
	p.src.Exec("ALTER TABLE keyed DROP SYSTEM VERSIONING")
	p.Refuses(wait, 50016, "keyed")
}
