package dialect

import (
	"cmp"
	"slices"
	"strings"
)

// Transaction is a statement that controls transactions.
type Transaction struct {
	Control Control
	// Name is a savepoint's, in lower case. In T-SQL it may be the transaction's own.
	Name  string
	Modes Modes
	// Lasting is set if Modes are for the session's later transactions too.
	Lasting bool
}

// Control is what a Transaction does, by PostgreSQL's name for it.
type Control string

// SetModes is SET TRANSACTION, and its form for the whole session.
const (
	Begin     Control = "BEGIN"
	Commit    Control = "COMMIT"
	Rollback  Control = "ROLLBACK"
	Savepoint Control = "SAVEPOINT"
	Release   Control = "RELEASE"
	SetModes  Control = "SET"
)

// Modes are a transaction's, in lower case. One that was not given is empty.
type Modes struct{ Isolation, Access string }

// Some values of Modes.
const (
	ReadOnly        = "read only"
	ReadWrite       = "read write"
	ReadCommitted   = "read committed"
	ReadUncommitted = "read uncommitted"
)

// IsolationLevels are the values of Modes.Isolation.
var IsolationLevels = []string{ReadUncommitted, ReadCommitted, "repeatable read", "snapshot", "serializable"}

// Over fills in what m does not give.
func (m Modes) Over(other Modes) Modes {
	return Modes{cmp.Or(m.Isolation, other.Isolation), cmp.Or(m.Access, other.Access)}
}

func (p *parser) transaction() Transaction {
	verb := p.advance()
	named := p.accept("transaction", "tran", "work")
	switch {
	case verb.is("start", "save") && !named:
		p.refuse(strings.ToUpper(verb.Text))
	case verb.is("end") && !named && p.lexer.dialect == TSQL && !p.atTerminator():
		p.fail(syntaxError(verb.Line, "END has no BEGIN"))
	case verb.is("begin") && p.token.is("distributed"):
		p.refuse("a distributed transaction")
	case verb.is("begin", "start"):
		return Transaction{Control: Begin, Name: p.transactionName(named), Modes: p.transactionModes()}
	case verb.is("savepoint", "save"):
		return Transaction{Control: Savepoint, Name: strings.ToLower(p.name())}
	case verb.is("release"):
		p.accept("savepoint")
		return Transaction{Control: Release, Name: strings.ToLower(p.name())}
	case verb.is("rollback") && p.accept("to"):
		p.accept("savepoint")
		return Transaction{Control: Rollback, Name: strings.ToLower(p.name())}
	case verb.is("rollback", "abort"):
		return Transaction{Control: Rollback, Name: p.transactionName(named)}
	}
	return Transaction{Control: Commit, Name: p.transactionName(named)}
}

// transactionName takes the name that may follow T-SQL's TRANSACTION on its line.
func (p *parser) transactionName(allowed bool) string {
	if t := p.token; allowed && p.lexer.dialect == TSQL && t.isName() && !t.startsLine && !p.atStarterWord() && !t.is("isolation", "read", "with") && !p.atTerminator() {
		return strings.ToLower(p.advance().Value)
	}
	return ""
}

func (p *parser) transactionModes() (modes Modes) {
	for previous := ""; p.token.is("isolation", "level", "serializable", "repeatable", "read", "committed", "uncommitted",
		"only", "write", "not", "deferrable", "with", "consistent", "snapshot", ","); {
		word := strings.ToLower(p.advance().Value)
		switch pair := previous + " " + word; {
		case pair == ReadOnly, pair == ReadWrite:
			modes.Access = pair
		case slices.Contains(IsolationLevels, pair):
			modes.Isolation = pair
		case slices.Contains(IsolationLevels, word):
			modes.Isolation = word
		}
		previous = word
	}
	return modes
}
