package conform

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"millrace/engine/change"
	"millrace/engine/value"
	"millrace/wire/dialect"
)

// conformAlter gives the clauses of an ALTER TABLE their dialect's effect on columns.
func conformAlter(ctx *sql.Context, t *dialect.Translation, root sql.Node) (sql.Node, error) {
	clauses := []sql.Node{root}
	if block, ok := root.(*plan.Block); ok {
		clauses = block.Children()
	}
	var conformed, defaults []sql.Node
	for _, clause := range clauses {
		switch n := clause.(type) {
		case *plan.DropColumn:
			conformed = append(conformed, leaveKey{alterStep{n.Table.(*plan.ResolvedTable)}, n.Column, t.Dialect})
		case *plan.ModifyColumn:
			if err := keep(n, t.Kept); err != nil {
				return nil, err
			}
		case *plan.AddColumn:
			column, table := n.Column(), n.Table.(*plan.ResolvedTable)
			if t.Dialect != dialect.MySQL && !column.Nullable && column.Default == nil && !column.AutoIncrement {
				if err := checkEmpty(ctx, table, column.Name); err != nil {
					return nil, err
				}
			}
			if column.Nullable && column.Default != nil && t.Kept[strings.ToLower(column.Name)].Nulls {
				defaults = append(defaults, laterDefault{alterStep{table}, column.Copy()})
				column.Default = nil
			}
		}
		conformed = append(conformed, clause)
	}
	if conformed = append(conformed, defaults...); len(conformed) > len(clauses) {
		return plan.NewBlock(conformed), nil
	}
	return root, nil
}

// checkEmpty refuses a new column for which rows would have no value. The engine would make up a zero.
func checkEmpty(ctx *sql.Context, table sql.Table, column string) error {
	return eachRow(ctx, table, func(*sql.Context, sql.Row) error {
		return change.Code{Number: 4901, SQLState: "23502"}.Errorf("the column %s is NOT NULL, and the rows of %s would have no value for it", column, table.Name()).
			Hintf("Give it a DEFAULT, or let it be NULL.")
	})
}

// keep gives a restated column what ALTER COLUMN leaves as it was.
func keep(n *plan.ModifyColumn, restated map[string]dialect.Kept) error {
	kept, ok := restated[strings.ToLower(n.Column())]
	at := n.TargetSchema().IndexOfColName(n.Column())
	if !ok || at < 0 {
		return nil
	}
	column, stated := n.NewColumn(), *n.NewColumn()
	*column = *n.TargetSchema()[at]
	if !kept.Type {
		if column.Type = stated.Type; value.Declared(column.Extra) != "" {
			column.Extra = ""
		}
	}
	if !kept.Nullability && !column.PrimaryKey {
		column.Nullable = stated.Nullable
	}
	if column.Default != nil {
		column.Default = new(*column.Default)
		column.Default.OutType, column.Default.ReturnNil = column.Type, column.Nullable
	}
	return nil
}

// declare notes, on each column that a step defines, the type that it stands for.
func declare(root sql.Node, declared map[string]string) {
	var columns sql.Schema
	switch n := root.(type) {
	case *plan.Block:
		for _, clause := range n.Children() {
			declare(clause, declared)
		}
	case *plan.CreateTable:
		columns = n.PkSchema().Schema
	case *plan.AddColumn:
		columns = sql.Schema{n.Column()}
	case *plan.ModifyColumn:
		columns = sql.Schema{n.NewColumn()}
	}
	for _, column := range columns {
		if typ, ok := declared[strings.ToLower(column.Name)]; ok {
			column.Extra = value.Declare(typ)
		}
	}
}
