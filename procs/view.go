package procs

import (
	"cmp"
	"context"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/engine/change"
)

// View is a table whose rows are worked out when it is read.
type View struct {
	// Name has no schema for a view in sys.
	Name string
	Doc  string
	// Schema has each column's doc as its Comment.
	Schema sql.Schema
	Needs  Permission
	rows   func(context.Context, Caller) ([]sql.Row, error)
}

// NewView declares a view that shows what list returns, a row for each element.
func NewView[R any](name, doc string, needs Permission, columns Columns[R], list func(context.Context, Caller) ([]R, error)) View {
	schema := columns.Schema()
	for _, column := range schema {
		column.Source = name
	}
	return View{Name: name, Doc: doc, Schema: schema, Needs: needs, rows: func(ctx context.Context, caller Caller) ([]sql.Row, error) {
		items, err := list(ctx, caller)
		return columns.Rows(items), err
	}}
}

// sortedBy puts a view's rows in an order that does not depend on their hidden ids.
func sortedBy[R any](rows []R, key func(R) string) []R {
	slices.SortStableFunc(rows, func(a, b R) int { return cmp.Compare(key(a), key(b)) })
	return rows
}

// viewTable is one mention of a view in one query. It reads the view once, though a join
// may scan it for every row, so that its rows do not change under the query.
type viewTable struct {
	tableInfo
	in   builtInSchema
	view View
	rows []sql.Row
	read bool
}

func (t *viewTable) Comment() string { return t.view.Doc }

func (t *viewTable) Partitions(*sql.Context) (sql.PartitionIter, error) {
	return sql.PartitionsToPartitionIter(everything), nil
}

func (t *viewTable) PartitionRows(ctx *sql.Context, _ sql.Partition) (sql.RowIter, error) {
	if !t.read {
		rows, err := t.in.registry.read(ctx, t.in.caller, t.view)
		if err != nil {
			return nil, change.Explain(err)
		}
		t.rows, t.read = rows, true
	}
	return sql.RowsToRowIter(slices.Clone(t.rows)...), nil
}
