package session

import (
	"maps"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/procs"
	"millrace/wire/dialect"
	"millrace/wire/pgcatalog"
)

// inventory tells a catalog what a login may know of. It finds tables as a query does, so the two cannot disagree.
type inventory struct {
	host   *host
	caller procs.Caller
}

func (i inventory) Context() *sql.Context     { return i.host.ctx }
func (i inventory) Caller() procs.Caller      { return i.caller }
func (i inventory) SearchPath() []string      { return i.host.searchPath(i.caller.Database) }
func (i inventory) Routines() []procs.Routine { return i.host.registry.Routines(i.caller) }
func (i inventory) Schemas() []string         { return i.host.schemas(i.host.ctx, i.caller) }

func (i inventory) May(action procs.Action, database string) bool {
	return i.host.registry.Authorize(i.host.caller(database), action, "") == nil
}

func (i inventory) Databases() []string {
	return slices.DeleteFunc(i.host.registry.Databases(), func(name string) bool { return !i.May(procs.Use, name) })
}

func (i inventory) Logins() (logins []pgcatalog.Login) {
	state := i.host.session.server.catalog.State()
	own, _ := state.Login(i.caller.Login)
	for _, login := range state.Logins.All() {
		if own.ID == i.caller.LoginID && (own.Sysadmin || login.Name == own.Name) {
			logins = append(logins, pgcatalog.Login{Name: login.Name, Sysadmin: login.Sysadmin})
		}
	}
	return logins
}

func (i inventory) Relations(schema string) (all []pgcatalog.Relation, err error) {
	ctx := i.host.ctx
	in, _ := i.host.schema(ctx, i.caller, schema, dialect.PlaceOf(i.caller.Database, schema))
	names, err := in.GetTableNames(ctx)
	for _, name := range names {
		table, _, err := in.GetTableInsensitive(ctx, name)
		if err != nil {
			return nil, err
		}
		if table != nil {
			all = append(all, pgcatalog.Relation{Name: name, Table: table, View: schema == dialect.SysSchema})
		}
	}
	withViews, ok := in.(sql.ViewDatabase)
	if !ok || err != nil {
		return all, err
	}
	views, err := withViews.AllViews(ctx)
	for _, view := range views {
		query, _ := dialect.ReadView(view.TextDefinition)
		name := dialect.Name{Database: i.caller.Database, Schema: schema, Object: view.Name}
		columns := func() sql.Schema { return i.host.viewColumns(name, view.CreateViewStatement) }
		all = append(all, pgcatalog.Relation{Name: view.Name, View: true, Query: query.Text, Columns: columns})
	}
	return all, err
}

func (i inventory) Settings() (all []pgcatalog.Setting) {
	for _, p := range parameters {
		all = append(all, pgcatalog.Setting{Name: p.name, Value: i.host.session.current(p), Default: p.value, Doc: p.doc})
	}
	return all
}

func (i inventory) Setting(name string) (string, error) {
	setting, err := i.host.session.Setting(name)
	return setting.Value, err
}

func (i inventory) Set(name, value string, local bool) error {
	return i.host.session.set(name, value, local)
}

func (i inventory) Cursors() (all []pgcatalog.Cursor) {
	cursors := i.host.session.cursors
	for _, name := range slices.Sorted(maps.Keys(cursors)) {
		all = append(all, pgcatalog.Cursor{Name: name, Statement: cursors[name].text, Holdable: cursors[name].hold, Opened: cursors[name].opened})
	}
	return all
}
