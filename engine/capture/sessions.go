package capture

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"millrace/engine/change"
	"millrace/engine/throughput"
)

// maxSessions is how many scans are remembered.
const maxSessions = 32

// Session is one scan cycle, or a run of empty ones.
type Session struct {
	ID         int64
	Start, End time.Time
	// From and To are the last transaction shown before and after it.
	From, To                                       change.LSN
	Transactions, Commands, SchemaChanges, Records int64
	// First and Last are among its transactions on captured tables.
	First, Last change.Txn
	// Latency is the age of Last when it was shown.
	Latency       time.Duration
	Empty, Failed int64
	Err           *change.Error
}

func (s *Session) commit(txn change.Txn) {
	if s.Transactions++; s.Transactions == 1 {
		s.First = txn
	}
	s.Last = txn
}

// Sessions remembers a database's latest scans, until the server stops.
type Sessions struct {
	mu     sync.Mutex
	total  Session
	latest []Session
	// Shown counts the changes that the scans put in change tables.
	Shown throughput.Meter
}

// List returns the totals of all scans, and the latest ones.
func (s *Sessions) List() (total Session, latest []Session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.total, slices.Clone(s.latest)
}

func (s *Sessions) record(session Session, err error) {
	if errors.Is(err, context.Canceled) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	session.End = time.Now()
	s.Shown.Add(session.End, session.Commands, 0)
	switch {
	case err != nil:
		session.Err, session.Failed = change.Explain(err), 1
	case session.Transactions == 0:
		session.Empty = 1
	default:
		session.Latency = max(0, session.End.Sub(session.Last.Time))
		s.total.Last, s.total.Latency = session.Last, session.Latency
	}
	t := &s.total
	if t.Start.IsZero() {
		t.Start = session.Start
	}
	t.End, t.Empty, t.Failed = session.End, t.Empty+session.Empty, t.Failed+session.Failed
	t.Transactions, t.Commands = t.Transactions+session.Transactions, t.Commands+session.Commands
	t.SchemaChanges, t.Records = t.SchemaChanges+session.SchemaChanges, t.Records+session.Records

	session.ID = 1
	if n := len(s.latest); n > 0 {
		last := &s.latest[n-1]
		if last.Empty > 0 && session.Empty > 0 {
			last.End, last.To, last.Empty = session.End, session.To, last.Empty+1
			return
		}
		session.ID = last.ID + 1
	}
	s.latest = append(s.latest[max(0, len(s.latest)+1-maxSessions):], session)
}
