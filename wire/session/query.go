package session

import (
	"context"
	"errors"
	"io"
	"strconv"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/planbuilder"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/vt/sqlparser"

	"millrace/engine/change"
	"millrace/wire/dialect"
)

func (s *Session) engineContext(ctx context.Context) *sql.Context {
	return sql.NewContext(ctx, sql.WithSession(s.state), sql.WithMemoryManager(s.server.engine.MemoryManager))
}

// bound is a query whose names have been resolved.
type bound struct {
	tree  sqlparser.Statement
	node  sql.Node
	flags *sql.QueryFlags
}

// bind resolves q. With no arguments, its placeholders stay in the plan.
func (e execution) bind(q *dialect.Query) (bound, error) {
	for _, v := range q.Variables() {
		if _, err := e.state.variable(v.Value); err != nil {
			return bound{}, &dialect.LineError{Line: v.Line, Err: change.Explain(err)}
		}
	}
	e.state.planning = q.Dialect
	tree, text, err := q.Translate(e.ctx)
	if err != nil {
		return bound{}, err
	}
	binder := planbuilder.New(e.ctx, e.server.engine.Analyzer.Catalog, nil)
	if e.args != nil {
		binder.SetBindingsWithExpr(e.args.bindings(e.state.GetCollation()))
	}
	node, flags, err := binder.BindOnly(tree, text, nil)
	return bound{tree, node, flags}, engineError(err)
}

// plan returns q ready to run.
func (e execution) plan(q *dialect.Query) (bound, error) {
	b, err := e.bind(q)
	if err != nil {
		return b, err
	}
	if err := q.Conform(e.ctx, b.node); err != nil {
		return b, engineError(err)
	}
	b.node, err = e.server.engine.Analyzer.Analyze(e.ctx, b.node, nil, b.flags)
	return b, engineError(err)
}

// columns is nil for a statement with no result set.
func (b bound) columns(ctx *sql.Context) sql.Schema {
	if schema := b.node.Schema(ctx); len(schema) > 0 && !types.IsOkResultSchema(schema) {
		return schema
	}
	return nil
}

func (e execution) query(q *dialect.Query) (*cursor, error) {
	e.state.leniency = nil
	b, err := e.plan(q)
	if err != nil {
		return nil, err
	}
	if kill, ok := b.tree.(*sqlparser.Kill); ok {
		return finished("KILL"), e.runKill(kill)
	}
	_, iter, _, err := e.server.engine.PrepQueryPlanForExecution(e.ctx, "", b.node, b.flags)
	if err != nil {
		return nil, engineError(err)
	}
	rows := &engineRows{iter, q.Dialect != dialect.MySQL, e.state.leniency}
	schema := b.columns(e.ctx)
	if schema == nil {
		_, err := sql.RowIterToRows(e.ctx, rows)
		return finished("SET"), err
	}
	return &cursor{Result{Command: "SELECT", Counted: true}, schema, rows}, nil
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

// engineRows are a query's rows, with the engine's errors classified.
type engineRows struct {
	sql.RowIter
	// strict makes an error of the warnings with which MySQL carries on, as in WHERE 'a'.
	strict bool
	// leniency is such a warning. Constants are folded, and warned of, before the first row.
	leniency *sql.Warning
}

func (r *engineRows) Next(ctx *sql.Context) (sql.Row, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	state := stateOf(ctx)
	state.leniency = r.leniency
	row, err := r.RowIter.Next(ctx)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, engineError(err)
	}
	if w := state.leniency; w != nil && r.strict {
		return nil, dialect.ConversionFailed.Errorf("conversion failed: %s", w.Message).Hintf("Compare or cast the value.")
	}
	return row, err
}
