package postgres

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/jackc/pgx/v5/pgconn"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

// loadBatchBytes bounds one statement of a load that cannot use COPY.
const loadBatchBytes = 1 << 20

func (w *writer) Load(ctx context.Context, table *change.Table, rows datastore.Rows) (err error) {
	defer w.target.explain(&err, change.TargetNotReady)
	l, err := w.layoutOf(ctx, table)
	if err != nil {
		return err
	}
	// The source's table is locked meanwhile, so we do not wait long for the target's readers.
	if l.Truncatable {
		w.queue("SET LOCAL lock_timeout = "+writerPatience, anyOutcome)
		w.queue("SAVEPOINT untruncated", anyOutcome)
		w.queue(l.clear(true), anyOutcome)
		err = w.flush(ctx)
	}
	truncated := l.Truncatable && err == nil
	if sqlState(err) == lockNotAvailable {
		err = tell(ctx, w.conn, "ROLLBACK TO untruncated")
	}
	if err != nil {
		return err
	}
	if w.queue("SET LOCAL lock_timeout = 0", anyOutcome); !truncated {
		w.queue(l.clear(false), anyOutcome)
	}
	if l.copyable() {
		// Frozen rows are never rewritten by a later vacuum.
		err = w.copy(ctx, l, rows, truncated && !l.target.Partitioned)
	} else {
		err = w.insertAll(ctx, l, rows)
	}
	if e, ok := errors.AsType[*pgconn.PgError](err); ok && blamesRow(e) {
		return change.RowRejected.Errorf("cannot copy a row into %s: %s", table.Name, serverSays(e)).
			Hintf("%s", cureFor(e, "Change the target table so that it takes the row, or the row on the source, and start the subscription again."))
	}
	return err
}

func (w *writer) insertAll(ctx context.Context, l *layout, rows datastore.Rows) error {
	var inserts []change.Change
	for size := 0; ; {
		row, err := rows()
		if err != nil {
			return err
		}
		if row != nil {
			inserts, size = append(inserts, change.Change{Op: change.Insert, New: row.Clone()}), size+row.Size()+32*len(row)
		}
		if row == nil || size >= loadBatchBytes {
			if err := w.queueSet(ctx, l, inserts); err != nil {
				return err
			}
			if err := w.flush(ctx); err != nil || row == nil {
				return err
			}
			inserts, size = inserts[:0], 0
		}
	}
}

func (w *writer) copy(ctx context.Context, l *layout, rows datastore.Rows, freeze bool) error {
	w.begin()
	if err := w.flush(ctx); err != nil {
		return err
	}
	defer w.target.guard(w.conn.PgConn(), always)()
	data := &copyData{rows: rows}
	data.buffer.WriteString("PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00") // signature, flags, no extension
	_, err := w.conn.PgConn().CopyFrom(ctx, data, fmt.Sprintf("COPY %s %s FROM STDIN (FORMAT binary, FREEZE %t)",
		quoteTable(l.target.Name), columnList(l.names()), freeze))
	return cmp.Or(data.stop(), err)
}

func (l *layout) names() []string {
	names := make([]string, len(l.fields))
	for i, f := range l.fields {
		names[i] = f.name
	}
	return names
}

// copyData is rows in COPY's binary format.
type copyData struct {
	// mu lets stop wait for a Read, which pgconn leaves running when its connection breaks.
	mu     sync.Mutex
	rows   datastore.Rows
	buffer bytes.Buffer
	ended  bool
	err    error
}

func (c *copyData) Read(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for !c.ended && c.buffer.Len() < len(p) {
		var row change.Row
		if row, c.err = c.rows(); c.err != nil {
			return 0, c.err
		}
		fields := len(row)
		if c.ended = row == nil; c.ended {
			fields = -1
		}
		b := binary.BigEndian.AppendUint16(c.buffer.AvailableBuffer(), uint16(fields))
		for _, v := range row {
			b = appendValue(b, v)
		}
		c.buffer.Write(b)
	}
	if c.buffer.Len() == 0 {
		return 0, io.EOF
	}
	return c.buffer.Read(p)
}

// stop ends the reading of rows, and returns their error.
func (c *copyData) stop() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ended = true
	return c.err
}
