package dialect

import "millrace/engine/change"

// Statements on logins, users and roles are calls of procedures, alike in every dialect.

const (
	loginUsage = "Write CREATE LOGIN or ALTER LOGIN name WITH PASSWORD = 'text', and double any quote in the text."
	userUsage  = "Write CREATE USER name FOR LOGIN name. A password belongs to the login: CREATE LOGIN or ALTER LOGIN name WITH PASSWORD = 'text'."
	roleUsage  = "Write CREATE ROLE name, or ALTER [SERVER] ROLE name ADD MEMBER name, or DROP MEMBER name. To connect, one needs CREATE LOGIN."
	dropUsage  = "Write DROP LOGIN, DROP USER or DROP ROLE, and one name."
)

// atSecurity reports whether the statement that starts here is one for security to parse.
func (p *parser) atSecurity() bool {
	if p.token.is("grant", "revoke", "deny") {
		return true
	}
	if !p.token.is("create", "alter", "drop") {
		return false
	}
	ahead := p.lexer
	second, _ := ahead.next()
	third, _ := ahead.next()
	return second.is("login", "user", "role") || second.is("server") && third.is("role")
}

// security parses such a statement. Its errors quote nothing, since any word of one that is
// malformed may be part of a password.
func (p *parser) security() *Exec {
	verb := p.advance()
	if verb.is("grant", "revoke", "deny") {
		p.fail(&LineError{verb.Line, change.NotSupported.Errorf("GRANT, REVOKE and DENY are not supported").
			Hintf("Rights come from roles: ALTER ROLE db_datareader, db_datawriter or db_owner ADD MEMBER name.")})
		return nil
	}
	var call *Exec
	usage := roleUsage
	switch noun := p.advance(); {
	case verb.is("drop") && !noun.is("server"):
		call, usage = p.dropPrincipal(noun), dropUsage
	case noun.is("login"):
		call, usage = p.login(verb), loginUsage
	case noun.is("user"):
		if usage = userUsage; verb.is("create") {
			call = p.createUser()
		}
	case noun.is("role") && verb.is("create"):
		call = procedure("sp_addrole", p.nameArgument("rolename"))
		if p.accept("authorization") {
			p.expect("dbo")
		}
	case verb.is("alter"):
		call = p.alterRole(noun.is("server") && p.accept("role"))
	}
	if call == nil || p.err != nil || !p.atTerminator() && !p.atStarterWord() {
		p.err = nil
		p.fail(&LineError{verb.Line, syntaxError(verb.Line, "incorrect syntax in a statement on logins, users or roles").Err.Hintf("%s", usage)})
	}
	return call
}

func procedure(name string, args ...Arg) *Exec {
	return &Exec{Procedure: SysSchema + "." + name, Args: args}
}

func (p *parser) nameArgument(param string) Arg {
	return Arg{Name: param, Value: Token{Kind: String, Line: p.token.Line, Value: p.name()}}
}

func (p *parser) passwordArgument(param string) Arg {
	p.accept("=")
	if kind := p.token.Kind; kind != String && kind != Variable && kind != Placeholder {
		p.unexpected()
	}
	return Arg{Name: param, Value: p.advance()}
}

// login parses name WITH PASSWORD = '…' [OLD_PASSWORD = '…'] [, CHECK_POLICY = OFF] [, CHECK_EXPIRATION = OFF].
func (p *parser) login(verb Token) *Exec {
	name := p.nameArgument("loginame")
	p.expect("with")
	p.expect("password")
	var call *Exec
	if verb.is("create") {
		call = procedure("sp_addlogin", name, p.passwordArgument("passwd"))
	} else if call = procedure("sp_password", name, p.passwordArgument("new")); p.accept("old_password") {
		call.Args = append(call.Args, p.passwordArgument("old"))
	}
	for p.accept(",") {
		p.expect("check_policy", "check_expiration")
		p.expect("=")
		p.expect("off")
	}
	return call
}

// createUser parses name [FOR LOGIN name] [WITH DEFAULT_SCHEMA = dbo].
func (p *parser) createUser() *Exec {
	user := p.nameArgument("name_in_db")
	login := Arg{Name: "loginame", Value: user.Value}
	if p.accept("for", "from") {
		p.expect("login")
		login = p.nameArgument("loginame")
	}
	if p.accept("with") {
		p.expect("default_schema")
		p.expect("=")
		if schema := (Token{Kind: Word, Value: p.name()}); !schema.is("dbo") {
			p.unexpected()
		}
	}
	return procedure("sp_adduser", login, user)
}

// alterRole parses name ADD | DROP MEMBER name.
func (p *parser) alterRole(server bool) *Exec {
	role := p.nameArgument("rolename")
	name := "sp_add"
	if !p.accept("add") {
		p.expect("drop")
		name = "sp_drop"
	}
	p.expect("member")
	if server {
		return procedure(name+"srvrolemember", role, p.nameArgument("loginame"))
	}
	return procedure(name+"rolemember", role, p.nameArgument("membername"))
}

// dropPrincipal parses [IF EXISTS] name.
func (p *parser) dropPrincipal(noun Token) *Exec {
	call, param := procedure("sp_droprole"), "rolename"
	if noun.is("login") {
		call, param = procedure("sp_droplogin"), "loginame"
	} else if noun.is("user") {
		call, param = procedure("sp_dropuser"), "name_in_db"
	}
	if p.accept("if") {
		p.expect("exists")
		call.Args = append(call.Args, Arg{Name: "if_exists", Value: Token{Kind: Number, Value: "1"}})
	}
	call.Args = append(call.Args, p.nameArgument(param))
	return call
}
