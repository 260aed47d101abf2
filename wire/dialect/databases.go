package dialect

import (
	"strings"

	"millrace/engine/change"
)

// DefineDatabase is CREATE, DROP or a renaming ALTER DATABASE.
type DefineDatabase struct {
	Verb          Verb
	Name, NewName string
	// Conditional is set by IF EXISTS and IF NOT EXISTS.
	Conditional bool
}

// DefineSchema is CREATE or DROP SCHEMA.
type DefineSchema struct {
	Verb        Verb
	Name        string
	Conditional bool
}

// Verb is what a definition does, as its command tag starts.
type Verb string

// The verbs.
const (
	Create Verb = "CREATE"
	Alter  Verb = "ALTER"
	Drop   Verb = "DROP"
)

func (*DefineDatabase) action() {}
func (*DefineSchema) action()   {}

// defineDatabase keeps the name's letter case in every dialect, as USE ignores it.
func (p *parser) defineDatabase() Action {
	var d DefineDatabase
	d.Verb, d.Conditional = p.definitionHead()
	current := p.token.is("current")
	d.Name = p.name()
	switch {
	case d.Verb != Alter:
	case p.lexer.dialect == TSQL && p.accept("set"):
		if current {
			d.Name = ""
		}
		return p.setDatabase(d.Name)
	case p.accept("modify"):
		p.expect("name")
		p.expect("=")
		d.NewName = p.name()
	case p.accept("rename"):
		p.expect("to")
		d.NewName = p.name()
	default:
		p.refuse("ALTER DATABASE with " + strings.ToUpper(p.token.Text))
	}
	p.noOptions(d.Verb, "DATABASE")
	return &d
}

func (p *parser) defineSchema() *DefineSchema {
	var d DefineSchema
	d.Verb, d.Conditional = p.definitionHead()
	folds := p.token.Kind == Word && p.lexer.dialect == Postgres
	if d.Name = p.name(); folds {
		d.Name = strings.ToLower(d.Name)
	}
	if d.Verb == Drop {
		p.accept("restrict")
	} else if p.token.is("authorization") && strings.EqualFold(p.peek().Value, DefaultSchema) { // the only owner that there is
		p.advance()
		p.advance()
	}
	p.noOptions(d.Verb, "SCHEMA")
	return &d
}

// definitionHead takes a verb, the kind of object and IF [NOT] EXISTS.
func (p *parser) definitionHead() (verb Verb, conditional bool) {
	verb = Verb(strings.ToUpper(p.advance().Value))
	p.advance()
	if conditional = verb != Alter && p.accept("if"); conditional {
		if verb == Create {
			p.expect("not")
		}
		p.expect("exists")
	}
	return verb, conditional
}

func (p *parser) noOptions(verb Verb, kind string) {
	if p.token.Kind == Word && !p.atStarter() && !p.atTerminator() {
		p.fail(&LineError{p.token.Line, change.NotSupported.Errorf("%s %s with %.64s is not supported", verb, kind, strings.ToUpper(p.token.Text)).
			Hintf("Give only the name.")})
	}
}
