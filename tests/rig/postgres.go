package rig

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// Password is the password of every login that the rig creates.
const Password = "rig-secret"

const superuser = "postgres"

// Postgres is a real PostgreSQL server. Parallel tests may share one and make databases in it,
// but a test needs its own to stop it, or to hold a writing transaction open: creating a
// replication slot waits for every such transaction in the cluster.
//
// Servers are copies of one initdb, so they share a system identifier unless started with [OwnIdentity].
type Postgres struct {
	Port int

	dir      string
	settings map[string]string
	cluster  func() (string, error) // the data folder to start as a copy of
	programs func() (string, error) // the folder of the server's programs
	process  *process
	private  bool // goes with its test, so its databases need no dropping
	grants   sync.Mutex
}

// An Option changes how a Postgres starts.
type Option func(*Postgres)

// Setting sets a server parameter.
func Setting(name, value string) Option {
	return func(p *Postgres) { p.settings[name] = value }
}

// OwnIdentity runs initdb afresh, which gives the server a system identifier of its own. flags override the rig's.
func OwnIdentity(flags ...string) Option {
	return func(p *Postgres) { p.cluster = func() (string, error) { return initCluster(p.programs, flags...) } }
}

// Version18 runs PostgreSQL 18, which only the tests under the tag "slow" can count on.
func Version18() Option {
	return func(p *Postgres) {
		p.programs = postgres18Bin
		OwnIdentity()(p)
	}
}

var defaultSettings = map[string]string{
	"listen_addresses":        "127.0.0.1",
	"unix_socket_directories": "",
	"wal_level":               "logical",
	"max_replication_slots":   "100",
	"max_wal_senders":         "100",
	"max_connections":         "300",
	"shared_buffers":          "32MB",
	"fsync":                   "off", // tests crash the server, never the machine
	"full_page_writes":        "off",
	"max_wal_size":            "256MB",
	"autovacuum":              "off",
	"jit":                     "off",
	"timezone":                "UTC",
	"log_checkpoints":         "off",
	"log_line_prefix":         "%m [%p] %u@%d ",
}

// StartPostgres starts a server that ends with the test.
func StartPostgres(t testing.TB, options ...Option) *Postgres {
	t.Helper()
	p, err := NewPostgres(options...)
	must(t, err)
	p.private = true
	t.Cleanup(func() {
		if err := p.Close(); err != nil {
			t.Error(err)
		}
	})
	return p
}

var sharedPostgres = sync.OnceValues(func() (*Postgres, error) { return NewPostgres() })

// SharedPostgres returns the test binary's common server, which starts at first use.
func SharedPostgres(t testing.TB) *Postgres {
	t.Helper()
	p, err := sharedPostgres()
	must(t, err)
	return p
}

// NewPostgres starts a server that belongs to no one test, as TestMain needs.
// It runs until Close or the end of the process.
func NewPostgres(options ...Option) (*Postgres, error) {
	p := &Postgres{settings: maps.Clone(defaultSettings), cluster: templateCluster, programs: postgresBin}
	for _, option := range options {
		option(p)
	}
	cluster, err := p.cluster()
	if err != nil {
		return nil, err
	}
	if p.dir, err = tempDir("postgres-"); err != nil {
		return nil, err
	}
	if err := copyCluster(cluster, p.dataDir()); err != nil {
		return nil, err
	}
	for range 5 { // another process may take the port before the server binds it
		p.Port = FreePort()
		if err = p.start(); err == nil {
			return p, nil
		}
	}
	return nil, err
}

// FreePort picks below the kernel's range for outgoing connections, so that none of
// those takes the port while its server restarts.
func FreePort() int {
	var port int
	for range 100 {
		port = 10000 + rand.IntN(20000)
		if l, err := net.Listen("tcp", loopback(port)); err == nil && l.Close() == nil {
			break
		}
	}
	return port
}

func loopback(port int) string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)) }

// Addr is the server's host and port.
func (p *Postgres) Addr() string { return loopback(p.Port) }

func (p *Postgres) dataDir() string { return filepath.Join(p.dir, "data") }
func (p *Postgres) logPath() string { return filepath.Join(p.dir, "log") }

func (p *Postgres) start() error {
	// Settings go in a file, not on the command line, so that ALTER SYSTEM can override them.
	conf := fmt.Sprintf("port = %d\n", p.Port)
	for name, value := range p.settings {
		conf += fmt.Sprintf("%s = %s\n", name, Literal(value))
	}
	if err := os.WriteFile(filepath.Join(p.dataDir(), "postgresql.conf"), []byte(conf), 0o600); err != nil {
		return err
	}
	cmd, err := serverCommand(p.programs, p.dir, "postgres", "-D", p.dataDir())
	if err != nil {
		return err
	}
	if p.process, err = spawn(cmd, p.logPath(), "QUIT"); err != nil {
		return err
	}
	if err := p.process.awaitReady(p.ready); err != nil {
		return fmt.Errorf("%w\n%s", err, tail(p.logPath(), ""))
	}
	return nil
}

// ready reads the status line that pg_ctl waits on.
func (p *Postgres) ready() error {
	text, err := os.ReadFile(filepath.Join(p.dataDir(), "postmaster.pid"))
	if err != nil {
		return err
	}
	if status := strings.TrimSpace(string(text)); !strings.HasSuffix(status, "\nready") {
		return errors.New("PostgreSQL is still starting")
	}
	return nil
}

// Start starts a stopped server again, on the same port.
func (p *Postgres) Start(t testing.TB, options ...Option) {
	t.Helper()
	for _, option := range options {
		option(p)
	}
	must(t, p.start())
}

// Stop shuts the server down cleanly, in fast mode. A replication client can hold that up.
func (p *Postgres) Stop(t testing.TB) {
	t.Helper()
	must(t, p.process.end(syscall.SIGINT))
}

// Crash ends the server without a checkpoint, so that the next Start runs recovery.
func (p *Postgres) Crash(t testing.TB) {
	t.Helper()
	must(t, p.process.end(syscall.SIGQUIT))
}

// Restart is Stop, then Start.
func (p *Postgres) Restart(t testing.TB, options ...Option) {
	t.Helper()
	p.Stop(t)
	p.Start(t, options...)
}

// Promote restarts the server as a standby and promotes it, which begins a new timeline.
// Unlike most standbys it has the replication slots.
func (p *Postgres) Promote(t testing.TB) {
	t.Helper()
	p.Stop(t)
	must(t, os.WriteFile(filepath.Join(p.dataDir(), "standby.signal"), nil, 0o600))
	must(t, handOver(p.dataDir()))
	p.Start(t)
	admin := newSession(t, p.url(superuser, "postgres"))
	defer admin.Close()
	admin.Expect(`SELECT pg_promote()`, "t")
}

// Close ends the server and removes its files.
func (p *Postgres) Close() error {
	return errors.Join(p.process.end(syscall.SIGQUIT), os.RemoveAll(p.dir))
}

// Backup stops the server, copies its files, replication slots included, and starts it again.
// The function that it returns takes the server back to that moment.
func (p *Postgres) Backup(t testing.TB) (restore func()) {
	t.Helper()
	backup, err := os.MkdirTemp(p.dir, "backup-")
	must(t, err)
	p.Stop(t)
	must(t, copyCluster(p.dataDir(), backup))
	p.Start(t)
	return func() {
		t.Helper()
		p.Crash(t)
		must(t, copyCluster(backup, p.dataDir()))
		p.Start(t)
	}
}
