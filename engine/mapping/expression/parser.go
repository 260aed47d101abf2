package expression

import (
	"slices"
	"strings"
)

type form uint8

const (
	// callForm covers operators and keywords too, under the names that functions has for them.
	callForm form = iota
	columnForm
	stringForm
	numberForm
	journalForm
	castForm
)

// syntax is a part of an expression as it was written. It knows nothing of any table.
type syntax struct {
	form form
	text string
	args []*syntax
	// at is where a mistake in this part is shown: for an operation, at the operator.
	at int
}

func call(name string, at int, args ...*syntax) *syntax { return &syntax{callForm, name, args, at} }

func word(text string, at int) *syntax { return &syntax{form: stringForm, text: text, at: at} }

type parser struct {
	text   string
	tokens []token
	depth  int
	// columns has the tokens that name a column, in order.
	columns []token
}

func parse(text string) (root *syntax, columns []token) {
	p := &parser{text: text, tokens: lex(text)}
	if p.peek().class == endToken {
		panic(invalid(len(text), "the expression is empty").hint("For no value, write NULL."))
	}
	root = p.expression(0)
	if p.peek().class != endToken {
		panic(p.unexpected("an operator"))
	}
	return root, p.columns
}

func (p *parser) peek() token { return p.tokens[0] }

func (p *parser) next() token {
	t := p.tokens[0]
	if t.class != endToken {
		p.tokens = p.tokens[1:]
	}
	return t
}

// accept takes these words or symbols, if all come next.
func (p *parser) accept(keys ...string) bool {
	if len(p.tokens) <= len(keys) || !slices.EqualFunc(p.tokens[:len(keys)], keys, func(t token, key string) bool { return t.key == key }) {
		return false
	}
	p.tokens = p.tokens[len(keys):]
	return true
}

func (p *parser) expect(key string) {
	if !p.accept(key) {
		panic(p.unexpected(key))
	}
}

func (p *parser) unexpected(wanted string) mistake {
	t := p.peek()
	if r, ok := refusedTokens[t.key]; ok {
		return r.at(t.at)
	}
	return invalid(t.at, "expected %s", wanted)
}

// How tightly operators bind. The order is PostgreSQL's.
const (
	orLevel = iota + 1
	andLevel
	notLevel
	isLevel
	compareLevel
	matchLevel
	otherLevel
	sumLevel
	productLevel
	signLevel
	postfixLevel
)

var levels = map[string]int{
	"OR": orLevel, "AND": andLevel, "IS": isLevel,
	"=": compareLevel, "<>": compareLevel, "!=": compareLevel, "<": compareLevel, "<=": compareLevel, ">": compareLevel, ">=": compareLevel, "<=>": compareLevel,
	"NOT": matchLevel, "IN": matchLevel, "BETWEEN": matchLevel, "LIKE": matchLevel, "ILIKE": matchLevel, "REGEXP": matchLevel, "RLIKE": matchLevel,
	"||": otherLevel, "&": otherLevel, "|": otherLevel, "~": otherLevel, "~*": otherLevel, "!~": otherLevel, "!~*": otherLevel,
	"+": sumLevel, "-": sumLevel, "*": productLevel, "/": productLevel, "%": productLevel, "DIV": productLevel, "MOD": productLevel,
	"::": postfixLevel, "->": postfixLevel, "->>": postfixLevel,
}

// expression reads as far as the operators bind more tightly than floor.
func (p *parser) expression(floor int) *syntax {
	if p.depth > maxNesting {
		panic(invalid(p.peek().at, "the expression is nested more than %d deep", maxNesting).hint("Split it among several derived columns."))
	}
	p.depth++
	left := p.operand()
	for levels[p.peek().key] > floor {
		left = p.operation(left, p.next())
	}
	p.depth--
	return left
}

func (p *parser) operation(left *syntax, op token) *syntax {
	switch op.key {
	case "::":
		return p.cast(left)
	case "IS":
		return p.is(left, op.at)
	case "NOT":
		if levels[p.peek().key] != matchLevel || p.peek().key == "NOT" {
			panic(p.unexpected("IN, BETWEEN, LIKE or REGEXP"))
		}
		return call("NOT", op.at, p.operation(left, p.next()))
	case "!~", "!~*":
		return call("NOT", op.at, call(op.key[1:], op.at, left, p.expression(otherLevel)))
	case "||": // one call for a whole chain, so that its text is built once
		if left.form != callForm || left.text != op.key {
			left = call(op.key, op.at, left)
		}
		left.args = append(left.args, p.expression(otherLevel))
		return left
	case "IN":
		p.expect("(")
		return call("IN", op.at, p.list(left, p.expression(0))...)
	case "BETWEEN":
		low := p.expression(matchLevel)
		p.expect("AND")
		return call("BETWEEN", op.at, left, low, p.expression(matchLevel))
	}
	s := call(op.key, op.at, left, p.expression(levels[op.key]))
	if strings.HasSuffix(op.key, "LIKE") && p.accept("ESCAPE") {
		s.args = append(s.args, p.expression(matchLevel))
	}
	return s
}

func (p *parser) is(left *syntax, at int) *syntax {
	negated := p.accept("NOT")
	var s *syntax
	switch key := p.peek().key; {
	case p.accept("NULL"), p.accept("TRUE"), p.accept("FALSE"):
		s = call("IS "+key, at, left)
	case p.accept("DISTINCT", "FROM"):
		s, negated = call("<=>", at, left, p.expression(isLevel)), !negated
	default:
		panic(p.unexpected("NULL, TRUE, FALSE or DISTINCT FROM"))
	}
	if negated {
		return call("NOT", at, s)
	}
	return s
}

// list reads the rest of a list in parentheses, of which some items are read already.
func (p *parser) list(items ...*syntax) []*syntax {
	for p.accept(",") {
		items = append(items, p.expression(0))
	}
	p.expect(")")
	return items
}

func (p *parser) operand() *syntax {
	t := p.peek()
	switch {
	case t.class == stringToken:
		return word(p.next().text, t.at)
	case t.class == numberToken:
		return &syntax{form: numberForm, text: p.next().text, at: t.at}
	case t.class == nameToken:
		return p.column(p.next())
	case t.class == wordToken && !reserved[t.key]:
		return p.named(p.next())
	case p.accept("("):
		inner := p.expression(0)
		p.expect(")")
		return inner
	case p.accept("-"), p.accept("+"):
		return call("unary "+t.key, t.at, p.expression(signLevel))
	case p.accept("NOT"):
		return call("NOT", t.at, p.expression(notLevel))
	case p.accept("CASE"):
		return p.cases(t.at)
	case (t.key == "%" || t.key == "&") && p.tokens[1].class == wordToken && p.tokens[1].at == t.end:
		name := p.next().key + p.next().key
		if t.key == "&" {
			return &syntax{form: journalForm, text: name, at: t.at}
		}
		return p.function(name, t.at)
	}
	m := p.unexpected("a value")
	if _, refused := refusedTokens[t.key]; t.class == wordToken && !refused {
		m = m.hint("If %s is a column, write it as [%[1]s].", t.text)
	}
	panic(m)
}

// named reads what starts with a word.
func (p *parser) named(t token) *syntax {
	switch next := p.peek(); {
	case t.key == "INTERVAL":
		return p.interval(t.at)
	case next.key == "(":
		return p.function(t.key, t.at)
	case bareWords[t.key]:
		return call(t.key, t.at)
	case next.class == stringToken && (t.key == "DATE" || t.key == "TIME" || t.key == "TIMESTAMP"):
		return &syntax{castForm, t.key, []*syntax{p.operand()}, t.at}
	}
	return p.column(t)
}

func (p *parser) column(t token) *syntax {
	if p.peek().key == "." {
		panic(invalid(t.at, "a name cannot be qualified").hint("An expression sees one table: write the column's name alone."))
	}
	p.columns = append(p.columns, t)
	return &syntax{form: columnForm, text: t.text, at: t.at}
}

func set(words string) map[string]bool {
	members := map[string]bool{}
	for w := range strings.FieldsSeq(words) {
		members[w] = true
	}
	return members
}

// A column with one of these names has to be quoted.
var (
	reserved  = set("AND AS BETWEEN CASE DISTINCT ELSE END EXISTS FROM IN IS LIKE NOT OR SELECT THEN WHEN WITH")
	bareWords = set("NULL TRUE FALSE INTERVAL CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP LOCALTIME LOCALTIMESTAMP CURRENT_USER SESSION_USER")
)
