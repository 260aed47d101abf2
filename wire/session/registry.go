package session

import (
	"github.com/dolthub/go-mysql-server/sql"

	"millrace/engine/datastore/embedded"
	"millrace/procs"
)

// registry is the instance's objects, with the schema sys alone where it has no others.
type registry struct{ *procs.Registry }

type objects interface {
	Schema(procs.Caller, string, string) (sql.Database, bool)
	TableFunction(procs.Caller, string) (sql.TableFunction, error)
	Function(procs.Caller, string) (sql.Function, bool)
	Embedded(string) (*embedded.Database, bool)
}

func (r registry) Schema(caller procs.Caller, schema, name string) (sql.Database, bool) {
	if o, ok := any(r.Registry).(objects); ok {
		return o.Schema(caller, schema, name)
	}
	return sysSchema{r.Registry, name, caller}, schema == "sys"
}

func (r registry) TableFunction(caller procs.Caller, name string) (sql.TableFunction, error) {
	if o, ok := any(r.Registry).(objects); ok {
		return o.TableFunction(caller, name)
	}
	return nil, noSuchTable.Errorf("there is no function cdc.%s", name)
}

func (r registry) Function(caller procs.Caller, name string) (sql.Function, bool) {
	if o, ok := any(r.Registry).(objects); ok {
		return o.Function(caller, name)
	}
	return nil, false
}

func (r registry) Embedded(name string) (*embedded.Database, bool) {
	if o, ok := any(r.Registry).(objects); ok {
		return o.Embedded(name)
	}
	return nil, false
}
