package replicate

import (
	"cmp"
	"context"
	"slices"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/changelog"
	"millrace/engine/datastore"
	"millrace/engine/mapping"
)

// batch is one transaction on the target, made of whole transactions of the source.
type batch struct {
	*mirror
	sender
	recording
	counts map[*table]*catalog.Counts
	// defined has the place of each table's last definition.
	defined map[*table]catalog.Place
	mapped  []change.Change
	actions actions
	// conflicts has those that are not recorded yet, and recorded is set once any is.
	conflicts []catalog.Conflict
	recorded  bool
	// committing is set once only the target's bookmark can tell whether the batch took effect.
	committing bool
	// txn is the transaction read last, and whole the last that was read to its end.
	txn, whole change.Txn
}

// run fills a batch for a datastore.Writer, and commits it.
func (b *batch) run(ctx context.Context, through change.LSN) error {
	for loads := 0; b.whole.LSN != b.txn.LSN || loads < maxBatchLoads; {
		more, err := b.read(ctx, through)
		if err != nil {
			return err
		} else if !more {
			break
		}
		switch {
		case b.full() && b.foldedOnly():
			loads, err = loads+1, b.sendAhead(ctx)
		case b.full():
			loads, err = maxBatchLoads, b.sendAll(ctx)
		}
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
	}
	if err := b.resolve(ctx); err != nil {
		return err
	}
	w := b.writer
	if finisher, ok := w.(datastore.Finisher); ok && b.small() && !b.recorded {
		w = lastLoad{finisher, b.fold.take()}
	} else if err := b.sendAll(ctx); err != nil {
		return err
	}
	return b.finish(ctx, w, past(b.bookmark, b.txn))
}

// read takes in a segment of the log, unless there is no more up to through.
func (b *batch) read(ctx context.Context, through change.LSN) (more bool, _ error) {
	if b.reader == nil {
		b.reader = b.Log.Read(oldest(b.bookmark), b.wants)
	}
	pieces, err := b.reader.Next(through)
	for _, piece := range pieces {
		if b.txn = piece.Txn; piece.Last {
			b.whole = piece.Txn
		}
		if err := b.take(ctx, piece); err != nil {
			return false, err
		}
	}
	return len(pieces) > 0, err
}

// wants reports whether a table's changes are needed next, by itself or by those that its actions lead to.
func (m *mirror) wants(id change.TableID) bool {
	own := func(id change.TableID) bool {
		t := m.tables[id]
		return t != nil && (m.bookmark.Copies[t.Copy].Behind != change.LSN{} || !m.catchingUp)
	}
	return own(id) || slices.ContainsFunc(m.family.below[id], func(l mapping.Link) bool { return own(l.Child.Source.ID) })
}

// reaches reports whether the batch takes a table past a transaction.
func (b *batch) reaches(seam datastore.Copy, lsn change.LSN) bool {
	return seam.Behind.Before(lsn) && (!b.catchingUp || seam.Behind != change.LSN{})
}

// take goes through a part of one transaction.
func (b *batch) take(ctx context.Context, piece changelog.Piece) error {
	if b.bookmark.LSN.Before(piece.LSN) && piece.Offset < b.bookmark.Offset {
		return fault{errRenumbered, piece.LSN}
	}
	if b.limit != 0 && piece.Offset >= b.limit {
		return fault{errAligned, piece.LSN}
	}
	if b.beyondEnd(piece.Txn) {
		return fault{pastTheEnd{piece.Txn}, piece.LSN}
	}
	b.count++ // so that a long run of others' transactions ends a batch too
	for _, c := range piece.Changes {
		if len(b.actions.waiting) > 0 && !b.mayPass(c, piece.Txn) {
			if err := b.resolve(ctx); err != nil {
				return err
			}
		}
		if err := b.takeChange(c, piece.Txn); err != nil {
			return fault{err, piece.LSN}
		}
	}
	return nil
}

// takeChange passes over a change that its table does not need, or has from its copy.
func (b *batch) takeChange(c change.Change, txn change.Txn) error {
	if c.Op == change.Action {
		if err := b.checkLinks(c.Table.ID, txn); err != nil {
			return err
		}
	}
	t := b.tables[c.Table.ID]
	if t == nil {
		return nil
	}
	seam := b.bookmark.Copies[t.Copy]
	if !b.reaches(seam, txn.LSN) {
		return nil
	}
	if c.Op == change.Define {
		b.defined[t] = catalog.Place{LSN: txn.LSN, Nth: b.place(t, txn.LSN).Nth + 1}
		if lapse := c.Table.Lapse; lapse != nil && lapse.Seen > seam.Offset && t.Since.Before(b.defined[t]) {
			return &redefinition{t.ID, c.Table, b.defined[t], lapse}
		}
	}
	if txn.Offset < seam.Offset {
		return nil // it is in the copy
	}
	if t.definition != c.Table {
		if err := b.compile(t, c.Table, b.place(t, txn.LSN)); err != nil {
			return err
		}
	}
	switch c.Op {
	case change.Define:
	case change.Action:
		b.act(t, c, txn)
	default:
		if b.recorder == nil || !b.recordedBefore(t, seam, txn.LSN) {
			return b.carry(t, c, txn)
		}
	}
	return nil
}

func (b *batch) place(t *table, lsn change.LSN) catalog.Place {
	if place := b.defined[t]; place.LSN == lsn {
		return place
	}
	return catalog.Place{LSN: lsn}
}

// carry maps a change, and adds what the target is to get for it.
func (b *batch) carry(t *table, c change.Change, txn change.Txn) (err error) {
	// What is sent keeps its whole block of the log in memory, with the columns and rows that are left out.
	defer func(least int) { b.size = max(b.size, least) }(b.size + c.Old.Size() + c.New.Size())
	b.mapped, err = t.plan.Append(b.mapped[:0], c, txn)
	if len(b.mapped) == 0 && err == nil {
		return nil // the filter leaves it out
	}
	counts := b.countsOf(t)
	if counts.Nulled += t.plan.TakeNulled(); err != nil {
		return err
	}
	for _, mapped := range b.mapped {
		if b.recorder != nil {
			b.addRecord(t, mapped, txn)
		} else {
			b.add(t.plan, outgoing{mapped, c.New, txn})
		}
	}
	switch c.Op {
	case change.Insert:
		counts.Inserts++
	case change.Update:
		counts.Updates++
	case change.Delete:
		counts.Deletes++
	}
	return nil
}

func (b *batch) countsOf(t *table) *catalog.Counts {
	counts := b.counts[t]
	if counts == nil {
		counts = new(catalog.Counts)
		b.counts[t] = counts
	}
	return counts
}

// finish commits the batch. One that wrote nothing moves the bookmark only in memory.
func (b *batch) finish(ctx context.Context, w datastore.Committer, next datastore.Bookmark) error {
	if len(b.counts) == 0 {
		b.bookmark, b.unsaved = next, true
		return nil
	}
	b.committing = true
	if err := b.commit(ctx, w, next); err != nil {
		return err
	}
	b.update(func(p *progress) {
		for t, more := range b.counts {
			p.count(t.ID, func(c *catalog.Counts) { c.Add(*more) })
		}
	})
	clear(b.counts)
	return nil
}
