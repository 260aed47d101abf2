package bench_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"millrace/tests/rig"
)

const (
	mirroredRows = 300_000
	ordersTable  = `(id bigint PRIMARY KEY, first text, last text, item text, quantity int, price numeric(10,2), placed timestamp)`
)

// drain is a subscription whose server is stopped while its source builds up a backlog.
type drain struct {
	*rig.Millrace
	source, target *rig.Database
	took           []time.Duration
}

// newDrain maps two tables, of which only orders is ever written. derived names the one that gets derived columns, if any.
func newDrain(b *testing.B, source, target *rig.Postgres, derived string) *drain {
	d := &drain{Millrace: rig.StartMillrace(b), source: source.NewDatabase(b), target: target.NewDatabase(b)}
	d.source.Exec(`CREATE TABLE orders `+ordersTable, `CREATE TABLE idle `+ordersTable)
	d.Exec(fmt.Sprintf(`EXEC sp_cdc_add_datastore 'shop', %s; EXEC sp_cdc_add_datastore 'reports', %s;
		EXEC sp_cdc_add_subscription 'S', 'shop', 'reports'; EXEC sp_cdc_map_table 'S', 'public.*'`, rig.Literal(d.source.SourceURL()), rig.Literal(d.target.TargetURL())))
	if derived != "" {
		d.Exec(fmt.Sprintf(`EXEC sp_cdc_add_derived_column 'S', '%s', 'name', '%%CONCAT(first, " ", last)', 'varchar', 60;
			EXEC sp_cdc_add_derived_column 'S', '%[1]s', 'label', 'UPPER(item)', 'varchar', 30;
			EXEC sp_cdc_add_derived_column 'S', '%[1]s', 'total', 'price * quantity', 'decimal(14,2)'`, derived))
	}
	d.Exec(`EXEC sp_cdc_start_mirror 'S'; EXEC sp_cdc_wait 'S'`)
	d.Stop()
	return d
}

// round inserts rows, updates a third of them and deletes a sixth, 100 to a transaction, and times their way to the target.
func (d *drain) round(b *testing.B) {
	d.source.Exec(`TRUNCATE orders`)
	d.Start()
	d.Exec(`EXEC sp_cdc_wait 'S'`)
	d.Stop()
	for _, work := range []struct {
		rows      int
		statement string
	}{
		{mirroredRows, `INSERT INTO orders SELECT n, 'first' || n % 997, 'last' || n % 9973, 'item ' || n % 1000, n % 7, n % 100000 / 100.0,
			timestamp '2026-01-01' + n * interval '1 s' FROM generate_series(i, i + 99) n`},
		{mirroredRows / 3, `UPDATE orders SET quantity = quantity + 1 WHERE id BETWEEN i AND i + 99`},
		{mirroredRows / 6, `DELETE FROM orders WHERE id BETWEEN i AND i + 99`},
	} {
		d.source.Exec(`SET synchronous_commit = off`, fmt.Sprintf(`DO $$ BEGIN FOR i IN 0..%d BY 100 LOOP %s; COMMIT; END LOOP; END $$`, work.rows-1, work.statement))
	}
	d.source.Super.Exec(`CHECKPOINT`)
	d.target.Super.Exec(`CHECKPOINT`)
	d.Start()
	started := time.Now()
	d.Exec(`EXEC sp_cdc_wait 'S', 600`)
	d.took = append(d.took, time.Since(started))
	d.Stop()
	const summary = `SELECT count(*), sum(quantity) FROM orders`
	if got, want := d.target.Super.Value(summary), d.source.Value(summary); got != want {
		b.Fatalf("the target has %s, and the source %s", got, want)
	}
}

// median returns the middle one of a figure for each round.
func (d *drain) median(figure func(round int) float64) float64 {
	figures := make([]float64, len(d.took))
	for i := range figures {
		figures[i] = figure(i)
	}
	slices.Sort(figures)
	return figures[len(figures)/2]
}

// BenchmarkDerivedColumns drains one backlog from PostgreSQL to PostgreSQL, decoding included. The peer is a subscription with no expressions.
func BenchmarkDerivedColumns(b *testing.B) {
	roomy := rig.Setting("max_wal_size", "8GB")
	var drains []*drain
	for _, derived := range []string{"", "idle", "orders"} {
		// Each has its own source, so that it does not read through the others' log.
		drains = append(drains, newDrain(b, rig.StartPostgres(b, roomy), rig.StartPostgres(b, roomy), derived))
	}
	for b.Loop() {
		for range 7 {
			for _, d := range drains {
				d.round(b)
			}
		}
	}
	peer := drains[0]
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(peer.median(func(i int) float64 { return mirroredRows * 1.5 / peer.took[i].Seconds() }), "peer-changes/s")
	for unit, d := range map[string]*drain{"beside-derived/peer": drains[1], "derived/peer": drains[2]} {
		b.ReportMetric(d.median(func(i int) float64 { return peer.took[i].Seconds() / d.took[i].Seconds() }), unit)
	}
}
