package pgsql

import (
	"fmt"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"millrace/wire/dialect"
	"millrace/wire/dialect/pgfunc"
	"millrace/wire/dialect/pgtypes"
)

// Defaults and checks are kept in the SQL engine's SQL, since every dialect and every subscription
// must obey them. So only what means the same there is taken.

func (e *expr) isConstant() bool { return len(e.reads) == 0 && !e.volatile && !e.unstable }

func spellConstant(t *pgtypes.Type, v Value) string {
	switch v := v.(type) {
	case nil:
		return "NULL"
	case bool:
		return fmt.Sprint(v)
	case []byte:
		return fmt.Sprintf("x'%x'", v)
	}
	if t == pgtypes.TimestampTZ {
		t = pgtypes.Timestamp
	}
	text := must(t.Format(new(pgtypes.Env), v))
	if t.Category == pgtypes.NumericCategory {
		refuseIf(strings.ContainsAny(text, "nN"), "NaN or an infinity in a DEFAULT or a CHECK")
		return text
	} else if t == pgtypes.BPChar {
		text = strings.TrimRight(text, " ")
	}
	return dialect.QuoteText(text)
}

// clocks are the functions that give the time.
var clocks = []string{"now", "transaction_timestamp", "statement_timestamp", "clock_timestamp", "getdate"}

func (d *design) spellDefault(n *pg.Node, t pgtypes.Column) string {
	e := d.cast(d.parent.inner(names{}).expr(n), t, pgtypes.Assignment)
	if e.isConstant() {
		text := spellConstant(t.Of, e.eval())
		if stored, _ := storage(t, false); text != "NULL" && (stored == "json" || strings.HasPrefix(stored, "long")) {
			return "(" + text + ")" // the engine takes only an expression for these
		}
		return text
	}
	day := false
	for e.kind == "cast" || e.kind == "timezone" && e.args[0].isConstant() && strings.EqualFold(fmt.Sprint(e.args[0].eval()), "utc") {
		day, e = day || e.Of == pgtypes.Date, e.args[len(e.args)-1]
	}
	switch timely := slices.Contains(clocks, e.kind) && t.Of.Category == pgtypes.DateTimeCategory && t.Of != pgtypes.Time; {
	case timely && day:
		return "(curdate())"
	case timely:
		return fmt.Sprintf("(now(%d))", fraction(t))
	case e.kind != "gen_random_uuid":
		refuse("a DEFAULT that is not a constant, the time or a new UUID")
	}
	return "(uuid())"
}

// checkFunctions has the engine's names for those that a check may call.
var checkFunctions = map[string]string{
	"abs": "abs", "coalesce": "coalesce", "lower": "lower", "upper": "upper", "length": "char_length", "char_length": "char_length", "btrim": "trim",
}

// spellCheck notes the columns that it names.
func (d *design) spellCheck(e *expr, named *[]string) string {
	if e.isConstant() {
		return spellConstant(e.Of, e.eval())
	} else if len(e.args) == 0 && e.cell != nil {
		if !slices.Contains(*named, e.cell.name) {
			*named = append(*named, e.cell.name)
		}
		return quoted(e.cell.name)
	}
	var args []string
	for _, arg := range e.args {
		if listWords[e.kind] != "" && len(args) == 1 {
			return d.spellList(e, args[0], arg)
		}
		refuseIf(!strings.HasPrefix(e.kind, "null ") && (arg.Of.IsArray() || slices.Contains(keptAsText, arg.Of)), "a value of type "+arg.Of.String()+" in a CHECK")
		args = append(args, d.spellCheck(arg, named))
	}
	infix := map[string]string{"junction true": "OR", "junction false": "AND", "~~": "LIKE", "!~~": "NOT LIKE"}[e.kind]
	if pgfunc.Comparisons[e.kind] != nil || strings.Contains("+-*", e.kind) && len(args) == 2 && e.Of.Category == pgtypes.NumericCategory {
		infix = e.kind
	}
	switch {
	case infix != "":
		return "(" + strings.Join(args, " "+infix+" ") + ")"
	case e.kind == "not", e.kind == "-" && len(args) == 1:
		return "(" + e.kind + " " + args[0] + ")"
	case e.kind == "null true":
		return "(" + args[0] + " IS NULL)"
	case e.kind == "null false":
		return "(" + args[0] + " IS NOT NULL)"
	case e.kind == "shared", e.kind == "fold", e.kind == "cast" && e.Modifier < 0 && pgtypes.CanCast(e.args[0].Of, e.Of, pgtypes.Implicit):
		return args[0]
	case checkFunctions[e.kind] != "" && (len(args) == 1 || e.kind == "coalesce"):
		return checkFunctions[e.kind] + "(" + strings.Join(args, ", ") + ")"
	case strings.HasPrefix(e.kind, "#"):
		refuse("a subquery in a CHECK")
	}
	refuse(e.kind + " in a CHECK")
	return ""
}

// keptAsText are types whose stored text is not compared as their values are.
var keptAsText = []*pgtypes.Type{pgtypes.Interval, pgtypes.JSON, pgtypes.JSONB}

var listWords = map[string]string{"= ANY": " IN ", "<> ALL": " NOT IN "}

func (d *design) spellList(e *expr, subject string, list *expr) string {
	refuseIf(!list.isConstant() || list.eval() == nil, "this use of an array in a CHECK")
	var items []string
	for _, item := range list.eval().(pgtypes.Array).Items {
		items = append(items, spellConstant(list.Of.Element, item))
	}
	return "(" + subject + listWords[e.kind] + "(" + strings.Join(items, ", ") + "))"
}
