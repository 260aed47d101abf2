package sqlengine

import (
	"github.com/dolthub/go-mysql-server/sql"
)

// MakeTable returns a table whose rows are worked out each time that it is read.
func MakeTable(name string, schema sql.Schema, rows func() (sql.RowIter, error)) sql.Table {
	return &madeTable{name, schema, rows}
}

type madeTable struct {
	name   string
	schema sql.Schema
	rows   func() (sql.RowIter, error)
}

func (t *madeTable) Name() string                   { return t.name }
func (t *madeTable) String() string                 { return t.name }
func (t *madeTable) Key() []byte                    { return nil }
func (t *madeTable) Schema(*sql.Context) sql.Schema { return t.schema }
func (t *madeTable) Collation() sql.CollationID     { return sql.Collation_Default }

func (t *madeTable) Partitions(*sql.Context) (sql.PartitionIter, error) {
	return sql.PartitionsToPartitionIter(t), nil
}

func (t *madeTable) PartitionRows(*sql.Context, sql.Partition) (sql.RowIter, error) { return t.rows() }

// MapRows passes each row through a function.
func MapRows(rows sql.RowIter, apply func(sql.Row) (sql.Row, error)) sql.RowIter {
	return mappedRows{rows, apply}
}

type mappedRows struct {
	sql.RowIter
	apply func(sql.Row) (sql.Row, error)
}

func (r mappedRows) Next(ctx *sql.Context) (sql.Row, error) {
	row, err := r.RowIter.Next(ctx)
	if err != nil {
		return nil, err
	}
	return r.apply(row)
}
