package mirror_test

import (
	"fmt"
	"strings"
	"testing"

	"millrace/tests/rig"
)

// The slow transaction's first row lies before the position that was stored when the quick one committed.
func TestOrderAndResumptionGoByCommit(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{source: ownDatabase(t)})
	p.mirror(keylessTable)
	noRefresh := p.forbidRefresh("k")

	slow := p.source.Connect()
	slow.Exec(`BEGIN`, `INSERT INTO k VALUES ('early row, late commit')`)
	p.write("quick")
	p.level()
	p.awaitAcknowledged()
	p.Restart()
	slow.Exec(`UPDATE k SET v = 'changed by the slow one' WHERE v = 'quick'`, `COMMIT`)
	p.level()
	noRefresh()
}

// COPY logs many rows at one position, so no position inside the transaction is a place to resume.
func TestInterruptedTransactionArrivesOnce(t *testing.T) {
	each(t, interruptions, func(t *testing.T, interrupt func(*pair)) {
		p := newPair(t, setup{})
		p.mirror(keylessTable)
		noRefresh := p.forbidRefresh("k")
		copyRows := func(middle string) {
			half := strings.Repeat("the same row\n", rig.Size(20_000, 1_000_000))
			psql := rig.ClientCommand(t, "psql", "--no-psqlrc", "--command=COPY k FROM STDIN", p.source.OwnerURL())
			psql.Stdin = strings.NewReader(half + middle + "\n" + half)
			rig.Run(t, psql)
		}

		whileReading := p.sourceNet.HoldData("held on the wire")
		copyRows("held on the wire")
		whileReading.Await()
		p.target.Expect(`SELECT count(*) FROM k`, "1")
		interrupt(p)
		p.level()

		whileApplying := p.closeGate("k")
		before := p.target.Value(`SELECT count(*) FROM k`)
		copyRows("gate")
		whileApplying.awaitArrival()
		p.target.Expect(`SELECT count(*) FROM k`, before)
		interrupt(p)
		whileApplying.open()
		p.level()
		noRefresh()
	})
}

// The source forgets what is acknowledged, and here the target cannot have it: only the change log does.
func TestWhatIsAcknowledgedSurvivesAKill(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{source: ownDatabase(t)})
	p.mirror(keylessTable)
	noRefresh := p.forbidRefresh("k")
	p.targetNet.Stall()
	for round := range rig.Size(3, 30) {
		p.write(fmt.Sprint("round ", round))
		p.awaitAcknowledged()
		p.Restart()
	}
	p.targetNet.Cut()
	p.level()
	noRefresh()
}

func TestLostCommitReplyRepeatsNothing(t *testing.T) {
	each(t, interruptions, func(t *testing.T, interrupt func(*pair)) {
		p := newPair(t, setup{})
		p.mirror(keylessTable)
		loseReply := func(gate gate) {
			gate.awaitArrival()
			reply := p.targetNet.HoldReply("COMMIT")
			gate.open()
			reply.Await()
			interrupt(p)
			p.write("next")
			p.level()
		}

		noRefresh := p.forbidRefresh("k")
		inStream := p.closeGate("k")
		p.write("gate")
		loseReply(inStream)
		noRefresh()

		inCopy := p.closeGate("k")
		p.Exec(onTables("flag_for_refresh", "k"))
		loseReply(inCopy)
	})
}

// A machine is suspended, a copy of its disk is started in its place, and then it wakes up.
func TestStaleApplierFails(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{source: ownDatabase(t)})
	p.mirror(keylessTable)
	gate := p.closeGate("k")
	p.write("gate")
	gate.awaitArrival()
	p.Freeze()

	successor := p.Clone()
	successor.Start()
	gate.open()
	p.target.Await(`SELECT count(*) FROM k WHERE v = 'gate'`, "1")

	p.Thaw()
	p.Await(state, "FAILED")
	p.Refuses(wait, bookmarkMoved)
	rig.ExpectSame(p.source, p.target)
}

func TestTargetRestoredFromBackup(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{target: ownDatabase(t)})
	p.mirror(keylessTable)
	noRefresh := p.forbidRefresh("k")

	// A stopped subscription keeps the log from here on, so the restored target can be replayed to.
	p.Exec(`EXEC sys.sp_cdc_add_subscription 'HOLDER', 'shop', 'reports'; EXEC sys.sp_cdc_map_table 'HOLDER', 'k', 'other.k';
		EXEC sys.sp_cdc_start_mirror 'HOLDER'; EXEC sys.sp_cdc_wait 'HOLDER'; EXEC sys.sp_cdc_end_replication 'HOLDER'`)
	p.write("in the backup")
	p.level()
	restore := p.target.Server.Backup(t)
	p.write("after the backup")
	p.level()
	restore()
	p.level()
	noRefresh()

	// Once nothing needs that part of the log it is freed, and the same restore is a gap.
	p.Exec(`EXEC sys.sp_cdc_drop_subscription 'HOLDER'`)
	p.source.Exec(`INSERT INTO k SELECT repeat(md5(n::text), 30) FROM generate_series(1, 10000) n`)
	p.level()
	p.Await(`SELECT log_bytes < 100000 FROM sys.cdc_datastores WHERE name = 'shop'`, "1")
	restore()
	p.expectGap(wait)
	p.cureGap()
}

// A target that commits lazily loses its last commits in a crash, after Millrace has heard of them.
func TestTargetCrashLosesNothing(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{target: ownDatabase(t, rig.Setting("synchronous_commit", "off"), rig.Setting("wal_writer_delay", "10s"))})
	p.target.Super.Exec(`CHECKPOINT`)
	p.mirror(keylessTable)
	for round := range 3 {
		p.write(fmt.Sprint("round ", round))
		p.level()
		p.target.Server.Crash(t)
		p.target.Server.Start(t)
		p.level()
	}
}

// A crash takes the slot back to its last checkpoint, so the source offers old transactions again.
func TestSourceRestartRepeatsNothing(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{source: ownDatabase(t)})
	p.mirror(keylessTable)
	noRefresh := p.forbidRefresh("k")
	for _, stop := range []func(testing.TB){p.source.Server.Crash, p.source.Server.Stop} {
		p.write("before")
		p.level()
		stop(t)
		p.Await(state, "RECONNECTING")
		waiting := p.Begin(wait)
		p.source.Server.Start(t)
		if err := waiting(); err != nil {
			t.Fatalf("a wait did not outlast the reconnection: %v", err)
		}
		p.write("after")
		p.level()
	}
	p.Expect(state, "MIRRORING")
	noRefresh()
}

func TestRestartKeepsEachSubscriptionAsItWas(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{})
	p.mirror(keylessTable)
	p.Exec(end)
	p.Restart()
	p.Expect(state, "INACTIVE")

	p.target.Exec(`DELETE FROM k`)
	p.source.Exec(`UPDATE k SET v = 'changed'`)
	p.Refuses(start+wait, rowRejected)
	p.Restart()
	p.Expect(state, "FAILED")
	p.Refuses(wait, rowRejected, "public.k")

	p.Exec(onTables("flag_for_refresh", "k"))
	p.Restart()
	p.Exec(start)
	p.level()
}

func TestEndingStopsOnATransactionBoundary(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{})
	p.mirror(keylessTable)
	noRefresh := p.forbidRefresh("k")
	gate := p.closeGate("k")
	p.source.Exec(`INSERT INTO k ` + rowsAround("gate", 100))
	gate.awaitArrival()
	p.Exec(`EXEC sys.sp_cdc_end_replication 'FINANCE', 'immediate'`)
	p.Expect(state, "INACTIVE")
	gate.open()
	p.target.Expect(`BEGIN; LOCK k IN SHARE MODE; SELECT count(*) FROM k; COMMIT`, "1")
	p.Exec(start)
	p.level()
	noRefresh()
}

// These end the applier's statement and leave its connection open.
func TestPassingErrorsOnTheTargetAreRetried(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{})
	p.mirror(keylessTable)
	noRefresh := p.forbidRefresh("k")
	p.target.Super.Exec(`
		CREATE SEQUENCE attempts; GRANT USAGE ON attempts TO PUBLIC;
		CREATE FUNCTION fail_at_first(condition text) RETURNS bool LANGUAGE plpgsql AS $$ BEGIN
			IF nextval('public.attempts') <= 3 THEN RAISE USING ERRCODE = condition; END IF;
			RETURN true;
		END $$;
		ALTER TABLE k ADD CHECK (fail_at_first(v)) NOT VALID`)
	for _, condition := range []string{"deadlock_detected", "serialization_failure", "lock_not_available", "disk_full"} {
		p.target.Super.Exec(`SELECT setval('attempts', 1)`)
		p.write(condition)
		p.level()
	}
	noRefresh()
}
