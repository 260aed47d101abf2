//go:build slow

// Package bounds_test holds Millrace to its bound on memory at sizes far past the usual ones, and logs what each step costs.
package bounds_test

import (
	"flag"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"millrace/tests/rig"
)

var percents = flag.String("percent", "3", "the sizes to run, as a `list` of percentages of the full one")

const bound = 512 << 20

func init() { rig.Patience = time.Hour } // one statement can move gigabytes

// atEachSize runs a case with each share of its full size.
func atEachSize(t *testing.T, full int, run func(t *testing.T, size int)) {
	for text := range strings.SplitSeq(*percents, ",") {
		percent, err := strconv.Atoi(text)
		if err != nil || percent < 1 {
			t.Fatalf("-percent takes numbers from 1 up, as in 10,100, and not %q", text)
		}
		size := full / 100 * percent
		t.Run(strconv.Itoa(size), func(t *testing.T) { run(t, size) })
	}
}

// server is a Millrace whose costs are logged.
type server struct {
	*rig.Millrace
	t *testing.T
	// allowed is the most memory that it may ever take.
	allowed int64
}

// startServer speaks MySQL's protocol, since loading the other dialect's parser would hide every lesser peak.
func startServer(t *testing.T, flags ...string) *server {
	m := rig.StartMillrace(t, flags...)
	m.Client = m.Connect(rig.MySQLProtocol)
	return &server{m, t, bound}
}

// step logs what some work costs the server, and checks its memory so far.
func (s *server) step(name string, work func()) {
	s.t.Helper()
	pid, started := s.PID(), time.Now()
	before := rig.CPU(s.t, pid)
	if work(); s.PID() != pid {
		before = 0
	}
	took, cpu, peak := time.Since(started), rig.CPU(s.t, s.PID())-before, rig.Peak(s.t, s.PID())
	s.t.Logf("%-22s %7.2f s %7.2f s of CPU %5d MiB at the peak", name, took.Seconds(), cpu.Seconds(), peak>>20)
	if peak > s.allowed {
		s.t.Errorf("%s: the peak is over %d MiB", name, s.allowed>>20)
	}
}

// pair is the subscription S, from the datastore src to dst, each on a server of its own.
type pair struct {
	*server
	source, target *rig.Session
	// These are set for PostgreSQL only.
	sourceDB, targetDB *rig.Database
	// The tables are in these.
	schema, targetSchema string
	// hash and series are formats: an integer from a text, and a table of the numbers n from 1 up.
	hash, series string
}

func startPostgres(t *testing.T) *rig.Database {
	return rig.StartPostgres(t, rig.OwnIdentity("--wal-segsize=16"), rig.Setting("shared_buffers", "256MB"), rig.Setting("max_wal_size", "1GB")).NewDatabase(t)
}

func postgresPair(t *testing.T, flags ...string) *pair {
	source, target := startPostgres(t), startPostgres(t)
	p := &pair{
		server: startServer(t, flags...), source: source.Session, target: target.Session, sourceDB: source, targetDB: target,
		schema: "public", targetSchema: "public", hash: "hashtext(%s)", series: "generate_series(1, %d) n",
	}
	p.subscribe(source.SourceURL(), target.TargetURL())
	return p
}

func mariaDBPair(t *testing.T, flags ...string) *pair {
	start := func() *rig.MySQLDatabase {
		return rig.StartMySQL(t, rig.MariaDB, "--max-allowed-packet=1G", "--innodb-buffer-pool-size=1G", "--innodb-log-file-size=512M").NewDatabase(t)
	}
	source, target := start(), start()
	p := &pair{
		server: startServer(t, flags...), source: source.Session, target: target.Session,
		schema: source.Name, targetSchema: target.Name, hash: "crc32(%s)", series: "(SELECT seq AS n FROM seq_1_to_%d) numbers",
	}
	p.subscribe(source.SourceURL(), target.TargetURL())
	return p
}

// onEachEngine is atEachSize for PostgreSQL and for MariaDB.
func onEachEngine(t *testing.T, full int, run func(p *pair, size int), flags ...string) {
	t.Run("postgres", func(t *testing.T) {
		atEachSize(t, full, func(t *testing.T, size int) { run(postgresPair(t, flags...), size) })
	})
	t.Run("mariadb", func(t *testing.T) {
		atEachSize(t, full, func(t *testing.T, size int) { run(mariaDBPair(t, flags...), size) })
	})
}

func (p *pair) subscribe(source, target string) {
	p.Exec(fmt.Sprintf(`EXEC sp_cdc_add_datastore 'src', '%s'; EXEC sp_cdc_add_datastore 'dst', '%s'; EXEC sp_cdc_add_subscription 'S', 'src', 'dst'`, source, target))
}

// mirror maps the table t, and returns once it is copied.
func (p *pair) mirror() {
	p.t.Helper()
	p.Exec(`EXEC sp_cdc_map_table 'S', 't', 't'; EXEC sp_cdc_start_mirror 'S'`)
	p.wait()
}

func (p *pair) wait() {
	p.t.Helper()
	p.Exec(fmt.Sprintf(`EXEC sp_cdc_wait 'S', %d`, int(rig.Patience.Seconds())))
}

// carry has the source run some statements, and the target catch up.
func (p *pair) carry(name string, statements ...string) {
	p.t.Helper()
	p.step(name, func() {
		p.source.Exec(statements...)
		p.wait()
	})
}

func (p *pair) numbers(n int) string { return fmt.Sprintf(p.series, n) }

// expectSame checks that both ends have so many rows in t, and that those have the same values in some columns.
func (p *pair) expectSame(columns string, rows int) {
	p.t.Helper()
	p.expectSameIn("t", columns, rows)
}

func (p *pair) expectSameIn(table, columns string, rows int) {
	p.t.Helper()
	digest := fmt.Sprintf(`SELECT count(*), sum(`+p.hash+`) FROM `+table, "concat_ws('|', "+columns+")")
	want := p.source.Value(digest)
	if !strings.HasPrefix(want, fmt.Sprint(rows, "|")) {
		p.t.Fatalf("the source has the count and sum %s, and should have %d rows", want, rows)
	}
	p.target.Expect(digest, want)
}

// expectCopies checks that no table came to be right by being copied again.
func (p *pair) expectCopies(n int) {
	p.t.Helper()
	p.Expect(`SELECT count(*) FROM sys.cdc_events WHERE message LIKE 'copied %'`, strconv.Itoa(n))
}
