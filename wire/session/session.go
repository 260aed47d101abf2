package session

import (
	"context"
	"time"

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
	// schema is set if that USE named one, as MySQL's clients do, to whom a schema is a database.
	schema string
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
	tenure  tenure
}

// Close ends the session, and every portal that is still open. It rolls an open transaction back.
func (s *Session) Close() {
	for portal := range s.portals {
		portal.Close()
	}
	s.closeCursors(func(*namedCursor) bool { return true })
	s.tables.Close()
	s.state.ClearWarnings()
	s.state.kept, s.tenure.longMessage = 0, false
	s.settle()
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
