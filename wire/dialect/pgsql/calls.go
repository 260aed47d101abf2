package pgsql

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	pg "github.com/pganalyze/pg_query_go/v6"

	"millrace/wire/dialect"
	"millrace/wire/dialect/pgfunc"
	"millrace/wire/dialect/pgtypes"
)

// calls are the kinds of call that only some clauses may have.
type calls uint8

const (
	aggregateCalls calls = 1 << iota
	windowCalls
	setCalls
)

// allowing binds something with only those kinds allowed.
func (s *scope) allowing(kinds calls, bind func()) {
	defer func(before calls) { s.allowed = before }(s.allowed)
	s.allowed = kinds
	bind()
}

func (b *binder) castArguments(call *pgfunc.Call, args []*expr) []*expr {
	cast := make([]*expr, len(args))
	for i, arg := range args {
		cast[i] = b.as(arg, call.Args[i])
	}
	return cast
}

// apply calls a scalar function or an operator.
func (b *binder) apply(call *pgfunc.Call, args ...*expr) *expr {
	args = b.castArguments(call, args)
	values := make([]Value, len(args))
	eval := func() Value {
		for i, arg := range args {
			values[i] = arg.eval()
		}
		return must(call.Eval(b.Env, values))
	}
	newNode := b.node
	if call.Func.Volatile {
		newNode = b.changingNode
	}
	e := newNode(call.Func.Name, call.Returns.Column(), eval, args...)
	e.volatile, e.unstable = e.volatile || call.Func.Volatile, e.unstable || len(args) == 0 || call.Func.Name == "age"
	return e
}

func (b *binder) choose(name string, args []*expr) *pgfunc.Call {
	return must(b.Library.Function(name, typesOf(args)...))
}

func (b *binder) call(name string, args ...*expr) *expr {
	return b.apply(b.choose(name, args), args...)
}

func (s *scope) funcCall(n *pg.FuncCall) *expr {
	name := builtInName(n.GetFuncname())
	overloads := s.Library.Overloads(name)
	refuseIf(n.GetFuncVariadic(), "VARIADIC")
	switch {
	case n.GetOver() != nil:
		return s.windowCall(name, n)
	case windowFunctions[name] != nil:
		refuse(name + " without OVER")
	case overloads != nil && overloads[0].Aggregate != nil:
		return s.aggregateCall(name, n)
	case n.GetAggStar() || n.GetAggDistinct() || n.GetAggFilter() != nil || n.GetAggOrder() != nil:
		refuseIf(overloads == nil, "the aggregate "+name)
		fail(wrongObject.Errorf("%s is not an aggregate", name).Hintf("Call it without *, DISTINCT, ORDER BY or FILTER."))
	case overloads != nil && overloads[0].Set != nil:
		return s.setCall(name, n)
	case name == "make_interval":
		return s.call(name, s.namedArguments(n.GetArgs(), pgfunc.IntervalArguments)...)
	}
	args := s.exprs(n.GetArgs())
	if overloads != nil {
		return s.call(name, args...)
	}
	if t := pgtypes.ByName(name); t != nil && len(args) == 1 && t.Category != pgtypes.PseudoCategory {
		return s.cast(args[0], t.Column(), pgtypes.Explicit)
	}
	qualified := nameOf(words(n.GetFuncname()))
	f := must(s.host.SysFunction(qualified))
	if f == nil && strings.EqualFold(qualified.Schema, dialect.SysSchema) {
		fail(sql.ErrFunctionNotFound.New(qualified))
	}
	refuseIf(f == nil, "the function "+name)
	return s.sysCall(f, strings.ToLower(qualified.Object), args)
}

// namedArguments puts a call's arguments in order. One that is left out is 0.
func (s *scope) namedArguments(nodes []*pg.Node, names []string) []*expr {
	args := slices.Repeat([]*expr{s.constant(pgtypes.Int4, int64(0))}, max(len(names), len(nodes)))
	for i, node := range nodes {
		if named := node.GetNamedArgExpr(); named != nil {
			i, node = slices.Index(names, named.GetName()), named.GetArg()
			refuseIf(i < 0, "the argument "+named.GetName())
		}
		args[i] = s.expr(node)
	}
	return args
}

// engineArguments are those of a function that the SQL engine calls too.
type engineArguments struct {
	args   []*expr
	fields []sql.Expression
}

// forEngine gives an argument with no type that of its parameter, or else text.
func (b *binder) forEngine(args []*expr, params []sql.Type) (e engineArguments) {
	for i, arg := range args {
		if arg.Of == pgtypes.Unknown && i < len(params) && params[i] != nil {
			arg = b.as(arg, pgtypes.TypeOf(params[i]).Of)
		}
		e.args = append(e.args, b.typed(arg))
		e.fields = append(e.fields, expression.NewGetField(i, e.args[i].Engine(), "", true))
	}
	return e
}

func (e engineArguments) row() sql.Row {
	row := make(sql.Row, len(e.args))
	for i, arg := range e.args {
		row[i] = must(arg.ToEngine(arg.eval()))
	}
	return row
}

func (b *binder) sysCall(f sql.Function, name string, args []*expr) *expr {
	ctx, given := b.Env.Ctx, b.forEngine(args, dialect.ArgumentTypes[name])
	call := must(f.NewInstance(ctx, given.fields))
	t := pgtypes.TypeOf(call.Type(ctx))
	e := b.node("sys."+name, t, func() Value { return must(t.FromEngine(ctx, call.Type(ctx), must(call.Eval(ctx, given.row())))) }, given.args...)
	e.Collation, e.unstable = t.Collation, true
	return e
}

func valueFunctionName(n *pg.SQLValueFunction) string {
	return strings.ToLower(strings.TrimSuffix(strings.TrimPrefix(n.GetOp().String(), "SVFOP_"), "_N"))
}

var clockTypes = map[string]*pgtypes.Type{
	"current_date": pgtypes.Date, "current_timestamp": pgtypes.TimestampTZ, "localtime": pgtypes.Time, "localtimestamp": pgtypes.Timestamp,
}

// valueFunction is one that takes no parentheses, such as CURRENT_DATE.
func (s *scope) valueFunction(n *pg.SQLValueFunction) *expr {
	switch name := valueFunctionName(n); {
	case clockTypes[name] != nil:
		return s.cast(s.call("now"), pgtypes.Column{Of: clockTypes[name], Modifier: min(pgtypes.Modifier(n.GetTypmod()), pgtypes.FinestFraction)}, pgtypes.Explicit)
	case name == "current_catalog":
		return s.call("current_database")
	case name == "user", name == "current_role", name == "session_user":
		return s.call("current_user")
	default:
		return s.call(name)
	}
}
