package bench_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"millrace/tests/rig"
)

// process is the id of a running server.
type process int

func postgresProcess(b *testing.B, db *rig.Database) process {
	return process(number(b, db.Super.Value(`SELECT split_part(pg_read_file('postmaster.pid'), E'\n', 1)`)))
}

func number(b *testing.B, text string) int64 {
	n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	must(b, err)
	return n
}

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (p process) cpu(b *testing.B) time.Duration { return rig.CPU(b, int(p)) }

// measure times work, with the CPU that it costs two servers.
func measure(b *testing.B, source, target process, work func()) sample {
	sourceBefore, targetBefore := source.cpu(b), target.cpu(b)
	started := time.Now()
	work()
	took := time.Since(started)
	return sample{took: took, source: source.cpu(b) - sourceBefore, target: target.cpu(b) - targetBefore}
}

// with adds what Millrace has used since it was started.
func (s sample) with(b *testing.B, m *rig.Millrace) sample {
	s.between, s.peak = process(m.PID()).cpu(b), rig.Peak(b, m.PID())
	return s
}

// awaitValue is Session.Await at a short and even pace, as the time that it takes is what we measure.
func awaitValue(b *testing.B, s *rig.Session, query, want string) {
	const pace, patience = 10 * time.Millisecond, 10 * time.Minute
	for deadline := time.Now().Add(patience); s.Value(query) != want; time.Sleep(pace) {
		if time.Now().After(deadline) {
			b.Fatalf("gave up waiting for %s from: %s", want, query)
		}
	}
}

// startMillrace starts an instance that is driven through MySQL's protocol, so that no figure includes compiling the other dialect's parser.
func startMillrace(b *testing.B) *rig.Millrace {
	m := rig.StartMillrace(b)
	m.Client = m.Connect(rig.MySQLProtocol)
	return m
}

// startPostgres starts a server that is set up as one in production would be, and makes a database in it.
func startPostgres(b *testing.B) *rig.Database {
	return rig.StartPostgres(b,
		rig.OwnIdentity("--wal-segsize=16"),
		rig.Setting("fsync", "on"), rig.Setting("full_page_writes", "on"),
		rig.Setting("shared_buffers", "1GB"), rig.Setting("max_wal_size", "8GB"), rig.Setting("checkpoint_timeout", "1h"),
		rig.Setting("wal_retrieve_retry_interval", "20ms"), // or a subscription could take 5 s to start
	).NewDatabase(b)
}
