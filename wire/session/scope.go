package session

import (
	"cmp"
	"context"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/google/uuid"

	"millrace/engine/change"
	"millrace/procs"
	"millrace/wire/dialect"
	"millrace/wire/dialect/conform"
	"millrace/wire/pgcatalog"
)

// scope is what the names in one statement mean, and what it has been allowed to do.
// It travels in the statement's context, where the provider finds it.
type scope struct {
	*findings
	registry *procs.Registry
	session  *Session
	ctx      *sql.Context
	// database is the one that a name with fewer than three parts is in.
	database string
	// bare is the schema of a name with one part, if that is not dbo.
	bare string
}

// findings are shared by a statement and the views that it reads.
type findings struct {
	// changes has the databases that the statement may write or define, though its login may not read them.
	changes        map[string]bool
	tableFunctions map[string]sql.TableFunction
	// usesTables is set once a table of an embedded database has been named.
	usesTables     bool
	showsDatabases bool
	views          int
	// bridged has the views of the postgres dialect that the SQL engine reads.
	bridged  []sql.Table
	catalogs map[string]*pgcatalog.Catalog
}

type scopeKey struct{}

func scopeOf(ctx context.Context) (*scope, bool) {
	s, ok := ctx.Value(scopeKey{}).(*scope)
	return s, ok
}

func (s *Session) newScope() *scope {
	found := &findings{changes: map[string]bool{}, tableFunctions: map[string]sql.TableFunction{}, catalogs: map[string]*pgcatalog.Catalog{}}
	return &scope{findings: found, registry: s.server.registry, session: s, database: s.database.Name, bare: s.schema}
}

// enter returns the context in which the engine works for this statement.
func (s *scope) enter(ctx context.Context) *sql.Context {
	s.ctx = s.session.engineContext(context.WithValue(ctx, scopeKey{}, s))
	return s.ctx
}

func (s *scope) caller(database string) procs.Caller { return s.session.caller(database) }

// admit finds a database that the login may use. An empty name means the scope's own.
func (s *scope) admit(name string) (procs.Caller, error) {
	database, err := s.session.server.database(cmp.Or(name, s.database))
	if err != nil {
		return procs.Caller{}, err
	}
	caller := s.caller(database.Name)
	return caller, s.registry.Authorize(caller, procs.Use, "")
}

func isBuiltIn(schema string) bool {
	return strings.EqualFold(schema, dialect.SysSchema) || strings.EqualFold(schema, dialect.CDCSchema)
}

// refusal says why the statement may not see the tables of an embedded database.
func (s *scope) refusal(caller procs.Caller) error {
	if s.changes[caller.Database] {
		return nil
	}
	return s.registry.Authorize(caller, procs.Read, "the tables of "+caller.Database)
}

// schema finds a schema of the caller's database. A built-in one takes place as its name.
func (s *scope) schema(ctx context.Context, caller procs.Caller, schema, place string) (sql.Database, bool) {
	if dialect.IsDefaultSchema(schema) {
		schema = dialect.DefaultSchema
	}
	if strings.EqualFold(schema, pgcatalog.InformationSchema) {
		return standardViews{s.within(caller.Database), place}, true
	}
	if found, ok := s.registry.Schema(caller, strings.ToLower(schema), place); ok {
		// Told that a schema is read-only, the engine refuses a view or an UPDATE that only reads it.
		return struct{ sql.Database }{found}, true
	}
	tables, ok := s.registry.Embedded(caller.Database)
	if !ok {
		return closedSchema{name: place}, schema == dialect.DefaultSchema
	}
	found, ok := tables.Schema(ctx, caller.Database, schema)
	if err := s.refusal(caller); ok && err != nil {
		return closedSchema{place, err}, true
	}
	return found, ok
}

// schemas lists those of the caller's database that it may know of.
func (s *scope) schemas(ctx context.Context, caller procs.Caller) []string {
	names := []string{dialect.DefaultSchema}
	if tables, ok := s.registry.Embedded(caller.Database); ok && s.registry.Authorize(caller, procs.Read, "") == nil {
		names = nil
		for _, schema := range tables.Schemas(ctx, caller.Database) {
			names = append(names, dialect.SchemaOf(schema.Name()))
		}
	}
	if _, ok := s.registry.Schema(caller, dialect.CDCSchema, ""); ok {
		names = append(names, dialect.CDCSchema)
	}
	return append(names, dialect.SysSchema)
}

func (s *scope) IsSchema(name string) bool {
	_, ok := s.schema(s.ctx, s.caller(s.database), name, name)
	return ok || isBuiltIn(name)
}

func (s *scope) Place(name dialect.Name, role dialect.Role) (string, error) {
	caller, err := s.admit(name.Database)
	if noSuchDatabase.Matches(err) && name.Schema == "" && s.isAttached() { // in the mysql dialect, x.t may mean a schema of the datastore
		return "", change.Explain(err).Hintf("SHOW DATABASES lists them. For a table of %s, connect to that database directly: its own tables are not served here.", s.database)
	} else if err != nil {
		return "", err
	}
	if name.Database == "" && name.Schema == "" {
		name.Schema = s.bare
	}
	schema, changes := strings.ToLower(name.Schema), role == dialect.Written || role == dialect.Defined
	if dialect.IsDefaultSchema(schema) {
		schema = dialect.DefaultSchema
	}
	place := dialect.PlaceOf(caller.Database, schema)
	_, builtIn := s.registry.Schema(caller, schema, place)
	tables, embedded := s.registry.Embedded(caller.Database)
	switch {
	case changes && isBuiltIn(schema):
		return "", dialect.ReadOnlySchema(schema)
	case schema == dialect.CDCSchema && !builtIn:
		refusal := dialect.NoSuchTable.Errorf("there is no %.256s, since database %s is not enabled for change data capture", name, caller.Database)
		if database, _ := s.session.server.database(caller.Database); database.ID == uuid.Nil { // a system database, which cannot be
			return "", refusal.Hintf("USE the database that you mean.")
		}
		return "", refusal.Hintf("Run EXEC sys.sp_cdc_enable_db in it, or USE the database that you mean.")
	case (builtIn || schema == pgcatalog.InformationSchema) && !changes, role == dialect.Mentioned:
		return place, nil
	case !embedded:
		return place, s.notServed(caller, name, role)
	}
	if err := s.authorize(caller, name, role); err != nil {
		return "", err
	}
	found, ok := tables.Schema(s.ctx, caller.Database, schema)
	switch {
	case ok && role == dialect.Written && s.IsView(found.Name(), name.Object):
		return "", change.NotSupported.Errorf("%.256s is a view, and writing through one is not supported", name).Hintf("Write to its table.")
	case ok:
		return found.Name(), nil
	case role == dialect.Defined:
		return "", dialect.NoSuchSchema.Errorf("database %s has no schema %.128s", caller.Database, name.Schema).Hintf("CREATE SCHEMA makes one.")
	}
	return "", dialect.NoSuchTable.Errorf("there is no %.256s, since database %s has no schema %.128s", name, caller.Database, name.Schema).
		Hintf("sys.schemas lists them. A table of another database is database.schema.table.")
}

func (s *scope) IsView(place, name string) (is bool) {
	schema, _ := provider{}.Database(s.ctx, place)
	if views, ok := schema.(sql.ViewDatabase); ok {
		_, is, _ = views.GetViewDefinition(s.ctx, name) // binding meets the error again
	}
	return is
}

var actions = map[dialect.Role][]procs.Action{
	dialect.Read: {procs.Read}, dialect.Listed: {procs.Read},
	dialect.Written: {procs.Write}, dialect.Joined: {procs.Read, procs.Write}, dialect.Defined: {procs.Define},
}

func (s *scope) authorize(caller procs.Caller, name dialect.Name, role dialect.Role) error {
	for _, action := range actions[role] {
		if err := s.registry.Authorize(caller, action, name.String()); err != nil {
			return err
		}
		if action != procs.Read {
			s.changes[caller.Database] = true
		}
	}
	s.usesTables = true
	return nil
}

func (s *scope) isAttached() bool {
	database, _ := s.session.server.database(s.database)
	_, embedded := s.registry.Embedded(s.database)
	return database.ID != uuid.Nil && !embedded
}

// notServed says why a database that is not embedded has no such table.
func (s *scope) notServed(caller procs.Caller, name dialect.Name, role dialect.Role) error {
	database, _ := s.session.server.database(caller.Database)
	switch {
	case name.Object == "" && dialect.IsDefaultSchema(name.Schema): // SHOW TABLES
		return nil
	case role == dialect.Read && strings.HasPrefix(strings.ToLower(name.Object), "cdc_") && s.Table(dialect.PlaceOf(database.Name, dialect.SysSchema), name.Object) != nil:
		return dialect.NoSuchTable.Errorf("there is no %.256s in database %s", name, database.Name).Hintf("Did you mean sys.%s?", name.Object)
	case database.ID != uuid.Nil:
		return change.NotSupported.Errorf("%.256s cannot be reached here: %s is an attached database, whose own tables are not served", name, database.Name).
			Hintf("Connect to that database directly; sys.cdc_datastores has its address. Here it has the schemas sys and cdc.")
	case role == dialect.Written || role == dialect.Defined:
		return change.NotSupported.Errorf("changing %.256s is not supported: %s is a system database, and holds no tables of yours", name, database.Name).
			Hintf("Run CREATE DATABASE, and then USE it.")
	}
	return dialect.NoSuchTable.Errorf("there is no %.256s in database %s", name, database.Name).
		Hintf("USE the database that has it. Views are in the schema sys, and EXEC sys.sp_help lists them.")
}

func (s *scope) Table(place, name string) sql.Table {
	schema, err := provider{}.Database(s.ctx, place)
	if err != nil {
		return nil
	}
	if table, ok, _ := schema.GetTableInsensitive(s.ctx, name); ok { // binding meets the error again
		return table
	}
	return nil
}

func (s *scope) TableFunction(name dialect.Name) (string, error) {
	caller, err := s.admit(name.Database)
	if err != nil {
		return "", err
	}
	f, err := s.registry.TableFunction(caller, name.Object)
	key := strings.ToLower(caller.Database + dialect.SchemaSeparator + name.Object)
	s.tableFunctions[key] = f
	return key, err
}

func (s *scope) Function(name dialect.Name) (string, bool, error) {
	caller, err := s.admit(name.Database)
	if err != nil {
		return "", false, err
	}
	_, ok := s.registry.Function(caller, name.Object)
	return caller.Database, ok, nil
}

func (*scope) InTSQL(function string) bool { return conform.InTSQL(function) }
