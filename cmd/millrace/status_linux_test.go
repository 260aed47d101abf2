package main

import (
	"io"
	"os"
	"strings"
	"syscall"
	"testing"

	"millrace/tests/rig"
)

func TestWatchingAtARealTerminal(t *testing.T) {
	t.Parallel()
	m := rig.StartMillrace(t)
	m.Exec(quickDialect)
	m.Exec(financeMirror)
	screen, device := openTerminal(t, 200)
	watch := m.Command("status", "--watch")
	watch.Stdout, watch.Stderr, watch.Env = device, device, append(watch.Env, "TERM=xterm")
	equal(t, watch.Start(), nil)
	defer watch.Process.Kill() //nolint:errcheck // it has ended, unless the test failed
	device.Close()
	shown := newTranscript(t, screen)
	shown.await(enterScreen)
	shown.await("MIRRORING")

	m.Kill()
	shown.await("is not running")
	m.Start()
	shown.await("MIRRORING")

	const key = "\x1b]0;title\a"
	m.Exec(quickDialect)
	m.Exec("USE books; INSERT INTO t VALUES ('" + key + "'); USE shop; INSERT INTO t VALUES ('" + key + "')")
	for _, text := range []string{"FAILED", "Msg 50017: ", "title", "Hint: "} {
		shown.await(text)
	}

	equal(t, watch.Process.Signal(syscall.SIGTSTP), nil)
	shown.await(leaveScreen)
	var stopped syscall.WaitStatus
	must(syscall.Wait4(watch.Process.Pid, &stopped, syscall.WUNTRACED, nil))
	equal(t, watch.Process.Signal(syscall.SIGCONT), nil)
	shown.await(enterScreen)

	m.Freeze()
	defer m.Thaw()
	equal(t, watch.Process.Signal(os.Interrupt), nil)
	rest, _ := io.ReadAll(shown.output) // it ends in EIO, not EOF
	equal(t, watch.Wait(), nil)
	equal(t, strings.HasSuffix(string(rest), leaveScreen), true)
	equal(t, strings.Contains(shown.String(), "\x1b]"), false)
}
