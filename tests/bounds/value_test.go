//go:build slow

package bounds_test

import (
	"crypto/md5"
	"fmt"
	"strings"
	"testing"

	"millrace/tests/rig"
)

// copiesAllowed is how many times over the server may hold the largest value, beyond the bound:
// two copies of an update, which has the old value and the new.
const copiesAllowed = 4

// noise is an expression for a text that the store cannot compress: it repeats itself only after a megabyte.
func (p *pair) noise(seed string, size int) string {
	const period = 1_000_000
	joined := "string_agg(md5(concat('%s', n)), '')"
	if p.sourceDB == nil {
		joined = "group_concat(md5(concat('%s', n)) SEPARATOR '')"
	}
	return fmt.Sprintf("(SELECT repeat("+joined+", %d) FROM %s)", seed, size/period, p.numbers(period/32))
}

func TestOneValue(t *testing.T) {
	onEachEngine(t, 100_000_000, func(p *pair, size int) {
		p.allowed += copiesAllowed * int64(size)
		text := "longtext"
		if p.sourceDB != nil {
			text = "text COMPRESSION lz4"
		}
		p.source.Exec(`CREATE TABLE t (id int PRIMARY KEY, n int, v `+text+`)`, `INSERT INTO t VALUES (1, 0, `+p.noise("copied", size)+`)`)
		p.step("copy", p.mirror)
		p.expectSame("id, n, v", 1)
		p.carry("insert", `INSERT INTO t VALUES (2, 0, `+p.noise("inserted", size)+`)`)
		p.expectSame("id, n, v", 2)
		p.carry("update", `UPDATE t SET v = `+p.noise("updated", size)+` WHERE id = 1`)
		p.carry("update beside it", `UPDATE t SET n = 1 WHERE id = 2`)
		p.expectSame("id, n, v", 2)

		// From here on an update has both values, on either engine.
		p.Exec(`USE src; EXEC sp_cdc_enable_db; EXEC sp_cdc_enable_table '` + p.schema + `', 't', @role_name = NULL, @capture_instance = 't'`)
		const digest = `SELECT md5(v) FROM t WHERE id = 2`
		before := p.source.Value(digest)
		p.carry("update, captured", `UPDATE t SET v = `+p.noise("captured", size)+` WHERE id = 2`)
		p.expectSame("id, n, v", 2)
		p.Exec(`EXEC sp_cdc_scan`)
		for _, protocol := range []rig.Protocol{rig.MySQLProtocol, rig.PostgresProtocol} {
			p.step("read, "+string(protocol), func() {
				var got []string
				for _, v := range p.Connect(protocol).Query(`USE src; SELECT v FROM cdc.t_CT`) {
					got = append(got, fmt.Sprintf("%x", md5.Sum([]byte(v))))
				}
				if want := before + " " + p.source.Value(digest); strings.Join(got, " ") != want {
					p.t.Errorf("the change table has values with the digests %s, want %s", got, want)
				}
			})
		}

		p.carry("ten in a transaction", `INSERT INTO t SELECT 10 + numbers.n, 0, v FROM t, (SELECT n FROM `+p.numbers(10)+`) numbers WHERE id = 1`)
		p.expectSame("id, n, v", 12)
		p.expectCopies(1)
	})
}
