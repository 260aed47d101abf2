package session

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/engine/change"
	"millrace/engine/datastore/embedded"
	"millrace/procs"
	"millrace/wire/dialect"
	"millrace/wire/sqlengine"
)

// TxStatus says whether a transaction is open. Its values are those of ReadyForQuery.
type TxStatus byte

// A transaction fails only in the postgres dialect, and then takes nothing but its end or a return to a savepoint.
const (
	Idle          TxStatus = 'I'
	InTransaction TxStatus = 'T'
	Failed        TxStatus = 'E'
)

// TxStatus is the state of the session's transaction.
func (s *Session) TxStatus() TxStatus { return s.tx.status }

// Autocommit is MySQL's variable of that name. While it is off, using a table opens a transaction.
func (s *Session) Autocommit() bool { return s.mysqlFlag(sql.AutoCommitSessionVar) }

func (s *Session) mysqlFlag(name string) bool {
	ctx := s.engineContext(context.Background())
	value, _ := s.state.GetSessionVariable(ctx, name)
	on, _ := sql.ConvertToBool(ctx, value)
	return on
}

// transaction is what the client's dialect says of a transaction. Session.tables holds its changes.
type transaction struct {
	status TxStatus
	modes  dialect.Modes
	// name is the one that T-SQL gave it, if any.
	name    string
	started time.Time
	// depth counts T-SQL's nested BEGINs, of which only the outermost commits.
	depth int
	// called is set once a procedure has run in it.
	called bool
	// wrote has the databases whose write lock it may hold.
	wrote []string
}

func (t *transaction) writes(databases []string) {
	t.wrote = slices.Compact(slices.Sorted(slices.Values(append(t.wrote, databases...))))
}

// admit refuses an action in a failed transaction.
func (t transaction) admit(action dialect.Action) error {
	control, _ := action.(dialect.Transaction)
	if t.status != Failed || control.Control == dialect.Commit || control.Control == dialect.Rollback {
		return nil
	}
	return transactionFailed.Errorf("the transaction has failed, and takes no more statements").Hintf("End it with ROLLBACK.")
}

// modes are those of the open transaction, or else of the next.
func (s *Session) modes() dialect.Modes {
	modes := s.tx.modes.Over(s.defaults)
	if s.Dialect() == dialect.MySQL {
		level, _ := s.state.GetSessionVariable(s.engineContext(context.Background()), "transaction_isolation")
		text, _ := level.(string)
		modes.Isolation = cmp.Or(modes.Isolation, strings.ToLower(strings.ReplaceAll(text, "-", " ")))
		if s.mysqlFlag("transaction_read_only") {
			modes.Access = cmp.Or(modes.Access, dialect.ReadOnly)
		}
	}
	return modes.Over(dialect.Modes{Isolation: dialect.ReadCommitted, Access: dialect.ReadWrite})
}

// join makes the tables part of the open transaction. It waits until they are used, since the modes may be set after BEGIN.
func (s *Session) join() {
	if level := s.modes().Isolation; level == dialect.ReadCommitted || level == dialect.ReadUncommitted {
		s.tables.Begin(embedded.ReadCommitted)
	} else {
		s.tables.Begin(embedded.RepeatableRead)
	}
}

// enterTransaction readies the session's transaction, if there is to be one, for q.
func (e execution) enterTransaction(q *query) error {
	if !q.scope.usesTables && e.tx.status == Idle {
		return nil
	}
	return e.enter(slices.Collect(maps.Keys(q.scope.changes)), q.Place != "")
}

// enter is given the databases that the statement may change.
func (e execution) enter(changes []string, defines bool) error {
	switch {
	case len(changes) > 0 && e.modes().Access == dialect.ReadOnly:
		return readOnlyTransaction.Errorf("a read-only transaction cannot change or lock anything").Hintf("End it, and begin one that is READ WRITE.")
	case defines && e.Dialect() == dialect.MySQL: // where a definition ends the transaction, and commits by itself
		return e.commit()
	case e.tx.status == Idle && e.Autocommit():
		return nil
	case e.tx.status == Idle:
		e.tx = transaction{status: InTransaction, started: time.Now(), depth: 1}
	}
	e.tx.writes(changes)
	e.join()
	return nil
}

// beforeCall keeps a procedure from waiting for the session that called it: for its write lock, or for its changes to commit.
func (e execution) beforeCall(name string) error {
	if len(e.tx.wrote) > 0 {
		return insideTransaction.Errorf("%s cannot run inside a transaction that has written", name).
			Hintf("COMMIT or ROLLBACK first. A procedure takes effect at once, and sees only what has been committed.")
	}
	e.tx.called = e.tx.status != Idle
	return nil
}

// commit rolls back instead if the login has been dropped or shut out since it wrote.
func (s *Session) commit() error {
	for _, database := range s.tx.wrote {
		if err := s.server.registry.Authorize(s.caller(database), procs.Use, ""); err != nil {
			s.rollback()
			return err
		}
	}
	s.tx = transaction{status: Idle}
	err := s.tables.Commit()
	s.transactionEnded(err == nil)
	return sqlengine.Classify(err)
}

func (s *Session) rollback() {
	s.tx = transaction{status: Idle}
	s.transactionEnded(false)
	s.tables.Rollback()
}

// failTransaction applies the dialect's rule for an error inside a transaction. The statement itself has been undone.
func (s *Session) failTransaction(err *change.Error) {
	switch {
	case s.tx.status == Idle:
	case s.Dialect() == dialect.Postgres:
		s.tx.status = Failed
	case strings.HasPrefix(err.Code.SQLState, "40"), s.Dialect() == dialect.TSQL && strings.EqualFold(s.settings["xact_abort"], "on"):
		s.rollback()
	}
}

// transact returns what it did, which for COMMIT may be to roll back.
func (e execution) transact(t dialect.Transaction) (dialect.Control, error) {
	switch {
	case t.Control == dialect.SetModes:
		if t.Lasting || e.Dialect() == dialect.TSQL {
			e.beforeSet()
			e.defaults = t.Modes.Over(e.defaults)
		} else if e.tx.status != Idle {
			e.tx.modes = t.Modes.Over(e.tx.modes)
		}
		return t.Control, nil
	case t.Control == dialect.Begin:
		return t.Control, e.begin(t)
	case t.Control == dialect.Commit && e.tx.status == Failed:
		return e.transact(dialect.Transaction{Control: dialect.Rollback})
	case t.Control == dialect.Commit && e.tx.depth > 1:
		e.tx.depth--
		return t.Control, nil
	case t.Control == dialect.Commit:
		return t.Control, e.commit()
	case t.Name != "" && (t.Control != dialect.Rollback || e.Dialect() != dialect.TSQL || !strings.EqualFold(t.Name, e.tx.name)):
		return t.Control, e.savepoint(t)
	}
	if e.tx.called {
		e.notice("procedures take effect at once, and ROLLBACK does not undo them")
	}
	e.rollback()
	return t.Control, nil
}

func (e execution) begin(t dialect.Transaction) error {
	switch d := e.Dialect(); {
	case e.tx.status == Idle:
	case d == dialect.TSQL:
		e.tx.depth++
		return nil
	case d == dialect.Postgres:
		e.notice("there is already a transaction in progress")
		return nil
	default:
		if err := e.commit(); err != nil {
			return err
		}
	}
	e.tx = transaction{status: InTransaction, started: time.Now(), modes: t.Modes, name: t.Name, depth: 1}
	return nil
}

func (e execution) savepoint(t dialect.Transaction) error {
	if e.tx.status == Idle && e.Autocommit() {
		return noTransaction.Errorf("a savepoint needs a transaction").Hintf("Begin one first.")
	}
	if err := e.enter(nil, false); err != nil {
		return err
	}
	do := map[dialect.Control]func(string) error{
		dialect.Savepoint: e.tables.Savepoint, dialect.Release: e.tables.Release, dialect.Rollback: e.tables.RollbackTo,
	}
	if err := do[t.Control](t.Name); err != nil {
		return sqlengine.Classify(err)
	}
	e.tx.status = InTransaction
	e.savepointDone(t)
	return nil
}
