package embedded

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/engine/change"
)

// alter has edit change a draft of the definition, in a way that leaves the rows as they are.
func (t *table) alter(ctx *sql.Context, edit func(tx *txn, next *tableDef) error) error {
	return t.schema.define(ctx, func(tx *txn) error {
		old := tx.defs.tables[t.known.ID]
		if old == nil {
			return sql.ErrTableNotFound.New(t.Name())
		}
		next := old.draft()
		if err := edit(tx, next); err != nil {
			return err
		}
		return tx.redefine(t.schema.statement.ddl, old, next, effects{})
	})
}

// ShouldRewriteTable is true for all that changes how rows or keys are stored.
func (t *table) ShouldRewriteTable(_ *sql.Context, before, after sql.PrimaryKeySchema, old, next *sql.Column) bool {
	return old == nil || next == nil || !old.Type.Equals(next.Type) || old.Type.String() != next.Type.String() ||
		old.AutoIncrement != next.AutoIncrement || old.Generated != nil || next.Generated != nil ||
		!slices.Equal(before.PkOrdinals, after.PkOrdinals) ||
		before.IndexOfColName(old.Name) != after.IndexOfColName(next.Name)
}

// errNeedsRewrite answers calls that the engine does not make of a table that it can rewrite.
var errNeedsRewrite = change.Internal.Errorf("that change needs the table to be rewritten")

func (t *table) AddColumn(*sql.Context, *sql.Column, *sql.ColumnOrder) error { return errNeedsRewrite }
func (t *table) DropColumn(*sql.Context, string) error                       { return errNeedsRewrite }
func (t *table) CreatePrimaryKey(*sql.Context, []sql.IndexColumn) error      { return errNeedsRewrite }
func (t *table) DropPrimaryKey(*sql.Context) error                           { return errNeedsRewrite }

// ModifyColumn changes a name, a default or a comment, or allows NULL.
func (t *table) ModifyColumn(ctx *sql.Context, name string, column *sql.Column, _ *sql.ColumnOrder) error {
	return t.alter(ctx, func(_ *txn, next *tableDef) (err error) {
		i := next.columnNamed(name)
		if i < 0 {
			return sql.ErrTableColumnNotFound.New(next.Name.Name, name)
		}
		old := next.Columns[i]
		c, err := next.defineColumn(column, old.ID)
		c.Type, c.NotNull = old.Type, c.NotNull || slices.Contains(next.Primary.columns, i)
		next.Columns[i] = c
		return err
	})
}

func (t *table) ModifyComment(ctx *sql.Context, comment string) error {
	return t.alter(ctx, func(_ *txn, next *tableDef) error {
		next.Comment = comment
		return nil
	})
}

func (t *table) ModifyDefaultCollation(ctx *sql.Context, collation sql.CollationID) error {
	return t.alter(ctx, func(_ *txn, next *tableDef) error {
		next.Collation = collation.Name()
		return nil
	})
}

func (t *table) ModifyStoredCollation(*sql.Context, sql.CollationID) error {
	return change.NotSupported.Errorf("the collation of a whole table cannot be converted").Hintf("Use MODIFY COLUMN for each column.")
}

// RewriteInserter returns where the engine is to put every row, in its new shape and in its present order.
func (t *table) RewriteInserter(ctx *sql.Context, before, schema sql.PrimaryKeySchema, was, now *sql.Column, key []sql.IndexColumn) (sql.RowInserter, error) {
	tx, err := t.writer(ctx)
	if err == nil {
		err = checkWholeKey(key)
	}
	if err == nil && len(before.PkOrdinals) > 0 && len(schema.PkOrdinals) == 0 && was == nil {
		err = sql.ValidatePrimaryKeyDrop(ctx, t, before)
	}
	if err != nil {
		return nil, err
	}
	old := t.def()
	if old.keyless() && was != nil && now == nil {
		schema.PkOrdinals = nil // the engine goes by the key that the table had when the statement began
	}
	next := old.draft()
	err = next.setColumns(schema, func(name string) change.ColumnID {
		if was != nil && now != nil && strings.EqualFold(name, now.Name) {
			name = was.Name
		}
		if i := old.columnNamed(name); i >= 0 {
			return old.Columns[i].ID
		}
		return 0
	})
	if err != nil {
		return nil, err
	}
	next.pruneIndexes()
	if err := next.complete(); err != nil {
		return nil, err
	}
	if err := tx.db.protection(old.ID).allow(old, next); err != nil {
		return nil, err
	}
	if err := tx.defs.checkStillReferable(old, next); err != nil {
		return nil, err
	}
	count, err := tx.countersOf(tx.db.keys, old.ID)
	if err != nil {
		return nil, err
	}
	r := tx.newRewriter(old, next)
	r.table = t
	statement := t.schema.statement
	statement.stages = append(statement.stages, r.stage)
	if old.automatic >= 0 && next.automatic >= 0 {
		r.stage.count.LastAuto = count.LastAuto
	}
	if was != nil && now != nil {
		t.rewritten = true
		err = r.modify(ctx, tx, next.columnNamed(now.Name))
	}
	return r, err
}
