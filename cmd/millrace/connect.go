package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net/netip"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"
	"github.com/spf13/cobra"

	"millrace/engine/change"
)

const (
	connectTimeout = 15 * time.Second
	// cancelTimeout is how long an interrupted call has to end before its connection is closed.
	cancelTimeout = 10 * time.Second
	wrongPassword = "28P01"
)

// connection says which server a client command talks to, and how.
type connection struct {
	url, database, dialect string
	onNotice               func(text string)
}

// open connects to the URL or, without one, to the chosen instance as its owner.
// A call on the connection is cancelled on the server when its context ends.
func (c connection) open(ctx context.Context, cmd *cobra.Command) (*pgconn.PgConn, error) {
	if c.url != "" {
		config, err := pgconn.ParseConfig(c.url)
		if err != nil {
			// The parser's error can repeat the password.
			return nil, change.InvalidArgument.Errorf("cannot read --url, or a file that it names").
				Hintf("Write it as postgres://admin:PASSWORD@HOST:5440/DATABASE, with special characters percent-encoded.")
		}
		config.Password = cmp.Or(config.Password, os.Getenv("MILLRACE_PASSWORD"))
		conn, err := c.dial(ctx, config)
		return conn, explainConnect(err)
	}
	in, err := chosenInstance(cmd)
	if err != nil {
		return nil, err
	}
	config, err := ownerConfig(in)
	if err != nil {
		return nil, err
	}
	conn, err := c.dial(ctx, config)
	// After a kill, the address is left behind, and another instance may have taken it.
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == wrongPassword || errors.Is(err, syscall.ECONNREFUSED) {
		return nil, in.notRunning()
	}
	return conn, explainConnect(err)
}

// ownerConfig drops PostgreSQL's environment variables, which are meant for other servers.
func ownerConfig(in instance) (*pgconn.Config, error) {
	info, err := in.server()
	if err != nil {
		return nil, err
	}
	address, err := netip.ParseAddrPort(info.Postgres)
	if err != nil {
		return nil, in.notRunning()
	}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "PG") {
			os.Unsetenv(name)
		}
	}
	config, err := pgconn.ParseConfig("host=localhost sslmode=disable require_auth=scram-sha-256")
	if err != nil {
		return nil, err
	}
	config.Host, config.Port = address.Addr().String(), address.Port()
	config.User, config.Password, config.Database = info.Login, info.Password, ""
	config.TLSConfig = &tls.Config{InsecureSkipVerify: true} //nolint:gosec // the address is this machine's, and SCRAM proves the server
	return config, nil
}

func (c connection) dial(ctx context.Context, config *pgconn.Config) (*pgconn.PgConn, error) {
	config.Database = cmp.Or(c.database, config.Database)
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectTimeout)
	config.RuntimeParams["application_name"] = "millrace"
	config.RuntimeParams["dialect"] = c.dialect
	config.OnNotice = func(_ *pgconn.PgConn, notice *pgconn.Notice) { c.onNotice(notice.Message) }
	config.BuildContextWatcherHandler = func(conn *pgconn.PgConn) ctxwatch.Handler {
		return &pgconn.CancelRequestContextWatcherHandler{Conn: conn, DeadlineDelay: cancelTimeout}
	}
	return pgconn.ConnectConfig(ctx, config)
}

func explainConnect(err error) error {
	if err == nil {
		return nil
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return change.Code{Number: change.LoginRefused.Number, SQLState: refusal.Code}.Errorf("%s", refusal.Message).Hintf("%s", refusal.Hint)
	}
	return change.Unreachable.Errorf("%v", err).Hintf("Check that the server is running, and that this is its PostgreSQL address.")
}
