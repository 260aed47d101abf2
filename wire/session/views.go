package session

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/engine/change"
	"millrace/procs"
)

// sysSchema is the registry's views, as seen from one database.
type sysSchema struct {
	registry *procs.Registry
	name     string
	caller   procs.Caller
}

func (s sysSchema) Name() string { return s.name }

func (s sysSchema) GetTableNames(*sql.Context) ([]string, error) {
	var names []string
	for _, view := range s.registry.Views() {
		names = append(names, view.Name)
	}
	return names, nil
}

func (s sysSchema) GetTableInsensitive(_ *sql.Context, name string) (sql.Table, bool, error) {
	for _, view := range s.registry.Views() {
		if strings.EqualFold(view.Name, name) {
			return &viewTable{in: s, view: view}, true, nil
		}
	}
	return nil, false, nil
}

// viewTable is one mention of a view in one query. It reads the view once, though a join
// may scan it for every row, so that its rows do not change under the query.
type viewTable struct {
	in   sysSchema
	view procs.View
	rows []sql.Row
	read bool
}

func (t *viewTable) Name() string               { return t.view.Name }
func (t *viewTable) String() string             { return t.view.Name }
func (t *viewTable) Collation() sql.CollationID { return sql.Collation_Default }

func (t *viewTable) Schema(*sql.Context) sql.Schema {
	schema := t.view.Schema.Copy()
	for _, column := range schema {
		column.Source, column.DatabaseSource = t.view.Name, t.in.name
	}
	return schema
}

func (t *viewTable) Partitions(*sql.Context) (sql.PartitionIter, error) {
	return sql.PartitionsToPartitionIter(wholeTable{}), nil
}

func (t *viewTable) PartitionRows(ctx *sql.Context, _ sql.Partition) (sql.RowIter, error) {
	if !t.read {
		rows, err := t.in.registry.Read(ctx, t.in.caller, t.view)
		if err != nil {
			return nil, change.Explain(err)
		}
		t.rows, t.read = rows, true
	}
	return sql.RowsToRowIter(t.rows...), nil
}

type wholeTable struct{}

func (wholeTable) Key() []byte { return nil }
