package main

import (
	"fmt"
	"io"
	"os"
	"syscall"
	"testing"
	"unsafe"

	"millrace/tests/rig"
)

// openTerminal returns the two ends of a new pseudo-terminal.
func openTerminal(t *testing.T, columns uint16) (screen, device *os.File) {
	screen = must(os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0))
	t.Cleanup(func() { screen.Close() })
	ioctl := func(request uintptr, argument unsafe.Pointer) {
		if _, _, errno := syscall.Syscall(syscall.SYS_IOCTL, screen.Fd(), request, uintptr(argument)); errno != 0 {
			t.Fatal(errno)
		}
	}
	var locked, number uint32
	ioctl(syscall.TIOCSPTLCK, unsafe.Pointer(&locked))
	ioctl(syscall.TIOCGPTN, unsafe.Pointer(&number))
	ioctl(syscall.TIOCSWINSZ, unsafe.Pointer(&[4]uint16{24, columns}))
	return screen, must(os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|syscall.O_NOCTTY, 0))
}

func TestProgressAtARealTerminal(t *testing.T) {
	t.Parallel()
	screen, device := openTerminal(t, 41)
	cmd := rig.StartMillrace(t).Command("sql", "--format", "plain", "-c", "PRINT '"+copyingNotice+"'; SELECT 1")
	cmd.Stdout, cmd.Stderr, cmd.Env = device, device, append(cmd.Env, "TERM=xterm")
	equal(t, cmd.Run(), nil)
	device.Close()
	shown, _ := io.ReadAll(screen) // it ends in EIO, not EOF
	equal(t, string(shown), eraseLine+"[###-------]  37% Copying public.t, tabl"+eraseLine+"1\r\n")
}
