// Package replicate keeps a subscription's target tables equal to their sources. It knows no SQL dialect.
//
// The bookmark commits with the rows, and is the truth after any crash. So every connection to
// the target starts alike: read the bookmark, take it over, and go on from there.
//
// One goroutine, the mirror, commits every bookmark. A refresh copies on connections of its own while
// the other tables keep flowing, and hands each table's open transaction to the mirror to commit.
// The mirror then goes back over the log for that table alone, until it is level with the rest.
//
// A change goes from the mirror's loop (mirror.go) through advance.go, which tries a batch and falls back,
// batch.go, which reads and maps it, and send.go with fold.go, or record.go for a feed.
package replicate

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"millrace/catalog"
	"millrace/engine/capture"
	"millrace/engine/change"
	"millrace/engine/changelog"
	"millrace/engine/datastore"
)

const (
	firstRetry = 100 * time.Millisecond
	lastRetry  = 5 * time.Second
)

// Config is what a Runner works with.
type Config struct {
	Subscription uuid.UUID
	Catalog      *catalog.Catalog
	Source       datastore.Database
	Target       datastore.Datastore
	Log          *changelog.Log
	Capture      *capture.Reader
	// RefreshOnly has it copy the flagged tables and stop, with no mirroring.
	RefreshOnly bool
	// Report records an event; table may be empty.
	Report func(severity catalog.Severity, table, message string)
	// Moved hears of the rows that a mapping has just mirrored or copied. It must not wait.
	Moved func(mapping uuid.UUID, more catalog.Counts)
}

// connect returns a datastore.Recorder if the target is a feed, and otherwise a datastore.Writer.
func (c Config) connect(ctx context.Context) (datastore.Committer, error) {
	if feed, ok := c.Target.(datastore.Feed); ok {
		return feed.OpenRecorder(ctx, c.Subscription)
	}
	return c.database().OpenWriter(ctx, c.Subscription)
}

// database returns a target that holds rows. A mapping to a feed is never compared, mended or merged.
func (c Config) database() datastore.Database { return c.Target.(datastore.Database) }

// Runner runs one subscription until it is stopped or fails.
type Runner struct {
	Config
	progress
	// applier orders this run among all that ever take the bookmark.
	applier  string
	tookOver bool

	cancel    context.CancelFunc
	finishing chan struct{}
	finish    func()
	woken     chan struct{}
	done      chan struct{}
	// working is held while a batch is applied or a mapping follows its table.
	working chan struct{}
	errands chan *errand
}

// errAgain ends a connection that should be made again, though nothing is wrong.
var errAgain = errors.New("the subscription must start over from its bookmark")

// Start begins to run a subscription.
func Start(config Config) *Runner {
	ctx, cancel := context.WithCancel(context.Background())
	r := &Runner{
		Config: config, applier: uuid.Must(uuid.NewV7()).String(),
		cancel: cancel, finishing: make(chan struct{}), woken: make(chan struct{}, 1), done: make(chan struct{}),
		working: make(chan struct{}, 1), errands: make(chan *errand),
	}
	r.finish = sync.OnceFunc(func() { close(r.finishing) })
	r.init(r.Catalog.State().MappingsOf(r.Subscription), r.Moved)
	go func() {
		defer close(r.done)
		defer cancel()
		r.conclude(r.run(ctx))
	}()
	return r
}

// Finish asks the Runner to stop once the current transaction, and the table being copied, have committed.
func (r *Runner) Finish() { r.finish() }

// Abort asks the Runner to stop now, rolling back what it has under way.
func (r *Runner) Abort() { r.cancel() }

// Done is closed once the Runner has stopped, and the catalog has its failure if there was one.
func (r *Runner) Done() <-chan struct{} { return r.done }

// Pause returns between two of the target's transactions, and no other begins until release.
// Whoever changes the mappings meanwhile calls Changed before that.
func (r *Runner) Pause(ctx context.Context) (release func(), err error) {
	select {
	case r.working <- struct{}{}:
		return func() { <-r.working }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// mappings leaves out those that are parked.
func (r *Runner) mappings() []catalog.Mapping {
	return slices.DeleteFunc(r.Catalog.State().MappingsOf(r.Subscription), func(m catalog.Mapping) bool { return m.Status == catalog.Parked })
}

func (r *Runner) hasFlagged(s *catalog.State) bool {
	return s.Mappings.Has(func(m catalog.Mapping) bool { return m.Subscription == r.Subscription && m.Flagged() })
}

func (r *Runner) run(ctx context.Context) error {
	delay, reported := firstRetry, ""
	for {
		revision := r.revision()
		m := &mirror{Runner: r}
		err := m.run(ctx)
		r.update(func(p *progress) { p.connected, p.level = false, false })
		if !m.started.IsZero() && time.Since(m.started) > lastRetry {
			delay, reported = firstRetry, ""
		}
		switch {
		case err == nil || ctx.Err() != nil:
			return nil
		case errors.Is(err, errEnded):
			return err
		case change.Unreachable.Matches(err):
			r.update(func(p *progress) { p.trouble = change.Explain(err) })
			if err.Error() != reported {
				reported = err.Error()
				r.Report(catalog.Warning, "", reported)
			}
		case !errors.Is(err, errAgain) && revision == r.revision(): // otherwise the cause may be gone
			return err
		}
		select {
		case <-time.After(delay):
			delay = min(2*delay, lastRetry)
		case <-r.finishing:
			return nil
		case <-ctx.Done():
			return nil
		}
	}
}

// conclude records the end of the run.
func (r *Runner) conclude(failure error) {
	err := r.SaveCounts()
	stop := func(edit func(*catalog.Subscription)) {
		err = errors.Join(err, r.Catalog.Update(func(s *catalog.State) error {
			s.Subscriptions.Edit(r.Subscription, func(sub *catalog.Subscription) { sub.Started, sub.End = false, nil; edit(sub) })
			return nil
		}))
	}
	if errors.Is(failure, errEnded) {
		r.Report(catalog.Info, "", "ended, as scheduled")
		stop(func(sub *catalog.Subscription) { sub.Ended = true })
	} else if failure != nil {
		r.Report(catalog.Error, "", failure.Error())
		stop(func(sub *catalog.Subscription) { sub.Failure = change.Explain(failure) })
	}
	if err != nil {
		r.Report(catalog.Error, "", err.Error())
	}
}

// Changed tells the Runner that its mappings or its end changed. It applies nothing more by the old ones, once it is not paused.
func (r *Runner) Changed() {
	r.update(func(p *progress) { p.wanted, p.level = p.wanted+1, false })
	r.wake()
}

// Reload is Changed for a Runner that is not paused, and returns once it writes by the new mappings only.
func (r *Runner) Reload(ctx context.Context) error {
	r.Changed()
	wanted := r.revision()
	err := r.await(ctx, func(p *progress) bool { return !p.connected || p.loaded >= wanted })
	if errors.Is(err, ErrStopped) {
		return nil
	}
	return err
}

func (r *Runner) wake() {
	select {
	case r.woken <- struct{}{}:
	default:
	}
}
