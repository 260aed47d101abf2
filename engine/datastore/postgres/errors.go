package postgres

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

// The SQLSTATEs that we act on.
const (
	notSupported          = "0A000"
	divisionByZero        = "22012"
	notNullViolation      = "23502"
	uniqueViolation       = "23505"
	checkViolation        = "23514"
	noSuchDatabase        = "3D000"
	deadlockDetected      = "40P01"
	insufficientPrivilege = "42501"
	undefinedObject       = "42704"
	undefinedFunction     = "42883"
	undefinedTable        = "42P01"
	wrongState            = "55000"
	objectInUse           = "55006"
	lockNotAvailable      = "55P03"
)

func sqlState(err error) string {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return e.Code
	}
	return ""
}

// passing reports whether trying again can help: the link, a shutdown, a lock or a shortage.
func passing(e *pgconn.PgError) bool {
	switch e.Code[:2] {
	case "08", "40", "53", "57":
		return e.Code != "08P01" // bytes that the server cannot read stay unreadable
	}
	return e.Code == objectInUse || e.Code == lockNotAvailable
}

// explain turns *err into a *change.Error. What the server refused for good gets the code refused.
func (d *Datastore) explain(err *error, refused change.Code) {
	if _, explained := errors.AsType[*change.Error](*err); explained || *err == nil ||
		errors.Is(*err, context.Canceled) || errors.Is(*err, datastore.ErrReopen) || errors.Is(*err, datastore.ErrStaleSnapshot) {
		return
	}
	c := d.address.config.ConnConfig
	where := fmt.Sprintf("%s/%s", net.JoinHostPort(c.Host, fmt.Sprint(c.Port)), c.Database)
	e, answered := errors.AsType[*pgconn.PgError](*err)
	switch {
	case !answered:
		*err = change.Unreachable.Errorf("cannot reach %s: %s", where, rootCause(*err)).
			Hintf("Check that the server is running, and the host, port and sslmode in the datastore's URL.")
	case passing(e):
		*err = change.Unreachable.Errorf("%s is not available: %s", where, serverSays(e)).Hintf("%s", e.Hint)
	case e.Code == "28P01":
		*err = change.LoginRefused.Errorf("%s refused the login: %s", where, e.Message).Hintf(
			"Give the right password in the datastore's URL, or set it there with: ALTER ROLE %s PASSWORD '…'", quote(c.User))
	case strings.HasPrefix(e.Code, "28"):
		*err = change.LoginRefused.Errorf("%s refused the login: %s", where, e.Message).Hintf(
			"Check the user in the datastore's URL, that the role has LOGIN, and that pg_hba.conf admits it from this machine.")
	case e.Code == noSuchDatabase:
		*err = change.LoginRefused.Errorf("%s refused the login: %s", where, e.Message).Hintf(
			"Correct the datastore's URL, or run there: CREATE DATABASE %s", quote(c.Database))
	case e.Code == insufficientPrivilege && strings.Contains(e.Detail, "CONNECT"):
		*err = change.LoginRefused.Errorf("%s refused the login: %s", where, e.Message).Hintf(
			"Run there: GRANT CONNECT ON DATABASE %s TO %s", quote(c.Database), quote(c.User))
	default:
		*err = refused.Errorf("%s answered: %s", where, serverSays(e)).
			Hintf("%s", strings.TrimSpace(e.Hint+" sp_cdc_check_datastore lists what Millrace needs there."))
	}
}

func serverSays(e *pgconn.PgError) string {
	if e.Detail == "" {
		return e.Message
	}
	return fmt.Sprintf("%s (%.500s)", e.Message, strings.TrimSuffix(e.Detail, "."))
}

// rootCause drops the layers that repeat the address. Of several attempts, the last is the one that counts.
func rootCause(err error) string {
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, net.ErrClosed) {
		return "it does not answer"
	}
	if e, ok := errors.AsType[*net.OpError](err); ok {
		return e.Err.Error()
	}
	text := err.Error()
	if strings.Contains(text, "received unexpected message") || strings.Contains(text, "invalid body length") { // pgconn has no types for these
		return "what answers there is not PostgreSQL"
	}
	return strings.TrimSpace(text[strings.LastIndexByte(text, '\n')+1:])
}
