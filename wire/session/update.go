package session

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/types"
)

// The engine skips an UPDATE whose new row equals the old by its columns' collations, and so would
// lose a change from 'ann' to 'Ann'. It is shown the table with collations that tell all text apart.

// exactUpdate returns an analyzed plan that writes such changes too.
func exactUpdate(node sql.Node, builder sql.NodeExecBuilder) sql.Node {
	update, ok := node.(*plan.Update)
	if !ok {
		return node
	}
	table, err := plan.GetUpdatable(update.Child)
	if err != nil {
		return node // running it raises that
	}
	exact := *update
	exact.Child = exactRows{table, update.Child, builder}
	return &exact
}

// exactRows is the old and new rows of an UPDATE, standing in for their table.
type exactRows struct {
	sql.UpdatableTable
	rows    sql.Node
	builder sql.NodeExecBuilder
}

func (exactRows) Resolved() bool       { return true }
func (exactRows) IsReadOnly() bool     { return false }
func (exactRows) Children() []sql.Node { return nil }

func (e exactRows) WithChildren(*sql.Context, ...sql.Node) (sql.Node, error) { return e, nil }

func (e exactRows) RowIter(ctx *sql.Context, outer sql.Row) (sql.RowIter, error) {
	return e.builder.Build(ctx, e.rows, outer)
}

func (e exactRows) Schema(ctx *sql.Context) sql.Schema {
	schema := e.UpdatableTable.Schema(ctx).Copy()
	for _, column := range schema {
		if types.IsTextOnly(column.Type) {
			column.Type = types.CreateLongText(sql.Collation_utf8mb4_0900_bin)
		}
	}
	return schema
}
