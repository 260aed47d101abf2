// Package session runs a client's statements, whichever protocol carried them.
//
// Every error that it returns holds a *change.Error, which change.Explain gets out.
package session

import (
	"context"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/procs"
	"millrace/wire/dialect"
)

// Server is what all sessions share. It is safe for concurrent use.
type Server struct{ catalog *catalog.Catalog }

// NewServer makes the server for one instance.
func NewServer(cat *catalog.Catalog, _ *procs.Registry) *Server { return &Server{cat} }

// Login finds the verifiers against which a protocol checks a password.
func (s *Server) Login(name string) (catalog.Login, bool) { return s.catalog.State().Login(name) }

// Open starts a session for a login whose password has been checked.
// An empty database means master; an unknown one is error 911.
func (s *Server) Open(login, database string, d dialect.Dialect) (*Session, error) {
	return nil, errUnbuilt
}

// Session is one connection's state. It is not safe for concurrent use.
type Session struct{}

// Close ends the session, and every portal that is still open.
func (s *Session) Close() {}

// Database is the current database.
func (s *Session) Database() string { return "" }

// Dialect is the current dialect.
func (s *Session) Dialect() dialect.Dialect { return 0 }

// TxStatus says whether a transaction is open. Its values are those of ReadyForQuery.
type TxStatus byte

// A transaction fails only in the postgres dialect, and then takes nothing but its end.
const (
	Idle          TxStatus = 'I'
	InTransaction TxStatus = 'T'
	Failed        TxStatus = 'E'
)

// TxStatus is the state of the session's transaction.
func (s *Session) TxStatus() TxStatus { return Idle }

// Setting is one of PostgreSQL's run-time parameters.
type Setting struct{ Name, Value string }

// Reported lists, in a fixed order, the settings that PostgreSQL sends as ParameterStatus:
// server_version, client_encoding, DateStyle, TimeZone, application_name and the like.
func (s *Session) Reported() []Setting { return nil }

// Set changes a setting as SET does, for the parameters of a start-up message. "dialect" is one.
func (s *Session) Set(name, value string) error { return errUnbuilt }

// Run runs the statements of one message in order, and stops at the first that fails.
// If there are none it calls nothing on out. When ctx ends, the error is change.Cancelled.
func (s *Session) Run(ctx context.Context, text string, out Output) error { return errUnbuilt }

// Line is the line of the message, from 1, on which err arose; 0 if it has none.
func Line(err error) int { return 0 }

// Prepared is a checked statement that has not run. It holds nothing that needs closing.
type Prepared struct {
	// Params has the type of each placeholder. Where nothing says better, it is text.
	Params []sql.Type
	// Columns is nil if the statement sends no result set.
	Columns sql.Schema
}

// Prepare checks one statement, or none, without running it. Placeholders are $n in the
// postgres dialect and ? in mysql; tsql takes either. declared holds the types that the
// client gave them: it may be short, and a nil is inferred.
func (s *Session) Prepare(ctx context.Context, text string, declared []sql.Type) (*Prepared, error) {
	return nil, errUnbuilt
}

// Bind gives p its arguments, each of which is nil, bool, int64, uint64, float64, string,
// []byte or time.Time, and is converted to its parameter's type; a decimal goes as a string.
// Nothing runs before the first Fetch.
func (s *Session) Bind(p *Prepared, args sql.Row) (*Portal, error) { return nil, errUnbuilt }

// Portal is one run of a prepared statement. Several may be open, with other statements between their fetches.
type Portal struct{}

// Fetch runs the statement, or carries on with it, until it ends or has sent limit rows;
// 0 means no limit. Only the first Fetch calls out.Columns. If it stops at the limit it
// reports suspended and does not call out.Done. An empty statement calls nothing on out.
// ctx covers this call alone.
func (p *Portal) Fetch(ctx context.Context, limit int, out Output) (suspended bool, err error) {
	return false, errUnbuilt
}

// Close releases what a suspended portal holds. It may be called at any time, and again.
func (p *Portal) Close() {}

var errUnbuilt = change.NotSupported.Errorf("statements cannot be run yet")
