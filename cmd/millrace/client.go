package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/spf13/cobra"

	"millrace/engine/change"
	"millrace/wire/dialect"
)

const urlDoc = "a postgres:// `URL` of a server, in place of an instance; $MILLRACE_PASSWORD may hold its password"

var errInterrupted = change.Cancelled.Errorf("interrupted").Hintf("millrace status shows how things stand.")

// client is the connection of a command that writes its own SQL.
type client struct {
	conn   *pgconn.PgConn
	stdout io.Writer
	stderr *console
	// dial makes another connection to the same instance or URL.
	dial func(context.Context) (*pgconn.PgConn, error)
}

// withClient connects and runs work, whose context ends at an interrupt.
func withClient(cmd *cobra.Command, url string, work func(context.Context, *client) error) (err error) {
	c := &client{stdout: cmd.OutOrStdout(), stderr: newConsole(cmd.ErrOrStderr())}
	c.dial = func(ctx context.Context) (*pgconn.PgConn, error) {
		return connection{url: url, dialect: dialect.TSQL.String(), onNotice: c.stderr.notice}.open(ctx, cmd)
	}
	if c.conn, err = c.dial(cmd.Context()); err != nil {
		return err
	}
	defer func() { c.conn.Close(cmd.Context()) }()
	ctx, stop := interruptible(cmd)
	defer stop()
	defer c.stderr.erase()
	return work(ctx, c)
}

// argument is a procedure's parameter with its value. An empty value leaves the default.
type argument struct{ name, value string }

// call runs a procedure. The values are bound, so no text of the user's is ever read as SQL.
func (c *client) call(ctx context.Context, procedure string, arguments ...argument) error {
	var names []string
	var values [][]byte
	for _, a := range arguments {
		if a.value != "" {
			values = append(values, []byte(a.value))
			names = append(names, fmt.Sprintf("@%s = $%d", a.name, len(values)))
		}
	}
	defer c.stderr.erase()
	_, err := c.conn.ExecParams(ctx, "EXEC sys."+procedure+" "+strings.Join(names, ", "), values, nil, nil, nil).Close()
	return explainCall(ctx, err)
}

// query returns the cells as text, with NULL as "".
func (c *client) query(ctx context.Context, sql string) (rows [][]string, err error) {
	result := c.conn.ExecParams(ctx, sql, nil, nil, nil, nil)
	for result.NextRow() {
		rows = append(rows, currentRow(result, func(_ pgconn.FieldDescription, value []byte) string { return string(value) }))
	}
	_, err = result.Close()
	return rows, explainCall(ctx, err)
}

func explainCall(ctx context.Context, err error) error {
	switch raised, fromServer := errors.AsType[*pgconn.PgError](err); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return errInterrupted
	case fromServer:
		return &change.Error{Code: change.Code{SQLState: raised.Code}, Message: raised.Message, Hint: raised.Hint}
	}
	return change.Unreachable.Errorf("lost the server: %v", err).Hintf("Once it is back, millrace status shows how things stand.")
}

func (c *client) print(text string) error {
	c.stderr.erase()
	if _, err := io.WriteString(c.stdout, text); err != nil {
		return fmt.Errorf("cannot write the output: %w", err)
	}
	return nil
}

// pause waits between two readings of a view.
func pause(ctx context.Context, interval time.Duration) error {
	select {
	case <-ctx.Done():
		return errInterrupted
	case <-time.After(interval):
		return nil
	}
}
