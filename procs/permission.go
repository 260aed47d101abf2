package procs

import "millrace/catalog"

// Permission is what a login needs to call a procedure or read a view.
type Permission int

const (
	// Sysadmin is the zero value, so that forgetting to choose locks others out.
	Sysadmin Permission = iota
	// Anyone admits every login.
	Anyone
)

func (p Permission) String() string {
	if p == Anyone {
		return "any login"
	}
	return "sysadmin"
}

// check looks the login up each time, so that dropping or demoting it takes effect at once.
func (p Permission) check(state *catalog.State, caller Caller, action, object string) error {
	login, ok := state.Login(caller.Login)
	if ok && (p == Anyone || login.Sysadmin) {
		return nil
	}
	denied := permissionDenied.Errorf("the %s permission on sys.%s is denied to %s", action, object, caller.Login)
	if !ok {
		return denied.Hintf("That login no longer exists. Connect as another.")
	}
	return denied.Hintf("Connect as a login in the %s role, such as admin.", p)
}
