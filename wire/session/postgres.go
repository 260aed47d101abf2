package session

import (
	"maps"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/engine/datastore/embedded"
	"millrace/wire/dialect"
	"millrace/wire/dialect/pgsql"
	"millrace/wire/sqlengine"
)

// postgres starts a statement of the postgres dialect.
func (e execution) postgres(q *dialect.Query) (*cursor, error) {
	tree, err := q.Tree()
	if err != nil {
		return nil, err
	}
	intent := embedded.Intent{Writes: pgsql.Writes(tree), Truncates: tree.Root.GetTruncateStmt() != nil}
	var changes []string
	if intent.Writes {
		changes = []string{e.Database()}
	}
	if err := e.enter(changes, false); err != nil {
		return nil, err
	}
	ctx, statement := e.tables.StartWith(e.ctx.Context, e.text, intent)
	h := e.newHost(ctx)
	h.query = q
	plan, err := h.bind(tree, nil)
	if err != nil {
		return nil, sqlengine.Classify(statement.End(err))
	}
	rows := &engineRows{ctx: h.ctx, iter: plan.Rows(), statement: statement}
	if !intent.Writes {
		return &cursor{Result{Command: plan.Command, Counted: true}, plan.Columns, rows}, nil
	}
	// A write has committed before the client hears of a row.
	var returned []sql.Row
	err = rows.each(func(row sql.Row) error {
		returned = append(returned, row)
		return nil
	})
	if e.tx.status != Idle {
		e.tx.writes(slices.Collect(maps.Keys(h.changes)))
	}
	done := &cursor{result: Result{Command: plan.Command, Counted: plan.Counted, InsertID: plan.InsertID}, schema: plan.Columns}
	if plan.Columns == nil {
		done.result.Rows = plan.Changed
	} else {
		done.rows = sql.RowsToRowIter(returned...)
	}
	return done, err
}

// describePostgres returns a statement's columns, and fills in the types of the params that it can infer.
func (e execution) describePostgres(q *dialect.Query, params []sql.Type) (_ sql.Schema, err error) {
	tree, err := q.Tree()
	if err != nil {
		return nil, err
	}
	ctx, statement := e.tables.Start(e.ctx.Context, e.text, nil)
	defer func() { err = sqlengine.Classify(statement.End(err)) }()
	plan, err := e.newHost(ctx).bind(tree, params)
	if err != nil {
		return nil, err
	}
	return plan.Columns, nil
}
