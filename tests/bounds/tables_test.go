//go:build slow

package bounds_test

import (
	"fmt"
	"strconv"
	"testing"

	"millrace/tests/rig"
)

func TestManyTables(t *testing.T) {
	atEachSize(t, 1000, func(t *testing.T, tables int) {
		p := postgresPair(t)
		onEach := func(statement string) (all []string) {
			for i := range tables {
				all = append(all, fmt.Sprintf(statement, i))
			}
			return all
		}
		p.source.Exec(onEach(`CREATE TABLE t%d (id int PRIMARY KEY, amount int, note text);
			INSERT INTO t%[1]d SELECT n, %[1]d, md5(n::text) FROM generate_series(1, 100) n`)...)
		p.step("map", func() { p.Exec(`EXEC sp_cdc_map_table 'S', 'public.*'`) })
		p.step("copy", func() {
			p.Exec(`EXEC sp_cdc_start_mirror 'S'`)
			p.wait()
		})
		write := onEach(`UPDATE t%d SET amount = amount + id WHERE id <= 10; INSERT INTO t%[1]d SELECT max(id) + 1, 0, 'new' FROM t%[1]d`)
		p.carry("write to each", write...)
		p.carry("write to each again", write...)

		p.Kill()
		p.source.Exec(write...)
		p.Start()
		p.step("restart and catch up", p.wait)
		rig.ExpectSame(p.sourceDB, p.targetDB)
		p.step("list", func() {
			p.Expect(`SELECT count(*) FROM sys.cdc_table_mappings WHERE status = 'ACTIVE'`, strconv.Itoa(tables))
		})
		p.expectCopies(tables)
	})
}
