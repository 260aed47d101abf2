package procs

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
)

// Routine is a procedure or a function, as a client's catalog lists it.
type Routine struct {
	Schema, Name, Doc string
	Params            []Param
	// A scalar function has a Result, a table function has Columns, and a procedure has neither.
	Result  sql.Type
	Columns sql.Schema
}

// Routines returns those that the caller may run in its database.
func (r *Registry) Routines(caller Caller) (all []Routine) {
	state := r.catalog.State()
	for _, p := range r.procs {
		if p.Needs.check(state, caller, "EXECUTE", p.Name) == nil {
			all = append(all, Routine{Schema: sysSchema, Name: p.Name, Doc: p.Doc, Params: p.Params})
		}
	}
	for _, f := range r.functions {
		all = append(all, Routine{Schema: sysSchema, Name: strings.ToLower(f.Name), Doc: f.Doc, Params: f.Params, Result: f.Result.SQL()})
	}
	params := []Param{{Name: "from_lsn", Type: Binary10}, {Name: "to_lsn", Type: Binary10}, {Name: "row_filter_option", Type: Sysname}}
	for _, i := range caller.readable(state) {
		all = append(all, Routine{Schema: cdcSchema, Name: allChangesPrefix + i.Name, Params: params, Columns: newChangeRows(i, allLayout).schema})
		if i.Net {
			all = append(all, Routine{Schema: cdcSchema, Name: netChangesPrefix + i.Name, Params: params, Columns: newChangeRows(i, netLayout).schema})
		}
	}
	return all
}
