package mysql

import (
	"context"
	"crypto/tls"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	driver "github.com/go-sql-driver/mysql"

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

var samples = procs.NewView("samples", "", procs.Anyone, sampleColumns, func(context.Context, procs.Caller) ([]sample, error) {
	return []sample{{text: "a", whole: 1}, {text: "b", whole: 2, lsn: [10]byte{9: 1}}, {text: "c", whole: 3}}, nil
})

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
		Name: "sp_fail_late", Columns: sampleColumns[:1].Schema(),
		Run: func(_ context.Context, call *procs.Call) error {
			return errors.Join(call.Rows(sampleColumns[:1].Rows([]sample{{text: "first"}})), change.Gap.Errorf("it broke").Hintf("Mend it."))
		},
	}, {
		Name: "sp_block", Needs: procs.Anyone,
		Run: func(ctx context.Context, _ *procs.Call) error {
			s.blocked <- struct{}{}
			<-ctx.Done()
			s.released <- struct{}{}
			return ctx.Err()
		},
	}}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func loopback() net.Listener { return must(net.Listen("tcp", "127.0.0.1:0")) }

func start(t testing.TB) *testServer {
	return startOn(t, loopback(), session.Transport{TLS: testTLS()})
}

func startOn(t testing.TB, listener net.Listener, transport session.Transport) *testServer {
	store := must(catalog.OpenStore(t.TempDir(), slog.New(slog.DiscardHandler)))
	t.Cleanup(func() { store.Close() })
	cat := must(catalog.Open(store.DB))
	if err := cat.Update(func(state *catalog.State) error {
		state.Logins.Put(must(catalog.Login{Name: "admin", Sysadmin: true}.WithPassword(password)))
		state.Logins.Put(must(catalog.Login{Name: "guest"}.WithPassword(password)))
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

type testConn struct {
	*sql.Conn
	t testing.TB
}

// try takes the parts of a DSN before and after the address.
func (s *testServer) try(credentials, rest string) (testConn, error) {
	config := must(driver.ParseDSN(fmt.Sprintf("%s@tcp(%s)/%s", credentials, s.addr, rest)))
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
