package mirror_test

import (
	"bufio"
	"cmp"
	"errors"
	"os"
	"regexp"
	"testing"

	"millrace/tests/rig"
)

const (
	cancelled = 50007
	refresh   = `EXEC sys.sp_cdc_refresh 'FINANCE';`
	copies    = `SELECT source_table FROM sys.cdc_events WHERE message LIKE 'copied%' ORDER BY event_id`
)

func TestInterruptedRefreshKeepsItsOrderAndItsFinishedTables(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{})
	p.mapAll(`CREATE TABLE a (v text); CREATE TABLE b AS SELECT 'gate' AS v; CREATE TABLE c (v text)`)
	p.Exec(`EXEC sp_cdc_set_refresh_order 'FINANCE', 1, 'c b a'`)
	gate := p.closeGate("b")
	refreshed := p.Begin(refresh)
	gate.awaitArrival()
	p.Expect(`SELECT state, activity, refresh_percent < 100 FROM sys.cdc_subscriptions`, "REFRESHING|copying public.b|1")
	p.Refuses(start, 50004, "being refreshed")
	p.Refuses(`EXEC sp_cdc_set_refresh_order 'FINANCE', 1, 'a'`, 50004, "while it is running")
	p.Exec(`EXEC sp_cdc_end_replication 'FINANCE', 'immediate'`)
	if err, ok := errors.AsType[*rig.Error](refreshed()); !ok || err.Number != cancelled {
		t.Fatalf("the refresh gave %v", err)
	}
	gate.open()
	p.Restart()
	p.Expect(`SELECT source_table, sequence_number FROM sys.cdc_refresh_order`, "public.c|1", "public.b|2", "public.a|3")
	p.Exec(refresh)
	p.Expect(copies, "public.c", "public.b", "public.a")
	p.Expect(`SELECT count(group_number) FROM sys.cdc_refresh_order`, "0")
	rig.ExpectSame(p.source, p.target)
}

func TestTheNextTableIsReadWhileALargeOneIsFinished(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{})
	p.mapAll(`CREATE TABLE a AS SELECT CASE n WHEN 10001 THEN 'gate' END AS v FROM generate_series(1, 10001) n;
		CREATE TABLE b AS TABLE a; CREATE TABLE c AS TABLE a`)
	gate := p.closeGate("a")
	refreshed := p.Begin(refresh)
	p.Await(`SELECT rows_copied FROM sys.cdc_table_mappings ORDER BY source_table`, "10001", "10001", "0")
	p.Expect(copies)
	gate.open()
	if err := refreshed(); err != nil {
		t.Fatal(err)
	}
	p.Expect(copies, "public.a", "public.b", "public.c")
	rig.ExpectSame(p.source, p.target)
}

func TestALongRefreshReportsProgress(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{})
	p.mapAll(`CREATE TABLE k (v text); INSERT INTO k VALUES ('gate')`)
	gate := p.closeGate("k")
	defer gate.open()
	command := p.Command("sql", "-c", refresh)
	stderr, err := command.StderrPipe()
	if err := cmp.Or(err, command.Start()); err != nil {
		t.Fatal(err)
	}
	progress, lines := regexp.MustCompile(`^Copying public.k, table 1 of 1: 1 rows, \d+%$`), bufio.NewScanner(stderr)
	for !progress.MatchString(lines.Text()) {
		if !lines.Scan() {
			t.Fatal("no progress was reported")
		}
	}
	// An interrupt ends the refresh with the call.
	if err := command.Process.Signal(os.Interrupt); err != nil || command.Wait() == nil {
		t.Fatalf("the command was not interrupted: %v", err)
	}
	p.Expect(state, "INACTIVE")
}

// The history is copied second, and by then the source has moved a row into it.
func TestATableAndItsHistoryShareASnapshotAndACommit(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{})
	p.source.Exec(`CREATE TABLE price AS SELECT 'gate' AS v; CREATE TABLE past AS SELECT 'first' AS v`)
	p.Exec(`EXEC sp_cdc_map_table 'FINANCE', 'price', @history_table = 'past'`)
	gate := p.closeGate("price")
	refreshed := p.Begin(refresh)
	gate.awaitArrival()
	p.source.Exec(`INSERT INTO past TABLE price; UPDATE price SET v = 'new'`)
	gate.open()
	if err := refreshed(); err != nil {
		t.Fatal(err)
	}
	p.target.Expect(`TABLE price UNION ALL TABLE past`, "gate", "first")
	p.Exec(start)
	p.level()

	// If the history cannot be copied, the table is not either.
	p.Exec(end)
	p.source.Exec(`UPDATE price SET v = 'newer'`)
	p.target.Super.Exec(`ALTER TABLE past ADD CHECK (false) NOT VALID`)
	p.Refuses(onTables("flag_for_refresh", "price")+refresh, rowRejected, "public.past")
	p.target.Expect(`TABLE price`, "new")
}

func TestAScheduledEndFallsBetweenTwoCommits(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{})
	p.mirror(keylessTable)
	startUntil := func(query string) {
		p.Exec(`EXEC sp_cdc_start_mirror 'FINANCE', '` + p.source.Value(query) + `'`)
	}
	p.Exec(end)
	p.write("before")
	between := p.source.Value(`SELECT clock_timestamp()`)
	p.write("after")
	startUntil(`SELECT '` + between + `'`)
	p.Await(state, "INACTIVE")
	p.target.Expect(`SELECT v FROM k ORDER BY 1`, "before", "copied")

	// One in the future comes on an idle source too, and outlasts a restart.
	startUntil(`SELECT clock_timestamp() + interval '1 s'`)
	p.Restart()
	p.Await(state, "INACTIVE")
	rig.ExpectSame(p.source, p.target)
}

func TestACapturePointGetsOverAGap(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{})
	p.mirror(keylessTable)
	noRefresh := p.forbidRefresh("k")
	p.Stop()
	p.awaitSlotIdle()
	p.onSlot(`SELECT pg_drop_replication_slot('{name}')`)
	p.Start()
	p.Refuses(wait, gap)
	p.Exec(onTables("mark_capture_point", "k"))
	p.write("after")
	p.Restart()
	p.Exec(start)
	p.level()
	noRefresh()
}
