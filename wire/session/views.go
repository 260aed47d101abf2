package session

import (
	"context"
	"strconv"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/google/uuid"

	"millrace/engine/change"
	"millrace/wire/dialect"
	"millrace/wire/dialect/pgsql"
	"millrace/wire/dialect/pgtypes"
	"millrace/wire/sqlengine"
)

// A view is run by its own dialect, whichever reads it. To the other side it is a table.

// maxViews bounds the views that one statement expands, which would otherwise not end for a view defined on itself.
const maxViews = 256

// within returns the scope of something in another database.
func (s *scope) within(database string) *scope {
	other := *s
	other.database, other.bare = database, ""
	return &other
}

// scopeOfView returns the one in which a view's names are found.
func (s *scope) scopeOfView(view dialect.StoredView) (*scope, error) {
	if s.views++; s.views > maxViews {
		return nil, change.LimitExceeded.Errorf("the statement reads more than %d views, or a view that is defined on itself", maxViews).
			Hintf("Redefine the view on tables.")
	}
	id, _ := uuid.Parse(view.Database)
	return s.within(s.session.server.catalog.State().DatastoreWithID(id).Name), nil
}

// openView fills in what the postgres dialect needs to read a view.
func (s *scope) openView(found *pgsql.Relation, text string) error {
	view, _ := dialect.ReadView(text)
	if view.Dialect != dialect.Postgres {
		var err error
		found.Table, err = s.engineView(found.Name, view.Dialect)
		return err
	}
	own, err := s.scopeOfView(view)
	if err != nil {
		return err
	}
	q, err := view.Query()
	if err != nil {
		return err
	}
	h := own.host()
	h.path, found.Host = view.Path, h
	if found.View, err = q.Tree(); err != nil {
		return change.Explain(err) // its lines are not the reader's
	}
	return nil
}

// engineView has the SQL engine run a view.
func (s *scope) engineView(name dialect.Name, d dialect.Dialect) (sql.Table, error) {
	e := execution{Session: s.session}
	// A plan is good for one run, and the view may be read many times.
	planned := func(use func(*query) error) error {
		defer func(before dialect.Dialect) { e.state.planning = before }(e.state.planning)
		e.state.planning = d
		text := "SELECT * FROM " + dialect.QuoteName(dialect.PlaceOf(name.Database, name.Schema)) + "." + dialect.QuoteName(name.Object)
		tree, err := sqlparser.Parse(text)
		if err != nil {
			return err
		}
		return use(&query{Translation: dialect.Resolved(tree, text), scope: s})
	}
	var schema sql.Schema
	err := planned(func(q *query) error {
		err := e.plan(s.ctx, q)
		if err == nil {
			schema = q.node.Schema(s.ctx).Copy()
		}
		return err
	})
	for _, column := range schema {
		column.PrimaryKey = false
	}
	return sqlengine.MakeTable(name.Object, schema, func() (rows sql.RowIter, err error) {
		defer func(before int) { s.views = before }(s.views)
		err = planned(func(q *query) error {
			rows, err = e.run(s.ctx, q)
			return err
		})
		return rows, err
	}), err
}

// postgresView returns a view of the postgres dialect as a table of its types.
func (s *scope) postgresView(name, text string) (sql.Table, error) {
	bind := func() (*pgsql.Plan, error) {
		defer func(before int) { s.views = before }(s.views) // only what is nested counts
		var found pgsql.Relation
		if err := s.openView(&found, text); err != nil {
			return nil, err
		}
		return found.Host.(*host).statement(found.View).BindView()
	}
	plan, err := bind()
	if err != nil {
		return nil, err
	}
	return sqlengine.MakeTable(name, plan.Columns, func() (sql.RowIter, error) {
		plan, err := bind()
		if err != nil {
			return nil, err
		}
		return plan.Rows(), nil
	}), nil
}

// viewColumns returns none for a view that no longer works, since that must not keep a client from listing the others.
func (s *scope) viewColumns(name dialect.Name, text string) sql.Schema {
	defer func(before int) { s.views = before }(s.views)
	var table sql.Table
	var err error
	if view, _ := dialect.ReadView(text); view.Dialect == dialect.Postgres {
		table, err = s.postgresView(name.Object, text)
	} else {
		table, err = s.engineView(name, view.Dialect)
	}
	if err != nil {
		return nil
	}
	return table.Schema(s.ctx)
}

// viewParser is the engine's parser, but for the views that we stored.
type viewParser struct{ sql.Parser }

func (p viewParser) ParseWithOptions(ctx context.Context, text string, delimiter rune, multi bool, options sqlparser.ParserOptions) (sqlparser.Statement, string, string, error) {
	view, stored := dialect.ReadView(text)
	reader, ok := scopeOf(ctx)
	if !stored || !ok {
		return p.Parser.ParseWithOptions(ctx, text, delimiter, multi, options)
	}
	tree, err := reader.translateView(view)
	return tree, text, "", err
}

func (s *scope) translateView(view dialect.StoredView) (sqlparser.Statement, error) {
	if view.Dialect != dialect.Postgres {
		own, err := s.scopeOfView(view)
		if err != nil {
			return nil, err
		}
		own.bare = view.Path
		return view.Translate(s.ctx, own)
	}
	table, err := s.postgresView(strconv.Itoa(len(s.bridged)), view.String())
	if err != nil {
		return nil, err
	}
	s.bridged = append(s.bridged, s.forEngine(table, bridgeName))
	return sqlparser.Parse("CREATE VIEW v AS SELECT * FROM " + dialect.QuoteName(bridgeName) + "." + dialect.QuoteName(table.Name()))
}

// forEngine gives a table of PostgreSQL's types those of the SQL engine.
func (s *scope) forEngine(table sql.Table, place string) sql.Table {
	own := table.Schema(s.ctx)
	schema := pgtypes.EngineSchema(own)
	for _, column := range schema {
		column.Source, column.DatabaseSource = table.Name(), place
	}
	return sqlengine.MakeTable(table.Name(), schema, func() (sql.RowIter, error) {
		partitions, err := table.Partitions(s.ctx)
		return sqlengine.MapRows(sql.NewTableRowIter(s.ctx, table, partitions), func(row sql.Row) (sql.Row, error) { return pgtypes.EngineRow(own, row) }), err
	})
}

// bridgeName cannot be written by a user.
const bridgeName = "@views"

// bridge is the database in which the SQL engine finds a statement's bridged views, by number.
type bridge struct{ *findings }

func (bridge) Name() string                                 { return bridgeName }
func (bridge) GetTableNames(*sql.Context) ([]string, error) { return nil, nil }

func (b bridge) GetTableInsensitive(_ *sql.Context, name string) (sql.Table, bool, error) {
	n, err := strconv.ParseUint(name, 10, 16)
	if err != nil || int(n) >= len(b.bridged) {
		return nil, false, sql.ErrTableNotFound.New(name)
	}
	return b.bridged[n], true, nil
}
