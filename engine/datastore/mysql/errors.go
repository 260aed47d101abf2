package mysql

import (
	"context"
	"errors"
	"net"
	"slices"
	"strings"

	protocol "github.com/go-mysql-org/go-mysql/mysql"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

// Error numbers that the library has no name for.
const (
	mariaConnectionKilled = 1927
	mariaLockingAborted   = 1689
	insecureTransport     = 3159
	accountLocked         = 3118
	mysqlDisconnected     = 4031
	mariaSameReplicaID    = 4052
)

func serverError(err error) (*protocol.MyError, bool) { return errors.AsType[*protocol.MyError](err) }

// is reports whether the server answered with one of these errors.
func is(err error, numbers ...uint16) bool {
	e, answered := serverError(err)
	return answered && slices.Contains(numbers, e.Code)
}

// passing reports whether trying again can help: the link, a shutdown, a lock or a shortage.
func passing(err error) bool {
	_, answered := serverError(err)
	return !answered || is(err, protocol.ER_CON_COUNT_ERROR, protocol.ER_TOO_MANY_USER_CONNECTIONS, protocol.ER_USER_LIMIT_REACHED,
		protocol.ER_SERVER_SHUTDOWN, protocol.ER_QUERY_INTERRUPTED, protocol.ER_LOCK_WAIT_TIMEOUT, protocol.ER_LOCK_DEADLOCK,
		protocol.ER_DISK_FULL, protocol.ER_RECORD_FILE_FULL, protocol.ER_OUT_OF_RESOURCES, protocol.ER_TABLE_DEF_CHANGED,
		protocol.ER_NET_READ_ERROR, protocol.ER_NET_READ_INTERRUPTED, protocol.ER_NET_ERROR_ON_WRITE, protocol.ER_NET_WRITE_INTERRUPTED,
		mariaConnectionKilled, mariaLockingAborted, mysqlDisconnected, mariaSameReplicaID)
}

// explain turns *err into a *change.Error. What the server refused for good gets the code refused.
func (d *Datastore) explain(err *error, refused change.Code) {
	if _, explained := errors.AsType[*change.Error](*err); explained || *err == nil ||
		errors.Is(*err, context.Canceled) || errors.Is(*err, datastore.ErrStaleSnapshot) {
		return
	}
	a := d.address
	where := a.hostPort + "/" + a.database
	e, answered := serverError(*err)
	login := func(cure ...string) error {
		return change.LoginRefused.Errorf("%s refused the login: %s", where, e.Message).Hintf("%s", strings.Join(cure, ""))
	}
	switch {
	case !answered:
		*err = datastore.CannotReach(where, rootCause(*err))
	case passing(e):
		*err = change.Unreachable.Errorf("%s is not available: %s", where, e.Message)
	case is(e, protocol.ER_ACCESS_DENIED_ERROR, protocol.ER_ACCESS_DENIED_NO_PASSWORD_ERROR, protocol.ER_HOST_NOT_PRIVILEGED, accountLocked, insecureTransport):
		*err = login("Check the user, password and sslmode in the datastore's URL, and that the account admits this machine.")
	case is(e, protocol.ER_BAD_DB_ERROR):
		*err = login("Correct the datastore's URL, or run there: CREATE DATABASE ", quote(a.database))
	case is(e, protocol.ER_DBACCESS_DENIED_ERROR):
		*err = login("Correct the datastore's URL, or run there: GRANT SELECT ON ", quote(a.database), ".* TO ", quote(a.user))
	default:
		*err = refused.Errorf("%s answered: %s", where, e.Message).Hintf("sp_cdc_check_datastore lists what Millrace needs there.")
	}
}

func causeOf(err error) string {
	if e, answered := serverError(err); answered {
		return e.Message
	}
	return err.Error()
}

func rootCause(err error) string {
	if errors.Is(err, context.DeadlineExceeded) {
		return "it does not answer"
	} else if errors.Is(err, protocol.ErrBadConn) {
		return "the connection was lost"
	}
	if e, ok := errors.AsType[*net.OpError](err); ok {
		return e.Err.Error()
	}
	return err.Error()
}

func gap(format string, args ...any) error {
	return change.Gap.Errorf(format, args...).Hintf(datastore.CopyAgain)
}

func errDropped(table change.TableID) error {
	return change.DefinitionChanged.Errorf("the table with id %d has been dropped", table).Hintf("Unmap it, or name a table that exists.")
}

// missing reports whether an error says that a table is not there.
func missing(err error) bool { return is(err, protocol.ER_NO_SUCH_TABLE, protocol.ER_BAD_DB_ERROR) }

func unlessMissing(err error) error { return either(missing(err), nil, err) }
