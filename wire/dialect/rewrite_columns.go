package dialect

import (
	"slices"
	"strconv"
	"strings"
)

// table is the columns and constraints of a CREATE TABLE, or of one ADD.
type table struct {
	columns []column
	// constraints has those written on a column too, in the form for a table.
	constraints [][]Token
	// keyed has the columns that are in some key, and leading those that start one, in lower case.
	keyed, leading []string
	seed           Token
}

type column struct {
	name     Token
	typ      columnType
	options  []Token
	identity bool
	// fills is set by WITH VALUES, without which T-SQL leaves NULL in the rows that a table has.
	fills bool
}

// elements returns t in the engine's grammar.
func (r *rewriter) elements(t *table) (elements [][]Token) {
	for _, c := range t.columns {
		name := strings.ToLower(c.name.Value)
		element := slices.Concat([]Token{c.name}, r.spelled(c.typ.spelling(slices.Contains(t.keyed, name))), c.options)
		if c.identity {
			if element = append(element, r.spelled("not null auto_increment")...); !slices.Contains(t.leading, name) {
				element = append(element, r.spelled("unique")...) // the engine wants a key on it
			}
		}
		elements = append(elements, element)
	}
	return append(elements, t.constraints...)
}

// element reads a column or a table's constraint.
func (r *rewriter) element(t *table) {
	if r.ahead(0).is("like", "exclude", "period") && !r.ahead(2).is(",", ")") {
		r.refuseNext("a table")
	}
	if r.accept("index") {
		index := append(r.spelled("index"), r.identifier())
		r.accept("clustered", "nonclustered")
		t.constraints = append(t.constraints, append(index, r.keyColumns(t, nil)...))
		return
	}
	if r.ahead(0).is("constraint", "primary", "unique", "foreign", "check") {
		if !r.constraint(t, r.constraintName(), nil) {
			r.refuseNext("a constraint")
		}
		return
	}
	c := column{name: r.identifier()}
	if r.ahead(0).is("as") {
		r.refuse("a computed column")
	}
	c.typ = r.columnType()
	for r.err == nil && r.ahead(0).Kind != end && !r.ahead(0).is(",", ")") {
		if !r.constraint(t, r.constraintName(), &c.name) {
			r.columnOption(t, &c)
		}
	}
	t.columns = append(t.columns, c)
}

func (r *rewriter) constraintName() []Token {
	if !r.accept("constraint") {
		return nil
	}
	return append(r.spelled("constraint"), r.identifier())
}

func (r *rewriter) columnOption(t *table, c *column) {
	switch {
	case r.accept("null", "rowguidcol", "sparse"), r.notForReplication():
	case r.accept("not"):
		if !r.accept("null") {
			r.refuseNext("NOT")
		}
		c.options = append(c.options, r.spelled("not null")...)
	case r.accept("default"):
		c.options = slices.Concat(c.options, r.spelled("default"), r.defaultValue(c.typ))
	case r.ahead(1).is("values") && r.accept("with"):
		r.pos++
		c.fills = true
	case r.accept("identity"):
		if c.identity = true; r.accept("(") {
			t.seed = r.next()
			r.expect(",")
			if step := r.next(); t.seed.Kind != Number || strings.Trim(t.seed.Value, "0") == "" || step.Value != "1" {
				r.refuse("an identity that does not rise by 1 from a positive seed")
			}
			if r.expect(")"); t.seed.Value == "1" {
				t.seed = Token{}
			}
		}
	default:
		r.refuseNext("a column")
	}
}

// notForReplication passes over an exemption for SQL Server's own replication agents.
func (r *rewriter) notForReplication() bool {
	if !r.ahead(1).is("for") || !r.accept("not") {
		return false
	}
	r.pos++
	r.expect("replication")
	return true
}

// constraint reads a key or a check, if one is next. on is the column that it is written on, if any.
func (r *rewriter) constraint(t *table, name []Token, on *Token) bool {
	var body []Token
	switch {
	case r.accept("primary"):
		r.expect("key")
		r.accept("clustered", "nonclustered")
		name, body = nil, append(r.spelled("primary key"), r.keyColumns(t, on)...)
		r.storage()
	case r.accept("unique"):
		r.accept("clustered", "nonclustered")
		body = append(r.spelled("unique"), r.keyColumns(t, on)...)
		r.storage()
	case r.ahead(0).is("foreign"), r.ahead(0).is("references") && on != nil:
		if r.accept("foreign") {
			r.expect("key")
		}
		body = slices.Concat(r.spelled("foreign key"), r.keyColumns(t, on), r.references())
	case r.accept("check"):
		r.notForReplication()
		body = append(r.spelled("check"), r.check()...)
	default:
		return false
	}
	t.constraints = append(t.constraints, append(name, body...))
	if on == nil && r.ahead(0).Kind == Word {
		r.refuseNext("a constraint")
	}
	return true
}

func (r *rewriter) keyColumns(t *table, on *Token) (list []Token) {
	if on == nil || r.ahead(0).is("(") {
		list = r.columnList()
	} else {
		list = []Token{r.made(operator, "("), *on, r.made(operator, ")")}
	}
	t.leading = append(t.leading, strings.ToLower(at(list, 1).Value))
	for _, token := range list {
		t.keyed = append(t.keyed, strings.ToLower(token.Value))
	}
	return list
}

func (r *rewriter) references() []Token {
	r.expect("references")
	clause := append(r.spelled("references"), r.objectName()...)
	if r.ahead(0).is("(") {
		clause = append(clause, r.columnList()...)
	} else {
		clause = append(clause, r.made(operator, "("), r.made(QuotedName, Unnamed), r.made(operator, ")"))
	}
	for r.err == nil && r.ahead(0).is("on") && r.ahead(1).is("delete", "update") {
		clause = append(clause, r.next(), r.next())
		if r.accept("set", "no") {
			clause = append(clause, r.last())
		}
		r.expect("cascade", "restrict", "null", "default", "action")
		clause = append(clause, r.last())
	}
	r.notForReplication()
	return clause
}

// checkFunctions mean the same to the engine, which keeps a check in MySQL's SQL.
var checkFunctions = map[string]string{
	"abs": "abs", "coalesce": "coalesce", "lower": "lower", "upper": "upper", "isnull": "coalesce",
}

// check reads a condition in parentheses.
func (r *rewriter) check() (condition []Token) {
	if !r.ahead(0).is("(") {
		r.unexpected()
	}
	for depth := 0; r.err == nil && (depth > 0 || condition == nil); {
		before, t := r.ahead(-1), r.next()
		switch {
		case t.Kind == end:
			r.unexpected()
		case t.is("("):
			depth++
		case t.is(")"):
			depth--
		case t.Kind == String && before.is("like") && strings.ContainsAny(t.Value, `[\`):
			r.refuse("that pattern in a CHECK")
		case t.Kind == String, t.Kind == Number,
			t.is(",", "=", "<>", "!=", "<", "<=", ">", ">=", "+", "-", "*", "and", "or", "not", "in", "between", "like", "is", "null", "true", "false"):
		case t.Kind == Word && r.ahead(0).is("(") && checkFunctions[strings.ToLower(t.Value)] != "":
			t.Value = checkFunctions[strings.ToLower(t.Value)]
		case t.isName() && !r.ahead(0).is("(") && !t.is(keywords...):
			t = r.quoted(t)
		default:
			r.refuse(strings.ToUpper(t.Text) + " in a CHECK")
		}
		condition = append(condition, t)
	}
	return condition
}

// defaultFunctions are the engine's spellings of what a default may call.
var defaultFunctions = map[string]string{
	"current_timestamp": "now", "getdate": "now", "getutcdate": "now", "sysdatetime": "now", "sysutcdatetime": "now",
	"newid": "uuid", "newsequentialid": "uuid",
}

// defaultValue reads a constant, the time or a new UUID. typ is zero where the column's type is not at hand.
func (r *rewriter) defaultValue(typ columnType) (value []Token) {
	if r.accept("(") {
		value = r.defaultValue(typ)
		if !r.accept(")") {
			r.refuse("a DEFAULT that is an expression")
		}
		return value
	}
	if r.ahead(1).Kind == Number && r.accept("-", "+") {
		value = append(value, r.last())
	}
	t := r.next()
	switch function := defaultFunctions[strings.ToLower(t.Value)]; {
	case t.Kind == Word && function != "":
		if r.accept("(") {
			r.expect(")")
		}
		if function == "now" && typ.name == "date" {
			function = "curdate"
		}
		if value = r.spelled("( " + function + " ( ) )"); function == "now" {
			value = r.spelled("( now ( " + typ.timePrecision() + " ) )")
		}
	case t.is("null"):
		value = append(value, t)
	case t.Kind == String, t.Kind == Number, t.Kind == Binary, t.is("true", "false"):
		value = append(value, r.constantFor(typ, t))
		if typ.large() { // the engine takes only an expression for these
			value = slices.Concat(r.spelled("("), value, r.spelled(")"))
		}
	default:
		r.refuse("a DEFAULT that is not a constant, the time or a new UUID")
	}
	if next := r.ahead(0); next.Kind == operator && !next.is(",", ")") {
		r.refuse("a DEFAULT that is an expression")
	}
	return value
}

// constantFor reads a string as the column's type would, where the engine would not.
func (r *rewriter) constantFor(typ columnType, t Token) Token {
	if truth, ok := Booleans[strings.ToLower(t.Value)]; ok && t.Kind == String && typ.name == "boolean" {
		return r.made(Word, strconv.FormatBool(truth))
	}
	return t
}

// Booleans has the strings, in lower case, that are read as one.
var Booleans = map[string]bool{
	"t": true, "true": true, "y": true, "yes": true, "on": true, "1": true,
	"f": false, "false": false, "n": false, "no": false, "off": false, "0": false,
}
