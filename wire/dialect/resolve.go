package dialect

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/vt/sqlparser"

	"millrace/engine/change"
)

// resolver qualifies every table of a statement with its Place.
type resolver struct {
	*Translation
	names Names
	// roles has the tables in FROM that are not just read.
	roles map[*sqlparser.AliasedTableExpr]Role
	// common has the names given in WITH, in lower case.
	common []string
}

// name reads a qualifier, which to MySQL is a database unless the current one has such a schema.
func (r resolver) name(qualifier, object string) (Name, error) {
	parts := strings.Split(strings.TrimPrefix(qualifier, "@"), SchemaSeparator)
	switch {
	case len(parts) > 2:
		return Name{}, change.NotSupported.Errorf("the name %.128s has more than three parts", object).Hintf("Write database.schema.name at most.")
	case len(parts) == 2:
		return Name{parts[0], parts[1], object}, nil
	case qualifier != "" && r.Dialect == MySQL && !r.names.IsSchema(parts[0]):
		return Name{Database: parts[0], Object: object}, nil
	}
	return Name{Schema: parts[0], Object: object}, nil
}

func (r resolver) place(qualifier, object string, role Role) (string, error) {
	if schema := strings.ToLower(qualifier[strings.LastIndexAny(qualifier, "@"+SchemaSeparator)+1:]); schema == "pg_catalog" || schema == sql.InformationSchemaDatabaseName {
		switch {
		case schema == "pg_catalog":
			return "", change.NotSupported.Errorf("%s is not supported in the %s dialect", schema, r.Dialect).
				Hintf("Query information_schema, or SET dialect = 'postgres'.")
		case role == Written || role == Defined:
			return "", ReadOnlySchema(schema)
		case r.Dialect == MySQL:
			return schema, nil
		}
	}
	name, err := r.name(qualifier, object)
	if err != nil {
		return "", err
	}
	return r.names.Place(name, role)
}

func (r resolver) table(t *sqlparser.TableName, role Role) error {
	if t.Name.IsEmpty() {
		return nil
	}
	place, err := r.place(t.DbQualifier.String(), t.Name.String(), role)
	t.DbQualifier = sqlparser.NewTableIdent(place)
	if err == nil && role == Defined {
		if r.Place = cmp.Or(r.Place, place); r.Place != place {
			return change.NotSupported.Errorf("one statement cannot define objects in two schemas").
				Hintf("Write a statement for each. A table cannot be moved to another schema.")
		}
	}
	return err
}

func (r resolver) tables(names []sqlparser.TableName, role Role) (err error) {
	for i := range names {
		err = cmp.Or(err, r.table(&names[i], role))
	}
	return err
}

// resolve qualifies the names in tree.
func (t *Translation) resolve(names Names) error {
	r := resolver{Translation: t, names: names, roles: map[*sqlparser.AliasedTableExpr]Role{}}
	err := walk(reflect.ValueOf(t.Tree), func(node sqlparser.SQLNode) error {
		if with, ok := node.(*sqlparser.With); ok {
			for _, table := range with.Ctes {
				r.common = append(r.common, strings.ToLower(table.As.String()))
			}
		}
		return nil
	}, nil)
	return cmp.Or(err, walk(reflect.ValueOf(t.Tree), r.visit, nil))
}

func (r resolver) visit(node sqlparser.SQLNode) error {
	switch n := node.(type) {
	case *sqlparser.AliasedTableExpr:
		return r.from(n)
	case *sqlparser.TableFuncExpr:
		return r.tableFunction(n)
	case *sqlparser.ColName:
		return r.qualifier(&n.Qualifier)
	case *sqlparser.StarExpr:
		return r.qualifier(&n.TableName)
	case *sqlparser.Select:
		return spreadStars(n)
	case *sqlparser.Insert:
		return r.insert(n)
	case *sqlparser.Update:
		r.target(n.TableExprs)
	case *sqlparser.Delete:
		r.target(n.TableExprs)
		for i := range n.Targets {
			n.Targets[i].DbQualifier = sqlparser.TableIdent{}
		}
	case *sqlparser.AlterTable:
		return r.table(&n.Table, Defined)
	case *sqlparser.DDL:
		return r.definition(n)
	case *sqlparser.Show:
		return r.show(n)
	}
	return nil
}

// qualifier resolves the schema in schema.table.column.
func (r resolver) qualifier(t *sqlparser.TableName) error {
	parts := t.Name.String()
	if i := strings.LastIndex(parts, SchemaSeparator); i > 0 && parts[0] == '@' {
		t.DbQualifier, t.Name = sqlparser.NewTableIdent(parts[:i]), sqlparser.NewTableIdent(parts[i+1:])
	}
	if t.DbQualifier.IsEmpty() {
		return nil
	}
	return r.table(t, Mentioned)
}

func (r resolver) from(n *sqlparser.AliasedTableExpr) error {
	t, ok := n.Expr.(sqlparser.TableName)
	if !ok {
		return nil
	}
	role, name := r.roles[n], strings.ToLower(t.Name.String())
	if r.locks() {
		role = Joined
	}
	if t.DbQualifier.IsEmpty() && role != Written && (slices.Contains(r.common, name) || name == "dual") {
		if r.Reads() && !r.locks() {
			return nil
		}
		// Outside its WITH the name is a table's, which a write must not reach unchecked.
		_, err := r.names.Place(Name{Object: name}, role)
		return err
	}
	err := r.table(&t, role)
	n.Expr = t
	return err
}

// target marks the tables that an UPDATE or DELETE may write.
func (r resolver) target(from sqlparser.TableExprs) {
	if only, ok := from[0].(*sqlparser.AliasedTableExpr); ok && len(from) == 1 {
		if r.roles[only] = Written; r.Returns() {
			r.roles[only] = Joined
		}
		return
	}
	tables, _ := joined(from)
	for _, table := range tables {
		if t, ok := table.(*sqlparser.AliasedTableExpr); ok {
			r.roles[t] = Joined
		}
	}
}

func (r resolver) insert(n *sqlparser.Insert) error {
	if r.Returns() {
		if _, err := r.place(n.Table.DbQualifier.String(), n.Table.Name.String(), Read); err != nil {
			return err
		}
	}
	if err := r.table(&n.Table, Written); err != nil {
		return err
	}
	if table := r.names.Table(n.Table.DbQualifier.String(), n.Table.Name.String()); table != nil && len(n.Columns) == 0 && r.Dialect == TSQL {
		n.Columns = impliedColumns(table.Schema(r.ctx), n.Rows)
	}
	return nil
}

func (r resolver) tableFunction(n *sqlparser.TableFuncExpr) (err error) {
	qualifier, function := CDCSchema, n.Name
	if i := strings.LastIndex(n.Name, SchemaSeparator); i >= 0 && strings.HasPrefix(n.Name, "@") {
		qualifier, function = n.Name[:i], n.Name[i+1:]
	}
	if !strings.HasPrefix(n.Name, "@") && !strings.HasPrefix(prefixOf(function), "fn_cdc_") {
		return change.NotSupported.Errorf("the table function %.128s is not supported", function).Hintf("The only ones are the change functions in the schema cdc.")
	}
	name, err := r.name(qualifier, function)
	if err != nil {
		return err
	}
	if n.Name, err = r.names.TableFunction(name); err != nil {
		return err
	}
	if n.Alias.IsEmpty() {
		n.Alias = sqlparser.NewTableIdent(function)
	}
	for i, arg := range n.Exprs {
		value, ok := arg.(*sqlparser.AliasedExpr)
		if !ok || namesColumn(value.Expr) { // the engine loses rows
			return change.NotSupported.Errorf("a column as an argument of %.128s is not supported", function).
				Hintf("Pass a constant, a variable, a function's result or a subquery.")
		}
		if i < 2 {
			value.Expr = call(lsnFunction, value.Expr)
		}
	}
	return nil
}

// namesColumn reports whether expr has a column outside its subqueries.
func namesColumn(expr sqlparser.Expr) (found bool) {
	_ = sqlparser.Walk(func(node sqlparser.SQLNode) (bool, error) {
		if column, ok := node.(*sqlparser.ColName); ok && column != nil && !strings.HasPrefix(column.Name.String(), "@") {
			found = true
		}
		_, subquery := node.(*sqlparser.Subquery)
		return !subquery, nil
	}, expr)
	return found
}

func (r resolver) show(n *sqlparser.Show) (err error) {
	schema := &n.Database
	if n.ShowTablesOpt != nil && n.ShowTablesOpt.DbName != "" {
		schema = &n.ShowTablesOpt.DbName
	}
	if *schema != "" {
		if *schema, err = r.place(*schema, "", Listed); err != nil || n.Table.Name.IsEmpty() {
			return err
		}
		n.Table.DbQualifier = sqlparser.NewTableIdent(*schema)
		return nil
	}
	return r.table(&n.Table, Listed)
}
