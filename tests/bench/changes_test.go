package bench_test

import (
	"errors"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/catalog"
	"millrace/engine"
	"millrace/procs"
	"millrace/tests/rig"
	"millrace/wire/dialect"
	"millrace/wire/session"
)

const (
	changes     = 10_000_000
	rowsInRange = 1000 // one transaction
)

// BenchmarkChangeTable queries ten million captured inserts of six columns, inside the SQL engine.
// The peer is PostgreSQL, asked the like question of the source table, by its primary key.
func BenchmarkChangeTable(b *testing.B) {
	source := rig.StartPostgres(b, rig.Setting("max_wal_size", "8GB")).NewDatabase(b)
	source.Exec(`CREATE TABLE t (id bigint PRIMARY KEY, customer int, item text, quantity int, price numeric(10,2), placed timestamp)`)
	m := openInstance(b)
	m.run(`EXEC sys.sp_cdc_add_datastore 'shop', ` + rig.Literal(source.SourceURL()))
	m.run(`USE shop; EXEC sys.sp_cdc_enable_db; EXEC sys.sp_cdc_enable_table 'public', 't', 't', @role_name = NULL; EXEC sys.sp_cdc_stop_job`)
	for first := 0; first < changes; first += rowsInRange {
		source.Exec(fmt.Sprintf(`INSERT INTO t SELECT n, n %% 9973, 'item ' || n %% 1000, n %% 7, n %% 100000 / 100.0, timestamp '2026-01-01' + n * interval '1 s'
			FROM generate_series(%d, %d) n`, first, first+rowsInRange-1))
	}
	m.run(`EXEC sys.sp_cdc_scan @maxtrans = 1000000`)
	source.Exec(`VACUUM ANALYZE t`)
	m.keep = true
	m.run(`SELECT start_lsn FROM cdc.lsn_time_mapping WHERE tran_id <> 0x00`)
	lsns := m.kept
	m.keep = false

	rng := rand.New(rand.NewPCG(1, 0))
	fixed := func(ours, theirs string) func() (string, string) {
		return func() (string, string) { return ours, theirs }
	}
	inRange := func(format string) func() (string, string) {
		return func() (string, string) {
			i := rng.IntN(len(lsns))
			return fmt.Sprintf(format, lsns[i][0]), fmt.Sprintf(`SELECT * FROM t WHERE id BETWEEN %d AND %d`, i*rowsInRange, (i+1)*rowsInRange-1)
		}
	}
	for _, c := range []struct {
		name    string
		rows    int
		queries func() (ours, theirs string)
	}{
		{"all_changes", rowsInRange, inRange(`SELECT * FROM cdc.fn_cdc_get_all_changes_t(0x%X, 0x%[1]X, N'all')`)},
		{"net_changes", rowsInRange, inRange(`SELECT * FROM cdc.fn_cdc_get_net_changes_t(0x%X, 0x%[1]X, N'all')`)},
		{"table_range", rowsInRange, inRange(`SELECT * FROM cdc.t_CT WHERE __$start_lsn BETWEEN 0x%X AND 0x%[1]X`)},
		{"min_lsn", 1, fixed(`SELECT sys.fn_cdc_get_min_lsn('t')`, `SELECT min(id) FROM t`)},
		{"max_lsn", 1, fixed(`SELECT sys.fn_cdc_get_max_lsn()`, `SELECT max(id) FROM t`)},
		{"table_max", 1, fixed(`SELECT MAX(__$start_lsn) FROM cdc.t_CT`, `SELECT max(id) FROM t`)},
		{"whole_table", changes, fixed(`SELECT * FROM cdc.t_CT`, `COPY t TO '/dev/null'`)},
	} {
		b.Run(c.name, func(b *testing.B) {
			var peer time.Duration
			m.peakHeap = 0
			for b.Loop() {
				ours, theirs := c.queries()
				if rows := m.run(ours); rows != c.rows {
					b.Fatalf("%s: %d rows, want %d", ours, rows, c.rows)
				}
				b.StopTimer()
				started := time.Now()
				source.Super.Exec(theirs)
				peer += time.Since(started)
				b.StartTimer()
			}
			b.ReportMetric(peer.Seconds()/b.Elapsed().Seconds(), "x-peer")
			b.ReportMetric(float64(c.rows*b.N)/b.Elapsed().Seconds(), "rows/s")
			if m.peakHeap > 0 {
				b.ReportMetric(float64(m.peakHeap>>20), "peak-heap-MiB")
			}
		})
	}
}

// instance is a Millrace in this process, and a session on it whose rows are counted.
type instance struct {
	b        *testing.B
	session  *session.Session
	rows     int
	keep     bool
	kept     []sql.Row
	peakHeap uint64
}

func openInstance(b *testing.B) *instance {
	must := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	logger := slog.New(slog.DiscardHandler)
	store, err := catalog.OpenStore(b.TempDir(), logger)
	must(err)
	cat, err := catalog.Open(store.DB)
	must(err)
	admin := catalog.Login{Name: "admin", Sysadmin: true}
	must(cat.Update(func(s *catalog.State) error { s.Logins.Put(admin); return nil }))
	eng, err := engine.Open(engine.Config{DB: store.DB, Catalog: cat, Logger: logger, MaxLogBytes: math.MaxInt64})
	must(err)
	s, err := session.NewServer(cat, procs.New(eng)).Open(admin, "master", dialect.TSQL)
	must(err)
	b.Cleanup(func() {
		s.Close()
		must(errors.Join(eng.Close(), store.Close()))
	})
	return &instance{b: b, session: s}
}

func (m *instance) run(text string) (rows int) {
	m.rows = 0
	if err := m.session.Run(m.b.Context(), text, m); err != nil {
		m.b.Fatalf("%s: %v", text, err)
	}
	return m.rows
}

func (m *instance) Notice(string)             {}
func (m *instance) Columns(sql.Schema) error  { return nil }
func (m *instance) Done(session.Result) error { return nil }

func (m *instance) Row(row sql.Row) error {
	if m.rows++; m.keep {
		m.kept = append(m.kept, row)
	}
	if m.rows%100_000 == 0 {
		heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
		metrics.Read(heap)
		m.peakHeap = max(m.peakHeap, heap[0].Value.Uint64())
	}
	return nil
}
