package mysql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
	return change.RowRejected.Errorf("cannot %s a row of %s, with (%s)=(%s): %s",
		c.Op, c.Table.Name, strings.Join(c.Table.Names(columns), ", "), strings.Join(shown, ", "), causeOf(err)).Hintf("%s", cureFor(err))
}

// cureFor tells a target that has drifted from a row that no copy would get in.
func cureFor(err error) string {
	if _, unfit := errors.AsType[misfit](err); unfit {
		return makeFit
	}
	_, answered := serverError(err)
	return either(answered && !is(err, protocol.ER_DUP_ENTRY), datastore.Refit, datastore.Mend)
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
			batch = append(batch, change.Change{Table: table, Op: change.Insert, New: row})
			if size += row.Size() + 4*len(row); size < batchBytes {
				batch[len(batch)-1].New = row.Clone() // the last is sent as it is, and may be huge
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
				var row change.Row
				if err == nil && len(result.Values) > 0 {
					row, err = reader.row(result.RowDatas[0])
					row = row.Clone()
				}
				found, failure = append(found, row), cmp.Or(failure, err)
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
