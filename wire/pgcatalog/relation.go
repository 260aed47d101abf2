package pgcatalog

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/wire/dialect"
	"millrace/wire/dialect/pgsql"
)

// The values of relkind and contype.
const (
	tableKind, viewKind, indexKind                  = "r", "v", "i"
	primaryKind, uniqueKind, foreignKind, checkKind = "p", "u", "f", "c"
)

// relation is a row of pg_class.
type relation struct {
	Relation
	oid          oid
	schema, kind string
	known        sql.Schema
	indexes      []*relation
	checks       int
	// related is set at either end of a foreign key.
	related bool

	// An index is on a table. Its key has the places of its columns there.
	on              *relation
	key             []int
	unique, primary bool
}

// constraint is a row of pg_constraint.
type constraint struct {
	oid        oid
	name, kind string
	on, index  *relation
	key        []int
	check      string
	// A foreign key has these.
	parent             *relation
	parentKey          []int
	onUpdate, onDelete sql.ForeignKeyReferentialAction
}

// columns works a view's out when they are first asked for. One that no longer works has none.
func (r *relation) columns() sql.Schema {
	if find := r.Columns; find != nil {
		r.Columns = nil
		r.known = find()
	}
	return r.known
}

func (r *relation) column(number int64) *sql.Column {
	if columns := r.columns(); number >= 1 && number <= int64(len(columns)) {
		return columns[number-1]
	}
	return nil
}

func (r *relation) places(names []string) (places []int) {
	for _, name := range names {
		places = append(places, r.known.IndexOfColName(name))
	}
	return places
}

func (r *relation) comment() string {
	if commented, ok := r.Table.(sql.CommentedTable); ok {
		return commented.Comment()
	}
	return ""
}

// load lists the relations and their constraints, once.
func (c *Catalog) load() error {
	if c.byOID != nil {
		return nil
	}
	c.byOID = map[oid]*relation{}
	for _, d := range definitions() {
		c.add(&relation{Relation: Relation{Name: d.name, View: d.view}, schema: d.schema, known: d.columns, oid: d.oid})
	}
	for _, schema := range c.source.Schemas() {
		listed, err := c.source.Relations(schema)
		if err != nil {
			return err
		}
		for _, one := range listed {
			r := c.add(&relation{Relation: one, schema: schema, oid: oid(RelationOID(schema, one.Name))})
			if one.Table != nil {
				r.known = one.Table.Schema(c.source.Context())
			}
		}
	}
	for _, step := range []func(*relation, constrained) error{c.addIndexes, c.addChecks, c.addForeignKeys} {
		for _, r := range c.relations {
			if table, ok := r.Table.(constrained); ok {
				if err := step(r, table); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// constrained is a table of an embedded database.
type constrained interface {
	sql.CheckTable
	sql.ForeignKeyTable
}

func (c *Catalog) add(r *relation) *relation {
	for c.byOID[r.oid] != nil { // two names with one hash
		r.oid++
	}
	switch {
	case r.on != nil:
		r.kind = indexKind
	case r.View:
		r.kind = viewKind
	default:
		r.kind = tableKind
	}
	c.relations, c.byOID[r.oid] = append(c.relations, r), r
	return r
}

func (c *Catalog) constrain(k *constraint) {
	k.oid = oidOf("constraint", k.on.schema, k.on.Name, k.kind, k.name)
	c.constraints = append(c.constraints, k)
}

func (c *Catalog) addIndexes(r *relation, table constrained) error {
	indexes, err := table.GetIndexes(c.source.Context())
	for _, i := range indexes {
		index := c.add(&relation{
			Relation: Relation{Name: pgsql.IndexName(i)}, oid: oidOf("index", r.schema, r.Name, i.ID()), schema: r.schema,
			on: r, key: pgsql.IndexColumns(i, r.known), unique: i.IsUnique(), primary: i.ID() == "PRIMARY",
		})
		for _, place := range index.key {
			index.known = append(index.known, &sql.Column{Name: r.known[place].Name, Type: r.known[place].Type, Extra: r.known[place].Extra, Nullable: true})
		}
		r.indexes = append(r.indexes, index)
		if index.unique {
			c.constrain(&constraint{name: index.Name, kind: map[bool]string{true: primaryKind, false: uniqueKind}[index.primary], on: r, index: index, key: index.key})
		}
	}
	return err
}

func (c *Catalog) addChecks(r *relation, table constrained) error {
	checks, err := table.GetChecks(c.source.Context())
	for _, check := range checks {
		key := slices.DeleteFunc(r.places(dialect.NamesIn(check.CheckExpression)), func(place int) bool { return place < 0 })
		slices.Sort(key)
		c.constrain(&constraint{name: check.Name, kind: checkKind, on: r, key: slices.Compact(key), check: dialect.Respell(check.CheckExpression)})
	}
	r.checks = len(checks)
	return err
}

func (c *Catalog) addForeignKeys(r *relation, table constrained) error {
	keys, err := table.GetDeclaredForeignKeys(c.source.Context())
	for _, key := range keys {
		parent := c.relationNamed(dialect.SchemaOf(key.ParentDatabase), key.ParentTable)
		if parent == nil { // MySQL's foreign_key_checks = 0 lets a key wait for its table
			continue
		}
		k := &constraint{
			name: key.Name, kind: foreignKind, on: r, key: r.places(key.Columns),
			parent: parent, parentKey: parent.places(key.ParentColumns), onUpdate: key.OnUpdate, onDelete: key.OnDelete,
		}
		for _, index := range parent.indexes {
			if k.index == nil && index.unique && slices.Equal(slices.Sorted(slices.Values(index.key)), slices.Sorted(slices.Values(k.parentKey))) {
				k.index = index
			}
		}
		r.related, parent.related = true, true
		c.constrain(k)
	}
	return err
}

// relationNamed finds a name in any letter case, as a query does.
func (c *Catalog) relationNamed(schema, name string) *relation {
	at := slices.IndexFunc(c.relations, func(r *relation) bool { return strings.EqualFold(r.Name, name) && dialect.SameSchema(r.schema, schema) })
	if at < 0 {
		return nil
	}
	return c.relations[at]
}

// onPath returns what a bare name means.
func (c *Catalog) onPath(name string) *relation {
	for _, schema := range c.searchPath() {
		if r := c.relationNamed(schema, name); r != nil {
			return r
		}
	}
	return nil
}

func (c *Catalog) visible(r *relation) bool {
	if !slices.Contains(c.searchPath(), r.schema) {
		return false
	}
	return c.onPath(r.Name).schema == r.schema
}

// oidOrZero is for a column in which 0 means none.
func (r *relation) oidOrZero() oid {
	if r == nil {
		return 0
	}
	return r.oid
}
