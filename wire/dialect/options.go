package dialect

import (
	"slices"
	"strings"

	"millrace/engine/change"
	"millrace/wire/dialect/pgfunc"
)

// set parses every form of SET. MySQL's own forms go to the SQL engine.
func (p *parser) set() Action {
	start := *p
	p.advance()
	mysql := p.lexer.dialect == MySQL
	switch {
	case p.token.Kind == Variable:
		assign := &Assign{Variable: p.advance().Value}
		if p.lexer.dialect == TSQL && p.token.is(compoundOperators...) {
			return p.compound(assign)
		}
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

var compoundOperators = []string{"+", "-", "*", "/", "%"}

// compound reads the rest of SET @v += x as SET @v = @v + (x).
func (p *parser) compound(assign *Assign) *Assign {
	op := p.advance().Value
	p.expect("=")
	q := p.expression()
	q.tokens = slices.Concat(q.tokens[:1], q.made(Variable, assign.Variable), q.made(operator, op, "("), q.tokens[1:], q.made(operator, ")"),
		q.made(Word, "AS", "result"))
	assign.Value = q
	return assign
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
	local := p.lexer.dialect == Postgres && p.accept("local")
	if p.token.is("global", "persist", "persist_only", "local", "statistics") {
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
	option := &SetOption{Name: p.optionName(), Local: local}
	for p.lexer.dialect == TSQL && p.accept(",") {
		option.Others = append(option.Others, p.optionName())
	}
	p.accept("=", "to")
	if p.accept("default") || option.Name == "timezone" && p.accept("local") {
		option.Reset, option.Default = true, true
		return option
	}
	var values []string
	for more := true; more; more = p.accept(",") {
		if p.token.Kind == Variable || p.token.Kind == Placeholder {
			p.unexpected()
		}
		value := p.token
		if value.Value = p.constant().Value; option.Name == "search_path" && value.Kind != Word && value.Value != "" {
			value.Value = pgfunc.QuoteName(value.Value)
		}
		values = append(values, value.Value)
	}
	option.Value = strings.Join(values, ", ")
	return option
}

func (p *parser) optionName() string {
	switch {
	case p.accept("time"):
		p.expect("zone")
		return "timezone"
	case p.token.is("schema") && p.peek().Kind == String:
		p.advance()
		return "search_path"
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
