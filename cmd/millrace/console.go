package main

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/term"
)

const (
	eraseLine    = "\r\x1b[K"
	defaultWidth = 80
	barCells     = 20
)

// progressNotice is strict, so that a script's own PRINT of a percentage is not erased.
var progressNotice = regexp.MustCompile(`(?s)^(Copying .+, table \d+ of \d+: [\d,]+ rows), (\d\d?|100)%$`)

// console is where notices and errors go. At a terminal, progress is one line that is redrawn,
// and erased before anything else is written. It is not for concurrent use.
type console struct {
	w io.Writer
	// width is nil unless w is a terminal. It is asked each time, as the window may be resized.
	width func() int
	drawn bool
}

func newConsole(w io.Writer) *console {
	c := &console{w: w}
	if fd, ok := terminal(w); ok {
		c.width = func() int {
			if width, _, err := term.GetSize(fd); err == nil && width > 0 {
				return width
			}
			return defaultWidth
		}
	}
	return c
}

// terminal reports whether w is a terminal that can redraw.
func terminal(w io.Writer) (fd int, ok bool) {
	file, ok := w.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" {
		return 0, false
	}
	return int(file.Fd()), term.IsTerminal(int(file.Fd()))
}

func (c *console) Write(p []byte) (int, error) {
	c.erase()
	return c.w.Write(p)
}

// erase must come before a write to standard output, which is often the same terminal.
func (c *console) erase() {
	if c.drawn {
		fmt.Fprint(c.w, eraseLine)
		c.drawn = false
	}
}

func (c *console) notice(text string) {
	parts := progressNotice.FindStringSubmatch(text)
	if parts == nil {
		fmt.Fprintln(c, text)
		return
	}
	percent, _ := strconv.Atoi(parts[2]) // the pattern allows only digits
	c.progress(parts[1], percent)
}

func (c *console) progress(doing string, percent int) {
	if c.width == nil {
		fmt.Fprintf(c.w, "%s, %d%%\n", doing, percent)
		return
	}
	// A line that reaches the last column may wrap, and then cannot be erased.
	width := c.width() - 1
	fmt.Fprint(c.w, eraseLine+clip(bar(percent, min(barCells, width/4))+" "+visible(doing), width))
	c.drawn = true
}

func bar(percent, cells int) string {
	done := cells * min(max(percent, 0), 100) / 100
	return fmt.Sprintf("[%s%s] %3d%%", strings.Repeat("#", done), strings.Repeat("-", cells-done), percent)
}
