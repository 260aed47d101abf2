package procs

import (
	"strings"

	"millrace/catalog"
	"millrace/engine/change"
)

// SQL Server's numbers.
var (
	cannotAlterLogin = change.Code{Number: 15151, SQLState: "42501"}
	noSuchServerRole = change.Code{Number: 15412, SQLState: "42704"}
)

func loginProcs(cat *catalog.Catalog) []Proc {
	serverRoleParams := []Param{loginParam, {Name: "rolename", Type: Sysname, Doc: "`sysadmin`, the one server role."}}
	return []Proc{{
		Name:    "sp_addlogin",
		Doc:     "Makes a login, which has no rights yet. `CREATE LOGIN` calls it.",
		Params:  []Param{loginParam, {Name: "passwd", Type: Sysname, Secret: true, Doc: "Its password, which cannot be empty."}},
		Needs:   loginAdmin,
		Example: "CREATE LOGIN etl WITH PASSWORD = 'long and random'",
		Run: editRights(cat, func(state *catalog.State, call *Call) (string, error) {
			return "added the login " + call.Text("loginame"), state.AddLogin(call.Text("loginame"), call.Text("passwd"))
		}),
	}, {
		Name: "sp_password",
		Doc:  "Sets a login's password. Only sysadmin may set another's. `ALTER LOGIN` calls it.",
		Params: []Param{
			{Name: "old", Type: Sysname, Default: Default(Null), Secret: true, Doc: "If given, it must be the present password."},
			{Name: "new", Type: Sysname, Secret: true, Doc: "The new password. Open connections stay open."},
			optional("loginame", Sysname, "The login. NULL means the caller's."),
		},
		Needs:   Anyone,
		Example: "ALTER LOGIN etl WITH PASSWORD = 'longer and more random'",
		Run:     editRights(cat, setPassword),
	}, {
		Name:    "sp_droplogin",
		Doc:     "Removes a login and its users. Its open connections lose their rights at once. `DROP LOGIN` calls it.",
		Params:  []Param{loginParam, ifExistsParam},
		Needs:   loginAdmin,
		Example: "DROP LOGIN etl",
		Run: editRights(cat, func(state *catalog.State, call *Call) (string, error) {
			name := call.Text("loginame")
			if _, ok := state.Login(name); !ok && call.Bit("if_exists") {
				return "", nil
			}
			return "dropped the login " + name, state.DropLogin(name)
		}),
	}, {
		Name:    "sp_addsrvrolemember",
		Doc:     "Makes a login a sysadmin. `ALTER SERVER ROLE` calls it.",
		Params:  serverRoleParams,
		Needs:   loginAdmin,
		Example: "ALTER SERVER ROLE sysadmin ADD MEMBER etl",
		Run:     editRights(cat, setSysadmin(true)),
	}, {
		Name:    "sp_dropsrvrolemember",
		Doc:     "Takes a login out of sysadmin, unless it is the last. `ALTER SERVER ROLE` calls it.",
		Params:  serverRoleParams,
		Needs:   loginAdmin,
		Example: "ALTER SERVER ROLE sysadmin DROP MEMBER etl",
		Run:     editRights(cat, setSysadmin(false)),
	}}
}

// setPassword's refusal names no login, since arguments out of order would put a password there.
func setPassword(state *catalog.State, call *Call) (string, error) {
	name := call.Login
	if !call.IsNull("loginame") {
		name = call.Text("loginame")
	}
	self, _ := state.Login(call.Login)
	login, ok := state.Login(name)
	if !ok || login.Name != self.Name && !self.Sysadmin {
		return "", cannotAlterLogin.Errorf("cannot alter that login: it does not exist, or %s may not", call.Login).
			Hintf("Check the name. Only sysadmin may set the password of another login.")
	}
	if !call.IsNull("old") && !login.HasPassword(call.Text("old")) {
		return "", cannotAlterLogin.Errorf("cannot alter the login %s: the old password is wrong", login.Name).Hintf("Give its present password.")
	}
	return "set the password of " + login.Name, state.SetPassword(name, call.Text("new"))
}

func setSysadmin(in bool) rightsEdit {
	return func(state *catalog.State, call *Call) (string, error) {
		if role := call.Text("rolename"); !strings.EqualFold(role, catalog.SysadminRole) {
			return "", noSuchServerRole.Errorf("%s is not a server role", role).Hintf("The one server role is sysadmin. A database's roles take ALTER ROLE.")
		}
		return membership(call.Text("loginame"), catalog.SysadminRole, in), state.SetSysadmin(call.Text("loginame"), in)
	}
}
