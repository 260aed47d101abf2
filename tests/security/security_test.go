// Package security tests logins, users and roles on the real server, through both protocols.
package security

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"millrace/tests/rig"
)

const password = "correct horse=battery"

// server has the embedded database shop, with a row in dbo.orders. Its own client is admin's, in shop.
type server struct {
	*rig.Millrace
	protocol rig.Protocol
	t        *testing.T
}

func onBothProtocols(t *testing.T, test func(t *testing.T, s server)) {
	t.Parallel()
	for _, protocol := range []rig.Protocol{rig.PostgresProtocol, rig.MySQLProtocol} {
		t.Run(string(protocol), func(t *testing.T) {
			s := server{rig.StartMillrace(t), protocol, t}
			s.Client = s.Connect(protocol)
			s.Exec("CREATE DATABASE shop; USE shop")
			s.Exec("CREATE TABLE orders (id int PRIMARY KEY, item varchar(20)); INSERT INTO orders VALUES (1, 'rye')")
			test(t, s)
		})
	}
}

// user makes a login with a user in shop and the given roles, and connects it there.
func (s server) user(name string, roles ...string) *client {
	s.Exec(fmt.Sprintf("CREATE LOGIN %s WITH PASSWORD = '%s'; CREATE USER %[1]s FOR LOGIN %[1]s", name, password))
	for _, role := range roles {
		s.Exec(fmt.Sprintf("ALTER ROLE %s ADD MEMBER %s", role, name))
	}
	return s.connect(name, password, "shop")
}

func (s server) turnsAway(t *testing.T, login, password, database, mention string) {
	t.Helper()
	if _, err := s.dial(login, password, database); err == nil || !strings.Contains(err.Error(), mention) {
		t.Fatalf("%s connected to %s with the error %v", login, database, err)
	}
}

func TestFixedRoles(t *testing.T) {
	onBothProtocols(t, func(_ *testing.T, s server) {
		s.Exec("CREATE VIEW items AS SELECT item FROM orders")
		guest, reader, writer, owner := s.user("guest"), s.user("reader", "db_datareader"), s.user("writer", "db_datawriter"), s.user("boss", "db_owner")
		for _, read := range []string{
			"SELECT item FROM orders", "SELECT item FROM items", "SELECT (SELECT max(item) FROM shop.dbo.orders)",
			"WITH o AS (SELECT item FROM orders) SELECT * FROM o", "DECLARE @v varchar(20) = (SELECT item FROM orders); SELECT @v",
		} {
			guest.Refuses(read, 229, "db_datareader")
			writer.Refuses(read, 229)
			reader.Expect(read, "rye")
		}
		for _, write := range []string{"INSERT INTO orders VALUES (2, 'oat')", "UPDATE orders SET item = 'bran' WHERE id = 2", "DELETE FROM orders WHERE id = 2"} {
			reader.Refuses(write, 229, "db_datawriter")
			writer.Exec(write)
		}
		writer.Refuses("INSERT INTO orders SELECT id + 1, item FROM items JOIN orders USING (item)", 229)
		for _, define := range []string{
			"CREATE TABLE t (id int PRIMARY KEY, n int)", "CREATE INDEX i ON t (n)", "ALTER TABLE t ADD COLUMN m int", "TRUNCATE TABLE t",
			"CREATE VIEW v AS SELECT 1 AS one", "DROP VIEW v", "DROP TABLE t", "CREATE SCHEMA sales", "DROP SCHEMA sales",
		} {
			writer.Refuses(define, 262, "db_owner")
			owner.Exec(define)
		}
		for _, serverWide := range []string{
			"CREATE DATABASE mine", "DROP DATABASE shop", "EXEC sp_renamedb 'shop', 'mine'", "SELECT * FROM sys.cdc_datastores",
			"EXEC sp_cdc_drop_datastore 'shop'", "EXEC sp_cdc_backup 'mine'", "EXEC sp_cdc_check_datastore 'shop'",
			"EXEC sp_cdc_add_datastore 'mine', ''", "EXEC sp_cdc_change_datastore 'shop', ''",
		} {
			owner.Refuses(serverWide, 229, "sysadmin")
		}
		owner.Refuses("EXEC sp_cdc_enable_db", 22902)
		owner.Refuses("ALTER SERVER ROLE sysadmin ADD MEMBER boss", 15247)
		writer.Refuses("ALTER ROLE db_owner ADD MEMBER writer", 15247)

		owner.Exec("ALTER ROLE db_datareader DROP MEMBER reader; EXEC sp_addrolemember 'db_datareader', 'guest'")
		reader.Refuses("SELECT item FROM orders", 229)
		guest.Expect("SELECT item FROM orders", "rye")
		guest.Expect("SELECT * FROM sys.database_role_members", "db_datareader|guest")
		guest.Expect("SELECT * FROM sys.server_principals", "guest|0")
		owner.Expect("SELECT name FROM sys.database_principals WHERE type = 'S' ORDER BY name", "boss", "guest", "reader", "writer")
	})
}

func TestADatabaseAdmitsOnlyItsUsers(t *testing.T) {
	onBothProtocols(t, func(t *testing.T, s server) {
		ann := s.user("ann", "db_owner")
		s.Exec("CREATE DATABASE payroll; USE payroll; CREATE TABLE pay (id int PRIMARY KEY); EXEC sp_cdc_enable_db")
		s.Exec("EXEC sp_cdc_enable_table 'dbo', 'pay', @role_name = NULL; USE shop")
		s.Exec("CREATE VIEW salaries AS SELECT id FROM payroll.dbo.pay")
		s.turnsAway(t, "ann", password, "payroll", "no access")
		for _, statement := range []string{
			"USE payroll", "SELECT * FROM payroll.dbo.pay", "INSERT INTO payroll.dbo.pay VALUES (1)", "SELECT * FROM payroll.sys.tables",
			"SELECT * FROM payroll.cdc.dbo_pay_CT", "SELECT * FROM payroll.cdc.change_tables", "SELECT * FROM payroll.sys.database_principals",
			"CREATE TABLE stolen AS SELECT * FROM payroll.dbo.pay", "EXEC payroll.sys.sp_adduser 'ann'", "SELECT * FROM salaries",
		} {
			ann.Refuses(statement, 916, "payroll")
		}
		ann.Expect("SET dialect = 'mysql'; SELECT count(*) FROM information_schema.columns WHERE table_name = 'pay'", "0")
		ann.Expect("SELECT count(*) FROM msdb.dbo.cdc_jobs", "0")
		ann.Expect("SELECT name FROM sys.databases ORDER BY name", "master", "msdb", "shop")
		ann.Expect("USE msdb; USE master; SELECT 1", "1")

		s.Exec("DROP DATABASE payroll; USE master; EXEC sp_renamedb 'shop', 'store'; CREATE DATABASE shop")
		ann.Refuses("USE shop", 916)
		ann.Expect("SELECT item FROM store.dbo.orders", "rye")
	})
}

func TestTheLifeOfALogin(t *testing.T) {
	onBothProtocols(t, func(t *testing.T, s server) {
		const second = "staple's second"
		old := s.user("ann", "db_datareader")
		old.Refuses("ALTER LOGIN admin WITH PASSWORD = 'mine'", 15151)
		old.Exec("ALTER LOGIN ann WITH PASSWORD = " + rig.Literal(second))
		s.turnsAway(t, "ann", password, "shop", "password")
		s.Restart()
		s.Exec("USE shop")
		old = s.connect("ANN", second, "shop")
		old.Expect("SELECT item FROM orders", "rye")

		s.Exec("ALTER ROLE db_datawriter ADD MEMBER ann")
		old.Exec("BEGIN; DELETE FROM orders")
		s.Exec("DROP LOGIN ann")
		old.Refuses("COMMIT", 229, "no longer exists")
		s.Expect("SELECT item FROM orders", "rye")
		old.Refuses("SELECT item FROM orders", 229, "no longer exists")
		s.turnsAway(t, "ann", second, "master", "password")
		s.Exec("CREATE LOGIN ann WITH PASSWORD = " + rig.Literal(password))
		s.turnsAway(t, "ann", password, "shop", "no access")
		s.Exec("ALTER SERVER ROLE sysadmin ADD MEMBER ann")
		old.Refuses("SELECT item FROM orders", 229, "no longer exists")
		old.Refuses("ALTER LOGIN ann WITH PASSWORD = 'mine'", 229)

		ann := s.connect("ann", password, "shop")
		ann.Exec("ALTER SERVER ROLE sysadmin DROP MEMBER admin")
		s.Refuses("SELECT item FROM orders", 916)
		ann.Refuses("DROP LOGIN ann", 15405, "last sysadmin")
		ann.Refuses("DROP LOGIN instance_owner", 15405)

		said := ann.Refuses("CREATE LOGIN ann WITH PASSWORD = "+rig.Literal(second), 15025) +
			ann.Refuses("CREATE LOGIN bob WITH PASSWORD = staple", 102) +
			strings.Join(ann.Exec("SELECT message FROM sys.cdc_events"), "\n") + s.Log()
		if err := filepath.WalkDir(s.Home, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				var data []byte
				data, err = os.ReadFile(path)
				said += string(data)
			}
			return err
		}); err != nil && !errors.Is(err, fs.ErrNotExist) {
			t.Fatal(err)
		}
		if strings.Contains(said, "staple") || strings.Contains(said, "horse") {
			t.Error("a password is in an error, an event, the log or the instance folder")
		}
	})
}

func TestChangeDataAndGatingRoles(t *testing.T) {
	onBothProtocols(t, func(t *testing.T, s server) {
		owner := s.user("boss", "db_owner")
		s.Exec("EXEC sp_cdc_enable_db")
		owner.Exec("EXEC sp_cdc_enable_table 'dbo', 'orders', 'free', 1, @role_name = NULL")
		owner.Exec("EXEC sp_cdc_enable_table 'dbo', 'orders', 'gated', 1, @role_name = 'auditors'")
		owner.Exec("INSERT INTO orders VALUES (2, 'oat'); ALTER TABLE orders ADD COLUMN note text; EXEC sp_cdc_scan")
		owner.Exec(`CREATE VIEW audit AS SELECT item
			FROM cdc.fn_cdc_get_all_changes_gated(sys.fn_cdc_get_min_lsn('gated'), sys.fn_cdc_get_max_lsn(), 'all')`)
		owner.Refuses("DROP ROLE auditors", 15144, "gated")
		reader, auditor := s.user("reader", "db_datareader"), s.user("auditor", "db_datareader", "auditors")

		for c, readable := range map[*client]string{
			owner: "free gated", auditor: "free gated", reader: "free", s.user("gate", "auditors", "db_datawriter"): "", s.user("guest"): "",
		} {
			instances := strings.Fields(readable)
			c.Expect("SELECT capture_instance FROM cdc.change_tables ORDER BY 1", instances...)
			c.Expect("SELECT count(*) FROM cdc.captured_columns", fmt.Sprint(2*len(instances)))
			c.Expect("SELECT count(*) FROM cdc.index_columns", fmt.Sprint(len(instances)))
			c.Expect("SELECT count(*) FROM cdc.ddl_history", fmt.Sprint(len(instances)))
			c.Expect("SELECT count(*) FROM sys.tables WHERE name LIKE '%CT'", fmt.Sprint(len(instances)))
			if rows := c.Exec("EXEC sp_cdc_help_change_data_capture"); len(rows) != len(instances) {
				t.Errorf("a reader of %q is told of %q", readable, rows)
			}
			for _, instance := range []string{"free", "gated"} {
				expectReads(c, instance, strings.Contains(readable, instance))
			}
		}
		for _, call := range []string{
			"sp_cdc_enable_table 'dbo', 'orders', 'third', @role_name = NULL", "sp_cdc_disable_table 'dbo', 'orders', 'gated'", "sp_cdc_scan",
			"sp_cdc_add_job 'cleanup'", "sp_cdc_drop_job 'cleanup'", "sp_cdc_help_jobs", "sp_cdc_cleanup_change_table 'gated', NULL",
		} {
			auditor.Refuses("EXEC "+call, 22904)
		}
		auditor.Expect("SELECT item FROM audit", "oat")
		reader.Refuses("SELECT item FROM audit", 229)
		owner.Exec("ALTER ROLE auditors DROP MEMBER auditor; ALTER ROLE auditors ADD MEMBER reader")
		expectReads(auditor, "gated", false)
		expectReads(reader, "gated", true)
	})
}

func expectReads(c *client, instance string, allowed bool) {
	c.t.Helper()
	expand := strings.NewReplacer("{i}", instance, "{range}", "sys.fn_cdc_get_min_lsn('"+instance+"'), sys.fn_cdc_get_max_lsn(), 'all'").Replace
	for _, from := range []string{"cdc.{i}_CT", "cdc.fn_cdc_get_all_changes_{i}({range})", "cdc.fn_cdc_get_net_changes_{i}({range})"} {
		if query := expand("SELECT item FROM " + from); allowed {
			c.Expect(query, "oat")
		} else {
			c.Refuses(query, 229)
		}
	}
	facts := expand("SELECT sys.fn_cdc_get_column_ordinal('{i}', 'item') WHERE sys.fn_cdc_get_min_lsn('{i}') <> 0x00000000000000000000")
	if allowed {
		c.Expect(facts, "2")
		c.Exec(expand("EXEC sp_cdc_get_captured_columns '{i}'"))
	} else {
		c.Expect(facts)
		c.Refuses(expand("EXEC sp_cdc_get_captured_columns '{i}'"), 22981)
	}
}

func TestSubscriptionsBelongToOwnersOfBothEnds(t *testing.T) {
	onBothProtocols(t, func(_ *testing.T, s server) {
		both, half := s.user("whole", "db_owner"), s.user("half", "db_owner")
		s.Exec("CREATE DATABASE reports; CREATE DATABASE payroll; USE reports")
		s.Exec("EXEC sp_adduser 'whole', NULL, 'db_owner'; EXEC sp_adduser 'half', NULL, 'db_datareader'")
		s.Exec("EXEC sp_cdc_add_subscription 'MINE', 'payroll', 'reports'; EXEC sp_cdc_drop_subscription 'MINE'")
		s.Exec("EXEC sp_cdc_add_subscription 'THEIRS', 'payroll', 'reports'")

		half.Refuses("EXEC sp_cdc_add_subscription 'MINE', 'shop', 'reports'", 22904, "db_owner")
		both.Exec("EXEC sp_cdc_add_subscription 'MINE', 'shop', 'reports'; EXEC sp_cdc_map_table 'MINE', 'orders'")
		both.Exec("EXEC sp_cdc_add_derived_column 'MINE', 'orders', 'next', 'id + 1'; EXEC sp_cdc_set_conflict_rule 'MINE', 'orders', 'target_wins'")
		both.Exec("EXEC sp_cdc_start_mirror 'MINE'; EXEC sp_cdc_wait 'MINE'")
		both.Exec("INSERT INTO reports.dbo.orders (id, item) VALUES (2, 'oat'); INSERT INTO orders VALUES (2, 'bran'); EXEC sp_cdc_wait 'MINE'")
		half.Expect("SELECT item FROM reports.dbo.orders ORDER BY id", "rye", "oat")
		half.Refuses("EXEC sp_cdc_end_replication 'MINE'", 22904)
		both.Refuses("EXEC sp_cdc_drop_subscription 'THEIRS'", 22904)
		for _, query := range []string{
			"name FROM sys.cdc_subscriptions", "subscription FROM sys.cdc_table_mappings",
			"subscription FROM sys.cdc_column_mappings", "subscription FROM sys.cdc_events",
			"subscription FROM sys.cdc_derived_columns", "subscription FROM sys.cdc_refresh_order", "subscription FROM sys.cdc_conflicts",
		} {
			both.Expect("SELECT DISTINCT "+query, "MINE")
			half.Expect("SELECT DISTINCT " + query)
		}
		both.Expect("SELECT message FROM sys.cdc_events WHERE message LIKE '%payroll%' OR message LIKE 'dropped%'")
	})
}
