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
	"net"

	"millrace/catalog"
	"millrace/wire/gate"
)

type server struct {
	*gate.Gate
	// decoy has a password that nobody knows, and stands in for logins that do not exist.
	decoy   catalog.Login
	cancels cancels
}

// Serve accepts clients until ctx ends, and then returns nil. When it returns, the listener
// and every connection are closed.
func Serve(ctx context.Context, listener net.Listener, g *gate.Gate) error {
	decoy, err := catalog.Login{}.WithPassword(rand.Text())
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	s := &server{Gate: g, decoy: decoy}
	return g.Serve(ctx, listener, "postgres", s.newConn)
}
