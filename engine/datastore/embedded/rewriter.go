package embedded

import (
	"github.com/dolthub/go-mysql-server/sql"

	"millrace/engine/change"
	"millrace/engine/value"
)

// rewriter stages a table in its new shape, and makes that the table when it is closed.
type rewriter struct {
	table     *table
	old, next *tableDef
	stage     *stage
	// did has a lapse once a value that was stored reads differently, and each new column's value while all rows agree on it.
	did effects
}

func (tx *txn) newRewriter(old, next *tableDef) *rewriter {
	r := &rewriter{old: old, next: next, stage: tx.db.newStage(next.storages()...)}
	for _, c := range next.Columns {
		if old.columnWithID(c.ID) >= 0 {
			continue
		}
		if r.did.Fills == nil {
			r.did.Fills = map[change.ColumnID]change.Value{}
		}
		r.did.Fills[c.ID] = change.ValueOf(nil)
	}
	return r
}

// add stages one row.
func (r *rewriter) add(ctx *sql.Context, values sql.Row) error {
	next, err := r.next.newRow(ctx, values)
	if err != nil {
		return err
	}
	if err := r.next.checkNotNull(next.values); err != nil {
		return err
	}
	for id, fill := range r.did.Fills {
		var text []byte
		if at := r.next.columnWithID(id); next.values[at] != nil {
			text, err = value.Append([]byte{}, r.next.Columns[at].typ, next.values[at])
		}
		if r.did.Fills[id] = change.ValueOf(text); err != nil || r.stage.count.Rows > 0 && !fill.Same(r.did.Fills[id]) {
			delete(r.did.Fills, id)
		}
	}
	return r.stage.insert(r.next, next)
}

// finish makes the staged rows the table's.
func (r *rewriter) finish(tx *txn, by ddl) error {
	if err := tx.adopt(r.stage); err != nil {
		return err
	}
	tx.counters[r.old.ID] = r.stage.count
	return tx.redefine(by, r.old, r.next, r.did)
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
	if err := r.add(ctx, values); err != nil || r.next.automatic < 0 {
		return err
	}
	tx.counters[r.old.ID] = r.stage.count // the engine numbers the next row from it
	return nil
}

func (r *rewriter) Close(ctx *sql.Context) error {
	if r.stage.batch == nil {
		return nil
	}
	return r.table.schema.define(ctx, func(tx *txn) error { return r.finish(tx, r.table.schema.statement.ddl) })
}
