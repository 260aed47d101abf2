package postgres

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

// maxPrepared bounds the statements that one connection keeps.
const maxPrepared = 1000

// writerPatience is how long a writer waits for a lock.
const writerPatience = "'5s'"

// silenceTriggers takes whether the setting lasts only for the transaction. It asks for no
// privilege if the login already starts out as a replica.
const silenceTriggers = `
	select set_config('session_replication_role', 'replica', $1) where current_setting('session_replication_role') <> 'replica'`

// allowScans takes on or off, and whether that lasts only for the transaction. Where a unique index finds the rows
// it is the best plan, whatever the statistics of a freshly loaded table say.
const allowScans = `
	select set_config('enable_seqscan', $1, $2), set_config('enable_hashjoin', $1, $2), set_config('enable_mergejoin', $1, $2)`

var allBinary = []int16{pgx.BinaryFormatCode}

// writer queues statements, and sends them in one round trip.
type writer struct {
	target       *Datastore
	conn         *pgx.Conn
	subscription uuid.UUID
	layouts      map[change.TableName]*layout
	prepared     map[string]string
	bookmarks    bookmarks
	// contended is set from a wait that was given up until the next commit.
	contended bool
	// finishing is set while Finish queues its rows.
	finishing bool
	// building is set while Load sends many rows to a table that it has truncated.
	building bool

	// steps has every statement whose outcome is to come, and unsent the last of them.
	// The others have gone down pipeline, which has the connection to itself until flush.
	steps    []step
	unsent   []call
	pipeline *pgconn.Pipeline
	// These describe the transaction as it will be after the queued steps.
	open, scanning bool
	touched        map[*layout]bool
}

// step is what is expected of a queued statement.
type step struct {
	// rows is how many it must affect; 0 for any number.
	rows int
	// change is its index among those given to Apply, or -1.
	change int
}

// call is a statement's text, or its name if it is prepared.
type call struct {
	sql, name string
	params    [][]byte
}

var anyOutcome = step{change: -1}

// stepError is a statement that failed, or that affected another number of rows.
type stepError struct {
	step
	cause      error
	miscounted bool
	affected   int64
}

func (e *stepError) Error() string { return e.cause.Error() }
func (e *stepError) Unwrap() error { return e.cause }

// OpenWriter implements datastore.Database.
func (d *Datastore) OpenWriter(ctx context.Context, subscription uuid.UUID) (_ datastore.Writer, err error) {
	defer d.explain(&err, change.TargetNotReady)
	conn, err := d.connect(ctx, func(c *pgx.ConnConfig) { c.RuntimeParams["application_name"] = "millrace " + subscription.String() })
	if err != nil {
		return nil, err
	}
	w := &writer{target: d, conn: conn, subscription: subscription, prepared: map[string]string{}, touched: map[*layout]bool{}}
	w.reset()
	if err = tell(ctx, conn, silenceTriggers, false); err == nil {
		err = tell(ctx, conn, allowScans, "off", false)
	}
	if err == nil {
		err = tell(ctx, conn, "SET lock_timeout = "+writerPatience)
	}
	if err != nil {
		w.Close()
		return nil, d.withCure(ctx, datastore.AsTarget, err)
	}
	return w, nil
}

func (w *writer) Close() { hangUp(w.conn.PgConn()) }

// reset forgets the transaction, and the tables' definitions too: they may be why it failed.
func (w *writer) reset() {
	w.steps, w.unsent, w.layouts = nil, nil, map[change.TableName]*layout{}
	w.ended()
}

func (w *writer) ended() {
	w.open, w.scanning = false, false
	clear(w.touched)
}

func (w *writer) Rollback(ctx context.Context) (err error) {
	defer w.target.explain(&err, change.TargetNotReady)
	w.reset()
	if w.conn.PgConn().TxStatus() == 'I' && !w.conn.IsClosed() {
		return nil
	}
	return tell(ctx, w.conn, "ROLLBACK")
}

// layoutOf returns how to write a table, and notes that the transaction does.
func (w *writer) layoutOf(ctx context.Context, rows *change.Table) (l *layout, err error) {
	if l = w.layouts[rows.Name]; l == nil || l.rows != rows {
		if err := w.vacate(ctx); err != nil {
			return nil, err
		}
		if l, err = w.target.layOut(ctx, w.conn, rows); err != nil {
			return nil, err
		}
		w.layouts[rows.Name] = l
	}
	w.touched[l] = true
	return l, nil
}

// queue adds a statement to the transaction, which it opens if need be.
func (w *writer) queue(sql string, expect step, params ...[]byte) {
	w.begin()
	w.steps, w.unsent = append(w.steps, expect), append(w.unsent, call{sql: sql, params: params})
}

// queuePrepared is queue for a statement that will be used again.
func (w *writer) queuePrepared(ctx context.Context, sql string, expect step, params ...[]byte) error {
	name, ok := w.prepared[sql]
	if !ok && len(w.prepared) >= maxPrepared {
		w.queue(sql, expect, params...)
		return nil
	}
	if !ok {
		if err := w.vacate(ctx); err != nil {
			return err
		}
		defer w.target.guard(w.conn.PgConn(), always)()
		name = fmt.Sprint("millrace", len(w.prepared))
		if _, err := w.conn.PgConn().Prepare(ctx, name, sql, nil); err != nil {
			return err
		}
		w.prepared[sql] = name
	}
	w.begin()
	w.steps, w.unsent = append(w.steps, expect), append(w.unsent, call{name: name, params: params})
	return nil
}

func (w *writer) begin() {
	if !w.open {
		w.open = true
		w.queue("BEGIN", anyOutcome)
	}
}

// push has the server start on the queued statements, and does not wait for it. Unless it fails, flush must follow.
func (w *writer) push(ctx context.Context) error {
	defer w.target.guard(w.conn.PgConn(), always)()
	w.enter(ctx)
	if w.pipeline.Flush() != nil {
		return w.flush(ctx) // which fails likewise, and clears up
	}
	return nil
}

func (w *writer) enter(ctx context.Context) {
	if w.pipeline == nil {
		w.pipeline = w.conn.PgConn().StartPipeline(ctx)
	}
	for _, c := range w.unsent {
		if c.name == "" {
			w.pipeline.SendQueryParams(c.sql, c.params, nil, allBinary, nil)
		} else {
			w.pipeline.SendQueryPrepared(c.name, c.params, allBinary, nil)
		}
	}
	w.unsent = nil
}

// vacate frees the connection for another use.
func (w *writer) vacate(ctx context.Context) error {
	if w.pipeline == nil {
		return nil
	}
	return w.flush(ctx)
}

// flush sends the queued statements, and waits for all. If one does not do as expected, the error is a *stepError.
func (w *writer) flush(ctx context.Context) error {
	if len(w.steps) == 0 {
		return nil
	}
	defer w.target.guard(w.conn.PgConn(), always)()
	w.enter(ctx)
	pipeline, steps := w.pipeline, w.steps
	w.pipeline, w.steps = nil, w.steps[:0]
	_ = pipeline.Sync() // the first result tells of a failure
	for _, s := range steps {
		if failed := s.check(pipeline); failed != nil {
			_ = pipeline.Close() // what fails later is a consequence
			return failed
		}
	}
	return pipeline.Close()
}

// check takes the step's outcome from the pipeline.
func (s step) check(pipeline *pgconn.Pipeline) *stepError {
	result, err := pipeline.GetResults()
	reader, ok := result.(*pgconn.ResultReader)
	if err != nil || !ok {
		return &stepError{step: s, cause: cmp.Or(err, io.ErrUnexpectedEOF)}
	}
	switch tag, err := reader.Close(); {
	case err != nil:
		return &stepError{step: s, cause: err}
	case s.rows > 0 && tag.RowsAffected() != int64(s.rows):
		return &stepError{s, change.RowRejected.Errorf("a statement found %d rows on the target in place of %d", tag.RowsAffected(), s.rows), true, tag.RowsAffected()}
	}
	return nil
}
