package replicate

import (
	"cmp"
	"context"
	"maps"
	"sync"
	"time"

	"millrace/catalog"
	"millrace/engine/capture"
	"millrace/engine/change"
	"millrace/engine/changelog"
	"millrace/engine/datastore"
)

const (
	// idleCommit is how often the bookmark is moved past transactions that are not ours, to let the log go.
	idleCommit = time.Second
	// idleProbe is how often an idle mirror looks whether the target still has its bookmark.
	idleProbe = 5 * time.Second
)

// mirror is one connection to the target, from taking over the bookmark until something ends it.
type mirror struct {
	*Runner
	started time.Time
	writer  datastore.Writer
	reader  *changelog.Reader

	// bookmark is where the tables stand. It is unsaved while ahead of the stored one by others' transactions.
	bookmark datastore.Bookmark
	unsaved  bool
	touched  time.Time

	// tables holds the mappings that are mirrored, pending those that are yet to be copied, and
	// finished those that need nothing after their copy.
	tables            map[change.TableID]*table
	pending, finished []catalog.Mapping
	family            family
	loaded            int
	refresh           *refresh
	end               schedule
	// limit, while set, is the offset from which no transaction is applied.
	limit change.Offset

	holding sync.Mutex
	// held is what the stored bookmark needs of the log, and heldForCopy what a refresh will.
	held, heldForCopy change.LSN
}

// run returns nil only when it was asked to finish, or has done the refresh that was all its work.
func (m *mirror) run(ctx context.Context) (err error) {
	if ready, err := m.awaitLog(ctx); !ready {
		return err
	}
	if m.writer, err = m.Target.OpenWriter(ctx, m.Subscription); err != nil {
		return err
	}
	defer m.writer.Close()
	defer m.stopRefresh()
	m.end.stop = func() {}
	defer func() { m.end.stop() }()
	if err := m.resume(ctx); err != nil {
		return err
	}
	m.started = time.Now()
	m.update(func(p *progress) { p.connected, p.trouble = true, nil })
	m.load()
	m.wake() // for a request that an earlier connection took and did not meet

	for finishing := m.finishing; ; {
		if m.loaded != m.revision() {
			m.load()
		}
		m.reschedule(ctx)
		if finishing == nil && (m.refresh == nil || m.refresh.underWay.Load() == nil) {
			return m.commit(ctx, m.writer, m.bookmark)
		}
		if m.refresh == nil && len(m.pending) > 0 {
			m.startRefresh(ctx)
		}
		// Capture's status is read first, so that a failure is acted on only after all that came before it.
		source, sourceChanged := m.Capture.Watch()
		head, advanced := m.Log.Watch()
		if head.LSN.Epoch != m.bookmark.LSN.Epoch {
			return errAgain
		}
		level, err := m.settle(head)
		switch {
		case err != nil:
			return err
		case m.RefreshOnly && m.refresh == nil:
			return nil
		case level && m.due():
			return cmp.Or(m.commit(ctx, m.writer, m.bookmark), errEnded)
		}

		var work <-chan struct{}
		switch {
		case oldest(m.bookmark).Before(head.LSN) && !m.RefreshOnly:
			work = always
		case source.State == capture.Failed:
			return m.overcome(source.Err, head.LSN.Epoch)
		}
		errands := m.errands
		if !level || m.refresh != nil {
			errands = nil
		}
		patience := idleProbe
		if m.unsaved {
			patience = idleCommit
		}
		select {
		case <-work:
			err = m.advance(ctx, head.LSN)
		case <-time.After(time.Until(m.touched.Add(patience))):
			err = m.touch(ctx)
		case <-m.woken:
			err = m.touch(ctx)
		case e := <-errands:
			err = m.align(ctx, e)
		case c := <-m.refresh.copies():
			err = m.adopt(ctx, c)
		case <-m.refresh.ended():
			err = m.endRefresh(head.LSN.Epoch)
		case m.end.lsn = <-m.end.marked:
		case <-finishing:
			finishing = nil
		case <-ctx.Done():
			return ctx.Err()
		case <-advanced:
		case <-sourceChanged:
		}
		if err != nil {
			return err
		}
	}
}

var always = func() chan struct{} {
	c := make(chan struct{})
	close(c)
	return c
}()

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

// commit commits a writer's rows with the next bookmark, and lets go of the log behind it.
func (m *mirror) commit(ctx context.Context, w datastore.Writer, next datastore.Bookmark) error {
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
