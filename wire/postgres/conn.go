package postgres

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"runtime/debug"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/jackc/pgproto3/v2"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/wire/session"
)

// maxLoginMessage is PostgreSQL's bound on a start-up packet. SCRAM needs far less.
const maxLoginMessage = 10_000

// conn is one client. Only its own goroutine uses it.
type conn struct {
	server *server
	// serving ends when the server shuts down.
	serving context.Context
	guest   *session.Guest
	socket  net.Conn
	in      boundedReader
	out     *bufio.Writer
	backend *pgproto3.Backend
	scratch []byte
	// failed is the first failure to send. It ends the connection at the next flush.
	failed error

	// login is as it was when its password was checked.
	login   catalog.Login
	session *session.Session
	running *running
	// formatting is the context that the SQL engine's types want in order to write a value.
	formatting *sql.Context
	reported   map[string]string
	statements map[string]*statement
	portals    map[string]*portal
}

// serve runs a connection to its end.
func (s *server) serve(ctx context.Context, socket net.Conn) {
	c := &conn{
		server: s, serving: ctx, formatting: sql.NewEmptyContext(),
		reported: map[string]string{}, statements: map[string]*statement{}, portals: map[string]*portal{},
	}
	ctx, c.guest = s.sessions.Admit(ctx, socket.RemoteAddr(), s.transport.LoginTimeout)
	defer c.guest.Leave()
	c.attach(socket)
	var pump readAhead
	defer func() {
		c.socket.Close()
		pump.stop()
	}()
	defer session.Watch(ctx, socket)()

	err := c.run(ctx, &pump)
	if err = cmp.Or(c.guest.Dropped(), err); c.serving.Err() != nil {
		err = shuttingDown.Errorf("the server is shutting down").Hintf("Connect again once it has restarted.")
	}
	if reason, ok := errors.AsType[*change.Error](err); ok {
		slog.Debug("dropping a PostgreSQL client", "peer", socket.RemoteAddr(), "error", reason)
		session.Part(ctx, c.socket, c.in.from, func() error {
			c.send(errorResponse("FATAL", reason))
			return c.flush()
		})
	}
}

// run returns a *change.Error if the client should be told why it is dropped.
func (c *conn) run(ctx context.Context, pump *readAhead) (err error) {
	defer func() {
		if p := recover(); p != nil {
			slog.Error("a PostgreSQL connection failed", "panic", p, "stack", string(debug.Stack()))
			err = change.Internal.Errorf("the server failed while serving this connection").Hintf("Its log has the details. Connect again.")
		}
	}()
	startup, err := c.greet(ctx)
	if startup == nil {
		return err
	}
	if err := c.authenticate(startup.Parameters["user"]); err != nil {
		return err
	}
	if c.session, err = c.openSession(startup.Parameters); err != nil {
		return err
	}
	defer c.session.Close()
	c.guest.Attend(c.session)
	c.running = c.server.cancels.add()
	defer c.server.cancels.remove(c.running)
	c.send(&c.running.key)
	c.session.Identify(c.running.key.ProcessID, nil)

	ctx, left := context.WithCancel(ctx)
	defer left()
	pump.start(c.socket, left)
	c.in = boundedReader{pump, c.server.transport.MaxMessage}
	return c.converse(ctx)
}

// attach starts to talk over socket. Reads are not buffered before login, so nothing that was
// sent in the clear can be taken for part of a TLS session.
func (c *conn) attach(socket net.Conn) {
	c.socket = socket
	c.in = boundedReader{socket, maxLoginMessage}
	c.out = bufio.NewWriterSize(c.guest.Writer(socket), 16<<10)
	c.backend = pgproto3.NewBackend(&c.in, c.out)
}

// receive returns the next message, which is valid until the one after.
func (c *conn) receive() (msg pgproto3.FrontendMessage, err error) {
	defer func() {
		// pgproto3 trusts the lengths inside some messages.
		if recover() != nil {
			msg, err = nil, malformed()
		}
	}()
	msg, err = c.backend.Receive()
	if err == nil || errors.Is(err, errRead) || change.LimitExceeded.Matches(err) {
		return msg, err
	}
	return nil, malformed()
}

// send queues a message.
func (c *conn) send(msg pgproto3.BackendMessage) {
	if c.failed != nil {
		return
	}
	if c.scratch, c.failed = msg.Encode(c.scratch[:0]); c.failed == nil {
		_, c.failed = c.out.Write(c.scratch)
	}
	const maxScratch = 64 << 10 // an idle connection must not hold on to its largest row
	if cap(c.scratch) > maxScratch {
		c.scratch = nil
	}
}

func (c *conn) flush() error {
	if c.failed == nil {
		c.failed = c.out.Flush()
	}
	return c.failed
}
