package session

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strconv"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/planbuilder"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/vt/sqlparser"

	"millrace/engine/change"
	"millrace/engine/datastore/embedded"
	"millrace/wire/dialect"
	"millrace/wire/dialect/conform"
	"millrace/wire/sqlengine"
)

func (s *Session) engineContext(ctx context.Context) *sql.Context {
	return sql.NewContext(ctx, sql.WithSession(s.state), sql.WithMemoryManager(s.server.engine.MemoryManager))
}

// query is a statement on its way through the SQL engine.
type query struct {
	*dialect.Translation
	scope *scope
	node  sql.Node
	flags *sql.QueryFlags
}

// translate resolves q's names. It does so in a statement of its own, since the tree has to exist
// before the statement that runs it can know what to lock.
func (e execution) translate(q *dialect.Query) (_ *query, err error) {
	for _, v := range q.Variables() {
		if _, err := e.state.variable(v.Value); err != nil {
			return nil, &dialect.LineError{Line: v.Line, Err: change.Explain(err)}
		}
	}
	e.state.planning = q.Dialect
	ctx, statement := e.tables.Start(e.ctx.Context, e.text, nil)
	defer func() { err = statement.End(err) }()
	scope := e.newScope()
	t, err := q.Translate(scope.enter(ctx), scope)
	if err != nil {
		return nil, sqlengine.Classify(err)
	}
	if show, ok := t.Tree.(*sqlparser.Show); ok {
		scope.showsDatabases = show.Table.IsEmpty()
	}
	return &query{Translation: t, scope: scope}, nil
}

// bind makes q's plan. With no arguments, its placeholders stay in it.
func (e execution) bind(ctx *sql.Context, q *query) (err error) {
	binder := planbuilder.New(ctx, e.server.engine.Analyzer.Catalog, nil)
	if e.args != nil {
		binder.SetBindingsWithExpr(e.args.bindings(e.state.GetCollation()))
	}
	text := q.Text
	if q.Command == "CREATE VIEW" {
		database, err := e.server.database(dialect.DatabaseOf(q.Place))
		if err != nil {
			return err
		}
		text = dialect.StoredView{Dialect: q.Dialect, Database: database.ID.String(), Path: e.schema, Text: e.text}.String()
	}
	if q.node, q.flags, err = binder.BindOnly(q.Tree, text, nil); err != nil {
		if _, shows := q.Tree.(*sqlparser.Show); shows && sql.ErrTableNotFound.Is(err) {
			return notDescribed.Errorf("%v", err).Hintf("SHOW TABLES lists them.")
		}
		return sqlengine.Classify(err)
	}
	q.node, err = conform.Plan(ctx, q.Translation, q.node)
	return sqlengine.Classify(err)
}

// plan makes q ready to run.
func (e execution) plan(ctx *sql.Context, q *query) (err error) {
	if err := e.bind(ctx, q); err != nil {
		return err
	}
	q.node, err = e.server.engine.Analyzer.Analyze(ctx, q.node, nil, q.flags)
	return sqlengine.Classify(err)
}

// columns is nil for a statement with no result set.
func (q *query) columns(ctx *sql.Context) sql.Schema {
	if schema := q.node.Schema(ctx); len(schema) > 0 && !types.IsOkResultSchema(schema) && (q.Reads() || q.Returns()) {
		return schema
	}
	return nil
}

func (e execution) query(written *dialect.Query) (*cursor, error) {
	e.occupy()
	if e.state.leniency = nil; written.Dialect == dialect.Postgres {
		return e.postgres(written)
	}
	q, err := e.translate(written)
	if err != nil {
		return nil, err
	}
	if kill, ok := q.Tree.(*sqlparser.Kill); ok {
		return finished("KILL"), e.runKill(kill)
	}
	if err := e.enterTransaction(q); err != nil {
		return nil, err
	}
	if q.Place != "" && !q.Selects() {
		defer e.actIn(q.Place)()
	}
	rows, err := e.open(q, written.Dialect != dialect.MySQL && (q.Place == "" || q.Selects()))
	if err != nil {
		return nil, err
	}
	switch schema := q.columns(rows.ctx); {
	case !q.Reads():
		return rows.write(q, schema)
	case q.Assigns != nil:
		return e.assignRows(q.Assigns, rows)
	case schema != nil:
		return &cursor{Result{Command: "SELECT", Counted: true}, schema, rows}, nil
	}
	manual := !e.Autocommit()
	if err := rows.each(func(sql.Row) error { return nil }); err != nil || !manual || !e.Autocommit() {
		return finished("SET"), err
	}
	return finished("SET"), e.commit()
}

// actIn lasts until its result is called. The engine renames, and looks for an index, in the current database whatever the statement says.
func (s *Session) actIn(place string) (leave func()) {
	s.state.SetCurrentDatabase(place)
	return func() { s.state.SetCurrentDatabase(s.place()) }
}

// open starts q, which holds its snapshot, or its database, until the rows are closed.
func (e execution) open(q *query, strict bool) (_ *engineRows, err error) {
	inner, statement := e.tables.Start(e.ctx.Context, e.text, q.Tree)
	defer func() {
		if err != nil {
			err = statement.End(err)
		}
	}()
	defer recoverInto(&err)
	ctx := q.scope.enter(inner)
	iter, err := e.run(ctx, q)
	if err != nil {
		return nil, err
	}
	return &engineRows{ctx, iter, statement, strict, e.state.leniency}, nil
}

func (e execution) run(ctx *sql.Context, q *query) (sql.RowIter, error) {
	if err := e.plan(ctx, q); err != nil {
		return nil, err
	}
	engine := e.server.engine
	_, iter, _, err := engine.PrepQueryPlanForExecution(ctx, "", sqlengine.ExactUpdate(ctx, q.node, engine.Analyzer.ExecBuilder), q.flags)
	return iter, sqlengine.Classify(err)
}

// write runs a statement that changes something to its end, so that it has committed before the client hears of a row.
func (r *engineRows) write(q *query, returning sql.Schema) (*cursor, error) {
	result := Result{Command: q.Command, Counted: q.Place == ""}
	var returned []sql.Row
	err := r.each(func(row sql.Row) error {
		if returning != nil {
			returned = append(returned, row)
		} else if len(row) == 1 && types.IsOkResult(row) {
			done := types.GetOkResult(row)
			result.Rows, result.InsertID = done.RowsAffected, done.InsertID
			if update, ok := done.Info.(plan.UpdateInfo); ok {
				result.Rows, result.Unchanged = uint64(update.Matched), uint64(update.Matched-update.Updated)
			}
		}
		return nil
	})
	if returning != nil {
		return &cursor{result, returning, sql.RowsToRowIter(returned...)}, err
	}
	return &cursor{result: result}, err
}

func (e execution) runKill(kill *sqlparser.Kill) error {
	if e.kill == nil {
		return change.NotSupported.Errorf("KILL works only on the MySQL protocol").Hintf("Cancel the statement from its client.")
	}
	id, err := strconv.ParseUint(sqlparser.String(kill.ConnID), 10, 32)
	if err != nil {
		return change.InvalidArgument.Errorf("KILL takes a connection's number").Hintf("SELECT CONNECTION_ID() gives it.")
	}
	return e.kill(uint32(id), kill.Connection)
}

// engineRows are a query's rows, with the engine's errors classified. They keep to their statement's context.
type engineRows struct {
	ctx       *sql.Context
	iter      sql.RowIter
	statement *embedded.Statement
	// strict makes an error of the warnings with which MySQL carries on, as in WHERE 'a'.
	strict bool
	// leniency is such a warning. Constants are folded, and warned of, before the first row.
	leniency *sql.Warning
}

func (r *engineRows) Next(*sql.Context) (sql.Row, error) {
	if err := r.ctx.Err(); err != nil {
		return nil, err
	}
	state := r.ctx.Session.(*state)
	state.leniency = r.leniency
	row, err := r.iter.Next(r.ctx)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, sqlengine.Classify(err)
	}
	if w := state.leniency; w != nil && r.strict {
		return nil, dialect.ConversionFailed.Errorf("conversion failed: %s", w.Message).Hintf("Compare or cast the value.")
	}
	return row, err
}

func (r *engineRows) Close(*sql.Context) error { return r.end(nil) }

// end finishes the statement, and undoes it if it has failed.
func (r *engineRows) end(failure error) (err error) {
	defer func() { err = sqlengine.Classify(r.statement.End(cmp.Or(failure, err))) }()
	defer recoverInto(&err)
	return r.iter.Close(r.ctx)
}

// each reads all the rows, and ends the statement.
func (r *engineRows) each(visit func(sql.Row) error) (err error) {
	defer func() { err = r.end(err) }()
	defer recoverInto(&err)
	for {
		row, err := r.Next(r.ctx)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = visit(row)
		}
		if err != nil {
			return err
		}
	}
}
