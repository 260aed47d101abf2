package postgres

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"net"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgxpool"

	"millrace/engine/datastore"
)

const (
	connectTimeout = 10 * time.Second
	// answerTimeout bounds statements that touch only the catalog.
	answerTimeout = time.Minute
	// probeInterval is how long a statement runs before we ask whether its backend is still there.
	probeInterval = 5 * time.Second
)

// pinSettings makes values read and print alike on every server, and lifts limits meant for
// applications. Settings that a server's version lacks drop out of the join.
const pinSettings = `
	set statement_timeout = 0;
	select pg_catalog.current_schema();
	select pg_catalog.set_config('search_path', '', false);
	select set_config(name, pinned, false)
	from (values
		('DateStyle', 'ISO, YMD'), ('IntervalStyle', 'postgres'), ('TimeZone', 'UTC'), ('extra_float_digits', '3'),
		('bytea_output', 'hex'), ('lc_monetary', 'C'), ('xmloption', 'content'), ('array_nulls', 'on'),
		('quote_all_identifiers', 'off'), ('standard_conforming_strings', 'on'), ('row_security', 'off'), ('jit', 'off'),
		('lock_timeout', '0'), ('transaction_timeout', '0'),
		('idle_in_transaction_session_timeout', '0'), ('idle_session_timeout', '0'),
		('default_transaction_isolation', 'read committed'), ('default_transaction_read_only', 'off'),
		('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'local'))
	) pins(name, pinned) join pg_settings using (name)`

func (d *Datastore) newPool() (*pgxpool.Pool, error) {
	config := d.address.config
	config.MaxConns, config.MaxConnIdleTime, config.PingTimeout = 4, time.Minute, probeInterval
	config.ShouldPing = func(context.Context, pgxpool.ShouldPingParams) bool { return true } // the server may have just restarted
	config.BeforeConnect = func(_ context.Context, c *pgx.ConnConfig) (err error) {
		c.Password, err = d.address.password()
		return err
	}

	c := config.ConnConfig
	c.ConnectTimeout = cmp.Or(c.ConnectTimeout, connectTimeout)
	c.DialFunc = (&net.Dialer{KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: 15 * time.Second, Interval: 5 * time.Second, Count: 3}}).DialContext
	c.RuntimeParams["client_encoding"] = "UTF8"
	c.RuntimeParams["application_name"] = cmp.Or(c.RuntimeParams["application_name"], "millrace")
	c.BuildFrontend = func(r io.Reader, w io.Writer) *pgproto3.Frontend {
		return pgproto3.NewFrontend(bufio.NewReaderSize(r, 128<<10), w)
	}
	c.AfterConnect = func(ctx context.Context, conn *pgconn.PgConn) error {
		results, err := execute(ctx, conn, pinSettings)
		if err == nil {
			schema := cmp.Or(string(results[1].Rows[0][0]), "public")
			d.defaultSchema.Store(&schema)
		}
		return err
	}
	return pgxpool.NewWithConfig(context.Background(), config)
}

// connect opens a connection outside the pool, for work that lasts.
func (d *Datastore) connect(ctx context.Context, options ...func(*pgx.ConnConfig)) (_ *pgx.Conn, err error) {
	config := d.address.config.ConnConfig.Copy()
	if config.Password, err = d.address.password(); err != nil {
		return nil, err
	}
	for _, option := range options {
		option(config)
	}
	return pgx.ConnectConfig(ctx, config)
}

func forReplication(c *pgx.ConnConfig) { c.RuntimeParams["replication"] = "database" }

// readThrough has a connection read from what wrap makes of its socket.
func readThrough(wrap func(io.Reader) io.Reader) func(*pgx.ConnConfig) {
	return func(c *pgx.ConnConfig) {
		build := c.BuildFrontend
		c.BuildFrontend = func(r io.Reader, w io.Writer) *pgproto3.Frontend { return build(wrap(r), w) }
	}
}

func (d *Datastore) connectForReplication(ctx context.Context) (*pgconn.PgConn, error) {
	conn, err := d.connect(ctx, forReplication)
	if err != nil {
		return nil, d.withCure(ctx, datastore.AsSource, err)
	}
	return conn.PgConn(), nil
}

// hangUp closes a connection, and gives a cancel request that is under way a moment to go out.
func hangUp(conn *pgconn.PgConn) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = conn.Close(ctx)
	select {
	case <-conn.CleanupDone():
	case <-ctx.Done():
	}
}

// querier is the pool, a connection or a transaction.
type querier interface {
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
}

// ask returns the one value of a catalog query. Structs and lists come as JSON.
func ask[T any](ctx context.Context, q querier, sql string, args ...any) (answer T, err error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	err = q.QueryRow(ctx, sql, args...).Scan(&answer)
	return answer, err
}

// tell runs a statement that should not take long.
func tell(ctx context.Context, q querier, sql string, args ...any) error {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	_, err := q.Exec(ctx, sql, args...)
	return err
}

// execute runs simple queries, which is all that a replication connection takes.
func execute(ctx context.Context, conn *pgconn.PgConn, sql string) ([]*pgconn.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	return conn.Exec(ctx, sql).ReadAll()
}

// inTransaction commits what work does, or none of it.
func (d *Datastore) inTransaction(ctx context.Context, work func(tx querier) error) error {
	ctx, cancel := context.WithTimeout(ctx, 5*answerTimeout)
	defer cancel()
	return pgx.BeginFunc(ctx, d.pool, func(tx pgx.Tx) error { return work(tx) })
}

// inLongTransaction is inTransaction for work that can take any time, which gets a connection of its own.
func (d *Datastore) inLongTransaction(ctx context.Context, work func(tx querier) error) error {
	conn, err := d.connect(ctx)
	if err != nil {
		return err
	}
	defer hangUp(conn.PgConn())
	defer d.guard(conn.PgConn(), always)()
	return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error { return work(tx) })
}
