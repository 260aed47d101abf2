package capture

import (
	"context"
	"crypto/rand"
	"time"

	"millrace/engine/change"
)

// Mark returns an LSN that covers all that the source had committed at the call, and what had
// happened to its tables by then. It waits through reconnects, and fails if capture does.
func (r *Reader) Mark(ctx context.Context) (change.LSN, error) {
	token := rand.Text()
	r.mu.Lock()
	r.marks[token] = 0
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
		end := r.marks[token]
		r.mu.Unlock()

		var retry <-chan time.Time
		switch {
		case end != 0 && head.Position.Offset >= end:
			return head.LSN, nil
		case status.State == Failed:
			return change.LSN{}, status.Err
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
