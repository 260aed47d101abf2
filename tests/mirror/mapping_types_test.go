package mirror_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"millrace/tests/rig"
)

// Three subscriptions take one random history, through a kill. Small keys make rows meet: moves onto a drifted
// row, swaps of a unique value, which send a batch down the in-order path, and large values that are not logged.
func TestMappingTypesAgreeWithTheSource(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{})
	p.source.Exec(`CREATE TABLE t (id int PRIMARY KEY, v int, big text, list int[]); ALTER TABLE t ALTER big SET STORAGE EXTERNAL;
		CREATE TABLE audited (LIKE t INCLUDING ALL); CREATE TABLE k (v int);
		CREATE TABLE seats (id int PRIMARY KEY, seat int UNIQUE DEFERRABLE); INSERT INTO seats VALUES (1, 1), (2, 2)`)
	p.target.Super.Exec(p.target.Expand(`CREATE TABLE seats (id int PRIMARY KEY, seat int UNIQUE); ALTER TABLE seats OWNER TO {target_role}`))
	p.Exec(`EXEC sp_cdc_map_table 'FINANCE', 't', NULL, 'adaptive_apply'; EXEC sp_cdc_map_table 'FINANCE', 'k', NULL, 'adaptive_apply';
		EXEC sp_cdc_map_table 'FINANCE', 'seats', NULL, 'adaptive_apply'; EXEC sp_cdc_map_table 'FINANCE', 'audited', NULL, 'live_audit';
		EXEC sp_cdc_add_subscription 'SOFT', 'shop', 'reports'; EXEC sp_cdc_map_table 'SOFT', 't', 'soft', 'soft_delete';
		EXEC sp_cdc_start_mirror 'SOFT'; EXEC sp_cdc_wait 'SOFT';` + start + wait)
	random := rand.New(rand.NewPCG(5, 5))
	for round := range rig.Size(6, 60) {
		p.Exec(end)
		p.target.Super.Exec(fmt.Sprintf(`DELETE FROM t WHERE id %% 3 = %d; UPDATE t SET v = -1; INSERT INTO t SELECT generate_series(0, 11, %d) ON CONFLICT DO NOTHING`,
			round%3, 2+round%3), `DELETE FROM t WHERE big IS NULL AND id IN (`+p.source.Value(`SELECT string_agg(id::text, ',') FROM (SELECT id FROM t UNION SELECT -1) ids`)+`)`)
		for range 25 {
			id, other := random.IntN(12), random.IntN(12)
			statement := []string{
				fmt.Sprintf(`INSERT INTO @ VALUES (%d, %d, repeat('%[2]d', 5000), '{%[2]d}') ON CONFLICT DO NOTHING`, id, other),
				fmt.Sprintf(`INSERT INTO @ VALUES (%d, %d, 'small') ON CONFLICT DO NOTHING`, id, other),
				fmt.Sprintf(`UPDATE @ SET v = v + 1 WHERE id <= %d`, id),
				fmt.Sprintf(`UPDATE @ SET id = %d WHERE id = %d AND NOT EXISTS (SELECT FROM @ WHERE id = %[1]d)`, id, other),
				fmt.Sprintf(`DELETE FROM @ WHERE id = %d`, id),
			}[random.IntN(5)]
			p.source.Exec(strings.ReplaceAll(statement, "@", "t") + "; " + strings.ReplaceAll(statement, "@", "audited") +
				fmt.Sprintf(`; INSERT INTO k VALUES (%d); UPDATE k SET v = v + 1 WHERE v = %d; DELETE FROM k WHERE v = 12`, id, other))
		}
		if round%2 == 1 {
			p.source.Exec(`UPDATE seats SET seat = 0 WHERE id = 1; UPDATE seats SET seat = 3 - seat WHERE id = 2;
				UPDATE seats SET seat = (SELECT 3 - max(seat) FROM seats) WHERE id = 1`)
		}
		// Each key is touched at least once, so that all drift heals.
		p.source.Exec(`UPDATE t SET v = v; CREATE TEMP TABLE absent ON COMMIT DROP AS SELECT generate_series(0, 11) AS id EXCEPT SELECT id FROM t;
			INSERT INTO t TABLE absent; DELETE FROM t WHERE id IN (TABLE absent)`)
		if p.Exec(start); round == 2 {
			interruptions["kill"](p)
		}
		p.level("t", "k", "seats")
		p.Exec(`EXEC sp_cdc_wait 'SOFT'`)
		const columns = `id, v, md5(big), list`
		p.target.Expect(`SELECT `+columns+` FROM soft WHERE NOT is_deleted ORDER BY 1`, p.source.Query(`SELECT `+columns+` FROM t ORDER BY 1`)...)
		p.target.Expect(`SELECT count(*) FROM soft`, "12")
		// Each image that an entry added and none took away is a row of the source, once.
		p.target.Expect(`SELECT `+columns+`, sum(CASE WHEN audtype IN ('UB', 'DL') THEN -1 ELSE 1 END) FROM audited GROUP BY 1, 2, 3, 4
			HAVING sum(CASE WHEN audtype IN ('UB', 'DL') THEN -1 ELSE 1 END) <> 0 ORDER BY 1`, p.source.Query(`SELECT `+columns+`, 1 FROM audited ORDER BY 1`)...)
	}
}

// A row that is written once for a whole backlog has a low command id.
func TestAdaptiveApplyFoldsABacklog(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{})
	p.mirror(`CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t SELECT generate_series(1, 500), 0`)
	p.Exec(`EXEC sp_cdc_reassign_table 'FINANCE', 't', @mapping_type = 'adaptive_apply'`)
	p.Restart() // which it must remember
	p.target.Super.Exec(`DELETE FROM t WHERE id % 2 = 0; INSERT INTO t SELECT generate_series(501, 600), -1`)
	p.source.Exec(`INSERT INTO t SELECT generate_series(501, 1000), 0; UPDATE t SET v = 1; UPDATE t SET v = 2; DELETE FROM t WHERE id % 5 = 0`)
	p.level()
	p.target.Expect(`SELECT max(cmin::text::int) < 5 FROM t`, "t")
	p.Exec(`EXEC sp_cdc_reassign_table 'FINANCE', 't', @mapping_type = 'standard'`)
}

func TestReassignTakesEffectBetweenTransactions(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{})
	p.target.Super.Exec(p.target.Expand(`CREATE TABLE t (id int PRIMARY KEY, v text); ALTER TABLE t OWNER TO {target_role}`))
	p.mapAll(`CREATE TABLE t (id int PRIMARY KEY, v text, extra int DEFAULT 1)`)
	p.Exec(start + wait)
	p.target.Super.Exec(`ALTER TABLE t ADD extra int`)
	gate := p.closeGate("t")
	p.source.Exec(`INSERT INTO t SELECT n, CASE n WHEN 1 THEN 'gate' END FROM generate_series(1, 30000) n`)
	gate.awaitArrival()
	reassigned := p.Begin(`EXEC sp_cdc_reassign_table 'FINANCE', 't'`)
	gate.open()
	if err := reassigned(); err != nil {
		t.Fatal(err)
	}
	p.source.Exec(`INSERT INTO t VALUES (0)`)
	p.Exec(wait)
	p.target.Super.Expect(`SELECT id FROM t WHERE extra = 1`, "0")
}
