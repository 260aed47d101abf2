package replicate

import (
	"cmp"
	"context"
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
	writer  datastore.Committer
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
	// catchingUp is set during a batch in which only the tables that are behind take part.
	catchingUp bool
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
	if m.writer, err = m.connect(ctx); err != nil {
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
