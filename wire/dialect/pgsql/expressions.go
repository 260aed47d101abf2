package pgsql

import (
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"millrace/wire/dialect/pgtypes"
)

func (s *scope) expr(node *pg.Node) *expr {
	switch n := node.GetNode().(type) {
	case *pg.Node_AConst:
		return s.literal(n.AConst)
	case *pg.Node_ColumnRef:
		return s.columnRef(n.ColumnRef)
	case *pg.Node_ParamRef:
		return s.placeholder(n.ParamRef)
	case *pg.Node_TypeCast:
		return s.typeCast(n.TypeCast)
	case *pg.Node_CollateClause:
		return s.collate(n.CollateClause)
	case *pg.Node_AExpr:
		return s.operation(n.AExpr)
	case *pg.Node_BoolExpr:
		return s.logic(n.BoolExpr)
	case *pg.Node_NullTest:
		return s.nullTest(s.typed(s.expr(n.NullTest.GetArg())), n.NullTest.GetNulltesttype() == pg.NullTestType_IS_NULL)
	case *pg.Node_BooleanTest:
		return s.booleanTest(n.BooleanTest)
	case *pg.Node_CaseExpr:
		return s.caseExpr(n.CaseExpr)
	case *pg.Node_CoalesceExpr:
		return s.coalesce(s.exprs(n.CoalesceExpr.GetArgs()))
	case *pg.Node_MinMaxExpr:
		return s.extreme(n.MinMaxExpr)
	case *pg.Node_FuncCall:
		return s.funcCall(n.FuncCall)
	case *pg.Node_SqlvalueFunction:
		return s.valueFunction(n.SqlvalueFunction)
	case *pg.Node_SubLink:
		return s.sublink(n.SubLink)
	case *pg.Node_AArrayExpr:
		return s.array(n.AArrayExpr, nil)
	case *pg.Node_AIndirection:
		return s.indirection(s.expr(n.AIndirection.GetArg()), n.AIndirection.GetIndirection())
	case *pg.Node_RowExpr:
		var columns []column
		for i, e := range s.operands(node) {
			columns = append(columns, column{e, "f" + strconv.Itoa(i+1)})
		}
		return s.record(columns)
	}
	refuseNode(node)
	return nil
}

func (s *scope) exprs(nodes []*pg.Node) []*expr {
	exprs := make([]*expr, len(nodes))
	for i, n := range nodes {
		exprs[i] = s.expr(n)
	}
	return exprs
}

// operands returns the fields of a row that is written out, or else the one expression.
func (s *scope) operands(node *pg.Node) (exprs []*expr) {
	if node.GetRowExpr() == nil {
		return []*expr{s.expr(node)}
	}
	for _, field := range node.GetRowExpr().GetArgs() {
		if isStar(field.GetColumnRef().GetFields()) {
			exprs = append(exprs, exprsOf(s.star(field.GetColumnRef()))...)
		} else {
			exprs = append(exprs, s.expr(field))
		}
	}
	return exprs
}

func (s *scope) condition(node *pg.Node) *expr { return s.as(s.expr(node), pgtypes.Bool) }

// conditions returns the parts of a clause that must all hold; none if there is no clause.
func (s *scope) conditions(node *pg.Node) []*expr {
	if node == nil {
		return nil
	}
	return conjunctsOf(s.condition(node))
}

func conjunctsOf(e *expr) []*expr {
	if e.conjuncts != nil {
		return e.conjuncts
	}
	return []*expr{e}
}

func (s *scope) logic(n *pg.BoolExpr) *expr {
	var args []*expr
	for _, arg := range n.GetArgs() {
		args = append(args, s.condition(arg))
	}
	if n.GetBoolop() == pg.BoolExprType_NOT_EXPR {
		return s.not(args[0])
	}
	return s.junction(n.GetBoolop() == pg.BoolExprType_OR_EXPR, args...)
}

// junction is OR, which true decides, or AND, which false does.
func (b *binder) junction(decisive bool, args ...*expr) *expr {
	if len(args) == 1 {
		return args[0]
	}
	e := b.node("junction "+strconv.FormatBool(decisive), pgtypes.Bool.Column(), func() Value {
		var result Value = !decisive
		for _, arg := range args {
			if v := arg.eval(); v == nil {
				result = nil
			} else if v == decisive {
				return v
			}
		}
		return result
	}, args...)
	for i := 0; !decisive && i < len(args); i++ {
		e.conjuncts = append(e.conjuncts, conjunctsOf(args[i])...)
	}
	return e
}

func (b *binder) and(args ...*expr) *expr { return b.junction(false, args...) }
func (b *binder) or(args ...*expr) *expr  { return b.junction(true, args...) }

func (b *binder) not(e *expr) *expr {
	return b.node("not", e.Column, func() Value {
		if holds, known := e.eval().(bool); known {
			return !holds
		}
		return nil
	}, e)
}

// nullTest holds of a record if it holds of every field.
func (b *binder) nullTest(e *expr, null bool) *expr {
	return b.node("null "+strconv.FormatBool(null), pgtypes.Bool.Column(), func() Value {
		v := e.eval()
		if row, ok := v.(pgtypes.Row); ok {
			return !slices.ContainsFunc(row.Values, func(field Value) bool { return field == nil != null })
		}
		return v == nil == null
	}, e)
}

func (s *scope) booleanTest(n *pg.BooleanTest) *expr {
	e, test := s.condition(n.GetArg()), n.GetBooltesttype().String()
	word, negated := strings.CutPrefix(strings.TrimPrefix(test, "IS_"), "NOT_")
	sought := map[string]Value{"TRUE": true, "FALSE": false}[word]
	return s.node(test, e.Column, func() Value { return e.eval() == sought != negated }, e)
}

func (s *scope) caseExpr(n *pg.CaseExpr) *expr {
	build := func(subject *expr) *expr {
		// The ELSE comes first, as it does when PostgreSQL chooses the type.
		var tests []*expr
		results := []*expr{s.null()}
		for _, node := range n.GetArgs() {
			if when := node.GetCaseWhen(); subject == nil {
				tests = append(tests, s.condition(when.GetExpr()))
			} else {
				tests = append(tests, s.operator("=", subject, s.expr(when.GetExpr())))
			}
			results = append(results, s.expr(node.GetCaseWhen().GetResult()))
		}
		if n.GetDefresult() != nil {
			results[0] = s.expr(n.GetDefresult())
		}
		return s.node("case", s.meet("CASE", results), func() Value {
			return results[1+slices.IndexFunc(tests, func(test *expr) bool { return test.eval() == true })].eval()
		}, slices.Concat(tests, results)...)
	}
	if n.GetArg() == nil {
		return build(nil)
	}
	return s.shared(s.typed(s.expr(n.GetArg())), build)
}

func (b *binder) coalesce(args []*expr) *expr {
	return b.node("coalesce", b.meet("COALESCE", args), func() Value {
		for _, arg := range args {
			if v := arg.eval(); v != nil {
				return v
			}
		}
		return nil
	}, args...)
}

// extreme is GREATEST or LEAST, which pass over NULL.
func (s *scope) extreme(n *pg.MinMaxExpr) *expr {
	args, direction := s.exprs(n.GetArgs()), 1
	if n.GetOp() == pg.MinMaxOp_IS_LEAST {
		direction = -1
	}
	t := s.meet(strings.TrimPrefix(n.GetOp().String(), "IS_"), args)
	checkOrdered(args[0])
	return s.node(n.GetOp().String(), t, func() Value {
		best := extremum{Column: t, direction: direction}
		for _, arg := range args {
			best.offer(arg.eval())
		}
		return best.value
	}, args...)
}

// extremum keeps the least or the greatest of some values, in their collation.
type extremum struct {
	pgtypes.Column
	direction int
	value     Value
}

func (e *extremum) offer(v Value) {
	if v != nil && (e.value == nil || e.Of.Compare(folded(v, e.Collation), folded(e.value, e.Collation))*e.direction > 0) {
		e.value = v
	}
}

func (e *extremum) Add(args []Value) error {
	e.offer(args[0])
	return nil
}

func (e *extremum) Result() (Value, error) { return e.value, nil }
