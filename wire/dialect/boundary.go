package dialect

import (
	"slices"
	"strings"
)

// starters are the words that may start a statement when no semicolon has ended the last.
var starters = []string{
	"exec", "execute", "call", "declare", "print", "use", "set", "select", "begin", "commit", "rollback",
	"insert", "update", "delete", "create", "alter", "drop", "truncate", "if", "while", "waitfor", "save",
}

// tsqlStarters are words that T-SQL reserves, so that none can be a column's alias.
var tsqlStarters = append(strings.Fields("break continue return raiserror deallocate grant revoke deny kill"), reservedVerbs...)

func (p *parser) atStarterWord() bool {
	t := p.token
	return t.is(starters...) || p.lexer.dialect == TSQL && (t.is(tsqlStarters...) || t.startsLine && t.is("throw", "go", ":"))
}

// atStarter reports whether the current token is one of starters, and not MySQL's function of that name.
func (p *parser) atStarter() bool {
	t := p.token
	if t.is("insert", "truncate", "if") && p.lexer.dialect != TSQL && p.peek().is("(") {
		return false
	}
	return p.atStarterWord() && (!t.is("save") || p.peek().is("tran", "transaction"))
}

// outline is what decides where a statement with no semicolon ends: the words outside its parentheses.
type outline struct {
	// verb is its first word, or the one that a WITH leads to.
	verb Token
	// whole is set once it has the part that its verb calls for: the rows of an INSERT, the SET of an UPDATE.
	whole bool
	// opaque is set for what we refuse. No part of a trigger's body or of a MERGE may run by itself.
	opaque bool
}

func (o *outline) add(t Token) {
	switch verb := o.verb; {
	case verb.Kind == end, verb.is("with") && t.is("select", "insert", "update", "delete", "merge"):
		o.verb, o.opaque = t, t.is("merge", "grant", "revoke", "deny")
	case verb.is("insert", "replace"):
		o.whole = o.whole || t.is("values", "value", "select", "set")
	case verb.is("update"):
		o.whole = o.whole || t.is("set")
	case verb.is("create", "alter") && !o.whole:
		o.opaque = t.is("trigger", "proc", "procedure", "function", "event", "rule", "policy")
		o.whole = o.opaque || t.is("table", "view", "index")
	}
}

// startsAnother decides whether the current token, outside any parentheses, ends the statement.
// Only T-SQL reserves all these words, so elsewhere one must start its line.
func (p *parser) startsAnother(o outline, before Token) bool {
	d := p.lexer.dialect
	switch t := p.token; {
	case !p.atStarter(), o.opaque, d != TSQL && !t.startsLine:
		return false
	case before.Kind == operator && !before.is(")", "*"),
		before.is("select", "as", "from", "by", "where", "and", "or", "union", "all", "distinct", "except", "intersect"):
		return false
	case o.verb.is("insert", "replace", "update") && !o.whole, o.verb.is("with", "explain", "describe", "desc"):
		return false
	case t.is("select"):
		return !o.verb.is("create") || d != MySQL
	case t.is("set"):
		return p.peek().Kind == Variable || !o.verb.is("create", "alter", "insert") || d == TSQL && !before.is("update", "delete") && !p.peek().is("default", "not")
	case t.is("update", "delete"):
		return !before.is("on", "for", "key", "do")
	case t.is("alter", "drop"):
		return !o.verb.is("alter") || p.peek().is("table", "view", "schema", "database", "login", "user", "role", "server") || d != MySQL && p.peek().is("index")
	case t.is("create"):
		return !before.is("show")
	case t.is("if"):
		return !before.is("table", "view", "index", "column", "constraint", "add", "drop", "key")
	default:
		return !t.is("use") || !p.peek().is("index", "key")
	}
}

// query takes a statement for the SQL engine.
func (p *parser) query(d Dialect) *Query {
	q := &Query{Dialect: d, source: p.lexer.text}
	var o outline
	p.collect(q, func(before Token) bool {
		if o.verb.Kind == end {
			o.add(q.tokens[0])
		}
		if len(q.tokens) > 1 {
			o.add(before)
		}
		return p.startsAnother(o, before)
	})
	return q
}

// expression takes tokens up to a comma or the next statement.
func (p *parser) expression() *Query {
	q := &Query{Dialect: p.lexer.dialect, source: p.lexer.text}
	q.tokens = []Token{{Kind: Word, Text: "SELECT", Value: "SELECT", Line: p.token.Line, offset: p.token.offset}}
	ends := func(before Token) bool {
		return p.token.is(",") || p.atStarter() && !before.is(".") || p.lexer.dialect == TSQL && looksLikeAlias(before, p.token)
	}
	if p.atTerminator() || ends(Token{}) {
		p.unexpected()
	}
	p.collect(q, ends)
	return q
}

// looksLikeAlias reports whether t follows a whole value, and cannot go on with it. An expression has no alias.
func looksLikeAlias(before, t Token) bool {
	value := before.is(")", "end", "null") || slices.Contains([]Kind{String, Number, Binary, Variable, systemVariable}, before.Kind)
	return value && (t.isName() || t.Kind == String) && (t.is("as") || !t.is(keywords...) && !t.is("collate", "over", "within", "at"))
}

// collect adds at least one token to q, and stops at a terminator or where ends says so
// of a token outside parentheses.
func (p *parser) collect(q *Query, ends func(before Token) bool) {
	for depth := 0; ; {
		t := p.advance()
		q.tokens = append(q.tokens, t)
		if t.is("(", "[") {
			depth++
		} else if t.is(")", "]") {
			depth--
		}
		if p.atTerminator() || depth == 0 && ends(t) {
			return
		}
	}
}
