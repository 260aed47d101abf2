package session

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/procs"
	"millrace/wire/dialect"
)

// provider shows the instance to the SQL engine. The engine has databases and no schemas,
// so each schema is a database to it: shop is shop's own tables, and shop/sys is its views.
// A bare sys means the current database's.
type provider struct{ registry *procs.Registry }

func (p provider) Database(ctx *sql.Context, name string) (sql.Database, error) {
	if database, ok := p.registry.Database(name); ok {
		return emptyDatabase(database), nil
	}
	if strings.EqualFold(name, dialect.SysSchema) {
		return sysSchema{p.registry, dialect.SysSchema, ctx.GetCurrentDatabase()}, nil
	}
	if owner, ok := strings.CutSuffix(name, dialect.SchemaSeparator+dialect.SysSchema); ok {
		if database, ok := p.registry.Database(owner); ok {
			return sysSchema{p.registry, name, database}, nil
		}
		name = owner
	}
	return nil, sql.ErrDatabaseNotFound.New(name)
}

func (p provider) HasDatabase(ctx *sql.Context, name string) bool {
	_, err := p.Database(ctx, name)
	return err == nil
}

func (p provider) AllDatabases(ctx *sql.Context) []sql.Database {
	all := []sql.Database{sysSchema{p.registry, dialect.SysSchema, ctx.GetCurrentDatabase()}}
	for _, name := range p.registry.Databases() {
		all = append(all, emptyDatabase(name))
	}
	return all
}

// Function gives the query that is being planned its dialect's functions.
func (provider) Function(ctx *sql.Context, _, name string) (sql.Function, bool) {
	s, ok := ctx.Session.(*state)
	if !ok { // the engine is starting
		return nil, false
	}
	return s.planning.Function(name)
}

// emptyDatabase has no tables that we serve: an attached database's are read by connecting to it.
type emptyDatabase string

func (d emptyDatabase) Name() string { return string(d) }

func (emptyDatabase) GetTableNames(*sql.Context) ([]string, error) { return nil, nil }

func (emptyDatabase) GetTableInsensitive(*sql.Context, string) (sql.Table, bool, error) {
	return nil, false, nil
}
