package conform

import (
	"cmp"
	"fmt"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"millrace/engine/change"
	"millrace/wire/dialect"
)

// Plan applies to a statement's plan the rules that need its names and types resolved.
func Plan(ctx *sql.Context, t *dialect.Translation, root sql.Node) (sql.Node, error) {
	var first error
	defer declare(root, t.Declared)
	if t.Command == "ALTER TABLE" {
		if root, first = conformAlter(ctx, t, root); first != nil || t.Dialect != dialect.MySQL {
			return root, first
		}
	}
	b := binder{t.Dialect, ctx}
	Inspect(ctx, root, func(node sql.Node) {
		first = cmp.Or(first, b.checkShapeColumns(node))
		switch n := node.(type) {
		case *plan.InsertInto:
			if t.Dialect != dialect.MySQL {
				first = cmp.Or(first, b.conformInsert(n))
			} else if !n.Ignore {
				b.checkRanges(n.OnDupExprs)
			}
			b.prepareInserted(n)
		case *plan.UpdateSource:
			if t.Dialect != dialect.MySQL {
				first = cmp.Or(first, b.conformUpdate(n))
			}
			if !n.Ignore {
				b.checkRanges(n.UpdateExprs)
			}
			b.prepareAssigned(n.UpdateExprs)
		case *plan.SetOp:
			first = cmp.Or(first, b.checkSetOp(n))
		}
	}, func(expr sql.Expression) {
		if t.Dialect == dialect.MySQL {
			b.compareUnrounded(expr)
		}
		if t.Place == "" || t.Selects() { // a table's definition keeps its expressions
			boundSearch(expr)
		}
		switch e := expr.(type) {
		case *expression.SetField:
			first = cmp.Or(first, checkScope(e))
		case *expression.SystemVar:
			// The engine takes an unknown column, such as port, for the system variable of that name.
			if !t.MayReadSystemVariable(e.Name) {
				first = cmp.Or(first, error(sql.ErrColumnNotFound.New(e.Name)))
			}
		case *plan.InSubquery:
			first = cmp.Or(first, b.checkAlike("IN", e.Left().Type(ctx), e.Right().Type(ctx)))
		}
	})
	return root, first
}

// Inspect visits every node and expression of a plan, those of its subqueries too.
func Inspect(ctx *sql.Context, node sql.Node, visitNode func(sql.Node), visitExpr func(sql.Expression)) {
	visitNode(node)
	if n, ok := node.(sql.Expressioner); ok {
		for _, root := range n.Expressions() {
			sql.Inspect(ctx, root, func(ctx *sql.Context, expr sql.Expression) bool {
				if subquery, ok := expr.(*plan.Subquery); ok {
					Inspect(ctx, subquery.Query, visitNode, visitExpr)
				} else if expr != nil {
					visitExpr(expr)
				}
				return true
			})
		}
	}
	if insert, ok := node.(*plan.InsertInto); ok { // whose source is not its child
		Inspect(ctx, insert.Source, visitNode, visitExpr)
	}
	for _, child := range node.Children() {
		Inspect(ctx, child, visitNode, visitExpr)
	}
}

// checkScope keeps SET to the session. The engine's global variables belong to the whole process.
func checkScope(set *expression.SetField) error {
	if v, ok := set.Left().(*expression.SystemVar); ok {
		if scope, ok := v.Scope.(*sql.MysqlScope); !ok || scope.Type != sql.SystemVariableScope_Session {
			return change.NotSupported.Errorf("SET GLOBAL and SET PERSIST are not supported").
				Hintf("Set %s for the session; the server is configured by its command line.", v.Name)
		}
	}
	return nil
}

// checkAlike refuses two types that the engine would bring together in its own way.
func (b binder) checkAlike(construct string, x, y sql.Type) error {
	if cx, cy := classOf(x), classOf(y); b.dialect != dialect.MySQL && cx != cy && cx != unknownClass && cy != unknownClass {
		return b.dialect.Unsupported(fmt.Sprintf("%s of %s and %s", construct, cx, cy)).Hintf("Cast one to the type of the other.")
	}
	return nil
}

func (b binder) checkSetOp(n *plan.SetOp) error {
	left, right := OwnTypes(b.ctx, n.Left()), OwnTypes(b.ctx, n.Right())
	for i := range left {
		if err := b.checkAlike("UNION, INTERSECT or EXCEPT", left[i], right[i]); err != nil {
			return err
		}
	}
	return nil
}

// OwnTypes are those of one side of a set operation, before the conversions that the engine has put on it.
func OwnTypes(ctx *sql.Context, node sql.Node) []sql.Type {
	var own []sql.Type
	for _, column := range node.Schema(ctx) {
		own = append(own, column.Type)
	}
	if project, ok := node.(*plan.Project); ok {
		for i, expr := range project.Projections {
			if alias, ok := expr.(*expression.Alias); ok {
				expr = alias.Child
			}
			if convert, ok := expr.(*expression.Convert); ok {
				own[i] = convert.Child.Type(ctx)
			}
		}
	}
	return own
}
