package session

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/engine/change"
	"millrace/wire/dialect"
	"millrace/wire/sqlengine"
)

// Portal is one run of a statement. Several may be open, with other statements between their fetches.
type Portal struct {
	session   *Session
	statement dialect.Statement
	args      arguments
	more      bool
	// promised are the columns that the client was told of, if it will not be told again.
	promised sql.Schema

	// A query outlives the Fetch that starts it, so it has a context of its own.
	ctx    *sql.Context
	cancel context.CancelFunc
	cursor *cursor
	closed bool
}

// cursor is a statement that has started. One with no result set has also finished.
type cursor struct {
	result Result
	schema sql.Schema
	rows   sql.RowIter
}

var errTimedOut = change.Cancelled.Errorf("the statement was cancelled due to statement timeout").Hintf("Raise statement_timeout, or set it to 0.")

// finished is the cursor of a statement that sends no rows.
func finished(command string) *cursor { return &cursor{result: Result{Command: command}} }

// Fetch runs the statement, or carries on with it, until it ends or has sent limit rows;
// 0 means no limit. Only the first Fetch calls out.Columns. If it stops at the limit it
// reports suspended and does not call out.Done. An empty statement calls nothing on out.
// ctx covers this call alone.
func (p *Portal) Fetch(ctx context.Context, limit int, out Output) (suspended bool, err error) {
	switch {
	case p.statement.Action == nil:
		return false, nil
	case p.closed:
		return false, change.InvalidArgument.Errorf("the portal has ended").Hintf("Bind the statement again.")
	case p.ctx == nil:
		own, cancel := context.WithCancel(context.WithoutCancel(ctx))
		p.ctx, p.cancel = p.session.engineContext(own), cancel
	}
	ctx, done := p.session.work(ctx)
	defer done()
	if limit := p.session.statementTimeout; limit > 0 {
		var stop context.CancelFunc
		ctx, stop = context.WithTimeoutCause(ctx, limit, errTimedOut)
		defer stop()
	}
	defer context.AfterFunc(ctx, p.cancel)()
	if err = ctx.Err(); err == nil {
		suspended, err = p.fetch(limit, out)
	}
	if suspended {
		p.session.portals[p] = struct{}{}
		return true, nil
	}
	p.Close()
	if err == nil {
		return false, nil
	}
	if limit, ok := errors.AsType[*change.Error](context.Cause(ctx)); ok {
		err = limit
	} else if ctx.Err() != nil && !change.Cancelled.Matches(err) {
		err = change.Cancelled.Errorf("the statement was cancelled")
	}
	return false, p.session.failed(err, p.statement.Line)
}

func (p *Portal) fetch(limit int, out Output) (suspended bool, err error) {
	defer recoverInto(&err)
	if err := p.session.tx.admit(p.statement.Action); err != nil {
		return false, err
	}
	if p.cursor == nil {
		if err := p.session.checkDatabase(p.statement.Action); err != nil {
			return false, err
		}
		if err := p.start(out); err != nil {
			return false, err
		}
	}
	result := p.cursor.result
	result.More = p.more
	for p.cursor.rows != nil {
		if limit > 0 && result.Rows == uint64(limit) {
			return true, nil
		}
		row, err := p.cursor.rows.Next(p.ctx)
		if errors.Is(err, io.EOF) {
			break
		}
		if err = cmp.Or(err, sqlengine.CheckRow(row, p.session.state.maxKept)); err != nil {
			return false, err
		}
		if err := out.Row(row); err != nil {
			return false, err
		}
		result.Rows++
	}
	if err := p.closeRows(); err != nil {
		return false, err
	}
	p.session.state.count(p.statement.Action, result)
	return false, out.Done(result)
}

func (p *Portal) start(out Output) (err error) {
	run := execution{Session: p.session, ctx: p.ctx, text: p.statement.Text, args: p.args, out: out}
	if p.cursor, err = run.start(p.statement); err != nil || p.cursor.schema == nil {
		return err
	}
	if p.promised != nil && !sameTypes(p.promised, p.cursor.schema) {
		return change.NotSupported.Errorf("the statement's columns have changed since it was prepared").Hintf("Prepare it again.")
	}
	return out.Columns(p.cursor.schema)
}

func (p *Portal) closeRows() (err error) {
	defer recoverInto(&err)
	if p.cursor == nil || p.cursor.rows == nil {
		return nil
	}
	rows := p.cursor.rows
	p.cursor.rows = nil
	return rows.Close(p.ctx)
}

// Close releases what a suspended portal holds. It may be called at any time, and again.
func (p *Portal) Close() {
	p.closed = true
	delete(p.session.portals, p)
	if p.ctx != nil {
		_ = p.closeRows() // the rest of the result is not wanted, so neither is its failure
		p.cancel()
	}
	p.session.settle()
}
