package engine

import (
	"context"
	"slices"

	"github.com/google/uuid"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/datastore"
)

// subscription is a subscription with its two ends.
type subscription struct {
	catalog.Subscription
	source, target *store
}

// withSubscription runs work on a subscription, in its own turn and those of its two ends.
func (e *Engine) withSubscription(ctx context.Context, name string, work func(subscription) error) error {
	return e.withSubscriptions(ctx, []string{name}, func(subs []subscription) error { return work(subs[0]) })
}

// withSubscriptions is withSubscription for several. One that is named twice comes once.
func (e *Engine) withSubscriptions(ctx context.Context, names []string, work func([]subscription) error) error {
	var subs []subscription
	release, err := e.takeTurns(ctx, func(state *catalog.State) ([]uuid.UUID, error) {
		subs = nil
		turns := []uuid.UUID{routing}
		for _, name := range names {
			sub, err := state.Subscription(name)
			if err != nil {
				return nil, err
			}
			if !slices.ContainsFunc(subs, func(other subscription) bool { return other.ID == sub.ID }) {
				subs, turns = append(subs, subscription{sub, e.store(sub.Source), e.store(sub.Target)}), append(turns, sub.ID, sub.Source, sub.Target)
			}
		}
		return turns, nil
	})
	if err != nil {
		return err
	}
	defer release()
	return work(subs)
}

// withOwnTurn is withSubscription for long work that changes no definition in the catalog, and so need hold up no other subscription.
func (e *Engine) withOwnTurn(ctx context.Context, name string, work func(subscription) error) error {
	var sub subscription
	release, err := e.takeTurns(ctx, func(state *catalog.State) (_ []uuid.UUID, err error) {
		sub.Subscription, err = state.Subscription(name)
		return []uuid.UUID{sub.ID}, err
	})
	if err != nil {
		return err
	}
	defer release()
	sub.source, sub.target = e.store(sub.Source), e.store(sub.Target)
	return work(sub)
}

func (sub subscription) checkEnds(ctx context.Context) error {
	if err := datastore.Require(ctx, sub.source.db, datastore.AsSource); err != nil {
		return err
	}
	return datastore.Require(ctx, sub.target.datastore, datastore.AsTarget)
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
	if e.store(from.ID).db == nil {
		return errNoSource
	}
	sub := catalog.Subscription{ID: uuid.New(), Name: name, Source: from.ID, Target: to.ID, OnDDL: onDDL}
	if err := e.update(func(s *catalog.State) error { return s.AddSubscription(sub) }); err != nil {
		return err
	}
	e.note(sub, "", "added the subscription, from "+from.Name+" to "+to.Name)
	return nil
}

// ChangeSubscription sets what a subscription does about changes to its source tables, from the next one on.
func (e *Engine) ChangeSubscription(ctx context.Context, name string, onDDL catalog.OnDDL) error {
	return e.withSubscription(ctx, name, func(sub subscription) error {
		err := e.Catalog.Update(func(s *catalog.State) error {
			s.Subscriptions.Edit(sub.ID, func(sub *catalog.Subscription) {
				sub.OnDDL = onDDL
				for _, w := range sub.Wildcards {
					sub.EditWildcard(w.Schema, func(w *catalog.Wildcard) { w.Missed = nil }) // they get another try
				}
			})
			return nil
		})
		if err == nil {
			e.note(sub.Subscription, "", "set on_ddl to "+string(onDDL))
		}
		return err
	})
}

// DropSubscription removes a stopped subscription, and all that only it needed on its source and target.
func (e *Engine) DropSubscription(ctx context.Context, name string, notify datastore.Notify) error {
	return e.withSubscription(ctx, name, func(sub subscription) error {
		if e.running(sub.Subscription) {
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
