package embedded

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
)

// table is one table, as one statement's SQL engine sees it.
type table struct {
	schema schema
	// known is the last definition seen, and columns the engine's form of it.
	known   *tableDef
	columns sql.Schema
	// rewritten is set when the engine's next scan would only be to rewrite rows that are staged already.
	rewritten bool
	// rules and compiled are made when they are first needed.
	rules    *layout
	compiled map[*sql.ColumnDefaultValue]sql.Expression
}

var _ interface {
	sql.PrimaryKeyTable
	sql.CommentedTable
	sql.StatisticsTable
	sql.InsertableTable
	sql.DeletableTable
	sql.ReplaceableTable
	sql.AutoIncrementTable
	sql.RewritableTable
	sql.PrimaryKeyAlterableTable
	sql.CommentAlterableTable
	sql.CollationAlterableTable
	sql.IndexBuildingTable
	sql.ForeignKeyTable
	sql.CheckTable
	sql.CheckAlterableTable
} = (*table)(nil)

// def follows the statement's own DDL.
func (t *table) def() *tableDef {
	if r := t.schema.statement.readings[t.schema.db]; r != nil {
		if def := r.defs.tables[t.known.ID]; def != nil && def != t.known {
			t.known, t.columns = def, nil
		}
	}
	return t.known
}

func (t *table) Name() string               { return t.def().Name.Name }
func (t *table) String() string             { return t.Name() }
func (t *table) Comment() string            { return t.def().Comment }
func (t *table) Collation() sql.CollationID { return t.def().collation() }

func (t *table) Schema(*sql.Context) sql.Schema {
	if def := t.def(); t.columns == nil {
		t.columns = def.engineSchema(t.schema.Name())
	}
	return t.columns
}

func (t *table) PrimaryKeySchema(ctx *sql.Context) sql.PrimaryKeySchema {
	return sql.NewPrimaryKeySchema(t.Schema(ctx), slices.Clone(t.def().Primary.columns)...)
}

// counters returns the table's as the statement has left them so far.
func (t *table) counters() (counters, error) {
	d, statement := t.schema.db, t.schema.statement
	if session := statement.session; session.writing == statement && session.tx.db == d {
		return session.tx.countersOf(d.keys, t.known.ID)
	}
	r, err := statement.reading(d)
	if err != nil {
		return counters{}, err
	}
	return r.countersOf(d.keys, t.known.ID)
}

// RowCount is exact, but is not called so: the engine would answer COUNT(*) while it plans,
// before a statement that writes has moved on to the latest commit.
func (t *table) RowCount(*sql.Context) (count uint64, exact bool, err error) {
	c, err := t.counters()
	return uint64(c.Rows), false, err
}

func (t *table) DataLength(ctx *sql.Context) (uint64, error) {
	const typicalValue = 8
	count, _, err := t.RowCount(ctx)
	return count * typicalValue * uint64(len(t.def().Columns)), err
}

// partition is all that one scan reads: the whole table, or what a lookup asks for.
type partition struct{ lookup sql.IndexLookup }

func (partition) Key() []byte { return nil }

func (t *table) Partitions(*sql.Context) (sql.PartitionIter, error) {
	if t.rewritten {
		t.rewritten = false
		return sql.PartitionsToPartitionIter(), nil
	}
	return sql.PartitionsToPartitionIter(partition{}), nil
}

func (t *table) PartitionRows(ctx *sql.Context, p sql.Partition) (sql.RowIter, error) {
	r, err := t.schema.statement.reading(t.schema.db)
	if err != nil {
		return nil, err
	}
	r.read = true
	return t.scan(ctx, r.View, p.(partition).lookup)
}

// truncatable is offered only to TRUNCATE. The engine would use it for an unfiltered DELETE too,
// whose rows have to be logged.
type truncatable struct{ *table }

func (t truncatable) Truncate(ctx *sql.Context) (removed int, err error) {
	err = t.schema.define(ctx, func(tx *txn) error {
		def := t.def()
		if err := tx.db.protection(def.ID).allowTruncate(def); err != nil {
			return err
		}
		if child, key := tx.defs.referrerElsewhere(ctx, def); child != nil {
			return sql.ErrTruncateReferencedFromForeignKey.New(def.Name, key, child.Name)
		}
		count, err := tx.countersOf(tx.db.keys, def.ID)
		if removed = int(count.Rows); err != nil {
			return err
		}
		return tx.truncate(def)
	})
	return removed, err
}
