package sql_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"millrace/tests/rig"
)

func addDatastore(name, url string) string {
	return fmt.Sprintf("EXEC sp_cdc_add_datastore '%s', '%s';", name, url)
}

// These are the mistakes that mistakes.sql cannot make, since they need a MariaDB or a server of their own.
func TestMistakesWithServers(t *testing.T) {
	t.Parallel()
	maria := rig.StartMySQL(t, rig.MariaDB, "--skip-log-bin", "--binlog-format=MIXED")
	my, pg, m := maria.NewDatabase(t), rig.SharedPostgres(t).NewDatabase(t), rig.StartMillrace(t)
	m.Exec(addDatastore("pg", pg.SourceURL()) + addDatastore("my_source", my.SourceURL()) + addDatastore("my_target", my.TargetURL()))

	// The port of another kind of server.
	for _, mode := range []string{"prefer", "disable"} {
		m.Refuses(addDatastore("x", "postgres://millrace@"+maria.Addr()+"/shop?sslmode="+mode), 50011, "what answers there is not PostgreSQL")
	}

	// Every missing setting is named at once, and the check has the statement for each, met or not.
	my.Exec("CREATE TABLE t (id int PRIMARY KEY, n int CHECK (n > 0))")
	m.Exec("EXEC sp_cdc_add_subscription 'MOVE', 'my_source', 'pg'")
	m.Refuses("EXEC sp_cdc_map_table 'MOVE', 't'", 50013, "log_bin is OFF; binlog_format is 'MIXED'", "sp_cdc_check_datastore", "On the source, put log_bin under")
	cured := map[string]bool{}
	for _, row := range m.Query("EXEC sp_cdc_check_datastore 'my_source'") {
		cells := strings.Split(row, "|")
		met, cure := cells[2], cells[4]
		if cure != "" {
			cured[met] = true
		} else if met == "0" {
			t.Errorf("the check gave no cure in %s", row)
		}
	}
	if !cured["0"] || !cured["1"] {
		t.Errorf("the check has cures only where met is %v", cured)
	}

	// A row that the target's check refuses is not taken for drift, and a duplicate is.
	pg.Exec("CREATE TABLE t (id int PRIMARY KEY, n int)")
	const startAndWait = "EXEC sp_cdc_start_mirror 'BACK'; EXEC sp_cdc_wait 'BACK'"
	m.Exec("EXEC sp_cdc_add_subscription 'BACK', 'pg', 'my_target'; EXEC sp_cdc_map_table 'BACK', 't';" + startAndWait)
	my.Exec("INSERT INTO t VALUES (1, 1)")
	pg.Exec("INSERT INTO t VALUES (1, 1)", "INSERT INTO t VALUES (2, -1)")
	m.Refuses("EXEC sp_cdc_wait 'BACK'", 50017, "(id)=(1)", "@repair = 1")
	my.Exec("DELETE FROM t")
	m.Refuses(startAndWait, 50017, "(id)=(2)", "Make the target take the row")

	maria.Crash(t)
	m.Refuses(addDatastore("x", my.SourceURL()), 50011, "connection refused", "Check that the server is running")
	m.Refuses(addDatastore("x", "postgres://millrace@"+maria.Addr()+"/shop"), 50011, "connection refused", "Check that the server is running")
}

func TestACutoverUnderWritesIsNotCalledReady(t *testing.T) {
	t.Parallel()
	server, m := rig.SharedPostgres(t), rig.StartMillrace(t)
	source, target := server.NewDatabase(t), server.NewDatabase(t)
	source.Exec("CREATE TABLE t (id int PRIMARY KEY, n int); CREATE INDEX ON t (n)")
	proxy := server.NewProxy(t)
	m.Exec(addDatastore("shop", source.SourceURL()) + addDatastore("reports", proxy.Route(target.TargetURL())) +
		"EXEC sp_cdc_add_subscription 'MOVE', 'shop', 'reports'; EXEC sp_cdc_map_table 'MOVE', 't'; EXEC sp_cdc_start_mirror 'MOVE'; EXEC sp_cdc_wait 'MOVE'")

	const cutover = "DECLARE @rc int; EXEC @rc = sp_cdc_cutover 'MOVE'; SELECT @rc"
	hold, client, done := proxy.HoldReply("CREATE INDEX"), m.Connect(rig.PostgresProtocol), make(chan error, 1)
	var late rig.Result
	go func() {
		var err error
		late, err = client.Try(cutover)
		done <- err
	}()
	hold.Await()
	source.Exec("INSERT INTO t VALUES (1, 1)")
	proxy.Resume()
	err := <-done
	got, err := outputOf(late, err)
	if err != nil || !satisfies(got, []string{"NOTICE: The target is not ready...", "changes|MOVE|...", "1"}) ||
		slices.ContainsFunc(late.Notices, func(n string) bool { return strings.Contains(n, "sp_cdc_drop_subscription") }) {
		t.Fatalf("got %+v, and the error %v", late, err)
	}
	m.Expect("EXEC sp_cdc_start_mirror 'MOVE';"+cutover, "0")
	rig.ExpectSame(source, target)
}
