package session

import (
	"github.com/dolthub/go-mysql-server/sql"

	"millrace/wire/dialect"
)

// Output receives what statements produce, and is implemented by each protocol.
//
// A statement that succeeds calls Columns at most once, then Row for each row, then Done.
// One that fails stops anywhere before Done. Notice may come at any point. All calls are
// made on the goroutine that runs the statement, and an error from one ends the batch.
type Output interface {
	// Columns starts a result set. Its types are all pgtypes.Columns, or all go-mysql-server's.
	Columns(schema sql.Schema) error
	// Row takes values as their types hold them. The row is valid only during the call.
	Row(row sql.Row) error
	Done(result Result) error
	Notice(text string)
}

// CopyOutput is an Output that can carry COPY.
type CopyOutput interface {
	// Copy comes before Columns, and holds for that one result.
	Copy(format dialect.CopyFormat)
}

// Result says how a statement ended.
type Result struct {
	// Command is PostgreSQL's name for the statement, with no count: SELECT, CALL, SET, BEGIN.
	Command string
	// Rows is how many rows were sent (by the last Fetch, for a portal) or changed.
	Rows uint64
	// Unchanged is how many of an UPDATE's Rows had their new values already. MySQL leaves them out of its count.
	Unchanged uint64
	// InsertID is the first identity that an INSERT generated.
	InsertID uint64
	// Counted is set when PostgreSQL's command tag ends in Rows.
	Counted bool
	// More is set when another statement follows in the same batch.
	More bool
	// Statement is the prepared statement that the protocol must drop when Command is
	// DEALLOCATE. For DEALLOCATE ALL it must drop every one.
	Statement string
}
