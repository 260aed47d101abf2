package session

import (
	"cmp"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/vt/sqlparser"

	"millrace/engine/change"
	"millrace/wire/dialect"
)

// conform applies to a query the rules that need its names and types resolved.
func conform(ctx *sql.Context, q *dialect.Query, b bound) error {
	_, selects := b.tree.(sqlparser.SelectStatement)
	var first error
	inspect(ctx, b.node, func(node sql.Node) {
		if q.Dialect == dialect.Postgres {
			sortNullsHigh(node)
		}
	}, func(expr sql.Expression) {
		first = cmp.Or(first, checkScope(expr))
		if v, ok := expr.(*expression.SystemVar); ok && selects && !q.NamesSystemVariable(v.Name) {
			// The engine takes an unknown column, such as port, for the system variable of that name.
			first = cmp.Or(first, engineError(sql.ErrColumnNotFound.New(v.Name)))
		}
		if q.Dialect != dialect.MySQL {
			first = cmp.Or(first, checkArithmetic(ctx, q.Dialect, expr))
		}
	})
	return first
}

// inspect visits every node and expression of a plan, those of its subqueries too.
func inspect(ctx *sql.Context, node sql.Node, visitNode func(sql.Node), visitExpr func(sql.Expression)) {
	visitNode(node)
	if n, ok := node.(sql.Expressioner); ok {
		for _, root := range n.Expressions() {
			sql.Inspect(ctx, root, func(ctx *sql.Context, expr sql.Expression) bool {
				if subquery, ok := expr.(*plan.Subquery); ok {
					inspect(ctx, subquery.Query, visitNode, visitExpr)
				} else if expr != nil {
					visitExpr(expr)
				}
				return true
			})
		}
	}
	for _, child := range node.Children() {
		inspect(ctx, child, visitNode, visitExpr)
	}
}

// checkScope keeps SET to the session. The engine's global variables belong to the whole process.
func checkScope(expr sql.Expression) error {
	set, ok := expr.(*expression.SetField)
	if !ok {
		return nil
	}
	if v, ok := set.Left().(*expression.SystemVar); ok {
		if scope, ok := v.Scope.(*sql.MysqlScope); !ok || scope.Type != sql.SystemVariableScope_Session {
			return change.NotSupported.Errorf("SET GLOBAL and SET PERSIST are not supported").
				Hintf("Set %s for the session; the server is configured by its command line.", v.Name)
		}
	}
	return nil
}

// checkArithmetic refuses the operands that MySQL alone would read as numbers: to T-SQL '1' + '2' is '12'.
func checkArithmetic(ctx *sql.Context, d dialect.Dialect, expr sql.Expression) error {
	switch expr.(type) {
	case expression.ArithmeticOp, *expression.UnaryMinus:
		for _, operand := range expr.Children() {
			if typ := operand.Type(ctx); !types.IsNumber(typ) && typ != types.Null {
				return d.Unsupported("arithmetic on anything but numbers")
			}
		}
	}
	return nil
}

// sortNullsHigh puts NULLs last in ascending order and first in descending, as PostgreSQL does.
func sortNullsHigh(node sql.Node) {
	var conditions sql.SortConditions
	switch n := node.(type) {
	case *plan.Sort:
		conditions = n.SortConditions
	case *plan.SetOp:
		conditions = n.SortConditions
	}
	for i := range conditions {
		conditions[i].NullOrdering = sql.NullsLast
	}
}
