package rig

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

// postgresBin finds the folder of PostgreSQL's programs: $MILLRACE_TEST_PGBIN, else the
// newest version in Debian's layout, else wherever initdb is on the PATH.
var postgresBin = sync.OnceValues(func() (string, error) {
	if dir := os.Getenv("MILLRACE_TEST_PGBIN"); dir != "" {
		return dir, nil
	}
	if found, _ := filepath.Glob("/usr/lib/postgresql/[1-9][0-9]/bin/initdb"); len(found) > 0 {
		return filepath.Dir(found[len(found)-1]), nil
	}
	initdb, err := exec.LookPath("initdb")
	if err != nil {
		return "", errors.New("no PostgreSQL server is installed: run scripts/install-test-servers, or set MILLRACE_TEST_PGBIN")
	}
	initdb, err = filepath.EvalSymlinks(initdb)
	return filepath.Dir(initdb), err
})

// postgres18Bin finds the programs that scripts/install-test-servers --all installs, or $MILLRACE_TEST_PG18BIN.
func postgres18Bin() (string, error) {
	cache := "/var/cache" // the server's account cannot enter root's home
	if os.Geteuid() != 0 {
		home, _ := os.UserHomeDir()
		cache = cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(home, ".cache"))
	}
	bin := cmp.Or(os.Getenv("MILLRACE_TEST_PG18BIN"), filepath.Join(cache, "millrace", "servers", "postgres18", "bin"))
	if _, err := exec.LookPath(filepath.Join(bin, "postgres")); err != nil {
		return "", fmt.Errorf("run scripts/install-test-servers --all: %w", err)
	}
	return bin, nil
}

// serverAccount is who runs PostgreSQL, which refuses to be root. Nil means ourselves.
var serverAccount = sync.OnceValues(func() (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, err
	}
	uid, uidErr := strconv.ParseUint(nobody.Uid, 10, 32)
	gid, gidErr := strconv.ParseUint(nobody.Gid, 10, 32)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, errors.Join(uidErr, gidErr)
})

// serverCommand prepares one of PostgreSQL's programs to run in dir as the server's account.
func serverCommand(programs func() (string, error), dir, program string, args ...string) (*exec.Cmd, error) {
	bin, err := programs()
	if err != nil {
		return nil, err
	}
	account, err := serverAccount()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(filepath.Join(bin, program), args...)
	cmd.Dir = dir
	cmd.Env = environment("LC_ALL=C")
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: account}
	return cmd, nil
}

// environment is ours without the variables that could point a child at somebody's real server.
func environment(extra ...string) []string {
	var env []string
	for _, v := range os.Environ() {
		name, _, _ := strings.Cut(v, "=")
		if !strings.HasPrefix(name, "PG") && !strings.HasPrefix(name, "MYSQL_") &&
			!strings.HasPrefix(name, "MILLRACE_") && name != "TSINSTANCE" {
			env = append(env, v)
		}
	}
	return append(env, extra...)
}

// handOver gives everything under dir to the server's account.
func handOver(dir string) error {
	account, err := serverAccount()
	if account == nil {
		return err
	}
	return filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return os.Lchown(path, int(account.Uid), int(account.Gid))
	})
}

// templateCluster runs initdb once for the test binary. Copying its result is many times faster.
var templateCluster = sync.OnceValues(func() (string, error) { return initCluster(postgresBin) })

func initCluster(programs func() (string, error)) (string, error) {
	dir, err := tempDir("initdb-")
	if err != nil {
		return "", err
	}
	if err := os.WriteFile(filepath.Join(dir, "password"), []byte(Password), 0o600); err != nil {
		return "", err
	}
	if err := handOver(dir); err != nil {
		return "", err
	}
	initdb, err := serverCommand(programs, dir, "initdb", "--pgdata=data", "--username="+superuser, "--pwfile=password",
		"--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--wal-segsize=1", "--no-sync")
	if err != nil {
		return "", err
	}
	if out, err := initdb.CombinedOutput(); err != nil {
		return "", fmt.Errorf("initdb: %w\n%s", err, out)
	}
	return filepath.Join(dir, "data"), nil
}

// copyCluster replaces the data folder to with a copy of from.
func copyCluster(from, to string) error {
	if err := os.RemoveAll(to); err != nil {
		return err
	}
	if err := os.Mkdir(to, 0o700); err != nil {
		return err
	}
	if err := os.CopyFS(to, os.DirFS(from)); err != nil {
		return err
	}
	return handOver(filepath.Dir(to))
}
