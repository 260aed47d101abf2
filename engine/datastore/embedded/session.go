package embedded

import (
	"slices"
	"strings"
	"time"

	"millrace/engine/change"
)

// Isolation says how long a transaction keeps a snapshot.
type Isolation int

// The isolation levels.
const (
	// ReadCommitted gives each statement its own snapshot.
	ReadCommitted Isolation = iota
	// RepeatableRead keeps a database's first. The transaction may write only if nobody has since.
	RepeatableRead
)

const maxSavepoints = 1000

var (
	noTransaction   = change.Code{Number: 628, SQLState: "25P01"}
	noSuchSavepoint = change.Code{Number: 6401, SQLState: "3B001"}
	writeConflict   = change.Code{Number: 3960, SQLState: "40001"}

	errEnded = change.Cancelled.Errorf("the statement has ended").Hintf("Run it again.")
)

// Session is one connection's transaction. Its zero value is ready. It is for one goroutine at a time.
type Session struct {
	// LockTimeout bounds the wait for another writer. Zero means 10 seconds.
	LockTimeout time.Duration

	open bool
	// kept holds the snapshots of a RepeatableRead transaction, and is nil otherwise.
	kept map[*Database]*reading
	// tx is nil until something is written.
	tx         *txn
	savepoints []savepoint

	statements map[*Statement]struct{}
	// writing is the open statement that has joined tx.
	writing *Statement
}

type savepoint struct {
	name  string
	tx    *txn
	state state
}

// Begin opens a transaction, unless one is open.
func (s *Session) Begin(isolation Isolation) {
	if !s.open && isolation == RepeatableRead {
		s.kept = map[*Database]*reading{}
	}
	s.open = true
}

// Commit ends the transaction, whether or not it succeeds.
func (s *Session) Commit() error {
	defer s.Rollback()
	if s.interrupt(); s.tx == nil {
		return nil
	}
	tx := s.tx
	s.tx = nil
	return tx.commit(nil)
}

// Rollback ends the transaction, if there is one.
func (s *Session) Rollback() {
	s.interrupt()
	s.dropWrites()
	for _, r := range s.kept {
		r.Base.Release()
	}
	s.open, s.kept, s.savepoints = false, nil, nil
}

// interrupt undoes a statement that is part of the way through its writes.
func (s *Session) interrupt() {
	if s.writing != nil {
		_ = s.writing.End(errEnded) // its own End reports that
	}
}

func (s *Session) dropWrites() {
	if s.tx != nil {
		s.tx.end()
		s.tx = nil
	}
}

// Close rolls back, and ends the open statements.
func (s *Session) Close() {
	s.Rollback()
	for statement := range s.statements {
		_ = statement.End(errEnded)
	}
}

// Holds reports whether the session has a database's write lock, a snapshot, or a statement under way.
func (s *Session) Holds() bool { return s.tx != nil || len(s.kept) > 0 || len(s.statements) > 0 }

// Savepoint names the transaction's present state.
func (s *Session) Savepoint(name string) error {
	if !s.open {
		return noTransaction.Errorf("a savepoint needs a transaction").Hintf("Open one with BEGIN.")
	}
	if len(s.savepoints) >= maxSavepoints {
		return change.LimitExceeded.Errorf("the transaction has %d savepoints", maxSavepoints).Hintf("Release those that are no longer needed.")
	}
	s.interrupt()
	point := savepoint{name: name, tx: s.tx}
	if s.tx != nil {
		point.state = s.tx.frozen()
	}
	s.savepoints = append(s.savepoints, point)
	return nil
}

// RollbackTo undoes all since a savepoint, which stays.
func (s *Session) RollbackTo(name string) error {
	i, err := s.savepoint(name)
	if err != nil {
		return err
	}
	s.interrupt()
	if point := s.savepoints[i]; point.tx != nil && point.tx == s.tx {
		s.tx.state = point.state.frozen()
	} else {
		s.dropWrites()
	}
	s.savepoints = s.savepoints[:i+1]
	return nil
}

// Release forgets a savepoint and those after it.
func (s *Session) Release(name string) error {
	i, err := s.savepoint(name)
	if err == nil {
		s.savepoints = s.savepoints[:i]
	}
	return err
}

func (s *Session) savepoint(name string) (int, error) {
	for i, point := range slices.Backward(s.savepoints) {
		if strings.EqualFold(point.name, name) {
			return i, nil
		}
	}
	return 0, noSuchSavepoint.Errorf("there is no savepoint %.128s", name).Hintf("A savepoint lasts until it is released or its transaction ends.")
}
