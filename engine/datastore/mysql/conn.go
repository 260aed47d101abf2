package mysql

import (
	"context"
	"crypto/tls"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/go-mysql-org/go-mysql/client"
	protocol "github.com/go-mysql-org/go-mysql/mysql"
)

// answerTimeout bounds a login, and a query that reads no table.
const answerTimeout = 30 * time.Second

// settings make a session the same on any server. The quoting in literal.go relies on the names and the mode.
const settings = `SET NAMES utf8mb4, time_zone = '+00:00', autocommit = 1, completion_type = 0,
	sql_mode = 'NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES,NO_ENGINE_SUBSTITUTION', sql_notes = 1, sql_quote_show_create = 1,
	sql_safe_updates = 0, sql_auto_is_null = 0, sql_big_selects = 1, sql_select_limit = 18446744073709551615,
	wait_timeout = 2147483, net_write_timeout = 2147483, lock_wait_timeout = 5`

// conn is one session. A call whose context ends breaks it.
type conn struct {
	client *client.Conn
	socket net.Conn
	maria  bool
}

// dial probes a silent link, so that a statement may take any time and a lost server is still noticed.
func dial(ctx context.Context, network, address string) (net.Conn, error) {
	const probe = 5 * time.Second
	dialer := net.Dialer{Timeout: 2 * probe, KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: probe, Interval: probe, Count: 4}}
	return dialer.DialContext(ctx, network, address)
}

func (d *Datastore) tlsConfig() *tls.Config {
	if d.plain.Load() {
		return nil
	}
	return d.address.tls
}

func (d *Datastore) connect(ctx context.Context) (*conn, error) {
	secure := d.tlsConfig()
	c, err := d.login(ctx, secure)
	if err != nil && secure != nil && d.address.optional && strings.Contains(err.Error(), "does not support TLS") {
		d.plain.Store(true)
		return d.login(ctx, nil)
	} else if err != nil && secure == nil {
		d.plain.Store(false) // it may have come to require TLS
	}
	return c, err
}

func (d *Datastore) login(ctx context.Context, secure *tls.Config) (*conn, error) {
	a, c := d.address, new(conn)
	password, err := a.kept.Read(a.password)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	if c.socket, err = dial(ctx, "tcp", a.hostPort); err != nil {
		return nil, err
	}
	err = c.within(ctx, func() (err error) {
		c.client, err = client.ConnectWithDialer(ctx, "tcp", a.hostPort, a.user, password, a.database,
			func(context.Context, string, string) (net.Conn, error) { return c.socket, nil },
			func(c *client.Conn) error { c.SetTLSConfig(secure); return c.SetCapability(protocol.CLIENT_FOUND_ROWS) },
			func(c *client.Conn) error { return c.SetCapability(protocol.CLIENT_MULTI_STATEMENTS) },
			func(c *client.Conn) error { return c.SetCapability(protocol.CLIENT_MULTI_RESULTS) })
		return err
	})
	if err == nil {
		c.maria = strings.Contains(c.client.GetServerVersion(), "MariaDB")
		err = c.tell(ctx, settings+either(c.maria, ", max_statement_time = 0, idle_transaction_timeout = 0, system_versioning_asof = DEFAULT", ", max_execution_time = 0"))
	}
	if err != nil {
		_ = c.socket.Close()
		return nil, err
	}
	return c, nil
}

func (c *conn) close() {
	_ = c.socket.SetDeadline(time.Now().Add(time.Second))
	_ = c.client.Quit() // spares the server's log a complaint
	_ = c.socket.Close()
}

// within runs an exchange with the server, which ctx can cut short.
func (c *conn) within(ctx context.Context, exchange func() error) error {
	stop := context.AfterFunc(ctx, func() { _ = c.socket.Close() })
	err := exchange()
	if !stop() {
		return ctx.Err()
	}
	return err
}

func (c *conn) run(ctx context.Context, sql string) (result *protocol.Result, err error) {
	err = c.within(ctx, func() (err error) {
		result, err = c.client.Execute(sql)
		return err
	})
	return result, err
}

// tell runs statements one by one.
func (c *conn) tell(ctx context.Context, statements ...string) error {
	for _, sql := range statements {
		if _, err := c.run(ctx, sql); err != nil {
			return err
		}
	}
	return nil
}

// ask returns a query's rows as text, in which NULL is empty.
func (c *conn) ask(ctx context.Context, sql string) (rows [][]string, _ error) {
	result, err := c.run(ctx, sql)
	if err != nil {
		return nil, err
	}
	defer result.Close()
	for _, values := range result.Values {
		row := make([]string, len(values))
		for i := range values {
			row[i] = string(appendField(nil, &values[i]))
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// appendField writes a value that the library has parsed.
func appendField(dst []byte, v *protocol.FieldValue) []byte {
	switch v.Type {
	case protocol.FieldValueTypeUnsigned:
		return strconv.AppendUint(dst, v.AsUint64(), 10)
	case protocol.FieldValueTypeSigned:
		return strconv.AppendInt(dst, v.AsInt64(), 10)
	case protocol.FieldValueTypeFloat:
		return strconv.AppendFloat(dst, v.AsFloat64(), 'g', -1, 64)
	case protocol.FieldValueTypeString:
		return append(dst, v.AsString()...)
	}
	return dst
}
