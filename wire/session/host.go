package session

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/types"

	"millrace/engine/change"
	"millrace/wire/dialect"
	"millrace/wire/dialect/pgsql"
	"millrace/wire/dialect/pgtypes"
	"millrace/wire/pgcatalog"
	"millrace/wire/sqlengine"
)

// host is a scope as the postgres dialect sees it.
type host struct {
	*scope
	execution execution
	env       *pgtypes.Env
	// path is search_path, or empty for the default.
	path string
	// query is the statement, if it is being run.
	query *dialect.Query
}

func (e execution) newHost(ctx context.Context) *host {
	e.state.planning = dialect.Postgres
	scope := e.newScope()
	scope.enter(ctx)
	h := scope.host()
	h.execution = e
	h.path, _ = e.changed("search_path")
	h.ctx.SetQueryTime(h.env.TransactionStart)
	return h
}

// host returns one that can only read.
func (s *scope) host() *host {
	h := &host{scope: s, env: s.session.Formats()}
	now := time.Now()
	h.env.Ctx, h.env.StatementStart, h.env.TransactionStart = s.ctx, now, cmp.Or(s.session.tx.started, now)
	h.env.Objects = h.catalog(s.database)
	return h
}

func (h *host) statement(tree *dialect.Tree) *pgsql.Statement {
	return &pgsql.Statement{Tree: tree, Host: h, Env: h.env, Library: pgcatalog.Library()}
}

func (h *host) bind(tree *dialect.Tree, params []sql.Type) (_ *pgsql.Plan, err error) {
	defer recoverInto(&err)
	statement := h.statement(tree)
	statement.Params, statement.Args = params, h.execution.args
	return statement.Bind()
}

// catalog returns a database's, as this statement sees it.
func (h *host) catalog(database string) *pgcatalog.Catalog {
	if h.catalogs[database] == nil {
		h.catalogs[database] = pgcatalog.New(inventory{h, h.caller(database)})
	}
	return h.catalogs[database]
}

// searchPath lists the schemas of search_path that a database has.
func (h *host) searchPath(database string) (schemas []string) {
	if h.path == "" {
		return []string{dialect.DefaultSchema}
	}
	for _, name := range pgcatalog.SplitNames(h.path, ',') {
		if name == "$user" {
			name = h.session.login.Name
		}
		if dialect.IsDefaultSchema(name) {
			name = dialect.DefaultSchema
		}
		if _, ok := h.schema(h.ctx, h.caller(database), name, name); ok {
			schemas = append(schemas, name)
		}
	}
	return schemas
}

func (h *host) Relation(name dialect.Name, role dialect.Role) (pgsql.Relation, error) {
	caller, err := h.admit(name.Database)
	if err != nil {
		return pgsql.Relation{}, err
	}
	if name.Schema == "" {
		name.Schema = h.schemaOf(caller.Database, name.Object, role)
	}
	found := pgsql.Relation{Name: dialect.Name{Database: caller.Database, Schema: name.Schema, Object: name.Object}}
	if pgcatalog.IsSchema(name.Schema) {
		if role != dialect.Read {
			return found, dialect.ReadOnlySchema(name.Schema)
		}
		found.Table = h.catalog(caller.Database).Table(name.Schema, name.Object)
	} else if err := h.find(&found, name, role); err != nil {
		return found, err
	}
	if found.Table == nil && found.View == nil && role != dialect.Defined {
		return found, dialect.NoSuchTable.Errorf("relation %.256q does not exist", name).Hintf("sys.tables lists the tables, and EXEC sys.sp_help the views in sys.")
	}
	found.OID = pgcatalog.RelationOID(found.Name.Schema, found.Name.Object)
	return found, nil
}

// schemaOf goes along the search path. What is nowhere on it belongs in its first schema.
func (h *host) schemaOf(database, object string, role dialect.Role) string {
	if role != dialect.Defined && h.catalog(database).Table(pgcatalog.Schema, object) != nil {
		return pgcatalog.Schema
	}
	path := h.searchPath(database)
	if len(path) == 0 {
		return strings.Trim(h.path, `"`) // for the message that there is no such schema
	}
	for _, schema := range path {
		place := dialect.PlaceOf(database, schema)
		if len(path) == 1 || h.Table(place, object) != nil || h.IsView(place, object) {
			return schema
		}
	}
	return path[0]
}

// find looks for a table or a view, and leaves found without either if there is none.
func (h *host) find(found *pgsql.Relation, name dialect.Name, role dialect.Role) error {
	place, err := h.Place(name, role)
	if err != nil {
		return err
	}
	reader := *h
	reader.scope = h.within(found.Name.Database)
	found.Name.Schema, found.Host = dialect.SchemaOf(place), &reader
	in, err := provider{}.Database(h.ctx, place)
	if err != nil {
		return err
	}
	table, ok, err := in.GetTableInsensitive(h.ctx, name.Object)
	if ok && err == nil {
		found.Table, found.Name.Object = table, table.Name()
	}
	views, hasViews := in.(sql.ViewDatabase)
	if ok || err != nil || !hasViews {
		return err
	}
	view, ok, err := views.GetViewDefinition(h.ctx, name.Object)
	if !ok || err != nil {
		return err
	}
	found.Name.Object = view.Name
	if role == dialect.Defined { // it can be dropped or replaced, though it no longer works
		found.Table = sqlengine.MakeTable(view.Name, nil, nil)
		return nil
	}
	return h.openView(found, view.CreateViewStatement)
}

func (h *host) SysFunction(name dialect.Name) (sql.Function, error) {
	caller, err := h.admit(name.Database)
	if err != nil || name.Schema != "" && !strings.EqualFold(name.Schema, dialect.SysSchema) {
		return nil, err
	}
	f, _ := h.registry.Function(caller, name.Object)
	return f, nil
}

func (h *host) ChangeFunction(name dialect.Name) (sql.TableFunction, error) {
	caller, err := h.admit(name.Database)
	if err != nil {
		return nil, err
	}
	return h.registry.TableFunction(caller, name.Object)
}

func (h *host) Variable(name string) (*expression.Literal, error) {
	state := h.session.state
	if strings.HasPrefix(name, "@@") { // MySQL's clients ask for some in any dialect
		value, err := state.GetSessionVariable(h.ctx, name[strings.LastIndexAny(name, "@.")+1:])
		return expression.NewLiteral(value, types.ApproximateTypeFromValue(value)), sqlengine.Classify(err)
	}
	if _, err := state.variable(name); err != nil {
		return nil, err
	}
	typ, value, err := state.GetUserVariable(h.ctx, name)
	return expression.NewLiteral(value, typ), err
}

func (h *host) Editor(table sql.Table) (pgsql.Editor, error) {
	keyed, ok := table.(sql.ForeignKeyTable)
	if !ok {
		return nil, change.NotSupported.Errorf("%s cannot be written", table.Name()).Hintf("Only the tables of an embedded database can be.")
	}
	editor, _, err := analyzer.BuildForeignKeyEditor(h.ctx, h.session.server.engine.Analyzer.Catalog, keyed)
	if editor == nil {
		return keyed.GetForeignKeyEditor(h.ctx), err
	}
	return &plan.ForeignKeyHandler{Table: keyed, Sch: table.Schema(h.ctx), Editor: editor}, err
}

func (h *host) Define(step dialect.Step) error {
	written, err := step.Query()
	if err != nil {
		return change.Explain(err)
	}
	t, err := written.Translate(h.ctx, h.scope)
	if err != nil {
		return change.Explain(sqlengine.Classify(err)) // its lines are not the user's
	}
	defer h.session.actIn(t.Place)()
	e := h.execution
	e.args = nil
	rows, err := e.run(h.ctx, &query{Translation: t, scope: h.scope})
	if err == nil {
		_, err = sql.RowIterToRows(h.ctx, rows)
	}
	return sqlengine.Classify(err)
}

func (h *host) DefineView(name dialect.Name) error {
	database, err := h.session.server.database(name.Database)
	if err != nil {
		return err
	}
	schema, _ := h.schema(h.ctx, h.caller(name.Database), name.Schema, "")
	views := schema.(sql.ViewDatabase)
	if err := views.DropView(h.ctx, name.Object); err != nil && !sql.ErrViewDoesNotExist.Is(err) {
		return err
	}
	whole := dialect.StoredView{Dialect: dialect.Postgres, Database: database.ID.String(), Path: h.path, Text: h.execution.text}
	return views.CreateView(h.ctx, name.Object, dialect.StoredView{Dialect: dialect.Postgres, Text: h.query.ViewQuery()}.String(), whole.String())
}

func (h *host) Notice(text string) { h.execution.notice(text) }
