// Package dialect reads SQL text for both protocols.
//
// Text is looked at in one place, the lexer. Everything after it works on tokens, so
// what is inside a string, a quoted name or a comment can never be taken for SQL.
// A query is rewritten for the SQL engine only where the answer stays the dialect's own;
// anything else is refused by name.
package dialect

import (
	"strings"

	"millrace/engine/change"
)

// Dialect is a flavour of SQL.
type Dialect uint8

// The dialects that a session can speak.
const (
	Postgres Dialect = iota
	MySQL
	TSQL
)

var dialectNames = [...]string{Postgres: "postgres", MySQL: "mysql", TSQL: "tsql"}

func (d Dialect) String() string { return dialectNames[d] }

// Named finds a dialect by the name that SET dialect takes.
func Named(name string) (Dialect, error) {
	for d, known := range dialectNames {
		if strings.EqualFold(name, known) {
			return Dialect(d), nil
		}
	}
	return 0, change.InvalidArgument.Errorf("there is no dialect %.64q", name).Hintf("The dialects are postgres, mysql and tsql.")
}
