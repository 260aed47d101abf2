package rig

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Patience bounds every wait. It only turns a hang into a failure: no test depends on its length.
var Patience = Size(90*time.Second, 10*time.Minute)

// Size returns small, or large under the build tag "slow".
func Size[T any](small, large T) T {
	if slow {
		return large
	}
	return small
}

// Await polls until check returns nil, and fails the test with its last complaint if it never does.
func Await(t testing.TB, check func() error) {
	t.Helper()
	if err := poll(check); err != nil {
		t.Fatalf("gave up waiting: %v", err)
	}
}

func poll(check func() error) error {
	deadline := time.Now().Add(Patience)
	for pause := 2 * time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		err := check()
		if err == nil || time.Now().After(deadline) {
			return err
		}
		time.Sleep(pause)
	}
}

// A will is a shell command that runs when the test process ends, even by panic or SIGKILL:
// the shell waits on a pipe that only this process holds open.
type will struct {
	shell *exec.Cmd
	pipe  io.WriteCloser
}

func leaveWill(command string, args ...string) (*will, error) {
	shell := exec.Command("sh", append([]string{"-c", "read -r _ || { " + command + "; }", "sh"}, args...)...)
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // out of reach of Ctrl-C
	pipe, err := shell.StdinPipe()
	if err != nil {
		return nil, err
	}
	return &will{shell, pipe}, shell.Start()
}

func (w *will) revoke() {
	_, _ = io.WriteString(w.pipe, "\n")
	_ = w.shell.Wait()
}

// scratch holds the folder of this test binary's servers. Keeping the will here keeps its pipe open.
var scratch struct {
	once sync.Once
	dir  string
	will *will
	err  error
}

// tempDir makes a folder that an unprivileged server can reach, which t.TempDir's are not.
func tempDir(prefix string) (string, error) {
	scratch.once.Do(func() {
		if scratch.dir, scratch.err = os.MkdirTemp("", "millrace-test-"); scratch.err != nil {
			return
		}
		if scratch.err = os.Chmod(scratch.dir, 0o711); scratch.err != nil {
			return
		}
		// The second try is for a server that was still writing its last words.
		scratch.will, scratch.err = leaveWill(`rm -rf "$1" || { sleep 2; rm -rf "$1"; }`, scratch.dir)
	})
	if scratch.err != nil {
		return "", scratch.err
	}
	return os.MkdirTemp(scratch.dir, prefix)
}

// process is a running child that cannot outlive the test process.
type process struct {
	cmd    *exec.Cmd
	exited chan struct{}
	err    error // how it ended; set before exited closes
}

// spawn starts cmd with its output appended to logPath. If the test process ends first,
// the child is sent the signal of that name.
func spawn(cmd *exec.Cmd, logPath, orphanSignal string) (*process, error) {
	log, err := os.OpenFile(logPath, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	will, err := leaveWill(`kill -s "$1" "$2"`, orphanSignal, strconv.Itoa(cmd.Process.Pid))
	if err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		return nil, err
	}
	p := &process{cmd: cmd, exited: make(chan struct{})}
	go func() {
		p.err = cmd.Wait()
		will.revoke()
		close(p.exited)
	}()
	return p, nil
}

func (p *process) running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// awaitReady polls until ready returns nil or the process exits.
func (p *process) awaitReady(ready func() error) error {
	err := poll(func() error {
		if !p.running() {
			return nil
		}
		return ready()
	})
	if !p.running() {
		return fmt.Errorf("%s ended while starting: %s", p.cmd.Path, p.cmd.ProcessState)
	}
	return err
}

// end sends sig and waits for the process to exit. One that does not is killed, and that is an error.
func (p *process) end(sig syscall.Signal) error {
	_ = p.cmd.Process.Signal(sig) // fails only if it has exited already
	select {
	case <-p.exited:
		return nil
	case <-time.After(Patience):
		_ = p.cmd.Process.Kill()
		<-p.exited
		return fmt.Errorf("%s did not exit on signal %q", p.cmd.Path, sig)
	}
}

// tail returns the last lines of a log that contain filter.
func tail(path, filter string) string {
	const maxLines, maxWidth = 60, 600
	text, err := os.ReadFile(path)
	if err != nil {
		return err.Error()
	}
	var lines []string
	for line := range strings.Lines(string(text)) {
		if strings.Contains(line, filter) {
			lines = append(lines, clip(strings.TrimSuffix(line, "\n"), maxWidth))
		}
	}
	return strings.Join(lines[max(0, len(lines)-maxLines):], "\n")
}

func clip(s string, width int) string {
	if len(s) <= width {
		return s
	}
	return fmt.Sprintf("%s… (%d bytes)", strings.ToValidUTF8(s[:width], ""), len(s))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
