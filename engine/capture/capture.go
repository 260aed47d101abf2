// Package capture moves committed changes from a source into the change log.
//
// A position is acknowledged to the source only once the log has synced everything
// up to it. After a crash we may read a change twice; we never skip or store one twice.
//
// A source has one Reader, which does that. Its Scanner then decides how much of the log the
// change tables show, from where cleanup has got to and up to the last scan, and Jobs runs it.
package capture

import (
	"context"
	"errors"
	"sync"
	"time"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/changelog"
	"millrace/engine/datastore"
)

const (
	firstRetry = 100 * time.Millisecond
	lastRetry  = 5 * time.Second
	// steady is how long a stream must last for its failure to count as a new one.
	steady = 30 * time.Second
)

// Source is the part of a datastore that capture reads.
type Source interface {
	Pin(ctx context.Context, waiting datastore.Notify) (change.Position, error)
	Stream(ctx context.Context, from change.Position, sink datastore.Sink) error
	Mark(ctx context.Context, token string) error
}

// Config is what a Reader works with.
type Config struct {
	Source Source
	Log    *changelog.Log
	// Prepare is called before the source is given a new position.
	Prepare func(context.Context) error
	// Room returns an error while the instance's logs are at their limit.
	Room   func() error
	Report func(severity catalog.Severity, message string)
}

// State is what a Reader is doing.
type State string

// The states.
const (
	Idle         State = "IDLE"
	Capturing    State = "CAPTURING"
	Reconnecting State = "RECONNECTING"
	// Paused means that the log is at its limit, so the source keeps the changes.
	Paused State = "PAUSED"
	// Failed means that a person has to act. The Reader still tries again now and then.
	Failed State = "FAILED"
)

// Status is a Reader's state at one moment.
type Status struct {
	State State
	// Err is why it is reconnecting, paused or failed.
	Err *change.Error
	// Waiting says what holds up the first position.
	Waiting string
}

// Reader is the one log reader of a source. It is safe for concurrent use.
type Reader struct {
	Config
	retry chan struct{}

	// running is held while starting and stopping.
	running sync.Mutex
	stop    func()

	mu      sync.Mutex
	status  Status
	changed chan struct{}
	through time.Time
	// marks holds the markers that are awaited.
	marks map[string]mark
}

// New returns a Reader that is idle.
func New(config Config) *Reader {
	return &Reader{
		Config: config, retry: make(chan struct{}, 1),
		status: Status{State: Idle}, changed: make(chan struct{}), marks: map[string]mark{},
	}
}

// Start begins reading, or, if the last try failed, tries again at once.
func (r *Reader) Start() {
	r.running.Lock()
	defer r.running.Unlock()
	if r.Status().State == Failed {
		r.halt()
	}
	r.launch()
}

// Stop returns once the source's connection is closed and the log is synced.
func (r *Reader) Stop() {
	r.running.Lock()
	defer r.running.Unlock()
	if r.halt() {
		r.set(Status{State: Idle})
	}
}

// StartAfresh gives up the position that an epoch ended at, and goes on from the source's present.
func (r *Reader) StartAfresh(epoch uint16) error {
	r.running.Lock()
	defer r.running.Unlock()
	if r.Log.Head().LSN.Epoch != epoch || !r.halt() {
		return nil // someone else already has
	}
	defer r.launch()
	return r.Log.Restart(change.Position{})
}

func (r *Reader) launch() {
	if r.stop != nil {
		select {
		case r.retry <- struct{}{}:
		default:
		}
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	var done sync.WaitGroup
	r.set(Status{State: Capturing})
	done.Go(func() { r.run(ctx) })
	r.stop = func() { cancel(); done.Wait() }
}

func (r *Reader) halt() (wasRunning bool) {
	if wasRunning = r.stop != nil; wasRunning {
		r.stop()
		r.stop = nil
	}
	return wasRunning
}

// Status returns the Reader's state.
func (r *Reader) Status() Status {
	status, _ := r.Watch()
	return status
}

// Watch returns the status, and a channel that is closed when it changes.
func (r *Reader) Watch() (Status, <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.status, r.changed
}

// Through returns the time, by our clock, up to which the log is known to have the source's commits.
func (r *Reader) Through() time.Time {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.through
}

func (r *Reader) set(status Status) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.status = status
	close(r.changed)
	r.changed = make(chan struct{})
}

func (r *Reader) run(ctx context.Context) {
	delay, reported := firstRetry, ""
	for {
		started := time.Now()
		err := r.read(ctx)
		if ctx.Err() != nil {
			return
		}
		if errors.Is(err, datastore.ErrReopen) {
			continue
		}
		if time.Since(started) > steady {
			delay, reported = firstRetry, ""
		}
		status, severity := Status{State: Failed, Err: change.Explain(err)}, catalog.Error
		switch status.Err.Code {
		case change.Unreachable:
			status.State, severity = Reconnecting, catalog.Warning
		case change.LimitExceeded:
			status.State, severity, delay = Paused, catalog.Warning, firstRetry
		}
		r.set(status)
		if message := status.Err.Error(); message != reported {
			reported = message
			r.Report(severity, message)
		}
		select {
		case <-time.After(delay):
			delay = min(2*delay, lastRetry)
		case <-r.retry:
		case <-ctx.Done():
			return
		}
	}
}

// read streams until something stops it.
func (r *Reader) read(ctx context.Context) error {
	if err := r.Room(); err != nil {
		return err
	}
	if !r.Log.Head().Pinned() {
		if err := r.Prepare(ctx); err != nil {
			return err
		}
		position, err := r.Source.Pin(ctx, func(text string) { r.set(Status{State: Capturing, Waiting: text}) })
		if err != nil {
			return err
		}
		if err := r.Log.Restart(position); err != nil {
			return err
		}
	}
	writer, err := r.Log.OpenWriter()
	if err != nil {
		return err
	}
	from := r.Log.Head().Position
	err = r.Source.Stream(ctx, from, &sink{Writer: writer, reader: r, reached: from.Offset})
	if closeErr := writer.Close(); closeErr != nil {
		return closeErr
	}
	return err
}
