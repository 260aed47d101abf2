package session

import (
	"context"
	"slices"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/catalog"
	"millrace/engine/datastore/embedded"
	"millrace/wire/dialect"
)

// Session is one connection's state. It is not safe for concurrent use.
type Session struct {
	server *Server
	state  *state
	// login and database are as they were when the password was checked, and at the last USE.
	login    catalog.Login
	database catalog.Datastore
	configuration
	// initial is what RESET returns to.
	initial configuration
	// zone and statementTimeout follow from the settings.
	zone             *time.Location
	statementTimeout time.Duration
	tx               transaction
	undo             undo
	// cursors has those that are open, and declared counts all that there have been.
	cursors  map[string]*namedCursor
	declared int
	tables   embedded.Session
	// portals has those that are suspended.
	portals map[*Portal]struct{}
	kill    KillFunc
}

// Close ends the session, and every portal that is still open. It rolls an open transaction back.
func (s *Session) Close() {
	for portal := range s.portals {
		portal.Close()
	}
	s.closeCursors(func(*namedCursor) bool { return true })
	s.tables.Close()
}

// Dialect is the current dialect.
func (s *Session) Dialect() dialect.Dialect { return s.state.dialect }

// Warnings is how many rows SHOW WARNINGS would return: the notices of the last message.
func (s *Session) Warnings() uint16 { return s.state.WarningCount() }

// KillFunc cancels what another connection is running, and closes it too if disconnect is set.
type KillFunc func(id uint32, disconnect bool) error

// Identify gives the session the number by which its protocol knows it, and the means to run KILL.
func (s *Session) Identify(id uint32, kill KillFunc) {
	s.state.SetConnectionId(id)
	s.kill = kill
}

// Run runs the statements of one message in order, and stops at the first that fails.
// If there are none it calls nothing on out. When ctx ends, the error is change.Cancelled.
func (s *Session) Run(ctx context.Context, text string, out Output) error {
	batch, err := s.Parse(text)
	for err == nil && batch.Len() > 0 {
		err = batch.RunNext(ctx, out)
	}
	return err
}

// Batch is the statements of one message that have yet to run.
type Batch struct {
	session    *Session
	statements []dialect.Statement
}

// Parse begins a message, for a protocol that must take its statements one at a time.
func (s *Session) Parse(text string) (*Batch, error) {
	statements, err := dialect.Parse(text, s.Dialect())
	s.beginMessage(statements)
	if err != nil {
		return nil, s.failed(err, 0)
	}
	return &Batch{s, statements}, nil
}

// beginMessage forgets the last message's warnings, unless this one asks for them.
// MySQL forgets at each statement, which would lose the notices of all procedures but the last.
func (s *Session) beginMessage(statements []dialect.Statement) {
	if len(statements) > 0 {
		if q, ok := statements[0].Action.(*dialect.Query); ok && q.ShowsWarnings() {
			return
		}
	}
	s.state.ClearWarnings()
}

// Len is how many statements are left. A failure leaves none.
func (b *Batch) Len() int { return len(b.statements) }

// RunNext runs the next statement, which must exist.
func (b *Batch) RunNext(ctx context.Context, out Output) error {
	next, err := b.next(ctx)
	if err == nil {
		portal := Portal{session: b.session, statement: next, more: b.Len() > 0}
		_, err = portal.Fetch(ctx, 0, out)
	}
	if err != nil {
		b.statements = nil
	}
	return err
}

// next takes a statement, and puts the branch that an IF chooses in its place.
// An IF that chooses nothing stays as an empty one, since the client is owed an answer.
func (b *Batch) next(ctx context.Context) (dialect.Statement, error) {
	next := b.statements[0]
	b.statements = b.statements[1:]
	conditional, ok := next.Action.(*dialect.If)
	if !ok {
		return next, nil
	}
	var holds oneValue
	test := Portal{session: b.session, statement: next}
	test.statement.Action = conditional.Condition
	if _, err := test.Fetch(ctx, 0, &holds); err != nil {
		return next, err
	}
	branch := conditional.Else
	if holds {
		branch = conditional.Then
	}
	if len(branch) == 0 {
		next.Action = &dialect.If{}
		return next, nil
	}
	b.statements = slices.Concat(branch, b.statements)
	return b.next(ctx)
}

// oneValue is the Output of a query for one value, and is set if that is not NULL.
type oneValue bool

func (*oneValue) Columns(sql.Schema) error { return nil }
func (*oneValue) Done(Result) error        { return nil }
func (*oneValue) Notice(string)            {}

func (v *oneValue) Row(row sql.Row) error {
	*v = row[0] != nil
	return nil
}
