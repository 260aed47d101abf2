package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"millrace/engine/change"
	"millrace/wire/dialect"
)

type sqlOptions struct {
	connection
	text, file string
	format     string
	keepGoing  bool
}

func sqlCommand() *cobra.Command {
	var o sqlOptions
	cmd := &cobra.Command{
		Use:   "sql",
		Short: "Run a script on a running instance",
		Long: `Runs a script, from standard input unless -c or -f gives one. It stops at the first
statement that fails. A line that holds only GO ends a batch, and a batch that cannot be
cut into statements, as with an unclosed quote, is not run at all.

Rows go to standard output. Notices and errors go to standard error.`,
		Example: `  millrace sql -c 'EXEC sys.sp_help'
  millrace sql --format csv -c 'SELECT * FROM sys.cdc_subscriptions'`,
		Args: noArgs("Give -f a file's path, or -c the text in quotes."),
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	flags := cmd.Flags()
	flags.StringVarP(&o.database, "database", "d", "", "the `database` to start in (default master)")
	flags.StringVarP(&o.text, "command", "c", "", "the `text` to run")
	flags.StringVarP(&o.file, "file", "f", "", "the `file` to run")
	flags.StringVar(&o.url, "url", "", urlDoc)
	flags.StringVar(&o.dialect, "dialect", "tsql", "the `dialect` to start in: tsql, postgres or mysql")
	flags.StringVar(&o.format, "format", "table", "the `format` of rows: table, plain, csv or json")
	flags.BoolVar(&o.keepGoing, "keep-going", false, "after an error, go on with the next statement")
	cmd.MarkFlagsMutuallyExclusive("command", "file")
	return cmd
}

func (o sqlOptions) run(cmd *cobra.Command) error {
	r := &runner{format: formats[o.format], stdout: bufio.NewWriter(cmd.OutOrStdout()), stderr: newConsole(cmd.ErrOrStderr())}
	if r.format == nil {
		return change.InvalidArgument.Errorf("--format cannot be %q", o.format).Hintf("Use table, plain, csv or json.")
	}
	d, err := dialect.Named(o.dialect)
	if err != nil {
		return err
	}
	o.onNotice = r.stderr.notice
	if r.conn, err = o.open(cmd.Context(), cmd); err != nil {
		return err
	}
	defer r.conn.Close(cmd.Context())
	script := o.text
	if !cmd.Flags().Changed("command") {
		if script, err = o.readScript(cmd); err != nil {
			return err
		}
	}
	ctx, stop := interruptible(cmd)
	defer stop()
	return r.runAll(ctx, split(script, d), o.keepGoing)
}

func (o sqlOptions) readScript(cmd *cobra.Command) (string, error) {
	if !cmd.Flags().Changed("file") || o.file == "-" {
		if term.IsTerminal(int(os.Stdin.Fd())) {
			cmd.PrintErrln("Type a script, then Ctrl-D to run it. For a session, use psql or mysql.")
		}
		return decodeScript(cmd.InOrStdin())
	}
	file, err := os.Open(o.file)
	if err != nil {
		return "", change.NotFound.Errorf("cannot read the script: %v", err).Hintf("Give -f a file's path, or -c the text.")
	}
	defer file.Close()
	return decodeScript(file)
}

// runner sends statements and prints what comes back.
type runner struct {
	conn   *pgconn.PgConn
	format format
	stdout *bufio.Writer
	stderr *console
	// endedBlank is set when a result has been printed, as a table ends in a blank line.
	endedBlank bool
}

func (r *runner) runAll(ctx context.Context, messages []message, keepGoing bool) (failed error) {
	for _, m := range messages {
		err := r.run(ctx, m.text)
		if err := r.stdout.Flush(); err != nil {
			return fmt.Errorf("cannot write the rows: %w", err)
		}
		raised, fromServer := errors.AsType[*pgconn.PgError](err)
		switch {
		case err == nil:
			continue
		case !fromServer && ctx.Err() != nil:
			return change.Cancelled.Errorf("interrupted at the statement on line %d", m.line)
		case !fromServer:
			return change.Unreachable.Errorf("lost the server in the statement on line %d: %v", m.line, err).
				Hintf("Check what that statement did before you run it again.")
		}
		line := m.line + max(int(raised.Line)-1, 0)
		// The server counts lines from the start of the message, not of the script.
		cause := strings.TrimSuffix(raised.Message, fmt.Sprintf(" on line %d", raised.Line))
		printError(r.stderr, fmt.Sprintf("line %d: %s", line, cause), raised.Hint)
		if failed = errReported; !keepGoing || ctx.Err() != nil || r.conn.IsClosed() {
			break
		}
	}
	return failed
}

func (r *runner) run(ctx context.Context, text string) error {
	defer r.stderr.erase()
	results := r.conn.Exec(ctx, text)
	for results.NextResult() {
		r.stderr.erase()
		result := results.ResultReader()
		if len(result.FieldDescriptions()) > 0 {
			r.format(r.stdout, result)
			r.endedBlank = true
		}
		_, _ = result.Close() // results.Close returns its error too
		r.stdout.Flush()
	}
	return results.Close()
}
