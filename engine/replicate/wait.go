package replicate

import (
	"context"
	"errors"

	"millrace/engine/internal/clock"
)

// ErrStopped is returned to a caller that waited on a Runner which has ended.
var ErrStopped = errors.New("the subscription has stopped")

// Wait returns once every table is copied, and the target has all that the source had committed at the call.
func (r *Runner) Wait(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case <-r.done:
			cancel(ErrStopped)
		case <-ctx.Done():
		}
	}()
	for ctx.Err() == nil {
		lsn, err := r.Capture.Mark(ctx)
		if err == nil {
			// With nothing to write, the mirror would not notice a target that is gone or was restored.
			var asked int
			r.update(func(p *progress) { p.asked++; asked = p.asked })
			r.wake()
			return r.await(ctx, func(p *progress) bool { return p.answered >= asked && p.level && !p.applied.Before(lsn) })
		}
		// What stops capture soon stops the subscription too, unless a refresh is the cure.
		clock.Sleep(ctx, firstRetry)
	}
	return context.Cause(ctx)
}

// AwaitRefresh returns once no table is flagged.
func (r *Runner) AwaitRefresh(ctx context.Context) error {
	return r.await(ctx, func(*progress) bool { return !r.hasFlagged(r.Catalog.State()) })
}

func (r *Runner) await(ctx context.Context, met func(*progress) bool) error {
	for {
		r.mu.Lock()
		ok, changed := met(&r.progress), r.changed
		r.mu.Unlock()
		if ok {
			return nil
		}
		select {
		case <-changed:
		case <-r.done:
			return ErrStopped
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
