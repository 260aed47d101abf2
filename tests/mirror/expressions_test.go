package mirror_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"millrace/tests/rig"
)

const expressionsTable = `
	CREATE TABLE s.t (id int PRIMARY KEY, region text NOT NULL, n int, price numeric(9,2), ratio float8, day date, at timestamptz, ok bool, big text);
	ALTER TABLE s.t ALTER big SET STORAGE EXTERNAL`

var (
	filters = []string{"n > 3", "region <> 'n' OR price < 40", `%IF(ok, n, -n) > -5 AND day >= '2020-01-05'`, "total IS NOT NULL AND total < 200", "id % 3 > 0", ""}
	keys    = []string{"region || '-' || id", `%CONCAT(%TOCHAR(id, 6), %UPPER(region))`, "CAST(id * 100 + COALESCE(n, 0) AS text)", "MD5(CAST(id AS text))"}
)

// Each seed is a filter, a derived key, a mapping type and a kind of target. Two subscriptions have that mapping:
// one mirrors, and the other is refreshed after each round of random changes.
func TestAMirroredTargetEqualsAFreshRefresh(t *testing.T) {
	t.Parallel()
	seeds := map[string]int{}
	for seed := range rig.Size(6, 48) {
		seeds[fmt.Sprint(seed)] = seed
	}
	inTurn(t, "follow", seeds, func(p *pair, seed int) {
		random := rand.New(rand.NewPCG(uint64(seed), 6))
		p.source.Exec(expressionsTable, randomChanges(random, 20))
		const columns = `(code varchar(40) %s PRIMARY KEY, n int, total decimal(14,2), label text, due date, stamp text, size int, cheap boolean)`
		target, read := "reports", p.target.Super.Query
		if seed%3 == 2 {
			target, read = fmt.Sprint("here", seed), p.Query
			p.Exec(fmt.Sprintf(`CREATE DATABASE %s; USE %[1]s; CREATE SCHEMA s; CREATE TABLE s.mirrored %s; CREATE TABLE s.fresh %[2]s`, target, fmt.Sprintf(columns, "COLLATE utf8mb4_0900_bin")))
		} else {
			p.target.Exec(fmt.Sprintf(`CREATE SCHEMA s; CREATE TABLE s.mirrored %s; CREATE TABLE s.fresh %[1]s`, fmt.Sprintf(columns, "")))
		}
		key, filter, typ := keys[random.IntN(len(keys))], filters[seed%len(filters)], []string{"standard", "adaptive_apply"}[random.IntN(2)]
		for _, name := range []string{"mirrored", "fresh"} {
			p.Exec(strings.NewReplacer("$sub", rig.Literal(name), "$to", name, "$target", target, "$type", typ, "$key", rig.Literal(key), "$filter", rig.Literal(filter)).Replace(`
				EXEC sp_cdc_add_subscription $sub, 'shop', '$target'; EXEC sp_cdc_map_table $sub, 's.t', 's.$to', '$type';
				EXEC sp_cdc_add_derived_column $sub, 't', 'code', $key, 'varchar', 40, @evaluation = 'both';
				EXEC sp_cdc_add_derived_column $sub, 't', 'total', 'price * n';
				EXEC sp_cdc_add_derived_column $sub, 't', 'label', 'CONCAT_WS("/", UPPER(region), price, ratio, ok, total)';
				EXEC sp_cdc_map_column $sub, 't', 'due', 'day + 30'; EXEC sp_cdc_map_column $sub, 't', 'stamp', 'CAST(at AS text)';
				EXEC sp_cdc_map_column $sub, 't', 'size', 'LENGTH(big) + n'; EXEC sp_cdc_map_column $sub, 't', 'cheap', 'total < 100';
				EXEC sp_cdc_change_mapping $sub, 't', @row_filter = $filter`))
			defer p.Exec(fmt.Sprintf(`EXEC sp_cdc_end_replication '%s'; EXEC sp_cdc_drop_subscription '%[1]s'`, name))
		}
		p.Exec(`EXEC sp_cdc_start_mirror 'mirrored'; EXEC sp_cdc_wait 'mirrored'`)
		for range 3 {
			for range 4 {
				p.source.Exec(randomChanges(random, 10))
			}
			p.Exec(`EXEC sp_cdc_wait 'mirrored'; EXEC sp_cdc_refresh 'fresh', @all = 1`)
			mirrored, fresh := read(`SELECT * FROM s.mirrored ORDER BY code`), read(`SELECT * FROM s.fresh ORDER BY code`)
			if !slices.Equal(mirrored, fresh) || len(fresh) == 0 {
				p.t.Fatalf("with the key %s and the filter %s, mirroring gave\n%q\nand a refresh\n%q", key, filter, mirrored, fresh)
			}
		}
	})
}

func randomChanges(random *rand.Rand, n int) string {
	var statements []string
	for range n {
		id, other, v := random.IntN(30), random.IntN(30), random.IntN(10)
		insert := fmt.Sprintf(`INSERT INTO s.t VALUES (%d, 'n', nullif(%d, 0), %d.05 * %[2]d, %[3]d / 7.0, date '2020-01-01' + %[3]d,
			timestamptz '1999-12-31 23:59:59.5+00' + %[3]d * interval '0.25 s', %[2]d %% 2 = 0, repeat('x', %[2]d * 1000)) ON CONFLICT DO NOTHING`, id, v, other)
		statements = append(statements, []string{
			insert, insert, insert,
			fmt.Sprintf(`UPDATE s.t SET n = nullif(%d, 0), ok = NOT ok WHERE id %% 7 = %d`, v, id%7),
			fmt.Sprintf(`UPDATE s.t SET region = substr('nsew', %d, 1), price = %d.5 WHERE id %% 5 = %d`, 1+v%4, other*3, id%5),
			fmt.Sprintf(`UPDATE s.t SET id = %d WHERE id = %d AND NOT EXISTS (SELECT FROM s.t WHERE id = %[1]d)`, id, other),
			fmt.Sprintf(`DELETE FROM s.t WHERE id = %d`, id),
		}[random.IntN(7)])
	}
	return strings.Join(statements, "; ")
}

// The conflicts are stored before the target commits, so a kill in between must not count them twice, or one after it lose them.
func TestEachConflictIsRecordedOnce(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{})
	p.mirror(keylessTable, `CREATE TABLE t (id int PRIMARY KEY)`)
	p.Exec(`EXEC sp_cdc_set_conflict_rule 'FINANCE', 't', 'target_wins'`)
	p.target.Super.Exec(`INSERT INTO t VALUES (1), (2)`)
	const conflicts = `SELECT source_row FROM sys.cdc_conflicts`
	gate := p.closeGate("k")
	p.source.Exec(`INSERT INTO t SELECT 1 UNION SELECT generate_series(3, 30000); INSERT INTO k SELECT 'row' FROM generate_series(1, 30000); INSERT INTO k VALUES ('gate')`)
	gate.awaitArrival()
	p.Expect(conflicts, `{"id": "1"}`)
	interruptions["kill"](p)
	gate.open()
	p.Exec(wait)

	hold := p.targetNet.HoldReply("COMMIT")
	p.source.Exec(`INSERT INTO t VALUES (2)`)
	hold.Await()
	interruptions["kill"](p)
	p.level()
	p.Expect(conflicts, `{"id": "1"}`, `{"id": "2"}`)
}
