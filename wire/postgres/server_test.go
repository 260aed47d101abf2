package postgres

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/procs"
	"millrace/wire/session"
)

const password = "correct-horse"

type testServer struct {
	t    testing.TB
	addr string
	// stop shuts the server down and waits for it.
	stop func()
	// blocked and released get a value when sp_block starts, and when its context ends.
	blocked, released chan struct{}
}

type sample struct {
	text  string
	whole int64
	real  float64
	flag  bool
	at    time.Time
	lsn   [10]byte
}

var sampleColumns = procs.Columns[sample]{
	procs.TextColumn("text", "", func(s sample) string { return s.text }),
	procs.BigIntColumn("whole", "", func(s sample) int64 { return s.whole }),
	procs.FloatColumn("real", "", func(s sample) float64 { return s.real }),
	procs.BitColumn("flag", "", func(s sample) bool { return s.flag }),
	procs.TimeColumn("at", "", func(s sample) time.Time { return s.at }).NullIfZero(),
	procs.LSNColumn("lsn", "", func(s sample) change.LSN { return change.LSNFromBytes(s.lsn) }).NullIfZero(),
}

func (s *testServer) procedures() []procs.Proc {
	null := procs.Default(procs.Null)
	return []procs.Proc{{
		Name: "sp_echo", Columns: sampleColumns.Schema(),
		Params: []procs.Param{
			{Name: "text", Type: procs.NVarCharMax}, {Name: "whole", Type: procs.BigInt, Default: null},
			{Name: "real", Type: procs.Float, Default: null}, {Name: "flag", Type: procs.Bit, Default: null},
			{Name: "at", Type: procs.DateTime, Default: null}, {Name: "lsn", Type: procs.Binary10, Default: null},
		},
		Run: func(_ context.Context, call *procs.Call) error {
			row := sample{text: call.Text("text"), whole: call.Int("whole"), real: call.Float("real"), flag: call.Bit("flag"), at: call.Time("at")}
			copy(row.lsn[:], call.Bytes("lsn"))
			return call.Rows(sampleColumns.Rows([]sample{row}))
		},
	}, {
		Name: "sp_block",
		Run: func(ctx context.Context, call *procs.Call) error {
			call.Noticef("waiting")
			s.blocked <- struct{}{}
			<-ctx.Done()
			s.released <- struct{}{}
			return ctx.Err()
		},
	}}
}

var samples = procs.NewView("samples", "", procs.Anyone, sampleColumns, func(context.Context, procs.Caller) ([]sample, error) {
	return []sample{{whole: 1}, {whole: 2}, {whole: 3}}, nil
})

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func start(t testing.TB, transport session.Transport) *testServer {
	return startOn(t, must(net.Listen("tcp", "127.0.0.1:0")), transport)
}

func startOn(t testing.TB, listener net.Listener, transport session.Transport) *testServer {
	store := must(catalog.OpenStore(t.TempDir(), slog.New(slog.DiscardHandler)))
	t.Cleanup(func() { store.Close() })
	cat := must(catalog.Open(store.DB))
	if err := cat.Update(func(state *catalog.State) error {
		state.Logins.Put(must(catalog.Login{Name: "admin", Sysadmin: true}.WithPassword(password)))
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	s := &testServer{t: t, addr: listener.Addr().String(), blocked: make(chan struct{}, 1), released: make(chan struct{}, 1)}
	sessions := session.NewServer(cat, procs.NewRegistry(cat, s.procedures(), []procs.View{samples}))
	sessions.Limits.LoginDelay = 0
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() {
		if err := Serve(ctx, listener, sessions, transport); err != nil {
			t.Error(err)
		}
	})
	s.stop = func() { cancel(); serving.Wait() }
	t.Cleanup(s.stop)
	return s
}

// testTLS borrows the certificate that the standard library keeps for tests.
func testTLS() *tls.Config {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	return &tls.Config{Certificates: server.TLS.Certificates}
}

// config takes settings as in a connection string, which override those of a plain login as admin.
func (s *testServer) config(settings string) *pgx.ConnConfig {
	host, port, _ := net.SplitHostPort(s.addr)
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
