// Package dialect reads SQL text for both protocols.
//
// Text is looked at in one place, the lexer. Everything after it works on tokens, so
// what is inside a string, a quoted name or a comment can never be taken for SQL.
// A query is rewritten for the SQL engine only where the answer stays the dialect's own;
// anything else is refused by name.
//
// Parse cuts a message into Statements. A Query of the postgres dialect then becomes a Tree, which package pgsql runs.
// Any other is translated: rewrite gives T-SQL the engine's grammar, resolve qualifies its names, and adapt turns
// its operators into calls of the functions in package conform.
package dialect

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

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

const tsqlCollation = sql.Collation_utf8mb4_0900_as_ci

// Collation is how strings compare: by case only in PostgreSQL, by accent in all but MySQL, whose session chooses.
func (d Dialect) Collation(mysql sql.CollationID) sql.CollationID {
	return [...]sql.CollationID{Postgres: sql.Collation_utf8mb4_0900_bin, MySQL: mysql, TSQL: tsqlCollation}[d]
}

// The versions that clients are told, from which they infer what to send.
const (
	MySQLVersion    = "8.0.33-Millrace"
	PostgresVersion = "15.0"
)
