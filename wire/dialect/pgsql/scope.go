package pgsql

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"millrace/wire/dialect"
	"millrace/wire/dialect/pgtypes"
)

// scope is what names mean in one query.
type scope struct {
	*binder
	// host and tree are the statement's, or a view's.
	host   Host
	tree   *dialect.Tree
	parent *scope
	// names are those of its FROM.
	names
	common map[string]*commonTable
	// outer has what it reads of the queries around it.
	outer []*expr
	// selection is nil outside a SELECT. allowed says what the clause being bound may have.
	selection *selection
	allowed   calls
	// locks is set by FOR UPDATE.
	locks bool
}

// column is an expression with a name.
type column struct {
	*expr
	name string
}

func exprsOf(columns []column) []*expr {
	exprs := make([]*expr, len(columns))
	for i, c := range columns {
		exprs[i] = c.expr
	}
	return exprs
}

// names are what something in FROM adds to a scope.
type names struct {
	// columns are what * stands for, and what needs no qualifier.
	columns []column
	tables  []namedTable
}

type namedTable struct {
	name    dialect.Name
	columns []column
	// key has the columns of its primary key, on which the others depend.
	key []*expr
}

func (n names) plus(other names) names {
	for _, t := range other.tables {
		if slices.ContainsFunc(n.tables, func(u namedTable) bool {
			return u.name.Object == t.name.Object && (u.name == t.name || u.name.Schema == "" || t.name.Schema == "")
		}) {
			fail(duplicateAlias.Errorf("two tables in FROM have the name %.128s", t.name.Object).Hintf("Give one an alias."))
		}
	}
	return names{slices.Concat(n.columns, other.columns), slices.Concat(n.tables, other.tables)}
}

// inner returns a scope inside s, in which some more names are known.
func (s *scope) inner(known names) *scope {
	return &scope{binder: s.binder, host: s.host, tree: s.tree, parent: s, names: known}
}

// reach notes, in each scope from s out to owner, that it depends on what owner has.
func (s *scope) reach(owner *scope, exprs ...*expr) {
	for ; s != owner; s = s.parent {
		s.outer = append(s.outer, exprs...)
	}
}

// matching returns the items with exactly that name, or else those that have it in another letter case, as a table's own names may.
func matching[T any](items []T, name string, nameOf func(T) string) []T {
	found := slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !strings.EqualFold(nameOf(item), name) })
	if exact := slices.DeleteFunc(slices.Clone(found), func(item T) bool { return nameOf(item) != name }); len(exact) > 0 {
		return exact
	}
	return found
}

// findColumn returns nil if there is none.
func findColumn(columns []column, name string) *expr {
	found := matching(columns, name, func(c column) string { return c.name })
	if len(found) == 0 {
		return nil
	} else if len(found) > 1 {
		fail(ambiguousColumn.Errorf("column reference %.128q is ambiguous", name).Hintf("Write its table's name before it."))
	}
	return found[0].expr
}

func missingColumn(name string) {
	fail(dialect.NoSuchColumn.Errorf("column %.128q does not exist", name).Hintf("Check its spelling. A string takes single quotes."))
}

// nameOf reads the last three parts of a name.
func nameOf(parts []string) dialect.Name {
	refuseIf(len(parts) > 3, "a name of more than three parts")
	parts = append(make([]string, 3-len(parts)), parts...)
	return dialect.Name{Database: parts[0], Schema: parts[1], Object: parts[2]}
}

// findTable returns a nil scope if there is none.
func (s *scope) findTable(name dialect.Name) (namedTable, *scope) {
	for ; s != nil; s = s.parent {
		found := slices.DeleteFunc(matching(s.tables, name.Object, func(t namedTable) string { return t.name.Object }), func(t namedTable) bool {
			return name.Schema != "" && !dialect.SameSchema(t.name.Schema, name.Schema) || name.Database != "" && !strings.EqualFold(t.name.Database, name.Database)
		})
		if len(found) > 1 {
			fail(duplicateAlias.Errorf("table reference %.128q is ambiguous", name.Object).Hintf("Give one an alias."))
		} else if len(found) == 1 {
			return found[0], s
		}
	}
	return namedTable{}, nil
}

// qualified returns the columns of the table that comes before a dot.
func (s *scope) qualified(parts []string) ([]column, *scope) {
	table, owner := s.findTable(nameOf(parts))
	if owner == nil {
		fail(dialect.NoSuchTable.Errorf("there is no %.256s in FROM", strings.Join(parts, ".")).Hintf("Add it there. A table that has an alias goes by that."))
	}
	return table.columns, owner
}

func isStar(fields []*pg.Node) bool {
	return len(fields) > 0 && fields[len(fields)-1].GetAStar() != nil
}

// star returns what * or t.* stands for.
func (s *scope) star(n *pg.ColumnRef) []column {
	parts := words(n.GetFields())
	if len(parts) == 1 {
		if s.tables == nil {
			fail(badShape.Errorf("SELECT * needs a table").Hintf("Add FROM."))
		}
		return s.columns
	}
	columns, owner := s.qualified(parts[:len(parts)-1])
	s.reach(owner, exprsOf(columns)...)
	return columns
}

func (s *scope) columnRef(n *pg.ColumnRef) *expr {
	parts := words(n.GetFields())
	qualifier, name := parts[:len(parts)-1], parts[len(parts)-1]
	if isStar(n.GetFields()) {
		return s.wholeRow(s.star(n))
	}
	if len(qualifier) > 0 {
		columns, owner := s.qualified(qualifier)
		e := findColumn(columns, name)
		if e == nil {
			missingColumn(strings.Join(parts, "."))
		}
		s.reach(owner, e)
		return e
	}
	for owner := s; owner != nil; owner = owner.parent {
		if e := findColumn(owner.columns, name); e != nil {
			s.reach(owner, e)
			return e
		}
	}
	table, owner := s.findTable(dialect.Name{Object: name})
	if owner == nil {
		missingColumn(name)
	}
	s.reach(owner, exprsOf(table.columns)...)
	return s.wholeRow(table.columns)
}

// wholeRow is a table's row as a record, which is NULL where an outer join has none.
func (b *binder) wholeRow(columns []column) *expr {
	record := b.record(columns)
	e := b.node("row", record.Column, func() Value {
		if len(record.reads) > 0 && !slices.ContainsFunc(record.reads, func(r *relation) bool { return r.row != nil }) {
			return nil
		}
		return record.eval()
	}, record)
	e.fields = record.fields
	return e
}

func (b *binder) record(columns []column) *expr {
	exprs, fields := exprsOf(columns), make([]pgtypes.Field, len(columns))
	for i, c := range columns {
		exprs[i] = b.typed(c.expr)
		fields[i] = pgtypes.Field{Name: c.name, Type: exprs[i].Of}
	}
	e := b.node("record", pgtypes.Record.Column(), func() Value { return pgtypes.Row{Fields: fields, Values: evalAll(exprs)} }, exprs...)
	e.fields = fields
	return e
}

// label is the name that PostgreSQL gives a result's column. A weak one gives way to a type's name.
func label(n *pg.Node) (name string, strong bool) {
	last := func(nodes []*pg.Node) string {
		all := slices.DeleteFunc(words(nodes), func(word string) bool { return word == "" })
		return strings.Join(all[max(len(all)-1, 0):], "")
	}
	switch v := n.GetNode().(type) {
	case *pg.Node_ColumnRef:
		return last(v.ColumnRef.GetFields()), true
	case *pg.Node_AIndirection:
		if name = last(v.AIndirection.GetIndirection()); name != "" {
			return name, true
		}
		return label(v.AIndirection.GetArg())
	case *pg.Node_FuncCall:
		return last(v.FuncCall.GetFuncname()), true
	case *pg.Node_TypeCast:
		if name, strong = label(v.TypeCast.GetArg()); strong {
			return name, true
		}
		return last(v.TypeCast.GetTypeName().GetNames()), false
	case *pg.Node_CollateClause:
		return label(v.CollateClause.GetArg())
	case *pg.Node_CaseExpr:
		if name, strong = label(v.CaseExpr.GetDefresult()); strong {
			return name, true
		}
		return "case", false
	case *pg.Node_SubLink:
		return sublinkLabel(v.SubLink)
	case *pg.Node_AExpr:
		if v.AExpr.GetKind() == pg.A_Expr_Kind_AEXPR_NULLIF {
			return "nullif", true
		}
	case *pg.Node_AArrayExpr:
		return "array", true
	case *pg.Node_RowExpr:
		return "row", true
	case *pg.Node_CoalesceExpr:
		return "coalesce", true
	case *pg.Node_MinMaxExpr:
		return strings.ToLower(strings.TrimPrefix(v.MinMaxExpr.GetOp().String(), "IS_")), true
	case *pg.Node_SqlvalueFunction:
		return valueFunctionName(v.SqlvalueFunction), true
	}
	return "?column?", false
}

func sublinkLabel(n *pg.SubLink) (string, bool) {
	switch first := n.GetSubselect().GetSelectStmt(); n.GetSubLinkType() { //nolint:exhaustive // the rest have no name
	case pg.SubLinkType_EXISTS_SUBLINK:
		return "exists", true
	case pg.SubLinkType_ARRAY_SUBLINK:
		return "array", true
	case pg.SubLinkType_EXPR_SUBLINK:
		for first.GetLarg() != nil {
			first = first.GetLarg()
		}
		if len(first.GetTargetList()) == 0 {
			return "column1", true
		}
		return targetName(first.GetTargetList()[0].GetResTarget()), true
	}
	return "?column?", false
}

func targetName(n *pg.ResTarget) string {
	if n.GetName() != "" {
		return n.GetName()
	}
	name, _ := label(n.GetVal())
	return name
}
