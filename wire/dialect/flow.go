package dialect

import (
	"slices"
	"strings"

	"millrace/engine/change"
)

// If is T-SQL's IF. A BEGIN … END block has been opened out into its statements,
// and one that stands alone is an If with no Condition.
type If struct {
	// Condition selects 1 if it holds.
	Condition  *Query
	Then, Else []Statement
}

// While is T-SQL's WHILE.
type While struct {
	Condition *Query
	Body      []Statement
}

// Jump is BREAK, CONTINUE or RETURN.
type Jump string

// The jumps. Return ends its batch.
const (
	Break    Jump = "BREAK"
	Continue Jump = "CONTINUE"
	Return   Jump = "RETURN"
)

// Wait is T-SQL's WAITFOR DELAY.
type Wait struct{ Delay Token }

// Raise is RAISERROR or THROW.
type Raise struct {
	// Args are RAISERROR's message, severity, state and values, or THROW's number, message and state.
	Args  []Token
	Throw bool
}

func (*If) action()    {}
func (*While) action() {}
func (Jump) action()   {}
func (*Wait) action()  {}
func (*Raise) action() {}

// declaredFirst makes the variables of a statement's branches before it runs. In T-SQL they exist whichever is taken, and once.
func (p *parser) declaredFirst(s Statement) Statement {
	if p.nested != nil {
		declare := s
		declare.Action, p.nested = &Declare{p.nested}, nil
		s.Action = &If{Then: []Statement{declare, s}}
	}
	return s
}

// atBlock tells a block's BEGIN from a transaction's.
func (p *parser) atBlock() bool {
	next := p.peek()
	return p.token.is("begin") && next.Kind != end && next.Kind != separator &&
		!next.is("tran", "transaction", "work", "isolation", "read", "try", "catch", "distributed", ";")
}

// conditional parses what follows IF.
func (p *parser) conditional() *If {
	defer p.nest()()
	action := &If{Condition: p.condition(), Then: p.branch()}
	if p.token.is(";") && p.peek().is("else") {
		p.advance()
	}
	if p.accept("else") {
		action.Else = p.branch()
	}
	return action
}

func (p *parser) block() *If {
	defer p.nest()()
	return &If{Then: p.branch()}
}

// loop parses what follows WHILE.
func (p *parser) loop() *While {
	defer p.nest()()
	p.loops++
	defer func() { p.loops-- }()
	return &While{p.condition(), p.branch()}
}

func (p *parser) jump() Jump {
	t := p.advance()
	jump := Jump(strings.ToUpper(t.Value))
	if p.returns = p.returns || jump == Return; jump != Return && p.loops == 0 {
		p.fail(syntaxError(t.Line, "%s is outside any WHILE", jump))
	}
	return jump
}

// nest lasts until its result is called.
func (p *parser) nest() (leave func()) {
	if p.branches++; p.branches > maxNesting {
		p.fail(&LineError{p.token.Line, change.LimitExceeded.Errorf("IF, WHILE and BEGIN are nested more than %d deep", maxNesting).Hintf("Split the script.")})
	}
	return func() { p.branches-- }
}

func (p *parser) condition() *Query {
	q := p.expression()
	one := q.made(Number, "1")
	q.tokens = slices.Concat(q.made(Word, "SELECT", "CASE", "WHEN"), q.tokens[1:], q.made(Word, "THEN"), one, q.made(Word, "END", "AS", "holds"))
	return q
}

// made returns tokens that errors will show where q starts.
func (q *Query) made(kind Kind, values ...string) (tokens []Token) {
	for _, value := range values {
		tokens = append(tokens, Token{Kind: kind, Text: value, Value: value, Line: q.tokens[0].Line, offset: q.tokens[0].offset})
	}
	return tokens
}

// branch takes one statement, or a block.
func (p *parser) branch() (statements []Statement) {
	if !p.token.is("begin") || !p.atBlock() && !p.peek().is(";") {
		if p.atTerminator() {
			p.unexpected()
		}
		return []Statement{p.located()}
	}
	for p.advance(); p.err == nil && !p.accept("end"); {
		switch {
		case p.accept(";"):
		case p.atTerminator():
			p.unexpected()
		default:
			statements = append(statements, p.located())
		}
	}
	return statements
}

// wait parses what follows WAITFOR.
func (p *parser) wait() *Wait {
	if !p.accept("delay") {
		p.refuse("WAITFOR, other than DELAY,")
	}
	return &Wait{p.constant()}
}

// raise parses RAISERROR (message, severity, state [, value …]) [WITH option, …] or THROW number, message, state.
func (p *parser) raise() *Raise {
	r := Raise{Throw: p.advance().is("throw")}
	if !r.Throw {
		p.expect("(")
	} else if p.atTerminator() {
		p.refuse("THROW with no arguments")
	}
	for more := true; more; more = p.accept(",") {
		if p.accept("null") {
			r.Args = append(r.Args, Token{})
		} else {
			r.Args = append(r.Args, p.constant())
		}
	}
	if len(r.Args) < 3 || r.Throw && len(r.Args) > 3 {
		p.unexpected()
	}
	if !r.Throw {
		p.expect(")")
		for more := p.accept("with"); more; more = p.accept(",") {
			p.expect("nowait", "log", "seterror")
		}
	}
	return &r
}
