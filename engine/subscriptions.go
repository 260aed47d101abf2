package engine

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/mapping"
	"millrace/engine/replicate"
)

// subscription is a subscription with its two ends.
type subscription struct {
	catalog.Subscription
	source, target *store
}

// withSubscription runs work on a subscription, in the turns of its two ends.
func (e *Engine) withSubscription(ctx context.Context, name string, work func(subscription) error) error {
	var sub catalog.Subscription
	release, err := e.takeTurns(ctx, func(state *catalog.State) (_ []uuid.UUID, err error) {
		sub, err = state.Subscription(name)
		return []uuid.UUID{routing, sub.Source, sub.Target}, err
	})
	if err != nil {
		return err
	}
	defer release()
	return work(subscription{sub, e.store(sub.Source), e.store(sub.Target)})
}

func (sub subscription) checkEnds(ctx context.Context) error {
	if err := datastore.Require(ctx, sub.source.db, datastore.AsSource); err != nil {
		return err
	}
	return datastore.Require(ctx, sub.target.db, datastore.AsTarget)
}

func (e *Engine) note(sub catalog.Subscription, table, message string) {
	e.report(catalog.Event{Subscription: sub.Name, SubscriptionID: sub.ID, SourceTable: table, Severity: catalog.Info, Message: message})
}

// AddSubscription defines a subscription that has no tables yet.
func (e *Engine) AddSubscription(ctx context.Context, name, source, target string, onDDL catalog.OnDDL) error {
	var from, to catalog.Datastore
	release, err := e.takeTurns(ctx, func(state *catalog.State) (_ []uuid.UUID, err error) {
		if from, err = state.Datastore(source); err == nil {
			to, err = state.Datastore(target)
		}
		return []uuid.UUID{from.ID, to.ID}, err
	})
	if err != nil {
		return err
	}
	defer release()
	sub := catalog.Subscription{ID: uuid.New(), Name: name, Source: from.ID, Target: to.ID, OnDDL: onDDL}
	if err := e.update(func(s *catalog.State) error { return s.AddSubscription(sub) }); err != nil {
		return err
	}
	e.note(sub, "", "added the subscription, from "+from.Name+" to "+to.Name)
	return nil
}

// DropSubscription removes a stopped subscription, and all that only it needed on its source and target.
func (e *Engine) DropSubscription(ctx context.Context, name string, notify datastore.Notify) error {
	return e.withSubscription(ctx, name, func(sub subscription) error {
		if sub.Started || e.runner(sub.ID) != nil {
			return change.InUse.Errorf("subscription %s is running", sub.Name).Hintf("Stop it first, with sp_cdc_end_replication.")
		}
		if err := sub.source.scanner.CatchUp(ctx); err != nil {
			return err
		}
		if err := e.update(func(s *catalog.State) error { s.DropSubscription(s.SubscriptionWithID(sub.ID)); return nil }); err != nil {
			return err
		}
		e.note(sub.Subscription, "", "dropped the subscription")
		err := sub.source.log.Release(sub.ID)
		e.tidyOrDefer(ctx, sub.source, notify)
		e.tidyOrDefer(ctx, sub.target, notify)
		return err
	})
}

// StartMirror has a subscription copy its flagged tables and then follow the source, until it is ended.
func (e *Engine) StartMirror(ctx context.Context, name string, notify datastore.Notify) error {
	return e.withSubscription(ctx, name, func(sub subscription) error {
		if r := e.runner(sub.ID); r != nil && e.Catalog.State().SubscriptionWithID(sub.ID).Started {
			notify("Subscription " + sub.Name + " is already running.")
			return nil
		} else if r != nil {
			if err := awaitEnd(ctx, r); err != nil {
				return err
			}
		}
		if err := e.checkStartable(ctx, sub); err != nil {
			return err
		}
		if len(e.Catalog.State().MappingsOf(sub.ID)) == 0 {
			notify("Subscription " + sub.Name + " has no tables yet. sp_cdc_map_table adds them.")
		}

		e.switching.Lock()
		defer e.switching.Unlock()
		if err := e.Catalog.Update(func(s *catalog.State) error {
			s.Subscriptions.Edit(sub.ID, func(sub *catalog.Subscription) { sub.Started, sub.Failure = true, nil })
			s.Datastores.Edit(sub.Source, func(d *catalog.Datastore) { d.Published = true })
			return nil
		}); err != nil {
			return err
		}
		e.note(sub.Subscription, "", "started")
		if sub.source.capture.Status().Err != nil {
			sub.source.capture.Start() // the cause may have been cured
		}
		e.reconcile()
		return nil
	})
}

func (e *Engine) checkStartable(ctx context.Context, sub subscription) error {
	if err := sub.checkEnds(ctx); err != nil {
		return err
	}
	if err := e.rebind(ctx, sub); err != nil {
		return err
	}
	mappings := e.Catalog.State().MappingsOf(sub.ID)
	if err := e.routes(ctx).check(mappings); err != nil {
		return err
	}
	targets, err := describeTargets(ctx, sub.target.db, mappings)
	if err != nil {
		return err
	}
	for _, m := range mappings {
		if err := checkAccepted(ctx, sub.target.db, m); err != nil {
			return err
		}
		if target := targets[m.Target]; target != nil {
			if err := mapping.CheckFilled(m, target); err != nil {
				return err
			}
		}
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
	if err := awaitEnd(ctx, r); err != nil {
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
		s.Subscriptions.Edit(sub.ID, func(sub *catalog.Subscription) { sub.Started = false })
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

// Wait returns once all that the source had committed at the call is on the target, refreshes included.
func (e *Engine) Wait(ctx context.Context, name string, timeout time.Duration) error {
	waiting, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for {
		e.switching.Lock() // a change of URL replaces the runner
		known, _ := e.Catalog.State().Subscription(name)
		r, source := e.runner(known.ID), e.store(known.Source)
		sub, err := e.Catalog.State().Subscription(name)
		e.switching.Unlock()
		switch {
		case err != nil:
			return err
		case sub.Failure != nil:
			return sub.Failure.Code.Errorf("subscription %s has failed: %s", sub.Name, sub.Failure.Message).Hintf("%s", sub.Failure.Hint)
		case r == nil:
			return change.NotRunning.Errorf("subscription %s is not running", sub.Name).Hintf("Start it with sp_cdc_start_mirror.")
		}
		switch err := r.Wait(waiting); {
		case err == nil:
			return source.scanner.CatchUp(ctx) // its change tables are as far along as its target
		case errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil:
			return timedOut(sub, r.Status(), timeout)
		case !errors.Is(err, replicate.ErrStopped):
			return err
		}
	}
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
