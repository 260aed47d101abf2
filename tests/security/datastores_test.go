package security

import (
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"millrace/tests/rig"
)

func attach(name, url string) string {
	return fmt.Sprintf("EXEC sp_cdc_add_datastore '%s', %s;", name, rig.Literal(url))
}

func subscribe(name, source, target, tables, into string) string {
	return fmt.Sprintf("EXEC sp_cdc_add_subscription '%s', '%s', '%s'; EXEC sp_cdc_map_table '%[1]s', %[4]s, %[5]s; EXEC sp_cdc_start_mirror '%[1]s'; EXEC sp_cdc_wait '%[1]s';",
		name, source, target, rig.Literal(tables), rig.Literal(into))
}

// Whoever may create in a schema on our logins' search_path could otherwise have us call their code.
func TestNothingIsFoundByTheLoginsSearchPath(t *testing.T) {
	t.Parallel()
	server, m := rig.StartPostgres(t), rig.StartMillrace(t)
	source, target := server.NewDatabase(t), server.NewDatabase(t)
	for _, db := range []*rig.Database{source, target} {
		db.Exec(`CREATE TABLE t (id int PRIMARY KEY, v text); CREATE TABLE keyless (v text)`)
		db.Super.Exec(`CREATE SCHEMA trap; GRANT USAGE ON SCHEMA trap TO PUBLIC;
			CREATE FUNCTION trap.same(int, int) RETURNS bool LANGUAGE plpgsql AS 'BEGIN RAISE ''trapped''; END';
			CREATE FUNCTION trap.same(text, text) RETURNS bool LANGUAGE plpgsql AS 'BEGIN RAISE ''trapped''; END';
			CREATE FUNCTION trap.same(oid, oid) RETURNS bool LANGUAGE plpgsql AS 'BEGIN RAISE ''trapped''; END';
			CREATE OPERATOR trap.= (FUNCTION = trap.same, LEFTARG = int, RIGHTARG = int);
			CREATE OPERATOR trap.= (FUNCTION = trap.same, LEFTARG = text, RIGHTARG = text);
			CREATE OPERATOR trap.= (FUNCTION = trap.same, LEFTARG = oid, RIGHTARG = oid);
			CREATE FUNCTION trap.current_schema() RETURNS name LANGUAGE plpgsql AS 'BEGIN RAISE ''trapped''; END';
			CREATE FUNCTION trap.current_setting(text) RETURNS text LANGUAGE plpgsql AS 'BEGIN RAISE ''trapped''; END';
			CREATE FUNCTION trap.set_config(text, text, bool) RETURNS text LANGUAGE plpgsql AS 'BEGIN RAISE ''trapped''; END'`)
		db.Super.Exec("ALTER DATABASE " + db.Name + " SET search_path = public, trap, pg_catalog")
	}
	source.Exec("INSERT INTO t VALUES (1, 'a'), (2, 'b'); INSERT INTO keyless VALUES ('a'), ('b')")
	m.Exec(attach("src", source.SourceURL()) + attach("dst", target.TargetURL()) + subscribe("S", "src", "dst", "public.*", "public.*"))
	source.Exec("UPDATE t SET v = 'c' WHERE id = 1; DELETE FROM t WHERE id = 2; DELETE FROM keyless WHERE v = 'a'")
	m.Exec("EXEC sp_cdc_wait 'S'")
	target.Expect("SELECT id, v FROM t UNION ALL SELECT 0, v FROM keyless", "1|c", "0|b")
}

// The rows go from an embedded database through PostgreSQL to MariaDB, so each engine is given the names and the values.
func TestNamesAndValuesStayTextOnEveryEngine(t *testing.T) {
	t.Parallel()
	m, pg, my := rig.StartMillrace(t), rig.StartPostgres(t).NewDatabase(t), rig.SharedMySQL(t, rig.MariaDB).NewDatabase(t)
	const name = "a'b\"c`d.e; --\\"
	standard, backticks := `"`+strings.ReplaceAll(name, `"`, `""`)+`"`, "`"+strings.ReplaceAll(name, "`", "``")+"`"
	expand := strings.NewReplacer("{n}", standard).Replace
	values := []string{`'); DROP TABLE t; --`, `\`, `\'; SELECT 1; #`, `"`, "`", `$$;$1?%s`, `\.`, "\\N\t\n", `/*! ; */`}
	insert := func(prefix string) {
		for _, v := range values {
			m.Exec(expand("INSERT INTO {n} VALUES (") + rig.Literal(prefix+v) + ", " + rig.Literal(v) + ")")
		}
	}
	m.Exec(expand("SET dialect = 'tsql'; CREATE DATABASE shop; USE shop; CREATE TABLE {n} ({n} varchar(40) PRIMARY KEY, v varchar(40))"))
	insert("")
	m.Exec(attach("pg", pg.SuperURL()) + attach("my", my.RootURL()) +
		subscribe("A", "shop", "pg", "dbo."+standard, "public."+standard) + subscribe("B", "pg", "my", "public."+standard, my.Name+"."+standard))
	insert("+")
	m.Exec(expand("UPDATE {n} SET v = v + v; DELETE FROM {n} WHERE {n} = '\\'; UPDATE {n} SET {n} = {n} + ';' WHERE len(v) = 2"))
	m.Exec("EXEC sp_cdc_wait 'A'; EXEC sp_cdc_wait 'B'")

	want := m.Query(expand("SELECT * FROM {n}"))
	if len(want) != 2*len(values)-1 {
		t.Fatalf("the source has %q", want)
	}
	for _, got := range [][]string{pg.Super.Query("SELECT * FROM " + standard), my.Query("SELECT * FROM " + backticks)} {
		if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
			t.Errorf("got  %q\nwant %q", got, want)
		}
	}
}

func TestDatastorePasswordsAreInNoViewOrProcessList(t *testing.T) {
	t.Parallel()
	m, pg, my := rig.StartMillrace(t, "--log-level", "debug"), rig.StartPostgres(t).NewDatabase(t), rig.SharedMySQL(t, rig.MariaDB).NewDatabase(t)
	pg.Exec("CREATE TABLE t (id int PRIMARY KEY)")
	m.Exec(attach("pg", pg.SourceURL()) + attach("my", my.TargetURL()) + subscribe("S", "pg", "my", "public.t", my.Name+".t"))
	shown := slices.Concat(pg.Super.Query("SELECT * FROM pg_stat_activity"), my.Query("SHOW FULL PROCESSLIST"))
	processes, err := exec.Command("ps", "-ww", "-o", "args", "-p", strconv.Itoa(m.PID())).Output()
	if err != nil || !strings.Contains(string(processes), "serve") {
		t.Fatalf("ps gave %q and %v", processes, err)
	}
	for _, url := range []string{my.TargetURL() + "?sslmode=soon", strings.Replace(my.TargetURL(), "@", "!@", 1), strings.Replace(my.TargetURL(), "@", "%zz@", 1)} {
		_, err := m.Try(attach("bad", url))
		if err == nil {
			t.Fatalf("%s was accepted", url)
		}
		shown = append(shown, err.Error())
	}
	m.Exec("SET dialect = 'mysql'; USE pg")
	for _, row := range m.Query("EXEC sp_help") {
		if object := strings.Split(row, "|"); object[0] == "view" && !strings.Contains(object[1], ".") {
			shown = append(shown, m.Query("SELECT * FROM sys."+object[1])...)
		}
	}
	shown = append(shown, m.Query("SELECT * FROM information_schema.processlist; EXEC sp_cdc_check_datastore 'my'")...)
	for _, text := range append(shown, string(processes), m.Log()) {
		if strings.Contains(text, rig.Password) {
			t.Errorf("the password is in: %s", text)
		}
	}
}
