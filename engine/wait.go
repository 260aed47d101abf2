package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/changelog"
	"millrace/engine/datastore"
	"millrace/engine/replicate"
)

// Wait returns once all that the source had committed at the call is on the target, refreshes and new tables included.
func (e *Engine) Wait(ctx context.Context, name string, timeout time.Duration, notify datastore.Notify) error {
	waiting, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for surveyed := false; ; {
		e.switching.Lock() // a change of URL replaces the runner
		known, _ := e.Catalog.State().Subscription(name)
		r, source := e.runner(known.ID), e.store(known.Source)
		sub, err := e.Catalog.State().Subscription(name)
		e.switching.Unlock()
		switch {
		case err != nil:
			return err
		case sub.Failure != nil:
			return failed(sub)
		case r == nil:
			return e.checkEnded(waiting, source, sub)
		}
		err = r.Narrate(-1, notify, func() error { return r.Wait(waiting) })
		if err == nil && !surveyed {
			var found bool
			found, err = e.survey(waiting, sub)
			if surveyed = err == nil; found && surveyed || change.Unreachable.Matches(err) || change.InUse.Matches(err) {
				continue
			}
		}
		switch {
		case err == nil:
			return errors.Join(r.SaveCounts(), source.scanner.CatchUp(ctx)) // its change tables are as far along as its target
		case waiting.Err() != nil && ctx.Err() == nil:
			return timedOut(sub, r.Status(), timeout)
		case !errors.Is(err, replicate.ErrStopped):
			return err
		}
	}
}

// checkEnded is Wait for a subscription that is not running. It succeeds after a scheduled end that left nothing behind.
func (e *Engine) checkEnded(ctx context.Context, source *store, sub catalog.Subscription) error {
	mappings := e.Catalog.State().MappingsOf(sub.ID)
	if !sub.Ended || slices.ContainsFunc(mappings, catalog.Mapping.Flagged) {
		return notRunning(sub)
	}
	if waiting, err := e.backlog(ctx, source, sub.ID, mappings); err != nil || !waiting {
		return err
	}
	return change.NotRunning.Errorf("subscription %s has stopped for a cutover or a scheduled end, and its source has changed since", sub.Name).Hintf("Start it with sp_cdc_start_mirror.")
}

// backlog reports whether some of a stopped subscription's active tables have changed since it last held the log.
func (e *Engine) backlog(ctx context.Context, source *store, subscription uuid.UUID, mappings []catalog.Mapping) (bool, error) {
	tables := catalog.SourceTables(slices.DeleteFunc(slices.Clone(mappings), func(m catalog.Mapping) bool { return !m.IsActive() }))
	from, held := source.log.Held(subscription)
	if !held || len(tables) == 0 {
		return len(tables) > 0, nil
	}
	matters := func(c change.Change) bool { // the log also repeats definitions that the mappings have
		return c.Op != change.Define || c.Table.Lapse != nil || slices.ContainsFunc(mappings, func(m catalog.Mapping) bool {
			return m.Source.ID == c.Table.ID && len(c.Table.Differences(m.Source)) > 0
		})
	}
	through, err := source.capture.Mark(ctx)
	for reader := source.log.Read(from, func(id change.TableID) bool { return slices.Contains(tables, id) }); err == nil; err = ctx.Err() {
		pieces, err := reader.Next(through)
		if err != nil || len(pieces) == 0 {
			return false, err
		}
		if slices.ContainsFunc(pieces, func(p changelog.Piece) bool { return slices.ContainsFunc(p.Changes, matters) }) {
			return true, nil
		}
	}
	return false, err
}

func failed(sub catalog.Subscription) error {
	return sub.Failure.Code.Errorf("subscription %s has failed: %s", sub.Name, sub.Failure.Message).Hintf("%s", sub.Failure.Hint)
}

func notRunning(sub catalog.Subscription) error {
	return change.NotRunning.Errorf("subscription %s is not running", sub.Name).Hintf("Start it with sp_cdc_start_mirror.")
}

func timedOut(sub catalog.Subscription, status replicate.Status, timeout time.Duration) error {
	doing := string(status.State)
	if status.Err != nil {
		doing += ": " + status.Err.Message
	} else if status.Activity != "" {
		doing += ": " + status.Activity
	}
	return change.TimedOut.Errorf("subscription %s has not caught up after %s; it is %s", sub.Name, timeout, doing).
		Hintf("It is still at work. Wait again, with a longer @timeout, or watch sys.cdc_subscriptions.")
}
