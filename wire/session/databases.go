package session

import (
	"cmp"
	"context"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/google/uuid"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/procs"
	"millrace/wire/dialect"
	"millrace/wire/sqlengine"
)

// Database is the current database.
func (s *Session) Database() string { return s.database.Name }

// Use changes the current database. In the mysql dialect it also takes a schema, by a name that SHOW DATABASES gives.
func (s *Session) Use(name string) error {
	database, err := s.server.database(name)
	var schema string
	if err != nil && s.Dialect() == dialect.MySQL {
		if database, schema = s.findSchema(name); schema != "" {
			err = nil
		}
	}
	if err == nil {
		err = s.server.registry.Authorize(s.caller(database.Name), procs.Use, "")
	}
	if err == nil {
		s.moveTo(database, schema)
	}
	return err
}

// findSchema takes schema or database/schema. It returns no schema if the login knows of no such one.
func (s *Session) findSchema(name string) (database catalog.Datastore, schema string) {
	in, name, qualified := strings.Cut(name, dialect.SchemaSeparator)
	if !qualified {
		in, name = cmp.Or(s.database.Name, defaultDatabase), in
	}
	database, err := s.server.database(in)
	if err != nil {
		return database, ""
	}
	ctx, statement := s.tables.Start(context.Background(), "", nil)
	defer func() { _ = statement.End(nil) }() // it wrote nothing
	for _, known := range s.newScope().schemas(ctx, s.caller(database.Name)) {
		if strings.EqualFold(known, name) {
			return database, known
		}
	}
	return database, ""
}

func (s *Session) moveTo(database catalog.Datastore, schema string) {
	if s.database, s.schema = database, schema; dialect.IsDefaultSchema(schema) {
		s.schema = ""
	}
	s.state.SetCurrentDatabase(s.place())
}

// place is the SQL engine's name for where the session is.
func (s *Session) place() string { return dialect.PlaceOf(s.database.Name, s.schema) }

func (s *Session) caller(database string) procs.Caller {
	return procs.Caller{Login: s.login.Name, LoginID: s.login.ID, Database: database}
}

// present returns the current database as it is now, with no name if it has been dropped.
func (s *Session) present() catalog.Datastore {
	if s.database.ID == uuid.Nil {
		return s.database
	}
	return s.server.catalog.State().DatastoreWithID(s.database.ID)
}

// checkDatabase keeps a statement from running in a database that has gone, or in another that has taken its name.
func (s *Session) checkDatabase(action dialect.Action) error {
	switch action.(type) {
	case *dialect.Use, dialect.Transaction, *dialect.SetOption, *dialect.Deallocate:
		return nil
	}
	switch now := s.present(); now.Name {
	case s.database.Name:
		return nil
	case "":
		return noSuchDatabase.Errorf("the current database, %s, has been dropped", s.database.Name).Hintf("USE another, such as master.")
	default:
		return noSuchDatabase.Errorf("the current database, %s, has been renamed to %s", s.database.Name, now.Name).Hintf("USE it by its new name.")
	}
}

// followDatabase goes along with what the session's own call did to its database.
func (e execution) followDatabase() {
	now := e.present()
	if now.Name == "" {
		e.notice("the current database is now " + defaultDatabase)
		now = catalog.Datastore{Name: defaultDatabase}
	}
	e.moveTo(now, "")
}

var databaseProcedures = map[dialect.Verb]string{
	dialect.Create: "sp_create_database", dialect.Alter: "sp_renamedb", dialect.Drop: "sp_drop_database",
}

func (e execution) defineDatabase(d *dialect.DefineDatabase) (*cursor, error) {
	done := finished(string(d.Verb) + " DATABASE")
	if _, exists := e.server.registry.Database(d.Name); d.Conditional && exists == (d.Verb == dialect.Create) {
		e.skipped("database", d.Name, exists)
		return done, nil
	}
	if e.Dialect() == dialect.MySQL {
		if err := e.commit(); err != nil {
			return nil, err
		}
	}
	if err := e.beforeCall(done.result.Command); err != nil {
		return nil, err
	}
	args := []procs.Arg{{Value: procs.TextValue(d.Name)}}
	if d.Verb == dialect.Alter {
		args = append(args, procs.Arg{Value: procs.TextValue(d.NewName)})
	}
	_, err := e.call(e.caller(e.Database()), databaseProcedures[d.Verb], args, &reply{execution: e})
	return done, err
}

func (e execution) skipped(kind, name string, exists bool) {
	e.notice(kind + " " + name + map[bool]string{true: " already exists", false: " does not exist"}[exists])
}

func (e execution) defineSchema(d *dialect.DefineSchema) (err error) {
	caller := e.caller(e.Database())
	tables, embedded := e.server.registry.Embedded(caller.Database)
	switch {
	case isBuiltIn(d.Name), strings.EqualFold(d.Name, sql.InformationSchemaDatabaseName), strings.EqualFold(d.Name, "pg_catalog"):
		return dialect.ReadOnlySchema(d.Name)
	case strings.Contains(d.Name, dialect.SchemaSeparator) || strings.HasPrefix(d.Name, "@"):
		return change.InvalidArgument.Errorf("%.128s cannot be the name of a schema", d.Name).Hintf("Choose one with no slash, that does not start with @.")
	case !embedded:
		return e.newScope().notServed(caller, dialect.Name{Object: d.Name}, dialect.Defined)
	}
	if err := e.server.registry.Authorize(caller, procs.Define, d.Name); err != nil {
		return err
	}
	if err := e.enter([]string{caller.Database}, true); err != nil {
		return err
	}
	name := d.Name
	if dialect.IsDefaultSchema(name) {
		name = dialect.DefaultSchema
	}
	ctx, statement := e.tables.Start(e.ctx.Context, e.text, nil)
	defer func() { err = sqlengine.Classify(statement.End(err)) }()
	defer recoverInto(&err)
	if _, exists := tables.Schema(ctx, caller.Database, name); d.Conditional && exists == (d.Verb == dialect.Create) {
		e.skipped("schema", d.Name, exists)
		return nil
	}
	if d.Verb == dialect.Create {
		return tables.CreateSchema(ctx, name)
	}
	return tables.DropSchema(ctx, name)
}
