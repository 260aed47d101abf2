package embedded

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
)

// These two serve a writer that does not go through the SQL engine's plans.

// Compute evaluates a column's default, or its ON UPDATE, for a row.
func (t *table) Compute(ctx *sql.Context, value *sql.ColumnDefaultValue, row sql.Row, column int) (_ any, err error) {
	def := t.def()
	if t.compiled[value] == nil {
		if t.compiled == nil {
			t.compiled = map[*sql.ColumnDefaultValue]sql.Expression{}
		}
		if t.compiled[value], err = def.compile(ctx, expressionText(value), def.Columns[column].typ); err != nil {
			return nil, err
		}
	}
	return t.compiled[value].Eval(ctx, row)
}

// Enforce fills in a row's generated columns, and tests its checks and its NOT NULL columns.
func (t *table) Enforce(ctx *sql.Context, row sql.Row) (err error) {
	def := t.def()
	if len(def.Checks) == 0 && !slices.ContainsFunc(def.Columns, func(c columnDef) bool { return c.Generated != "" }) {
		return def.checkNotNull(row)
	}
	if t.rules == nil || t.rules.def != def {
		if t.rules, err = layOut(ctx, def.described, def); err != nil {
			return err
		}
	}
	return t.rules.enforce(ctx, row)
}
