// Package limits takes the real server to each limit that a flag sets, through both protocols.
package limits

import (
	"database/sql"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	_ "github.com/jackc/pgx/v5/stdlib"

	"millrace/tests/rig"
)

const limitExceeded = 50006

var protocols = []rig.Protocol{rig.PostgresProtocol, rig.MySQLProtocol}

func init() { _ = mysql.SetLogger(&mysql.NopLogger{}) } // fails only for nil

// server has the login ann. Its own client is admin's, in the mysql dialect, which is the quickest to start.
type server struct {
	*rig.Millrace
	t *testing.T
}

func start(t *testing.T, flags ...string) server {
	t.Parallel()
	s := server{rig.StartMillrace(t, flags...), t}
	s.Exec("SET dialect = 'mysql'; CREATE LOGIN ann WITH PASSWORD = " + rig.Literal(rig.Password))
	return s
}

// client is one connection, which is never made again.
type client struct {
	*sql.Conn
	pool *sql.DB
	t    *testing.T
}

func (s server) dial(protocol rig.Protocol, login, password string) (client, error) {
	driver, address := "mysql", fmt.Sprintf("%s:%s@tcp(%s)/master?multiStatements=true", login, password, s.Addr(protocol))
	if protocol == rig.PostgresProtocol {
		driver = "pgx"
		address = fmt.Sprintf("postgres://%s:%s@%s/master?sslmode=disable&default_query_exec_mode=simple_protocol&dialect=mysql", login, password, s.Addr(protocol))
	}
	pool, err := sql.Open(driver, address)
	if err != nil {
		return client{}, err
	}
	conn, err := pool.Conn(s.t.Context())
	c := client{conn, pool, s.t}
	s.t.Cleanup(c.close)
	return c, err
}

func (s server) connect(protocol rig.Protocol, login string) client {
	s.t.Helper()
	c, err := s.dial(protocol, login, rig.Password)
	if err != nil {
		s.t.Fatal(err)
	}
	return c
}

// silent connects, and sends nothing.
func (s server) silent(protocol rig.Protocol) net.Conn {
	socket, err := net.Dial("tcp", s.Addr(protocol))
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { socket.Close() })
	return socket
}

// lastWords waits for the server to close the socket.
func (s server) lastWords(socket net.Conn) string {
	s.t.Helper()
	_ = socket.SetDeadline(time.Now().Add(rig.Patience))
	said, err := io.ReadAll(socket)
	if err != nil {
		s.t.Fatal(err)
	}
	return string(said)
}

// awaitDrops waits until the log has given a reason for dropping that many clients.
func (s server) awaitDrops(count int, reason string) {
	s.t.Helper()
	rig.Await(s.t, func() error {
		if got := strings.Count(s.Log(), reason); got != count {
			return fmt.Errorf("%d clients were dropped with %q, not %d", got, reason, count)
		}
		return nil
	})
}

func (c client) close() {
	if c.Conn != nil {
		c.Close()
	}
	c.pool.Close()
}

func (c client) try(batch string) error {
	_, err := c.ExecContext(c.t.Context(), batch)
	return err
}

func (c client) exec(batch string) {
	c.t.Helper()
	if err := c.try(batch); err != nil {
		c.t.Fatalf("%v\nin: %.200s", err, batch)
	}
}

func wantError(t *testing.T, err error, mention string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), mention) {
		t.Fatalf("got %v, want an error with %q", err, mention)
	}
}
