//go:build slow

package mysql

import (
	"fmt"
	"testing"
)

// A prepared transaction's rows are in the log before the copy's position, and in no snapshot until its verdict.
func TestXAAcrossTheSeamOfACopy(t *testing.T) {
	onOwn(t, func(p *pair) {
		p.src.Exec("CREATE TABLE k (n int)", "CREATE TABLE later (n int)")
		across := func(table, verdict, calls string) {
			p.t.Helper()
			held := p.src.Connect()
			held.Exec(fmt.Sprintf("XA START 'x'; INSERT INTO %s VALUES (1); XA END 'x'; XA PREPARE 'x'", table))
			p.Exec(calls + "; " + start)
			held.Exec("XA " + verdict + " 'x'")
			p.same("SELECT * FROM " + table)
		}
		across("k", "COMMIT", p.mapping("k"))
		across("k", "COMMIT", "EXEC sp_cdc_flag_for_refresh 'S', 'k'")
		across("k", "ROLLBACK", "EXEC sp_cdc_flag_for_refresh 'S', 'k'")
		across("later", "COMMIT", p.mapping("later"))
	})
}
