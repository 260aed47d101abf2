package mysql

import (
	"context"
	"strings"

	vitess "github.com/dolthub/vitess/go/mysql"

	"millrace/wire/dialect"
	"millrace/wire/session"
)

// converse answers commands until ctx ends or the connection must.
func (c *conn) converse(ctx context.Context, commands <-chan message) error {
	for {
		var msg message
		select {
		case msg = <-commands:
		case <-ctx.Done():
			return ctx.Err()
		}
		c.sequence = msg.next
		if msg.err != nil {
			return msg.err
		}
		running, done := c.BeginRequest()
		err := c.command(running, &fields{rest: msg.payload})
		done()
		switch {
		case err == nil:
		case c.ShuttingDown(shuttingDown) != nil:
			return c.ShuttingDown(shuttingDown)
		case protocolViolation.Matches(err), c.Dropped() != nil:
			return err
		default:
			c.sendError(err)
		}
		if err := c.flush(); err != nil {
			return err
		}
	}
}

// command queues the answer to one command, unless that is an error.
func (c *conn) command(ctx context.Context, f *fields) error {
	code := f.integer(1)
	if f.short {
		return malformed()
	}
	switch code {
	case vitess.ComQuery:
		return c.query(ctx, string(f.rest))
	case vitess.ComPrepare:
		return c.prepare(ctx, string(f.rest))
	case vitess.ComStmtExecute:
		return c.execute(ctx, f)
	case vitess.ComStmtSendLongData:
		return c.addLongData(f)
	case vitess.ComStmtClose:
		c.closeStatement(f)
		return nil
	case vitess.ComStmtReset:
		return c.okUnless(c.resetStatement(f))
	case vitess.ComInitDB:
		return c.okUnless(c.session.Use(unbracketed(string(f.rest))))
	case vitess.ComResetConnection:
		return c.okUnless(c.openSession(c.session.Database()))
	case vitess.ComPing:
		return c.okUnless(nil)
	case vitess.ComSetOption:
		c.multiStatements = f.integer(2) == 0 && !f.short
		c.sendEOF(0, false)
		return nil
	default:
		return unknownCommand.Errorf("the protocol's command %d is not supported", code).Hintf("Send queries, as text or prepared.")
	}
}

func (c *conn) okUnless(err error) error {
	if err == nil {
		c.sendOK(0, session.Result{})
	}
	return err
}

// unbracketed reads the name in USE [db], which the command-line clients send with its brackets.
func unbracketed(name string) string {
	if strings.HasPrefix(name, "[") && strings.HasSuffix(name, "]") {
		return strings.ReplaceAll(name[1:len(name)-1], "]]", "]")
	}
	return name
}

func (c *conn) query(ctx context.Context, text string) error {
	batch, err := c.session.Parse(text)
	switch {
	case err != nil:
		return err
	case batch.Len() == 0:
		return c.okUnless(nil)
	case batch.Len() > 1 && !c.multiStatements:
		return dialect.BadSyntax.Errorf("the query holds several statements, and this connection takes one at a time").
			Hintf("Send them one by one, or turn on the driver's option for multiple statements.")
	}
	for err == nil && batch.Len() > 0 {
		err = batch.RunNext(ctx, &output{conn: c, format: textRow})
	}
	return err
}
