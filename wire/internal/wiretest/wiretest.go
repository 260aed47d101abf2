// Package wiretest serves a few procedures and a view, so that a protocol can be tested without an engine. It listens only on loopback.
package wiretest

import (
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"net/http/httptest"
	"sync"
	"testing"

	"millrace/catalog"
	"millrace/procs"
	"millrace/wire/gate"
	"millrace/wire/session"
)

// Password is that of the sysadmin admin, and of guest.
const Password = "correct-horse"

// Server lasts until its test ends.
type Server struct {
	Addr string
	// Stop shuts the server down and waits for it.
	Stop func()
	// Blocked and Released get a value when sp_block starts, and when its context ends.
	Blocked, Released chan struct{}
}

// Start runs a protocol's Serve.
func Start(t testing.TB, listener net.Listener, policy gate.Policy, serve func(context.Context, net.Listener, *gate.Gate) error) *Server {
	store, err := catalog.OpenStore(t.TempDir(), slog.New(slog.DiscardHandler))
	check(t, err)
	t.Cleanup(func() { store.Close() })
	cat, err := catalog.Open(store.DB)
	check(t, err)
	for _, login := range []catalog.Login{{Name: "admin", Sysadmin: true}, {Name: "guest"}} {
		login, err := login.WithPassword(Password)
		check(t, err)
		check(t, cat.Update(func(state *catalog.State) error {
			state.Logins.Put(login)
			return nil
		}))
	}
	s := &Server{Addr: listener.Addr().String(), Blocked: make(chan struct{}, 1), Released: make(chan struct{}, 1)}
	sessions := session.NewServer(cat, procs.NewRegistry(cat, s.procedures(), []procs.View{samples}))
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() {
		if err := serve(ctx, listener, gate.New(sessions, policy)); err != nil {
			t.Error(err)
		}
	})
	s.Stop = func() { cancel(); serving.Wait() }
	t.Cleanup(s.Stop)
	return s
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// TLS borrows the certificate that the standard library keeps for tests.
func TLS() *tls.Config {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	return &tls.Config{Certificates: server.TLS.Certificates}
}

// Loopback listens on a free port.
func Loopback(t testing.TB) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	return listener
}

// Distant is Loopback, with clients that only seem to be on another machine.
func Distant(t testing.TB) net.Listener { return distant{Loopback(t)} }

type distant struct{ net.Listener }

type distantConn struct{ net.Conn }

func (l distant) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return distantConn{conn}, err
}

func (distantConn) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1), Port: 1} }
