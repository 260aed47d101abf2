package procs

import (
	"context"
	"fmt"

	"millrace/catalog"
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

func membership(member, role string, in bool) string {
	if in {
		return fmt.Sprintf("added %s to the role %s", member, role)
	}
	return fmt.Sprintf("took %s out of the role %s", member, role)
}
