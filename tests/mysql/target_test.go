package mysql

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"millrace/tests/rig"
)

func TestMappingTypesAndDerivedColumns(t *testing.T) {
	onEach(t, func(p *pair) {
		types := map[string]string{"a": "adaptive_apply", "l": "live_audit", "s": "soft_delete", "t": "standard"}
		for table, mappingType := range types {
			p.src.Exec("CREATE TABLE "+table+" (id int AUTO_INCREMENT PRIMARY KEY, v int)", "INSERT INTO "+table+" VALUES (1, 1), (2, 2)")
			if table == "t" {
				p.dst.Exec("CREATE TABLE t (id bigint PRIMARY KEY, v int, twice bigint)")
			}
			p.Exec(p.mapping(table, "'"+mappingType+"'"))
		}
		p.Exec("EXEC sp_cdc_add_derived_column 'S', 't', 'twice', 'v * 2'; " + start)
		p.dst.Exec("DELETE FROM a WHERE id = 1")
		for table := range types {
			p.src.Exec("UPDATE "+table+" SET v = 5 WHERE id = 1", "DELETE FROM "+table+" WHERE id = 2")
		}
		p.same("SELECT * FROM a")
		p.dst.Expect("SELECT id, v, audtype FROM l WHERE audtype IN ('UP', 'DL') ORDER BY id", "1|5|UP", "2|2|DL")
		p.dst.Expect("SELECT * FROM s ORDER BY id", "1|5|0", "2|2|1")
		p.dst.Expect(allOfT, "1|5|10")
		p.src.Exec("TRUNCATE s")
		p.Exec(wait)
		p.dst.Expect("SELECT is_deleted FROM s", "1", "1")
	})
}

func TestTargetsThatWouldChangeRows(t *testing.T) {
	onEach(t, func(p *pair) {
		const columns = "CREATE TABLE t (id int PRIMARY KEY, v varchar(9), at datetime(6))"
		p.src.Exec(columns, "CREATE TABLE k (s varchar(9))", "INSERT INTO k VALUES ('a'), ('A'), ('a '), ('A'), (NULL)")
		for cause, definition := range map[string]string{
			"ENGINE = InnoDB": columns + " ENGINE = MyISAM",
			"DROP TRIGGER":    columns + "; CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW SET NEW.v = ''",
			"datetime(6)":     "CREATE TABLE t (id int PRIMARY KEY, v varchar(9), at datetime)",
		} {
			p.dst.Exec(definition)
			p.Refuses(p.mapping("t"), 50014, cause)
			p.dst.Exec("DROP TABLE t")
		}
		p.dst.Exec("CREATE TABLE t (id int PRIMARY KEY, v varchar(2), at datetime(6))")
		p.mirror("t", "k")
		p.src.Exec("DELETE FROM k WHERE HEX(s) = '41' LIMIT 1", "DELETE FROM k WHERE s IS NULL OR HEX(s) = '6120'")
		p.same("SELECT HEX(s) FROM k ORDER BY 1")
		p.src.Exec("INSERT INTO t VALUES (1, 'ab', NULL), (2, 'abc', NULL)")
		p.Refuses(wait, 50017, "(id)=(2)", "'v'")
		p.dst.Expect(allOfT)
	})
}

func TestSystemVersionedTables(t *testing.T) {
	t.Parallel()
	server := rig.SharedMySQL(t, rig.MariaDB)
	p := newPair(t, server, server)
	p.src.Exec(createT+" WITH SYSTEM VERSIONING", "INSERT INTO t VALUES (1, 1), (2, 2)", "UPDATE t SET v = 0",
		`CREATE TABLE u (id int PRIMARY KEY, v int, s timestamp(6) AS ROW START, e timestamp(6) AS ROW END, PERIOD FOR SYSTEM_TIME (s, e)) WITH SYSTEM VERSIONING`)
	p.Exec("USE src; EXEC sp_cdc_enable_db; EXEC sp_cdc_enable_table '" + p.src.Name + "', 't', @role_name = NULL, @capture_instance = 't'")
	p.Exec(p.mapping("t", "@history_table = 't_past'") + "; " + p.mapping("u", "@history_table = 'u_past'") + "; " + start)
	sameHistory := func() {
		t.Helper()
		p.Exec(wait)
		p.dst.Expect("SELECT * FROM t_past ORDER BY id, row_end", p.src.Query("SELECT *, row_start, row_end FROM t FOR SYSTEM_TIME ALL WHERE row_end <= NOW(6) ORDER BY id, row_end")...)
		p.dst.Expect("SELECT * FROM u_past ORDER BY id, e", p.src.Query("SELECT * FROM u FOR SYSTEM_TIME ALL WHERE e <= NOW(6) ORDER BY id, e")...)
	}
	sameHistory()
	p.dst.Expect(`SELECT COLUMN_NAME FROM information_schema.KEY_COLUMN_USAGE WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = 't_past' ORDER BY ORDINAL_POSITION`, "id", "row_end")
	p.restart()
	p.src.Exec("DELETE HISTORY FROM t", "UPDATE t SET v = 3 WHERE id = 1", "DELETE FROM t WHERE id = 2",
		"INSERT INTO u (id, v) VALUES (1, 1), (2, 2)", "UPDATE u SET v = 3", "DELETE FROM u WHERE id = 1")
	p.same(allOfT, "SELECT * FROM u")
	sameHistory()
	p.dst.Expect("SELECT id, v FROM t_past ORDER BY id", "1|0", "2|0")
	p.copies(4)
	p.Exec("USE src; EXEC sp_cdc_scan")
	p.Expect("SELECT __$operation, id, v FROM cdc.t_CT ORDER BY __$start_lsn, __$operation", "3|1|0", "4|1|3", "1|2|0")
}

func TestOddNamesAndHandedOverKeys(t *testing.T) {
	onEach(t, func(p *pair) {
		const create, table = "CREATE TABLE `o'; ``d\\` (`a.b` int PRIMARY KEY, `Order ``é` varchar(9) UNIQUE)", "`o'; ``d\\`"
		p.src.Exec(create, "INSERT INTO "+table+" VALUES (1, 'a'), (2, 'b')")
		p.dst.Exec(create)
		p.Exec("EXEC sp_cdc_map_table 'S', '" + p.src.Name + ".*', '" + p.dst.Name + ".*'; " + start)
		p.src.Exec(strings.ReplaceAll("BEGIN; UPDATE T SET `Order ``é` = 'x' WHERE `a.b` = 1; UPDATE T SET `Order ``é` = 'a' WHERE `a.b` = 2; "+
			"UPDATE T SET `Order ``é` = 'b', `a.b` = 3 WHERE `a.b` = 1; COMMIT; ALTER TABLE T RENAME COLUMN `a.b` TO `c'd`", " T ", " "+table+" "),
			createT, "INSERT INTO t VALUES (1, 1), (2, 2), (3, 3), (4, 4), (5, 5)")
		p.same("SELECT * FROM "+table+" ORDER BY `c'd`", allOfT)
		p.copies(2)
		p.dst.Exec("DELETE FROM t WHERE id = 4")
		p.src.Exec("UPDATE t SET v = 0")
		p.Refuses(wait, 50017, "(id)=(4)", "no such row")
	})
}

func TestPrerequisitesAndLogins(t *testing.T) {
	onEach(t, func(p *pair) {
		found := strings.Join(p.Query("EXEC sp_cdc_check_datastore 'src'"), "\n")
		if want := "GRANT INSERT, UPDATE, DELETE, CREATE, ALTER, DROP, TRIGGER ON `" + p.src.Name + "`.* TO"; !strings.Contains(found, want) {
			p.t.Fatalf("want %s in:\n%s", want, found)
		}
		add := "EXEC sp_cdc_add_datastore 'other', '%s'"
		p.Refuses(fmt.Sprintf(add, strings.Replace(p.src.SourceURL(), rig.Password, "wrong", 1)), 50012, "refused the login")
		p.Refuses(fmt.Sprintf(add, p.src.SourceURL()+"?tls=true"), 50001, "sslmode")
		file := filepath.Join(p.t.TempDir(), "password")
		if err := os.WriteFile(file, []byte(rig.Password+"\n"), 0o600); err != nil {
			p.t.Fatal(err)
		}
		p.attach("other", strings.Replace(p.src.SourceURL(), ":"+rig.Password, "", 1)+"?password_file="+file)
		if shown := strings.Join(p.Query("SELECT kind, url FROM sys.cdc_datastores"), "\n"); strings.Count(shown, "mysql|mysql://") != 3 || strings.Contains(shown, rig.Password) {
			p.t.Fatalf("the datastores are:\n%s", shown)
		}
	})
}

func TestSchemaChangesBetweenUnlikeEngines(t *testing.T) {
	onEach(t, func(p *pair) {
		pg := rig.SharedPostgres(p.t).NewDatabase(p.t)
		p.attach("pg", pg.SuperURL())
		p.src.Exec("CREATE TABLE t (id int PRIMARY KEY, v int, b bit(9), j json, g point)", `INSERT INTO t VALUES (1, 1, 257, '{"a": 1}', POINT(1, 2))`)
		p.Exec("CREATE DATABASE here; USE src; EXEC sp_cdc_enable_db; EXEC sp_cdc_enable_table '" + p.src.Name + "', 't', @role_name = NULL, @capture_instance = 't'")
		for _, hop := range [][2]string{{"src", "here"}, {"src", "pg"}, {"pg", "dst"}} {
			p.subscribe(hop[0], hop[1], "t")
		}
		const alter = "ALTER TABLE t CHANGE v w bigint, ADD s text, ADD n varchar(5) NOT NULL DEFAULT 'new'"
		p.src.Exec(alter, "INSERT INTO t (id, w, b, s) VALUES (2, 5000000000, 1, 's')")
		p.Exec("EXEC sp_cdc_wait 'here'; EXEC sp_cdc_wait 'pg'; EXEC sp_cdc_wait 'dst'; EXEC sp_cdc_scan")
		const query = "SELECT id, w, b + 0, j, s, n FROM %s ORDER BY id"
		want := p.src.Query(fmt.Sprintf(query, "t"))
		p.Expect(fmt.Sprintf(query, "here.t"), want...)
		p.dst.Expect(fmt.Sprintf(query, "t"), want...)
		p.Expect("SELECT ddl_command FROM cdc.ddl_history", alter)
		p.Expect("SELECT id, w FROM cdc.t_CT", "2|5000000000")
	})
}
