package rig

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

// ClientCommand prepares a stock client: mariadb, or one of PostgreSQL's, such as psql or pgbench.
func ClientCommand(t testing.TB, program string, args ...string) *exec.Cmd {
	t.Helper()
	if program != "mariadb" {
		bin, err := postgresBin()
		must(t, err)
		program = filepath.Join(bin, program)
	}
	cmd := exec.Command(program, args...)
	cmd.Env = environment()
	return cmd
}

// Run runs a program that must succeed, and returns all that it printed.
func Run(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	out, err := StartProgram(t, cmd).Wait()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return out
}

// Program is a client that runs beside the test, and ends with it at the latest.
type Program struct {
	t       testing.TB
	process *process
	logPath string
}

// StartProgram starts cmd.
func StartProgram(t testing.TB, cmd *exec.Cmd) *Program {
	t.Helper()
	logPath := filepath.Join(t.TempDir(), "output")
	process, err := spawn(cmd, logPath, "KILL")
	must(t, err)
	t.Cleanup(func() { must(t, process.end(syscall.SIGKILL)) })
	return &Program{t, process, logPath}
}

// Wait returns what the program printed and how it exited.
func (p *Program) Wait() (string, error) {
	p.t.Helper()
	must(p.t, p.process.end(0)) // signal 0 does nothing
	out, err := os.ReadFile(p.logPath)
	must(p.t, err)
	return string(out), p.process.err
}

// Kill ends a program that should have been running until now.
func (p *Program) Kill() {
	p.t.Helper()
	if !p.process.running() {
		p.t.Fatalf("%s ended early: %v\n%s", p.process.cmd, p.process.err, tail(p.logPath, ""))
	}
	must(p.t, p.process.end(syscall.SIGKILL))
}
