package mysql

import (
	"context"
	"sync/atomic"
)

// client is the part of a connection that other connections can reach.
type client struct {
	login      string
	disconnect context.CancelFunc
	// cancel ends the latest command, which may be over.
	cancel atomic.Pointer[context.CancelFunc]
}

// begin returns the context of one command, which KILL QUERY ends.
func (cl *client) begin(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	cl.cancel.Store(&cancel)
	return ctx, cancel
}

// kill runs KILL, which is also how a client cancels: from a second connection, as the same login.
func (c *conn) kill(id uint32, disconnect bool) error {
	found, ok := c.server.clients.Load(id)
	if !ok {
		return noSuchConnection.Errorf("there is no connection %d", id).Hintf("SELECT CONNECTION_ID() gives a connection's number.")
	}
	victim := found.(*client)
	if login, _ := c.server.sessions.Login(c.login.Name); login.ID != c.login.ID || !login.Sysadmin && victim.login != c.client.login {
		return notOwner.Errorf("connection %d belongs to another login", id).Hintf("Connect as that login, or as one in the sysadmin role.")
	}
	if disconnect {
		victim.disconnect()
	} else if cancel := victim.cancel.Load(); cancel != nil {
		(*cancel)()
	}
	return nil
}
