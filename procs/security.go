package procs

import (
	"context"
	"fmt"
	"strings"

	"github.com/google/uuid"

	"millrace/catalog"
	"millrace/engine/change"
)

var (
	cannotAlterLogin = change.Code{Number: 15151, SQLState: "42501"}
	noSuchServerRole = change.Code{Number: 15412, SQLState: "42704"}
)

var (
	loginParam    = Param{Name: "loginame", Type: Sysname, Doc: "The login's name."}
	roleParam     = Param{Name: "rolename", Type: Sysname, Doc: "The role's name."}
	ifExistsParam = Param{Name: "if_exists", Type: Bit, Default: Default(BitValue(false)), Doc: "1 succeeds if there is none of that name."}
)

// rightsEdit changes who may do what. It returns the deed for the event log, or "" if there was nothing to do.
type rightsEdit func(state *catalog.State, call *Call) (deed string, err error)

func editRights(cat *catalog.Catalog, edit rightsEdit) func(context.Context, *Call) error {
	return func(_ context.Context, call *Call) error {
		var deed string
		err := cat.Update(func(state *catalog.State) (err error) {
			// Checked again here, so that two sysadmins cannot each demote the other.
			if err = call.proc.Needs.check(state, call.Caller, "EXECUTE", call.proc.Name); err == nil {
				deed, err = edit(state, call)
			}
			return err
		})
		if err != nil || deed == "" {
			return err
		}
		event := catalog.Event{Severity: catalog.Info, Message: call.Login + " " + deed}
		if call.proc.Needs == userAdmin {
			event.Datastore = call.Database
		}
		return cat.Record(event)
	}
}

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
			{Name: "loginame", Type: Sysname, Default: Default(Null), Doc: "The login. NULL means the caller's."},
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

func membership(member, role string, in bool) string {
	if in {
		return fmt.Sprintf("added %s to the role %s", member, role)
	}
	return fmt.Sprintf("took %s out of the role %s", member, role)
}

// principalsEdit is a rightsEdit in the caller's database.
type principalsEdit func(state *catalog.State, database uuid.UUID, call *Call) (deed string, err error)

func editPrincipals(cat *catalog.Catalog, edit principalsEdit) func(context.Context, *Call) error {
	return editRights(cat, func(state *catalog.State, call *Call) (string, error) {
		if isSystemDatabase(call.Database) {
			return "", change.NotSupported.Errorf("%s admits every login, and has no users or roles", call.Database).
				Hintf("USE the database that you mean first.")
		}
		database, err := state.Datastore(call.Database)
		if err != nil {
			return "", err
		}
		return edit(state, database.ID, call)
	})
}

func principalProcs(cat *catalog.Catalog) []Proc {
	memberParams := []Param{roleParam, {Name: "membername", Type: Sysname, Doc: "A user, or a role that is not fixed."}}
	return []Proc{{
		Name: "sp_adduser",
		Doc:  "Admits a login to the current database. `CREATE USER` calls it.",
		Params: []Param{
			loginParam,
			{Name: "name_in_db", Type: Sysname, Default: Default(Null), Doc: "The user's name. NULL means the login's."},
			{Name: "grpname", Type: Sysname, Default: Default(Null), Doc: "A role for it to join."},
		},
		Needs:   userAdmin,
		Example: "CREATE USER etl FOR LOGIN etl",
		Run:     editPrincipals(cat, addUser),
	}, {
		Name:    "sp_dropuser",
		Doc:     "Removes a user from the current database. `DROP USER` calls it.",
		Params:  []Param{{Name: "name_in_db", Type: Sysname, Doc: "The user's name."}, ifExistsParam},
		Needs:   userAdmin,
		Example: "DROP USER etl",
		Run:     editPrincipals(cat, dropPrincipal("user", "name_in_db", (*catalog.State).DropUser)),
	}, {
		Name:    "sp_addrole",
		Doc:     "Makes a role in the current database. `CREATE ROLE` calls it.",
		Params:  []Param{roleParam},
		Needs:   userAdmin,
		Example: "CREATE ROLE auditors",
		Run: editPrincipals(cat, func(state *catalog.State, database uuid.UUID, call *Call) (string, error) {
			return "added the role " + call.Text("rolename"), state.AddRole(database, call.Text("rolename"))
		}),
	}, {
		Name:    "sp_droprole",
		Doc:     "Removes a role that has no members and gates no capture instance. `DROP ROLE` calls it.",
		Params:  []Param{roleParam, ifExistsParam},
		Needs:   userAdmin,
		Example: "DROP ROLE auditors",
		Run:     editPrincipals(cat, dropPrincipal("role", "rolename", (*catalog.State).DropRole)),
	}, {
		Name:    "sp_addrolemember",
		Doc:     "Puts a user or a role into a role of the current database. `ALTER ROLE` calls it.",
		Params:  memberParams,
		Needs:   userAdmin,
		Example: "ALTER ROLE db_datareader ADD MEMBER etl",
		Run:     editPrincipals(cat, setMember(true)),
	}, {
		Name:    "sp_droprolemember",
		Doc:     "Takes a user or a role out of a role of the current database. `ALTER ROLE` calls it.",
		Params:  memberParams,
		Needs:   userAdmin,
		Example: "ALTER ROLE db_datareader DROP MEMBER etl",
		Run:     editPrincipals(cat, setMember(false)),
	}}
}

func addUser(state *catalog.State, database uuid.UUID, call *Call) (string, error) {
	login := call.Text("loginame")
	name := login
	if !call.IsNull("name_in_db") {
		name = call.Text("name_in_db")
	}
	deed := fmt.Sprintf("added the user %s for the login %s", name, login)
	if err := state.AddUser(database, name, login); err != nil || call.IsNull("grpname") {
		return deed, err
	}
	return deed + ", in the role " + call.Text("grpname"), state.SetMember(database, call.Text("grpname"), name, true)
}

func dropPrincipal(kind, param string, drop func(*catalog.State, uuid.UUID, string) error) principalsEdit {
	return func(state *catalog.State, database uuid.UUID, call *Call) (string, error) {
		name := call.Text(param)
		if _, ok := state.Principal(database, name); !ok && call.Bit("if_exists") {
			return "", nil
		}
		return fmt.Sprintf("dropped the %s %s", kind, name), drop(state, database, name)
	}
}

func setMember(in bool) principalsEdit {
	return func(state *catalog.State, database uuid.UUID, call *Call) (string, error) {
		role, member := call.Text("rolename"), call.Text("membername")
		return membership(member, role, in), state.SetMember(database, role, member, in)
	}
}
