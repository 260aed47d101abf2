package procs

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"millrace/catalog"
	"millrace/engine/change"
)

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
			optional("name_in_db", Sysname, "The user's name. NULL means the login's."),
			optional("grpname", Sysname, "A role for it to join."),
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
