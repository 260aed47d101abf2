package engine

import (
	"cmp"
	"context"
	"slices"
	"time"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/mapping"
	"millrace/engine/replicate"
)

// StartMirror has a subscription copy its flagged tables and then follow the source, until it is ended.
// If end is set, it ends by itself at that time, or for the zero time with what the source has committed now.
func (e *Engine) StartMirror(ctx context.Context, name string, end *time.Time, notify datastore.Notify) error {
	return e.withSubscription(ctx, name, func(sub subscription) error {
		if e.runner(sub.ID) == nil || !e.Catalog.State().SubscriptionWithID(sub.ID).Started {
			return e.start(ctx, sub, end, notify)
		}
		if notify("Subscription " + sub.Name + " is already running."); end == nil {
			return nil
		}
		return e.scheduleEnd(ctx, sub, end, notify)
	})
}

func (e *Engine) start(ctx context.Context, sub subscription, end *time.Time, notify datastore.Notify) error {
	if err := e.checkStartable(ctx, sub, false); err != nil {
		return err
	}
	if len(e.Catalog.State().MappingsOf(sub.ID)) == 0 {
		notify("Subscription " + sub.Name + " has no tables yet. sp_cdc_map_table adds them.")
	}
	scheduled, err := e.endAt(ctx, sub, end, notify)
	if err != nil {
		return err
	}
	return e.switchOver(func() error {
		err := e.prepareToRun(sub, func(sub *catalog.Subscription) { sub.Started, sub.End = true, scheduled })
		if err == nil {
			e.note(sub.Subscription, "", "started")
		}
		return err
	})
}

// prepareToRun needs switching.
func (e *Engine) prepareToRun(sub subscription, edit func(*catalog.Subscription)) error {
	defer sub.source.retryCapture()
	return e.Catalog.Update(func(s *catalog.State) error {
		s.Subscriptions.Edit(sub.ID, func(sub *catalog.Subscription) { sub.Failure, sub.Ended = nil, false; edit(sub) })
		s.Datastores.Edit(sub.Source, func(d *catalog.Datastore) { d.Published = true })
		return nil
	})
}

func (e *Engine) endAt(ctx context.Context, sub subscription, end *time.Time, notify datastore.Notify) (*catalog.End, error) {
	switch {
	case end == nil:
		return nil, nil
	case !end.IsZero():
		return &catalog.End{Time: *end}, nil
	}
	if !sub.source.log.Head().Pinned() { // the copies, which come later, will be the end
		return &catalog.End{Time: time.Now()}, nil
	}
	lsn, err := e.mark(ctx, sub, notify)
	if change.Gap.Matches(err) { // likewise, if anything gets over it
		return &catalog.End{Time: time.Now()}, nil
	}
	return &catalog.End{LSN: lsn}, err
}

func (e *Engine) scheduleEnd(ctx context.Context, sub subscription, end *time.Time, notify datastore.Notify) error {
	scheduled, err := e.endAt(ctx, sub, end, notify)
	if err != nil {
		return err
	}
	if err := e.Catalog.Update(func(s *catalog.State) error {
		s.Subscriptions.Edit(sub.ID, func(sub *catalog.Subscription) {
			if sub.Started {
				sub.End = scheduled
			}
		})
		return nil
	}); err != nil {
		return err
	}
	e.note(sub.Subscription, "", "was given a scheduled end")
	return e.reload(ctx, sub)
}

// checkStartable vets a subscription that is not running, for a refresh of its flagged tables or of all.
func (e *Engine) checkStartable(ctx context.Context, sub subscription, all bool) error {
	if r := e.runner(sub.ID); r != nil && r.RefreshOnly {
		return change.InUse.Errorf("subscription %s is being refreshed", sub.Name).Hintf("Wait for sp_cdc_refresh to return, or end it with sp_cdc_end_replication.")
	} else if r != nil {
		if err := awaitEnd(ctx, r); err != nil {
			return err
		}
	}
	if err := sub.checkEnds(ctx); err != nil {
		return err
	}
	if err := checkOrder(ctx, sub, e.inScope(sub, all)); err != nil {
		return err
	}
	if err := replicate.Recover(ctx, e.Catalog, sub.target.datastore, sub.ID); err != nil {
		return err
	}
	if err := e.rebind(ctx, sub, e.inScope(sub, all)); err != nil {
		return err
	}
	mappings := slices.DeleteFunc(e.inScope(sub, true), func(m catalog.Mapping) bool { return m.Status == catalog.Parked && !all })
	if err := e.routes(ctx).check(mappings); err != nil {
		return err
	}
	targets, err := describeTargets(ctx, sub.target.datastore, mappings)
	if err != nil {
		return err
	}
	sources, err := sub.source.db.Describe(ctx, catalog.SourceTables(mappings))
	if err != nil {
		return err
	}
	for _, m := range mappings {
		ahead := cmp.Or(sources[m.Source.ID], m.Source)
		err := checkTypes(ctx, sub.target.datastore, m.Shape, ahead)
		if target := targets[m.Target]; err == nil && target != nil {
			if err = mapping.CheckReady(m.Shape, target, ahead); err != nil {
				err = change.Explain(err).Hintf("%s %s", change.Explain(err).Hint, datastore.Reassign)
			}
		}
		if err != nil {
			return err
		}
	}
	if err := e.houseDerived(ctx, sub, func(string) {}); err != nil {
		return err
	}
	return e.mapNewTables(ctx, sub)
}

// EndReplicationAt gives a running subscription a scheduled end, as StartMirror does. For the zero time it returns once stopped.
func (e *Engine) EndReplicationAt(ctx context.Context, name string, end time.Time, notify datastore.Notify) error {
	var r *replicate.Runner
	if err := e.withSubscription(ctx, name, func(sub subscription) error {
		if r = e.runner(sub.ID); r == nil || !sub.Started {
			return notRunning(sub.Subscription)
		}
		return e.scheduleEnd(ctx, sub, &end, notify)
	}); err != nil || !end.IsZero() {
		return err
	}
	if err := r.Narrate(-1, notify, func() error { return awaitEnd(ctx, r) }); err != nil {
		return err
	}
	if sub := e.Catalog.State().SubscriptionWithID(r.Subscription); sub.Failure != nil {
		return failed(sub)
	}
	return nil
}

// EndReplication stops a subscription, and keeps its place.
func (e *Engine) EndReplication(ctx context.Context, name string, immediate bool, notify datastore.Notify) error {
	sub, r, err := e.markStopped(name, immediate)
	if err != nil {
		return err
	}
	if r == nil {
		notify("Subscription " + sub.Name + " is not running.")
		return nil
	}
	if err := r.Narrate(-1, notify, func() error { return awaitEnd(ctx, r) }); err != nil {
		return err
	}
	e.note(sub, "", "ended")
	return e.switchOver(func() error { return nil })
}

func (e *Engine) markStopped(name string, immediate bool) (catalog.Subscription, *replicate.Runner, error) {
	e.switching.Lock()
	defer e.switching.Unlock()
	sub, err := e.Catalog.State().Subscription(name)
	r := e.runner(sub.ID)
	if r == nil {
		return sub, nil, err
	}
	if err := e.Catalog.Update(func(s *catalog.State) error {
		s.Subscriptions.Edit(sub.ID, func(sub *catalog.Subscription) { sub.Started, sub.End = false, nil })
		return nil
	}); err != nil {
		return sub, nil, err
	}
	if r.Finish(); immediate {
		r.Abort()
	}
	return sub, r, nil
}

func awaitEnd(ctx context.Context, r *replicate.Runner) error {
	select {
	case <-r.Done():
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
