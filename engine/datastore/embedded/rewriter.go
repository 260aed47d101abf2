package embedded

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/engine/change"
	"millrace/engine/value"
)

// rewriter stages a table in its new shape, and makes that the table when it is closed.
type rewriter struct {
	table     *table
	old, next *tableDef
	stage     *stage
	// modified is the index in next of a column whose values may change, or -1.
	modified int
	written  digest
}

func (r *rewriter) StatementBegin(*sql.Context)          {}
func (r *rewriter) StatementComplete(*sql.Context) error { return nil }

func (r *rewriter) DiscardChanges(*sql.Context, error) error {
	r.stage.close()
	return nil
}

func (r *rewriter) Insert(ctx *sql.Context, values sql.Row) error {
	tx, err := r.table.writer(ctx)
	if err != nil {
		return err
	}
	next, err := r.next.newRow(ctx, values)
	if err != nil {
		return err
	}
	if err := r.next.checkNotNull(next.values); err != nil {
		return err
	}
	if r.modified >= 0 {
		if err := r.written.add(r.next.Columns[r.modified].typ, next.values[r.modified]); err != nil {
			return err
		}
	}
	if err := r.stage.insert(r.next, next); err != nil || r.next.automatic < 0 {
		return err
	}
	tx.counters[r.old.ID] = r.stage.count // the engine numbers the next row from it
	return nil
}

func (r *rewriter) Close(ctx *sql.Context) error {
	if r.stage.batch == nil {
		return nil
	}
	return r.table.schema.define(ctx, func(tx *txn) error {
		lapse, err := r.lapse(ctx, tx)
		if err != nil {
			return err
		}
		if err := tx.adopt(r.stage); err != nil {
			return err
		}
		tx.counters[r.old.ID] = r.stage.count
		return tx.redefine(r.table.schema.statement.ddl, r.old, r.next, lapse)
	})
}

// lapse says whether any of the modified column's values now reads differently.
func (r *rewriter) lapse(ctx *sql.Context, tx *txn) (*change.Lapse, error) {
	if r.modified < 0 {
		return nil, nil
	}
	column := r.next.Columns[r.modified]
	i := r.old.columnWithID(column.ID)
	var stored digest
	err := r.old.eachRow(ctx, &tx.View, tx.db.keys, func(old *row) error { return stored.add(r.old.Columns[i].typ, old.values[i]) })
	if err != nil || bytes.Equal(stored.sum(), r.written.sum()) {
		return nil, err
	}
	return &change.Lapse{Cause: fmt.Sprintf("had the values of its column %s rewritten", column.Name), Routine: true, Rewritten: true}, nil
}

// digest sums up a run of values by their text.
type digest struct {
	hash hash.Hash
	text []byte
}

func (d *digest) add(t sql.Type, v any) (err error) {
	if d.text = d.text[:0]; v != nil {
		d.text, err = value.Append(append(d.text, '='), t, v)
	}
	if d.hash == nil {
		d.hash = sha256.New()
	}
	d.text = binary.BigEndian.AppendUint64(d.text, uint64(len(d.text)))
	d.hash.Write(d.text)
	return err
}

func (d *digest) sum() []byte {
	if d.hash == nil {
		return nil
	}
	return d.hash.Sum(nil)
}

func (t *tableDef) checkNotNull(values sql.Row) error {
	for i, v := range values {
		if v == nil && t.Columns[i].NotNull {
			return sql.ErrInsertIntoNonNullableProvidedNull.New(t.Columns[i].Name)
		}
	}
	return nil
}
