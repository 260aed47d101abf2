package mirror_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"millrace/tests/rig"
)

// booksBalance holds after every pgbench transaction, and nowhere inside one.
const booksBalance = `
	SELECT (SELECT coalesce(sum(delta), 0) FROM pgbench_history) = ALL (VALUES
		((SELECT sum(abalance) FROM pgbench_accounts)),
		((SELECT sum(tbalance) FROM pgbench_tellers)),
		((SELECT sum(bbalance) FROM pgbench_branches)))`

func TestPgbenchThroughCopyMirrorAndKills(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{source: ownDatabase(t)})
	url := p.source.OwnerURL()
	rig.Run(t, rig.ClientCommand(t, "pgbench", "--initialize", "--quiet", "--scale", rig.Size("1", "10"), url))
	p.source.Exec(`UPDATE pgbench_accounts SET filler = 'halfway' WHERE aid = 50000`, `CLUSTER pgbench_accounts USING pgbench_accounts_pkey`)
	load := rig.StartProgram(t, rig.ClientCommand(t, "pgbench", "--no-vacuum", "--client=3", "--time=3600", "--rate", rig.Size("300", "2000"), url))
	p.source.Await(`SELECT count(*) > 0 FROM pgbench_history`, "t")

	p.mapAll()
	midCopy := p.sourceNet.HoldData("halfway")
	p.Exec(start)
	midCopy.Await()
	p.target.Super.Await(`SELECT tuples_processed > 0 FROM pg_stat_progress_copy WHERE datname = current_database()`, "t")
	p.Kill()
	p.sourceNet.Cut()
	p.Start()
	p.Exec(wait)

	// Each look at the target, whenever it falls, shows the source as of one commit.
	advance := func() {
		history := p.target.Value(`SELECT count(*) FROM pgbench_history`)
		before, _ := strconv.Atoi(history)
		rig.Await(t, func() error {
			p.target.Expect(booksBalance, "t")
			if p.target.Value(fmt.Sprintf(`SELECT count(*) > %d FROM pgbench_history`, before+100)) != "t" {
				return fmt.Errorf("the target's history stays near %d rows", before)
			}
			return nil
		})
	}
	for range rig.Size(4, 40) {
		advance()
		p.Restart()
	}

	// A refresh under load brings its table level with the others.
	p.Exec(onTables("flag_for_refresh", "pgbench_history") + wait)
	advance()

	// Lag raises no alarm, and a repair under load leaves the table level too.
	p.ExpectVerified("FINANCE")
	p.target.Exec(`INSERT INTO pgbench_accounts VALUES (0, 1, 0, 'stray')`, `DELETE FROM pgbench_history WHERE ctid = (SELECT min(ctid) FROM pgbench_history)`)
	if rows := strings.Join(p.Query(`EXEC sys.sp_cdc_verify 'FINANCE', 'pgbench_accounts, pgbench_history', @repair = 1`), " "); !strings.Contains(rows, "|0|1|0|1 ") || !strings.HasSuffix(rows, "|1|0|0|1") {
		t.Fatalf("the repair gave %s", rows)
	}
	advance()

	load.Kill()
	p.source.Await(`SELECT count(*) FROM pg_stat_activity WHERE application_name = 'pgbench'`, "0")
	p.level()
	p.Expect(state, "MIRRORING")
}
