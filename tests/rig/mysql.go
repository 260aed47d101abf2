package rig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"testing"
)

// Flavor is a make of server that speaks MySQL's protocol.
type Flavor string

// The flavors.
const (
	MariaDB Flavor = "mariadb"
	MySQL   Flavor = "mysql"
)

// Flavors are those that this build tests: MySQL only under the tag "slow".
var Flavors = Size([]Flavor{MariaDB}, []Flavor{MariaDB, MySQL})

// MySQLServer is a real MariaDB or MySQL server, set up as a source. Parallel tests may share one and make
// databases in it. A test needs its own to stop it, to change a global setting, or to purge its binary log.
type MySQLServer struct {
	Flavor Flavor
	Port   int

	dir     string
	flags   []string
	process *process
}

// small keeps a server quick to make and to copy.
var small = map[Flavor][]string{
	MariaDB: {"--innodb-log-file-size=16M", "--innodb-buffer-pool-size=64M", "--character-set-server=utf8mb4"},
	MySQL:   {"--innodb-redo-log-capacity=32M", "--innodb-buffer-pool-size=64M", "--performance-schema=OFF", "--character-set-server=utf8mb4", "--collation-server=utf8mb4_0900_ai_ci"},
}

var asSource = map[Flavor][]string{
	MariaDB: {"--binlog-format=ROW"},
	MySQL:   {"--gtid-mode=ON", "--enforce-gtid-consistency=ON", "--mysqlx=OFF"},
}

// command prepares one of a flavor's programs, which reads no option file.
func (f Flavor) command(program, data string, flags ...string) (*exec.Cmd, error) {
	var path string
	var err error
	if f == MySQL {
		cache, _ := os.UserCacheDir()
		bin := cmp.Or(os.Getenv("MILLRACE_TEST_MYSQLBIN"), filepath.Join(cache, "millrace", "servers", "mysql", "bin"))
		path, err = exec.LookPath(filepath.Join(bin, program))
	} else if path, err = exec.LookPath(program); err != nil {
		path, err = exec.LookPath(filepath.Join("/usr/sbin", program))
	}
	if err != nil {
		return nil, fmt.Errorf("run scripts/install-test-servers --all: %w", err)
	}
	args := slices.Concat([]string{"--no-defaults", "--datadir=" + data}, small[f], flags)
	if os.Geteuid() == 0 {
		args = append(args, "--user=root")
	}
	cmd := exec.Command(path, args...)
	cmd.Env = environment()
	return cmd, nil
}

func (f Flavor) initialize() (string, error) {
	dir, err := tempDir(string(f) + "-template-")
	if err != nil {
		return "", err
	}
	cmd, err := f.command("mysqld", dir, "--initialize-insecure", "--skip-log-bin")
	if f == MariaDB {
		cmd, err = f.command("mariadb-install-db", dir, "--auth-root-authentication-method=normal", "--skip-test-db", "--skip-name-resolve")
	}
	if err != nil {
		return "", err
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return dir, os.RemoveAll(filepath.Join(dir, "auto.cnf")) // so that each copy makes up its own server_uuid
}

var (
	mysqlTemplates = map[Flavor]func() (string, error){MariaDB: sync.OnceValues(MariaDB.initialize), MySQL: sync.OnceValues(MySQL.initialize)}
	sharedMySQL    = map[Flavor]func() (*MySQLServer, error){
		MariaDB: sync.OnceValues(func() (*MySQLServer, error) { return newMySQL(MariaDB) }),
		MySQL:   sync.OnceValues(func() (*MySQLServer, error) { return newMySQL(MySQL) }),
	}
)

// SharedMySQL returns the test binary's common server of a flavor, which starts at first use.
func SharedMySQL(t testing.TB, flavor Flavor) *MySQLServer {
	t.Helper()
	s, err := sharedMySQL[flavor]()
	must(t, err)
	return s
}

// StartMySQL starts a server that ends with the test. flags override the rig's.
func StartMySQL(t testing.TB, flavor Flavor, flags ...string) *MySQLServer {
	t.Helper()
	s, err := newMySQL(flavor, flags...)
	must(t, err)
	t.Cleanup(func() { must(t, errors.Join(s.process.end(syscall.SIGKILL), os.RemoveAll(s.dir))) })
	return s
}

func newMySQL(flavor Flavor, flags ...string) (*MySQLServer, error) {
	template, err := mysqlTemplates[flavor]()
	if err != nil {
		return nil, err
	}
	s := &MySQLServer{Flavor: flavor, flags: flags}
	if s.dir, err = tempDir(string(flavor) + "-"); err != nil {
		return nil, err
	}
	if err := os.CopyFS(filepath.Join(s.dir, "data"), os.DirFS(template)); err != nil {
		return nil, err
	}
	for range 5 { // another process may take the port before the server binds it
		s.Port = FreePort()
		if err = s.start(); err == nil {
			return s, nil
		}
	}
	return nil, err
}

// Addr is the server's host and port.
func (s *MySQLServer) Addr() string { return loopback(s.Port) }

func (s *MySQLServer) start() error {
	port, log := strconv.Itoa(s.Port), filepath.Join(s.dir, "log")
	cmd, err := s.Flavor.command(map[Flavor]string{MariaDB: "mariadbd", MySQL: "mysqld"}[s.Flavor], filepath.Join(s.dir, "data"),
		slices.Concat([]string{
			"--bind-address=127.0.0.1", "--port=" + port, "--socket=" + filepath.Join(s.dir, "socket"), "--tmpdir=" + s.dir,
			"--server-id=" + port, "--log-bin=binlog", "--binlog-row-metadata=FULL", "--max-connections=500",
			"--innodb-flush-log-at-trx-commit=2", "--sync-binlog=0", // tests crash the server, never the machine
			"--default-time-zone=+05:30", // nothing may depend on it
		}, asSource[s.Flavor], s.flags)...)
	if err != nil {
		return err
	}
	if s.process, err = spawn(cmd, log, "KILL"); err != nil {
		return err
	}
	if err := s.process.awaitReady(func() error {
		d, err := dialMySQLServer(context.Background(), s.url("root", ""))
		if err == nil {
			d.close()
		}
		return err
	}); err != nil {
		return fmt.Errorf("%w\n%s", err, tail(log, ""))
	}
	return nil
}

// Crash kills the server, so that the next Start runs recovery.
func (s *MySQLServer) Crash(t testing.TB) {
	t.Helper()
	must(t, s.process.end(syscall.SIGKILL))
}

// Start starts a crashed server again, on the same port, with any further flags.
func (s *MySQLServer) Start(t testing.TB, flags ...string) {
	t.Helper()
	s.flags = slices.Concat(s.flags, flags)
	must(t, s.start())
}
