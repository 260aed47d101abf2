package replicate

import (
	"context"
	"errors"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/changelog"
	"millrace/engine/datastore"
)

// fault is an error that belongs to one source transaction. Those before it can be applied.
type fault struct {
	error
	lsn change.LSN
}

func (f fault) Unwrap() error { return f.error }

// advance applies a batch of the transactions up to through.
func (m *mirror) advance(ctx context.Context, through change.LSN) error {
	release, err := m.Pause(ctx)
	if err != nil {
		return err
	}
	defer release()
	if m.loaded != m.revision() {
		return nil
	}
	if oldest(m.bookmark) != m.bookmark.LSN {
		through = m.bookmark.LSN // tables that are behind catch up alone
	}
	err = m.apply(ctx, through, folded)
	if r, ok := errors.AsType[*redefinition](err); ok {
		err = m.redefine(ctx, r)
	} else if s, ok := errors.AsType[stranded](err); ok {
		err = m.recopy(s.Child, s.Error())
		m.load()
	} else if next, ok := errors.AsType[pastTheEnd](err); ok {
		m.bookmark.Offset, m.unsaved, m.end.reached, err = next.Offset, true, true, nil
	}
	if change.InUse.Matches(err) {
		// Whoever holds the lock may be waiting for a copy that only we can commit, so we step back and try again.
		m.reader = nil
		m.update(func(p *progress) { p.blocked = change.Explain(err).Message })
		return m.writer.Rollback(ctx)
	}
	m.update(func(p *progress) { p.blocked = "" })
	if errors.Is(err, changelog.ErrOutOfReach) {
		if m.Log.Head().LSN.Epoch != through.Epoch {
			return errAgain
		}
		return gap("the change log has lost transactions that the target needs")
	}
	return err
}

// apply tries a batch. If one transaction is at fault, those before it are applied, and its error is returned.
func (m *mirror) apply(ctx context.Context, through change.LSN, how method) error {
	m.catchingUp = oldest(m.bookmark) != m.bookmark.LSN
	b := &batch{mirror: m, counts: map[*table]*catalog.Counts{}, defined: map[*table]catalog.Place{}}
	run := b.run
	switch w := m.writer.(type) {
	case datastore.Writer:
		b.sender = sender{to: w, from: m.Source, method: how, resolved: b.noteConflict}
	case datastore.Recorder:
		b.recorder, run, how = w, b.record, inOrder
	}
	err := run(ctx, through)
	_ = b.await() // run failed first, and the writer must be idle to roll back
	if err != nil && b.recorded && !b.committing {
		if err := m.withdrawConflicts(); err != nil {
			return err
		}
	}
	f, atFault := errors.AsType[fault](err)
	refused := how != inOrder && (change.RowRejected.Matches(err) || change.TargetNotReady.Matches(err))
	if !atFault && !refused {
		return err
	}
	m.reader = nil
	if err := m.writer.Rollback(ctx); err != nil {
		return err
	}
	if !atFault {
		return m.apply(ctx, b.txn.LSN, how+1)
	}
	for before := f.lsn.Previous(); oldest(m.bookmark).Before(before); {
		if err := m.apply(ctx, before, how); err != nil {
			return err
		}
	}
	return f.error
}
