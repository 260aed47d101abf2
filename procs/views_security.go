package procs

import (
	"context"
	"slices"

	"millrace/catalog"
)

func securityViews(cat *catalog.Catalog) []View {
	return []View{loginsView(cat), principalsView(cat), roleMembersView(cat)}
}

func loginsView(cat *catalog.Catalog) View {
	type row = catalog.Login
	return NewView("server_principals", "The logins. One that is not a sysadmin sees only itself.", Anyone, Columns[row]{
		TextColumn("name", "The login.", func(l row) string { return l.Name }),
		BitColumn("is_sysadmin", "Whether it is in the sysadmin role.", func(l row) bool { return l.Sysadmin }),
	}, func(_ context.Context, caller Caller) ([]row, error) {
		state := cat.State()
		self, _ := state.Login(caller.Login)
		return state.Logins.Where(func(l row) bool { return self.Sysadmin || l.Name == self.Name }), nil
	})
}

func principalsView(cat *catalog.Catalog) View {
	type row = catalog.Principal
	return NewView("database_principals", "The current database's users and roles. All but db_owner see only their own.", Anyone, Columns[row]{
		TextColumn("name", "The user or role.", func(p row) string { return p.Name }),
		TextColumn("type", "`S` for a user, `R` for a role.", func(p row) string { return either(p.IsRole(), "R", "S") }),
		TextColumn("type_desc", "`SQL_USER` or `DATABASE_ROLE`.", func(p row) string { return either(p.IsRole(), "DATABASE_ROLE", "SQL_USER") }),
		TextColumn("login_name", "The login that a user admits.", func(p row) string { return p.Login }).NullIfZero(),
	}, func(_ context.Context, caller Caller) ([]row, error) { return caller.principals(cat.State()), nil })
}

func roleMembersView(cat *catalog.Catalog) View {
	type row struct{ role, member string }
	return NewView("database_role_members", "Who is in which role of the current database. All but db_owner see only their own.", Anyone, Columns[row]{
		TextColumn("role_name", "The role.", func(r row) string { return r.role }),
		TextColumn("member_name", "A user or a role that is directly in it.", func(r row) string { return r.member }),
	}, func(_ context.Context, caller Caller) (rows []row, _ error) {
		for _, p := range caller.principals(cat.State()) {
			for _, role := range p.Roles {
				rows = append(rows, row{role, p.Name})
			}
		}
		return rows, nil
	})
}

// principals returns the users and roles of its database that the caller may see.
func (c Caller) principals(state *catalog.State) []catalog.Principal {
	database, err := state.Datastore(c.Database)
	if err != nil {
		return nil // master and msdb have none
	}
	access := c.access(state)
	return slices.DeleteFunc(state.PrincipalsOf(database.ID), func(p catalog.Principal) bool {
		return !access.Owner() && !access.Member(p.Name) && p.Name != access.User()
	})
}
