//go:build slow

package bounds_test

import (
	"fmt"
	"testing"

	"millrace/tests/rig"
)

const rowBytes = 1000

// fill inserts rows of rowBytes in one transaction. Each is a piece of one long text, so that the store can compress little.
func (p *pair) fill(first, rows int) {
	p.t.Helper()
	const text = 1_000_000
	if p.sourceDB == nil {
		p.source.Exec(fmt.Sprintf(`INSERT INTO t SELECT %d + n, repeat(md5(n), %d) FROM %s`, first, rowBytes/32, p.numbers(rows)))
		return
	}
	p.source.Exec(fmt.Sprintf(`WITH noise AS MATERIALIZED (SELECT convert_to(%s, 'UTF8') AS v)
		INSERT INTO t SELECT %d + n, encode(substr(v, n %% %d * %d + 1, %[4]d), 'escape') FROM noise, %s`,
		p.noise(fmt.Sprint(first), text), first, text/rowBytes, rowBytes, p.numbers(rows)))
}

func TestATargetThatIsAway(t *testing.T) {
	atEachSize(t, 10_000_000_000, func(t *testing.T, bytes int) {
		const rowsPerCommit, commitsPerLook = 10_000, 10
		p, rows := postgresPair(t), bytes/rowBytes
		p.source.Exec(`CREATE TABLE t (id int PRIMARY KEY, v text)`)
		p.mirror()
		p.targetDB.Server.Stop(t)
		p.step("away", func() {
			for first := 0; first < rows; first += rowsPerCommit {
				if p.fill(first, rowsPerCommit); (first/rowsPerCommit+1)%commitsPerLook == 0 {
					p.source.Await(`SELECT confirmed_flush_lsn >= '`+p.source.Value(`SELECT pg_current_wal_lsn()`)+`' FROM pg_replication_slots`, "t")
				}
			}
		})
		// The slot's restart position, by which the source frees its log, follows at a checkpoint.
		p.sourceDB.Super.Await(`CHECKPOINT; SELECT pg_current_wal_lsn() - restart_lsn < 16 << 20 FROM pg_replication_slots`, "t")
		p.sourceDB.Super.Expect(`CHECKPOINT; SELECT sum(size) < 1.5 * pg_size_bytes(current_setting('max_wal_size')) FROM pg_ls_waldir()`, "t")
		p.Expect(fmt.Sprintf(`SELECT log_bytes >= %d, log_held_by FROM sys.cdc_datastores WHERE name = 'src'`, bytes), "1|S")

		p.targetDB.Server.Start(t)
		p.step("catch up", func() {
			// The worst moment to load the parser of the postgres dialect.
			p.target.Await(`SELECT count(*) FROM (SELECT FROM t LIMIT 1) some_row`, "1")
			p.Connect(rig.PostgresProtocol).Expect(`SELECT name FROM sys.cdc_subscriptions`, "S")
			p.wait()
		})
		p.expectSame("id, v", rows)
		p.Await(`SELECT log_bytes FROM sys.cdc_datastores WHERE name = 'src'`, "0")
		p.expectCopies(1)
	})
}
