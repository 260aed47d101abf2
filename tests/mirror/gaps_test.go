package mirror_test

import (
	"testing"

	"millrace/tests/rig"
)

// expectGap checks that a batch reports a gap, and that merely starting again does not jump over it.
func (p *pair) expectGap(batch string) {
	p.t.Helper()
	p.Refuses(batch, gap, "sp_cdc_flag_for_refresh")
	p.Refuses(start+wait, gap)
	p.Expect(state, "FAILED")
}

func (p *pair) cureGap() {
	p.t.Helper()
	p.Exec(onTables("flag_for_refresh", "public.*") + start)
	p.level()
	p.source.Exec(`INSERT INTO k VALUES ('after the cure'); DELETE FROM k WHERE v = 'copied'`)
	p.level()
}

// passWAL fills several of the source's WAL segments without touching a table.
func (p *pair) passWAL() {
	p.t.Helper()
	for range 6 {
		p.source.Super.Exec(`SELECT pg_logical_emit_message(true, 'filler', 'x')`, `SELECT pg_switch_wal()`)
	}
}

func TestSourceThatForgotIsAGap(t *testing.T) {
	const (
		dropSlot   = `SELECT pg_drop_replication_slot('{name}')`
		createSlot = `SELECT pg_create_logical_replication_slot('{name}', 'pgoutput')`
		missed     = `INSERT INTO k VALUES ('missed')`
	)
	each(t, map[string][]string{
		"slot dropped":          {missed, dropSlot},
		"slot recreated":        {dropSlot, missed, createSlot},
		"slot advanced":         {missed, `SELECT pg_replication_slot_advance('{name}', pg_current_wal_lsn())`},
		"publication dropped":   {`DROP PUBLICATION {name}`, missed},
		"publication recreated": {`DROP PUBLICATION {name}`, missed, `CREATE PUBLICATION {name} FOR TABLE k; ALTER PUBLICATION {name} OWNER TO {source_role}`},
	}, func(t *testing.T, statements []string) {
		p := newPair(t, setup{})
		p.mirror(keylessTable)
		p.Stop()
		p.awaitSlotIdle()
		for _, sql := range statements {
			p.onSlot(sql)
		}
		p.write("after the gap")
		p.Start()
		p.expectGap(wait)
		p.target.Expect(`SELECT v FROM k`, "copied")
		p.cureGap()
	})
}

func TestLostSlotIsAGap(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{source: ownDatabase(t, rig.Setting("max_slot_wal_keep_size", "2MB"))})
	p.mirror(keylessTable)
	p.Stop()
	p.write("missed")
	p.passWAL()
	p.source.Super.Exec(`CHECKPOINT`)
	p.source.Expect(`SELECT wal_status`+ourSlot, "lost")
	p.Start()
	p.expectGap(wait)
	p.cureGap()
}

func TestPublicationDroppedWhileMirroringIsAGap(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{})
	p.mirror(keylessTable)
	p.onSlot(`DROP PUBLICATION {name}`)
	p.write("missed")
	p.expectGap(wait)
	p.cureGap()
}

func TestMissingBookmarkIsAGap(t *testing.T) {
	each(t, map[string]string{"row": `DELETE FROM millrace_bookmarks`, "table": `DROP TABLE millrace_bookmarks`}, func(t *testing.T, sql string) {
		p := newPair(t, setup{})
		p.mirror(keylessTable)
		p.Exec(end)
		p.target.Super.Exec(sql)
		p.write("missed")
		p.expectGap(start + wait)
		p.cureGap()
	})
}

// The source and the target have both gone on from where the restored log ends.
func TestInstanceRestoredFromBackupIsAGap(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{})
	p.mirror(keylessTable)
	p.Stop()
	backup := p.Clone()
	p.Start()
	p.write("after the backup")
	p.level()
	p.awaitAcknowledged()
	p.Stop()

	p.Millrace = backup
	p.Start()
	p.expectGap(wait)
	rig.ExpectSame(p.source, p.target)
	p.cureGap()
}

// The source comes back with its slot, but without a commit that the target already has.
func TestSourceThatWentBackIsAGap(t *testing.T) {
	each(t, map[string]func(*pair){
		"restored": func(*pair) {},
		"promoted, and now further on": func(p *pair) {
			p.source.Server.Promote(p.t)
			p.passWAL()
			p.passWAL()
		},
	}, func(t *testing.T, afterwards func(*pair)) {
		p := newPair(t, setup{source: ownDatabase(t)})
		p.mirror(keylessTable)
		restore := p.source.Server.Backup(t)
		p.passWAL()
		p.write("lost by the source")
		p.level()
		p.sourceNet.Stall()
		restore()
		afterwards(p)
		p.sourceNet.Cut()
		p.expectGap(wait)
		p.cureGap()
	})
}

func TestPromotionThatLosesNothingIsNoGap(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{source: ownDatabase(t)})
	p.mirror(keylessTable)
	noRefresh := p.forbidRefresh("k")
	p.Stop()
	p.write("on the old timeline")
	p.source.Server.Promote(t)
	p.write("on the new one")
	p.Start()
	p.level()
	p.Restart()
	p.write("later")
	p.level()
	noRefresh()
}

// Another server answers at the address, with the same names and a slot that is not ahead.
func TestAnotherServerIsAGap(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{source: ownDatabase(t)})
	p.mirror(keylessTable)
	p.passWAL()
	p.level()
	name := p.source.Value(`SELECT pubname FROM pg_publication`)

	p.source = p.source.Namesake(rig.StartPostgres(t, rig.OwnIdentity()))
	p.source.Exec(keylessTable, `ALTER TABLE k REPLICA IDENTITY FULL`)
	p.source.Super.Exec(p.source.Expand(`CREATE PUBLICATION `+name+` FOR TABLE k; ALTER PUBLICATION `+name+` OWNER TO {source_role}`),
		`SELECT pg_create_logical_replication_slot('`+name+`', 'pgoutput')`)
	p.write("only on the other server")
	p.passWAL()
	p.passWAL()
	p.sourceNet.Redirect(p.source.Server)
	p.expectGap(wait)
	p.target.Expect(`SELECT v FROM k`, "copied")
	p.cureGap()
}
