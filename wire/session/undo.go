package session

import (
	"slices"
	"strings"

	"millrace/wire/dialect"
)

// In PostgreSQL, settings and cursors are part of a transaction, and a rollback takes them back too.

// undo is what the open transaction would go back to.
type undo struct {
	// before is nil until a setting changes.
	before     *configuration
	savepoints []savepoint
}

type savepoint struct {
	name          string
	configuration configuration
	// declared counts the cursors that the session had declared.
	declared int
}

func (s *Session) beforeSet() {
	if s.tx.status != Idle && s.undo.before == nil && s.Dialect() == dialect.Postgres {
		before := s.clone()
		s.undo.before = &before
	}
}

// transactionEnded ends what lasts only as long as a transaction.
func (s *Session) transactionEnded(committed bool) {
	s.closeCursors(func(c *namedCursor) bool { return !c.held && (!committed || !c.hold) })
	for _, c := range s.cursors {
		c.held = true
	}
	if !committed && s.undo.before != nil {
		s.configuration = *s.undo.before
	}
	s.undo = undo{}
	clear(s.local)
	s.applySettings()
}

// savepointDone follows a savepoint statement that has succeeded.
func (s *Session) savepointDone(t dialect.Transaction) {
	points := &s.undo.savepoints
	if t.Control == dialect.Savepoint {
		*points = append(*points, savepoint{t.Name, s.clone(), s.declared})
		return
	}
	for i, point := range slices.Backward(*points) {
		if !strings.EqualFold(point.name, t.Name) {
			continue
		}
		if t.Control == dialect.Release {
			*points = (*points)[:i]
			return
		}
		*points = (*points)[:i+1]
		s.closeCursors(func(c *namedCursor) bool { return c.number > point.declared })
		if s.Dialect() == dialect.Postgres {
			s.configuration = point.configuration.clone()
			s.applySettings()
		}
		return
	}
}
