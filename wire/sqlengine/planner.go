package sqlengine

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"

	"millrace/engine/change"
)

// No rule of the engine's planner can be stopped once it has begun, and some take exponential time or memory.
// So cancellation is checked between rules, and a rule that only speeds a query up is left out where it would run away.
const (
	maxPlanSize = 1 << 22
	// maxInlined bounds the copies of a column that pushing a filter through derived tables may make.
	maxInlined = 1 << 12
	// maxUnnested bounds the subqueries, one inside another, that are turned into joins.
	maxUnnested = 8
	// maxTied bounds the tables joined on one value, of which every order is tried, unless there are more than maxReordered in all.
	maxTied, maxReordered = 10, 15
)

// runaways tell, by a rule's name, the plans that it must not be given.
var runaways = map[string]func(*sql.Context, sql.Node) bool{
	"pushdownSubqueryAliasFilters": func(ctx *sql.Context, n sql.Node) bool { return inlinedCopies(ctx, n) > maxInlined },
	"unnestExistsSubqueries":       func(ctx *sql.Context, n sql.Node) bool { return subqueryDepth(ctx, n) > maxUnnested },
	"optimizeJoins":                hasTooManyOrders,
}

func newAnalyzer(provider sql.DatabaseProvider, parser sql.Parser) *analyzer.Analyzer {
	a := analyzer.NewBuilder(provider).AddOverrides(sql.EngineOverrides{
		Builder:                         sql.BuilderOverrides{Parser: parser},
		CostedIndexScanExpressionFilter: fewRanges{},
	}).Build()
	for _, batch := range a.Batches {
		batch.Rules = slices.Clone(batch.Rules)
		for i, rule := range batch.Rules {
			batch.Rules[i].Apply = boundedRule(rule)
		}
	}
	return a
}

func boundedRule(rule analyzer.Rule) analyzer.RuleFunc {
	runsAway, shares := runaways[rule.Id.String()], rule.Id.String() == "inlineSubqueryAliasRefs"
	return func(ctx *sql.Context, a *analyzer.Analyzer, n sql.Node, scope *plan.Scope, sel analyzer.RuleSelector, flags *sql.QueryFlags) (sql.Node, transform.TreeIdentity, error) {
		if err := ctx.Err(); err != nil || runsAway != nil && runsAway(ctx, n) {
			return n, transform.SameTree, err
		}
		n, same, err := rule.Apply(ctx, a, n, scope, sel, flags)
		if err == nil && shares && same == transform.NewTree && roomAfter(ctx, n, maxPlanSize) < 0 {
			err = change.LimitExceeded.Errorf("the query is too large once its aliases are written out").Hintf("Give the inner columns their names in a WITH query.")
		}
		return n, same, err
	}
}

// eachExpr visits a node's own expressions and their parts, until visit returns false.
func eachExpr(ctx *sql.Context, node sql.Node, visit func(sql.Expression) bool) {
	if n, ok := node.(sql.Expressioner); ok {
		for _, root := range n.Expressions() {
			sql.Inspect(ctx, root, func(_ *sql.Context, e sql.Expression) bool { return e != nil && visit(e) })
		}
	}
}

// roomAfter takes a plan's size from room, and gives up below zero. A shared part counts at each use.
func roomAfter(ctx *sql.Context, node sql.Node, room int) int {
	eachExpr(ctx, node, func(e sql.Expression) bool {
		if subquery, ok := e.(*plan.Subquery); ok && room >= 0 {
			room = roomAfter(ctx, subquery.Query, room)
		}
		room--
		return room >= 0
	})
	for _, child := range node.Children() {
		room = roomAfter(ctx, child, room)
	}
	return room
}

// inlinedCopies multiplies, down the plan, the most columns that one selected expression reads.
func inlinedCopies(ctx *sql.Context, node sql.Node) float64 {
	own, below := 1.0, 1.0
	if project, ok := node.(*plan.Project); ok {
		for _, root := range project.Projections {
			reads := 0.0
			sql.Inspect(ctx, root, func(_ *sql.Context, e sql.Expression) bool {
				if _, column := e.(*expression.GetField); column {
					reads++
				}
				return true
			})
			own = max(own, reads)
		}
	}
	for _, child := range node.Children() {
		below = max(below, inlinedCopies(ctx, child))
	}
	return own * below
}

func subqueryDepth(ctx *sql.Context, node sql.Node) (depth int) {
	eachExpr(ctx, node, func(e sql.Expression) bool {
		if subquery, ok := e.(*plan.Subquery); ok {
			depth = max(depth, 1+subqueryDepth(ctx, subquery.Query))
		}
		return true
	})
	for _, child := range node.Children() {
		depth = max(depth, subqueryDepth(ctx, child))
	}
	return depth
}

// hasTooManyOrders looks at each run of joins for columns that equalities make one.
func hasTooManyOrders(ctx *sql.Context, node sql.Node) bool {
	tables, tied, most := 0, map[sql.ColumnId]*[]sql.ColumnId{}, 0
	group := func(id sql.ColumnId) *[]sql.ColumnId {
		if tied[id] == nil {
			tied[id] = &[]sql.ColumnId{id}
		}
		return tied[id]
	}
	var below []sql.Node
	var gather func(sql.Node)
	gather = func(n sql.Node) {
		join, ok := n.(*plan.JoinNode)
		if !ok {
			tables, below = tables+1, append(below, n.Children()...)
			return
		}
		gather(join.Left())
		gather(join.Right())
		for _, term := range expression.SplitConjunction(ctx, join.Filter) {
			if x, y, ok := equated(term); ok && join.Op.IsInner() && group(x) != group(y) {
				all := slices.Concat(*group(x), *group(y))
				for _, id := range all {
					tied[id] = &all
				}
				most = max(most, len(all))
			}
		}
	}
	gather(node)
	return most > maxTied && tables > maxTied && tables <= maxReordered ||
		slices.ContainsFunc(below, func(n sql.Node) bool { return hasTooManyOrders(ctx, n) })
}

func equated(term sql.Expression) (x, y sql.ColumnId, _ bool) {
	if equal, ok := term.(*expression.Equals); ok {
		left, isColumn := equal.Left().(*expression.GetField)
		if right, bothAre := equal.Right().(*expression.GetField); isColumn && bothAre {
			return left.Id(), right.Id(), true
		}
	}
	return 0, 0, false
}
