package capture

import (
	"cmp"
	"context"
	"crypto/rand"
	"sync"
	"time"

	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/internal/clock"
)

// mark is where a marker was seen; zero until then.
type mark struct {
	end change.Offset
	lsn change.LSN
}

// Mark returns an LSN that covers all that the source had committed at the call, and what had
// happened to its tables by then. It waits through reconnects, and fails if capture does.
func (r *Reader) Mark(ctx context.Context) (change.LSN, error) {
	return r.mark(ctx, rand.Text())
}

// Tick is Mark, but the LSN is a new one, whose transaction has no rows.
func (r *Reader) Tick(ctx context.Context) (change.LSN, error) {
	return r.mark(ctx, datastore.TickPrefix+rand.Text())
}

func (r *Reader) mark(ctx context.Context, token string) (change.LSN, error) {
	r.mu.Lock()
	r.marks[token] = mark{}
	r.mu.Unlock()
	defer func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.marks, token)
	}()

	// A marker is seen only in the epoch in which it was sent.
	var sentIn uint16
	for {
		head, advanced := r.Log.Watch()
		status, changed := r.Watch()
		r.mu.Lock()
		seen := r.marks[token]
		r.mu.Unlock()

		var retry <-chan time.Time
		switch {
		case seen.end != 0 && seen.lsn.Epoch == head.LSN.Epoch && head.Position.Offset >= seen.end:
			return seen.lsn, nil
		case status.State == Failed:
			return change.LSN{}, status.Err
		case status.State == Idle:
			return change.LSN{}, change.NotRunning.Errorf("the database is no longer being read")
		case head.Pinned() && sentIn != head.LSN.Epoch:
			if err := r.Source.Mark(ctx, token); err == nil {
				sentIn = head.LSN.Epoch
			} else if change.Unreachable.Matches(err) {
				retry = time.After(lastRetry / 10)
			} else {
				return change.LSN{}, err
			}
		}
		select {
		case <-advanced:
		case <-changed:
		case <-retry:
		case <-ctx.Done():
			return change.LSN{}, ctx.Err()
		}
	}
}

// WhileConnected runs work, and ends it with the cause once the Reader has been out of touch or paused
// for a while. waiting hears of what else holds it up.
func (r *Reader) WhileConnected(ctx context.Context, waiting datastore.Notify, work func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	var done sync.WaitGroup
	defer done.Wait()
	defer cancel(nil)
	done.Go(func() {
		var told string
		for troubled := time.Duration(0); clock.Sleep(ctx, time.Second); {
			status := r.Status()
			if troubled += time.Second; status.Err == nil {
				troubled = 0
			} else if troubled > lastRetry {
				cancel(status.Err)
			}
			if status.Waiting != told && status.Waiting != "" {
				told = status.Waiting
				waiting(told)
			}
		}
	})
	if err := work(ctx); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return nil
}
