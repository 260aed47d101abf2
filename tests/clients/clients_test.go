// Package clients_test runs stock clients. What one learns from Millrace must be what it learns from a real server.
package clients_test

import (
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"millrace/tests/rig"
)

// shop is testdata/shop.sql in the schema dbo, on both servers.
type shop struct {
	t        *testing.T
	millrace *rig.Millrace
	postgres *rig.Database
}

func newShop(t *testing.T) shop {
	t.Parallel()
	tables := read(t, "testdata/shop.sql")
	s := shop{t, rig.StartMillrace(t), rig.SharedPostgres(t).NewDatabase(t, "LOCALE 'C.UTF-8'")}
	s.millrace.Exec("CREATE DATABASE shop; USE shop; " + tables)
	s.postgres.Super.Exec("ALTER DATABASE " + s.postgres.Name + " SET search_path = dbo")
	s.postgres.Exec("CREATE SCHEMA dbo; SET search_path = dbo; " + tables)
	return s
}

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// capture gives Millrace's shop a change table with one row.
func (s shop) capture() {
	s.millrace.Exec("EXEC sys.sp_cdc_enable_db; EXEC sys.sp_cdc_enable_table 'dbo', 'orders', @role_name = NULL")
	s.millrace.Exec("INSERT INTO orders (id, customer, price) VALUES (6, 1, 2.50)")
	s.millrace.Await("SELECT count(*) FROM cdc.dbo_orders_CT", "1")
}

// same runs a client against each server, and returns what it printed.
func (s shop) same(client func(url string) *exec.Cmd) string {
	s.t.Helper()
	got := rig.Run(s.t, client(s.millrace.URL("shop")))
	want := strings.NewReplacer(s.postgres.Owner, "dbo", s.postgres.Name, "shop").Replace(rig.Run(s.t, client(s.postgres.OwnerURL())))
	gotLines, wantLines := strings.Split(got, "\n"), strings.Split(want, "\n")
	if got != want {
		s.t.Errorf("the outputs differ\nonly from Millrace:\n%s\nonly from PostgreSQL:\n%s", without(gotLines, wantLines), without(wantLines, gotLines))
	}
	return got
}

func without(lines, others []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) }), "\n")
}

func hasLines(t *testing.T, output string, lines ...string) {
	t.Helper()
	for _, line := range lines {
		if !strings.Contains("\n"+output, "\n"+line) {
			t.Errorf("no line starts with %q in:\n%s", line, output)
		}
	}
}

func psql(t *testing.T, url string, args ...string) *exec.Cmd {
	return rig.ClientCommand(t, "psql", append([]string{url, "-XAq", "-v", "ON_ERROR_STOP=1"}, args...)...)
}

func TestPsql(t *testing.T) {
	s := newShop(t)
	described := s.same(func(url string) *exec.Cmd { return psql(t, url, "-f", "testdata/describe.psql") })
	hasLines(t, described, "dbo|orders|table|dbo", "price|numeric(10,2)|")

	for _, format := range []string{"", "CSV HEADER", "(FORMAT csv, DELIMITER ';', NULL 'none', FORCE_QUOTE (item))"} {
		copied := s.same(func(url string) *exec.Cmd { return psql(t, url, "-c", `\copy orders TO STDOUT `+format) })
		hasLines(t, copied, "1", "5")
	}

	s.capture()
	own := func(command string) string { return rig.Run(t, psql(t, s.millrace.URL("shop"), "-c", command)) }
	hasLines(t, own(`\l`), "master|", "msdb|", "shop|dbo|UTF8")
	hasLines(t, own(`\dn`), "archive|", "cdc|", "dbo|", "sys|")
	hasLines(t, own(`\du`), "admin|Superuser")
	hasLines(t, own(`\dt cdc.*`), "cdc|dbo_orders_CT|table")
	hasLines(t, own(`\dv sys.*`), "sys|cdc_subscriptions|view")
	hasLines(t, own(`\d+ cdc."dbo_orders_CT"`), "__$start_lsn|bytea|", "price|numeric(10,2)|")
	hasLines(t, own(`\df sys.*`), "sys|fn_cdc_get_max_lsn|bytea|", "sys|sp_cdc_add_job|")
}

func TestTheCatalogShowsOnlyWhatALoginMayRead(t *testing.T) {
	s := newShop(t)
	s.capture()
	s.millrace.Exec("CREATE DATABASE secret; CREATE LOGIN clerk WITH PASSWORD = '" + rig.Password + "'; CREATE USER clerk FOR LOGIN clerk")
	const seen = `SELECT string_agg(name, ' ' ORDER BY name) FROM (
		SELECT datname FROM pg_database WHERE datname LIKE 's%' UNION SELECT rolname FROM pg_roles WHERE rolcanlogin
		UNION SELECT relname FROM pg_class WHERE relname IN ('orders', 'dbo_orders_CT', 'orders_by_customer')
		UNION SELECT column_name FROM information_schema.columns WHERE column_name = 'price') s (name)`
	const seenByMySQL = `SELECT group_concat(name ORDER BY name) FROM (
		SELECT schema_name AS name FROM information_schema.schemata WHERE schema_name IN ('secret', 'archive')
		UNION SELECT table_name FROM information_schema.columns WHERE column_name = 'price') s`
	expect := func(postgres, mysql string) {
		t.Helper()
		url := strings.Replace(s.millrace.URL("shop"), "admin", "clerk", 1)
		hasLines(t, rig.Run(t, psql(t, url, "-tc", seen)), postgres+"\n")
		hasLines(t, rig.Run(t, s.mysql(rig.ClientCommand(t, "mariadb"), "clerk", seenByMySQL)), mysql+"\n")
	}
	expect("clerk shop", "NULL")
	s.millrace.Exec("ALTER ROLE db_datareader ADD MEMBER clerk")
	expect("clerk dbo_orders_CT orders orders_by_customer price shop", "archive,big_orders,dbo_orders_CT,orders")
}

func TestEveryTableOfTheCatalogCanBeRead(t *testing.T) {
	s := newShop(t)
	s.capture()
	tables := s.millrace.Query(`SELECT format('%I.%I', table_schema, table_name) FROM information_schema.tables`)
	hasLines(t, strings.Join(tables, "\n"), "pg_catalog.pg_class", "information_schema.columns", "sys.tables", "cdc.change_tables")
	for _, table := range tables {
		s.millrace.Exec("SELECT * FROM " + table)
	}
}

// mysql has a client of MySQL's protocol run statements in shop.
func (s shop) mysql(client *exec.Cmd, login, statements string) *exec.Cmd {
	host, port, _ := net.SplitHostPort(s.millrace.Addr(rig.MySQLProtocol))
	client.Args = append(client.Args, "--no-defaults", "-h", host, "-P", port, "-u", login, "-BN", "-e", statements, "shop")
	client.Env = append(client.Env, "MYSQL_PWD="+rig.Password)
	return client
}

func (s shop) browseWith(client *exec.Cmd) {
	s.capture()
	hasLines(s.t, rig.Run(s.t, s.mysql(client, "admin", `SHOW DATABASES; SHOW FULL TABLES; DESCRIBE orders; SHOW INDEX FROM orders;
		SHOW TABLES FROM cdc; SHOW COLUMNS FROM cdc.dbo_orders_CT; SHOW CREATE TABLE archive.lines; SHOW TABLES FROM sys;
		SELECT table_schema, column_type FROM information_schema.columns WHERE table_schema = 'cdc' AND column_name = 'price';
		CALL sys.sp_cdc_help_jobs(); USE cdc; SELECT 'changed', __$operation, price FROM dbo_orders_CT`)),
		"archive\n", "cdc\n", "sys\n", "big_orders\tVIEW", "price\tdecimal(10,2)\tYES", "orders\t1\torders_by_customer\t2\tplaced",
		"dbo_orders_CT\n", "__$start_lsn\tbinary(10)", "lines\tCREATE TABLE", "cdc_subscriptions\n", "cdc\tdecimal(10,2)", "changed\t2\t2.50")
}

func TestMariaDBClient(t *testing.T) { newShop(t).browseWith(rig.ClientCommand(t, "mariadb")) }
