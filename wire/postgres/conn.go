package postgres

import (
	"cmp"
	"context"
	"errors"

	"github.com/jackc/pgproto3/v2"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/wire/gate"
	"millrace/wire/session"
)

// maxLoginMessage is PostgreSQL's bound on a start-up packet. SCRAM needs far less.
const maxLoginMessage = 10_000

// conn is one client. Only its own goroutine uses it.
type conn struct {
	*gate.Conn
	server  *server
	in      boundedReader
	backend *pgproto3.Backend
	scratch []byte
	// failed is the first failure to send. It ends the connection at the next flush.
	failed error

	// login is as it was when its password was checked.
	login      catalog.Login
	session    *session.Session
	reported   map[string]string
	statements map[string]*statement
	portals    map[string]*portal
}

func (s *server) newConn(admitted *gate.Conn) gate.Speaker {
	c := &conn{
		Conn: admitted, server: s, in: boundedReader{admitted.Socket, maxLoginMessage},
		reported: map[string]string{}, statements: map[string]*statement{}, portals: map[string]*portal{},
	}
	c.backend = pgproto3.NewBackend(&c.in, nil) // send does the writing
	return c
}

// Run tells even an idle client of a shutdown, as PostgreSQL does.
func (c *conn) Run(ctx context.Context) error {
	err := c.run(ctx)
	return cmp.Or(c.ShuttingDown(shuttingDown), err)
}

func (c *conn) run(ctx context.Context) error {
	startup, err := c.greet()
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

	key := c.server.cancels.add(c.Conn)
	defer c.server.cancels.remove(key)
	c.send(&key)
	c.session.Identify(key.ProcessID, nil)
	c.in = boundedReader{readAhead(ctx, c.Conn), c.server.MaxMessage}
	return c.converse(ctx)
}

func (c *conn) Dismiss(reason *change.Error) error {
	c.send(errorResponse("FATAL", reason))
	return c.flush()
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
		_, c.failed = c.Out.Write(c.scratch)
	}
	const maxScratch = 64 << 10 // an idle connection must not hold on to its largest row
	if cap(c.scratch) > maxScratch {
		c.scratch = nil
	}
}

func (c *conn) flush() error {
	if c.failed == nil {
		c.failed = c.Out.Flush()
	}
	return c.failed
}
