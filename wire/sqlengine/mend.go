package sqlengine

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/hash"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/types"

	"millrace/wire/dialect"
	"millrace/wire/dialect/conform"
)

// mender is offered each node of a plan before the engine runs it, and takes those that it would get wrong.
type mender struct {
	engine   sql.NodeExecBuilder
	provider sql.DatabaseProvider
}

// Build returns no rows and no error to leave the node to the engine.
func (m mender) Build(ctx *sql.Context, node sql.Node, outer sql.Row) (sql.RowIter, error) {
	switch n := node.(type) {
	case *plan.Distinct:
		return m.collated(ctx, n, outer)
	case *plan.SetOp:
		if n.Distinct || n.SetOpType != plan.UnionType {
			return m.collated(ctx, n, outer)
		}
	case *plan.Window:
		return m.stoppable(ctx, n, outer)
	case *plan.ShowColumns:
		return m.describe(ctx, n, outer)
	case *plan.ResolvedTable:
		if n.Name() == "views" && n.Database().Name() == sql.InformationSchemaDatabaseName {
			return m.listViews(ctx)
		}
	}
	return nil, nil
}

// collated runs a node that tells rows apart by their bytes, on rows that are spelled alike if their collations make them equal.
func (m mender) collated(ctx *sql.Context, node sql.Node, outer sql.Row) (sql.RowIter, error) {
	children, schema := slices.Clone(node.Children()), node.Schema(ctx).Copy()
	for i, own := range conform.OwnTypes(ctx, children[0]) {
		if i < len(schema) && types.IsTextOnly(own) {
			schema[i].Type = own
		}
	}
	trims := ctx.Session.(Session).Planning() == dialect.TSQL
	inexact := func(c *sql.Column) bool {
		return types.IsTextOnly(c.Type) && (trims || c.Type.(sql.StringType).Collation() != sql.Collation_utf8mb4_0900_bin)
	}
	if _, done := children[0].(respelled); done || !slices.ContainsFunc(schema, inexact) {
		return nil, nil
	}
	first := map[uint64]sql.Row{}
	for i, child := range children {
		children[i] = respelled{child, m.engine, func(row sql.Row) (sql.Row, error) {
			own := slices.Clone(row[max(len(row)-len(schema), 0):])
			for i, cell := range own {
				if text, ok := cell.(string); ok && trims {
					own[i] = strings.TrimRight(text, " ")
				}
			}
			key, err := hash.HashOf(ctx, schema, own)
			if first[key] == nil {
				first[key] = row.Copy()
			}
			return first[key].Copy(), err
		}}
	}
	node, err := node.WithChildren(ctx, children...)
	if err != nil {
		return nil, err
	}
	return m.engine.Build(ctx, node, outer)
}

// respelled is a node whose rows pass through a function.
type respelled struct {
	sql.Node
	engine  sql.NodeExecBuilder
	respell func(sql.Row) (sql.Row, error)
}

func (r respelled) RowIter(ctx *sql.Context, outer sql.Row) (sql.RowIter, error) {
	rows, err := r.engine.Build(ctx, r.Node, outer)
	return MapRows(rows, r.respell), err
}

// stoppable runs a window's functions so that they can be cancelled. Some go over the whole frame again for each row.
func (m mender) stoppable(ctx *sql.Context, window *plan.Window, outer sql.Row) (sql.RowIter, error) {
	exprs, changed := slices.Clone(window.SelectExprs), false
	for i, e := range exprs {
		if alias, ok := e.(*expression.Alias); ok {
			e = alias.Child
		}
		switch call := e.(type) {
		case stoppableCall:
		case sql.WindowAdaptableExpression:
			exprs[i], changed = stoppableCall{call}, true
		}
	}
	if !changed {
		return nil, nil
	}
	return m.engine.Build(ctx, plan.NewWindow(exprs, window.Child), outer)
}

type stoppableCall struct{ sql.WindowAdaptableExpression }

func (c stoppableCall) NewWindowFunction(ctx *sql.Context) (sql.WindowFunction, error) {
	f, err := c.WindowAdaptableExpression.NewWindowFunction(ctx)
	return stoppableFunction{f}, err
}

type stoppableFunction struct{ sql.WindowFunction }

func (f stoppableFunction) Compute(ctx *sql.Context, frame sql.WindowInterval, rows sql.WindowBuffer) (any, error) {
	value, err := f.WindowFunction.Compute(ctx, frame, rows)
	return value, cmp.Or(err, ctx.Err())
}

// describe moves a column's collation out of its type, to where SHOW FULL COLUMNS has it.
func (m mender) describe(ctx *sql.Context, show *plan.ShowColumns, outer sql.Row) (sql.RowIter, error) {
	if ctx.Value(describing{}) != nil {
		return nil, nil
	}
	rows, err := m.engine.Build(ctx.WithContext(context.WithValue(ctx.Context, describing{}, true)), show, outer)
	return MapRows(rows, func(row sql.Row) (sql.Row, error) {
		schema := show.TargetSchema()
		if typ := schema[schema.IndexOfColName(row[0].(string))].Type; types.IsTextOnly(typ) {
			text := typ.(sql.TypeWithCollation)
			if row[1] = text.StringWithTableCollation(text.Collation()); show.Full {
				row[2] = text.Collation().Name()
			}
		}
		return row, nil
	}), err
}

type describing struct{}

// listViews is information_schema.views, which the engine shows only to accounts of its own.
func (m mender) listViews(ctx *sql.Context) (sql.RowIter, error) {
	var rows []sql.Row
	for _, schema := range m.provider.AllDatabases(ctx) {
		in, ok := schema.(sql.ViewDatabase)
		if !ok {
			continue
		}
		views, err := in.AllViews(ctx)
		if err != nil {
			return nil, err
		}
		for _, view := range views {
			query, _ := dialect.ReadView(view.TextDefinition)
			rows = append(rows, sql.Row{"def", schema.Name(), view.Name, query.Text, "NONE", "NO", "dbo@%", "INVOKER", "utf8mb4", sql.Collation_Default.Name()})
		}
	}
	return sql.RowsToRowIter(rows...), nil
}
