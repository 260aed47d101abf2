package session

import (
	"context"
	"sync/atomic"
	"time"

	"millrace/engine/change"
)

// tenure bounds how long a session holds what others may need. A write lock keeps a subscription from
// applying, and a snapshot keeps on disk what cleanup has freed. A procedure holds neither while it waits.
type tenure struct {
	drop func(*change.Error)
	// cancel ends the statement that is running, and is nil between statements.
	cancel       atomic.Pointer[context.CancelCauseFunc]
	age, silence alarm
	// longMessage is set until the last statement of such a message has run: its tokens take many times its size.
	longMessage bool
	// watched is set while the server's memory watch knows of the session.
	watched bool
}

// DropBy gives the session the means to end its connection, which may be used from any goroutine.
func (s *Session) DropBy(drop func(reason *change.Error)) { s.tenure.drop = drop }

// work covers one of the client's requests, until done is called.
func (s *Session) work(ctx context.Context) (_ context.Context, done func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	s.tenure.silence.stop()
	s.tenure.cancel.Store(&cancel)
	return ctx, func() {
		s.tenure.cancel.Store(nil)
		cancel(nil)
		s.settle()
	}
}

// occupy is called before a query takes anything.
func (s *Session) occupy() {
	limit := s.server.Limits.Transaction
	s.tenure.age.start(limit, func() {
		s.tenure.drop(change.TimedOut.Errorf("the connection had a query, a cursor or a transaction open for %v", limit).
			Hintf("Work in smaller steps, or start the server with a higher --max-transaction-time."))
	})
	s.watchMemory(true)
}

// settle sets the clocks by what the session is left holding.
func (s *Session) settle() {
	t := &s.tenure
	if t.cancel.Load() != nil {
		return // the request's end will
	}
	holds := s.tables.Holds() || len(s.portals) > 0
	if s.watchMemory(holds || t.longMessage || s.state.kept+s.state.warned > littleKept); !holds {
		t.age.stop()
		t.silence.stop()
		return
	}
	limit := s.server.Limits.Stall
	t.silence.start(limit, func() {
		t.drop(change.TimedOut.Errorf("the connection was idle for %v with a cursor or a transaction open", limit).
			Hintf("Commit or close it sooner, or start the server with a higher --max-stall-time."))
	})
}

func (s *Session) watchMemory(watched bool) {
	if s.tenure.watched != watched {
		s.tenure.watched = watched
		s.server.memory.set(&s.tenure, watched)
	}
}

// evict frees the session's memory: by cancelling its statement, or else by dropping it.
func (t *tenure) evict(reason *change.Error) {
	if cancel := t.cancel.Load(); cancel != nil {
		(*cancel)(reason)
	} else {
		t.drop(reason)
	}
}

// alarm calls a function unless it is stopped in time. Its zero value is stopped.
type alarm struct{ timer *time.Timer }

// start does nothing if the alarm is already set, or if there is no limit.
func (a *alarm) start(limit time.Duration, ring func()) {
	if a.timer == nil && limit > 0 {
		a.timer = time.AfterFunc(limit, ring)
	}
}

func (a *alarm) stop() {
	if a.timer != nil {
		a.timer.Stop()
		a.timer = nil
	}
}
