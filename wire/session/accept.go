package session

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"sync"
	"time"
)

const (
	acceptRetry = 100 * time.Millisecond
	// parting is how long a client that is being dropped has to take its last message.
	parting = time.Second
)

// Accept serves each client on a goroutine of its own until ctx ends, and then returns nil.
// When it returns, the listener is closed and every call of serve has returned.
func Accept(ctx context.Context, listener net.Listener, protocol string, serve func(context.Context, net.Conn)) error {
	var conns sync.WaitGroup
	defer conns.Wait()
	defer listener.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { listener.Close() })
	for {
		switch socket, err := listener.Accept(); {
		case err == nil:
			conns.Go(func() { serve(ctx, socket) })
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

// Watch ends a connection's reads and writes when ctx ends.
func Watch(ctx context.Context, socket net.Conn) (stop func() bool) {
	return context.AfterFunc(ctx, func() {
		_ = socket.SetReadDeadline(time.Now())
		_ = socket.SetWriteDeadline(time.Now().Add(parting))
	})
}

// Part gives a client that is being dropped a moment to take what tell sends. in is its input.
func Part(ctx context.Context, socket net.Conn, in io.Reader, tell func() error) {
	_ = socket.SetDeadline(time.Now().Add(parting))
	if tell() != nil || ctx.Err() != nil {
		return
	}
	// Closing with input unread resets the connection, and the client might lose the reason.
	if half, ok := socket.(interface{ CloseWrite() error }); ok && half.CloseWrite() == nil {
		_, _ = io.Copy(io.Discard, in)
	}
}
