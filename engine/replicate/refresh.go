package replicate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/mapping"
)

// refresh copies some tables from one snapshot, beside the mirror.
type refresh struct {
	mirror   *mirror
	mappings []catalog.Mapping
	current  atomic.Pointer[catalog.Mapping]
	loaded   chan loadedCopy
	cancel   context.CancelFunc
	done     chan struct{}
	err      error
}

// loadedCopy is a table whose rows are in an open transaction, for the mirror to commit.
type loadedCopy struct {
	mapping catalog.Mapping
	rows    int64
	writer  datastore.Writer
	// Every transaction that is not in the snapshot comes after seam.Behind.
	seam      datastore.Copy
	committed chan struct{}
}

func (m *mirror) startRefresh(ctx context.Context) {
	// Only the mirror cancels a refresh, so never while it is using the refresh's writer.
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	r := &refresh{mirror: m, mappings: slices.Clone(m.pending), loaded: make(chan loadedCopy), cancel: cancel, done: make(chan struct{})}
	if i := slices.IndexFunc(r.mappings, func(p catalog.Mapping) bool { return p.ID == m.stale }); i > 0 {
		r.mappings[0], r.mappings[i] = r.mappings[i], r.mappings[0]
	}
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
		m.setActivity("")
	}
}

// endRefresh returns what a refresh that has ended means for the subscription.
func (m *mirror) endRefresh(epoch uint16) error {
	r := m.refresh
	m.stopRefresh()
	if errors.Is(r.err, datastore.ErrStaleSnapshot) {
		m.stale = r.current.Load().ID
		return nil
	}
	if r.err == nil || r.superseded() {
		return nil
	}
	return m.overcome(r.err, epoch)
}

// adopt commits a copy with the bookmark that records it.
func (m *mirror) adopt(ctx context.Context, c loadedCopy) error {
	if !c.seam.Behind.Before(m.bookmark.LSN) {
		c.seam.Behind = change.LSN{}
	}
	next := m.bookmark
	next.Copies = maps.Clone(next.Copies)
	next.Copies[c.mapping.Copy] = c.seam
	if err := m.commit(ctx, c.writer, next); err != nil {
		return err
	}
	close(c.committed)
	m.Report(catalog.Info, c.mapping.Source.Name.String(), fmt.Sprintf("copied %d rows to %s", c.rows, c.mapping.Target))
	m.load()
	return nil
}

// copies and ended can be waited on when there is no refresh, too.
func (r *refresh) copies() <-chan loadedCopy {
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

// superseded reports whether the table being copied has since been unmapped or flagged again.
func (r *refresh) superseded() bool {
	current := r.current.Load()
	return current != nil && !r.wanted(*current)
}

func (r *refresh) wanted(m catalog.Mapping) bool {
	return r.mirror.Catalog.State().MappingWithID(m.ID).Copy == m.Copy
}

func (r *refresh) run(ctx context.Context) error {
	m := r.mirror
	m.setActivity("preparing to copy")
	if err := r.publish(ctx); err != nil {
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
	writer, err := m.Target.OpenWriter(ctx, m.Subscription)
	if err != nil {
		return err
	}
	defer writer.Close()

	for _, next := range r.mappings {
		select {
		case <-m.finishing:
			return nil
		default:
		}
		if r.current.Store(&next); !r.wanted(next) {
			continue
		}
		m.setActivity("copying " + next.Source.Name.String())
		c := loadedCopy{mapping: next, writer: writer, seam: seam, committed: make(chan struct{})}
		if err := r.copy(ctx, snapshot, &c); err != nil {
			return err
		}
		select {
		case r.loaded <- c:
		case <-ctx.Done():
			return ctx.Err()
		}
		select {
		case <-c.committed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// publish makes sure that the tables are still what was mapped, and that their changes are logged.
func (r *refresh) publish(ctx context.Context) error {
	m := r.mirror
	var ids []change.TableID
	for _, p := range r.mappings {
		ids = append(ids, p.Source.ID)
	}
	tables, err := m.Source.Describe(ctx, ids)
	if err != nil {
		return err
	}
	for _, p := range r.mappings {
		if tables[p.Source.ID] == nil {
			return mapping.Changed(p, "was dropped")
		}
		if _, err := mapping.Compile(p, tables[p.Source.ID]); err != nil {
			return err
		}
	}
	err = m.Source.Publish(ctx, ids, func(text string) { m.Report(catalog.Info, "", text) })
	if change.InUse.Matches(err) {
		return change.Unreachable.Errorf("%s", change.Explain(err).Message)
	}
	return err
}

func (r *refresh) copy(ctx context.Context, snapshot datastore.Snapshot, c *loadedCopy) error {
	definition, rows, err := snapshot.Read(ctx, c.mapping.Source.ID)
	if err != nil {
		return err
	}
	plan, err := mapping.Compile(c.mapping, definition)
	if err != nil {
		return err
	}
	return c.writer.Load(ctx, plan.Target, func() (change.Row, error) {
		row, err := rows()
		if row == nil || c.rows%1024 == 0 {
			r.mirror.setCopied(c.mapping.ID, c.rows)
		}
		if row == nil {
			return nil, err
		}
		c.rows++
		return plan.Row(row)
	})
}
