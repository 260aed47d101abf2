package postgres

import (
	"context"
	"errors"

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
	rows, large, err := lookAhead(rows)
	if err != nil {
		return err
	}
	var rebuild []string
	if truncated && large {
		w.building = true
		defer func() { w.building = false }()
		if rebuild, err = w.dropIndexes(ctx, l); err != nil {
			return err
		}
	}
	if l.copyable() {
		// Frozen rows are never rewritten by a later vacuum.
		err = w.copy(ctx, l, rows, truncated && !l.target.Partitioned)
	} else {
		err = w.insertAll(ctx, l, rows)
	}
	if err == nil {
		for _, statement := range rebuild {
			w.queue(statement, anyOutcome)
		}
		err = w.flush(ctx)
	}
	if e, ok := errors.AsType[*pgconn.PgError](err); ok && blamesRow(e) {
		return change.RowRejected.Errorf("cannot copy a row into %s: %s", table.Name, serverSays(e)).
			Hintf("%s", cureFor(e, "Change the target table so that it takes the row, or the row on the source, and start the subscription again."))
	}
	return err
}

// Building implements datastore.Builder.
func (w *writer) Building() bool { return w.building }

// lookAhead reports whether there are enough rows to repay building the indexes after them, and returns them all again.
func lookAhead(rows datastore.Rows) (_ datastore.Rows, large bool, _ error) {
	const enoughRows, mostBytes = 10_000, 4 << 20
	var ahead []change.Row
	for size := 0; !large; {
		row, err := rows()
		if err != nil {
			return nil, false, err
		} else if row == nil {
			break
		}
		size += row.Size() + 32*len(row)
		if large = len(ahead)+1 >= enoughRows || size >= mostBytes; !large {
			row = row.Clone() // the last stays valid as it is, and may be huge
		}
		ahead = append(ahead, row)
	}
	return func() (row change.Row, _ error) {
		if len(ahead) > 0 {
			row, ahead = ahead[0], ahead[1:]
		} else if large {
			return rows()
		}
		return row, nil
	}, large, nil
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
