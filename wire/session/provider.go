package session

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/procs"
	"millrace/wire/dialect"
)

// provider shows the instance to the SQL engine, which has databases and no schemas: to it,
// shop is the schema dbo of shop, and shop/sys is shop's views. It shows a statement only what
// its login may see, whatever path the engine takes to a table.
type provider struct{}

func (provider) Database(ctx *sql.Context, place string) (sql.Database, error) {
	s, ok := scopeOf(ctx)
	if !ok {
		return nil, sql.ErrDatabaseNotFound.New(place)
	}
	if place == bridgeName {
		return bridge{s.findings}, nil
	}
	database, schema, _ := strings.Cut(place, dialect.SchemaSeparator)
	if place == dialect.SysSchema { // as AllDatabases lists it
		database, schema = s.database, place
	}
	caller, err := s.admit(database)
	if err != nil {
		return nil, err
	}
	if found, ok := s.schema(ctx, caller, schema, place); ok {
		return found, nil
	}
	return nil, sql.ErrDatabaseNotFound.New(place)
}

func (p provider) HasDatabase(ctx *sql.Context, name string) bool {
	_, err := p.Database(ctx, name)
	return err == nil
}

// AllDatabases is what SHOW DATABASES and information_schema go by. Only the second has every schema.
func (provider) AllDatabases(ctx *sql.Context) (all []sql.Database) {
	s, ok := scopeOf(ctx)
	if !ok {
		return nil
	}
	add := func(caller procs.Caller, schema, place string) {
		if found, ok := s.schema(ctx, caller, schema, place); ok {
			all = append(all, found)
		}
	}
	add(s.caller(s.database), dialect.SysSchema, dialect.SysSchema)
	for _, name := range s.registry.Databases() {
		caller, err := s.admit(name)
		if err != nil {
			continue
		}
		if add(caller, "", name); s.showsDatabases {
			continue
		}
		add(caller, dialect.CDCSchema, placeOf(name, dialect.CDCSchema))
		if tables, ok := s.registry.Embedded(name); ok && s.refusal(caller) == nil {
			for _, schema := range tables.Schemas(ctx, name) {
				if schema.Name() != name {
					all = append(all, schema)
				}
			}
		}
	}
	return all
}

func (provider) Function(ctx *sql.Context, qualifier, name string) (sql.Function, bool) {
	s, ok := scopeOf(ctx)
	if !ok { // the engine is starting
		return nil, false
	}
	return dialect.Function(qualifier, name, func(database string) (sql.Function, bool) {
		return s.registry.Function(s.caller(database), name)
	})
}

// TableFunction takes a name that scope.TableFunction gave.
func (provider) TableFunction(ctx *sql.Context, name string) (sql.TableFunction, bool) {
	s, ok := scopeOf(ctx)
	if !ok {
		return nil, false
	}
	f, ok := s.tableFunctions[strings.ToLower(name)]
	return f, ok
}

func (p provider) WithTableFunctions(...sql.TableFunction) (sql.TableFunctionProvider, error) {
	return p, nil
}

// closedSchema has no tables for this statement. If it has any at all, refusal says why they are not served.
type closedSchema struct {
	name    string
	refusal error
}

func (c closedSchema) Name() string { return c.name }

func (closedSchema) GetTableNames(*sql.Context) ([]string, error) { return nil, nil }

func (c closedSchema) GetTableInsensitive(*sql.Context, string) (sql.Table, bool, error) {
	return nil, false, c.refusal
}
