package capture

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/changelog"
)

const (
	// tickInterval is how long the maximum LSN stands still in an idle database. Cleanup measures age from its time.
	tickInterval = 5 * time.Minute
	// maxCycleCommits bounds the memory of one step of a cycle.
	maxCycleCommits = 50_000
)

// Scanner shows a database's changes in its change tables.
//
// The Reader stores changes as they come, so that the source never keeps its log for a job that is
// stopped or slow. A scan moves the point up to which change tables show them, and follows the DDL on the way.
type Scanner struct {
	database uuid.UUID
	catalog  *catalog.Catalog
	reader   *Reader
	log      *changelog.Log
	// untidy is called when a table has gone, or may no longer be published.
	untidy func()
	// turn is held for a cycle, and while instances are added, expired or removed.
	turn chan struct{}
	// ticked is when a tick was last asked for, in Unix seconds. One may be waiting behind a backlog.
	ticked atomic.Int64
	Sessions
	Cleanups Cleanups
}

// NewScanner returns the Scanner of the database that reader reads.
func NewScanner(database uuid.UUID, cat *catalog.Catalog, reader *Reader, untidy func()) *Scanner {
	return &Scanner{database: database, catalog: cat, reader: reader, log: reader.Log, untidy: untidy, turn: make(chan struct{}, 1)}
}

func (s *Scanner) instances() []catalog.Instance { return s.catalog.State().InstancesOf(s.database) }

func (s *Scanner) inTurn(ctx context.Context, work func() error) error {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
		return work()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Add starts an instance at the source's present, and stores it along with what also does.
func (s *Scanner) Add(ctx context.Context, instance catalog.Instance, also func(*catalog.State) error) error {
	return s.inTurn(ctx, func() error {
		first := len(s.instances()) == 0
		if first {
			// Nothing before this instance is needed, and nothing after it may be trimmed.
			if err := errors.Join(s.log.ForgetCommits(changelog.Latest), s.log.Show(s.log.Head().LSN, nil)); err != nil {
				return err
			}
		}
		kept := s.wanted()
		if _, ok := kept[instance.Table]; !ok {
			kept[instance.Table] = s.log.Head().LSN
		}
		if err := s.log.Keep(kept); err != nil {
			return err
		}
		start, err := s.reader.Tick(ctx)
		if err == nil && first {
			err = s.log.Show(start.Previous(), nil)
		}
		if err == nil {
			instance.Start, instance.Seen = start, start
			err = s.catalog.Update(func(state *catalog.State) error { state.Instances.Put(instance); return also(state) })
		}
		if err != nil {
			return errors.Join(err, s.log.Keep(s.wanted()))
		}
		// Unless others' changes are waiting for a scan, the maximum LSN reaches the new minimum at once.
		_, err = s.cycle(ctx, start, 0)
		return err
	})
}

// Scan shows what the source had committed at the call, in up to maxScans cycles of up to maxTrans transactions.
func (s *Scanner) Scan(ctx context.Context, maxTrans, maxScans int64) error {
	if len(s.instances()) == 0 {
		s.record(Session{Start: time.Now()}, nil)
		return nil
	}
	last, _, err := s.log.LastCommit()
	if err != nil {
		return err
	}
	mark := s.reader.Mark
	if time.Since(last.Time) >= tickInterval && time.Since(time.Unix(s.ticked.Load(), 0)) >= tickInterval {
		s.ticked.Store(time.Now().Unix())
		mark = s.reader.Tick
	}
	// What is in the log can be shown even if the source is out of reach.
	unmarked := s.reader.WhileConnected(ctx, func(string) {}, func(ctx context.Context) error { _, err := mark(ctx); return err })
	if err := s.round(ctx, maxTrans, maxScans); err != nil || unmarked == nil {
		return err
	}
	if change.Gap.Matches(unmarked) {
		unmarked = change.Explain(unmarked).Hintf(gapCure)
	}
	s.record(Session{Start: time.Now()}, unmarked)
	return unmarked
}

// CatchUp shows all that the log has.
func (s *Scanner) CatchUp(ctx context.Context) error {
	if len(s.instances()) == 0 {
		return nil
	}
	return s.round(ctx, math.MaxInt64, 1)
}

func (s *Scanner) round(ctx context.Context, maxTrans, maxScans int64) error {
	through := s.log.Head().LSN
	for range maxScans {
		var session Session
		err := s.inTurn(ctx, func() (err error) {
			session, err = s.cycle(ctx, through, maxTrans)
			return err
		})
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if s.record(session, err); err != nil || !s.log.Scanned().Before(through) {
			return err
		}
	}
	return nil
}

// cycle shows the transactions up to through, of which at most maxTrans may touch captured tables.
func (s *Scanner) cycle(ctx context.Context, through change.LSN, maxTrans int64) (Session, error) {
	session := Session{Start: time.Now(), From: s.log.Scanned()}
	for full := false; !full && len(s.instances()) > 0 && s.log.Scanned().Before(through); {
		step := step{Scanner: s, session: &session, limit: maxTrans, reached: s.log.Scanned(), trackers: newTrackers(s.instances())}
		var err error
		if full, err = step.read(ctx, through); err != nil {
			return session, err
		}
		if err := step.commit(); err != nil {
			return session, err
		}
	}
	session.To = s.log.Scanned()
	return session, nil
}

// step is as much of a cycle as is stored at once.
type step struct {
	*Scanner
	session  *Session
	limit    int64
	trackers trackers
	reached  change.LSN
	commits  []changelog.Commit
}

// read goes through the log, and reports whether it stopped at the limit.
func (s *step) read(ctx context.Context, through change.LSN) (full bool, err error) {
	if s.reached.Epoch != through.Epoch {
		through = change.LSN{Epoch: s.reached.Epoch, Counter: changelog.Latest.Counter}
	}
	reader := s.log.Read(s.reached, func(id change.TableID) bool { return id == changelog.Ticks || s.trackers[id] != nil })
	var tick, touched bool
	for len(s.commits) < maxCycleCommits || touched {
		pieces, err := reader.Next(through)
		if head := s.log.Head(); errors.Is(err, changelog.ErrOutOfReach) && s.reached.Epoch != head.LSN.Epoch {
			s.reached = head.Base
			s.trackers.gap(head.Base)
			s.commits = append(s.commits, changelog.Commit{LSN: head.Base, Time: time.Now()})
			return false, nil
		}
		if err = errors.Join(err, ctx.Err()); err != nil || len(pieces) == 0 {
			return false, err
		}
		for _, piece := range pieces {
			if s.session.Transactions >= s.limit && slices.ContainsFunc(piece.Changes, func(c change.Change) bool { return s.trackers.concerns(piece.Txn, c) }) {
				return true, nil
			}
			for _, c := range piece.Changes {
				tick = tick || c.Table.ID == changelog.Ticks
				touched = s.trackers.follow(piece.Txn, c, s.session) || touched
			}
			if !piece.Last {
				continue
			}
			if s.reached = piece.LSN; touched {
				s.session.commit(piece.Txn)
				s.commits = append(s.commits, changelog.Commit{LSN: piece.LSN, Time: piece.Time, ID: max(1, piece.ID)})
			} else if tick {
				s.commits = append(s.commits, changelog.Commit{LSN: piece.LSN, Time: piece.Time})
			}
			tick, touched = false, false
		}
	}
	return false, nil
}

// commit stores the instances first: a change is never shown before the definition that it needs.
func (s *step) commit() error {
	lapsed := false
	if err := s.catalog.Update(func(state *catalog.State) error {
		lapsed = s.trackers.save(state)
		return nil
	}); err != nil {
		return err
	}
	if err := s.log.Show(s.reached, s.commits); err != nil || !lapsed {
		return err
	}
	defer s.untidy()
	return s.log.Keep(s.wanted())
}
