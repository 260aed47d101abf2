package conform

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/types"

	"millrace/engine/change"
	"millrace/wire/dialect"
)

// alterStep is a clause of our own among the engine's.
type alterStep struct{ table *plan.ResolvedTable }

func (s alterStep) String() string               { return "alter " + s.table.Name() }
func (alterStep) Resolved() bool                 { return true }
func (alterStep) IsReadOnly() bool               { return false }
func (alterStep) Children() []sql.Node           { return nil }
func (alterStep) Schema(*sql.Context) sql.Schema { return types.OkResultSchema }

// run gives work the table as the clauses before have left it.
func (s alterStep) run(ctx *sql.Context, work func(sql.RewritableTable) error) (sql.RowIter, error) {
	table, _, err := s.table.Database().GetTableInsensitive(ctx, s.table.Name())
	if rewritable, ok := table.(sql.RewritableTable); ok {
		err = work(rewritable)
	}
	return sql.RowsToRowIter(sql.Row{types.NewOkResult(0)}), err
}

// laterDefault gives a column its default once it has been added. The engine's own clause would not find the column.
type laterDefault struct {
	alterStep
	column *sql.Column
}

func (d laterDefault) WithChildren(*sql.Context, ...sql.Node) (sql.Node, error) { return d, nil }

func (d laterDefault) RowIter(ctx *sql.Context, _ sql.Row) (sql.RowIter, error) {
	return d.run(ctx, func(table sql.RewritableTable) error { return table.ModifyColumn(ctx, d.column.Name, d.column, nil) })
}

// leaveKey takes a column out of its keys and indexes. The engine cannot drop one that is in the primary key.
// MySQL keeps the rest of each, PostgreSQL drops them whole, and SQL Server refuses.
type leaveKey struct {
	alterStep
	column  string
	dialect dialect.Dialect
}

func (k leaveKey) WithChildren(*sql.Context, ...sql.Node) (sql.Node, error) { return k, nil }

func (k leaveKey) RowIter(ctx *sql.Context, _ sql.Row) (sql.RowIter, error) {
	return k.run(ctx, func(table sql.RewritableTable) error {
		before := sql.SchemaToPrimaryKeySchema(ctx, table, table.Schema(ctx))
		place := slices.Index(before.PkOrdinals, before.IndexOfColName(k.column))
		if err := k.leaveIndexes(ctx, table); err != nil || place < 0 {
			return err
		}
		before.Schema = before.Copy()
		before.Schema[before.PkOrdinals[place]].AutoIncrement = false
		after := sql.PrimaryKeySchema{Schema: before.Schema}
		if k.dialect == dialect.MySQL {
			after.PkOrdinals = slices.Delete(slices.Clone(before.PkOrdinals), place, place+1)
		}
		rewriter, err := table.RewriteInserter(ctx, before, after, nil, nil, nil)
		if err != nil {
			return err
		}
		if k.dialect == dialect.TSQL {
			err = dependsOnColumn.Errorf("the primary key of %s depends on column %s", table.Name(), k.column).
				Hintf("Drop the key first, with ALTER TABLE … DROP PRIMARY KEY.")
		} else {
			err = eachRow(ctx, table, rewriter.Insert)
		}
		if err != nil {
			return cmp.Or(rewriter.DiscardChanges(ctx, err), err)
		}
		return rewriter.Close(ctx)
	})
}

var dependsOnColumn = change.Code{Number: 5074, SQLState: "2BP01"}

func (k leaveKey) leaveIndexes(ctx *sql.Context, table sql.Table) error {
	indexes, err := table.(sql.IndexAddressable).GetIndexes(ctx)
	for _, index := range indexes {
		has := slices.ContainsFunc(index.Expressions(), func(e string) bool { return strings.EqualFold(e, table.Name()+"."+k.column) })
		if !has || err != nil || k.dialect == dialect.MySQL || index.ID() == "PRIMARY" {
			continue
		}
		// Dropping it first lets what guards an index refuse in its own words.
		if err = table.(sql.IndexAlterableTable).DropIndex(ctx, index.ID()); err == nil && k.dialect == dialect.TSQL {
			err = dependsOnColumn.Errorf("the index %s depends on column %s", index.ID(), k.column).Hintf("Drop the index first.")
		}
	}
	return err
}

func eachRow(ctx *sql.Context, from sql.Table, visit func(*sql.Context, sql.Row) error) error {
	partitions, err := from.Partitions(ctx)
	if err != nil {
		return err
	}
	rows := sql.NewTableRowIter(ctx, from, partitions)
	defer rows.Close(ctx)
	for err == nil {
		var row sql.Row
		if row, err = rows.Next(ctx); errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			err = visit(ctx, row)
		}
	}
	return err
}
