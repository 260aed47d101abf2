package catalog

import (
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/google/uuid"

	"millrace/engine/change"
)

// staffed has the sysadmins admin and instance_owner, and ann as a user of shop without any role.
func staffed(t *testing.T) (c *Catalog, shop uuid.UUID) {
	c, shop = open(t, vfs.NewMem()), uuid.New()
	check(t, c.Update(func(s *State) error {
		s.Logins.Put(Login{Name: "admin", Sysadmin: true})
		s.Logins.Put(Login{Name: OwnerLogin, Sysadmin: true})
		check(t, s.AddLogin("Ann", "first"))
		return s.AddUser(shop, "ann_here", "ANN")
	}))
	return c, shop
}

func rights(a Access) string {
	var held []string
	for i, has := range []bool{a.Admitted(), a.Reader(), a.Writer(), a.Owner(), a.Sysadmin()} {
		if has {
			held = append(held, []string{"use", "read", "write", "own", "all"}[i])
		}
	}
	return strings.Join(held, " ")
}

func TestFixedRolesGiveTheirRightsInOneDatabase(t *testing.T) {
	c, shop := staffed(t)
	for role, want := range map[string]string{ReaderRole: "use read", "DB_DataWriter": "use write", OwnerRole: "use read write own"} {
		before := c.State()
		check(t, c.Update(func(s *State) error { return s.SetMember(shop, role, "ANN_HERE", true) }))
		equal(t, rights(c.State().Access("ann", shop)), want)
		equal(t, rights(c.State().Access("ann", uuid.New())), "")
		equal(t, rights(c.State().Access("ann", uuid.Nil)), "use")
		equal(t, rights(before.Access("ann", shop)), "use")
		check(t, c.Update(func(s *State) error { return s.SetMember(shop, role, "ann_here", false) }))
	}
	equal(t, rights(c.State().Access("admin", shop)), "use read write own all")
	equal(t, rights(c.State().Access("nobody", uuid.Nil)), "")
}

func TestChangesNeedTheReaderAndTheGatingRole(t *testing.T) {
	for roles, want := range map[string][2]bool{
		"":                       {false, false},
		"auditors":               {false, false},
		"db_datawriter auditors": {false, false},
		"db_datareader":          {true, false},
		"db_datareader auditors": {true, true},
		"team":                   {true, true},
		"db_owner":               {true, true},
	} {
		c, shop := staffed(t)
		check(t, c.Update(func(s *State) error {
			for _, role := range []string{"Auditors", "auditors", "team", ReaderRole} {
				check(t, s.EnsureRole(shop, role))
			}
			check(t, s.SetMember(shop, ReaderRole, "team", true))
			check(t, s.SetMember(shop, "auditors", "team", true))
			for role := range strings.FieldsSeq(roles) {
				check(t, s.SetMember(shop, role, "ann_here", true))
			}
			return nil
		}))
		a := must(Open(c.db)).State().Access("ann", shop)
		if got := [2]bool{a.ReadsChanges(Instance{}), a.ReadsChanges(Instance{Role: "AUDITORS"})}; got != want {
			t.Errorf("in %q, reading without and with a gate is %v, want %v", roles, got, want)
		}
	}
}

func TestRulesOnPrincipals(t *testing.T) {
	c, shop := staffed(t)
	check(t, c.Update(func(s *State) error {
		for _, role := range []string{"gate", "inner", "outer"} {
			check(t, s.AddRole(shop, role))
		}
		s.Instances.Put(Instance{ID: uuid.New(), Database: shop, Name: "dbo_orders", Role: "GATE"})
		return s.SetMember(shop, "outer", "inner", true)
	}))
	for _, test := range []struct {
		edit    func(*State) error
		code    change.Code
		mention string
	}{
		{func(s *State) error { return s.AddLogin("ANN", "x") }, loginExists, "Ann"},
		{func(s *State) error { return s.AddLogin("bob", "") }, change.InvalidArgument, "empty"},
		{func(s *State) error { return s.AddLogin("bob\n", "x") }, badPrincipalName, "login"},
		{func(s *State) error { return s.AddLogin("SysAdmin", "x") }, specialPrincipal, "reserved"},
		{func(s *State) error { return s.DropLogin("bob") }, noSuchPrincipal, "bob"},
		{func(s *State) error { return s.DropLogin("admin") }, specialPrincipal, "last sysadmin"},
		{func(s *State) error { return s.SetSysadmin("ADMIN", false) }, specialPrincipal, "last sysadmin"},
		{func(s *State) error { return s.DropLogin("Instance_Owner") }, specialPrincipal, "belongs to the server"},
		{func(s *State) error { return s.SetSysadmin(OwnerLogin, false) }, specialPrincipal, "belongs to the server"},
		{func(s *State) error { return s.SetPassword(OwnerLogin, "x") }, specialPrincipal, "belongs to the server"},
		{func(s *State) error { return s.AddUser(shop, "bob", "bob") }, noSuchLogin, "CREATE LOGIN"},
		{func(s *State) error { return s.AddUser(shop, "again", "ann") }, loginHasUser, "ann_here"},
		{func(s *State) error { return s.AddUser(shop, "DB_OWNER", "admin") }, principalExists, OwnerRole},
		{func(s *State) error { return s.AddUser(shop, "Gate", "admin") }, principalExists, "gate"},
		{func(s *State) error { return s.EnsureRole(shop, "ann_here") }, principalExists, "ann_here"},
		{func(s *State) error { return s.DropUser(shop, "gate") }, noSuchPrincipal, "no user"},
		{func(s *State) error { return s.DropRole(shop, "ann_here") }, noSuchPrincipal, "no role"},
		{func(s *State) error { return s.DropRole(shop, ReaderRole) }, fixedPrincipal, "fixed"},
		{func(s *State) error { return s.DropRole(shop, "gate") }, roleInUse, "dbo_orders"},
		{func(s *State) error { return s.DropRole(shop, "outer") }, roleInUse, "inner"},
		{func(s *State) error { return s.SetMember(shop, "sysadmin", "ann_here", true) }, noSuchRole, "ALTER SERVER ROLE"},
		{func(s *State) error { return s.SetMember(shop, "ann_here", "gate", true) }, noSuchRole, "CREATE ROLE"},
		{func(s *State) error { return s.SetMember(shop, "gate", "ann", true) }, noSuchMember, "CREATE USER"},
		{func(s *State) error { return s.SetMember(shop, OwnerRole, publicRole, true) }, specialPrincipal, "fixed"},
		{func(s *State) error { return s.SetMember(shop, publicRole, "ann_here", false) }, specialPrincipal, "public"},
		{func(s *State) error { return s.SetMember(shop, "inner", "outer", true) }, memberOfItself, "outer"},
		{func(s *State) error { return s.SetMember(shop, "gate", "gate", true) }, memberOfItself, "gate"},
	} {
		refused(t, c.Update(test.edit), test.code, test.mention)
	}
}

func TestANameTakenAgainInheritsNothing(t *testing.T) {
	c, shop := staffed(t)
	first, _ := c.State().Login("ann")
	check(t, c.Update(func(s *State) error {
		check(t, s.SetSysadmin("ann", true))
		check(t, s.SetMember(shop, OwnerRole, "ann_here", true))
		check(t, s.DropLogin("ann"))
		return s.AddLogin("Ann", "second")
	}))
	state := must(Open(c.db)).State()
	second, _ := state.Login("ann")
	equal(t, rights(state.Access("ann", shop)), "")
	equal(t, []bool{second.ID == first.ID, second.HasPassword("first"), second.HasPassword("second")}, []bool{false, false, true})
}

func TestDropPrincipalsLeavesOtherDatabases(t *testing.T) {
	c, shop := staffed(t)
	other := uuid.New()
	check(t, c.Update(func(s *State) error {
		check(t, s.AddUser(other, "ann", "ann"))
		s.dropPrincipals(shop)
		return nil
	}))
	equal(t, c.State().Principals.All(), []Principal{{Database: other, Name: "ann", Login: "Ann"}})
}
