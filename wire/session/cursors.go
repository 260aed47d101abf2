package session

import (
	"context"
	"errors"
	"io"
	"maps"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/engine/change"
	"millrace/wire/dialect"
)

const maxCursors = 1000

var (
	noSuchCursor    = change.Code{Number: 16916, SQLState: "34000"}
	duplicateCursor = change.Code{Number: 16915, SQLState: "42P03"}
	forwardOnly     = change.Code{Number: 16911, SQLState: "55000"}
)

// namedCursor is a query that DECLARE started. It keeps its snapshot and not its rows, also past a commit.
type namedCursor struct {
	*cursor
	ctx    *sql.Context
	cancel context.CancelFunc
	text   string
	opened time.Time
	// number says how many cursors the session had declared, with this one.
	number int
	// hold is WITH HOLD, and held is set once its transaction has committed.
	hold, held bool
	// position is the number of the last row read; ended is set when the cursor has moved past that.
	position int64
	ended    bool
}

func (e execution) declareCursor(d *dialect.DeclareCursor) (_ *cursor, err error) {
	outside := e.tx.status == Idle && e.Autocommit()
	switch {
	case outside && !d.Hold:
		return nil, noTransaction.Errorf("DECLARE CURSOR can only be used in a transaction").Hintf("Begin one first, or declare the cursor WITH HOLD.")
	case e.cursors[d.Name] != nil:
		return nil, duplicateCursor.Errorf("the cursor %.128q already exists", d.Name).Hintf("CLOSE it first, or use another name.")
	case len(e.cursors) == maxCursors:
		return nil, change.LimitExceeded.Errorf("the connection has %d cursors", maxCursors).Hintf("CLOSE those that are done with.")
	}
	// The query outlives this statement, so it has a context of its own.
	own, cancel := context.WithCancel(context.WithoutCancel(e.ctx.Context))
	defer context.AfterFunc(e.ctx, cancel)()
	e.ctx = e.engineContext(own)
	rows, err := e.query(d.Query)
	if err != nil {
		cancel()
		return nil, err
	}
	e.declared++
	e.cursors[d.Name] = &namedCursor{
		cursor: rows, ctx: e.ctx, cancel: cancel, text: e.text, opened: time.Now(), number: e.declared, hold: d.Hold, held: outside,
	}
	return finished("DECLARE CURSOR"), nil
}

func (s *Session) findCursor(name string) (*namedCursor, error) {
	if c := s.cursors[name]; c != nil {
		return c, nil
	}
	return nil, noSuchCursor.Errorf("the cursor %.128q does not exist", name).Hintf("Unless it is declared WITH HOLD, a cursor ends with its transaction.")
}

// CursorColumns describes the cursor of that name, if there is one: to PostgreSQL's protocol it is a portal.
func (s *Session) CursorColumns(name string) (sql.Schema, bool) {
	if c := s.cursors[name]; c != nil {
		return c.schema, true
	}
	return nil, false
}

// CloseCursor closes the cursor of that name, if there is one.
func (s *Session) CloseCursor(name string) {
	defer s.settle()
	s.closeCursors(func(c *namedCursor) bool { return c == s.cursors[name] })
}

func (e execution) closeCursor(d *dialect.CloseCursor) (*cursor, error) {
	if d.Name == "" {
		e.closeCursors(func(*namedCursor) bool { return true })
		return finished("CLOSE CURSOR ALL"), nil
	}
	_, err := e.findCursor(d.Name)
	e.CloseCursor(d.Name)
	return finished("CLOSE CURSOR"), err
}

func (s *Session) closeCursors(closes func(*namedCursor) bool) {
	maps.DeleteFunc(s.cursors, func(_ string, c *namedCursor) bool {
		if !closes(c) {
			return false
		}
		_ = c.release() // the rest of the result is not wanted, so neither is its failure
		return true
	})
}

// release gives up the cursor's snapshot.
func (c *namedCursor) release() (err error) {
	if c.rows == nil {
		return nil
	}
	defer c.cancel()
	defer recoverInto(&err)
	rows := c.rows
	c.rows = nil
	return rows.Close(c.ctx)
}

func (c *namedCursor) next() (sql.Row, error) {
	if c.ended {
		return nil, io.EOF
	}
	if c.rows == nil {
		return nil, forwardOnly.Errorf("the cursor has failed, or been closed").Hintf("Declare it again.")
	}
	row, err := c.rows.Next(c.ctx)
	if err == nil {
		c.position++
		return row, nil
	}
	c.ended = errors.Is(err, io.EOF)
	if closing := c.release(); c.ended && closing != nil {
		return nil, closing
	}
	return nil, err
}

// fetch runs FETCH and MOVE.
func (e execution) fetch(f *dialect.Fetch) (*cursor, error) {
	c, err := e.findCursor(f.Cursor)
	if err != nil {
		return nil, err
	}
	rows, ok := c.step(f)
	if !ok {
		return nil, forwardOnly.Errorf("the cursor %.128q can only scan forward", f.Cursor).Hintf("Declare it again to go back.")
	}
	rows.unlink = context.AfterFunc(e.ctx, c.cancel)
	if !f.Move {
		return &cursor{Result{Command: "FETCH", Counted: true}, c.schema, rows}, nil
	}
	defer rows.unlink()
	moved := Result{Command: "MOVE", Counted: true}
	if f.Count == 0 && c.position > 0 && !c.ended {
		moved.Rows = 1 // the row that FETCH 0 would give
	}
	for {
		if _, err := rows.Next(e.ctx); errors.Is(err, io.EOF) {
			return &cursor{result: moved}, nil
		} else if err != nil {
			return nil, err
		}
		moved.Rows++
	}
}

// step returns the rows that f asks for, unless some lie behind the cursor.
func (c *namedCursor) step(f *dialect.Fetch) (*fetched, bool) {
	count := f.Count
	if f.Direction == dialect.Absolute {
		if count -= c.position; c.ended && count <= 1 || count == 0 && c.position > 0 {
			return nil, false
		}
	}
	switch {
	case count <= 0:
		return &fetched{from: c}, count == 0 && (f.Move || c.position == 0 || c.ended)
	case f.Direction == dialect.Forward:
		return &fetched{from: c, left: count}, true
	}
	return &fetched{from: c, skip: count - 1, left: 1}, true
}

// fetched is the part of a cursor's rows that one FETCH reads.
type fetched struct {
	from       *namedCursor
	skip, left int64
	// unlink keeps the end of the FETCH from cancelling the cursor.
	unlink func() bool
}

func (f *fetched) Next(*sql.Context) (sql.Row, error) {
	for ; f.skip > 0; f.skip-- {
		if _, err := f.from.next(); err != nil {
			return nil, err
		}
	}
	if f.left == 0 {
		return nil, io.EOF
	}
	f.left--
	return f.from.next()
}

func (f *fetched) Close(*sql.Context) error {
	f.unlink()
	return nil
}

// copyOut runs COPY … TO STDOUT, whose rows are written by the protocol.
func (e execution) copyOut(c *dialect.Copy) (*cursor, error) {
	out, ok := e.out.(CopyOutput)
	if !ok {
		return nil, change.NotSupported.Errorf("COPY works only on the PostgreSQL protocol").Hintf("Run the query, and let the client write its rows.")
	}
	rows, err := e.query(c.Query)
	if err == nil {
		rows.result.Command = "COPY"
		out.Copy(c.Format)
	}
	return rows, err
}
