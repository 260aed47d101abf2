package replicate

import (
	"context"
	"maps"
	"time"

	"github.com/google/uuid"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/datastore"
)

// oldest returns the LSN after which some table still needs the log.
func oldest(b datastore.Bookmark) change.LSN {
	lsn := b.LSN
	for _, c := range b.Copies {
		if c.Behind != (change.LSN{}) && c.Behind.Before(lsn) {
			lsn = c.Behind
		}
	}
	return lsn
}

// past returns the bookmark for when every table has been brought up to txn.
func past(b datastore.Bookmark, txn change.Txn) datastore.Bookmark {
	if oldest(b) != b.LSN {
		b.Copies = maps.Clone(b.Copies)
		for id, c := range b.Copies {
			if c.Behind != (change.LSN{}) && c.Behind.Before(txn.LSN) {
				if c.Behind = txn.LSN; !c.Behind.Before(b.LSN) {
					c.Behind = change.LSN{}
				}
				b.Copies[id] = c
			}
		}
	}
	if b.LSN.Before(txn.LSN) {
		b.LSN, b.Offset = txn.LSN, txn.Offset+1
	}
	return b
}

// wantedCopies returns a bookmark's copies, less those of mappings that were removed, parked or flagged again.
func wantedCopies(b datastore.Bookmark, mappings []catalog.Mapping) map[uuid.UUID]datastore.Copy {
	wanted := map[uuid.UUID]datastore.Copy{}
	for _, mapping := range mappings {
		if c, ok := b.Copies[mapping.Copy]; ok {
			wanted[mapping.Copy] = c
		}
	}
	return wanted
}

// commit commits a writer's rows with the next bookmark, and lets go of the log behind it.
func (m *mirror) commit(ctx context.Context, w datastore.Committer, next datastore.Bookmark) error {
	next.Revision++
	if err := w.Commit(ctx, next); err != nil {
		return err
	}
	m.bookmark, m.unsaved, m.touched = next, false, time.Now()
	if err := m.hold(func() { m.held = oldest(next) }); err != nil {
		return err
	}
	_ = m.Log.TrimIfGrown() // the engine's regular trim reports a failure
	return nil
}

// touch makes sure that the target has the bookmark.
func (m *mirror) touch(ctx context.Context) error {
	var asked int
	m.update(func(p *progress) { asked = p.asked })
	if m.unsaved {
		if err := m.commit(ctx, m.writer, m.bookmark); err != nil {
			return err
		}
	} else if stored, err := m.writer.Bookmark(ctx); err != nil {
		return err
	} else if stored.Revision != m.bookmark.Revision {
		return errAgain
	}
	m.touched = time.Now()
	m.update(func(p *progress) { p.answered = asked })
	return nil
}

// hold keeps as much of the log as is needed after edit.
func (m *mirror) hold(edit func()) error {
	m.holding.Lock()
	defer m.holding.Unlock()
	edit()
	lsn := m.held
	if m.heldForCopy != (change.LSN{}) && m.heldForCopy.Before(lsn) {
		lsn = m.heldForCopy
	}
	if m.Log.Head().LSN.Epoch != lsn.Epoch {
		return errAgain
	}
	return m.Log.Hold(m.Subscription, lsn)
}
