// Package postgres serves sessions over PostgreSQL's protocol, version 3.0.
//
// Nothing that a client sends can hurt another connection: every message is bounded before it
// is read, and one that is malformed ends only its own connection. Nothing runs before SCRAM
// has succeeded, and nothing goes on running for a client that has left.
package postgres

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"time"

	"millrace/catalog"
	"millrace/wire/session"
)

const acceptRetry = 100 * time.Millisecond

type server struct {
	sessions  *session.Server
	transport session.Transport
	// decoy has a password that nobody knows, and stands in for logins that do not exist.
	decoy    catalog.Login
	cancels  cancels
	stopping <-chan struct{}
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

	decoy, err := catalog.Login{}.WithPassword(rand.Text())
	if err != nil {
		return err
	}
	s := &server{sessions: sessions, transport: transport.WithDefaults(), decoy: decoy, stopping: ctx.Done()}
	for {
		switch socket, err := listener.Accept(); {
		case err == nil:
			conns.Go(func() { s.serve(ctx, socket) })
		case ctx.Err() != nil:
			return nil
		case errors.Is(err, net.ErrClosed):
			return fmt.Errorf("accept a PostgreSQL client: %w", err)
		default:
			// Running out of file descriptors must not stop replication.
			slog.Warn("cannot accept a PostgreSQL client", "error", err)
			time.Sleep(acceptRetry)
		}
	}
}
