package bench_test

import (
	"fmt"
	"testing"

	"millrace/tests/rig"
)

// BenchmarkVerify times sp_cdc_verify beside a refresh of the same table.
func BenchmarkVerify(b *testing.B) {
	rows := scaled(3_000_000)
	source, target := startPostgres(b), startPostgres(b)
	source.Exec(salesTable, fmt.Sprintf(`%s(1, %d) n`, salesRows, rows))
	source.Super.Exec(`VACUUM ANALYZE`, `CHECKPOINT`)
	m := startMillrace(b)
	m.Exec(fmt.Sprintf(`EXEC sp_cdc_add_datastore 'shop', %s; EXEC sp_cdc_add_datastore 'reports', %s; EXEC sp_cdc_add_subscription 'S', 'shop', 'reports';
		EXEC sp_cdc_map_table 'S', 'sales'; EXEC sp_cdc_start_mirror 'S'; EXEC sp_cdc_wait 'S', 600`, rig.Literal(source.SourceURL()), rig.Literal(target.TargetURL())))
	timed := func(work func()) func() sample {
		return func() sample {
			target.Super.Exec(`CHECKPOINT`)
			return measure(b, postgresProcess(b, source), postgresProcess(b, target), work)
		}
	}
	compare(b, "Verifying "+count(rows)+" rows", func() {},
		side{"A refresh", timed(func() { m.Exec(`EXEC sp_cdc_refresh 'S', @all = 1`) })},
		side{"Millrace", timed(func() { m.Expect(`EXEC sp_cdc_verify 'S'`, fmt.Sprintf("public.sales|%d|0|0|0|0", rows)) })})
}
