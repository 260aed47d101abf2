package pgsql

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
	pg "github.com/pganalyze/pg_query_go/v6"

	"millrace/engine/change"
	"millrace/wire/dialect"
	"millrace/wire/dialect/pgtypes"
)

// cast converts an expression. A string or a placeholder with no type yet takes this one.
func (b *binder) cast(e *expr, to pgtypes.Column, context pgtypes.Context) *expr {
	from := e.Of
	switch {
	case from == to.Of && (to.Modifier < 0 || to.Modifier == e.Modifier):
		return e
	case !pgtypes.CanCast(from, to.Of, context) && context == pgtypes.Explicit:
		fail(pgtypes.CannotCast.Errorf("cannot cast type %s to %s", from, to.Of).Hintf("Cast it to text first, if its text suits."))
	case !pgtypes.CanCast(from, to.Of, context):
		fail(pgtypes.TypeMismatch.Errorf("a value of type %s is given where %s is needed", from, to.Of).Hintf("Cast it."))
	case from == pgtypes.Unknown && e.param != nil && *e.param == nil:
		*e.param = to.Of.Column()
	}
	convert := func() Value {
		return must(to.Of.Fit(must(pgtypes.Cast(b.Env, e.eval(), from, to.Of)), to.Modifier, context))
	}
	if from == pgtypes.Unknown && len(e.reads) == 0 && len(e.args) == 0 {
		constant := b.constant(to.Of, convert())
		constant.Modifier = to.Modifier
		return constant
	}
	result := b.node("cast", pgtypes.Column{Of: to.Of, Modifier: to.Modifier}, convert, e)
	if to.Modifier < 0 && pgtypes.Relabels(from, to.Of) {
		result.eval, result.cell = e.eval, e.cell
	}
	return result
}

func (b *binder) as(e *expr, t *pgtypes.Type) *expr { return b.cast(e, t.Column(), pgtypes.Implicit) }

// typed takes what has no type yet for text.
func (b *binder) typed(e *expr) *expr {
	if e.Of == pgtypes.Unknown {
		return b.as(e, pgtypes.Text)
	}
	return e
}

// meet casts expressions, in place, to the type that they have in common.
func (b *binder) meet(construct string, exprs []*expr) pgtypes.Column {
	common := must(pgtypes.Common(construct, typesOf(exprs)...)).Column()
	if !slices.ContainsFunc(exprs, func(e *expr) bool { return e.Of != common.Of || e.Modifier != exprs[0].Modifier }) {
		common.Modifier = exprs[0].Modifier
	}
	for i, e := range exprs {
		exprs[i] = b.as(e, common.Of)
	}
	common.Collation, _ = collationOf(exprs...)
	return common
}

func typesOf(exprs []*expr) []*pgtypes.Type {
	all := make([]*pgtypes.Type, len(exprs))
	for i, e := range exprs {
		all[i] = e.Of
	}
	return all
}

func words(nodes []*pg.Node) []string {
	texts := make([]string, len(nodes))
	for i, n := range nodes {
		texts[i] = n.GetString_().GetSval()
	}
	return texts
}

// builtInName is the name of a type, an operator or a collation, which may be written with pg_catalog.
func builtInName(nodes []*pg.Node) string {
	return strings.TrimPrefix(strings.Join(words(nodes), "."), "pg_catalog.")
}

// informationTypes are the domains of information_schema.
var informationTypes = map[string]*pgtypes.Type{
	"information_schema.sql_identifier": pgtypes.Name, "information_schema.character_data": pgtypes.VarChar,
	"information_schema.cardinal_number": pgtypes.Int4, "information_schema.yes_or_no": pgtypes.VarChar,
}

func typeNamed(n *pg.TypeName) pgtypes.Column {
	name := builtInName(n.GetNames())
	t := pgtypes.ByName(name)
	if t == nil {
		t = informationTypes[name]
	}
	if t != nil && n.GetArrayBounds() != nil && !t.IsArray() {
		t = t.Array
	}
	refuseIf(t == nil || t.Category == pgtypes.PseudoCategory || n.GetSetof(), "the type "+name)
	var sizes []int64
	for _, size := range n.GetTypmods() {
		refuseIf(size.GetAConst().GetIval() == nil || t == pgtypes.Interval, "this size for the type "+name)
		sizes = append(sizes, int64(size.GetAConst().GetIval().GetIval()))
	}
	return pgtypes.Column{Of: t, Modifier: must(t.Modifier(sizes...))}
}

// intervalUnits has the parser's masks for INTERVAL '1' DAY and its like.
var intervalUnits = map[int32]string{1 << 1: "month", 1 << 2: "year", 1 << 3: "day", 1 << 10: "hour", 1 << 11: "minute", 1 << 12: "second"}

func (s *scope) typeCast(n *pg.TypeCast) *expr {
	if sizes, text := n.GetTypeName().GetTypmods(), n.GetArg().GetAConst().GetSval(); builtInName(n.GetTypeName().GetNames()) == "interval" && len(sizes) == 1 {
		unit := intervalUnits[sizes[0].GetAConst().GetIval().GetIval()]
		_, err := strconv.Atoi(text.GetSval())
		refuseIf(unit == "" || err != nil, "a unit after an interval that is not a whole number")
		return s.constant(pgtypes.Interval, must(pgtypes.ParseSpan(text.GetSval(), unit)))
	}
	to := typeNamed(n.GetTypeName())
	if items := n.GetArg().GetAArrayExpr(); items != nil && to.Of.IsArray() {
		return s.cast(s.array(items, to.Of.Element), to, pgtypes.Explicit)
	}
	e := s.cast(s.expr(n.GetArg()), to, pgtypes.Explicit)
	if e.Modifier != to.Modifier {
		plain := *e
		plain.Column = pgtypes.Column{Of: e.Of, Modifier: to.Modifier, Collation: e.Collation}
		return &plain
	}
	return e
}

func (b *binder) literal(n *pg.A_Const) *expr {
	switch v := n.GetVal().(type) {
	case *pg.A_Const_Ival:
		return b.constant(pgtypes.Int4, int64(v.Ival.GetIval()))
	case *pg.A_Const_Fval:
		switch whole, err := strconv.ParseInt(v.Fval.GetFval(), 10, 64); {
		case err != nil:
			return b.constant(pgtypes.Numeric, must(pgtypes.ParseNumeric(v.Fval.GetFval())))
		case whole == int64(int32(whole)):
			return b.constant(pgtypes.Int4, whole)
		default:
			return b.constant(pgtypes.Int8, whole)
		}
	case *pg.A_Const_Boolval:
		return b.constant(pgtypes.Bool, v.Boolval.GetBoolval())
	case *pg.A_Const_Sval:
		return b.constant(pgtypes.Unknown, v.Sval.GetSval())
	}
	return b.null()
}

// placeholder is $n, or a variable.
func (s *scope) placeholder(n *pg.ParamRef) *expr {
	index := int(n.GetNumber()) - 1
	if variable := index + 1 - dialect.FirstVariable; variable >= 0 {
		v, err := s.host.Variable(s.tree.Variables[variable])
		if err != nil {
			fail(&dialect.LineError{Line: s.tree.Line(n.GetLocation()), Err: change.Explain(err)})
		}
		if text, ok := v.Value().(string); ok { // it reads as a string written in its place would
			return s.constant(pgtypes.Unknown, text)
		} else if v.Typ == types.Null {
			return s.null()
		}
		return s.given(v)
	}
	if s.Args != nil {
		return s.given(s.Args[index])
	}
	t := pgtypes.Unknown
	if s.Params[index] != nil {
		t = pgtypes.TypeOf(s.Params[index]).Of
	}
	e := s.changingNode("$"+strconv.Itoa(index), t.Column(), func() Value { return nil })
	e.param = &s.Params[index]
	return e
}

func (b *binder) given(v *expression.Literal) *expr {
	t := pgtypes.TypeOf(v.Typ)
	if _, own := v.Typ.(pgtypes.Column); own {
		return b.constant(t.Of, v.Value())
	}
	return b.constant(t.Of, must(t.FromEngine(b.Env.Ctx, v.Typ, v.Value())))
}

func (s *scope) collate(n *pg.CollateClause) *expr {
	checkCollation(n)
	e := s.typed(s.expr(n.GetArg()))
	if !e.Of.Collatable() {
		fail(pgtypes.TypeMismatch.Errorf("collations are not supported by type %s", e.Of).Hintf("Cast it to text."))
	}
	exact := s.node("collate", e.Column, e.eval, e)
	exact.Collation, exact.collated = 0, true
	return exact
}

func checkCollation(n *pg.CollateClause) {
	name := builtInName(n.GetCollname())
	refuseIf(!slices.Contains([]string{"C", "POSIX", "C.utf8", "ucs_basic", "default"}, name), "the collation "+name)
}
