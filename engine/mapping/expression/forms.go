package expression

import "strings"

// function reads a call from its opening parenthesis, with the keywords that SQL allows among some arguments.
func (p *parser) function(name string, at int) *syntax {
	if r, ok := refusedFunction(name); ok {
		panic(r.at(at))
	}
	if _, ok := functions[name]; !ok && name != "CAST" && name != "CONVERT" && name != "%VAR" && name != "%BEFORE" {
		panic(unknownFunction(name, at))
	}
	p.expect("(")
	if p.accept(")") {
		return call(name, at)
	}
	switch name {
	case "CAST", "CONVERT":
		operand := p.expression(0)
		if name == "CAST" || !p.accept(",") {
			p.expect("AS")
		}
		s := p.cast(operand)
		p.expect(")")
		return s
	case "EXTRACT":
		unit := p.label("a unit, such as YEAR")
		p.expect("FROM")
		return call(name, at, p.list(unit, p.expression(0))...)
	case "TIMESTAMPDIFF", "TIMESTAMPADD":
		return call(name, at, p.list(p.label("a unit, such as DAY"))...)
	case "%VAR":
		return call(name, at, p.list(p.label("a variable's name"))...)
	case "POSITION":
		sought := p.expression(matchLevel)
		p.expect("IN")
		return call(name, at, p.list(sought, p.expression(0))...)
	case "TRIM":
		return p.trim(at)
	}
	args := []*syntax{p.expression(0)}
	if (name == "SUBSTRING" || name == "SUBSTR") && p.accept("FROM") {
		if args = append(args, p.expression(0)); p.accept("FOR") {
			args = append(args, p.expression(0))
		}
	}
	return call(name, at, p.list(args...)...)
}

// label reads a word that is not a column.
func (p *parser) label(wanted string) *syntax {
	t := p.peek()
	if t.class != wordToken && t.class != stringToken && t.class != nameToken {
		panic(p.unexpected(wanted))
	}
	return word(p.next().text, t.at)
}

func (p *parser) trim(at int) *syntax {
	name := "TRIM"
	switch {
	case p.accept("LEADING"):
		name = "LTRIM"
	case p.accept("TRAILING"):
		name = "RTRIM"
	default:
		p.accept("BOTH")
	}
	blanks := p.accept("FROM")
	first := p.expression(0)
	if !blanks && p.accept("FROM") {
		return call(name, at, p.list(p.expression(0), first)...)
	}
	return call(name, at, p.list(first)...)
}

// typeWords may follow the first word of a type's name.
var typeWords = set("PRECISION VARYING UNSIGNED INT INTEGER WITH WITHOUT TIME ZONE")

// cast reads the type that operand is converted to.
func (p *parser) cast(operand *syntax) *syntax {
	if p.peek().class != wordToken {
		panic(p.unexpected("a type"))
	}
	first := p.next()
	name := []string{first.text}
	for inside := false; ; name = append(name, p.next().text) {
		switch t := p.peek(); {
		case inside && t.class == endToken:
			panic(p.unexpected(")"))
		case t.key == "(", inside:
			inside = t.key != ")"
		case !typeWords[t.key]:
			return &syntax{castForm, strings.Join(name, " "), []*syntax{operand}, first.at}
		}
	}
}

// cases gives CASE its pairs and its ELSE, and CASE OF its subject before those.
func (p *parser) cases(at int) *syntax {
	s := call("CASE", at)
	if p.peek().key != "WHEN" {
		s = call("CASE OF", at, p.expression(0))
	}
	p.expect("WHEN")
	for more := true; more; more = p.accept("WHEN") {
		when := p.expression(0)
		p.expect("THEN")
		s.args = append(s.args, when, p.expression(0))
	}
	otherwise := call("NULL", at)
	if p.accept("ELSE") {
		otherwise = p.expression(0)
	}
	p.expect("END")
	s.args = append(s.args, otherwise)
	return s
}

// interval reads MySQL's INTERVAL n DAY, or PostgreSQL's INTERVAL '1 day 2 hours'.
func (p *parser) interval(at int) *syntax {
	isUnit := func(t token) bool { _, ok := unitNamed(t.key); return ok }
	if t := p.peek(); t.class == stringToken && !isUnit(p.tokens[1]) {
		return call("INTERVAL", at, word(p.next().text, t.at))
	}
	count := p.expression(otherLevel)
	if !isUnit(p.peek()) {
		panic(p.unexpected("a unit, such as DAY"))
	}
	return call("INTERVAL", at, count, p.label("a unit"))
}
