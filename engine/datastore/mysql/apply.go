package mysql

import (
	"context"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

const (
	// batchBytes and batchKeys bound a statement. The server gives up its index for too long a list of keys.
	batchBytes = 512 << 10
	batchKeys  = 500
)

// clear deletes every row. TRUNCATE would commit.
func (w *writer) clear(ctx context.Context, l *layout) error {
	return w.conn.tell(ctx, "DELETE FROM "+l.name)
}

func (w *writer) Apply(ctx context.Context, changes []change.Change) (err error) {
	defer w.explain(&err, change.TargetNotReady)
	b := new(builder)
	for i, c := range changes {
		if b.layout, err = w.layoutOf(ctx, c.Table); err != nil {
			return err
		}
		if c.Op == change.Truncate {
			err = w.clear(ctx, b.layout)
		} else {
			b.change(c)
			err = reject(c, w.execute(ctx, b, 1))
		}
		if change.RowRejected.Matches(err) {
			return &datastore.RowError{Index: i, Err: change.Explain(err)}
		} else if err != nil {
			return err
		}
	}
	return nil
}

// Load uses INSERT, since LOAD DATA LOCAL is off by default and skips duplicate keys. A batch that fails is tried
// again a row at a time, to name the row.
func (w *writer) Load(ctx context.Context, table *change.Table, rows datastore.Rows) (err error) {
	defer w.explain(&err, change.TargetNotReady)
	l, err := w.layoutOf(ctx, table)
	if err != nil {
		return err
	}
	if err := w.clear(ctx, l); err != nil {
		return err
	}
	const punctuation = 4 // a value's quotes and comma, or NULL
	return rows.InBatches(table, batchBytes, punctuation, func(batch []change.Change) error {
		if err := w.conn.tell(ctx, "SAVEPOINT batch"); err != nil {
			return err
		}
		if err := w.insertSet(ctx, l, batch, ""); !blamesRow(err) {
			return err
		}
		if err := w.conn.tell(ctx, "ROLLBACK TO batch"); err != nil {
			return err
		}
		return w.Apply(ctx, batch)
	})
}

func (w *writer) SetAll(ctx context.Context, table *change.Table, values change.Row) (err error) {
	defer w.explain(&err, change.TargetNotReady)
	b := new(builder)
	if b.layout, err = w.layoutOf(ctx, table); err != nil {
		return err
	}
	b.update(values)
	return w.execute(ctx, b, anyCount)
}
