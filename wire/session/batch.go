package session

import (
	"context"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/wire/dialect"
)

// Batch is the statements of one message that have yet to run.
type Batch struct {
	session    *Session
	statements []dialect.Statement
}

// Parse begins a message, for a protocol that must take its statements one at a time.
func (s *Session) Parse(text string) (*Batch, error) {
	statements, err := dialect.Parse(text, s.Dialect())
	s.beginMessage(statements)
	if s.tenure.longMessage = len(statements) > 0 && len(text) > littleMessage; s.tenure.longMessage {
		s.watchMemory(true)
	}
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
	if b.Len() == 0 {
		b.session.tenure.longMessage = false
		b.session.settle()
	}
	return err
}

// running is a loop that has started. It follows its body, where BREAK and CONTINUE find it.
type running struct{ *dialect.While }

// next takes the next statement that does something, and follows the flow of control to it.
// If the message ends first it returns an empty IF, since the client is owed an answer.
func (b *Batch) next(ctx context.Context) (next dialect.Statement, err error) {
	for err == nil && b.Len() > 0 {
		next, b.statements = b.statements[0], b.statements[1:]
		switch action := next.Action.(type) {
		case *dialect.If:
			err = b.choose(ctx, next, action.Condition, action.Then, action.Else)
		case *dialect.While:
			next.Action = running{action}
			b.statements = slices.Insert(slices.Clip(b.statements), 0, next)
		case running:
			err = b.choose(ctx, next, action.Condition, append(slices.Clip(action.Body), next), nil)
		case dialect.Jump:
			b.jump(action, next.Batch)
		default:
			return next, nil
		}
	}
	next.Action = &dialect.If{}
	return next, err
}

// choose puts one of two branches ahead of the other statements. With no condition, that is the first.
func (b *Batch) choose(ctx context.Context, at dialect.Statement, condition *dialect.Query, then, otherwise []dialect.Statement) error {
	holds := oneValue(true)
	if condition != nil {
		at.Action = condition
		test := Portal{session: b.session, statement: at}
		if _, err := test.Fetch(ctx, 0, &holds); err != nil {
			return err
		}
		b.session.state.rowCount = 0
	}
	if !holds {
		then = otherwise
	}
	b.statements = slices.Concat(then, b.statements)
	return nil
}

func (b *Batch) jump(jump dialect.Jump, batch int) {
	if jump == dialect.Return {
		b.statements = slices.DeleteFunc(slices.Clone(b.statements), func(s dialect.Statement) bool { return s.Batch == batch })
		return
	}
	loop := slices.IndexFunc(b.statements, func(s dialect.Statement) bool { _, ok := s.Action.(running); return ok })
	if jump == dialect.Break {
		loop++
	}
	b.statements = b.statements[loop:]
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
