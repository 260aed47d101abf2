package replicate

import (
	"cmp"
	"context"
	"slices"

	"github.com/google/uuid"

	"millrace/catalog"
	"millrace/engine/datastore"
)

// load is one unit's way from a snapshot into an open transaction, which the mirror commits.
type load struct {
	unit Unit
	// counts has an entry for each of its tables.
	counts []catalog.Counts
	// tallies has one for each table that was mended, and not copied.
	tallies map[uuid.UUID]Tally
	writer  datastore.Committer
	// Every transaction that is not in the snapshot comes after seam.Behind.
	seam datastore.Copy
	// read is closed if the next may begin early, committed if it does commit, and done in any case, with err set.
	read, committed, done chan struct{}
	err                   error
}

// loadAll reads the units in order, and has them committed in order. While the target builds one
// table's indexes, a second writer sends it the rows of the next.
//
// The next keeps its locks until the last has committed, a wait that the target cannot see. So it begins early only
// if the last has all the locks that it needs.
func (r *refresh) loadAll(ctx context.Context, snapshot datastore.Snapshot, seam datastore.Copy, units []Unit) (err error) {
	m := r.mirror
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	older, last := &load{committed: always, done: always}, &load{committed: always, done: always}
	defer func() {
		<-last.done
		for _, l := range []*load{older, last} {
			if l.writer != nil {
				l.writer.Close()
			}
		}
		err = cmp.Or(last.err, err)
	}()
	for _, unit := range units {
		if <-older.done; ctx.Err() != nil || closed(m.finishing) {
			return ctx.Err()
		}
		if last.writer != nil && closed(last.done) {
			older.writer, last.writer = last.writer, older.writer
		}
		l := &load{
			unit: unit, counts: make([]catalog.Counts, len(unit)), tallies: map[uuid.UUID]Tally{}, writer: older.writer, seam: seam,
			read: make(chan struct{}), committed: make(chan struct{}), done: make(chan struct{}),
		}
		if r.underWay.Store(&[]*load{last, l}); slices.ContainsFunc(unit, r.unwanted) {
			continue
		}
		if l.writer == nil {
			if l.writer, err = m.connect(ctx); err != nil {
				return err
			}
		}
		older, last = last, l
		go func(before *load) {
			defer close(l.done)
			err := r.fill(ctx, snapshot, l)
			<-before.done // it is committed, whatever becomes of this one
			if l.err = cmp.Or(before.err, err); l.err == nil {
				l.err = r.handOver(ctx, l)
			}
			if l.err != nil {
				cancel()
			}
		}(older)
		select {
		case <-l.read:
		case <-l.done:
		}
	}
	return nil
}

func (r *refresh) fill(ctx context.Context, snapshot datastore.Snapshot, l *load) (err error) {
	for i, mapping := range l.unit {
		ended := func() {
			if builder, ok := l.writer.(datastore.Builder); ok && builder.Building() && i == len(l.unit)-1 {
				close(l.read)
			}
		}
		if mapping.Mending {
			l.tallies[mapping.ID], err = r.mend(ctx, snapshot, l.writer.(datastore.Writer), mapping)
		} else {
			err = r.copy(ctx, snapshot, l.writer, mapping, &l.counts[i], ended)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *refresh) handOver(ctx context.Context, l *load) error {
	select {
	case r.loaded <- l:
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case <-l.committed:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
