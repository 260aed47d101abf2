package catalog

import (
	"slices"

	"github.com/google/uuid"

	"millrace/engine/change"
)

// The fixed roles. Sysadmin is the server's; every database has the others.
const (
	SysadminRole = "sysadmin"
	OwnerRole    = "db_owner"
	ReaderRole   = "db_datareader"
	WriterRole   = "db_datawriter"
	// publicRole holds every user of a database, and grants nothing.
	publicRole = "public"
)

// fixedRoles exist in every database without being stored.
var fixedRoles = []string{publicRole, OwnerRole, ReaderRole, WriterRole}

// specialPrincipals mean something else in SQL Server's scripts, so nobody may take their names.
var specialPrincipals = []string{"dbo", "sys", SysadminRole}

// SQL Server's numbers for the rules on principals.
var (
	badPrincipalName = change.Code{Number: 15006, SQLState: "42602"}
	noSuchLogin      = change.Code{Number: 15007, SQLState: "42704"}
	noSuchRole       = change.Code{Number: 15014, SQLState: "42704"}
	principalExists  = change.Code{Number: 15023, SQLState: "42710"}
	loginExists      = change.Code{Number: 15025, SQLState: "42710"}
	loginHasUser     = change.Code{Number: 15063, SQLState: "42710"}
	roleInUse        = change.Code{Number: 15144, SQLState: "2BP01"}
	fixedPrincipal   = change.Code{Number: 15150, SQLState: "42939"}
	noSuchPrincipal  = change.Code{Number: 15151, SQLState: "42704"}
	specialPrincipal = change.Code{Number: 15405, SQLState: "42939"}
	noSuchMember     = change.Code{Number: 15410, SQLState: "42704"}
	memberOfItself   = change.Code{Number: 15413, SQLState: "0LP01"}
)

// Principal is a user or a role of one database. The two share their names.
type Principal struct {
	Database uuid.UUID `json:"database"`
	Name     string    `json:"name"`
	// Login is whom a user admits to the database. A role has none.
	Login string `json:"login,omitzero"`
	// Roles lists those of which it is a direct member, as they were created.
	Roles []string `json:"roles,omitzero"`
}

func (p Principal) key() string { return p.Database.String() + "/" + fold(p.Name) }

// IsRole tells a role from a user.
func (p Principal) IsRole() bool { return p.Login == "" }

func (p Principal) isFixed() bool { return slices.Contains(fixedRoles, p.Name) }

// Principal finds a user or a role by name, fixed roles included.
func (s *State) Principal(database uuid.UUID, name string) (Principal, bool) {
	wanted := Principal{Database: database, Name: fold(name)}
	if wanted.isFixed() {
		return wanted, true
	}
	return s.Principals.get(wanted.key())
}

// PrincipalsOf returns a database's fixed roles, and then its own users and roles by name.
func (s *State) PrincipalsOf(database uuid.UUID) []Principal {
	var all []Principal
	for _, name := range fixedRoles {
		all = append(all, Principal{Database: database, Name: name})
	}
	return append(all, s.Principals.Where(func(p Principal) bool { return p.Database == database })...)
}

func (s *State) userFor(database uuid.UUID, login Login) (Principal, bool) {
	return s.Principals.find(func(p Principal) bool { return p.Database == database && p.Login == login.Name })
}

// AddUser admits a login to a database under a name.
func (s *State) AddUser(database uuid.UUID, name, loginName string) error {
	login, ok := s.Login(loginName)
	if !ok {
		return noSuchLogin.Errorf("there is no login named %s", loginName).Hintf("Make it first, with CREATE LOGIN.")
	}
	if err := s.checkNewPrincipal(database, "user", name); err != nil {
		return err
	}
	if other, ok := s.userFor(database, login); ok {
		return loginHasUser.Errorf("login %s is already the user %s of this database", login.Name, other.Name).
			Hintf("Use that user, or drop it first.")
	}
	s.Principals.Put(Principal{Database: database, Name: name, Login: login.Name})
	return nil
}

// AddRole makes a role without members.
func (s *State) AddRole(database uuid.UUID, name string) error {
	if err := s.checkNewPrincipal(database, "role", name); err != nil {
		return err
	}
	s.Principals.Put(Principal{Database: database, Name: name})
	return nil
}

// EnsureRole makes a role unless the database has it.
func (s *State) EnsureRole(database uuid.UUID, name string) error {
	if p, ok := s.Principal(database, name); ok && p.IsRole() {
		return nil
	}
	return s.AddRole(database, name)
}

func (s *State) checkNewPrincipal(database uuid.UUID, kind, name string) error {
	if err := checkPrincipalName(kind, name); err != nil {
		return err
	}
	if fold(name) == "cdc" && s.DatastoreWithID(database).CDC {
		return principalExists.Errorf("the name %s belongs to change data capture in this database", name).Hintf("Choose another name.")
	}
	if other, ok := s.Principal(database, name); ok {
		return principalExists.Errorf("this database already has a user or role named %s", other.Name).
			Hintf("Choose another name. sys.database_principals lists those in use.")
	}
	return nil
}

// DropUser removes a user, and with it its login's rights in the database.
func (s *State) DropUser(database uuid.UUID, name string) error {
	user, ok := s.Principal(database, name)
	if !ok || user.IsRole() {
		return noSuchPrincipal.Errorf("this database has no user named %s", name).Hintf("sys.database_principals lists its users.")
	}
	s.Principals.Delete(user)
	return nil
}

// DropRole removes a role that has no members and gates nothing.
func (s *State) DropRole(database uuid.UUID, name string) error {
	role, ok := s.Principal(database, name)
	switch {
	case !ok || !role.IsRole():
		return noSuchPrincipal.Errorf("this database has no role named %s", name).Hintf("sys.database_principals lists its roles.")
	case role.isFixed():
		return fixedPrincipal.Errorf("%s is a fixed role, and cannot be dropped", role.Name).Hintf("Drop its members from it instead.")
	}
	for _, instance := range s.InstancesOf(database) {
		if fold(instance.Role) == fold(name) {
			return roleInUse.Errorf("role %s gates the capture instance %s", role.Name, instance.Name).
				Hintf("Disable that instance first, with sp_cdc_disable_table.")
		}
	}
	for _, p := range s.PrincipalsOf(database) {
		if slices.Contains(p.Roles, role.Name) {
			return roleInUse.Errorf("role %s has members, such as %s", role.Name, p.Name).Hintf("Empty it first, with ALTER ROLE … DROP MEMBER.")
		}
	}
	s.Principals.Delete(role)
	return nil
}

// SetMember puts a user or a role into a role, or takes it out. Doing either twice is harmless.
func (s *State) SetMember(database uuid.UUID, roleName, memberName string, in bool) error {
	role, ok := s.Principal(database, roleName)
	switch {
	case fold(roleName) == SysadminRole:
		return noSuchRole.Errorf("sysadmin is a role of the server, not of a database").Hintf("Write ALTER SERVER ROLE sysadmin.")
	case !ok || !role.IsRole():
		return noSuchRole.Errorf("this database has no role named %s", roleName).Hintf("Make it first, with CREATE ROLE.")
	case role.Name == publicRole:
		return specialPrincipal.Errorf("the members of public cannot be changed").Hintf("Every user is in it. Name another role.")
	}
	member, ok := s.Principal(database, memberName)
	switch {
	case !ok:
		return noSuchMember.Errorf("this database has no user or role named %s", memberName).
			Hintf("A login needs a user here first: CREATE USER … FOR LOGIN ….")
	case member.isFixed():
		return specialPrincipal.Errorf("the fixed role %s cannot be a member of another", member.Name).Hintf("Name a user, or a role of your own.")
	case in && s.rolesOf(role)[fold(member.Name)]:
		return memberOfItself.Errorf("that would make %s a member of itself", member.Name).Hintf("Roles may be nested, but not in a circle.")
	}
	member.Roles = slices.DeleteFunc(slices.Clone(member.Roles), func(name string) bool { return name == role.Name })
	if in {
		member.Roles = append(member.Roles, role.Name)
		slices.Sort(member.Roles)
	}
	s.Principals.Put(member)
	return nil
}

// dropPrincipals removes the users and roles of a database that is going.
func (s *State) dropPrincipals(database uuid.UUID) {
	s.Principals.deleteWhere(func(p Principal) bool { return p.Database == database })
}

// rolesOf returns the folded names of the roles that p is in, however indirectly. A role is in itself.
func (s *State) rolesOf(p Principal) map[string]bool {
	found := map[string]bool{}
	var visit func(Principal)
	visit = func(p Principal) {
		if p.IsRole() {
			found[fold(p.Name)] = true
		}
		for _, name := range p.Roles {
			if role, ok := s.Principal(p.Database, name); ok && !found[fold(name)] {
				visit(role)
			}
		}
	}
	visit(p)
	return found
}
