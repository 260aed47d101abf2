package security

import (
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	_ "github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5/pgconn"
	_ "github.com/jackc/pgx/v5/stdlib"

	"millrace/tests/rig"
)

// client is one connection as any login. The rig's clients are all admin, and reconnect by themselves.
type client struct {
	t    *testing.T
	conn *sql.Conn
}

func (s server) dial(login, password, database string) (*client, error) {
	driver, address := "mysql", fmt.Sprintf("%s:%s@tcp(%s)/%s", login, password, s.Addr(s.protocol), database)
	if s.protocol == rig.PostgresProtocol {
		u := url.URL{Scheme: "postgres", User: url.UserPassword(login, password), Host: s.Addr(s.protocol), Path: database}
		driver, address = "pgx", u.String()+"?default_query_exec_mode=describe_exec"
	}
	db, err := sql.Open(driver, address)
	if err != nil {
		return nil, err
	}
	s.t.Cleanup(func() { db.Close() })
	conn, err := db.Conn(s.t.Context())
	if err == nil {
		s.t.Cleanup(func() { conn.Close() })
	}
	return &client{s.t, conn}, err
}

func (s server) connect(login, password, database string) *client {
	s.t.Helper()
	c, err := s.dial(login, password, database)
	if err != nil {
		s.t.Fatal(err)
	}
	return c
}

// try sends statements one at a time, and returns their rows with cells joined by "|".
func (c *client) try(batch string) (lines []string, _ error) {
	for statement := range strings.SplitSeq(batch, "; ") {
		rows, err := c.conn.QueryContext(c.t.Context(), statement)
		if err != nil {
			return nil, err
		}
		columns, _ := rows.Columns() // fails only once closed
		cells, into := make([]sql.NullString, len(columns)), make([]any, len(columns))
		for i := range cells {
			into[i] = &cells[i]
		}
		for rows.Next() {
			if err := rows.Scan(into...); err != nil {
				return nil, err
			}
			var texts []string
			for _, cell := range cells {
				texts = append(texts, cell.String)
			}
			lines = append(lines, strings.Join(texts, "|"))
		}
		if err := rows.Err(); err != nil {
			return nil, err
		}
	}
	return lines, nil
}

func (c *client) Exec(batch string) []string {
	c.t.Helper()
	rows, err := c.try(batch)
	if err != nil {
		c.t.Fatalf("%v\nin: %s", err, batch)
	}
	return rows
}

func (c *client) Expect(batch string, want ...string) {
	c.t.Helper()
	if got := c.Exec(batch); !slices.Equal(got, want) {
		c.t.Fatalf("got rows %q, want %q\nin: %s", got, want, batch)
	}
}

// Refuses checks the error's number, and that its text has every mention.
func (c *client) Refuses(batch string, number int, mentions ...string) string {
	c.t.Helper()
	_, err := c.try(batch)
	said, lead := fmt.Sprint(err), fmt.Sprintf("Error %d ", number)
	if raised, ok := errors.AsType[*pgconn.PgError](err); ok {
		said, lead = raised.Message+". "+raised.Hint, fmt.Sprintf("Msg %d:", number)
	}
	if !strings.HasPrefix(said, lead) || slices.ContainsFunc(mentions, func(mention string) bool { return !strings.Contains(said, mention) }) {
		c.t.Fatalf("got %v, want error %d with %q\nin: %s", err, number, mentions, batch)
	}
	return said
}
