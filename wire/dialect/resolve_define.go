package dialect

import (
	"cmp"
	"reflect"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/vt/sqlparser"

	"millrace/engine/change"
)

// definition resolves the objects that a CREATE, DROP or one clause of an ALTER names, and fills in
// what the dialect leaves unsaid and the engine wants.
func (r resolver) definition(n *sqlparser.DDL) error {
	if r.stored { // a view being read, whose own name may have changed
		n.ViewSpec.ViewName.DbQualifier = sqlparser.TableIdent{}
		return nil
	}
	if r.Dialect != MySQL && len(n.ToTables) == 1 { // the new name is in the old one's schema
		n.ToTables[0].DbQualifier = n.FromTables[0].DbQualifier
	}
	err := cmp.Or(r.table(&n.Table, Defined), r.tables(n.FromTables, Defined), r.tables(n.ToTables, Defined), r.tables(n.FromViews, Defined))
	if n.Table.Name.String() == Unnamed {
		n.Table = sqlparser.TableName{}
	}
	if n.Action == sqlparser.DropStr {
		err = cmp.Or(err, r.checkNotViews(n.FromTables...))
	}
	if n.Action != sqlparser.CreateStr && n.Action != sqlparser.RenameStr {
		err = cmp.Or(err, r.checkNotViews(n.Table))
	}
	if n.ViewSpec != nil {
		err = cmp.Or(err, r.table(&n.ViewSpec.ViewName, Defined))
	}
	if index := n.IndexSpec; index != nil && index.Type == "" && r.Dialect != MySQL && err == nil {
		r.addPrefixes(n.Table, index.Fields)
	}
	if n.OptLike != nil {
		err = cmp.Or(err, r.tables(n.OptLike.LikeTables, Read))
	}
	if n.TableSpec == nil || err != nil {
		return err
	}
	return walk(reflect.ValueOf(n.TableSpec), func(node sqlparser.SQLNode) error {
		if key, ok := node.(*sqlparser.ForeignKeyDefinition); ok {
			return r.foreignKey(n, key)
		}
		return nil
	}, nil)
}

// checkNotViews keeps the engine from taking a view for the first table under it.
func (r resolver) checkNotViews(tables ...sqlparser.TableName) error {
	for _, t := range tables {
		if r.names.IsView(t.DbQualifier.String(), t.Name.String()) {
			return change.Code{Number: 4909, SQLState: "42809"}.Errorf("%.128s is a view, and not a table", t.Name.String()).
				Hintf("Name its table, or remove it with DROP VIEW.")
		}
	}
	return nil
}

// addPrefixes has an index hold only the start of a value of any length, as the engine requires. It still finds every row.
func (r resolver) addPrefixes(on sqlparser.TableName, fields []*sqlparser.IndexField) {
	table := r.names.Table(on.DbQualifier.String(), on.Name.String())
	if table == nil {
		return
	}
	schema := table.Schema(r.ctx)
	for _, field := range fields {
		if i := schema.IndexOfColName(field.Column.String()); i >= 0 && types.IsTextBlob(schema[i].Type) {
			field.Length = sqlparser.NewIntVal([]byte("255"))
		}
	}
}

func (r resolver) foreignKey(of *sqlparser.DDL, key *sqlparser.ForeignKeyDefinition) error {
	parent := &key.ReferencedTable
	if parent.Name.IsEmpty() {
		return nil // it is being dropped
	}
	if err := r.table(parent, Read); err != nil {
		return err
	}
	place := parent.DbQualifier.String()
	if DatabaseOf(place) != DatabaseOf(r.Place) {
		return change.NotSupported.Errorf("a foreign key cannot refer to another database").Hintf("Put both tables in one database.")
	}
	if key.ReferencedColumns[0].String() != Unnamed {
		return nil
	}
	key.ReferencedColumns = nil
	if table, ok := r.names.Table(place, parent.Name.String()).(sql.PrimaryKeyTable); ok {
		schema := table.PrimaryKeySchema(r.ctx)
		for _, i := range schema.PkOrdinals {
			key.ReferencedColumns = append(key.ReferencedColumns, sqlparser.NewColIdent(schema.Schema[i].Name))
		}
	} else if place == r.Place && strings.EqualFold(parent.Name.String(), of.Table.Name.String()) {
		for _, index := range of.TableSpec.Indexes {
			for i := 0; index.Info.Primary && i < len(index.Fields); i++ {
				key.ReferencedColumns = append(key.ReferencedColumns, index.Fields[i].Column)
			}
		}
	}
	if key.ReferencedColumns == nil {
		return change.Code{Number: 1767, SQLState: "42830"}.Errorf("the foreign key refers to %.128s, which does not exist or has no primary key", parent.Name.String()).
			Hintf("Create that table first, or name the columns that the key refers to.")
	}
	return nil
}
