package dialect

import (
	"strings"

	"millrace/engine/change"
)

// set parses every form of SET. MySQL's own forms go to the SQL engine.
func (p *parser) set() Action {
	start := *p
	p.advance()
	mysql := p.lexer.dialect == MySQL
	switch {
	case p.token.Kind == Variable:
		assign := &Assign{Variable: p.advance().Value}
		p.expect("=", ":=")
		if assign.Value = p.expression(); !mysql || !p.token.is(",") {
			return assign
		}
	case p.accept("dialect"):
		return p.setDialect()
	case !mysql:
		return p.setOption()
	}
	*p = start
	return p.query(MySQL)
}

func (p *parser) setDialect() *SetOption {
	p.expect("=", "to")
	if p.token.Kind != String && !p.token.isName() {
		p.unexpected()
	}
	// The token after the name is already in the new dialect.
	d, err := Named(p.token.Value)
	if err != nil {
		p.fail(&LineError{p.token.Line, change.Explain(err)})
	}
	p.lexer.dialect = d
	return &SetOption{Name: "dialect", Value: p.advance().Value}
}

// setOption parses PostgreSQL's SET name = value, … and T-SQL's SET name ON.
func (p *parser) setOption() Action {
	if p.token.is("global", "persist", "persist_only", "local") {
		p.refuse("SET " + strings.ToUpper(p.token.Text))
	}
	lasting := p.accept("session") && p.accept("characteristics")
	if lasting {
		p.expect("as")
	}
	if p.accept("transaction") {
		return Transaction{Control: SetModes, Modes: p.transactionModes(), Lasting: lasting}
	}
	if p.accept("identity_insert") { // which is always allowed
		p.procedureName(new(Exec))
		p.expect("on", "off")
		return &SetOption{Name: "identity_insert", Value: "on"}
	}
	option := &SetOption{Name: p.optionName()}
	p.accept("=", "to")
	if option.Reset = p.accept("default"); option.Reset {
		return option
	}
	var values []string
	for more := true; more; more = p.accept(",") {
		if p.token.Kind == Variable || p.token.Kind == Placeholder {
			p.unexpected()
		}
		values = append(values, p.constant().Value)
	}
	option.Value = strings.Join(values, ", ")
	return option
}

func (p *parser) optionName() string {
	switch {
	case p.accept("time"):
		p.expect("zone")
		return "timezone"
	case p.accept("names"):
		return "client_encoding"
	case p.accept("transaction"):
		p.expect("isolation")
		p.expect("level")
		return "transaction_isolation"
	}
	name := p.name()
	if p.accept(".") {
		name += "." + p.name()
	}
	return strings.ToLower(name)
}

func (p *parser) show() Action {
	// MySQL's clients send these three whatever the dialect.
	if next := p.peek(); next.is("warnings", "databases", "tables") || p.lexer.dialect == MySQL && !next.is("dialect") {
		return p.query(MySQL)
	}
	p.advance()
	return &ShowOption{p.optionName()}
}

func (p *parser) deallocate() *Deallocate {
	p.accept("prepare")
	if p.accept("all") {
		return &Deallocate{}
	}
	return &Deallocate{p.name()}
}
