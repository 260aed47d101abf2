package session

import (
	"errors"

	"millrace/engine/change"
	"millrace/wire/dialect"
)

// SQL Server's numbers, with PostgreSQL's SQLSTATEs.
var (
	undeclaredVariable  = change.Code{Number: 137, SQLState: "42704"}
	insideTransaction   = change.Code{Number: 574, SQLState: "25001"}
	noTransaction       = change.Code{Number: 628, SQLState: "25P01"}
	readOnlyTransaction = change.Code{Number: 3906, SQLState: "25006"}
	noSuchDatabase      = change.Code{Number: 911, SQLState: "3D000"}
	transactionFailed   = change.Code{Number: 3930, SQLState: "25P02"}
	missingParameter    = change.Code{Number: 8178, SQLState: "42P02"}
)

// notDescribed is MySQL's own, since its clients test for a table with DESCRIBE, and go by this number.
var notDescribed = change.Code{Number: 1146, SQLState: "42S02"}

// Line is the line of the message, from 1, on which err arose; 0 if it has none.
func Line(err error) int {
	if located, ok := errors.AsType[*dialect.LineError](err); ok {
		return located.Line
	}
	return 0
}

// failed records that a statement failed, and returns the error as the protocols want it.
// An error that knows its own line keeps it.
func (s *Session) failed(err error, line int) error {
	if own := Line(err); own > 0 {
		line = own
	}
	explained := change.Explain(err)
	s.state.record("Error", int(explained.Code.Number), explained.Error())
	s.failTransaction(explained)
	return &dialect.LineError{Line: line, Err: explained}
}

// recoverInto, when deferred, keeps a panic in the SQL engine or in a procedure to its statement.
func recoverInto(err *error) {
	if r := recover(); r != nil {
		*err = change.Internal.Errorf("the statement failed inside the server: %v", r).
			Hintf("This is a bug in Millrace; please report it with the statement.")
	}
}
