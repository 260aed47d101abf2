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
	"net"
	"sync"
	"sync/atomic"

	"millrace/wire/gate"
)

type server struct {
	*gate.Gate
	lastID atomic.Uint32
	// clients holds those that have logged in: uint32 to client.
	clients sync.Map
}

// Serve accepts clients until ctx ends, and then returns nil. When it returns, the listener
// and every connection are closed.
func Serve(ctx context.Context, listener net.Listener, g *gate.Gate) error {
	s := &server{Gate: g}
	return g.Serve(ctx, listener, "mysql", s.newConn)
}
