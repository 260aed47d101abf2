package dialect

import (
	"time"

	"millrace/engine/change"
)

// If is T-SQL's IF. A BEGIN … END block has been opened out into its statements.
type If struct {
	// Condition selects 1 if it holds.
	Condition  *Query
	Then, Else []Statement
}

// Wait is T-SQL's WAITFOR DELAY.
type Wait struct{ Delay time.Duration }

func (*If) action()   {}
func (*Wait) action() {}

// conditional parses what follows IF.
func (p *parser) conditional() *If {
	if p.branches++; p.branches > maxNesting {
		p.fail(&LineError{p.token.Line, change.LimitExceeded.Errorf("IF is nested more than %d deep", maxNesting).Hintf("Split the script.")})
		return nil
	}
	defer func() { p.branches-- }()
	q := p.expression()
	word := func(text string) Token {
		t := q.tokens[0]
		t.Text, t.Value = text, text
		return t
	}
	one := word("1")
	one.Kind = Number
	q.tokens = append([]Token{word("SELECT"), word("CASE"), word("WHEN")}, append(q.tokens[1:], word("THEN"), one, word("END"), word("AS"), word("holds"))...)
	action := &If{Condition: q, Then: p.branch()}
	if p.token.is(";") && p.peek().is("else") {
		p.advance()
	}
	if p.accept("else") {
		action.Else = p.branch()
	}
	return action
}

// branch takes one statement, or a block.
func (p *parser) branch() (statements []Statement) {
	if !p.token.is("begin") || p.peek().is("tran", "transaction", "try") {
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
	if !p.accept("delay") || p.token.Kind != String {
		p.refuse("WAITFOR, other than DELAY with a constant,")
	}
	t := p.advance()
	for _, layout := range []string{"15:4:5", "15:4"} {
		if at, err := time.Parse(layout, t.Value); err == nil {
			return &Wait{at.Sub(at.Truncate(day))}
		}
	}
	p.fail(&LineError{t.Line, ConversionFailed.Errorf("cannot read the delay").Hintf("Write it as in '00:00:05'.")})
	return nil
}
