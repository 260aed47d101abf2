package rig

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

// Session is one connection to a server, opened at first use and again after the server restarts.
// Its SQL may hold several statements, which PostgreSQL then runs as one transaction.
type Session struct {
	t   testing.TB
	url string

	mu    sync.Mutex
	conn  *pgconn.PgConn
	mysql *mysqlDriver
}

// exactOutput makes equal values print alike and unequal ones differently, whatever a database's defaults.
var exactOutput = map[string]string{
	"application_name":            "rig",
	"bytea_output":                "hex",
	"client_encoding":             "UTF8",
	"DateStyle":                   "ISO, YMD",
	"extra_float_digits":          "3",
	"IntervalStyle":               "postgres",
	"TimeZone":                    "UTC",
	"search_path":                 "public",
	"standard_conforming_strings": "on",
	"array_nulls":                 "on",
	"xmloption":                   "content",

	"statement_timeout":                   "0",
	"idle_in_transaction_session_timeout": "0",
}

func newSession(t testing.TB, url string) *Session {
	s := &Session{t: t, url: url}
	t.Cleanup(s.Close)
	return s
}

// Close disconnects, which rolls back an open transaction.
func (s *Session) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conn != nil {
		_ = s.conn.Close(context.Background())
		s.conn = nil
	}
	if s.mysql != nil {
		s.mysql.close()
		s.mysql = nil
	}
}

func (s *Session) connect(ctx context.Context) error {
	// Inside a transaction a lost connection has to show as an error.
	if s.conn != nil && (s.conn.TxStatus() != 'I' || s.conn.Ping(ctx) == nil) {
		return nil
	}
	config, err := pgconn.ParseConfig(s.url)
	if err != nil {
		return err
	}
	maps.Copy(config.RuntimeParams, exactOutput)
	s.conn, err = pgconn.ConnectConfig(ctx, config)
	return err
}

// TryQuery returns a line for each row: its cells as text, joined by "|", with NULL as "NULL".
func (s *Session) TryQuery(sql string) ([]string, error) {
	result, err := s.TryResult(sql)
	return result.Rows, err
}

// TryResult is TryQuery with the columns' names.
func (s *Session) TryResult(sql string) (Result, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	if strings.HasPrefix(s.url, "mysql:") {
		return s.queryMySQL(ctx, sql)
	}
	if err := s.connect(ctx); err != nil {
		return Result{}, err
	}
	return textRows(s.conn.Exec(ctx, sql))
}

func textRows(reader *pgconn.MultiResultReader) (Result, error) {
	var all Result
	for reader.NextResult() {
		result := reader.ResultReader()
		var names []string
		for _, field := range result.FieldDescriptions() {
			names = append(names, field.Name)
		}
		all.Columns = cmp.Or(strings.Join(names, "|"), all.Columns)
		for result.NextRow() {
			all.Rows = append(all.Rows, joinCells(result.Values()))
		}
	}
	return all, reader.Close()
}

func joinCells(cells [][]byte) string {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		if texts[i] = string(cell); cell == nil {
			texts[i] = "NULL"
		}
	}
	return strings.Join(texts, "|")
}

// Try runs sql and returns its error.
func (s *Session) Try(sql string) error {
	_, err := s.TryQuery(sql)
	return err
}

// Query is TryQuery for SQL that must succeed.
func (s *Session) Query(sql string) []string {
	s.t.Helper()
	rows, err := s.TryQuery(sql)
	if err != nil {
		s.t.Fatalf("%v\nin: %s", err, clip(sql, 2000))
	}
	return rows
}

// Exec runs statements that must succeed, each in a transaction of its own unless one is open.
func (s *Session) Exec(statements ...string) {
	s.t.Helper()
	for _, sql := range statements {
		s.Query(sql)
	}
}

// Value returns the only row of a query.
func (s *Session) Value(sql string) string {
	s.t.Helper()
	rows := s.Query(sql)
	if len(rows) != 1 {
		s.t.Fatalf("got rows %q, want one\nin: %s", rows, sql)
	}
	return rows[0]
}

// Expect checks that a query returns these rows, in this order.
func (s *Session) Expect(sql string, want ...string) {
	s.t.Helper()
	if err := sameRows(sql, s.Query(sql), want); err != nil {
		s.t.Fatal(err)
	}
}

// Await waits until a query returns these rows, in this order.
func (s *Session) Await(sql string, want ...string) {
	s.t.Helper()
	Await(s.t, func() error {
		got, err := s.TryQuery(sql)
		if err != nil {
			return err
		}
		return sameRows(sql, got, want)
	})
}

func sameRows(sql string, got, want []string) error {
	if slices.Equal(got, want) {
		return nil
	}
	return fmt.Errorf("got rows %q, want %q\nin: %s", got, want, sql)
}

// Literal quotes s as an SQL string.
func Literal(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" }
