package dialect

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/types"

	"millrace/engine/value"
)

// The engine reads the text that is stored in a JSON column with floats for its numbers, and so
// would round a long one. It is handed the document instead.

func (b binder) insertExactJSON(n *plan.InsertInto) {
	b.setExactJSON(n.OnDupExprs)
	schema, selected := n.Destination.Schema(b.ctx), n.Source.Schema(b.ctx)
	isJSON := func(name string) bool {
		at := schema.IndexOfColName(name)
		return at >= 0 && types.IsJSON(schema[at].Type)
	}
	if len(selected) != len(n.ColumnNames) || !slices.ContainsFunc(n.ColumnNames, isJSON) {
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
			if isJSON(name) {
				row[i] = b.document(row[i])
			}
		}
	}
}

func (b binder) setExactJSON(sets *plan.UpdateExprs) {
	for _, set := range sets.AllExpressions() {
		if field, ok := set.(*expression.SetField); ok && types.IsJSON(field.LeftChild.Type(b.ctx)) {
			field.RightChild = b.document(field.RightChild)
		}
	}
}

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
