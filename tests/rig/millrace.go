package rig

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// millraceBinary is $MILLRACE_TEST_BINARY, which make sets so that all packages share one build,
// or else a build of this checkout.
var millraceBinary = sync.OnceValues(func() (string, error) {
	if path := os.Getenv("MILLRACE_TEST_BINARY"); path != "" {
		return path, nil
	}
	root, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		return "", fmt.Errorf("finding the module: %w", err)
	}
	dir, err := tempDir("bin-")
	if err != nil {
		return "", err
	}
	binary := filepath.Join(dir, "millrace")
	build := exec.Command("go", "build", "-tags", "gms_pure_go", "-ldflags", "-w", "-o", binary, "./cmd/millrace")
	build.Dir = strings.TrimSpace(string(root))
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building millrace: %w\n%s", err, out)
	}
	// go test reuses a result until something that the test opened changes: so open the source's folders.
	return binary, filepath.WalkDir(build.Dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == ".git" && entry.IsDir() {
			return fs.SkipDir
		}
		return err
	})
})

// Millrace is the real server, as a process with an instance of its own.
// Its Exec and Query go through the PostgreSQL protocol, as admin.
type Millrace struct {
	*Client
	Home  string   // its MILLRACE_HOME
	Flags []string // added to "serve" at each start

	t       testing.TB
	binary  string
	logPath string
	process *process
	info    serverInfo
}

// serverInfo is the file by which a running server says where it listens.
type serverInfo struct {
	PID      int    `json:"pid"`
	Postgres string `json:"postgres"`
	MySQL    string `json:"mysql"`
	HTTP     string `json:"http"`
}

// StartMillrace starts a new instance, which ends with the test. Its log is shown if the test fails.
func StartMillrace(t testing.TB, flags ...string) *Millrace {
	t.Helper()
	return StartBinary(t, "", flags...)
}

// StartBinary is StartMillrace for another build, if one is given.
func StartBinary(t testing.TB, binary string, flags ...string) *Millrace {
	t.Helper()
	m := newMillrace(t)
	m.binary, m.Flags = binary, flags
	m.Start()
	return m
}

func newMillrace(t testing.TB) *Millrace {
	t.Helper()
	dir, err := tempDir("millrace-")
	must(t, err)
	m := &Millrace{t: t, Home: filepath.Join(dir, "home"), logPath: filepath.Join(dir, "log")}
	t.Cleanup(func() {
		if m.process != nil {
			if !m.process.running() {
				t.Errorf("Millrace ended by itself: %v", m.process.err)
			}
			m.Kill()
		}
		if t.Failed() {
			t.Logf("Millrace's log:\n%s", m.lastWords())
		}
		must(t, os.RemoveAll(dir))
	})
	m.Client = m.Connect(PostgresProtocol)
	return m
}

// In returns the running server with a client that belongs to a subtest, which must not stop it.
func (m *Millrace) In(t testing.TB) *Millrace {
	sub := *m
	sub.t = t
	sub.Client = sub.Connect(PostgresProtocol)
	return &sub
}

// lastWords is the start of a panic, if there was one, and otherwise the end of the log.
func (m *Millrace) lastWords() string {
	log := m.Log()
	for _, marker := range []string{"\npanic: ", "\nfatal error: "} {
		if at := strings.Index(log, marker); at >= 0 {
			return clip(log[at:], 6000)
		}
	}
	return tail(m.logPath, "")
}

// Log is all that the server has printed, across restarts.
func (m *Millrace) Log() string {
	text, _ := os.ReadFile(m.logPath) // there is none before the first start
	return string(text)
}

// Command prepares the millrace binary to run against this instance.
func (m *Millrace) Command(args ...string) *exec.Cmd {
	m.t.Helper()
	binary, err := m.binary, error(nil)
	if binary == "" {
		binary, err = millraceBinary()
	}
	must(m.t, err)
	cmd := exec.Command(binary, args...)
	// A zone far from UTC shows any value that passes through the process's own.
	cmd.Env = environment("MILLRACE_HOME="+m.Home, "MILLRACE_PASSWORD="+Password, "TZ=Pacific/Chatham")
	return cmd
}

// Start starts the server, on new ports, and returns once it is ready.
func (m *Millrace) Start() {
	m.t.Helper()
	args := append([]string{"serve", "--postgres", "127.0.0.1:0", "--mysql", "127.0.0.1:0"}, m.Flags...)
	p, err := spawn(m.Command(args...), m.logPath, "KILL")
	must(m.t, err)
	m.process = p
	must(m.t, p.awaitReady(func() error {
		text, err := os.ReadFile(filepath.Join(m.Home, "default", "server.json"))
		if err != nil {
			return err
		}
		if err := json.Unmarshal(text, &m.info); err != nil {
			return err
		}
		if m.info.PID != p.cmd.Process.Pid {
			return errors.New("server.json is still that of an earlier process")
		}
		return nil
	}))
}

// Kill is kill -9.
func (m *Millrace) Kill() {
	m.t.Helper()
	must(m.t, m.process.end(syscall.SIGKILL))
	m.process = nil
}

// Stop sends SIGTERM and checks that the server exits with success.
func (m *Millrace) Stop() {
	m.t.Helper()
	p := m.process
	m.process = nil
	must(m.t, p.end(syscall.SIGTERM))
	if p.err != nil {
		m.t.Fatalf("Millrace did not shut down cleanly: %v", p.err)
	}
}

// PeakMemory stops the server, and returns the most bytes that it ever had in memory.
func (m *Millrace) PeakMemory() int64 {
	m.t.Helper()
	p := m.process
	m.Stop()
	peak := p.cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "darwin" {
		return peak
	}
	return peak << 10
}

// Restart is Kill, then Start.
func (m *Millrace) Restart() {
	m.t.Helper()
	m.Kill()
	m.Start()
}

// Freeze suspends the process with its connections open.
func (m *Millrace) Freeze() { must(m.t, m.process.cmd.Process.Signal(syscall.SIGSTOP)) }

// Thaw lets a frozen process go on.
func (m *Millrace) Thaw() { must(m.t, m.process.cmd.Process.Signal(syscall.SIGCONT)) }

// PID is the server's process id.
func (m *Millrace) PID() int { return m.info.PID }

// Addr is the host and port on which the server speaks a protocol.
func (m *Millrace) Addr(protocol Protocol) string {
	if protocol == MySQLProtocol {
		return m.info.MySQL
	}
	return m.info.Postgres
}

// HTTPAddr is the host and port that --http took.
func (m *Millrace) HTTPAddr() string { return m.info.HTTP }

// Clone copies the files of a stopped or frozen instance, as a backup of its disk would.
// The copy is not started.
func (m *Millrace) Clone() *Millrace {
	m.t.Helper()
	clone := newMillrace(m.t)
	clone.binary = m.binary
	if out, err := exec.Command("cp", "-Rp", m.Home, clone.Home).CombinedOutput(); err != nil {
		m.t.Fatalf("copying the instance: %v\n%s", err, out)
	}
	return clone
}

// URL is how admin reaches a database through the PostgreSQL protocol.
func (m *Millrace) URL(database string) string {
	return fmt.Sprintf("postgres://admin:%s@%s/%s", Password, m.Addr(PostgresProtocol), database)
}

// AwaitExit returns once the server has ended by itself.
func (m *Millrace) AwaitExit() {
	m.t.Helper()
	Await(m.t, func() error {
		if m.process.running() {
			return errors.New("the server is still running")
		}
		return nil
	})
	m.process = nil
}
