package session

import (
	"errors"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/engine/change"
	"millrace/wire/dialect"
)

// SQL Server's numbers, with PostgreSQL's SQLSTATEs.
var (
	undeclaredVariable = change.Code{Number: 137, SQLState: "42704"}
	noSuchFunction     = change.Code{Number: 195, SQLState: "42883"}
	noSuchColumn       = change.Code{Number: 207, SQLState: "42703"}
	noSuchTable        = change.Code{Number: 208, SQLState: "42P01"}
	ambiguousColumn    = change.Code{Number: 209, SQLState: "42702"}
	manyRows           = change.Code{Number: 512, SQLState: "21000"}
	noSuchDatabase     = change.Code{Number: 911, SQLState: "3D000"}
	transactionFailed  = change.Code{Number: 3930, SQLState: "25P02"}
	missingParameter   = change.Code{Number: 8178, SQLState: "42P02"}
)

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
	if s.tx.status == InTransaction && s.Dialect() == dialect.Postgres {
		s.tx.status = Failed
	}
	return &dialect.LineError{Line: line, Err: explained}
}

// engineError classifies an error from the SQL engine. One of ours that it only passed on stays as it is.
func engineError(err error) error {
	if _, ours := errors.AsType[*change.Error](err); ours || err == nil {
		return err
	}
	switch {
	case sql.ErrTableNotFound.Is(err), sql.ErrDatabaseNotFound.Is(err):
		return noSuchTable.Errorf("%v", err).Hintf("Views are in the schema sys, and EXEC sys.sp_help lists them.")
	case sql.ErrColumnNotFound.Is(err), sql.ErrTableColumnNotFound.Is(err):
		return noSuchColumn.Errorf("%v", err)
	case sql.ErrAmbiguousColumnName.Is(err):
		return ambiguousColumn.Errorf("%v", err)
	case sql.ErrFunctionNotFound.Is(err):
		return noSuchFunction.Errorf("%v", err)
	case sql.ErrExpectedSingleRow.Is(err):
		return manyRows.Errorf("%v", err)
	case sql.ErrUnknownSystemVariable.Is(err):
		return change.NotFound.Errorf("%v", err)
	case sql.ErrUnsupportedFeature.Is(err), sql.ErrUnsupportedSyntax.Is(err):
		return change.NotSupported.Errorf("%v", err)
	}
	return change.InvalidArgument.Errorf("%v", err)
}

// recoverInto, when deferred, keeps a panic in the SQL engine or in a procedure to its statement.
func recoverInto(err *error) {
	if r := recover(); r != nil {
		*err = change.Internal.Errorf("the statement failed inside the server: %v", r).
			Hintf("This is a bug in Millrace; please report it with the statement.")
	}
}
