package replicate

import (
	"context"
	"errors"
	"slices"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/datastore"
)

// errand asks the mirror for an Aligned.
type errand struct {
	ctx     context.Context
	wanted  []catalog.Mapping
	waiting datastore.Notify
	// aligned and err are set before done is closed. If both are nil, the mirror has to be asked again.
	aligned *Aligned
	err     error
	done    chan struct{}
}

// errAligned is the fault of the first transaction that a snapshot lacks.
var errAligned = errors.New("the target has reached the snapshot")

// Align waits until every table is level. It then takes a snapshot of the source, has the mirror bring the target
// exactly there, and freezes that for some mappings. The mirror goes on at once.
func (r *Runner) Align(ctx context.Context, wanted []catalog.Mapping, waiting datastore.Notify) (*Aligned, error) {
	for {
		if err := r.Narrate(-1, waiting, func() error { return r.Wait(ctx) }); err != nil {
			return nil, err
		}
		e := &errand{ctx: ctx, wanted: wanted, waiting: waiting, done: make(chan struct{})}
		select {
		case r.errands <- e:
		case <-r.done:
			return nil, ErrStopped
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		if <-e.done; e.aligned != nil || e.err != nil {
			return e.aligned, e.err
		}
	}
}

// align does an errand. It returns only what is a failure of the mirror's own.
func (m *mirror) align(ctx context.Context, e *errand) error {
	defer close(e.done)
	// The snapshot can wait long for the source's transactions, which must not keep the subscription from ending.
	errandCtx, cancel := context.WithCancel(e.ctx)
	defer cancel()
	go func() {
		select {
		case <-m.finishing:
		case <-ctx.Done():
		case <-errandCtx.Done():
		}
		cancel()
	}()
	a := &Aligned{Config: m.Config}
	defer func() {
		if e.aligned != nil {
			return
		}
		if a.Close(); errandCtx.Err() != nil {
			e.err = e.ctx.Err()
		}
	}()
	if a.snapshot, e.err = m.Source.Snapshot(errandCtx, e.waiting); e.err != nil {
		return nil
	}
	if reached, err := m.advanceTo(ctx, errandCtx, e, a.snapshot.Offset()); !reached {
		return err
	}
	var level []catalog.Mapping
	for _, t := range m.tables {
		if slices.ContainsFunc(e.wanted, func(w catalog.Mapping) bool { return w.ID == t.ID }) {
			level = append(level, t.Mapping)
		}
	}
	if e.err = a.freezeTarget(errandCtx, level); e.err == nil && errandCtx.Err() == nil {
		e.aligned = a
	}
	return nil
}

// advanceTo applies the transactions before an offset, and no other.
func (m *mirror) advanceTo(ctx, errandCtx context.Context, e *errand, offset change.Offset) (reached bool, _ error) {
	var through change.LSN
	if through, e.err = m.Capture.Mark(errandCtx); e.err != nil {
		return false, nil
	}
	m.limit = offset
	defer func() { m.limit = 0 }()
	for m.bookmark.LSN.Before(through) {
		if m.loaded != m.revision() || m.end.reached || errandCtx.Err() != nil {
			return false, nil
		}
		if err := m.advance(ctx, through); err != nil {
			return errors.Is(err, errAligned), err
		}
	}
	return true, nil
}
