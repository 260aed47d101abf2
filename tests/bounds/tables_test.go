//go:build slow

package bounds_test

import (
	"fmt"
	"strconv"
	"testing"
)

func TestManyTables(t *testing.T) {
	onEachEngine(t, 1000, func(p *pair, tables int) {
		onEach := func(statements ...string) (all []string) {
			for i := range tables {
				for _, statement := range statements {
					all = append(all, fmt.Sprintf(statement, i))
				}
			}
			return all
		}
		p.source.Exec(onEach(`CREATE TABLE t%d (id int PRIMARY KEY, amount int, note text)`, `INSERT INTO t%d SELECT n, %[1]d, md5(concat(n)) FROM `+p.numbers(100))...)
		p.step("map", func() { p.Exec(`EXEC sp_cdc_map_table 'S', '` + p.schema + `.*', '` + p.targetSchema + `.*'`) })
		p.step("copy", func() {
			p.Exec(`EXEC sp_cdc_start_mirror 'S'`)
			p.wait()
		})
		write := onEach(`UPDATE t%d SET amount = amount + id WHERE id <= 10`, `INSERT INTO t%d SELECT max(id) + 1, 0, 'new' FROM t%[1]d`)
		p.carry("write to each", write...)
		p.carry("write to each again", write...)

		p.Kill()
		p.source.Exec(write...)
		p.Start()
		p.step("restart and catch up", p.wait)
		for _, table := range onEach("t%d") {
			p.expectSameIn(table, "id, amount, note", 103)
		}
		p.step("list", func() {
			p.Expect(`SELECT count(*) FROM sys.cdc_table_mappings WHERE status = 'ACTIVE'`, strconv.Itoa(tables))
		})
		p.expectCopies(tables)
	})
}
