package mysql

import (
	"context"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

// view is a snapshot that need not know its place in the log.
type view struct{ snapshot }

// View implements datastore.Database.
func (d *Datastore) View(ctx context.Context, _ []change.TableName) (_ datastore.View, err error) {
	defer d.explain(&err, change.TargetNotReady)
	c, err := d.connect(ctx)
	if err != nil {
		return nil, err
	}
	if err := c.tell(ctx, "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ", beginSnapshot); err != nil {
		c.close()
		return nil, err
	}
	return &view{snapshot{source: d, conn: c, stop: func() {}}}, nil
}

func (v *view) Read(ctx context.Context, table *change.Table) (_ *change.Table, _ datastore.Rows, err error) {
	defer v.source.explain(&err, change.TargetNotReady)
	v.stop()
	l, err := v.conn.layOut(ctx, table)
	if err != nil {
		return nil, nil, err
	}
	columns := make([]change.Column, len(l.fields))
	for i, f := range l.fields {
		columns[i] = f.Column
	}
	rows, err := v.stream(ctx, columns, l.name)
	return table, rows, err
}
