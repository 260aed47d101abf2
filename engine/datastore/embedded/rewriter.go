package embedded

import (
	"github.com/dolthub/go-mysql-server/sql"

	"millrace/engine/change"
)

// rewriter stages a table in its new shape, and makes that the table when it is closed.
type rewriter struct {
	table     *table
	old, next *tableDef
	stage     *stage
	// lapse is set once a value that was stored reads differently.
	lapse *change.Lapse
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
		if err := tx.adopt(r.stage); err != nil {
			return err
		}
		tx.counters[r.old.ID] = r.stage.count
		return tx.redefine(r.table.schema.statement.ddl, r.old, r.next, r.lapse)
	})
}
