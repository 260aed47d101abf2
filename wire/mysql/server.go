// Package mysql serves sessions over MySQL's client/server protocol.
//
// Every message is bounded before it is read, and one that is malformed ends only its own
// connection. Nothing runs before a password has been proved, and nothing goes on running for
// a client that has left.
//
// The packets are framed here and not by go-mysql-server's listener, which parses a prepared
// statement itself (so EXEC cannot be prepared), bounds no message, and drops the connection
// when an error follows a row.
package mysql

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"millrace/wire/session"
)

const acceptRetry = 100 * time.Millisecond

type server struct {
	sessions  *session.Server
	transport session.Transport
	// stopped reports whether the server is shutting down.
	stopped func() bool
	lastID  atomic.Uint32
	// clients holds those that have logged in: uint32 to *client.
	clients sync.Map
}

// Serve accepts clients until ctx ends, and then returns nil. When it returns, the listener
// and every connection are closed.
func Serve(ctx context.Context, listener net.Listener, sessions *session.Server, transport session.Transport) error {
	var conns sync.WaitGroup
	defer conns.Wait()
	defer listener.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { listener.Close() })

	s := &server{sessions: sessions, transport: transport.WithDefaults(), stopped: func() bool { return ctx.Err() != nil }}
	for {
		switch socket, err := listener.Accept(); {
		case err == nil:
			conns.Go(func() { s.serve(ctx, socket) })
		case ctx.Err() != nil:
			return nil
		case errors.Is(err, net.ErrClosed):
			return fmt.Errorf("accept a MySQL client: %w", err)
		default:
			// Running out of file descriptors must not stop replication.
			slog.Warn("cannot accept a MySQL client", "error", err)
			time.Sleep(acceptRetry)
		}
	}
}
