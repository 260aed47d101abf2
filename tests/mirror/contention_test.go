package mirror_test

import (
	"fmt"
	"strings"
	"testing"

	"millrace/tests/rig"
)

// A report that holds one table and wants the next must not deadlock the mirror with its own refresh.
func TestReaderOfTheTargetHoldsNothingUp(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{source: ownDatabase(t)})
	p.mirror(`CREATE TABLE x (id int PRIMARY KEY); CREATE TABLE y (id int PRIMARY KEY); INSERT INTO x VALUES (1); INSERT INTO y VALUES (1)`)
	p.target.Super.Exec(p.target.Expand(`GRANT SELECT ON x, y TO {owner}`))
	report := p.target.Connect()
	report.Exec(`BEGIN; SELECT FROM x, y`)

	p.source.Exec(`TRUNCATE y; INSERT INTO y VALUES (2)`)
	p.Exec(onTables("flag_for_refresh", "x"))
	p.level()
	report.Expect(`SELECT id FROM y`, "2")
}

func TestPartitionThatWasUnloggedIsNotMissed(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{})
	p.source.Exec(`CREATE TABLE p (id int PRIMARY KEY) PARTITION BY RANGE (id); CREATE TABLE p1 PARTITION OF p FOR VALUES FROM (0) TO (10)`)
	p.Exec(onTables("map_table", "p") + start + wait)
	p.source.Exec(`CREATE UNLOGGED TABLE p2 PARTITION OF p FOR VALUES FROM (10) TO (20); INSERT INTO p VALUES (11); ALTER TABLE p2 SET LOGGED`)
	p.level("p")
	for _, partition := range []string{"p1", "p2"} {
		if err := p.source.Try(`ALTER TABLE ` + partition + ` SET UNLOGGED`); err == nil {
			t.Errorf("%s could be set unlogged", partition)
		}
	}

	p.source.Exec(`ALTER TABLE p DETACH PARTITION p2`)
	p.level("p")
	p.source.Expect(`SELECT tablename FROM pg_publication_tables`, "p1")
}

func TestTableIsNotMappedOntoItsOwnPartition(t *testing.T) {
	t.Parallel()
	db := rig.SharedPostgres(t).NewDatabase(t)
	p := newPair(t, setup{source: db, target: db})
	db.Exec(`CREATE TABLE p (id int PRIMARY KEY) PARTITION BY RANGE (id); CREATE TABLE p1 PARTITION OF p DEFAULT`)
	p.Refuses(`EXEC sys.sp_cdc_map_table 'FINANCE', 'p', 'p1'`, targetNotReady, "partition")
}

func TestValueThatCannotBeSentIsCuredByARefresh(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{source: rig.SharedPostgres(t).NewDatabase(t, "ENCODING 'SQL_ASCII' LOCALE 'C'")})
	p.mirror(keylessTable)
	p.source.Exec(`INSERT INTO k VALUES (convert_from('\x636166e9', 'SQL_ASCII'))`)
	p.Refuses(wait, gap, "sp_cdc_flag_for_refresh")
	p.source.Exec(`UPDATE k SET v = 'cafe' WHERE v LIKE 'caf%'`)
	p.Exec(onTables("flag_for_refresh", "k") + start)
	p.level()
}

func TestNewEnumLabelNamesItsCure(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{})
	p.mirror(`CREATE TYPE mood AS ENUM ('calm'); CREATE TABLE t (m mood)`)
	const add = `ALTER TYPE mood ADD VALUE 'glad'`
	p.source.Exec(add, `INSERT INTO t VALUES ('glad')`)
	p.Refuses(wait, rowRejected, "ADD VALUE")
	p.target.Super.Exec(add)
	p.Exec(start)
	p.level()
}

func TestWideKeylessRowsAreUpdated(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{})
	columns := make([]string, 900)
	for i := range columns {
		columns[i] = fmt.Sprintf("c%d int", i)
	}
	p.mirror(`CREATE TABLE w (` + strings.Join(columns, ", ") + `); INSERT INTO w (c0) VALUES (1), (1), (2)`)
	p.source.Exec(`UPDATE w SET c899 = c0`)
	p.level()
}

func TestSourceThatWouldWaitForUsIsRefused(t *testing.T) {
	t.Parallel()
	source := ownDatabase(t, rig.Setting("synchronous_standby_names", "*"), rig.Setting("synchronous_commit", "local"))
	p := newPair(t, setup{source: source})
	source.Exec(keylessTable)
	p.Refuses(onTables("map_table", "k"), sourceNotReady, "synchronous_standby_names")
}

// Were b locked while a waits, the target could not see the deadlock: b's commit waits for a's in Millrace.
func TestACopyThatWaitsForALockKeepsNoLaterTableLocked(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{})
	p.mirror(`CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (id int); INSERT INTO a VALUES (1); INSERT INTO b VALUES (1)`)
	p.target.Super.Exec(`ALTER TABLE b ADD FOREIGN KEY (id) REFERENCES a`) // so a is cleared row by row
	p.Exec(end + onTables("flag_for_refresh", "public.*"))
	p.target.Super.Exec(`BEGIN; SET LOCAL lock_timeout = '5s'; SELECT FROM a FOR UPDATE`)
	refreshed := p.Begin(refresh)
	p.target.Super.Await(`SELECT count(*) FROM pg_locks
		WHERE waitstart < clock_timestamp() - interval '0.5 s' AND pg_backend_pid() = ANY (pg_blocking_pids(pid))`, "1")
	p.Expect(`SELECT activity FROM sys.cdc_subscriptions`, "copying public.a")
	p.target.Super.Exec(`TABLE b; COMMIT`)
	if err := refreshed(); err != nil {
		t.Fatal(err)
	}
	rig.ExpectSame(p.source, p.target)
}
