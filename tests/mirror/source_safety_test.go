package mirror_test

import (
	"fmt"
	"strings"
	"testing"

	"millrace/tests/rig"
)

// awaitMention waits until the rows of a query hold this text.
func (p *pair) awaitMention(query, mention string) {
	p.t.Helper()
	rig.Await(p.t, func() error {
		if rows := strings.Join(p.Query(query), "\n"); !strings.Contains(rows, mention) {
			return fmt.Errorf("%q is not in %q\nfrom: %s", mention, rows, query)
		}
		return nil
	})
}

func TestIdleSlotHoldsNoWAL(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{source: ownDatabase(t)})
	p.mirror(keylessTable)
	for _, db := range []*rig.Database{p.source, p.source.Server.NewDatabase(t)} {
		db.Exec(`CREATE TABLE unmapped AS SELECT generate_series(1, 20000)`)
		p.awaitAcknowledged()
	}

	// The source frees WAL by the slot's restart position, which follows at a checkpoint.
	now := p.source.Value(`SELECT pg_current_wal_lsn()`)
	p.source.Super.Await(`CHECKPOINT; SELECT restart_lsn >= '`+now+`'`+ourSlot, "t")

	// The position was stored before it was confirmed, or the slot would now seem to be ahead.
	p.Restart()
	p.write("after")
	p.level("k")
}

func TestDeadTargetHoldsNoWAL(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{target: ownDatabase(t)})
	p.mirror(keylessTable)
	noRefresh := p.forbidRefresh("k")
	p.target.Server.Stop(t)
	p.source.Exec(`INSERT INTO k SELECT md5(n::text) FROM generate_series(1, 20000) n`)
	p.awaitAcknowledged()
	p.Await(state, "RECONNECTING")
	p.Await(`SELECT log_bytes > 100000, log_held_by, source_retained_bytes >= 0 FROM sys.cdc_datastores WHERE name = 'shop'`, "1|FINANCE|1")
	p.Await(`SELECT lag_seconds > 0, last_error IS NOT NULL FROM sys.cdc_subscriptions`, "1|1")
	p.Refuses(`EXEC sys.sp_cdc_wait 'FINANCE', 1`, timedOut)

	p.target.Server.Start(t)
	p.level()
	noRefresh()
	p.Expect(`SELECT state, last_error FROM sys.cdc_subscriptions`, "MIRRORING|NULL")
}

func TestCapturePausesAtTheLogLimit(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{source: ownDatabase(t), flags: []string{"--max-log-size", "1MiB"}})
	p.mirror(keylessTable)
	noRefresh := p.forbidRefresh("k")
	writeKB := func(kb int) {
		p.source.Exec(fmt.Sprintf(`INSERT INTO k SELECT string_agg(md5(random()::text), '') FROM generate_series(0, %d) n GROUP BY n / 32`, kb*32))
	}
	gate := p.closeGate("k")
	p.write("gate")
	gate.awaitArrival()
	for range 40 {
		writeKB(200)
	}
	p.awaitMention(`SELECT state FROM sys.cdc_datastores WHERE name = 'shop'`, "PAUSED")
	p.Expect(`SELECT log_bytes < 4000000, log_held_by FROM sys.cdc_datastores WHERE name = 'shop'`, "1|FINANCE")

	// A reader that stayed connected without reading would keep the source from shutting down.
	p.source.Server.Restart(t)
	gate.open()
	p.level()

	// Pausing inside a transaction would wait for ever, since none of it can be applied and freed.
	writeKB(5000)
	p.level()
	noRefresh()
}

// The source has not noticed that the killed process is gone, and keeps the slot for it.
func TestSlotStillActiveIsRetried(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{})
	p.mirror(keylessTable)
	holder := p.source.Value(`SELECT active_pid` + ourSlot)
	p.sourceNet.Abandon()
	p.Restart()
	p.write("meanwhile")
	p.awaitMention(`SELECT last_error FROM sys.cdc_subscriptions WHERE state = 'RECONNECTING'`, holder)
	p.sourceNet.Cut()
	p.level()
}

// A statement that waits for a table's lock makes all later ones wait behind it.
func TestMappingDoesNotQueueTheApplication(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{source: ownDatabase(t)})
	p.source.Exec(keylessTable)
	report := p.source.Connect()
	report.Exec(`BEGIN`, `SELECT FROM k`)

	mapped := p.Begin(onTables("map_table", "k"))
	p.source.Await(`SELECT count(*) FROM pg_locks WHERE relation = 'k'::regclass AND NOT granted`, "1")
	p.source.Exec(`UPDATE k SET v = 'written meanwhile'`)
	report.Exec(`COMMIT`)
	if err := mapped(); err != nil {
		t.Fatal(err)
	}
	p.Exec(start)
	p.level()
}

// Decoding fails for good at any write that is older than the publication but newer than the slot.
func TestPublicationComesBeforeTheSlot(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{})
	p.source.Exec(keylessTable)
	for range 2 {
		p.source.Expect(`SELECT slot_name` + ourSlot)
		p.write("before the map")
		p.mapAll()
		p.source.Expect(`SELECT tablename FROM pg_publication_tables`, "k")
		p.source.Expect(`SELECT slot_name` + ourSlot)
		p.write("before the start")
		p.Exec(start)
		p.level()
		p.Exec(end + drop + `EXEC sys.sp_cdc_add_subscription 'FINANCE', 'shop', 'reports'`)
	}
}

// leftovers lists what Millrace has set up on a source.
const leftovers = `SELECT slot_name FROM pg_replication_slots WHERE database = current_database()
	UNION ALL SELECT pubname FROM pg_publication UNION ALL SELECT relname FROM pg_class WHERE relreplident = 'f'`

// Each call is killed just after the source has done its part, before Millrace can note that.
func TestKillsDuringSetUpAndDropLeaveNothing(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{})
	p.source.Exec(keylessTable)
	killAt := func(reply, call string) {
		t.Helper()
		hold := p.sourceNet.HoldReply(reply)
		outcome := p.Begin(call)
		hold.Await()
		p.Kill()
		_ = outcome()
		p.sourceNet.Cut()
		p.Start()
	}

	killAt("COMMIT", onTables("map_table", "k"))
	if len(p.Query(`SELECT source_table FROM sys.cdc_table_mappings`)) == 0 {
		p.source.Await(`SELECT tablename FROM pg_publication_tables UNION ALL SELECT relname FROM pg_class WHERE relreplident = 'f'`)
		p.mapAll()
	}

	killAt("CREATE_REPLICATION_SLOT", start)
	p.write("meanwhile")
	p.Exec(start)
	p.level()
	p.source.Expect(`SELECT count(*)`+ourSlot, "1")

	p.Exec(end)
	killAt("COMMIT", drop)
	if len(p.Query(state)) > 0 {
		p.Exec(drop)
	}
	p.source.Await(leftovers)
}

func TestDropAfterATableMovedOutOfReach(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{})
	p.mirror(`CREATE TABLE t (id int PRIMARY KEY)`)
	p.source.Super.Exec(`CREATE SCHEMA closed; ALTER TABLE t SET SCHEMA closed`)
	p.Exec(end + drop)
	p.source.Expect(leftovers)
}

func TestDropWhileTheSourceIsDown(t *testing.T) {
	setUp := func(t *testing.T) *pair {
		p := newPair(t, setup{source: ownDatabase(t)})
		p.mirror(keylessTable)
		p.source.Server.Stop(t)
		p.Exec(end + drop)
		p.Refuses(`EXEC sys.sp_cdc_drop_datastore 'shop'`, unreachable, "@force")
		return p
	}
	each(t, map[string]func(*pair){
		"is finished when it is back": func(p *pair) {
			p.Restart()
			p.source.Server.Start(p.t)
			p.source.Await(leftovers)
			p.Exec(`EXEC sys.sp_cdc_drop_datastore 'shop'`)
		},
		"by force names what is left": func(p *pair) {
			notices := p.Exec(`EXEC sys.sp_cdc_drop_datastore 'shop', @force = 1`).Notices
			p.source.Server.Start(p.t)
			expectMentions(p.t, strings.Join(notices, "\n"), "pg_drop_replication_slot", "DROP PUBLICATION", p.source.Value(`SELECT slot_name`+ourSlot))
		},
	}, func(t *testing.T, finish func(*pair)) {
		p := setUp(t)
		finish(p)
		p.Expect(`SELECT name FROM sys.cdc_datastores`, "reports")
	})
}

// Restoring the replica identity while another publication has the table would make its updates fail.
func TestDropLeavesWhatAnotherReaderNeeds(t *testing.T) {
	t.Parallel()
	first := newPair(t, setup{})
	first.mirror(keylessTable)
	second := newPair(t, setup{source: first.source})
	second.mirror()

	first.Exec(end + drop)
	second.source.Exec(`INSERT INTO k VALUES ('more'); UPDATE k SET v = v || '!'`)
	second.level()
	second.Exec(end + drop)
	second.source.Expect(`SELECT pubname FROM pg_publication UNION ALL SELECT slot_name` + ourSlot)
}
