package procs

import (
	"cmp"
	"slices"
	"strings"

	"github.com/google/uuid"

	"millrace/catalog"
)

// Caller is the connection on which a procedure is called or a view is read.
type Caller struct {
	Login string
	// LoginID is the login's ID when it connected. A later login of the same name lends it no rights.
	LoginID  uuid.UUID
	Database string
}

// database returns the caller's database; the zero value for master and msdb.
func (c Caller) database(state *catalog.State) catalog.Datastore {
	d, _ := state.Datastore(c.Database)
	return d
}

// databases returns the databases that the caller may use, with SQL Server's numbers for the system ones.
func (c Caller) databases(state *catalog.State) []catalog.Datastore {
	usable := slices.DeleteFunc(datastoresByNumber(state), func(d catalog.Datastore) bool { return !c.accessTo(state, d.ID).Admitted() })
	return append([]catalog.Datastore{{Name: "master", Number: 1}, {Name: "msdb", Number: 4}}, usable...)
}

func datastoresByNumber(state *catalog.State) []catalog.Datastore {
	return slices.SortedFunc(slices.Values(state.Datastores.All()), func(a, b catalog.Datastore) int { return cmp.Compare(a.Number, b.Number) })
}

func isSystemDatabase(name string) bool {
	return slices.Contains(catalog.SystemDatabases, strings.ToLower(name))
}

// access returns the caller's rights in its database. In one that is gone it has only the server's.
func (c Caller) access(state *catalog.State) catalog.Access {
	return c.accessTo(state, c.database(state).ID)
}

// accessTo returns the caller's rights in any database.
func (c Caller) accessTo(state *catalog.State, database uuid.UUID) catalog.Access {
	if !c.exists(state) {
		return catalog.Access{}
	}
	return state.Access(c.Login, database)
}

func (c Caller) exists(state *catalog.State) bool {
	login, ok := state.Login(c.Login)
	return ok && login.ID == c.LoginID
}

// readable returns the capture instances that the caller may read. To it, the others do not exist.
func (c Caller) readable(state *catalog.State) []catalog.Instance {
	access := c.access(state)
	return slices.DeleteFunc(state.InstancesOf(c.database(state).ID), func(i catalog.Instance) bool { return !access.ReadsChanges(i) })
}

// instance finds one of those by name, without the trailing blanks that SQL Server ignores.
func (c Caller) instance(state *catalog.State, name string) (catalog.Instance, bool) {
	d := c.database(state)
	i, ok := state.Instance(d.ID, strings.TrimRight(name, " "))
	return i, ok && c.accessTo(state, d.ID).ReadsChanges(i)
}
