package mirror_test

import (
	"fmt"
	"testing"

	"millrace/tests/rig"
)

// The values compress well, so they cost the databases little, but Millrace gets them at full length.
func TestMemoryDoesNotGrowWithATableOrTransaction(t *testing.T) {
	t.Parallel()
	const width, limit = 100_000, 384 << 20
	rows := rig.Size(6_000, 30_000)
	p := newPair(t, setup{source: ownDatabase(t)})
	p.source.Exec(`CREATE TABLE wide (id int PRIMARY KEY, body text COMPRESSION lz4)`)
	p.target.Exec(`CREATE TABLE wide (id int PRIMARY KEY, body text COMPRESSION lz4)`)
	const digest = `SELECT count(*), sum(hashtext(body)::bigint # id) FROM wide`

	p.mapAll(fmt.Sprintf(`INSERT INTO wide SELECT n, repeat('a', %d) FROM generate_series(1, %d) n`, width, rows))
	p.Exec(start + wait)
	p.source.Exec(fmt.Sprintf(`UPDATE wide SET body = id || repeat('b', %d)`, width))
	p.Exec(wait)
	p.target.Expect(digest, p.source.Value(digest))
	if peak := p.PeakMemory(); peak > limit {
		t.Errorf("Millrace used %d MiB for %d MiB of rows", peak>>20, rows*width>>20)
	}
}

func TestHugeTransactionIsAtomicOnTheTarget(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{source: ownDatabase(t)})
	rows := rig.Size(200_000, 10_000_000)
	p.mirror(fmt.Sprintf(`CREATE TABLE big (id int PRIMARY KEY, v int); INSERT INTO big SELECT generate_series(1, %d), 0`, rows))
	p.source.Exec(`UPDATE big SET v = v + 1; DELETE FROM big WHERE id % 4 = 0`)
	p.level()
	p.target.Expect(`SELECT count(DISTINCT xmin::text) FROM big`, "1")
	p.target.Super.Expect(`SELECT min(v), count(*) FROM big`, fmt.Sprintf("1|%d", rows/4*3))
}

func TestValueLargerThanAnyBatch(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{})
	size := rig.Size(20<<20, 200<<20)
	p.mirror(fmt.Sprintf(`CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, repeat('a', %d)), (2, 'small')`, size))
	p.source.Exec(fmt.Sprintf(`UPDATE t SET id = 3 WHERE id = 1; UPDATE t SET v = repeat('b', %d) WHERE id = 2; INSERT INTO t VALUES (4, 'small')`, size))
	p.level()
}

// A prepared transaction has its rows in the log long before its verdict.
func TestPreparedTransactionsCountAtTheirCommit(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{source: ownDatabase(t, rig.Setting("max_prepared_transactions", "4"))})
	p.mirror(keylessTable)
	prepare := func(name string) {
		p.source.Exec(`BEGIN`, `INSERT INTO k VALUES ('`+name+`')`, `PREPARE TRANSACTION '`+name+`'`)
	}
	prepare("kept")
	prepare("undone")
	p.write("ordinary")
	p.level()
	p.awaitAcknowledged()
	p.Restart()
	p.source.Server.Restart(t)
	p.source.Exec(`COMMIT PREPARED 'kept'`, `ROLLBACK PREPARED 'undone'`)
	p.level()

	prepare("across the seam")
	p.Exec(onTables("flag_for_refresh", "k"))
	p.source.Super.Await(`SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'transactionid'`, "1")
	p.source.Exec(`COMMIT PREPARED 'across the seam'`)
	p.level()
}

// A commit that has not waited for its WAL is ahead of every position that the source reports.
func TestWaitCoversCommitsThatAreNotFlushed(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{source: ownDatabase(t, rig.Setting("synchronous_commit", "off"), rig.Setting("wal_writer_delay", "10s"))})
	p.mirror(keylessTable)
	for range 20 {
		p.write("lazy")
		p.level()
	}
}
