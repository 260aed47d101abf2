package mysql

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"runtime/debug"
	"sync"

	"github.com/dolthub/go-mysql-server/sql"
	vitess "github.com/dolthub/vitess/go/mysql"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/wire/session"
)

// conn is one connection. Only its own goroutine uses it.
type conn struct {
	// login is as it was when its password was checked.
	login catalog.Login
	// foundRows is set if the client counts the rows that an UPDATE matched, not those that it changed.
	foundRows bool

	server *server
	// serving ends when the server shuts down.
	serving  context.Context
	guest    *session.Guest
	id       uint32
	socket   net.Conn
	out      *bufio.Writer
	sequence byte
	scratch  packet
	// failed is the first failure to send. It ends the connection at the next flush.
	failed error

	client          *client
	session         *session.Session
	multiStatements bool
	// formatting is the context that the SQL engine's types want in order to write a value.
	formatting *sql.Context

	statements    map[uint32]*statement
	lastStatement uint32
	// longBytes is the size of the long data that all statements hold.
	longBytes int
}

// serve runs a connection to its end.
func (s *server) serve(ctx context.Context, socket net.Conn) {
	c := &conn{server: s, serving: ctx, id: s.lastID.Add(1), formatting: sql.NewEmptyContext(), statements: map[uint32]*statement{}}
	ctx, c.guest = s.sessions.Admit(ctx, socket.RemoteAddr(), s.transport.LoginTimeout)
	defer c.guest.Leave()
	c.attach(socket)
	ctx, disconnect := context.WithCancel(ctx)
	var reading sync.WaitGroup
	defer func() {
		disconnect()
		c.socket.Close()
		reading.Wait()
	}()
	defer session.Watch(ctx, socket)()

	err := c.run(ctx, disconnect, &reading)
	if reason, ok := errors.AsType[*change.Error](cmp.Or(c.guest.Dropped(), err)); ok {
		slog.Debug("dropping a MySQL client", "peer", socket.RemoteAddr(), "error", reason)
		session.Part(ctx, c.socket, c.socket, func() error {
			c.sendError(reason)
			return c.flush()
		})
	}
}

// run returns a *change.Error if the client should be told why it is dropped.
func (c *conn) run(ctx context.Context, disconnect context.CancelFunc, reading *sync.WaitGroup) (err error) {
	defer func() {
		if p := recover(); p != nil {
			slog.Error("a MySQL connection failed", "panic", p, "stack", string(debug.Stack()))
			err = change.Internal.Errorf("the server failed while serving this connection").Hintf("Its log has the details. Connect again.")
		}
	}()
	hello, err := c.logIn(ctx)
	if err != nil {
		return err
	}
	if err := c.guest.Seat(c.login); err != nil {
		return err
	}
	c.client = &client{login: hello.login, disconnect: disconnect}
	c.multiStatements = hello.can(vitess.CapabilityClientMultiStatements)
	if err := c.openSession(hello.database); err != nil {
		return err
	}
	defer func() { c.session.Close() }()
	c.server.clients.Store(c.id, c.client)
	defer c.server.clients.Delete(c.id)
	c.sendOK(0, session.Result{})

	if err := c.flush(); err != nil {
		return err
	}
	commands := make(chan message)
	socket, limit := c.socket, c.server.transport.MaxMessage
	reading.Go(func() {
		if readCommands(ctx, socket, limit, commands) {
			disconnect()
		}
	})
	return c.converse(ctx, commands)
}

// readCommands keeps reading while a statement runs, which is the only way to learn that the
// client has gone. It reports whether it has.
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

// attach starts to talk over socket. Reads are not buffered before login, so nothing that was
// sent in the clear can be taken for part of a TLS session.
func (c *conn) attach(socket net.Conn) {
	c.socket = socket
	c.out = bufio.NewWriterSize(c.guest.Writer(socket), 16<<10)
}
