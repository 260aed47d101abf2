package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"millrace/engine/change"
	"millrace/examples"
	"millrace/wire/dialect"
)

// The tables that the demo's script mirrors.
const (
	demoSource = "shop.dbo.orders"
	demoTarget = "warehouse.dbo.orders"
)

const demoEnding = `
That instance was temporary. To start one that lasts, and connect to it:

  %[1]s serve
  %[1]s sql -f examples/demo.sql
  psql -h 127.0.0.1 -p 5440 -U admin master
  mysql -h 127.0.0.1 -P 3340 -u admin -p
`

func demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Show change capture and mirroring, in a temporary instance",
		Long: `Runs examples/demo.sql on two embedded databases, and prints each statement with its result.
It needs no other server, leaves nothing behind, and fails if the mirrored table differs from its source.`,
		Args: noArgs("Run it with no arguments."),
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := interruptible(cmd)
			defer stop()
			if err := demo(ctx, examples.Demo, cmd.OutOrStdout()); err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), demoEnding, os.Args[0])
			return nil
		},
	}
}

// demo serves a temporary instance for as long as it takes to show the script.
func demo(ctx context.Context, script string, stdout io.Writer) (err error) {
	dir, err := os.MkdirTemp("", "millrace-demo-")
	if err != nil {
		return change.InvalidArgument.Errorf("cannot make a temporary instance: %v", err).Hintf("Set TMPDIR to a folder that you can write.")
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	in, ready := instance{"demo", dir}, make(chan struct{})
	server := serveOptions{
		postgres: "127.0.0.1:0", mysql: "127.0.0.1:0", maxLogSize: "1GiB", limits: defaultLimits(), logFormat: "text", logLevel: "error",
		onReady: func() { close(ready) },
	}
	g, ctx := errgroup.WithContext(ctx)
	serving, stop := context.WithCancel(ctx)
	g.Go(func() error { return server.serve(serving, in, io.Discard) })
	g.Go(func() error {
		defer stop()
		select {
		case <-ready:
			return show(ctx, in, script, stdout)
		case <-ctx.Done():
			return change.Cancelled.Errorf("interrupted")
		}
	})
	return g.Wait()
}

// show prints the script as it runs it, and then compares the two tables.
func show(ctx context.Context, in instance, script string, stdout io.Writer) error {
	config, err := ownerConfig(in)
	if err != nil {
		return err
	}
	r := &runner{format: printTable, stdout: bufio.NewWriter(stdout)}
	defer r.stdout.Flush()
	r.stderr = newConsole(r.stdout)
	notice := func(text string) { fmt.Fprintln(r.stdout, "  notice:", text) }
	if r.conn, err = (connection{dialect: dialect.TSQL.String(), onNotice: notice}).dial(ctx, config); err != nil {
		return explainConnect(err)
	}
	defer r.conn.Close(ctx)

	lines, shown := strings.Split(script, "\n"), 0
	for _, m := range split(script, dialect.TSQL) {
		for last := m.line + strings.Count(m.text, "\n"); shown < last; shown++ {
			if lines[shown] != "" || !r.endedBlank {
				fmt.Fprintln(r.stdout, lines[shown])
			}
			r.endedBlank = false
		}
		if err := r.runAll(ctx, []message{m}, false); err != nil {
			return err
		}
	}
	return compare(ctx, r)
}

func compare(ctx context.Context, r *runner) error {
	results, err := r.conn.Exec(ctx, "SELECT * FROM "+demoSource+" ORDER BY id; SELECT * FROM "+demoTarget+" ORDER BY id").ReadAll()
	if err != nil {
		return fmt.Errorf("cannot compare the tables: %w", err)
	}
	if !reflect.DeepEqual(results[0].Rows, results[1].Rows) {
		return change.Internal.Errorf("%s differs from %s", demoTarget, demoSource).Hintf("This is a bug in Millrace; please report it with the output above.")
	}
	fmt.Fprintf(r.stdout, "%s has the same %d rows as %s.\n", demoTarget, len(results[0].Rows), demoSource)
	return nil
}
