package session

import (
	"context"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/wire/dialect"
)

// TxStatus says whether a transaction is open. Its values are those of ReadyForQuery.
type TxStatus byte

// A transaction fails only in the postgres dialect, and then takes nothing but its end.
const (
	Idle          TxStatus = 'I'
	InTransaction TxStatus = 'T'
	Failed        TxStatus = 'E'
)

// TxStatus is the state of the session's transaction.
func (s *Session) TxStatus() TxStatus { return s.tx.status }

// Autocommit is MySQL's variable of that name. It changes nothing here, but drivers check that it took.
func (s *Session) Autocommit() bool {
	ctx := s.engineContext(context.Background())
	value, _ := s.state.GetSessionVariable(ctx, sql.AutoCommitSessionVar)
	on, _ := sql.ConvertToBool(ctx, value)
	return on
}

// transaction is only a status: no statement writes a table, and a procedure commits by
// itself. Drivers open one unasked, and rely on that status.
type transaction struct {
	status TxStatus
	// called is set once a procedure has run in it.
	called bool
}

// admit refuses an action in a failed transaction.
func (t transaction) admit(action dialect.Action) error {
	if t.status != Failed || action == dialect.Commit || action == dialect.Rollback {
		return nil
	}
	return transactionFailed.Errorf("the transaction has failed, and takes no more statements").Hintf("End it with ROLLBACK.")
}

// transact returns what it did, which for COMMIT may be to roll back.
func (e execution) transact(verb dialect.Transaction) dialect.Transaction {
	if verb == dialect.Commit && e.tx.status == Failed {
		verb = dialect.Rollback
	}
	if verb == dialect.Rollback && e.tx.status != Idle && e.tx.called {
		e.notice("procedures take effect at once, and ROLLBACK does not undo them")
	}
	switch {
	case verb == dialect.Begin && e.tx.status == Idle:
		e.tx = transaction{status: InTransaction}
	case verb == dialect.Commit, verb == dialect.Rollback:
		e.tx = transaction{status: Idle}
	}
	return verb
}
