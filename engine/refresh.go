package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/replicate"
)

const noneFlagged = "No table is flagged for refresh."

// Refresh copies a subscription's flagged tables, or all that are in scope, and returns when that is done.
// A subscription that was stopped is so again afterwards.
func (e *Engine) Refresh(ctx context.Context, name string, all bool, notify datastore.Notify) error {
	_, err := e.refresh(ctx, name, all, notify)
	return err
}

// refresh is Refresh, and returns the Runner that did it, if any.
func (e *Engine) refresh(ctx context.Context, name string, all bool, notify datastore.Notify) (r *replicate.Runner, _ error) {
	var id uuid.UUID
	var ours bool
	var copies int
	if err := e.withSubscription(ctx, name, func(sub subscription) (err error) {
		if id, r = sub.ID, e.runner(sub.ID); r != nil && (sub.Started || r.RefreshOnly) {
			if copies = r.Copies(); all {
				return e.flag(ctx, sub, e.inScope(sub, true))
			}
			return nil
		}
		r, err = e.launchRefresh(ctx, sub, all)
		ours = true
		return err
	}); err != nil {
		return nil, err
	}
	if r == nil || !slices.ContainsFunc(e.Catalog.State().MappingsOf(id), catalog.Mapping.Flagged) && !ours && r.Copies() == copies {
		notify(noneFlagged)
		return r, nil
	}
	err := r.Narrate(copies, notify, func() error {
		if !ours {
			return r.AwaitRefresh(ctx)
		}
		defer context.AfterFunc(ctx, r.Abort)()
		<-r.Done()
		return e.switchOver(ctx.Err)
	})
	state := e.Catalog.State()
	switch sub := state.SubscriptionWithID(id); {
	case err != nil && !errors.Is(err, replicate.ErrStopped):
		return nil, err
	case sub.Failure != nil:
		return nil, failed(sub)
	case slices.ContainsFunc(state.MappingsOf(id), catalog.Mapping.Flagged) && (ours || err != nil):
		return nil, change.Cancelled.Errorf("the refresh of subscription %s was ended before it was complete", sub.Name).
			Hintf("Run sp_cdc_refresh again. The tables that were finished are not copied again.")
	}
	return r, nil
}

// inScope returns the mappings that a refresh would copy.
func (e *Engine) inScope(sub subscription, all bool) []catalog.Mapping {
	return slices.DeleteFunc(e.Catalog.State().MappingsOf(sub.ID), func(m catalog.Mapping) bool { return !m.Flagged() && (!all || !m.InScope()) })
}

// launchRefresh returns nil if there is nothing to copy.
func (e *Engine) launchRefresh(ctx context.Context, sub subscription, all bool) (r *replicate.Runner, err error) {
	if err := e.checkStartable(ctx, sub, all); err != nil || len(e.inScope(sub, all)) == 0 {
		return nil, err
	}
	if all {
		if err := e.flag(ctx, sub, e.inScope(sub, true)); err != nil {
			return nil, err
		}
	}
	err = e.switchOver(func() error {
		err := e.prepareToRun(sub, func(*catalog.Subscription) {})
		if err == nil {
			e.note(sub.Subscription, "", "started a refresh")
			sub.source.marking = true
			e.reconcile() // the reader must be at work before the runner asks it anything
			r, sub.source.marking = e.launch(sub.Subscription, true), false
		}
		return err
	})
	return r, err
}

// SetRefreshOrder makes a list of tables the whole of a group. An empty list removes the group.
func (e *Engine) SetRefreshOrder(ctx context.Context, name string, group int, tables string, notify datastore.Notify) error {
	return e.withSubscription(ctx, name, func(sub subscription) (err error) {
		if e.running(sub.Subscription) {
			return change.InUse.Errorf("the refresh order of subscription %s cannot be changed while it is running", sub.Name).
				Hintf("Stop it first, with sp_cdc_end_replication.")
		}
		mappings := e.Catalog.State().MappingsOf(sub.ID)
		var chosen []catalog.Mapping
		if len(SplitList(tables)) > 0 {
			if chosen, err = chooseMappings(mappings, tables, "subscription "+sub.Name+" maps"); err != nil {
				return err
			}
		}
		if at := slices.IndexFunc(chosen, func(m catalog.Mapping) bool { return !m.InScope() }); at >= 0 {
			return change.InvalidArgument.Errorf("%s is parked, so it is not in scope for a refresh", chosen[at].Source.Name).
				Hintf("Flag it first, with sp_cdc_flag_for_refresh.")
		}
		if err := e.Catalog.Update(func(s *catalog.State) error {
			former := slices.DeleteFunc(mappings, func(m catalog.Mapping) bool { return m.Order == nil || m.Order.Group != group })
			s.EditUnits(former, func(m *catalog.Mapping) { m.Order = nil })
			for i, unit := range replicate.Units(chosen) {
				s.EditUnits(unit, func(m *catalog.Mapping) { m.Order = &catalog.Order{Group: group, Sequence: i + 1} })
			}
			return nil
		}); err != nil {
			return err
		}
		e.note(sub.Subscription, "", fmt.Sprint("set group ", group, " of the refresh order"))
		// Groups are set one at a time, so a later call may put this right.
		if err := checkOrder(ctx, sub, e.inScope(sub, false)); change.InvalidArgument.Matches(err) {
			notify("The subscription cannot start yet: " + err.Error())
		}
		return nil
	})
}

func checkOrder(ctx context.Context, sub subscription, flagged []catalog.Mapping) error {
	if !slices.ContainsFunc(flagged, func(m catalog.Mapping) bool { return m.Order != nil }) {
		return nil
	}
	parents, err := sub.target.datastore.Parents(ctx)
	if err == nil {
		_, err = replicate.Ordered(flagged, parents)
	}
	return err
}

// RefreshPlace is a table's place in its subscription's refresh order.
type RefreshPlace struct {
	Subscription string
	Unit         replicate.Unit
	// Bytes is nil if the source does not answer.
	Bytes *int64
}

// RefreshOrder returns the tables in scope of the subscriptions that keep accepts, in the order in which they would be copied.
func (e *Engine) RefreshOrder(ctx context.Context, keep func(catalog.Subscription) bool) (places []RefreshPlace) {
	state := e.Catalog.State()
	for _, sub := range state.Subscriptions.Where(keep) {
		source, target := e.store(sub.Source), e.store(sub.Target)
		if source == nil || target == nil {
			continue // dropped just now
		}
		mappings := e.inScope(subscription{Subscription: sub}, true)
		brief, cancel := context.WithTimeout(ctx, viewTimeout)
		sizes, _ := source.db.Sizes(brief, catalog.SourceTables(mappings))
		parents, _ := target.datastore.Parents(brief)
		cancel()
		units, _ := replicate.Ordered(mappings, parents)
		for _, unit := range units {
			place := RefreshPlace{Subscription: sub.Name, Unit: unit}
			for _, m := range unit {
				if size, known := sizes[m.Source.ID]; known {
					place.Bytes = new(*cmp.Or(place.Bytes, new(int64)) + size.Bytes)
				}
			}
			places = append(places, place)
		}
	}
	return places
}
