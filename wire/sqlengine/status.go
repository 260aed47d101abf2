package sqlengine

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/variables"
)

// The engine gives every session its own copy of hundreds of status variables, 50 KB that the garbage collector
// goes over at each collection. Here a session has none, and keeps only the few Counts that it has added to.

type sparseStatus struct{ sql.StatusVariableRegistry }

func (sparseStatus) NewSessionMap() map[string]sql.StatusVarValue { return nil }

// This cannot wait for New, since by then other goroutines are making sessions.
func init() {
	variables.InitStatusVariables()
	sql.StatusVariables = sparseStatus{sql.StatusVariables}
}

// Counts are what a session has added to its status variables, by name.
type Counts map[string]int

// Variables returns all of a session's, for SHOW STATUS.
func (c Counts) Variables() map[string]sql.StatusVarValue {
	all := sql.StatusVariables.(sparseStatus).StatusVariableRegistry.NewSessionMap()
	for name, count := range c {
		if variable, ok := all[name]; ok {
			_ = variable.Increment(uint64(count)) // only counters are added to
		}
	}
	return all
}
