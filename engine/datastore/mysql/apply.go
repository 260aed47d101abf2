package mysql

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	protocol "github.com/go-mysql-org/go-mysql/mysql"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

const (
	// batchBytes and batchKeys bound a statement. The server gives up its index for too long a list of keys.
	batchBytes = 512 << 10
	batchKeys  = 500
)

// blamesRow reports whether an error, not yet explained, came from a row and not from the server or the table.
func blamesRow(err error) bool {
	_, unfit := errors.AsType[misfit](err)
	_, miscounted := errors.AsType[miscount](err)
	e, answered := serverError(err)
	return unfit || miscounted || answered && !passing(err) && !strings.HasPrefix(e.State, "42") && e.Code != protocol.ER_OPTION_PREVENTS_STATEMENT
}

func causeOf(err error) string {
	if e, answered := serverError(err); answered {
		return e.Message
	}
	return err.Error()
}

// reject says what is wrong with a change, unless the fault is not the change's.
func reject(c change.Change, err error) error {
	const maxShown = 8
	if !blamesRow(err) {
		return err
	}
	row, columns := either(c.Old != nil, c.Old, c.New), c.Table.Identity
	for i := 0; len(c.Table.Identity) == 0 && i < min(len(row), maxShown); i++ {
		columns = append(columns, i)
	}
	var shown []string
	for _, at := range columns {
		shown = append(shown, either(row[at].State == change.Present, fmt.Sprintf("%.60s", strings.ToValidUTF8(string(row[at].Data), "?")), "NULL"))
	}
	_, unfit := errors.AsType[misfit](err)
	return change.RowRejected.Errorf("cannot %s a row of %s, with (%s)=(%s): %s",
		c.Op, c.Table.Name, strings.Join(c.Table.Names(columns), ", "), strings.Join(shown, ", "), causeOf(err)).Hintf("%s", either(unfit, makeFit, datastore.Mend))
}

const makeFit = "Correct the value on the source and run sp_cdc_flag_for_refresh. Or make the target hold it, and run sp_cdc_reassign_table. " +
	"Or have it become something else, with an expression in sp_cdc_map_column. Then start the subscription."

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

func (w *writer) ApplyNet(ctx context.Context, nets []datastore.Net) (err error) {
	defer w.explain(&err, change.RowRejected)
	for _, net := range nets {
		l, err := w.layoutOf(ctx, net.Table)
		if err == nil && net.Truncate {
			err = w.clear(ctx, l)
		}
		if err == nil {
			err = w.deleteSet(ctx, l, net.Deletes)
		}
		if err == nil {
			err = w.updateSet(ctx, l, net.Updates)
		}
		if err == nil {
			err = w.insertSet(ctx, l, net.Inserts, "")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// inBatches writes each change, and sends them whenever there are enough.
func (w *writer) inBatches(l *layout, changes []change.Change, most int, write func(b *builder, c change.Change, first bool), send func(b *builder, n int) error) error {
	b, n := &builder{layout: l}, 0
	for i, c := range changes {
		write(b, c, n == 0)
		if n++; n == most || i+1 == len(changes) || len(b.sql)+2*(changes[i+1].Old.Size()+changes[i+1].New.Size()) >= min(batchBytes, w.maxPacket/2) {
			if err := send(b, n); err != nil {
				return err
			}
			n = 0
		}
	}
	return nil
}

// singly sends a statement for each change, many to a round trip.
func (w *writer) singly(ctx context.Context, l *layout, changes []change.Change) error {
	return w.inBatches(l, changes, batchKeys,
		func(b *builder, c change.Change, first bool) { b.add(either(first, "", ";")).change(c) },
		func(b *builder, _ int) error { return w.execute(ctx, b, 1) })
}

// matching lists the rows' identities after a statement's head.
func matching(head string) func(*builder, change.Change, bool) {
	return func(b *builder, c change.Change, first bool) {
		b.add(either(first, head+" WHERE ", " OR ")).match(c.Old)
	}
}

func (w *writer) deleteSet(ctx context.Context, l *layout, changes []change.Change) error {
	if len(l.rows.Identity) == 0 {
		return w.singly(ctx, l, changes)
	}
	return w.inBatches(l, changes, batchKeys, matching("DELETE FROM "+l.name), func(b *builder, n int) error { return w.execute(ctx, b, n) })
}

// updateSet makes sure that the rows are there, and then inserts over them, where that can only hit those rows.
func (w *writer) updateSet(ctx context.Context, l *layout, changes []change.Change) error {
	const worthwhile = 4
	unsuited := func(c change.Change) bool {
		for at, v := range c.New {
			if v.State == change.Absent && l.fields[at].Generated == "" || slices.Contains(l.rows.Identity, at) && !v.Same(c.Old[at]) {
				return true
			}
		}
		return false
	}
	if !l.upserts || len(changes) < worthwhile || len(l.fields) < len(l.target.Columns) || slices.ContainsFunc(changes, unsuited) {
		return w.singly(ctx, l, changes)
	}
	if err := w.inBatches(l, changes, batchKeys, matching("SELECT COUNT(*) FROM "+l.name), func(b *builder, n int) error {
		rows, err := w.conn.ask(ctx, string(b.add(" FOR UPDATE").sql))
		if b.sql = b.sql[:0]; err == nil && number(rows[0][0]) != int64(n) {
			return miscount(number(rows[0][0]))
		}
		return either(b.err != nil, b.err, err)
	}); err != nil {
		return err
	}
	var sets []string
	for _, f := range l.fields {
		if f.Generated == "" {
			sets = append(sets, f.quoted+" = "+either(w.conn.maria, "VALUES("+f.quoted+")", "millrace_new."+f.quoted))
		}
	}
	return w.insertSet(ctx, l, changes, either(w.conn.maria, "", " AS millrace_new")+" ON DUPLICATE KEY UPDATE "+strings.Join(sets, ", "))
}

func (w *writer) insertSet(ctx context.Context, l *layout, changes []change.Change, tail string) error {
	return w.inBatches(l, changes, len(changes), func(b *builder, c change.Change, first bool) {
		if first {
			b.insertHead()
		}
		b.add(either(first, "", ",")).tuple(c.New)
	}, func(b *builder, n int) error { return w.execute(ctx, b.add(tail), either(tail == "", n, anyCount)) })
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
	var batch []change.Change
	for size := 0; ; {
		row, err := rows()
		if err != nil {
			return err
		}
		if row != nil {
			batch = append(batch, change.Change{Table: table, Op: change.Insert, New: row.Clone()})
			if size += row.Size() + 4*len(row); size < batchBytes {
				continue
			}
		}
		if err = w.conn.tell(ctx, "SAVEPOINT batch"); err == nil {
			err = w.insertSet(ctx, l, batch, "")
		}
		if blamesRow(err) {
			if err = w.conn.tell(ctx, "ROLLBACK TO batch"); err == nil {
				err = w.Apply(ctx, batch)
			}
		}
		if err != nil || row == nil {
			return err
		}
		batch, size = batch[:0], 0
	}
}

func (w *writer) Find(ctx context.Context, table *change.Table, keys []change.Row, whole bool) (found []change.Row, err error) {
	defer w.explain(&err, change.TargetNotReady)
	l, err := w.layoutOf(ctx, table)
	if err != nil {
		return nil, err
	}
	var columns []change.Column
	for _, f := range either(whole, l.fields, nil) {
		columns = append(columns, f.Column)
	}
	reader, wanted := newRowReader(columns), make([]change.Change, len(keys))
	for i, key := range keys {
		wanted[i].Old = key
	}
	var failure error
	err = w.inBatches(l, wanted, batchKeys, func(b *builder, c change.Change, first bool) {
		b.add(either(first, "", ";"), "SELECT ", either(whole, reader.list, "1"), " FROM ", l.name, " WHERE ").match(c.Old)
		b.add(" LIMIT 1 FOR UPDATE")
	}, func(b *builder, _ int) error {
		sql := string(b.sql)
		if b.sql = b.sql[:0]; b.err != nil {
			return b.err
		}
		return w.conn.within(ctx, func() error {
			_, err := w.conn.client.ExecuteMultiple(sql, func(result *protocol.Result, err error) {
				if failure = err; err == nil && len(result.Values) > 0 {
					found = append(found, reader.row(result.Values[0]).Clone())
				} else {
					found = append(found, nil)
				}
			})
			return either(err != nil, err, failure)
		})
	})
	return found, err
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
