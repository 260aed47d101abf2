package gate

import (
	"bufio"
	"container/list"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/wire/dialect"
	"millrace/wire/session"
)

// Conn is one client. Only CancelRequest and Disconnect may be called from another connection.
type Conn struct {
	// Socket is not buffered, so nothing that was sent in the clear can be taken for part of a TLS session.
	Socket net.Conn
	// Out drops a client that stops reading, since whatever is writing to it may hold a lock.
	Out *bufio.Writer

	gate     *Gate
	protocol string
	peer     net.Addr
	// serving ends when the server shuts down, and ctx when the connection must.
	serving, ctx context.Context
	cancel       context.CancelCauseFunc
	// request ends the latest one, which may be over.
	request atomic.Pointer[context.CancelFunc]
	reader  sync.WaitGroup

	late    *time.Timer
	arrival *list.Element
	seated  bool
}

// admit takes in a new connection, which must leave.
func (g *Gate) admit(ctx context.Context, socket net.Conn, protocol string) *Conn {
	c := &Conn{gate: g, protocol: protocol, peer: socket.RemoteAddr(), serving: ctx}
	c.ctx, c.cancel = context.WithCancelCause(ctx)
	c.attach(socket)
	c.late = time.AfterFunc(g.LoginTimeout, func() {
		c.cancel(change.TimedOut.Errorf("the client did not log in within %v", g.LoginTimeout).
			Hintf("Connect again, or start the server with a higher --max-login-time."))
	})
	g.seats.arrive(c, g.Connections)
	return c
}

func (c *Conn) leave() {
	c.late.Stop()
	c.Disconnect()
	c.Socket.Close()
	c.reader.Wait()
	c.gate.seats.leave(c)
}

func (c *Conn) attach(socket net.Conn) {
	c.Socket, c.Out = socket, bufio.NewWriterSize(watchedWriter{c}, 16<<10)
}

// StartTLS replaces Socket and Out. The policy must have a certificate.
func (c *Conn) StartTLS() error {
	secure := tls.Server(c.Socket, c.gate.TLS)
	c.attach(secure)
	return secure.HandshakeContext(c.ctx)
}

// Encrypted reports whether TLS has been started.
func (c *Conn) Encrypted() bool {
	_, ok := c.Socket.(*tls.Conn)
	return ok
}

// CheckEncryption must pass before a password is asked for.
func (c *Conn) CheckEncryption() error {
	if c.Encrypted() {
		return nil
	}
	return c.gate.CheckPlaintext(c.peer)
}

// Seat counts the connection as logged in, if there is room.
func (c *Conn) Seat(login catalog.Login) error {
	c.late.Stop()
	return c.gate.seats.take(c, c.gate.Connections, login.Sysadmin)
}

// Open starts a session, for which the connection is dropped if it holds on for too long, or to too much.
func (c *Conn) Open(login catalog.Login, database string, d dialect.Dialect) (*session.Session, error) {
	s, err := c.gate.Sessions.Open(login, database, d)
	if err == nil {
		s.DropBy(c.drop)
	}
	return s, err
}

// ReadAhead runs read on a goroutine of its own: reading while a statement runs is the only way to learn that the client
// has gone. read must return once the socket is closed or the connection's context has ended.
func (c *Conn) ReadAhead(read func()) { c.reader.Go(read) }

// BeginRequest returns the context of one of the client's requests.
func (c *Conn) BeginRequest() (_ context.Context, done context.CancelFunc) {
	ctx, cancel := context.WithCancel(c.ctx)
	c.request.Store(&cancel)
	return ctx, cancel
}

// CancelRequest does nothing to a connection that is idle.
func (c *Conn) CancelRequest() {
	if cancel := c.request.Load(); cancel != nil {
		(*cancel)()
	}
}

// Disconnect ends the connection, and gives no reason.
func (c *Conn) Disconnect() { c.cancel(nil) }

// drop logs the reason, since a client that is not listening may never hear it.
func (c *Conn) drop(reason *change.Error) {
	if c.ctx.Err() == nil {
		slog.Warn("dropping a client", "peer", c.peer.String(), "reason", reason.Message)
	}
	c.cancel(reason)
}

// Dropped returns the limit that has ended the connection, or nil.
func (c *Conn) Dropped() error {
	if reason, ok := errors.AsType[*change.Error](context.Cause(c.ctx)); ok {
		return reason
	}
	return nil
}

// ShuttingDown returns an error with the protocol's code if the server is.
func (c *Conn) ShuttingDown(code change.Code) error {
	if c.serving.Err() == nil {
		return nil
	}
	return code.Errorf("the server is shutting down").Hintf("Connect again once it has restarted.")
}

type watchedWriter struct{ conn *Conn }

func (w watchedWriter) Write(p []byte) (written int, err error) {
	const piece = 1 << 20 // each gets the whole limit, so that a slow line is no stall
	for part := range slices.Chunk(p, piece) {
		n, err := w.conn.writeInTime(part)
		if written += n; err != nil {
			return written, err
		}
	}
	return written, nil
}

func (c *Conn) writeInTime(p []byte) (int, error) {
	if limit := c.gate.Sessions.Limits.Stall; limit > 0 {
		defer time.AfterFunc(limit, func() {
			c.drop(change.TimedOut.Errorf("the client left its results unread for %v", limit).
				Hintf("Read them sooner, or start the server with a higher --max-stall-time."))
		}).Stop()
	}
	return c.Socket.Write(p)
}
