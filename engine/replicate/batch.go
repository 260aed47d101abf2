package replicate

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/changelog"
	"millrace/engine/datastore"
	"millrace/engine/mapping"
)

// A batch takes whatever the log has, up to these bounds. So it is one transaction while we
// keep up, and grows by itself when we do not.
const (
	maxBatchChanges = 20_000
	maxBatchBytes   = 4 << 20
)

// method is how a batch is applied. When the target refuses one, the next is tried.
type method int

const (
	folded method = iota
	// keyedInOrder still folds the tables without a key, where each single change costs a scan.
	keyedInOrder
	// inOrder is the reference.
	inOrder
)

// batch is one transaction on the target, made of whole transactions of the source.
type batch struct {
	*mirror
	method method
	fold   fold
	// changes and origins are for applying in order: origins has each change's transaction.
	changes []change.Change
	origins []change.LSN
	// size and count are of what has not been sent yet.
	size, count int
	counts      map[*table]*catalog.Counts
	// last is the transaction read last.
	last change.Txn
}

// fault is an error that belongs to one source transaction. Those before it can be applied.
type fault struct {
	error
	lsn change.LSN
}

func (f fault) Unwrap() error { return f.error }

// advance applies a batch of the transactions up to through.
func (m *mirror) advance(ctx context.Context, through change.LSN) error {
	if oldest(m.bookmark) != m.bookmark.LSN {
		through = m.bookmark.LSN // tables that are behind catch up alone
	}
	err := m.apply(ctx, through, folded)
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
	b := &batch{mirror: m, method: how, counts: map[*table]*catalog.Counts{}}
	err := b.run(ctx, through)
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
		return m.apply(ctx, b.last.LSN, how+1)
	}
	for before := f.lsn.Previous(); oldest(m.bookmark).Before(before); {
		if err := m.apply(ctx, before, how); err != nil {
			return err
		}
	}
	return f.error
}

func (b *batch) run(ctx context.Context, through change.LSN) error {
	if b.reader == nil {
		b.reader = b.Log.Read(oldest(b.bookmark), b.wants)
	}
	for whole, full := true, false; !whole || !full; {
		pieces, err := b.reader.Next(through)
		if err != nil {
			return err
		}
		if len(pieces) == 0 {
			break
		}
		for _, piece := range pieces {
			b.last, whole = piece.Txn, piece.Last
			if err := b.take(piece); err != nil {
				return fault{err, piece.LSN}
			}
		}
		if b.count >= maxBatchChanges || b.size >= maxBatchBytes {
			if err := b.send(ctx); err != nil {
				return err
			}
			full = true
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	if err := b.send(ctx); err != nil {
		return err
	}
	return b.finish(ctx)
}

// wants reports whether a table's changes are needed next.
func (m *mirror) wants(id change.TableID) bool {
	t := m.tables[id]
	return t != nil && (m.bookmark.Copies[t.Copy].Behind != change.LSN{} || oldest(m.bookmark) == m.bookmark.LSN)
}

func (b *batch) take(piece changelog.Piece) error {
	if b.bookmark.LSN.Before(piece.LSN) && piece.Offset < b.bookmark.Offset {
		return errRenumbered
	}
	b.count++ // so that a long run of others' transactions ends a batch too
	for _, c := range piece.Changes {
		t := b.tables[c.Table.ID]
		if t == nil {
			continue // flagged for refresh a moment ago
		}
		seam := b.bookmark.Copies[t.Copy]
		if !seam.Behind.Before(piece.LSN) {
			continue
		}
		inCopy := piece.Offset < seam.Offset
		if !inCopy {
			if err := t.compile(c.Table); err != nil {
				return err
			}
		}
		switch lapse := c.Table.Lapse; {
		case c.Op == change.Define && lapse != nil && lapse.Seen > seam.Offset:
			if err := b.lapsed(t, lapse); err != nil {
				return err
			}
		case c.Op != change.Define && !inCopy:
			mapped, err := t.plan.Change(c)
			if err != nil {
				return err
			}
			b.add(t, mapped, piece.LSN)
		}
	}
	return nil
}

func (t *table) compile(definition *change.Table) error {
	if t.definition != definition && !reflect.DeepEqual(t.definition, definition) {
		plan, err := mapping.Compile(t.Mapping, definition)
		if err != nil {
			return err
		}
		t.plan = plan
	}
	t.definition = definition
	return nil
}

// lapsed deals with a table whose target can no longer be kept equal from the log.
func (m *mirror) lapsed(t *table, lapse *change.Lapse) error {
	if lapse.Dropped {
		return mapping.Changed(t.Mapping, lapse.Cause)
	}
	if !lapse.Routine || m.Catalog.State().SubscriptionWithID(m.Subscription).OnDDL == catalog.Stop {
		return change.DefinitionChanged.Errorf("%s %s", t.Source.Name, lapse.Cause).Hintf(
			"Copy it again with sp_cdc_flag_for_refresh, or unmap it with sp_cdc_unmap_table. Then start the subscription.")
	}
	if err := m.Catalog.Update(func(s *catalog.State) error {
		s.Mappings.Edit(t.ID, (*catalog.Mapping).FlagForRefresh)
		return nil
	}); err != nil {
		return err
	}
	m.Report(catalog.Warning, t.Source.Name.String(), fmt.Sprintf("%s %s, so it is copied again", t.Source.Name, lapse.Cause))
	delete(m.tables, t.Source.ID)
	m.loaded = -1
	return nil
}

func (b *batch) add(t *table, c change.Change, origin change.LSN) {
	if b.method == inOrder || b.method == keyedInOrder && len(c.Table.Identity) > 0 {
		b.changes, b.origins = append(b.changes, c), append(b.origins, origin)
	} else {
		b.fold.add(c)
	}
	const perValue = 32 // what a value costs in memory, even when it is NULL
	b.count++
	b.size += c.Old.Size() + c.New.Size() + perValue*(len(c.Old)+len(c.New))

	counts := b.counts[t]
	if counts == nil {
		counts = new(catalog.Counts)
		b.counts[t] = counts
	}
	switch c.Op {
	case change.Insert:
		counts.Inserts++
	case change.Update:
		counts.Updates++
	case change.Delete:
		counts.Deletes++
	}
}

func (b *batch) send(ctx context.Context) error {
	b.size, b.count = 0, 0
	if nets := b.fold.take(); len(nets) > 0 {
		if err := b.writer.ApplyNet(ctx, nets); err != nil {
			return err
		}
	}
	if len(b.changes) == 0 {
		return nil
	}
	err := b.writer.Apply(ctx, b.changes)
	if rejected, ok := errors.AsType[*datastore.RowError](err); ok {
		return fault{rejected.Err, b.origins[rejected.Index]}
	}
	b.changes, b.origins = b.changes[:0], b.origins[:0]
	return err
}

func (b *batch) finish(ctx context.Context) error {
	next := past(b.bookmark, b.last)
	if len(b.counts) == 0 {
		b.bookmark, b.unsaved = next, true
		return nil
	}
	if err := b.commit(ctx, b.writer, next); err != nil {
		return err
	}
	b.update(func(p *progress) {
		for t, more := range b.counts {
			c := p.counts[t.ID]
			c.Inserts, c.Updates, c.Deletes = c.Inserts+more.Inserts, c.Updates+more.Updates, c.Deletes+more.Deletes
			p.counts[t.ID] = c
		}
	})
	return nil
}
