package dialect

import (
	"fmt"

	"millrace/engine/change"
)

// SQL Server's numbers, with PostgreSQL's SQLSTATEs.
var (
	BadSyntax        = change.Code{Number: 102, SQLState: "42601"}
	ConversionFailed = change.Code{Number: 245, SQLState: "22P02"}
	NoSuchColumn     = change.Code{Number: 207, SQLState: "42703"}
	NoSuchTable      = change.Code{Number: 208, SQLState: "42P01"}
	NoSuchSchema     = change.Code{Number: 2760, SQLState: "3F000"}
)

// LineError is an error that arose on a known line of a message, counted from 1.
type LineError struct {
	Line int
	Err  *change.Error
}

func (e *LineError) Error() string { return e.Err.Error() }
func (e *LineError) Unwrap() error { return e.Err }

func syntaxError(line int, format string, args ...any) *LineError {
	return &LineError{line, BadSyntax.Errorf("%s on line %d", fmt.Sprintf(format, args...), line)}
}

// unexpected never repeats a string, which may hold a password.
func unexpected(t Token) *LineError {
	switch t.Kind {
	case end:
		return syntaxError(t.Line, "incorrect syntax: the statement ends too early")
	case String:
		return syntaxError(t.Line, "incorrect syntax near a string")
	default:
		return syntaxError(t.Line, "incorrect syntax near '%.64s'", t.Text)
	}
}

// Unsupported refuses a construct for which the SQL engine would not give d's answer.
func (d Dialect) Unsupported(construct string) *change.Error {
	return change.NotSupported.Errorf("%.100s is not supported in the %s dialect", construct, d).
		Hintf("Write the query without it, or in MySQL's SQL after SET dialect = 'mysql'.")
}

// UnsupportedStatement refuses a kind of statement, in any dialect.
func UnsupportedStatement(name string) *change.Error {
	return change.NotSupported.Errorf("%.100s is not supported", name).
		Hintf("Millrace runs queries, procedures, and statements on the tables of embedded databases; EXEC sys.sp_help lists the procedures and views.")
}
