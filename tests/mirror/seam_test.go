package mirror_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"

	"millrace/tests/rig"
)

const seamTables = `
	CREATE TABLE k (id int, v text); INSERT INTO k SELECT n, 'copied' FROM generate_series(1, 20) n;
	CREATE TABLE t (id serial PRIMARY KEY, v text); INSERT INTO t (v) SELECT v FROM k`

// churn inserts, deletes and re-keys a row of each of the seamTables. Applied twice or not at all, it shows.
const churn = `
	INSERT INTO t (v) VALUES ('new'); DELETE FROM t WHERE id = (SELECT min(id) FROM t WHERE v <> 'gate');
	UPDATE t SET id = DEFAULT WHERE id = (SELECT min(id) FROM t WHERE v <> 'gate');
	INSERT INTO k VALUES (currval('t_id_seq'), 'new'); DELETE FROM k WHERE id = (SELECT min(id) FROM k WHERE v <> 'gate');
	UPDATE k SET id = nextval('t_id_seq') WHERE id = (SELECT min(id) FROM k WHERE v <> 'gate')`

// holdSnapshot flags the tables and returns once their snapshot is taken but not yet used. Resume lets the copy go on.
func (p *pair) holdSnapshot(tables string) {
	p.t.Helper()
	hold := p.sourceNet.HoldReply("CREATE_REPLICATION_SLOT")
	p.Exec(onTables("flag_for_refresh", tables))
	hold.Await()
}

func TestEachCommitFallsOnOneSideOfTheCopy(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{})
	p.mapAll(seamTables, `INSERT INTO t (v) VALUES ('gate')`)
	p.source.Exec(churn)

	slot := p.sourceNet.HoldReply("CREATE_REPLICATION_SLOT")
	gate := p.closeGate("t")
	started := p.Begin(start)
	slot.Await()
	p.source.Exec(churn)

	snapshot := p.sourceNet.HoldReply("CREATE_REPLICATION_SLOT")
	p.sourceNet.Resume()
	snapshot.Await()
	p.source.Exec(churn)

	p.sourceNet.Resume()
	gate.awaitArrival()
	p.Expect(state, "REFRESHING")
	p.source.Exec(churn)

	gate.open()
	if err := started(); err != nil {
		t.Fatal(err)
	}
	p.source.Exec(churn)
	p.level()
}

// A seam that is off by one transaction is soon hit when commits never pause.
func TestRefreshesUnderConstantWrites(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{source: ownDatabase(t)})
	p.source.Exec(seamTables)
	ctx, stop := context.WithCancel(t.Context())
	var writers sync.WaitGroup
	defer writers.Wait()
	defer stop()
	for _, sql := range []string{churn, `INSERT INTO k VALUES (NULL, 'twin')`} {
		session := p.source.Connect()
		writers.Go(func() {
			for ctx.Err() == nil {
				if err := session.Try(sql + `; SELECT pg_sleep(0.002)`); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}

	p.mapAll()
	p.Exec(start + wait)
	random := rand.New(rand.NewPCG(1, 1))
	for range rig.Size(8, 200) {
		table := []string{"k", "t", "public.*"}[random.IntN(3)]
		p.Exec(onTables("flag_for_refresh", table) + wait)
	}
	stop()
	writers.Wait()
	p.level()
}

func TestInterruptedCopyIsDoneAgain(t *testing.T) {
	each(t, interruptions, func(t *testing.T, interrupt func(*pair)) {
		p := newPair(t, setup{})
		p.mapAll(seamTables, `CREATE TABLE m (v text); INSERT INTO m `+rowsAround("gate", 40_000))

		whileReading, whileWriting := p.sourceNet.HoldData("gate"), p.closeGate("m")
		p.Exec(start)
		whileReading.Await()
		p.source.Exec(churn, `DELETE FROM m WHERE v = 'row 1'`)
		interrupt(p)
		whileWriting.awaitArrival()
		p.source.Exec(churn, `DELETE FROM m WHERE v = 'row 2'`)
		interrupt(p)
		whileWriting.open()
		p.source.Exec(churn)
		p.level()
	})
}

// To a snapshot from before it, a rewritten table looks empty.
func TestRewriteUnderTheSnapshot(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{})
	p.mirror(seamTables, `
		CREATE TABLE parts (id int PRIMARY KEY) PARTITION BY RANGE (id);
		CREATE TABLE low PARTITION OF parts FOR VALUES FROM (0) TO (10); CREATE TABLE high PARTITION OF parts DEFAULT;
		INSERT INTO parts VALUES (1), (11)`)
	for _, sql := range []string{
		`ALTER TABLE t ALTER v TYPE text USING v || '!'`,
		`TRUNCATE k; INSERT INTO k VALUES (1, 'after')`,
		`CLUSTER t USING t_pkey`,
		`TRUNCATE low; INSERT INTO low VALUES (2)`,
		`ALTER TABLE parts DETACH PARTITION high; DROP TABLE high`,
	} {
		t.Log(sql)
		p.holdSnapshot("public.*")
		p.source.Exec(sql)
		p.sourceNet.Resume()
		p.level()
	}

	p.holdSnapshot("t")
	p.source.Exec(`ALTER TABLE t ALTER id TYPE bigint`)
	p.sourceNet.Resume()
	p.levelColumns("t")
}

func TestWaitForAnOpenTransactionIsShownAndCanBeEnded(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{source: ownDatabase(t)})
	p.mapAll(keylessTable)
	const activity = `SELECT activity FROM sys.cdc_subscriptions`
	open := p.source.Connect()
	pid := open.Value(`SELECT pg_backend_pid()`)

	// First the slot waits, and then a refresh's snapshot.
	for _, call := range []string{start, onTables("flag_for_refresh", "k")} {
		open.Exec(`BEGIN`, `INSERT INTO k VALUES ('open')`)
		p.Exec(call)
		p.awaitMention(activity, pid)
		p.Exec(end)
		p.source.Super.Await(`SELECT query FROM pg_stat_activity WHERE wait_event = 'transactionid'`)

		p.Exec(start)
		p.awaitMention(activity, pid)
		open.Exec(`COMMIT`)
		p.level()
	}
}

// A commit that waits for a synchronous standby is in the log, but no query sees it yet.
func TestCommitThatIsLoggedButNotVisible(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{source: ownDatabase(t, rig.Setting("synchronous_standby_names", "absent"), rig.Setting("synchronous_commit", "local"))})
	p.mirror(keylessTable)
	writer := p.source.Connect()
	pid := writer.Value(`SELECT pg_backend_pid()`)
	committed := make(chan error, 1)
	go func() { committed <- writer.Try(`SET synchronous_commit = on; INSERT INTO k VALUES ('unseen')`) }()
	p.source.Await(`SELECT wait_event FROM pg_stat_activity WHERE pid = `+pid, "SyncRep")

	p.Exec(onTables("flag_for_refresh", "k"))
	p.awaitMention(`SELECT activity FROM sys.cdc_subscriptions`, pid)
	p.source.Exec(`SELECT pg_cancel_backend(` + pid + `)`)
	if err := <-committed; err != nil {
		t.Fatal(err)
	}
	p.level()
}

func TestOtherTablesFlowWhileANewOneIsCopied(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{})
	p.mirror(keylessTable)
	p.source.Exec(`CREATE SCHEMA later; CREATE TABLE later.m (v text); INSERT INTO later.m ` + rowsAround("gate", 1000))
	p.target.Exec(`CREATE SCHEMA later; CREATE TABLE later.m (v text)`)
	gate := p.closeGate("later.m")
	p.Exec(onTables("map_table", "later.m"))
	gate.awaitArrival()

	for n := range 3 {
		p.source.Exec(fmt.Sprintf(`INSERT INTO k VALUES ('flowing'); UPDATE later.m SET v = 'changed' WHERE v = 'row %d'`, n+1))
	}
	p.target.Await(`SELECT count(*) FROM k WHERE v = 'flowing'`, "3")
	p.Expect(`SELECT source_table, status FROM sys.cdc_table_mappings ORDER BY source_table`, "later.m|REFRESH", "public.k|ACTIVE")
	p.Refuses(`EXEC sys.sp_cdc_wait 'FINANCE', 1`, timedOut)
	p.Refuses(`EXEC sys.sp_cdc_cutover 'FINANCE', 1`, timedOut)
	gate.open()
	p.level()
}

// The table is behind the others when its copy commits, and a restart has to remember by how much.
func TestKillWhileARefreshedTableCatchesUp(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{})
	p.mirror(seamTables)
	gate := p.closeGate("t")
	p.holdSnapshot("t")
	p.source.Exec(churn, `INSERT INTO t (v) VALUES ('gate'); INSERT INTO k VALUES (NULL, 'ahead')`, churn)
	p.target.Await(`SELECT count(*) FROM k WHERE v = 'ahead'`, "1")
	p.sourceNet.Resume()
	gate.awaitArrival()
	p.Restart()
	p.source.Exec(churn)
	gate.open()
	p.level()
}

func TestMappingChangesDuringItsCopy(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{})
	p.mirror(seamTables, `CREATE TABLE m (v text); INSERT INTO m `+rowsAround("halfway", 1000))
	duringCopy := func(calls string) {
		t.Helper()
		hold := p.sourceNet.HoldData("halfway")
		p.Exec(onTables("flag_for_refresh", "m"))
		hold.Await()
		p.source.Exec(churn, `INSERT INTO m VALUES ('during')`)
		outcome := p.Begin(calls)
		p.source.Exec(churn, `INSERT INTO m VALUES ('during')`)
		p.sourceNet.Resume()
		if err := outcome(); err != nil {
			t.Fatal(err)
		}
	}
	duringCopy(onTables("flag_for_refresh", "m"))
	p.level()
	duringCopy(onTables("unmap_table", "m") + onTables("map_table", "m"))
	p.level()
	duringCopy(onTables("unmap_table", "m"))
	p.level("k", "t")
}

// A copy keeps statements running and transactions idle for as long as it takes.
func TestTimeoutsOfTheLoginsDoNotEndACopy(t *testing.T) {
	t.Parallel()
	source, target := rig.SharedPostgres(t).NewDatabase(t), sharedTarget(t)
	for _, timeout := range []string{"statement_timeout", "lock_timeout", "idle_in_transaction_session_timeout"} {
		source.Super.Exec(`ALTER ROLE ` + source.SourceRole + ` SET ` + timeout + ` = '1s'`)
		target.Super.Exec(`ALTER ROLE ` + target.TargetRole + ` SET ` + timeout + ` = '1s'`)
	}
	p := newPair(t, setup{source: source, target: target})
	p.mapAll(keylessTable, `INSERT INTO k VALUES ('gate')`)
	gate := p.closeGate("k")
	p.Exec(start)
	target.Await(`
		SELECT now() - waitstart > '2 s' FROM pg_locks JOIN pg_database d ON d.oid = database
		WHERE locktype = 'advisory' AND NOT granted AND datname = current_database()`, "t")
	gate.open()
	p.level()
	p.Expect(`SELECT message FROM sys.cdc_events WHERE severity <> 'INFO'`)
}
