package replicate

import (
	"context"
	"errors"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/mapping"
)

// A batch takes whatever the log has, up to so many loads of these bounds. So it is one transaction
// while we keep up, and grows by itself when we do not.
const (
	maxLoadChanges = 20_000
	maxLoadBytes   = 8 << 20
	maxBatchLoads  = 4
)

// method is how changes are sent. When the target refuses one, the next is tried.
type method int

const (
	folded method = iota
	// keyedInOrder still folds the tables without a key, where each single change costs a scan.
	keyedInOrder
	// inOrder is the reference.
	inOrder
)

// sender gathers changes for a writer's open transaction.
type sender struct {
	to     datastore.Writer
	from   datastore.Source
	method method
	fold   fold
	// changes and origins are for applying in order: origins has each change's transaction.
	changes []change.Change
	origins []change.LSN
	// held has the changes that wait to hear what the target holds, in runs of one plan. A table's runs are in order.
	held []*heldRun
	last map[change.TableID]*heldRun
	// resolved hears of each conflict.
	resolved func(change.TableID, catalog.Conflict)
	// ahead brings the outcome of a load that is on its way.
	ahead chan error
	// size and count are of what has not been sent yet.
	size, count int
}

// outgoing is a change for the target, and where it came from.
type outgoing struct {
	change.Change
	// source is the after image that it was made from, in the transaction txn.
	source change.Row
	txn    change.Txn
}

func (s *sender) add(plan *mapping.Plan, c outgoing) {
	const perValue = 32 // what a value costs in memory, even when it is NULL
	s.count++
	s.size += c.Old.Size() + c.New.Size() + perValue*(len(c.Old)+len(c.New))
	if plan.Adapts() {
		s.hold(plan, c)
	} else {
		s.queue(c.Change, c.txn.LSN)
	}
}

func (s *sender) full() bool { return s.count >= maxLoadChanges || s.size >= maxLoadBytes }

// queue adds a change that must find the target as it expects.
func (s *sender) queue(c change.Change, origin change.LSN) {
	if s.method == inOrder || s.method == keyedInOrder && len(c.Table.Identity) > 0 {
		s.changes, s.origins = append(s.changes, c), append(s.origins, origin)
	} else {
		s.fold.add(c)
	}
}

// foldedOnly reports whether what was added can be sent with no more use of its plans.
func (s *sender) foldedOnly() bool { return s.method == folded && len(s.held) == 0 }

// small reports whether what was added is so little that a round trip would take longer than its rows.
func (s *sender) small() bool { return s.foldedOnly() && s.ahead == nil && s.count <= 100 }

// lastLoad is a writer whose commit takes some rows with it.
type lastLoad struct {
	datastore.Finisher
	nets []datastore.Net
}

func (l lastLoad) Commit(ctx context.Context, next datastore.Bookmark) error {
	return l.Finish(ctx, l.nets, next)
}

// sendAhead has the target write a folded load while the caller reads and maps the next. await must follow.
func (s *sender) sendAhead(ctx context.Context) error {
	nets := s.fold.take()
	if err := s.await(); err != nil {
		return err
	}
	outcome := make(chan error, 1)
	s.size, s.count, s.ahead = 0, 0, outcome
	go func() { outcome <- s.to.ApplyNet(ctx, nets) }()
	return nil
}

func (s *sender) await() (err error) {
	if s.ahead != nil {
		err, s.ahead = <-s.ahead, nil
	}
	return err
}

// send writes all that was added.
func (s *sender) send(ctx context.Context) error {
	if err := s.await(); err != nil {
		return err
	}
	runs := s.held
	s.size, s.count, s.held, s.last = 0, 0, nil, nil
	for _, run := range runs {
		if err := (&adapter{sender: s, plan: run.plan}).adapt(ctx, run.changes); err != nil {
			return err
		}
	}
	return s.flush(ctx)
}

// flush writes what was queued.
func (s *sender) flush(ctx context.Context) error {
	if nets := s.fold.take(); len(nets) > 0 {
		if err := s.to.ApplyNet(ctx, nets); err != nil {
			return err
		}
	}
	if len(s.changes) == 0 {
		return nil
	}
	err := s.to.Apply(ctx, s.changes)
	if rejected, ok := errors.AsType[*datastore.RowError](err); ok {
		return fault{rejected.Err, s.origins[rejected.Index]}
	}
	s.changes, s.origins = s.changes[:0], s.origins[:0]
	return err
}
