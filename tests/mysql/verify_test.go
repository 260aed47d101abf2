package mysql

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"millrace/tests/rig"
)

// The table is written, truncated and altered all the while, and source and target share a server.
func TestVerifyRaisesNoAlarmWhileTablesChange(t *testing.T) {
	t.Parallel()
	for _, engine := range []string{postgres, embedded, string(rig.MariaDB)} {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			m := rig.StartMillrace(t)
			from, to := newPlace(t, m, engine, "src"), newPlace(t, m, engine, "dst")
			from.query("CREATE TABLE a (id int PRIMARY KEY, v int); CREATE TABLE b (id int, v int)")
			m.Exec(fmt.Sprintf(`EXEC sp_cdc_add_subscription 'S', 'src', 'dst'; EXEC sp_cdc_map_table 'S', '%s.*', '%s.*'; %s`, from.schema, to.schema, start))
			m.Exec("EXEC sp_cdc_end_replication 'S', 'immediate'; EXEC sp_cdc_verify 'S'; " + start) // its bookmark may not be past the first definitions
			checker := m.Connect(rig.MySQLProtocol)
			done := make(chan struct{})
			defer func() { <-done }()
			go func() {
				defer close(done)
				for range 10 {
					result, err := checker.Try("EXEC sp_cdc_verify 'S'")
					if err != nil {
						t.Error(err)
					}
					for _, row := range result.Rows {
						if !strings.HasSuffix(row, "|0|0|0|0") && !strings.HasSuffix(row, "|NULL") {
							t.Errorf("verify gave %s", row)
						}
					}
				}
			}()
			for i := 0; ; i++ {
				select {
				case <-done:
					return
				default:
				}
				table := []string{"a", "b"}[i%2]
				from.query(fmt.Sprintf("INSERT INTO %s (id, v) VALUES (%d, 0); UPDATE %[1]s SET v = v + 1", table, i))
				switch i % 21 {
				case 5:
					from.query("TRUNCATE TABLE " + table)
				case 10:
					from.query("ALTER TABLE a ADD COLUMN extra int")
				case 20:
					from.query("ALTER TABLE a DROP COLUMN extra")
				}
				if i%3 == 0 {
					m.Exec(wait)
				}
			}
		})
	}
}

func TestRepairOfSwappedUniqueValues(t *testing.T) {
	t.Parallel()
	for _, engine := range []string{postgres, embedded, string(rig.MariaDB)} {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			m := rig.StartMillrace(t)
			from, to := newPlace(t, m, engine, "src"), newPlace(t, m, engine, "dst")
			tables := []string{"same", "wider", "soft"}
			for _, table := range tables {
				from.query(fmt.Sprintf("CREATE TABLE %s (id int PRIMARY KEY, u int NOT NULL UNIQUE); INSERT INTO %[1]s VALUES (1, 1), (2, 2), (3, 3), (4, 4), (5, 5)", table))
			}
			to.query(`CREATE TABLE same (id int PRIMARY KEY, u int NOT NULL UNIQUE);
				CREATE TABLE wider (own varchar(9) DEFAULT 'none', id int PRIMARY KEY, u int NOT NULL UNIQUE, twice int GENERATED ALWAYS AS (u * 2) STORED);
				CREATE TABLE child (id int, FOREIGN KEY (id) REFERENCES wider (id) ON DELETE CASCADE)`)
			m.Exec(fmt.Sprintf(`EXEC sp_cdc_add_subscription 'S', 'src', 'dst'; EXEC sp_cdc_map_table 'S', '%s.soft', '%s.soft', @mapping_type = 'soft_delete';
				EXEC sp_cdc_map_table 'S', '%[1]s.*', '%[2]s.*'; %s`, from.schema, to.schema, start))
			to.query(`CREATE UNIQUE INDEX soft_u ON soft (u); INSERT INTO child VALUES (1);
				UPDATE wider SET own = 'mine' WHERE id = 1; UPDATE wider SET own = NULL WHERE id = 2`)
			for _, table := range tables {
				to.query(fmt.Sprintf(`UPDATE %s SET u = 0 WHERE id = 1; UPDATE %[1]s SET u = 1 WHERE id = 2; UPDATE %[1]s SET u = 2 WHERE id = 3;
					UPDATE %[1]s SET u = 3 WHERE id = 1; UPDATE %[1]s SET id = 6, u = 6 WHERE id = 4`, table))
			}
			for _, row := range m.Query("EXEC sp_cdc_verify 'S', @repair = 1") {
				if !strings.HasSuffix(row, "|5|1|1|3|5") {
					t.Errorf("the repair gave %s", row)
				}
			}
			m.ExpectVerified("S")
			got := strings.Join(append(to.query("SELECT own, twice FROM wider ORDER BY id"), to.query("SELECT * FROM child")...), " ")
			if got != "mine|2 NULL|4 none|6 none|8 none|10 1" {
				t.Errorf("the target's own columns and rows are %s", got)
			}
		})
	}
}

func TestRepairOnEveryTarget(t *testing.T) {
	t.Parallel()
	const tables = `CREATE TABLE parent (name varchar(9) PRIMARY KEY, f float);
		CREATE TABLE child (id int PRIMARY KEY, name varchar(9), FOREIGN KEY (name) REFERENCES parent (name) ON DELETE CASCADE);
		CREATE TABLE twins (v varchar(9), f float); CREATE TABLE loose (id int, v varchar(9))`
	for _, engine := range []string{postgres, embedded, string(rig.MariaDB)} {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			m := rig.StartMillrace(t)
			from, to := newPlace(t, m, engine, "src"), newPlace(t, m, engine, "dst")
			from.query(tables + `; INSERT INTO parent VALUES ('a', 0.1), ('b', 0.1); INSERT INTO child VALUES (1, 'b'), (2, 'b');
				INSERT INTO twins VALUES ('a', 0.1), ('A', 0.1), ('a ', 0.1); INSERT INTO loose VALUES (1, 'a'), (2, 'b')`)
			to.query(tables)
			m.Exec(fmt.Sprintf(`EXEC sp_cdc_add_subscription 'S', 'src', 'dst'; EXEC sp_cdc_map_table 'S', '%s.loose', '%s.loose', @key_columns = 'id';
				EXEC sp_cdc_map_table 'S', '%[1]s.*', '%[2]s.*'; %s`, from.schema, to.schema, start))
			to.query(`UPDATE parent SET name = 'A' WHERE name = 'a'; INSERT INTO parent VALUES ('x', 0); UPDATE child SET name = 'x' WHERE id = 2;
				INSERT INTO twins VALUES ('A', 0.1), ('a ', 0.1); INSERT INTO loose VALUES (1, 'A'), (2, 'b'), (NULL, 'c')`)
			m.Exec("EXEC sp_cdc_verify 'S', @repair = 1")
			for _, query := range []string{"SELECT * FROM parent", "SELECT * FROM child", "SELECT * FROM twins", "SELECT * FROM loose"} {
				if got, want := slices.Sorted(slices.Values(to.query(query))), slices.Sorted(slices.Values(from.query(query))); !slices.Equal(got, want) {
					t.Errorf("%s gives %q, and on the source %q", query, got, want)
				}
			}
		})
	}
}
