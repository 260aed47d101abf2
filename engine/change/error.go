package change

import (
	"errors"
	"fmt"
)

// Code classifies an Error for programs. Numbers below 50000 are SQL Server's.
// All fit in 16 bits, since the MySQL protocol carries them as its error code.
type Code struct {
	Number   uint16 `json:"number"`
	SQLState string `json:"sqlstate"`
}

// Millrace's own codes. Programs depend on them: add to the list, never renumber it.
var (
	Internal          = Code{50000, "XX000"}
	InvalidArgument   = Code{50001, "22023"}
	NotFound          = Code{50002, "42704"}
	AlreadyExists     = Code{50003, "42710"}
	InUse             = Code{50004, "55006"}
	NotSupported      = Code{50005, "0A000"}
	LimitExceeded     = Code{50006, "54000"}
	Cancelled         = Code{50007, "57014"}
	TimedOut          = Code{50008, "57014"}
	NewerFormat       = Code{50009, "55000"}
	Damaged           = Code{50010, "XX001"}
	Unreachable       = Code{50011, "HY000"} // passing: background work retries it
	LoginRefused      = Code{50012, "HY000"}
	SourceNotReady    = Code{50013, "55000"}
	TargetNotReady    = Code{50014, "55000"}
	Gap               = Code{50015, "55000"}
	DefinitionChanged = Code{50016, "55000"}
	RowRejected       = Code{50017, "23000"}
	BookmarkMoved     = Code{50018, "55000"}
	NotRunning        = Code{50019, "55000"}
)

// Error is a failure that a user can act on: what happened, and what to do about it.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	Hint    string `json:"hint,omitzero"`
}

// Errorf makes an Error that has no hint yet.
func (c Code) Errorf(format string, args ...any) *Error {
	return &Error{Code: c, Message: fmt.Sprintf(format, args...)}
}

// Hintf returns a copy of e with the given cure.
func (e *Error) Hintf(format string, args ...any) *Error {
	return &Error{Code: e.Code, Message: e.Message, Hint: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string {
	if e.Hint == "" {
		return e.Message
	}
	return e.Message + ". " + e.Hint
}

// Matches reports whether err is, or wraps, an Error with this code.
func (c Code) Matches(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Code == c
}

// Explain returns the Error inside err. A failure that nobody classified is Internal.
func Explain(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return Internal.Errorf("%v", err)
}
