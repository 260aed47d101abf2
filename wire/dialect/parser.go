package dialect

import (
	"errors"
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
			if p.advance().Kind == separator {
				p.batch++
			}
			continue
		}
		p.start, p.placeholders, p.cases, p.returns = p.token.offset, nil, 0, false
		statements = append(statements, p.declaredFirst(p.located()))
	}
	if p.err != nil {
		return nil, p.err
	}
	return statements, nil
}

// located takes a statement, with its place in the message.
func (p *parser) located() Statement {
	first := p.token
	action := p.statement()
	if !p.atTerminator() && !p.atStarterWord() {
		p.unexpected()
	}
	if p.err != nil {
		if _, ok := action.(*Exec); ok && first.is("exec", "execute") {
			p.hint(execSyntax)
		}
		return Statement{}
	}
	return Statement{p.lexer.text[first.offset:p.end], first.Line, first.offset, p.placeholders, action, p.batch, p.returns}
}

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
	// branches and cases count the IFs, blocks and CASEs that are open, to tell whose an ELSE or END is.
	branches, cases int
	// loops counts the open WHILEs, and batch the GO lines so far. returns is set once the statement has a RETURN.
	loops, batch int
	returns      bool
	// nested has the variables that the current statement declares inside an IF, a WHILE or a block.
	nested []Declaration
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
	if taken.is("case") {
		p.cases++
	} else if taken.is("end") && p.cases > 0 {
		p.cases--
	}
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

// hint gives a cure to the syntax error that was met, if it has none.
func (p *parser) hint(cure string) {
	if e, ok := errors.AsType[*LineError](p.err); ok && e.Err.Code == BadSyntax && e.Err.Hint == "" {
		e.Err = e.Err.Hintf("%s", cure)
	}
}

func (p *parser) refuse(name string) { p.fail(&LineError{p.token.Line, UnsupportedStatement(name)}) }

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
	return p.token.Kind == end || p.token.Kind == separator || p.token.is(";") ||
		p.branches > 0 && p.cases == 0 && p.token.is("else", "end")
}

func (p *parser) statement() Action {
	if p.lexer.dialect == Postgres {
		if action, ok := p.postgresStatement(); ok {
			return action
		}
	}
	if p.lexer.dialect == TSQL {
		if action, ok := p.tsqlStatement(); ok {
			return action
		}
	}
	switch {
	case p.token.is("exec", "execute"):
		line := p.advance().Line
		return p.standIn(p.exec(), line)
	case p.atProcedure():
		p.unexpected()
		p.hint("To call a procedure, put EXEC before its name.")
		return nil
	case p.atSecurity():
		return p.security()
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
	case p.token.is("begin", "start", "commit", "end", "rollback", "abort", "savepoint", "save", "release"):
		return p.transaction()
	case p.lexer.dialect != MySQL && p.accept("deallocate"):
		return p.deallocate()
	case p.token.is("create", "drop", "alter") && p.peek().is("database"):
		return p.defineDatabase()
	case p.token.is("create", "drop") && p.peek().is("schema"):
		return p.defineSchema()
	case p.accept("waitfor"):
		return p.wait()
	case p.token.is("if", "while"): // the whole message, since what follows must not run regardless
		p.fail(&LineError{p.token.Line, p.lexer.dialect.Unsupported(strings.ToUpper(p.token.Text)).Hintf("SET dialect = 'tsql' first.")})
		return nil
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
		if p.accept("as"); p.token.is("table", "cursor") {
			p.refuse("a " + strings.ToLower(p.token.Text) + " variable")
		}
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
		if p.branches > 0 {
			p.nested = append(p.nested, Declaration{v.Name, v.Type, v.Sizes, nil})
		}
		if p.branches == 0 || v.Initial != nil {
			d.Variables = append(d.Variables, v)
		}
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
