package mysql

import (
	"database/sql"
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"

	driver "github.com/go-sql-driver/mysql"

	"millrace/engine/change"
	"millrace/wire/gate"
	"millrace/wire/internal/wiretest"
)

const password = wiretest.Password

type testServer struct {
	*wiretest.Server
	t testing.TB
}

func startOn(t testing.TB, listener net.Listener, policy gate.Policy) *testServer {
	return &testServer{wiretest.Start(t, listener, policy, Serve), t}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func start(t testing.TB) *testServer {
	return startOn(t, wiretest.Loopback(t), gate.Policy{TLS: wiretest.TLS()})
}

type testConn struct {
	*sql.Conn
	t testing.TB
}

// try takes the parts of a DSN before and after the address.
func (s *testServer) try(credentials, rest string) (testConn, error) {
	config := must(driver.ParseDSN(fmt.Sprintf("%s@tcp(%s)/%s", credentials, s.Addr, rest)))
	config.Logger = &driver.NopLogger{}
	db := sql.OpenDB(must(driver.NewConnector(config)))
	s.t.Cleanup(func() { db.Close() })
	conn, err := db.Conn(s.t.Context())
	if err == nil {
		s.t.Cleanup(func() { conn.Close() })
	}
	return testConn{conn, s.t}, err
}

func (s *testServer) connect(rest string) testConn { return must(s.try("admin:"+password, rest)) }

// query returns the rows of every result set, as far as any error.
func (c testConn) query(text string, args ...any) (string, error) {
	rows, err := c.QueryContext(c.t.Context(), text, args...)
	if err != nil {
		return "", err
	}
	defer rows.Close()
	var lines []string
	for more := true; more; more = rows.NextResultSet() {
		for rows.Next() {
			cells, targets := make([]sql.NullString, len(must(rows.Columns()))), []any{}
			for i := range cells {
				targets = append(targets, &cells[i])
			}
			if err := rows.Scan(targets...); err != nil {
				return "", err
			}
			var texts []string
			for _, cell := range cells {
				texts = append(texts, map[bool]string{true: cell.String, false: "NULL"}[cell.Valid])
			}
			lines = append(lines, strings.Join(texts, "|"))
		}
	}
	return strings.Join(lines, "; "), rows.Err()
}

func (c testConn) expect(text, want string, args ...any) {
	c.t.Helper()
	if got, err := c.query(text, args...); err != nil || got != want {
		c.t.Errorf("%.200s\ngot  %.200q (error: %v)\nwant %.200q", text, got, err, want)
	}
}

func (c testConn) fails(text string, args ...any) error {
	_, err := c.query(text, args...)
	return err
}

func wantError(t *testing.T, err error, code change.Code, mention string) {
	t.Helper()
	e, ok := errors.AsType[*driver.MySQLError](err)
	if !ok || e.Number != code.Number || string(e.SQLState[:]) != code.SQLState || !strings.Contains(e.Message, mention) {
		t.Errorf("got %v, want %v and %q", err, code, mention)
	}
}
