package engine

import (
	"context"
	"time"

	"github.com/dustin/go-humanize"

	"millrace/engine/change"
	"millrace/engine/internal/clock"
)

const (
	trimInterval = 5 * time.Second
	tidyInterval = 10 * time.Second
)

// every does a chore now, and again after each interval.
func every(ctx context.Context, interval time.Duration, chore func(context.Context)) {
	for ctx.Err() == nil {
		chore(ctx)
		clock.Sleep(ctx, interval)
	}
}

func (e *Engine) trimAndSave(context.Context) {
	e.vitals.forgetDropped(e.Catalog)
	for _, s := range e.allStores() {
		// A crash can leave the hold of a subscription that was dropped.
		if owner, held := s.log.HeldBy(); held && e.Catalog.State().SubscriptionWithID(owner).ID != owner {
			e.logFailure("release the change log", s.log.Release(owner))
		}
		e.logFailure("trim the change log", s.log.Trim())
	}
	for _, sub := range e.Catalog.State().Subscriptions.All() {
		if r := e.runner(sub.ID); r != nil {
			e.logFailure("save the row counts", r.SaveCounts())
		}
	}
}

// room returns an error if the logs are at their limit even without what nobody needs. None of a transaction
// can be applied and freed before its end, so one that has the logs nearly to itself may go past the limit.
func (e *Engine) room() error {
	stores := e.allStores()
	full := func() bool {
		var whole, unfinished int64
		for _, s := range stores {
			whole, unfinished = whole+s.log.Size(), unfinished+s.log.Unfinished()
		}
		return whole+unfinished >= e.MaxLogBytes && whole > e.MaxLogBytes/10
	}
	if !full() {
		return nil
	}
	for _, s := range stores {
		if err := s.log.Trim(); err != nil {
			return err
		}
	}
	if !full() {
		return nil
	}
	return change.LimitExceeded.Errorf("capture is paused, since the change log has reached its limit of %s; the source keeps its changes meanwhile",
		humanize.IBytes(uint64(e.MaxLogBytes))).
		Hintf("Start or drop the subscription in log_held_by of sys.cdc_datastores, shorten the retention of change tables, or raise --max-log-size.")
}
