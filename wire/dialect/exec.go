package dialect

import (
	"strings"

	"millrace/engine/change"
	"millrace/wire/dialect/pgtypes"
)

const execSyntax = "Write EXEC name 'it''s', 2, @parameter = @variable: with commas, and no parentheses. Put a function's result in a variable first."

// atProcedure reports whether the current token begins the name of a system procedure.
func (p *parser) atProcedure() bool {
	return p.token.Kind == Word && strings.HasPrefix(strings.ToLower(p.token.Text), "sp_") || p.token.is("sys") && p.peek().is(".")
}

// exec parses what follows EXEC: [@rc =] name [argument, …].
func (p *parser) exec() *Exec {
	var e Exec
	if p.token.is("(") {
		p.refuse("EXEC of a string")
	}
	if p.token.Kind == Variable {
		e.ReturnTo = p.advance().Value
		p.expect("=")
	}
	p.procedureName(&e)
	if !p.atTerminator() && !p.atStarterWord() {
		e.Args = p.arguments()
	}
	return &e
}

// call parses what follows CALL: name [([argument, …])].
func (p *parser) call() *Exec {
	e := Exec{Call: true}
	p.procedureName(&e)
	if p.accept("(") && !p.accept(")") {
		e.Args = p.arguments()
		p.expect(")")
	}
	return &e
}

// procedureName takes name, schema.name, database.schema.name or database..name.
func (p *parser) procedureName(e *Exec) {
	first := p.name()
	if !p.accept(".") {
		e.Procedure = first
		return
	}
	if p.accept(".") {
		e.Database, e.Procedure = first, p.name()
		return
	}
	second := p.name()
	if !p.accept(".") {
		e.Procedure = first + "." + second
		return
	}
	e.Database, e.Procedure = first, second+"."+p.name()
}

func (p *parser) arguments() []Arg {
	var args []Arg
	for more := true; more; more = p.accept(",") {
		args = append(args, p.argument())
	}
	return args
}

func (p *parser) argument() Arg {
	var arg Arg
	if next := p.peek(); p.token.Kind == Variable && next.is("=", ":=", "=>") || p.token.isName() && next.is(":=", "=>") {
		arg.Name = p.advance().Value
		p.advance()
	}
	switch {
	case p.accept("default"):
		arg.Default = true
	case p.accept("null"):
	default:
		arg.Value = p.constant()
	}
	if p.accept("::") {
		p.castArgument(&arg.Value)
	}
	if p.token.is("output", "out") {
		if arg.Value.Kind != Variable {
			p.fail(syntaxError(p.token.Line, "OUTPUT follows something other than a variable"))
		}
		p.advance()
		arg.Output = true
	}
	return arg
}

// castArgument takes the type in '…'::timestamp, which is how psycopg2 fills in times and bytes.
// The parameter's own conversion reads such a string as the cast would.
func (p *parser) castArgument(value *Token) {
	switch {
	case value.Kind == String && p.accept("bytea"):
		data, err := pgtypes.Bytea.Parse(nil, value.Value)
		if err != nil {
			p.fail(syntaxError(value.Line, "malformed binary constant"))
			return
		}
		value.Kind, value.Value = Binary, string(data.([]byte))
	case !p.accept("text", "varchar", "timestamp", "timestamptz", "date"):
		p.fail(&LineError{value.Line, change.NotSupported.Errorf("this cast of a procedure's argument is not supported").
			Hintf("Leave it out: an argument is converted to its parameter's type.")})
	}
}

func (p *parser) constant() Token {
	t := p.token
	switch {
	case p.accept("-", "+"):
		t.Kind, t.Value = Number, t.Text+p.take(Number)
	case p.accept("true"):
		t.Kind, t.Value = Number, "1"
	case p.accept("false"):
		t.Kind, t.Value = Number, "0"
	case t.is("_binary") && p.peek().Kind == String: // how MySQL's drivers fill in bytes
		p.advance()
		t.Kind, t.Value = Binary, p.advance().Value
	case t.isName() && !p.atStarterWord():
		t.Kind = String
		p.advance()
	case t.Kind == String, t.Kind == Number, t.Kind == Binary, t.Kind == Variable, t.Kind == Placeholder:
		p.advance()
	default:
		p.unexpected()
	}
	return t
}
