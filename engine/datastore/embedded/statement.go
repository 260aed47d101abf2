package embedded

import (
	"cmp"
	"context"
	"errors"

	"github.com/dolthub/vitess/go/vt/sqlparser"

	"millrace/engine/change"
	"millrace/engine/datastore/embedded/overlay"
)

// Statement is one statement's hold on the databases.
type Statement struct {
	session *Session
	ddl     ddl
	intent  Intent
	// eager is set until a statement that will write has looked up its first table. It takes
	// the turn then, so that it binds to definitions that nobody can change.
	eager bool

	readings map[*Database]*reading
	// undo is the transaction before the statement, or nil if the statement began it.
	undo *state
	// err, once set, fails all that the statement does. The engine gives some calls no way to return one.
	err error

	// The engine does not close all that it opens when it fails, so End does.
	snapshots []*overlay.Snapshot
	scans     map[*scan]struct{}
	stages    []*stage
}

// reading is a database as a statement reads it: without that statement's own changes to rows.
type reading struct {
	state
	revision uint64
	// bound and read say that its definitions, or its rows, have been relied on.
	bound, read bool
}

type statementKey struct{}

// Intent is what a statement may do.
type Intent struct{ Writes, Truncates bool }

// Start begins a statement of go-mysql-server's. text is what the user wrote. tree is nil if the statement is only to be described.
func (s *Session) Start(ctx context.Context, text string, tree sqlparser.Statement) (context.Context, *Statement) {
	definition, defines := tree.(*sqlparser.DDL)
	return s.StartWith(ctx, text, Intent{writes(tree), defines && definition.Action == sqlparser.TruncateStr})
}

// StartWith begins any statement.
func (s *Session) StartWith(ctx context.Context, text string, intent Intent) (context.Context, *Statement) {
	statement := &Statement{
		session: s, ddl: ddl{text: text}, intent: intent, eager: intent.Writes,
		readings: map[*Database]*reading{}, scans: map[*scan]struct{}{},
	}
	if s.statements == nil {
		s.statements = map[*Statement]struct{}{}
	}
	s.statements[statement] = struct{}{}
	return context.WithValue(ctx, statementKey{}, statement), statement
}

func writes(tree sqlparser.Statement) bool {
	switch tree := tree.(type) {
	case *sqlparser.Insert, *sqlparser.Update, *sqlparser.Delete, *sqlparser.DDL, *sqlparser.AlterTable:
		return true
	case *sqlparser.Select:
		return tree.Lock != nil && tree.Lock.Type == sqlparser.ForUpdateStr
	}
	return false
}

func statementOf(ctx context.Context) (*Statement, error) {
	if s, ok := ctx.Value(statementKey{}).(*Statement); ok {
		return s, nil
	}
	return nil, change.Internal.Errorf("an embedded database was used outside a statement")
}

// End finishes the statement, given its error, and returns that or the commit's.
func (s *Statement) End(err error) error {
	session := s.session
	if _, open := session.statements[s]; !open {
		return cmp.Or(err, s.undone())
	}
	delete(session.statements, s)
	for open := range s.scans {
		open.close()
	}
	for _, stage := range s.stages {
		stage.close()
	}
	for _, snapshot := range s.snapshots {
		snapshot.Release()
	}
	err = cmp.Or(s.err, err)
	if session.writing == s {
		session.writing = nil
		switch {
		case err != nil && s.undo != nil:
			session.tx.state = *s.undo
		case err != nil:
			session.dropWrites()
		case !session.open:
			err = session.Commit()
		}
	}
	s.err, s.readings = cmp.Or(err, error(errFinished)), nil
	return err
}

// errFinished marks a statement that ended well.
var errFinished = change.Internal.Errorf("a plan was used after its statement ended")

// undone returns the error with which the statement ended.
func (s *Statement) undone() error {
	if errors.Is(s.err, errFinished) {
		return nil
	}
	return s.err
}

// reading returns what the statement sees of a database.
func (s *Statement) reading(d *Database) (*reading, error) {
	if r := s.readings[d]; r != nil || s.err != nil {
		return r, s.err
	}
	session := s.session
	r := session.kept[d]
	switch tx := session.tx; {
	case tx != nil && tx.db == d:
		return s.catchUp(tx), nil
	case r != nil:
		r.Base.Hold()
	default:
		h, snapshot, err := d.freeze()
		if err != nil {
			return nil, err
		}
		r = &reading{state: state{View: overlay.View{Base: snapshot}, defs: h.defs}, revision: h.revision}
		if session.kept != nil {
			session.kept[d] = r
			snapshot.Hold()
		}
	}
	s.readings[d], s.snapshots = r, append(s.snapshots, r.Base)
	return r, nil
}

// catchUp has the statement see the transaction as it is now.
func (s *Statement) catchUp(tx *txn) *reading {
	r := &reading{state: tx.frozen(), revision: tx.from.revision}
	s.readings[tx.db], s.snapshots = r, append(s.snapshots, r.Base.Hold())
	return r
}

// writer returns the transaction in which the statement writes to a database, waiting for the turn if need be.
func (s *Statement) writer(ctx context.Context, d *Database) (*txn, error) {
	session := s.session
	if s.err == nil && (session.writing != s || session.tx.db != d) {
		s.err = s.join(ctx, d)
	}
	return session.tx, s.err
}

func (s *Statement) join(ctx context.Context, d *Database) error {
	session := s.session
	if session.writing != nil && session.writing != s {
		return change.InUse.Errorf("an earlier statement is still writing").Hintf("Read all of its rows, or close it, first.")
	}
	if tx := session.tx; tx != nil && tx.db != d {
		if !tx.empty() {
			return change.NotSupported.Errorf("a transaction can write to only one database").Hintf("Commit before writing to another.")
		}
		session.writing, s.undo = nil, nil
		session.dropWrites()
	}
	if tx := session.tx; tx != nil {
		undo := tx.frozen()
		session.writing, s.undo, s.ddl.start = s, &undo, len(tx.records)
		return nil
	}
	tx, err := d.begin(ctx, cmp.Or(session.LockTimeout, defaultLockTimeout))
	if err != nil {
		return err
	}
	if r := cmp.Or(s.readings[d], session.kept[d]); r != nil && r.revision != tx.from.revision {
		if r.read || r.bound && r.defs != tx.defs {
			tx.end()
			return writeConflict.Errorf("another transaction changed the database after this one began to read it").
				Hintf("Roll back, and run the transaction again.")
		}
		if session.kept[d] == r {
			r.Base.Release()
			delete(session.kept, d)
		}
	}
	session.tx, session.writing, s.ddl.start = tx, s, 0
	s.catchUp(tx)
	return nil
}

// define runs one step of DDL, which the statement's later steps see.
func (s *Statement) define(ctx context.Context, d *Database, step func(*txn) error) error {
	tx, err := s.writer(ctx, d)
	if err == nil {
		err = step(tx)
	}
	if err == nil {
		s.catchUp(tx)
	}
	return err
}
