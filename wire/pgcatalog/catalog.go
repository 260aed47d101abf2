// Package pgcatalog has pg_catalog and information_schema, as tables and functions that any query can use.
//
// A Catalog is one database as one statement sees it. It is built from a Source, which lists only
// what the login may read, and only as far as the statement asks.
package pgcatalog

import (
	"cmp"
	"hash/crc32"
	"slices"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/procs"
	"millrace/wire/dialect"
)

// The two schemas.
const (
	Schema            = "pg_catalog"
	InformationSchema = "information_schema"
)

// IsSchema reports whether name is one of the two.
func IsSchema(name string) bool { return name == Schema || name == InformationSchema }

// Source is what a login may know of, from one database.
type Source interface {
	Context() *sql.Context
	Caller() procs.Caller
	Databases() []string
	Logins() []Login
	// May reports whether the login may do that in a database.
	May(action procs.Action, database string) bool
	// Schemas leaves out the catalog's own, and so does SearchPath.
	Schemas() []string
	SearchPath() []string
	Relations(schema string) ([]Relation, error)
	Routines() []procs.Routine
	Settings() []Setting
	Setting(name string) (string, error)
	Set(name, value string, local bool) error
	Cursors() []Cursor
}

// Login is a role that can connect.
type Login struct {
	Name     string
	Sysadmin bool
}

// Relation is a table or a view.
type Relation struct {
	Name string
	View bool
	// Table is nil for a view that a user defined. Such a one has its Query, and Columns to work them out.
	Table   sql.Table
	Query   string
	Columns func() sql.Schema
}

// Setting is a row of pg_settings.
type Setting struct{ Name, Value, Default, Doc string }

// Cursor is a row of pg_cursors.
type Cursor struct {
	Name, Statement string
	Holdable        bool
	Opened          time.Time
}

// Catalog is not safe for concurrent use.
type Catalog struct {
	source Source
	// relations has the tables, views and indexes, once load has run.
	relations   []*relation
	byOID       map[oid]*relation
	constraints []*constraint
	routines    []routine
	// rows has those of the catalog's tables that have been read.
	rows map[*definition][]sql.Row
}

// New reads nothing yet.
func New(source Source) *Catalog {
	return &Catalog{source: source, rows: map[*definition][]sql.Row{}}
}

type oid = int64

// PostgreSQL's own numbers, which clients write into their queries.
const (
	catalogOID           oid = 11
	defaultSchemaOID     oid = 2200
	informationSchemaOID oid = 13000
	ownerOID             oid = 10
	heapOID              oid = 2
	btreeOID             oid = 403
	defaultCollationOID  oid = 100
	firstUserOID         oid = 16384
)

// owner is the role that owns everything.
const owner = "dbo"

// oidOf gives an object a number that follows from its kind and name, so that it is the same in every statement.
func oidOf(parts ...string) oid {
	hash := crc32.NewIEEE()
	for _, part := range parts {
		hash.Write(append([]byte(part), 0))
	}
	return firstUserOID + oid(hash.Sum32())%(1<<31-firstUserOID)
}

// RelationOID is that of a table or a view in pg_class.
func RelationOID(schema, name string) uint32 {
	if d := definitionOf(schema, name); d != nil {
		return uint32(d.oid)
	}
	return uint32(oidOf("relation", schema, name))
}

func schemaOID(name string) oid {
	fixed := map[string]oid{Schema: catalogOID, InformationSchema: informationSchemaOID, dialect.DefaultSchema: defaultSchemaOID}
	return cmp.Or(fixed[name], oidOf("schema", name))
}

func roleOID(name string) oid {
	if name == owner {
		return ownerOID
	}
	return oidOf("role", name)
}

func (c *Catalog) schemas() []string {
	return append([]string{Schema, InformationSchema}, c.source.Schemas()...)
}

func (c *Catalog) searchPath() []string { return append([]string{Schema}, c.source.SearchPath()...) }

func (c *Catalog) database() string { return c.source.Caller().Database }

func (c *Catalog) roles() []string {
	names := []string{owner}
	for _, login := range c.source.Logins() {
		names = append(names, login.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
