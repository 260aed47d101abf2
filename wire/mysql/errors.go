package mysql

import (
	"strings"

	"millrace/engine/change"
)

// Failures of the protocol itself. Drivers and pools act on their numbers, which are MySQL's.
var (
	loginFailed       = change.Code{Number: 1045, SQLState: "28000"}
	unknownCommand    = change.Code{Number: 1047, SQLState: "08S01"}
	shuttingDown      = change.Code{Number: 1053, SQLState: "08S01"}
	noSuchConnection  = change.Code{Number: 1094, SQLState: "HY000"}
	notOwner          = change.Code{Number: 1095, SQLState: "HY000"}
	messageTooLarge   = change.Code{Number: 1153, SQLState: "08S01"}
	noSuchStatement   = change.Code{Number: 1243, SQLState: "HY000"}
	protocolViolation = change.Code{Number: 1835, SQLState: "08S01"}
)

func malformed() error {
	return protocolViolation.Errorf("the client sent a malformed message").
		Hintf("Connect to this port with a MySQL client, and check any proxy on the way.")
}

func tooLarge(limit int) error {
	return messageTooLarge.Errorf("the message is over the limit of %d bytes", limit).
		Hintf("Send less at a time; in a script, end each statement with a semicolon.")
}

// sendError has nowhere but the message to put the hint.
func (c *conn) sendError(err error) {
	e := change.Explain(err)
	c.send(c.packet().byte(0xff).uint16(e.Code.Number).raw("#" + e.Code.SQLState).raw(strings.ToValidUTF8(e.Error(), "\uFFFD")))
}
