package procs

import (
	"millrace/catalog"
	"millrace/engine/change"
)

// SQL Server's numbers for a refusal, beside 229.
var (
	cannotDefine    = change.Code{Number: 262, SQLState: "42501"}
	notAdmitted     = change.Code{Number: 916, SQLState: "42501"}
	notPermitted    = change.Code{Number: 15247, SQLState: "42501"}
	needsSysadmin   = change.Code{Number: 22902, SQLState: "42501"}
	needsOwnersRole = change.Code{Number: 22904, SQLState: "42501"}
)

// Permission is what a login needs to call a procedure or read a view. Beyond it, the login must
// be admitted to the caller's database.
type Permission int

const (
	// Sysadmin is the zero value, so that forgetting to choose locks others out. Its error is 229.
	Sysadmin Permission = iota
	// Anyone admits every login.
	Anyone
	// DatabaseOwner needs db_owner in the caller's database. Its error is 22904.
	DatabaseOwner
	// ServerOwner is Sysadmin, with error 22902.
	ServerOwner
	// loginAdmin and userAdmin are Sysadmin and DatabaseOwner, with error 15247.
	loginAdmin
	userAdmin
	// subscriptionOwner depends on the arguments or the row, so forOwners or Caller.owns checks it.
	subscriptionOwner
)

func (p Permission) String() string {
	switch p {
	case Anyone:
		return "any login"
	case DatabaseOwner, userAdmin:
		return catalog.OwnerRole
	case subscriptionOwner:
		return "db_owner in the subscription's source and target"
	default:
		return catalog.SysadminRole
	}
}

// check looks the login up each time, so that dropping or demoting it takes effect at once.
func (p Permission) check(state *catalog.State, caller Caller, action, object string) error {
	code, access := permissionDenied, caller.access(state)
	allowed := access.Sysadmin()
	switch p {
	case Anyone, subscriptionOwner:
		return caller.checkAdmitted(state)
	case DatabaseOwner:
		code, allowed = needsOwnersRole, access.Owner()
	case userAdmin:
		code, allowed = notPermitted, access.Owner()
	case ServerOwner:
		code = needsSysadmin
	case loginAdmin:
		code = notPermitted
	}
	if allowed {
		return nil
	}
	return caller.refuse(state, code, action, "sys."+object, p.String())
}

// Action is something that a statement does to a database.
type Action int

// The actions. Each of the others includes Use.
const (
	// Define creates, alters, truncates or drops an object. It is the zero value, since it needs the most.
	Define Action = iota
	Use
	Read
	Write
)

// Authorize says why the caller may not act on an object of its database. object is only for the message.
func (r *Registry) Authorize(caller Caller, action Action, object string) error {
	state := r.catalog.State()
	if err := caller.checkAdmitted(state); err != nil {
		return err
	}
	switch access := caller.access(state); {
	case action == Read && !access.Reader() && !isSystemDatabase(caller.Database):
		return caller.refuse(state, permissionDenied, "SELECT", object, catalog.ReaderRole)
	case action == Write && !access.Writer():
		return caller.refuse(state, permissionDenied, "INSERT, UPDATE or DELETE", object, catalog.WriterRole)
	case action == Define && !access.Owner():
		return caller.refuse(state, cannotDefine, "CREATE, ALTER or DROP", object, catalog.OwnerRole)
	}
	return nil
}

func (c Caller) checkAdmitted(state *catalog.State) error {
	switch {
	case !c.exists(state):
		return c.gone()
	case !c.access(state).Admitted():
		return notAdmitted.Errorf("login %s has no access to database %s", c.Login, c.Database).
			Hintf("An owner of that database can admit it, with CREATE USER … FOR LOGIN ….")
	}
	return nil
}

func (c Caller) gone() error {
	return permissionDenied.Errorf("permission is denied to %s, since that login no longer exists", c.Login).Hintf("Connect again, as another.")
}

// refuse is the error for a caller who is not in role.
func (c Caller) refuse(state *catalog.State, code change.Code, action, object, role string) error {
	denied := code.Errorf("the %s permission on %s is denied to %s", action, object, c.Login)
	switch {
	case !c.exists(state):
		return c.gone()
	case role == catalog.SysadminRole:
		return denied.Hintf("Connect as a login in the sysadmin role, such as admin.")
	case isSystemDatabase(c.Database):
		return denied.Hintf("Only sysadmin may do that in %s. USE the database that you mean.", c.Database)
	}
	return denied.Hintf("It needs the role %s in database %s, which an owner can give with ALTER ROLE %[1]s ADD MEMBER.", role, c.Database)
}

// checkReads says why the caller may not read an instance's table or function.
func (c Caller) checkReads(state *catalog.State, i catalog.Instance, object string) error {
	switch access := c.accessTo(state, i.Database); {
	case access.ReadsChanges(i):
		return nil
	case access.Reader():
		return c.refuse(state, permissionDenied, "SELECT", "cdc."+object, i.Role)
	}
	return c.refuse(state, permissionDenied, "SELECT", "cdc."+object, catalog.ReaderRole)
}
