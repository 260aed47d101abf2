package dialect

import (
	"strconv"
	"strings"

	"millrace/engine/change"
)

const (
	maxStatementBytes = 1 << 20
	maxMessageTokens  = 1_000_000
)

// Parse splits a message into statements, at semicolons, at GO lines and where a new
// statement plainly starts. It follows SET dialect as it goes. Its error is a *LineError.
func Parse(text string, d Dialect) ([]Statement, error) {
	p := parser{lexer: newLexer(text, d)}
	p.advance()
	var statements []Statement
	for p.token.Kind != end {
		if p.token.Kind == separator || p.token.is(";") {
			p.advance()
			continue
		}
		first := p.token
		p.start, p.placeholders = first.offset, nil
		action := p.statement()
		if !p.atTerminator() && !p.token.is(starters...) {
			p.unexpected()
		}
		if p.err == nil {
			statements = append(statements, Statement{text[first.offset:p.end], first.Line, p.placeholders, action})
		}
	}
	if p.err != nil {
		return nil, p.err
	}
	return statements, nil
}

// starters are the words that may start a statement when no semicolon has ended the last.
var starters = []string{"exec", "execute", "call", "declare", "print", "use", "set", "select", "begin", "commit", "rollback"}

// parser keeps its first error, and from then on sees the end of the text, so that every
// loop stops without checking. Like the lexer, it can be copied to come back to.
type parser struct {
	lexer lexer
	token Token
	err   error
	count int
	// start, end and placeholders describe what has been taken of the current statement.
	start, end   int
	placeholders []Token
}

// advance takes the current token.
func (p *parser) advance() Token {
	taken := p.token
	if p.err != nil {
		return taken
	}
	p.end = taken.offset + len(taken.Text)
	p.count++
	if taken.Kind == Placeholder {
		p.placeholders = append(p.placeholders, taken)
	}
	ends := p.atTerminator()
	var err error
	switch p.token, err = p.lexer.next(); {
	case err != nil:
		p.fail(err)
	case !ends && p.end-p.start > maxStatementBytes:
		p.fail(&LineError{taken.Line, change.LimitExceeded.Errorf("the statement is longer than %d bytes", maxStatementBytes).
			Hintf("Split it, or pass long values as parameters.")})
	case p.count > maxMessageTokens:
		p.fail(&LineError{taken.Line, change.LimitExceeded.Errorf("the message has more than %d tokens", maxMessageTokens).
			Hintf("Send its statements a few at a time.")})
	}
	return taken
}

// peek returns the token after the current one. An error there is met again by advance.
func (p *parser) peek() Token {
	ahead := p.lexer
	t, _ := ahead.next()
	return t
}

func (p *parser) fail(err error) {
	if p.err == nil {
		p.err = err
	}
	p.token = Token{}
}

func (p *parser) unexpected() { p.fail(unexpected(p.token)) }

func (p *parser) refuse(name string) { p.fail(&LineError{p.token.Line, unsupportedStatement(name)}) }

// accept takes the current token if it is one of words.
func (p *parser) accept(words ...string) bool {
	if !p.token.is(words...) {
		return false
	}
	p.advance()
	return true
}

func (p *parser) expect(words ...string) {
	if !p.accept(words...) {
		p.unexpected()
	}
}

// take returns the value of the current token, which must be of the given kind.
func (p *parser) take(kind Kind) string {
	if p.token.Kind != kind {
		p.unexpected()
	}
	return p.advance().Value
}

// name takes a name, however it is quoted: to MySQL, "x" is a string.
func (p *parser) name() string {
	if !p.token.isName() && !strings.HasPrefix(p.token.Text, `"`) {
		p.unexpected()
	}
	return p.advance().Value
}

func (p *parser) atTerminator() bool {
	return p.token.Kind == end || p.token.Kind == separator || p.token.is(";")
}

func (p *parser) statement() Action {
	switch {
	case p.accept("exec", "execute"):
		return p.exec()
	case p.accept("call"):
		return p.call()
	case p.accept("declare"):
		return p.declare()
	case p.accept("print"):
		return &Print{p.expression()}
	case p.accept("use"):
		return &Use{p.name()}
	case p.token.is("set"):
		return p.set()
	case p.token.is("show"):
		return p.show()
	case p.accept("reset"):
		return &SetOption{Name: p.optionName(), Reset: true}
	case p.token.is("begin", "start", "commit", "end", "rollback", "abort"):
		return p.transaction()
	case p.lexer.dialect != MySQL && p.accept("deallocate"):
		return p.deallocate()
	case p.token.is("kill"):
		return p.query(MySQL)
	default:
		return p.query(p.lexer.dialect)
	}
}

func (p *parser) declare() *Declare {
	if p.token.Kind == Word && !p.token.is(starters...) && p.peek().is("cursor", "no", "scroll", "binary", "insensitive") {
		p.refuse("DECLARE CURSOR")
	}
	var d Declare
	for more := true; more; more = p.accept(",") {
		v := Declaration{Name: p.take(Variable)}
		p.accept("as")
		v.Type = p.name()
		if p.accept("(") {
			for more := true; more; more = p.accept(",") {
				v.Sizes = append(v.Sizes, p.size())
			}
			p.expect(")")
		}
		if p.accept("=") {
			v.Initial = p.expression()
		}
		d.Variables = append(d.Variables, v)
	}
	return &d
}

func (p *parser) size() int {
	if p.accept("max") {
		return MaxSize
	}
	n, err := strconv.Atoi(p.token.Text)
	if err != nil {
		p.unexpected()
	}
	p.advance()
	return n
}

// query takes a statement for the SQL engine.
func (p *parser) query(d Dialect) *Query {
	q := &Query{Dialect: d, source: p.lexer.text}
	p.collect(q, func(before Token) bool { return p.startsAnother(q.tokens[0], before) })
	return q
}

// startsAnother decides whether the current token, outside any parentheses, ends the query
// that began with first. Only T-SQL reserves all these words, so elsewhere one must start its line.
func (p *parser) startsAnother(first, before Token) bool {
	switch t := p.token; {
	case !t.is(starters...), p.lexer.dialect != TSQL && !t.startsLine:
		return false
	case before.Kind == operator && !before.is(")", "*"),
		before.is("select", "as", "from", "by", "where", "and", "or", "union", "all", "distinct", "except", "intersect"):
		return false
	case t.is("select", "set"):
		return first.is("select", "set", "show")
	default:
		return !t.is("use") || !p.peek().is("index", "key")
	}
}

// expression takes tokens up to a comma or the next statement.
func (p *parser) expression() *Query {
	q := &Query{Dialect: p.lexer.dialect, source: p.lexer.text}
	q.tokens = []Token{{Kind: Word, Text: "SELECT", Value: "SELECT", Line: p.token.Line, offset: p.token.offset}}
	ends := func(before Token) bool { return p.token.is(",") || p.token.is(starters...) && !before.is(".") }
	if p.atTerminator() || ends(Token{}) {
		p.unexpected()
	}
	p.collect(q, ends)
	return q
}

// collect adds at least one token to q, and stops at a terminator or where ends says so
// of a token outside parentheses.
func (p *parser) collect(q *Query, ends func(before Token) bool) {
	for depth := 0; ; {
		t := p.advance()
		q.tokens = append(q.tokens, t)
		if t.is("(") {
			depth++
		} else if t.is(")") {
			depth--
		}
		if p.atTerminator() || depth == 0 && ends(t) {
			return
		}
	}
}
