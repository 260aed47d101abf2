package postgres

import (
	"fmt"
	"strings"

	"github.com/jackc/pgproto3/v2"

	"millrace/engine/change"
	"millrace/wire/session"
)

// Failures of the protocol itself. Drivers act on their SQLSTATEs, which are PostgreSQL's.
var (
	loginFailed        = change.Code{Number: 18456, SQLState: "28P01"}
	shuttingDown       = change.Code{Number: 6005, SQLState: "57P01"}
	protocolViolation  = change.Code{Number: 4002, SQLState: "08P01"}
	notUTF8            = change.Code{Number: change.InvalidArgument.Number, SQLState: "22021"}
	noSuchStatement    = change.Code{Number: 8179, SQLState: "26000"}
	noSuchPortal       = change.Code{Number: change.NotFound.Number, SQLState: "34000"}
	duplicateStatement = change.Code{Number: change.AlreadyExists.Number, SQLState: "42P05"}
	duplicatePortal    = change.Code{Number: change.AlreadyExists.Number, SQLState: "42P03"}
)

func malformed() error {
	return protocolViolation.Errorf("the client sent a malformed message").Hintf("Check the driver, and any proxy on the way.")
}

func errorResponse(severity string, err error) *pgproto3.ErrorResponse {
	e := change.Explain(err)
	response := &pgproto3.ErrorResponse{
		Severity: severity, SeverityUnlocalized: severity,
		Code:    e.Code.SQLState,
		Message: cString(fmt.Sprintf("Msg %d: %s", e.Code.Number, e.Message)),
		Hint:    cString(e.Hint),
	}
	// The protocol has no field for a line of the query. This one, unlike Position, does not
	// make psql echo that line, with any password in it.
	if line := session.Line(err); line > 0 {
		response.File, response.Line = "batch", int32(line)
	}
	return response
}

// cString makes text fit for a field that a zero byte ends.
func cString(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}
