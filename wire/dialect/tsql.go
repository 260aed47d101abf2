package dialect

import (
	"cmp"
	"slices"
	"strings"

	"millrace/engine/change"
)

// Inert is a statement of T-SQL that asks for something that is always so here, or that makes no difference.
// It fails if what it names does not exist.
type Inert struct {
	Command string
	// Name is a table's if it has an Object, and otherwise a database's. Constraint is one of that table's.
	Name       Name
	Constraint string
}

func (*Inert) action() {}

// reservedVerbs start statements of T-SQL that we do not run. They are refused before any of their batch has run.
var reservedVerbs = strings.Fields("backup bulk checkpoint close dbcc goto open reconfigure restore revert setuser shutdown")

// tsqlStatement parses the statements that only T-SQL has, and reports whether this is one.
func (p *parser) tsqlStatement() (Action, bool) {
	switch next := p.peek(); {
	case p.accept("if"):
		return p.conditional(), true
	case p.accept("while"):
		return p.loop(), true
	case p.atBlock():
		return p.block(), true
	case p.token.is("break", "continue", "return"):
		return p.jump(), true
	case p.token.is("raiserror", "throw"):
		return p.raise(), true
	case p.token.is("begin", "end") && next.is("try", "catch"):
		p.refuse("TRY … CATCH")
	case p.token.is(reservedVerbs...), p.token.is("fetch"):
		p.refuse(strings.ToUpper(p.token.Text))
	case p.token.is("go"):
		p.refuse("GO with anything after it")
	case p.token.is(":") && next.Kind == Word:
		p.refuse("the sqlcmd command :" + next.Text)
	case p.token.is("alter") && next.is("authorization"):
		return p.authorization(), true
	default:
		for _, attempt := range []func(*parser) Action{(*parser).bareCall, (*parser).checkConstraint} {
			ahead := *p
			if action := attempt(&ahead); action != nil {
				*p = ahead
				return action, true
			}
		}
		return nil, false
	}
	return nil, true
}

// bareCall parses a call without EXEC, or returns nil. The name of every procedure starts with sp_.
func (p *parser) bareCall() Action {
	var e Exec
	ahead := *p
	ahead.procedureName(&e)
	if name := e.Procedure[strings.LastIndex(e.Procedure, ".")+1:]; ahead.err != nil || !strings.HasPrefix(strings.ToLower(name), "sp_") {
		return nil
	}
	line := p.token.Line
	return p.standIn(p.exec(), line)
}

// standIn replaces a call of one of SQL Server's procedures that is a statement here. Other calls stay as they are.
func (p *parser) standIn(e *Exec, line int) Action {
	switch name := strings.ToLower(e.Procedure); name[strings.LastIndex(name, ".")+1:] {
	case "sp_rename":
		return p.rename(e, line)
	case "sp_executesql":
		p.fail(&LineError{line, UnsupportedStatement("sp_executesql")})
	case "sp_changedbowner":
		if len(e.Args) == 0 || e.ReturnTo != "" {
			p.fail(&LineError{line, UnsupportedStatement("this form of sp_changedbowner")})
			return e
		}
		return p.owner("CALL", e.Database, e.Args[0].Value)
	}
	return e
}

// authorization parses ALTER AUTHORIZATION ON DATABASE::name TO sa.
func (p *parser) authorization() *Inert {
	p.advance()
	p.advance()
	if !p.accept("on") || !p.accept("database") {
		p.refuse("ALTER AUTHORIZATION, other than on a database,")
	}
	p.expect("::")
	database := p.name()
	p.expect("to")
	return p.owner("ALTER AUTHORIZATION", database, p.constant())
}

// owner takes the step that scripts make before they enable capture: handing the database to the administrator.
func (p *parser) owner(command, database string, login Token) *Inert {
	if login.Kind != String || !strings.EqualFold(login.Value, "sa") && !strings.EqualFold(login.Value, "admin") {
		p.fail(&LineError{login.Line, change.NotSupported.Errorf("giving a database to a login other than sa or admin is not supported").
			Hintf("Write ALTER ROLE db_owner ADD MEMBER name.")})
	}
	return &Inert{Command: command, Name: Name{Database: database}}
}

// checkConstraint parses ALTER TABLE name [WITH CHECK] CHECK CONSTRAINT name, or returns nil. A constraint is never off.
func (p *parser) checkConstraint() Action {
	if !p.accept("alter") || !p.accept("table") {
		return nil
	}
	var table Exec
	p.procedureName(&table)
	if p.accept("with") && !p.accept("check") || !p.accept("check") || !p.accept("constraint") {
		return nil
	}
	inert := &Inert{Command: "ALTER TABLE", Name: Name{Database: table.Database, Object: table.Procedure}}
	if schema, object, ok := strings.Cut(table.Procedure, "."); ok {
		inert.Name.Schema, inert.Name.Object = schema, object
	}
	if !p.accept("all") {
		inert.Constraint = p.name()
	}
	return inert
}

// databaseOptions are those of ALTER DATABASE … SET that can be given, each with the values that it can have; with none, any.
var databaseOptions = map[string][]string{
	"allow_snapshot_isolation": nil, "read_committed_snapshot": nil, "recovery": nil, "compatibility_level": nil,
	"auto_close": nil, "auto_shrink": nil, "auto_create_statistics": nil, "auto_update_statistics": nil, "auto_update_statistics_async": nil,
	"page_verify": nil, "parameterization": nil, "trustworthy": nil, "db_chaining": nil, "query_store": nil, "recursive_triggers": nil,
	"cursor_close_on_commit": nil, "cursor_default": nil, "date_correlation_optimization": nil, "accelerated_database_recovery": nil,
	"ansi_null_default": nil, "ansi_nulls": nil, "ansi_padding": nil, "ansi_warnings": nil, "arithabort": nil, // which a session's own override
	"concat_null_yields_null": nil, "numeric_roundabort": nil, "quoted_identifier": nil,
	"delayed_durability": nil, "change_tracking": {"off"}, "encryption": {"off"},
}

// databaseModes are the options that have no value. Scripts ask for SINGLE_USER so that they can drop a database, which here they always can.
var databaseModes = strings.Fields("multi_user single_user read_write online disable_broker")

// setDatabase parses what follows ALTER DATABASE name SET.
func (p *parser) setDatabase(name string) *Inert {
	for more := true; more; more = p.accept(",") {
		if p.accept(databaseModes...) {
			continue
		}
		option := strings.ToLower(p.token.Value)
		values, known := databaseOptions[option]
		if !known {
			p.refuse("ALTER DATABASE with " + cmp.Or(strings.ToUpper(option), "no option"))
		}
		p.advance()
		p.accept("=")
		if value := p.constant().Value; values != nil && !slices.Contains(values, strings.ToLower(value)) {
			p.refuse("ALTER DATABASE with " + strings.ToUpper(option+" "+value))
		}
	}
	if p.token.is("with") && p.peek().is("rollback", "no_wait") {
		if p.advance(); p.advance().is("rollback") && !p.accept("immediate") {
			p.expect("after")
			p.take(Number)
			p.accept("seconds")
		}
	}
	return &Inert{Command: "ALTER DATABASE", Name: Name{Database: name}}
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
