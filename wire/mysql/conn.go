package mysql

import (
	"bufio"
	"context"
	"errors"
	"io"

	vitess "github.com/dolthub/vitess/go/mysql"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/wire/gate"
	"millrace/wire/session"
)

// conn is one client. Only its own goroutine uses it.
type conn struct {
	*gate.Conn
	server   *server
	id       uint32
	sequence byte
	scratch  packet
	// failed is the first failure to send. It ends the connection at the next flush.
	failed error

	// login is as it was when its password was checked.
	login catalog.Login
	// foundRows is set if the client counts the rows that an UPDATE matched, not those that it changed.
	foundRows       bool
	multiStatements bool

	session       *session.Session
	statements    map[uint32]*statement
	lastStatement uint32
	// longBytes is the size of the long data that all statements hold.
	longBytes int
}

func (s *server) newConn(admitted *gate.Conn) gate.Speaker {
	return &conn{Conn: admitted, server: s, id: s.lastID.Add(1), statements: map[uint32]*statement{}}
}

func (c *conn) Run(ctx context.Context) error {
	database, err := c.logIn()
	if err != nil {
		return err
	}
	if err := c.openSession(database); err != nil {
		return err
	}
	defer func() { c.session.Close() }() // a reset replaces it
	c.server.clients.Store(c.id, client{c.Conn, c.login.Name})
	defer c.server.clients.Delete(c.id)
	c.sendOK(0, session.Result{})
	if err := c.flush(); err != nil {
		return err
	}

	commands := make(chan message)
	c.ReadAhead(func() {
		if readCommands(ctx, c.Socket, c.server.MaxMessage, commands) {
			c.Disconnect()
		}
	})
	return c.converse(ctx, commands)
}

func (c *conn) Dismiss(reason *change.Error) error {
	c.sendError(reason)
	return c.flush()
}

// readCommands stays one command ahead. It reports whether the client has gone.
func readCommands(ctx context.Context, socket io.Reader, limit int, commands chan<- message) (gone bool) {
	in := bufio.NewReader(socket)
	for {
		msg := readMessage(in, 0, limit)
		_, refused := errors.AsType[*change.Error](msg.err)
		if msg.err != nil && !refused || len(msg.payload) > 0 && msg.payload[0] == vitess.ComQuit {
			return true
		}
		select {
		case commands <- msg:
		case <-ctx.Done():
			return false
		}
		if refused {
			return false
		}
	}
}
