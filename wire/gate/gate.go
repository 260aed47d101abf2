// Package gate has a client's connection from its first byte to its last, whichever protocol it speaks.
//
// Both protocols share one count of connections and one record of failed logins. Every connection has a
// context, which ends when a limit drops it or the server stops, and no goroutine outlives its connection.
// A failure while serving one, even a panic, ends only that one.
package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"runtime/debug"
	"sync"
	"time"

	"millrace/engine/change"
	"millrace/wire/session"
)

const (
	acceptRetry = 100 * time.Millisecond
	// parting is how long a client that is being dropped has to take its last message.
	parting = time.Second
)

// Gate leads to the sessions of one instance. It is safe for concurrent use.
type Gate struct {
	Policy
	Sessions *session.Server

	seats    seats
	throttle throttle
}

// New takes the default for a count, a size or a timeout that is zero.
func New(sessions *session.Server, policy Policy) *Gate {
	return &Gate{Policy: policy.withDefaults(), Sessions: sessions, throttle: throttle{suspects: map[suspect]penalty{}}}
}

// Speaker is a protocol's side of one connection.
type Speaker interface {
	// Run logs the client in and answers it. It returns a *change.Error if the client should be told why it is dropped.
	Run(ctx context.Context) error
	// Dismiss sends that reason.
	Dismiss(reason *change.Error) error
}

// Serve serves each client on a goroutine of its own until ctx ends, and then returns nil.
// When it returns, the listener and every connection are closed.
func (g *Gate) Serve(ctx context.Context, listener net.Listener, protocol string, speak func(*Conn) Speaker) error {
	var conns sync.WaitGroup
	defer conns.Wait()
	defer listener.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { listener.Close() })
	for {
		switch socket, err := listener.Accept(); {
		case err == nil:
			c := g.admit(ctx, socket, protocol) // here, so that clients queue in the order in which they came
			conns.Go(func() {
				defer c.leave()
				c.serve(speak(c))
			})
		case ctx.Err() != nil:
			return nil
		case errors.Is(err, net.ErrClosed):
			return fmt.Errorf("accept a %s client: %w", protocol, err)
		default:
			// Running out of file descriptors must not stop replication.
			slog.Warn("cannot accept a client", "protocol", protocol, "error", err)
			time.Sleep(acceptRetry)
		}
	}
}

// serve runs a connection to its end.
func (c *Conn) serve(speaker Speaker) {
	plain := c.Socket
	defer context.AfterFunc(c.ctx, func() {
		_ = plain.SetReadDeadline(time.Now())
		_ = plain.SetWriteDeadline(time.Now().Add(parting))
	})()
	err := c.run(speaker)
	reason, ok := errors.AsType[*change.Error](cmp.Or(c.Dropped(), err))
	if !ok {
		return
	}
	slog.Debug("dismissing a client", "protocol", c.protocol, "peer", c.peer.String(), "error", reason)
	_ = c.Socket.SetDeadline(time.Now().Add(parting))
	if speaker.Dismiss(reason) != nil || c.ctx.Err() != nil {
		return
	}
	// Closing with input unread resets the connection, and the client might lose the reason.
	if half, ok := c.Socket.(interface{ CloseWrite() error }); ok && half.CloseWrite() == nil {
		_, _ = io.Copy(io.Discard, c.Socket)
	}
}

func (c *Conn) run(speaker Speaker) (err error) {
	defer func() {
		if p := recover(); p != nil {
			slog.Error("a connection failed", "protocol", c.protocol, "panic", p, "stack", string(debug.Stack()))
			err = change.Internal.Errorf("the server failed while serving this connection").Hintf("Its log has the details. Connect again.")
		}
	}()
	return speaker.Run(c.ctx)
}
