package pgsql

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"millrace/wire/dialect"
)

// scan gives some relations each of their rows in turn.
type scan = func(yield func() bool)

// source is something in FROM.
type source struct {
	names
	// own are the relations that it sets, and needs those that it reads from outside.
	own, needs relations
	// plan returns a scan of the rows for which some conditions hold.
	plan func(conditions []*expr) scan
	// size is a guess at how many rows it has.
	size uint64
	// table is set for a plain table. parts and on are set for an inner join.
	table *table
	parts []*source
	on    []*expr
}

const (
	typicalSize = 1000
	// logSize is the guess for a change table.
	logSize = 1 << 30
)

func (b *binder) filter(input scan, conditions []*expr) scan {
	return func(yield func() bool) {
		input(func() bool {
			b.tick()
			return !allHold(conditions) || yield()
		})
	}
}

func (b *binder) slots(r *relation, like []column) []column {
	columns := make([]column, len(like))
	for i, c := range like {
		columns[i] = column{b.slot(r, i, c.name, c.expr), c.name}
	}
	return columns
}

// leaf is a source of one relation, which goes by its alias or else by its name.
func (b *binder) leaf(r *relation, columns []column, name dialect.Name, alias *pg.Alias, from rows) *source {
	if alias != nil {
		name, columns = dialect.Name{Object: alias.GetAliasname()}, renamed(columns, alias.GetColnames())
	}
	return &source{
		names: names{columns, []namedTable{{name: name, columns: columns}}}, own: relations{r}, size: typicalSize,
		plan: func(conditions []*expr) scan { return b.filter(r.over(from), conditions) },
	}
}

func (r *relation) over(from rows) scan {
	return func(yield func() bool) {
		from(func(row []Value) bool {
			r.set(row)
			return yield()
		})
	}
}

func renamed(columns []column, aliases []*pg.Node) []column {
	if len(aliases) > len(columns) {
		fail(badReference.Errorf("%d names are given for %d columns", len(aliases), len(columns)).Hintf("Give at most one for each."))
	}
	columns = slices.Clone(columns)
	for i, name := range words(aliases) {
		columns[i].name = name
	}
	return columns
}

// from binds a list of FROM items, after any that the statement has already.
func (s *scope) from(items []*pg.Node, parts ...*source) *source {
	var known names
	for _, part := range parts {
		known = known.plus(part.names)
	}
	for _, item := range items {
		parts = append(parts, s.fromItem(item, known))
		known = known.plus(parts[len(parts)-1].names)
	}
	return s.innerJoin(known, nil, parts...)
}

// fromItem is given the names before it, which what is LATERAL may use.
func (s *scope) fromItem(node *pg.Node, before names) *source {
	switch n := node.GetNode().(type) {
	case *pg.Node_RangeVar:
		role := dialect.Read
		if s.locks {
			role = dialect.Joined
		}
		return s.named(n.RangeVar, role)
	case *pg.Node_JoinExpr:
		return s.join(n.JoinExpr, before)
	case *pg.Node_RangeSubselect:
		if !n.RangeSubselect.GetLateral() {
			before = names{}
		}
		return s.subquery(s.inner(before).query(n.RangeSubselect.GetSubquery().GetSelectStmt()).settled(s), dialect.Name{}, n.RangeSubselect.GetAlias())
	case *pg.Node_RangeFunction:
		return s.inner(before).function(n.RangeFunction)
	}
	refuseNode(node)
	return nil
}

func relationName(n *pg.RangeVar) dialect.Name {
	refuseIf(n.GetRelpersistence() == "t", "a temporary table")
	return dialect.Name{Database: n.GetCatalogname(), Schema: n.GetSchemaname(), Object: n.GetRelname()}
}

func (s *scope) relation(n *pg.RangeVar, role dialect.Role) Relation {
	return must(s.host.Relation(relationName(n), role))
}

func (s *scope) named(n *pg.RangeVar, role dialect.Role) *source {
	if common := s.commonTable(n); common != nil {
		return common
	}
	found := s.relation(n, role)
	if found.Table != nil {
		return s.tableSource(found, n.GetAlias())
	}
	q := s.view(found.View, found.Host)
	for i, c := range q.columns {
		q.columns[i].expr = &expr{Column: c.Column, fields: c.fields}
		q.columns[i].Table, q.columns[i].Number = found.OID, int16(i+1)
	}
	return s.subquery(q, found.Name, n.GetAlias())
}

func (b *binder) view(tree *dialect.Tree, host Host) *query {
	s, n := &scope{binder: b, host: host, tree: tree}, tree.Root.GetViewStmt()
	q := s.query(n.GetQuery().GetSelectStmt()).settled(s)
	q.columns = renamed(q.columns, n.GetAliases())
	return q
}

func (b *binder) subquery(q *query, name dialect.Name, alias *pg.Alias) *source {
	r := new(relation)
	src := b.leaf(r, b.slots(r, q.columns), name, alias, q.rows)
	src.needs, src.size = q.needs(), cmp.Or(q.size, src.size)
	if plan := src.plan; q.narrow != nil {
		var passed []*expr // a source is planned more than once, and each level would double what it passes down
		src.plan = func(conditions []*expr) scan {
			fresh := slices.DeleteFunc(slices.Clone(conditions), func(c *expr) bool { return slices.Contains(passed, c) })
			passed = append(passed, fresh...)
			for _, bound := range boundsOn(r, fresh) {
				if len(bound.value.reads) == 0 {
					q.narrow(bound)
				}
			}
			return plan(conditions)
		}
	}
	return src
}
