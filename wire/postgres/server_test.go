package postgres

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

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

func start(t testing.TB, policy gate.Policy) *testServer {
	return startOn(t, wiretest.Loopback(t), policy)
}

// config takes settings as in a connection string, which override those of a plain login as admin.
func (s *testServer) config(settings string) *pgx.ConnConfig {
	host, port, _ := net.SplitHostPort(s.Addr)
	return must(pgx.ParseConfig(fmt.Sprintf("host=%s port=%s user=admin password=%s dbname=master sslmode=disable %s", host, port, password, settings)))
}

func (s *testServer) try(config *pgx.ConnConfig) (*pgx.Conn, error) {
	conn, err := pgx.ConnectConfig(s.t.Context(), config)
	if err == nil {
		s.t.Cleanup(func() { conn.Close(context.Background()) })
	}
	return conn, err
}

func (s *testServer) connect(settings string) *pgx.Conn {
	s.t.Helper()
	conn, err := s.try(s.config(settings))
	if err != nil {
		s.t.Fatal(err)
	}
	return conn
}

func wantError(t *testing.T, err error, sqlState, mention string) pgconn.PgError {
	t.Helper()
	e, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || e.Code != sqlState || !strings.Contains(e.Message, mention) {
		t.Fatalf("got %v, want SQLSTATE %s and %q", err, sqlState, mention)
	}
	return *e
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}
