package conform

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/types"

	"millrace/engine/value"
)

// preparer is nil unless the values for a column of this type cannot be left to the engine to convert.
func (b binder) preparer(column sql.Type) func(sql.Expression) sql.Expression {
	switch {
	case types.IsJSON(column):
		return b.document
	case isShape(column):
		return b.shape
	}
	return nil
}

func (b binder) prepareInserted(n *plan.InsertInto) {
	b.prepareAssigned(n.OnDupExprs)
	schema, selected := n.Destination.Schema(b.ctx), n.Source.Schema(b.ctx)
	preparer := func(name string) func(sql.Expression) sql.Expression {
		if at := schema.IndexOfColName(name); at >= 0 {
			return b.preparer(schema[at].Type)
		}
		return nil
	}
	if len(selected) != len(n.ColumnNames) || !slices.ContainsFunc(n.ColumnNames, func(name string) bool { return preparer(name) != nil }) {
		return
	}
	var rows [][]sql.Expression
	if values, listed := n.Source.(*plan.Values); listed {
		rows = values.ExpressionTuples
	} else {
		project := plan.NewProject(b.ctx, expression.SchemaToGetFields(selected, sql.ColSet{}), n.Source)
		n.Source, rows = project, [][]sql.Expression{project.Projections}
	}
	for _, row := range rows {
		for i, name := range n.ColumnNames {
			if prepare := preparer(name); prepare != nil {
				row[i] = prepare(row[i])
			}
		}
	}
}

func (b binder) prepareAssigned(sets *plan.UpdateExprs) {
	for _, set := range sets.AllExpressions() {
		if field, ok := set.(*expression.SetField); ok {
			if prepare := b.preparer(field.LeftChild.Type(b.ctx)); prepare != nil {
				field.RightChild = prepare(field.RightChild)
			}
		}
	}
}

// document reads JSON text. The engine would take floats for its numbers, and so round a long one.
func (b binder) document(e sql.Expression) sql.Expression {
	if placeholder, ok := e.(*expression.BindVar); ok {
		placeholder.Typ = types.LongText
	} else if _, isDefault := e.(*expression.Wrapper); isDefault || b.class(e) != textClass {
		return e
	}
	return &scalar{name: "json", typ: types.JSON, args: []sql.Expression{e}, apply: func(args []cell) (cell, error) {
		if text, ok := args[0].(string); ok {
			return value.ParseJSON([]byte(text))
		}
		return args[0], nil
	}}
}
