package mysql

import (
	"millrace/wire/gate"
)

// client is the part of a connection that other connections can reach.
type client struct {
	*gate.Conn
	login string
}

// kill runs KILL, which is also how a client cancels: from a second connection, as the same login.
func (c *conn) kill(id uint32, disconnect bool) error {
	found, ok := c.server.clients.Load(id)
	if !ok {
		return noSuchConnection.Errorf("there is no connection %d", id).Hintf("SELECT CONNECTION_ID() gives a connection's number.")
	}
	victim := found.(client)
	if login, _ := c.server.Sessions.Login(c.login.Name); login.ID != c.login.ID || !login.Sysadmin && victim.login != c.login.Name {
		return notOwner.Errorf("connection %d belongs to another login", id).Hintf("Connect as that login, or as one in the sysadmin role.")
	}
	if disconnect {
		victim.Disconnect()
	} else {
		victim.CancelRequest()
	}
	return nil
}
