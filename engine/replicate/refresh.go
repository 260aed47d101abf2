package replicate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/dustin/go-humanize/english"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/datastore"
)

// refresh copies some tables from one snapshot, beside the mirror.
type refresh struct {
	mirror   *mirror
	mappings []catalog.Mapping
	underWay atomic.Pointer[[]*load]
	loaded   chan *load
	cancel   context.CancelFunc
	done     chan struct{}
	err      error
	// adopted is set once the mirror has committed one of its copies.
	adopted bool
}

func (m *mirror) startRefresh(ctx context.Context) {
	// Only the mirror cancels a refresh, so never while it is using the refresh's writer.
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	r := &refresh{mirror: m, mappings: slices.Clone(m.pending), loaded: make(chan *load), cancel: cancel, done: make(chan struct{})}
	m.refresh = r
	go func() {
		defer close(r.done)
		r.err = r.run(ctx)
	}()
}

func (m *mirror) stopRefresh() {
	if m.refresh != nil {
		m.refresh.cancel()
		<-m.refresh.done
		m.refresh, m.heldForCopy, m.unsaved = nil, change.LSN{}, true
		m.update(func(p *progress) { p.activity, p.copying = "", nil })
	}
}

// endRefresh returns what a refresh that has ended means for the subscription.
func (m *mirror) endRefresh(epoch uint16) error {
	r := m.refresh
	m.stopRefresh()
	switch {
	case r.err == nil || r.superseded() || errors.Is(r.err, datastore.ErrStaleSnapshot):
		return nil
	case change.InUse.Matches(r.err):
		return change.Unreachable.Errorf("%s", change.Explain(r.err).Message)
	}
	return m.overcome(r.err, epoch)
}

// adopt commits a copy with the bookmark that records it.
func (m *mirror) adopt(ctx context.Context, c *load) error {
	if !c.seam.Behind.Before(m.bookmark.LSN) {
		c.seam.Behind = change.LSN{}
	}
	next := m.bookmark
	next.Copies = maps.Clone(next.Copies)
	for _, mapping := range c.unit {
		if next.Copies[mapping.Copy] = c.seam; mapping.Method == catalog.CopyOnly {
			next.Copies[mapping.Copy] = datastore.Copy{} // it needs nothing of the log
		}
	}
	if err := m.commit(ctx, c.writer, next); err != nil {
		return err
	}
	close(c.committed)
	for i, mapping := range c.unit {
		if tally, ok := c.tallies[mapping.ID]; ok {
			m.Report(catalog.Info, mapping.Source.Name.String(), fmt.Sprintf("repaired %s of %s", english.Plural(int(tally.Wrong()), "row", ""), mapping.Target))
			m.update(func(p *progress) { p.mended[mapping.ID] = tally })
			continue
		}
		m.Report(catalog.Info, mapping.Source.Name.String(), fmt.Sprintf("copied %s to %s", english.Plural(int(c.counts[i].Copied), "row", ""), mapping.Target))
		m.noteCopied(mapping, c.counts[i])
	}
	if m.refresh.adopted {
		m.admit(c.unit)
	} else {
		m.refresh.adopted = true
		m.load() // prepare may have brought any of the mappings up to date
	}
	return nil
}

// copies and ended can be waited on when there is no refresh, too.
func (r *refresh) copies() <-chan *load {
	if r == nil {
		return nil
	}
	return r.loaded
}

func (r *refresh) ended() <-chan struct{} {
	if r == nil {
		return nil
	}
	return r.done
}

// superseded reports whether a table being copied has since been unmapped or flagged again.
func (r *refresh) superseded() bool {
	loads := r.underWay.Load()
	return loads != nil && slices.ContainsFunc(*loads, func(l *load) bool { return !closed(l.committed) && slices.ContainsFunc(l.unit, r.unwanted) })
}

func (r *refresh) unwanted(m catalog.Mapping) bool { return !r.wanted(m) }

func (r *refresh) wanted(m catalog.Mapping) bool {
	return r.mirror.Catalog.State().MappingWithID(m.ID).Copy == m.Copy
}

func (r *refresh) run(ctx context.Context) error {
	m := r.mirror
	m.setActivity("preparing to copy")
	units, err := r.prepare(ctx)
	if err != nil {
		return err
	}
	// Capture takes its notes on the tables here, so that it notices whatever happens to them after the snapshot.
	if _, err := m.Capture.Mark(ctx); err != nil {
		return err
	}
	var seam datastore.Copy
	if err := m.hold(func() { m.heldForCopy, seam.Behind = m.held, m.held }); err != nil {
		return err
	}
	snapshot, err := m.Source.Snapshot(ctx, m.setActivity)
	if err != nil {
		return err
	}
	defer snapshot.Close()
	seam.Offset = snapshot.Offset()
	// This takes the log past the snapshot even if the source is idle.
	if err := m.Source.Mark(ctx, ""); err != nil {
		return err
	}
	if err := r.checkCascades(ctx); err != nil {
		return err
	}
	return r.loadAll(ctx, snapshot, seam, units)
}
