package pgsql

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	pg "github.com/pganalyze/pg_query_go/v6"

	"millrace/wire/dialect/pgfunc"
	"millrace/wire/dialect/pgtypes"
)

// comparison describes an expression that compares two values of one type.
type comparison struct {
	// op is an operator, or anyOf, whose right side is an array.
	op        string
	sides     [2]*expr
	collation sql.CollationID
}

const anyOf = "= ANY"

func (s *scope) operation(n *pg.A_Expr) *expr {
	symbol, left, right := builtInName(n.GetName()), n.GetLexpr(), n.GetRexpr()
	switch kind := n.GetKind(); kind { //nolint:exhaustive // the rest are plain operators
	case pg.A_Expr_Kind_AEXPR_OP_ANY, pg.A_Expr_Kind_AEXPR_OP_ALL:
		return s.quantified(symbol, s.expr(left), s.expr(right), kind == pg.A_Expr_Kind_AEXPR_OP_ANY)
	case pg.A_Expr_Kind_AEXPR_DISTINCT:
		return s.not(s.notDistinct(s.operands(left), s.operands(right)))
	case pg.A_Expr_Kind_AEXPR_NOT_DISTINCT:
		return s.notDistinct(s.operands(left), s.operands(right))
	case pg.A_Expr_Kind_AEXPR_NULLIF:
		return s.nullIf(s.expr(left), s.expr(right))
	case pg.A_Expr_Kind_AEXPR_IN:
		return s.in(symbol, left, right.GetList().GetItems())
	case pg.A_Expr_Kind_AEXPR_BETWEEN, pg.A_Expr_Kind_AEXPR_BETWEEN_SYM:
		return s.between(n)
	case pg.A_Expr_Kind_AEXPR_NOT_BETWEEN, pg.A_Expr_Kind_AEXPR_NOT_BETWEEN_SYM:
		return s.not(s.between(n))
	}
	switch {
	case left == nil:
		operand := s.expr(right)
		return s.apply(must(s.Library.Operator(symbol, nil, operand.Of)), operand)
	case left.GetRowExpr() != nil && right.GetRowExpr() != nil:
		return s.compareRows(symbol, s.operands(left), s.operands(right))
	}
	return s.operator(symbol, s.expr(left), s.expr(right))
}

// asBit takes 0 and 1 for false and true beside a boolean column, which to the other dialects is a bit.
func (b *binder) asBit(e, beside *expr) *expr {
	if beside.Of == pgtypes.Bool && beside.cell != nil && e.Of.IsInteger() && len(e.reads) == 0 && len(e.args) == 0 {
		if n := e.eval(); n == int64(0) || n == int64(1) {
			return b.constant(pgtypes.Bool, n == int64(1))
		}
	}
	return e
}

// resolve chooses an operator, and casts its operands.
func (b *binder) resolve(symbol string, left, right *expr) (*pgfunc.Call, comparison) {
	left, right = b.asBit(left, right), b.asBit(right, left)
	collation, _ := collationOf(left, right)
	if collation != 0 && strings.HasSuffix(symbol, "~~") {
		symbol += "*"
	}
	call := must(b.Library.Operator(symbol, left.Of, right.Of))
	return call, comparison{symbol, [2]*expr{b.as(left, call.Args[0]), b.as(right, call.Args[1])}, collation}
}

func (b *binder) operator(symbol string, left, right *expr) *expr {
	call, c := b.resolve(symbol, left, right)
	holds := pgfunc.Comparisons[symbol]
	if holds == nil {
		return b.apply(call, c.sides[:]...)
	}
	checkOrdered(c.sides[0])
	left, right = b.fold(c.sides[0], c.collation), b.fold(c.sides[1], c.collation)
	e := b.node(symbol, pgtypes.Bool.Column(), func() Value {
		if x, y := left.eval(), right.eval(); x != nil && y != nil {
			return holds(left.Of.Compare(x, y))
		}
		return nil
	}, left, right)
	e.comparison = &c
	return e
}

func checkWidths(left, right []*expr) {
	if len(left) != len(right) || len(left) == 0 {
		fail(badShape.Errorf("one side of the comparison has %d values, and the other %d", len(left), len(right)).Hintf("Give as many on each side."))
	}
}

func (b *binder) compareRows(symbol string, left, right []*expr) *expr {
	checkWidths(left, right)
	pairs := make([]*expr, len(left))
	for i := range left {
		pairs[i] = b.as(b.operator(symbol, left[i], right[i]), pgtypes.Bool)
	}
	switch {
	case symbol == "=", len(pairs) == 1:
		return b.and(pairs...)
	case symbol == "<>":
		return b.or(pairs...)
	}
	refuseIf(pgfunc.Comparisons[symbol] == nil, "the operator "+symbol+" between rows")
	// The first pair that is not equal decides.
	ordering := b.node("rows", pgtypes.Bool.Column(), func() Value {
		for _, pair := range pairs[:len(pairs)-1] {
			if x, y := pair.args[0].eval(), pair.args[1].eval(); x == nil || y == nil || pair.args[0].Of.Compare(x, y) != 0 {
				return pair.eval()
			}
		}
		return pairs[len(pairs)-1].eval()
	}, pairs...)
	// What it implies of the first pair lets an index serve it.
	ordering.conjuncts = []*expr{b.operator(symbol[:1]+"=", left[0], right[0]), new(*ordering)}
	return ordering
}

func (b *binder) notDistinct(left, right []*expr) *expr {
	checkWidths(left, right)
	pairs := make([]*expr, len(left))
	for i := range left {
		sides := b.operator("=", left[i], right[i]).args
		pairs[i] = b.node("not distinct", pgtypes.Bool.Column(), func() Value { return sides[0].Of.Compare(sides[0].eval(), sides[1].eval()) == 0 }, sides...)
	}
	return b.and(pairs...)
}

func (b *binder) nullIf(value, other *expr) *expr {
	c := b.operator("=", value, other).comparison
	if value.Of.IsInteger() && c.sides[0].Of.IsInteger() || value.Of == pgtypes.Name || value.Of.Category == pgtypes.DateTimeCategory {
		c.sides[0] = value // PostgreSQL has operators between these types, and so no cast
	}
	return b.shared(c.sides[0], func(value *expr) *expr {
		same := b.operator("=", value, c.sides[1])
		return b.node("nullif", value.Column, func() Value {
			if same.eval() == true {
				return nil
			}
			return value.eval()
		}, value, same)
	})
}

func (s *scope) between(n *pg.A_Expr) *expr {
	ends := s.exprs(n.GetRexpr().GetList().GetItems())
	return s.shared(s.expr(n.GetLexpr()), func(e *expr) *expr {
		within := func(low, high *expr) *expr { return s.and(s.operator(">=", e, low), s.operator("<=", e, high)) }
		if strings.HasSuffix(n.GetKind().String(), "_SYM") {
			return s.or(within(ends[0], ends[1]), within(ends[1], ends[0]))
		}
		return within(ends[0], ends[1])
	})
}

// in takes the symbol <> for NOT IN.
func (s *scope) in(symbol string, subject *pg.Node, list []*pg.Node) *expr {
	left, positive := s.operands(subject), symbol == "="
	if len(left) > 1 {
		tests := make([]*expr, len(list))
		for i, item := range list {
			tests[i] = s.compareRows(symbol, left, s.operands(item))
		}
		return s.junction(positive, tests...)
	}
	return s.shared(left[0], func(e *expr) *expr {
		var constants, others, tests []*expr
		for _, item := range s.exprs(list) {
			if len(item.reads) == 0 {
				constants = append(constants, s.asBit(item, e))
			} else {
				others = append(others, item)
			}
		}
		if common, err := pgtypes.Common("IN", append(typesOf(left), typesOf(constants)...)...); len(constants) > 1 && err == nil && common.Array != nil {
			for i, item := range constants {
				constants[i] = s.as(item, common)
			}
			tests, constants = append(tests, s.quantified(symbol, e, s.arrayOf(common, constants), positive)), nil
		}
		for _, item := range slices.Concat(constants, others) {
			tests = append(tests, s.operator(symbol, e, item))
		}
		return s.junction(positive, tests...)
	})
}

// quantified compares a value with some, or with all, of an array's items.
func (b *binder) quantified(symbol string, left, array *expr, some bool) *expr {
	item, like := new(relation), &expr{Column: array.Column}
	if array.Of.IsArray() {
		like.Of = array.Of.Element
	} else if array.Of != pgtypes.Unknown {
		fail(wrongObject.Errorf("ANY and ALL take an array or a subquery, and not %s", array.Of).Hintf("Write ARRAY[…], or IN (…)."))
	}
	_, c := b.resolve(symbol, left, b.slot(item, 0, "", like))
	array = b.as(array, arrayType(c.sides[1].Of).Of)
	e := b.shared(c.sides[0], func(left *expr) *expr {
		m := b.newMembership(b.as(b.operator(symbol, left, b.slot(item, 0, "", c.sides[1])), pgtypes.Bool), item, some)
		w := watch{of: array.reads}
		return b.node(symbol+map[bool]string{true: " ANY", false: " ALL"}[some], pgtypes.Bool.Column(), func() Value {
			items, ok := array.eval().(pgtypes.Array)
			if !ok {
				return nil
			}
			return m.test(slices.Chunk(items.Items, 1), w.changed() || array.volatile)
		}, left, array)
	})
	if symbol == "=" && some {
		e.comparison = &comparison{anyOf, [2]*expr{c.sides[0], array}, c.collation}
	}
	return e
}
