package sqlengine

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/types"
)

// The engine skips an UPDATE whose new row equals the old by its columns' collations, and so would
// lose a change from 'ann' to 'Ann'. It is shown the table with collations that tell all text apart.

// ExactUpdate returns an analyzed plan that writes such changes too.
func ExactUpdate(ctx *sql.Context, node sql.Node, builder sql.NodeExecBuilder) sql.Node {
	update, ok := node.(*plan.Update)
	if !ok {
		return node
	}
	exact := *update
	if join, ok := update.Child.(*plan.UpdateJoin); ok {
		exact.Child = exactJoin(ctx, join)
		return &exact
	}
	table, err := plan.GetUpdatable(update.Child)
	if err != nil {
		return node // running it raises that
	}
	exact.Child = exactRows{table, update.Child, builder}
	return &exact
}

// exactJoin puts a projection over the join, whose own columns the engine compares by.
func exactJoin(ctx *sql.Context, join *plan.UpdateJoin) sql.Node {
	source := *join.Child.(*plan.UpdateSource)
	var columns []sql.Expression
	for i, c := range exactSchema(source.Child.Schema(ctx)) {
		columns = append(columns, expression.NewGetFieldWithTable(i, 0, c.Type, c.DatabaseSource, c.Source, c.Name, c.Nullable))
	}
	source.Child = plan.NewProject(ctx, columns, source.Child)
	return plan.NewUpdateJoin(join.UpdateTargets, &source)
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
	return exactSchema(e.UpdatableTable.Schema(ctx))
}

func exactSchema(schema sql.Schema) sql.Schema {
	schema = schema.Copy()
	for _, column := range schema {
		if types.IsTextOnly(column.Type) {
			column.Type = types.CreateLongText(sql.Collation_utf8mb4_0900_bin)
		}
	}
	return schema
}
