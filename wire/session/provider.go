package session

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"millrace/procs"
	"millrace/wire/dialect"
	"millrace/wire/dialect/conform"
	"millrace/wire/pgcatalog"
	"millrace/wire/sqlengine"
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
	if _, ok := s.registry.Database(database); !ok && schema == "" && s.IsSchema(place) { // as AllDatabases lists it
		found, ok := s.schema(ctx, s.caller(s.database), place, place)
		if !ok {
			return nil, sql.ErrDatabaseNotFound.New(place)
		}
		return renamed{found, place}, nil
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

// AllDatabases is what SHOW DATABASES and information_schema go by. Both have the schemas of the current
// database under their own names, and only the second has every database/schema.
func (p provider) AllDatabases(ctx *sql.Context) (all []sql.Database) {
	s, ok := scopeOf(ctx)
	if !ok {
		return nil
	}
	add := func(caller procs.Caller, schema, place string) {
		if found, ok := s.schema(ctx, caller, schema, place); ok {
			all = append(all, found)
		}
	}
	for _, schema := range s.schemas(ctx, s.caller(s.database)) {
		if _, taken := s.registry.Database(schema); !taken && !dialect.IsDefaultSchema(schema) {
			if found, err := p.Database(ctx, schema); err == nil {
				all = append(all, found)
			}
		}
	}
	for _, name := range s.registry.Databases() {
		caller, err := s.admit(name)
		if err != nil {
			continue
		}
		if add(caller, "", name); s.showsDatabases {
			continue
		}
		add(caller, dialect.CDCSchema, dialect.PlaceOf(name, dialect.CDCSchema))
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
	if err := ctx.Err(); err != nil { // binding has no other place to stop
		return sql.FunctionN{Name: name, Fn: func(*sql.Context, ...sql.Expression) (sql.Expression, error) { return nil, err }}, true
	}
	f, ours := conform.Function(qualifier, name, func(database string) (sql.Function, bool) {
		return s.registry.Function(s.caller(database), name)
	})
	if ours {
		return f, true
	}
	return sqlengine.CheckedFunction(ctx, name, s.session.state.maxKept)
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

// renamed is a schema under its name alone. It is only listed: a statement reaches its tables by their Place.
type renamed struct {
	sql.Database
	name string
}

func (r renamed) Name() string { return r.name }

func (r renamed) AllViews(ctx *sql.Context) ([]sql.ViewDefinition, error) {
	if views, ok := r.Database.(sql.ViewDatabase); ok {
		return views.AllViews(ctx)
	}
	return nil, nil
}

func (r renamed) GetViewDefinition(ctx *sql.Context, name string) (sql.ViewDefinition, bool, error) {
	if views, ok := r.Database.(sql.ViewDatabase); ok {
		return views.GetViewDefinition(ctx, name)
	}
	return sql.ViewDefinition{}, false, nil
}

func (r renamed) CreateView(*sql.Context, string, string, string) error {
	return dialect.ReadOnlySchema(r.name)
}
func (r renamed) DropView(*sql.Context, string) error { return dialect.ReadOnlySchema(r.name) }

// standardViews is information_schema as T-SQL has it: the standard's, for one database.
type standardViews struct {
	scope *scope
	place string
}

func (v standardViews) Name() string { return v.place }

func (standardViews) GetTableNames(*sql.Context) ([]string, error) {
	return pgcatalog.TableNames(pgcatalog.InformationSchema), nil
}

func (v standardViews) GetTableInsensitive(ctx *sql.Context, name string) (sql.Table, bool, error) {
	table := v.scope.host().catalog(v.scope.database).Table(pgcatalog.InformationSchema, strings.ToLower(name))
	if table == nil {
		return nil, false, nil
	}
	made := v.scope.forEngine(table, v.place)
	for _, column := range made.Schema(ctx) {
		if types.IsTextOnly(column.Type) {
			column.Type = types.CreateLongText(dialect.TSQL.Collation(0))
		}
	}
	return made, true, nil
}
