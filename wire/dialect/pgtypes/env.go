package pgtypes

import (
	"context"
	"sync"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
)

// Env is what a value's meaning may depend on during one statement. The zero Env is in UTC and has no catalog.
type Env struct {
	// Ctx gives a function its session, and tells it to stop.
	Ctx *sql.Context
	// Zone is the session's TimeZone, from LoadZone.
	Zone *time.Location
	// TransactionStart is now(), and StatementStart is statement_timestamp().
	TransactionStart, StatementStart time.Time
	Objects                          Objects
	// FewerDigits is set if extra_float_digits is below 1, and ExtraDigits is then its value.
	FewerDigits bool
	ExtraDigits int
	// IntervalStyle is empty for postgres, the only style in which an interval is written.
	IntervalStyle string
}

// Objects gives the names behind regclass, regtype, regproc, regnamespace and regrole.
type Objects interface {
	// ObjectOID reads a name, as a user wrote it, as a value of the type t.
	ObjectOID(t *Type, name string) (uint32, error)
	// ObjectName writes a value of the type t. It reports false if there is no such object.
	ObjectName(t *Type, oid uint32) (string, bool)
}

// Location is the session's time zone.
func (e *Env) Location() *time.Location {
	if e.Zone == nil {
		return time.UTC
	}
	return e.Zone
}

// Formatting is the context that the SQL engine's types want in order to write a value. All share it,
// since a new one copies every system variable: some 80 KB, for the garbage collector to go over.
var Formatting = sync.OnceValue(func() *sql.Context {
	session := sql.NewBaseSession()
	session.GetCharacterSetResults() // which it notes at the first call
	return sql.NewContext(context.Background(), sql.WithSession(unchanging{session}))
})

type unchanging struct{ sql.Session }

func (unchanging) Warn(*sql.Warning) {}
