package postgres

import (
	"context"
	"unicode/utf8"

	"github.com/jackc/pgproto3/v2"

	"millrace/engine/change"
	"millrace/wire/session"
)

// converse answers messages until the client leaves or breaks the protocol.
func (c *conn) converse(ctx context.Context) error {
	// After an error in the extended protocol, all that the client had sent up to its Sync is void.
	skipping := false
	c.ready()
	for c.failed == nil && ctx.Err() == nil {
		msg, err := c.receive()
		if err != nil {
			return err
		}
		switch msg.(type) {
		case *pgproto3.Terminate:
			return nil
		case *pgproto3.PasswordMessage, *pgproto3.SASLResponse:
			return protocolViolation.Errorf("the client sent a password after it had logged in")
		case *pgproto3.Sync:
			skipping = false
			c.ready()
		default:
			skipping = skipping || !c.answer(msg)
		}
	}
	return c.failed
}

// answer handles one message, and reports whether those after it still stand.
func (c *conn) answer(msg pgproto3.FrontendMessage) bool {
	ctx, done := c.BeginRequest()
	defer done()
	var err error
	switch msg := msg.(type) {
	case *pgproto3.Query:
		c.report(c.query(ctx, msg.String))
		c.ready()
	case *pgproto3.FunctionCall:
		c.report(change.NotSupported.Errorf("calls by the fast-path interface are not supported").Hintf("Call the function in a SELECT."))
		c.ready()
	case *pgproto3.Parse:
		err = c.parse(ctx, msg)
	case *pgproto3.Bind:
		err = c.bind(msg)
	case *pgproto3.Describe:
		err = c.describe(msg)
	case *pgproto3.Execute:
		err = c.execute(ctx, msg)
	case *pgproto3.Close:
		err = c.close(msg)
	case *pgproto3.Flush:
		err = c.flush()
	default:
		// The rest belong to COPY. The protocol says to ignore them when none is under way.
	}
	c.report(err)
	return err == nil
}

// report sends an error at once: the client's next Flush may be among the messages skipped.
func (c *conn) report(err error) {
	if err != nil && !c.leaving() {
		c.send(errorResponse("ERROR", err))
		c.flush()
	}
}

func (c *conn) query(ctx context.Context, text string) error {
	c.closeStatement("")
	c.closePortal("")
	if err := checkEncoding(text); err != nil {
		return err
	}
	out := &output{conn: c, simple: true}
	err := c.session.Run(ctx, text, out)
	if err == nil && out.last == nil {
		c.send(&pgproto3.EmptyQueryResponse{})
	}
	return err
}

// checkEncoding keeps text in another encoding from being stored, or compared, as if it were UTF-8.
func checkEncoding(text string) error {
	if utf8.ValidString(text) {
		return nil
	}
	return notUTF8.Errorf("the query is not valid UTF-8").Hintf("Save the script as UTF-8, or set the client's encoding to it.")
}

// ready ends an exchange. Portals last only as long as their transaction.
func (c *conn) ready() {
	if c.leaving() {
		return
	}
	status := c.session.TxStatus()
	if status == session.Idle {
		for name := range c.portals {
			c.closePortal(name)
		}
	}
	for _, setting := range c.session.Reported() {
		if value, ok := c.reported[setting.Name]; !ok || value != setting.Value {
			c.reported[setting.Name] = setting.Value
			c.send(&pgproto3.ParameterStatus{Name: setting.Name, Value: cString(setting.Value)})
		}
	}
	c.send(&pgproto3.ReadyForQuery{TxStatus: byte(status)})
	c.flush()
}

// leaving reports whether the server is shutting down, or dropping the client. That should then hear that, and
// not that its statement was cancelled and it may send another.
func (c *conn) leaving() bool { return c.ShuttingDown(shuttingDown) != nil || c.Dropped() != nil }
