package pgsql

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	pg "github.com/pganalyze/pg_query_go/v6"

	"millrace/engine/change"
	"millrace/wire/dialect"
)

// The SQL engine keeps the definitions, so each is put in its SQL, a step at a time. The steps commit together.

// definition does its work when its rows, of which it has none, are asked for.
func (s *scope) definition(root *pg.Node) *query {
	var work func()
	switch n := root.GetNode().(type) {
	case *pg.Node_CreateStmt:
		work = func() { s.createTable(n.CreateStmt) }
	case *pg.Node_AlterTableStmt:
		work = func() { s.alterTable(n.AlterTableStmt) }
	case *pg.Node_RenameStmt:
		work = func() { s.rename(n.RenameStmt) }
	case *pg.Node_IndexStmt:
		work = func() { s.createIndex(n.IndexStmt) }
	case *pg.Node_ViewStmt:
		work = func() { s.createView(n.ViewStmt) }
	case *pg.Node_DropStmt:
		work = func() { s.drop(n.DropStmt) }
	case *pg.Node_TruncateStmt:
		s.plan.Command, work = "TRUNCATE TABLE", func() { s.truncate(n.TruncateStmt) }
	default:
		fail(dialect.UnsupportedStatement(s.tree.Verb()))
	}
	return &query{rows: func(func([]Value) bool) { work() }}
}

func (s *scope) define(format string, args ...any) {
	check(s.host.Define(dialect.Step{Text: fmt.Sprintf(format, args...)}))
}

func quoted(name string) string {
	refuseIf(strings.HasPrefix(name, "@"), "a name that starts with @")
	return dialect.QuoteName(name)
}

func quotedList(names []string, between string) string {
	var all []string
	for _, name := range names {
		if name != "" {
			all = append(all, quoted(name))
		}
	}
	return strings.Join(all, between)
}

func qualifiedName(name dialect.Name) string {
	return quotedList([]string{name.Database, name.Schema, name.Object}, ".")
}

// claim returns where a new relation goes. It reports false if there is one already, and that will do.
func (s *scope) claim(n *pg.RangeVar, ifNotExists bool) (dialect.Name, bool) {
	found := s.relation(n, dialect.Defined)
	if found.exists() && !ifNotExists {
		fail(duplicateTable.Errorf("relation %.128q already exists", n.GetRelname()).Hintf("Choose another name, or drop it first."))
	} else if found.exists() {
		s.host.Notice(fmt.Sprintf("relation %q already exists, skipping", n.GetRelname()))
	}
	return found.Name, !found.exists()
}

// existing reports false if there is no such relation, and that will do.
func (s *scope) existing(name dialect.Name, ifExists bool) (Relation, bool) {
	found := must(s.host.Relation(name, dialect.Defined))
	if !found.exists() && !ifExists {
		fail(dialect.NoSuchTable.Errorf("relation %.256q does not exist", name).Hintf("sys.tables lists the tables."))
	} else if !found.exists() {
		s.host.Notice(fmt.Sprintf("relation %q does not exist, skipping", name))
	}
	return found, found.exists()
}

func (s *scope) existingTable(n *pg.RangeVar, ifExists bool) (Relation, bool) {
	found, ok := s.existing(relationName(n), ifExists)
	if _, isTable := found.Table.(rules); ok && !isTable {
		fail(wrongObject.Errorf("%.128s is a view, and not a table", n.GetRelname()).Hintf("Name its table, or remove it with DROP VIEW."))
	}
	return found, ok
}

func (s *scope) createTable(n *pg.CreateStmt) {
	refuseIf(n.GetPartspec() != nil || n.GetPartbound() != nil, "CREATE TABLE with PARTITION")
	refuseIf(n.GetInhRelations() != nil || n.GetOfTypename() != nil, "CREATE TABLE with INHERITS or OF")
	checkStorage(n.GetOptions())
	if name, ok := s.claim(n.GetRelation(), n.GetIfNotExists()); ok {
		d := s.newDesign(Relation{Name: name})
		for _, element := range n.GetTableElts() {
			d.add(element)
		}
		d.create()
	}
}

func (s *scope) createTableAs(n *pg.CreateTableAsStmt) *query {
	refuseIf(n.GetObjtype() == pg.ObjectType_OBJECT_MATVIEW, "a materialized view")
	q, into := s.query(n.GetQuery().GetSelectStmt()).settled(s), n.GetInto()
	return &query{rows: func(func([]Value) bool) {
		name, ok := s.claim(into.GetRel(), n.GetIfNotExists())
		if s.plan.Counted = ok && !into.GetSkipData(); !s.plan.Counted {
			s.plan.Command = "CREATE TABLE AS"
		}
		if !ok {
			return
		}
		d := s.newDesign(Relation{Name: name})
		for _, c := range renamed(q.columns, into.GetColNames()) {
			d.addColumn(c.name, c.Column)
		}
		if d.create(); into.GetSkipData() {
			return
		}
		w := s.writer(&pg.RangeVar{Catalogname: name.Database, Schemaname: name.Schema, Relname: name.Object}, nil)
		for sets := range w.selected(q, nil) {
			check(w.editor.Insert(s.Env.Ctx, w.newRow(sets)))
			s.plan.Changed++
		}
	}}
}

func (s *scope) createIndex(n *pg.IndexStmt) {
	refuseIf(n.GetWhereClause() != nil, "CREATE INDEX with WHERE")
	refuseIf(n.GetAccessMethod() != "btree", "an index that is not a btree")
	refuseIf(n.GetNullsNotDistinct(), "NULLS NOT DISTINCT")
	checkStorage(n.GetOptions())
	found, _ := s.existingTable(n.GetRelation(), false)
	d := s.newDesign(found)
	var columns []string
	for _, element := range n.GetIndexParams() {
		refuseIf(element.GetIndexElem().GetName() == "", "an expression in an index")
		columns = append(columns, element.GetIndexElem().GetName())
	}
	if n.GetIfNotExists() && d.isTaken(n.GetIdxname()) {
		s.host.Notice(fmt.Sprintf("relation %q already exists, skipping", n.GetIdxname()))
		return
	}
	s.define("CREATE %s INDEX %s ON %s (%s)", map[bool]string{true: "UNIQUE"}[n.GetUnique()],
		d.nameOr(n.GetIdxname(), columns, "idx"), qualifiedName(found.Name), d.key(columns))
}

// checkStorage passes over what says only how rows are laid out.
func checkStorage(options []*pg.Node) {
	for _, option := range options {
		name := option.GetDefElem().GetDefname()
		refuseIf(name != "fillfactor" && !strings.HasPrefix(name, "autovacuum_"), "the option "+strings.ToUpper(name))
	}
}

func (s *scope) createView(n *pg.ViewStmt) {
	refuseIf(n.GetOptions() != nil || n.GetWithCheckOption() != pg.ViewCheckOption_NO_CHECK_OPTION, "CREATE VIEW with options")
	refuseIf(s.tree.Variables != nil || len(s.Args) > 0, "a variable or a placeholder in a view")
	found := s.relation(n.GetView(), dialect.Defined)
	if _, isTable := found.Table.(rules); isTable || !n.GetReplace() {
		s.claim(n.GetView(), false)
	}
	// Its names are found as they will be for its readers.
	columns := s.view(s.tree, found.Host).columns
	for i, c := range columns {
		if slices.ContainsFunc(columns[:i], func(other column) bool { return strings.EqualFold(other.name, c.name) }) {
			fail(duplicateColumn.Errorf("column %.128q is given more than once", c.name).Hintf("Give one an alias."))
		}
	}
	check(s.host.DefineView(found.Name))
}

func (s *scope) drop(n *pg.DropStmt) {
	kind := strings.TrimPrefix(n.GetRemoveType().String(), "OBJECT_")
	if !slices.Contains([]string{"TABLE", "VIEW", "INDEX"}, kind) {
		fail(dialect.UnsupportedStatement(s.tree.Verb()))
	}
	refuseIf(n.GetBehavior() == pg.DropBehavior_DROP_CASCADE, "DROP "+kind+" with CASCADE")
	var names []string
	for _, object := range n.GetObjects() {
		name := nameOf(words(object.GetList().GetItems()))
		if kind == "INDEX" {
			schema := must(s.host.Relation(name, dialect.Defined)).Name
			s.define("DROP INDEX %s %s ON %s.%s", map[bool]string{true: "IF EXISTS"}[n.GetMissingOk()],
				quoted(name.Object), quotedList([]string{schema.Database, schema.Schema}, "."), dialect.QuoteName(dialect.Unnamed))
		} else if found, ok := s.existing(name, n.GetMissingOk()); ok {
			names = append(names, qualifiedName(found.Name))
		}
	}
	if names != nil {
		s.define("DROP %s %s", kind, strings.Join(names, ", "))
	}
}

func (s *scope) truncate(n *pg.TruncateStmt) {
	refuseIf(n.GetBehavior() == pg.DropBehavior_DROP_CASCADE, "TRUNCATE with CASCADE")
	for _, node := range n.GetRelations() {
		found, _ := s.existingTable(node.GetRangeVar(), false)
		ctx, counted := s.Env.Ctx, found.Table.(sql.AutoIncrementTable)
		next := must(counted.PeekNextAutoIncrementValue(ctx))
		if must(found.Table.(sql.TruncateableTable).Truncate(ctx)); !n.GetRestartSeqs() && next > 1 {
			check(counted.AutoIncrementSetter(ctx).SetAutoIncrementValue(ctx, next))
		}
	}
}

func (s *scope) rename(n *pg.RenameStmt) {
	column := n.GetRenameType() == pg.ObjectType_OBJECT_COLUMN
	if !column && n.GetRenameType() != pg.ObjectType_OBJECT_TABLE {
		fail(change.NotSupported.Errorf("renaming anything but a table or a column is not supported").Hintf("Drop it, and create it again."))
	}
	switch found, ok := s.existingTable(n.GetRelation(), n.GetMissingOk()); {
	case ok && column:
		s.define("ALTER TABLE %s RENAME COLUMN %s TO %s", qualifiedName(found.Name), quoted(n.GetSubname()), quoted(n.GetNewname()))
	case ok:
		s.define("ALTER TABLE %s RENAME TO %s", qualifiedName(found.Name), quoted(n.GetNewname()))
	}
}
