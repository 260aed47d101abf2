//go:build slow

package bounds_test

import "testing"

func TestOneTransaction(t *testing.T) {
	onEachEngine(t, 10_000_000, func(p *pair, rows int) {
		p.source.Exec(`CREATE TABLE t (id int PRIMARY KEY, amount int, note varchar(40))`)
		p.mirror()
		p.carry("insert", `INSERT INTO t SELECT n, n % 1000, md5(concat(n)) FROM `+p.numbers(rows))
		p.expectSame("id, amount, note", rows)
		if p.targetDB != nil {
			p.target.Expect(`SELECT count(*) FROM t WHERE NOT xmin = (SELECT xmin FROM t WHERE id = 1)`, "0")
		}
		p.expectCopies(1)
	})
}
