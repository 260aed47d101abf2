package capture

import (
	"slices"
	"strings"
	"time"

	"millrace/engine/change"
	"millrace/engine/changelog"
	"millrace/engine/datastore"
)

const (
	// A commit older than behind is part of a backlog, where sharing a sync matters more than its own delay.
	behind        = 100 * time.Millisecond
	syncBehind    = 10 * time.Millisecond
	syncIdle      = time.Second
	roomCheckSize = 64 << 10
)

// sink writes one stream to the log.
type sink struct {
	*changelog.Writer
	reader  *Reader
	reached change.Offset
	flowing bool
	tokens  []string
	// unchecked counts the bytes since the last look at the limit.
	unchecked int
}

func (s *sink) Change(c change.Change) error {
	if err := s.checkRoom(); err != nil {
		return err
	}
	s.unchecked += c.Old.Size() + c.New.Size() + 8
	return s.Writer.Change(c)
}

// checkRoom ends the stream at the limit. The source sends an open transaction again.
func (s *sink) checkRoom() error {
	if s.unchecked < roomCheckSize {
		return nil
	}
	s.unchecked = 0
	return s.reader.Room()
}

func (s *sink) Marker(token string) { s.tokens = append(s.tokens, token) }

func (s *sink) Commit(end change.Position, age time.Duration) error {
	var within time.Duration
	if age > behind && len(s.tokens) == 0 {
		within = syncBehind
	}
	if slices.ContainsFunc(s.tokens, func(token string) bool { return strings.HasPrefix(token, datastore.TickPrefix) }) {
		if err := s.Tick(); err != nil {
			return err
		}
	}
	s.reach(end.Offset, age)
	if err := s.Writer.Commit(end, within); err != nil {
		return err
	}
	return s.checkRoom()
}

// Idle stores the position, so that the source can free the log of tables that we do not read.
func (s *sink) Idle(now change.Position) error {
	moved := now.Offset > s.reached
	if s.reach(now.Offset, 0); !moved {
		return nil
	}
	return s.Advance(now, syncIdle)
}

func (s *sink) Durable() change.Offset { return s.reader.Log.Head().Position.Offset }

func (s *sink) reach(offset change.Offset, age time.Duration) {
	r := s.reader
	if !s.flowing {
		s.flowing = true
		r.set(Status{State: Capturing})
	}
	s.reached = max(s.reached, offset)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.through = time.Now().Add(-age)
	for _, token := range s.tokens {
		if _, awaited := r.marks[token]; awaited {
			r.marks[token] = mark{offset, s.LSN()}
		}
	}
	s.tokens = s.tokens[:0]
}
