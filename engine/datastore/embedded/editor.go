package embedded

import (
	"github.com/dolthub/go-mysql-server/sql"

	"millrace/engine/change"
)

// editor writes a table's rows for the SQL engine, which runs the defaults, checks and foreign keys.
type editor struct {
	table *table
	// mark is the transaction as of StatementBegin, which INSERT IGNORE calls for each row.
	mark *state
}

func (t *table) Inserter(*sql.Context) sql.RowInserter                    { return &editor{table: t} }
func (t *table) Updater(*sql.Context) sql.RowUpdater                      { return &editor{table: t} }
func (t *table) Deleter(*sql.Context) sql.RowDeleter                      { return &editor{table: t} }
func (t *table) Replacer(*sql.Context) sql.RowReplacer                    { return &editor{table: t} }
func (t *table) GetForeignKeyEditor(*sql.Context) sql.ForeignKeyEditor    { return &editor{table: t} }
func (t *table) AutoIncrementSetter(*sql.Context) sql.AutoIncrementSetter { return &editor{table: t} }

func (t *table) writer(ctx *sql.Context) (*txn, error) {
	return t.schema.statement.writer(ctx, t.schema.db)
}

func (e *editor) StatementBegin(ctx *sql.Context) {
	if tx, err := e.table.writer(ctx); err == nil { // the statement keeps the error
		mark := tx.frozen()
		e.mark = &mark
	}
}

func (e *editor) DiscardChanges(ctx *sql.Context, _ error) error {
	if e.mark == nil {
		return nil
	}
	tx, err := e.table.writer(ctx)
	if err == nil {
		tx.state, e.mark = *e.mark, nil
	}
	return err
}

func (e *editor) StatementComplete(*sql.Context) error {
	e.mark = nil
	return nil
}

func (e *editor) Close(*sql.Context) error { return nil }

func (e *editor) Insert(ctx *sql.Context, values sql.Row) error { return e.Update(ctx, nil, values) }
func (e *editor) Delete(ctx *sql.Context, values sql.Row) error { return e.Update(ctx, values, nil) }

func (e *editor) Update(ctx *sql.Context, before, after sql.Row) error {
	tx, err := e.table.writer(ctx)
	if err != nil {
		return err
	}
	def := e.table.def()
	var old, next *row
	if before != nil {
		if old, err = def.newRow(ctx, before); err != nil {
			return err
		}
		// A cascade or a join may have reached the row already.
		if old, err = tx.stored(def, old); old == nil || err != nil {
			return err
		}
	}
	if before != nil && after != nil && len(def.ForeignKeys) > 0 {
		// The engine leaves checks and generated columns out in a cascade.
		after = after.Copy()
		if err = e.table.Enforce(ctx, after); err != nil {
			return err
		}
	}
	if after != nil {
		if next, err = def.newRow(ctx, after); err != nil {
			return err
		}
	}
	err = tx.write(def, old, next)
	if change.LimitExceeded.Matches(err) {
		e.table.schema.statement.err = err // so that IGNORE cannot pass over it
	}
	return err
}

func (e *editor) GetIndexes(ctx *sql.Context) ([]sql.Index, error) { return e.table.GetIndexes(ctx) }
func (e *editor) PreciseMatch() bool                               { return e.table.PreciseMatch() }

func (e *editor) IndexedAccess(*sql.Context, sql.IndexLookup) sql.IndexedTable {
	return liveTable{e.table}
}

// liveTable shows the statement's own changes, which a foreign key has to see.
type liveTable struct{ *table }

func (t liveTable) PartitionRows(ctx *sql.Context, p sql.Partition) (sql.RowIter, error) {
	tx, err := t.writer(ctx)
	if err != nil {
		return nil, err
	}
	return t.scan(ctx, tx.Freeze(), p.(partition).lookup)
}

func (t *table) PeekNextAutoIncrementValue(*sql.Context) (uint64, error) {
	count, err := t.counters()
	return t.def().nextAutomatic(count), err
}

// GetNextAutoIncrementValue takes nothing: writing the row moves the counter.
func (t *table) GetNextAutoIncrementValue(ctx *sql.Context, given any) (uint64, error) {
	if _, err := t.writer(ctx); err != nil {
		return 0, err
	}
	next, err := t.PeekNextAutoIncrementValue(ctx)
	return max(next, automaticValue(given)), err
}

// SetAutoIncrementValue never goes back to a value that a row has.
func (e *editor) SetAutoIncrementValue(ctx *sql.Context, next uint64) error {
	return e.table.schema.define(ctx, func(tx *txn) error {
		def := e.table.def()
		count, err := tx.countersOf(tx.db.keys, def.ID)
		if err != nil {
			return err
		}
		lower := next <= count.LastAuto
		if count.LastAuto = max(next, 1) - 1; lower && def.automatic >= 0 {
			err = def.eachRow(ctx, &tx.View, tx.db.keys, func(r *row) error {
				count.LastAuto = max(count.LastAuto, automaticValue(r.values[def.automatic]))
				return nil
			})
		}
		tx.counters[def.ID] = count
		return err
	})
}

// AcquireAutoIncrementLock has nothing to do, since the writer is alone.
func (e *editor) AcquireAutoIncrementLock(*sql.Context) (func(), error) { return func() {}, nil }
