package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"millrace/engine/change"
)

const (
	watchInterval = time.Second
	// watchTimeout is how long a server may be silent before the screen says so.
	watchTimeout = 10 * time.Second

	// enterScreen turns to the alternate screen, hides the cursor, and stops long lines from wrapping.
	enterScreen = "\x1b[?1049h\x1b[?25l\x1b[?7l"
	leaveScreen = "\x1b[?7h\x1b[?25h\x1b[?1049l"
	cursorHome  = "\x1b[H"
	eraseRight  = "\x1b[K"
	eraseBelow  = "\x1b[J"
)

// reading is a report, or why there is none.
type reading struct {
	report
	at  time.Time
	err error
}

func (r reading) time() string { return r.at.UTC().Format(time.DateTime + " UTC") }

// watch redraws a terminal. Anything else gets a report whenever it differs from the last.
func (c *client) watch(ctx context.Context, first report) error {
	show := c.list
	if _, redraws := terminal(c.stdout); redraws {
		show = c.redraw
	}
	readings := make(chan reading)
	g, ctx := errgroup.WithContext(ctx)
	g.Go(func() error { return c.poll(ctx, readings) })
	g.Go(func() error { return show(ctx, reading{report: first, at: time.Now()}, readings) })
	return g.Wait()
}

// poll outlasts the server. It gives up only on a wrong password, since trying that again slows the login for everyone.
func (c *client) poll(ctx context.Context, readings chan<- reading) error {
	for pause(ctx, watchInterval) == nil {
		r, err := c.statusAgain(ctx)
		if err != nil && change.Explain(err).Code.SQLState == wrongPassword {
			return err
		}
		if ctx.Err() == nil {
			select {
			case readings <- reading{r, time.Now(), err}:
			case <-ctx.Done():
			}
		}
	}
	return errInterrupted
}

// statusAgain connects anew after any failure.
func (c *client) statusAgain(ctx context.Context) (r report, err error) {
	ctx, cancel := context.WithTimeout(ctx, watchTimeout)
	defer cancel()
	defer func() {
		if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
			err = change.TimedOut.Errorf("the server has not answered for %v", watchTimeout).Hintf("Check its machine, and the network to it.")
		}
	}()
	if c.conn.IsClosed() {
		conn, err := c.dial(ctx)
		if err != nil {
			return r, err
		}
		c.conn = conn
	}
	// Hanging up is at once, where a cancel request would wait for a server that is silent.
	socket := c.conn.Conn()
	defer context.AfterFunc(ctx, func() { socket.Close() })()
	if r, err = c.status(context.WithoutCancel(ctx)); err != nil {
		c.conn.Close(context.WithoutCancel(ctx))
	}
	return r, err
}

// reading shows no old report in place of a new one, since that would pass for the present.
func (l layout) reading(r reading) []line {
	if r.err == nil {
		return l.report(r.report)
	}
	e := change.Explain(r.err)
	return append(l.trouble("", e.Message, e.Hint, failure), l.paragraph("", "Trying again every second.", plain)...)
}

func (c *client) list(ctx context.Context, r reading, readings <-chan reading) error {
	l := layoutFor(c.stdout)
	for last := ""; ; {
		if text := l.text(l.reading(r)); text != last {
			last = text
			if err := c.print(r.time() + "\n" + text + "\n"); err != nil {
				return err
			}
		}
		select {
		case r = <-readings:
		case <-ctx.Done():
			return nil
		}
	}
}

func (c *client) redraw(ctx context.Context, r reading, readings <-chan reading) (err error) {
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGWINCH, syscall.SIGTSTP, syscall.SIGCONT)
	defer signal.Stop(signals)
	defer func() { err = cmp.Or(err, c.print(leaveScreen)) }()
	for before := enterScreen; ; {
		if err := c.print(before + layoutFor(c.stdout).frame(r)); err != nil {
			return err
		}
		before = ""
		select {
		case r = <-readings:
		case s := <-signals:
			if s == syscall.SIGTSTP {
				before, err = enterScreen, c.suspend(ctx, signals)
			}
		case <-ctx.Done():
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// suspend does what Ctrl-Z would have, with the shell's screen put back first.
func (c *client) suspend(ctx context.Context, signals <-chan os.Signal) error {
	if err := cmp.Or(c.print(leaveScreen), syscall.Kill(os.Getpid(), syscall.SIGSTOP)); err != nil {
		return err
	}
	for {
		select {
		case s := <-signals:
			if s == syscall.SIGCONT {
				return nil
			}
		case <-ctx.Done():
			return nil
		}
	}
}

// frame writes over the last one, and erases only what is left of it, so that nothing flickers.
func (l layout) frame(r reading) string {
	top := []line{{text: clip(r.time()+"; Ctrl-C ends this.", l.width)}, {}}
	lines := slices.Concat(top, l.reading(r))
	if len(lines) > l.height {
		r.report = r.troubledFirst()
		lines = slices.Concat(top, l.reading(r))
		more := fmt.Sprintf("%d more lines; without --watch, all are shown.", len(lines)-l.height+1)
		lines = append(lines[:l.height-1], line{text: clip(more, l.width)})
	}
	texts := make([]string, len(lines))
	for i, one := range lines {
		texts[i] = l.styled(one)
	}
	return cursorHome + strings.Join(texts, eraseRight+"\r\n") + eraseBelow
}

// troubledFirst keeps errors from being what a short window leaves out.
func (r report) troubledFirst() report {
	sorted := func(workers []worker) []worker {
		var troubled, healthy []worker
		for _, w := range workers {
			if w.cause != "" {
				troubled = append(troubled, w)
			} else {
				healthy = append(healthy, w)
			}
		}
		return append(troubled, healthy...)
	}
	r.subscriptions, r.jobs = sorted(r.subscriptions), sorted(r.jobs)
	troubled := func(workers []worker) bool { return len(workers) > 0 && workers[0].cause != "" }
	r.jobsFirst = troubled(r.jobs) && !troubled(r.subscriptions)
	return r
}
