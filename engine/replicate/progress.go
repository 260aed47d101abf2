package replicate

import (
	"cmp"
	"fmt"
	"maps"
	"sync"

	"github.com/dustin/go-humanize/english"
	"github.com/google/uuid"

	"millrace/catalog"
	"millrace/engine/capture"
	"millrace/engine/change"
)

// State is what a subscription is doing.
type State string

// The states.
const (
	Inactive     State = "INACTIVE"
	Refreshing   State = "REFRESHING"
	Mirroring    State = "MIRRORING"
	Reconnecting State = "RECONNECTING"
	Failed       State = "FAILED"
)

// Status is a subscription's state at one moment.
type Status struct {
	State State
	// Err is what it is getting over, or what stopped it.
	Err *change.Error
	// Activity says what it is copying or waiting for.
	Activity string
	// Applied is the last transaction that the target has; zero if that is not known yet.
	Applied change.LSN
	// Refresh is how far a refresh has got; nil without one.
	Refresh *RefreshStatus
}

// progress is what a Runner's goroutines share with each other and with onlookers.
type progress struct {
	mu      sync.Mutex
	changed chan struct{}

	connected bool
	trouble   *change.Error
	// activity is the refresh's, and blocked says what holds up the mirror.
	activity, blocked string
	applied           change.LSN
	// level is set while every table is copied and shows the commit at applied.
	level bool
	// wanted counts the changes to the mappings, and loaded those that the mirror has taken up.
	wanted, loaded int
	// asked counts the requests to look at the target, and answered those that the mirror has met.
	asked, answered int
	counts          map[uuid.UUID]catalog.Counts
	moved           func(uuid.UUID, catalog.Counts)
	copying         *copying
	// copied tells of each mapping's last copy, and copies counts them.
	copied map[uuid.UUID]remark
	copies int
	// mended has what each repair found, by its mapping.
	mended map[uuid.UUID]Tally
	// refused has the repairs, by their copies' ids, whose updates the target would not take.
	refused map[uuid.UUID]bool
}

func (p *progress) init(mappings []catalog.Mapping, moved func(uuid.UUID, catalog.Counts)) {
	p.changed, p.counts, p.copied = make(chan struct{}), map[uuid.UUID]catalog.Counts{}, map[uuid.UUID]remark{}
	p.mended, p.refused, p.moved = map[uuid.UUID]Tally{}, map[uuid.UUID]bool{}, moved
	for _, m := range mappings {
		p.counts[m.ID] = m.Counts
	}
}

func (p *progress) update(edit func(*progress)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	edit(p)
	close(p.changed)
	p.changed = make(chan struct{})
}

func (p *progress) revision() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.wanted
}

func (p *progress) setActivity(text string) { p.update(func(p *progress) { p.activity = text }) }

// count needs mu.
func (p *progress) count(mapping uuid.UUID, edit func(*catalog.Counts)) {
	was := p.counts[mapping]
	now := was
	edit(&now)
	p.counts[mapping] = now
	p.moved(mapping, catalog.Counts{
		Copied:  max(0, now.Copied-was.Copied), // each copy counts from zero
		Inserts: now.Inserts - was.Inserts, Updates: now.Updates - was.Updates, Deletes: now.Deletes - was.Deletes,
	})
}

// Counts returns the work done for each mapping, which is ahead of what the catalog has.
func (p *progress) Counts() map[uuid.UUID]catalog.Counts {
	p.mu.Lock()
	defer p.mu.Unlock()
	return maps.Clone(p.counts)
}

// SaveCounts stores the counts in the catalog, and reports the values that have become NULL since the last time.
func (r *Runner) SaveCounts() error {
	nulled := map[*catalog.Mapping]int64{}
	err := r.Catalog.Update(func(s *catalog.State) error {
		counts := r.Counts()
		for _, m := range s.MappingsOf(r.Subscription) {
			if now, ok := counts[m.ID]; ok && now != m.Counts {
				nulled[&m], m.Counts = now.Nulled-m.Counts.Nulled, now
				s.Mappings.Put(m)
			}
		}
		return nil
	})
	for m, n := range nulled {
		if n > 0 {
			r.Report(catalog.Warning, m.Source.Name.String(), fmt.Sprintf("%s that %s cannot hold became NULL", english.Plural(int(n), "value", ""), m.Target))
		}
	}
	return err
}

// Status returns the subscription's state.
func (r *Runner) Status() Status {
	source := r.Capture.Status()
	refreshing := r.hasFlagged(r.Catalog.State()) || r.RefreshOnly
	r.mu.Lock()
	defer r.mu.Unlock()
	status := Status{State: Mirroring, Err: cmp.Or(r.trouble, source.Err), Activity: cmp.Or(source.Waiting, r.blocked, r.activity), Applied: r.applied, Refresh: r.copying.status()}
	switch {
	case r.trouble != nil || source.State == capture.Reconnecting:
		status.State = Reconnecting
	case refreshing:
		status.State = Refreshing
	}
	return status
}

// Mended returns what a mapping's last repair found, if this Runner did it.
func (p *progress) Mended(m catalog.Mapping) (Tally, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	tally, ok := p.mended[m.ID]
	return tally, ok
}
