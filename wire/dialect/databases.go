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

// rename turns a call of T-SQL's sp_rename into the ALTER TABLE that does the same.
func (p *parser) rename(e *Exec, line int) Action {
	args := map[string]string{"objtype": "object"}
	plain := len(e.Args) <= 3 && e.ReturnTo == "" && e.Database == ""
	for i := 0; plain && i < len(e.Args); i++ {
		name := strings.ToLower(e.Args[i].Name)
		if name == "" {
			name = [...]string{"objname", "newname", "objtype"}[i]
		}
		args[name], plain = e.Args[i].Value.Value, e.Args[i].Value.Kind == String
	}
	old := nameParts(args["objname"])
	column := strings.EqualFold(args["objtype"], "column")
	if !plain || len(args) != 3 || args["newname"] == "" || len(old) == 0 || column && len(old) < 2 || !column && !strings.EqualFold(args["objtype"], "object") {
		p.fail(&LineError{line, change.NotSupported.Errorf("this form of sp_rename is not supported").
			Hintf("Write EXEC sp_rename 'dbo.t', 'u' or EXEC sp_rename 'dbo.t.c', 'd', 'COLUMN', with constants.")})
		return e
	}
	q := &Query{Dialect: TSQL}
	add := func(kind Kind, values ...string) {
		for _, v := range values {
			q.tokens = append(q.tokens, Token{Kind: kind, Value: v, Text: v, Line: line})
		}
	}
	add(Word, "alter", "table")
	for i, part := range old {
		if column && i == len(old)-1 {
			add(Word, "rename", "column")
		} else if i > 0 {
			add(operator, ".")
		}
		add(QuotedName, part)
	}
	if !column {
		add(Word, "rename")
	}
	add(Word, "to")
	add(QuotedName, args["newname"])
	return q
}

// nameParts reads a dotted T-SQL name that came as a string. It returns nil for anything else.
func nameParts(text string) (parts []string) {
	for l := newLexer(text, TSQL); ; {
		name, err := l.next()
		if err != nil || !name.isName() {
			return nil
		}
		parts = append(parts, name.Value)
		switch t, err := l.next(); {
		case err == nil && t.Kind == end:
			return parts
		case !t.is("."):
			return nil
		}
	}
}
