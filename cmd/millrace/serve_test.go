package main

import (
	"errors"
	"io/fs"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"millrace/tests/rig"
)

// outcome is what a command left behind.
type outcome struct {
	stdout, stderr string
	status         int
}

func run(t *testing.T, cmd *exec.Cmd) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// refused checks that a command fails, prints no rows, and mentions these things.
func refused(t *testing.T, cmd *exec.Cmd, mentions ...string) {
	t.Helper()
	got := run(t, cmd)
	for _, mention := range mentions {
		if got.status != 1 || got.stdout != "" || !strings.Contains(got.stderr, mention) {
			t.Errorf("%v: got %+v, want a failure that mentions %q", cmd.Args[1:], got, mention)
		}
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// serve prepares a server on free ports. Later flags override earlier ones.
func serve(m *rig.Millrace, flags ...string) *exec.Cmd {
	return m.Command(append([]string{"serve", "--postgres", "127.0.0.1:0", "--mysql", "127.0.0.1:0"}, flags...)...)
}

func adminURL(address, password string) string {
	return (&url.URL{Scheme: "postgres", User: url.UserPassword("admin", password), Host: address, RawQuery: "sslmode=require"}).String()
}

func TestStartsThatAreRefused(t *testing.T) {
	m := rig.StartMillrace(t)
	taken := must(net.Listen("tcp", "127.0.0.1:0"))
	defer taken.Close()
	notPEM := filepath.Join(m.Home, "default", "format")

	refused(t, serve(m), "another server is running", "-I")
	refused(t, serve(m, "-I", "b", "--mysql", taken.Addr().String()), "the port is taken", "--mysql")
	refused(t, serve(m, "-I", "b", "--postgres", ""), "cannot listen", "--postgres")
	refused(t, serve(m, "-I", "b", "--postgres", "5441"), "not a host and a port", "--postgres 127.0.0.1:")
	refused(t, serve(m, "-I", "b", "--http", taken.Addr().String()), "the port is taken", "--http")
	refused(t, serve(m, "-I", "b", "--http", ""), "cannot listen", "--http")
	refused(t, serve(m, "-I", "b", "--tls-cert", notPEM), "only one of")
	refused(t, serve(m, "-I", "b", "--tls-cert", notPEM, "--tls-key", notPEM), "cannot use the certificate", "PEM")
	for _, name := range []string{"", "..", "a/b", strings.Repeat("x", 61)} {
		refused(t, serve(m, "-I", name), "cannot be the name of an instance")
	}
	for _, size := range []string{"lots", "0", "-1GB", "1,5GB", "9EiB"} {
		refused(t, serve(m, "--max-log-size", size), "--max-log-size", "500MB")
	}
	for _, flag := range []string{
		"--max-connections=0", "--max-connections=9999999999", "--max-message-size=1KiB", "--max-message-size=2GiB", "--max-query-memory=1MiB",
		"--max-login-time=0", "--max-login-delay=-1s", "--max-stall-time=-1s", "--max-transaction-time=-1s",
	} {
		refused(t, serve(m, flag), strings.Split(flag, "=")[0], "Give")
	}
	refused(t, serve(m, "--log-format", "xml"), "text or json")
	refused(t, serve(m, "--log-level", "loud"), "debug, info")
	refused(t, serve(m, "--port", "1"), "millrace serve --help")
	equal(t, run(t, m.Command("sql", "--format", "plain", "-c", "SELECT 1")), outcome{stdout: "1\n"})

	m.Stop()
	equal(t, os.WriteFile(notPEM, []byte("999\n"), 0o600), nil)
	refused(t, serve(m), "format version 999")
}

func TestSIGTERMLeavesOnlyPrivateFilesAndNoPassword(t *testing.T) {
	m := rig.StartMillrace(t)
	m.Exec("SELECT 1") // an open connection does not hold up the shutdown
	dir := filepath.Join(m.Home, "default")
	certificate := string(must(os.ReadFile(filepath.Join(dir, "tls.crt"))))
	check := func(path string, entry fs.DirEntry, err error) error {
		if err == nil && must(entry.Info()).Mode().Perm()&0o077 != 0 {
			t.Errorf("others may use %s", path)
		}
		if err == nil && !entry.IsDir() && strings.Contains(string(must(os.ReadFile(path))), rig.Password) {
			t.Errorf("%s holds admin's password", path)
		}
		return err
	}
	m.Freeze()
	equal(t, filepath.WalkDir(m.Home, check), nil)
	m.Thaw()

	m.Stop()
	_, err := os.Stat(filepath.Join(dir, "server.json"))
	equal(t, errors.Is(err, fs.ErrNotExist), true)
	equal(t, strings.Contains(m.Log(), rig.Password), false)
	refused(t, m.Command("sql", "-c", "SELECT 1"), "is not running", "millrace serve")

	m.Start()
	equal(t, string(must(os.ReadFile(filepath.Join(dir, "tls.crt")))), certificate)
	m.Kill()
	refused(t, m.Command("sql", "-c", "SELECT 1"), "is not running")
}

func TestAGeneratedPasswordIsShownOnceAndKeepsWorking(t *testing.T) {
	m := rig.StartMillrace(t)
	other := instance{"other", filepath.Join(m.Home, "other")}
	// session runs the instance for as long as use takes, and returns what it printed.
	session := func(env string, use func(address string)) string {
		cmd := serve(m, "--log-format", "json")
		cmd.Env = append(cmd.Env, "TSINSTANCE=other", env)
		server := rig.StartProgram(t, cmd)
		var info serverInfo
		rig.Await(t, func() (err error) { info, err = other.server(); return err })
		use(info.Postgres)
		equal(t, must(os.FindProcess(info.PID)).Signal(os.Interrupt), nil)
		return must(server.Wait())
	}
	first := session("MILLRACE_PASSWORD=", func(string) {
		equal(t, run(t, m.Command("sql", "-I", "other", "-c", "PRINT 'mine'")), outcome{stderr: "mine\n"})
	})
	shown := regexp.MustCompile(`(?s)psql -h 127.0.0.1 -p \d+ -U admin.*millrace sql -I other.*only this once: (\w+)\n.*"msg":"ready"`).FindStringSubmatch(first)
	if shown == nil {
		t.Fatalf("the first start printed:\n%s", first)
	}
	second := session("MILLRACE_PASSWORD=later", func(address string) {
		equal(t, run(t, m.Command("sql", "--url", adminURL(address, shown[1]), "-c", "PRINT 'in'")), outcome{stderr: "in\n"})
		refused(t, m.Command("sql", "--url", adminURL(address, "later"), "-c", "PRINT 'in'"), "Msg 18456")
	})
	equal(t, strings.Contains(second, shown[1]), false)
	equal(t, strings.Contains(second, "counts only at the first start"), true)
}

func TestAKilledInstanceIsNotMistakenForOneThatTookItsPort(t *testing.T) {
	m := rig.StartMillrace(t)
	address := m.Addr(rig.PostgresProtocol)
	m.Kill()
	rig.StartProgram(t, serve(m, "-I", "other", "--postgres", address))
	rig.Await(t, func() error { return m.Command("sql", "-I", "other", "-c", "SELECT 1").Run() })
	refused(t, m.Command("sql", "-c", "SELECT 1"), "the instance default", "is not running")
}

func TestClientsCanVerifyTheCertificate(t *testing.T) {
	m := rig.StartMillrace(t)
	verifying := func(address, certificate string) *exec.Cmd {
		cmd := rig.ClientCommand(t, "psql", "-XAt", "-c", "SELECT 1", "postgres://admin@"+address+"/master?sslmode=verify-full")
		cmd.Env = append(cmd.Env, "PGPASSWORD="+rig.Password, "PGSSLROOTCERT="+certificate)
		return cmd
	}
	own := filepath.Join(m.Home, "default", "tls.crt")
	equal(t, run(t, verifying(m.Addr(rig.PostgresProtocol), own)), outcome{stdout: "1\n"})

	certificate, key := filepath.Join(t.TempDir(), "given.crt"), filepath.Join(t.TempDir(), "given.key")
	equal(t, selfSign(certificate, key), nil)
	rig.StartProgram(t, serve(m, "-I", "other", "--tls-cert", certificate, "--tls-key", key))
	var info serverInfo
	rig.Await(t, func() (err error) { info, err = instance{"other", filepath.Join(m.Home, "other")}.server(); return err })
	equal(t, run(t, verifying(info.Postgres, certificate)), outcome{stdout: "1\n"})
	equal(t, strings.Contains(run(t, verifying(info.Postgres, own)).stderr, "certificate verify failed"), true)
}

func TestWhereAnInstanceLives(t *testing.T) {
	for _, c := range []struct{ home, data, variable, flag, want string }{
		{want: "/home/ann/.local/share/millrace/default"},
		{data: "/data", variable: "a", want: "/data/millrace/a"},
		{home: "/srv", data: "/data", variable: "a", flag: "b", want: "/srv/b"},
	} {
		t.Setenv("HOME", "/home/ann")
		t.Setenv("MILLRACE_HOME", c.home)
		t.Setenv("XDG_DATA_HOME", c.data)
		t.Setenv("TSINSTANCE", c.variable)
		cmd := rootCommand()
		if c.flag != "" {
			equal(t, cmd.ParseFlags([]string{"-I", c.flag}), nil)
		}
		equal(t, must(chosenInstance(cmd)).dir, c.want)
	}
}
