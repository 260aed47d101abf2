package mysql

import (
	"context"
	"slices"
	"sync"
	"time"

	"millrace/engine/change"
)

// progress is how the stream and its datastore's other callers meet. A marker is never written to the server:
// it is the place where the log ended when it was asked for, and the stream reports it on getting there.
type progress struct {
	// wake tells a waiting stream of a new marker.
	wake chan struct{}

	mu      sync.Mutex
	markers []*marker
	// reached is the offset of the stream's last place.
	reached change.Offset
	running bool
	// hopeless is set if the last stream ended for a reason that trying again does not cure.
	hopeless bool
}

// marker has a token for the sink, or else a channel to close.
type marker struct {
	offset  change.Offset
	token   string
	reached chan struct{}
}

func (p *progress) with(work func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	work()
}

func (p *progress) add(m *marker) {
	p.with(func() { p.markers = append(p.markers, m) })
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

// advance notes the stream's offset, and takes the markers before an offset.
func (p *progress) advance(reached, before change.Offset) (due []*marker) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.reached = reached
	p.markers = slices.DeleteFunc(p.markers, func(m *marker) bool {
		if m.offset < before {
			due = append(due, m)
		}
		return m.offset < before
	})
	return due
}

// Mark implements datastore.Source.
func (d *Datastore) Mark(ctx context.Context, token string) (err error) {
	defer d.explain(&err, change.SourceNotReady)
	now, err := d.now(ctx)
	if err == nil {
		d.progress.add(&marker{offset: now.offset(), token: token})
	}
	return err
}

// catchUp reports whether the stream has got to the present. Unless patient, it waits only for a moment, and
// only if one is running. It never waits long for a stream to start.
func (d *Datastore) catchUp(ctx context.Context, patient bool) (level bool, _ error) {
	const step, moment, startUp = 50 * time.Millisecond, 500 * time.Millisecond, 6 * time.Second
	p := &d.progress
	var running, hopeless bool
	look := func() { p.with(func() { running, hopeless = p.running, p.hopeless }) }
	if look(); !running && (hopeless || !patient) {
		return false, nil
	}
	now, err := d.now(ctx)
	if err != nil {
		return false, err
	}
	m := &marker{offset: now.offset(), reached: make(chan struct{})}
	p.add(m)
	defer p.with(func() { p.markers = slices.DeleteFunc(p.markers, func(other *marker) bool { return other == m }) })
	for left := either(patient, startUp, moment); left > 0 && (running || !hopeless); look() {
		select {
		case <-m.reached:
			return true, nil
		case <-ctx.Done():
			return false, ctx.Err()
		case <-time.After(step):
			left -= either(patient && running, 0, step)
		}
	}
	return false, nil
}
