package engine

import (
	"context"
	"slices"

	"github.com/google/uuid"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/mapping"
	"millrace/engine/replicate"
)

// UnmapTables takes tables out of a subscription. Their targets stay as they are.
func (e *Engine) UnmapTables(ctx context.Context, name, tables string, notify datastore.Notify) error {
	return e.withMappings(ctx, name, tables, func(sub subscription, chosen []catalog.Mapping) error {
		err := e.editMappings(ctx, sub, chosen, "unmapped", func(s *catalog.State) {
			for _, m := range chosen {
				s.Mappings.Delete(m)
				s.Subscriptions.Edit(sub.ID, func(sub *catalog.Subscription) { pass(sub, m.Source, tables) })
			}
		})
		if sub.source.tidy.Store(false); err == nil {
			e.tidyOrDefer(ctx, sub.source, notify)
		}
		return err
	})
}

// FlagForRefresh has tables copied again: at once if the subscription is running, or else when it starts.
func (e *Engine) FlagForRefresh(ctx context.Context, name, tables string, _ datastore.Notify) error {
	return e.withMappings(ctx, name, tables, func(sub subscription, chosen []catalog.Mapping) error { return e.flag(ctx, sub, chosen) })
}

func (e *Engine) flag(ctx context.Context, sub subscription, chosen []catalog.Mapping) error {
	return e.editMappings(ctx, sub, chosen, "flagged for refresh", func(s *catalog.State) { s.EditUnits(chosen, (*catalog.Mapping).FlagForRefresh) })
}

// ParkTables leaves tables out of mirroring and refreshes.
func (e *Engine) ParkTables(ctx context.Context, name, tables string, _ datastore.Notify) error {
	return e.withMappings(ctx, name, tables, func(sub subscription, chosen []catalog.Mapping) error {
		return e.editMappings(ctx, sub, chosen, "parked", func(s *catalog.State) { s.EditUnits(chosen, (*catalog.Mapping).Park) })
	})
}

// withMappings runs work on the mappings that a list names. It needs no connection, so it serves when a table or its server is gone.
func (e *Engine) withMappings(ctx context.Context, name, tables string, work func(subscription, []catalog.Mapping) error) error {
	return e.withSubscription(ctx, name, func(sub subscription) error {
		chosen, err := chooseMappings(e.Catalog.State().MappingsOf(sub.ID), tables, "subscription "+sub.Name+" maps")
		if err != nil {
			return err
		}
		return work(sub, chosen)
	})
}

// editMappings stores a change to some mappings, and puts it into effect.
func (e *Engine) editMappings(ctx context.Context, sub subscription, chosen []catalog.Mapping, done string, edit func(*catalog.State)) error {
	if err := e.Catalog.Update(func(s *catalog.State) error { return checkedEdit(s, sub.ID, func() { edit(s) }) }); err != nil {
		return err
	}
	e.noteEach(sub, chosen, done)
	return e.reload(ctx, sub)
}

// checkedEdit refuses an edit after which some table's foreign keys could no longer be followed.
func checkedEdit(s *catalog.State, subscription uuid.UUID, edit func()) error {
	before := s.MappingsOf(subscription)
	edit()
	return mapping.CheckEdit(before, s.MappingsOf(subscription))
}

// chooseMappings returns the mappings that a list names by their source tables, in its order. A table and its history go together.
func chooseMappings(mappings []catalog.Mapping, tables, who string) (chosen []catalog.Mapping, err error) {
	list := SplitList(tables)
	if whole, err := parsePattern(tables); err == nil && len(list) > 1 {
		if found, _ := matchMappings(mappings, whole); len(found) > 0 {
			list = []string{tables} // one name with spaces in it
		}
	} else if len(list) == 0 {
		return nil, err
	}
	units, seen := replicate.Units(mappings), map[uuid.UUID]bool{}
	for _, typed := range list {
		from, err := parsePattern(typed)
		if err != nil {
			return nil, err
		}
		found, err := matchMappings(mappings, from)
		if err != nil {
			return nil, err
		}
		if len(found) == 0 {
			return nil, change.NotFound.Errorf("%s no table %s", who, from.typed).Hintf("sys.cdc_table_mappings lists the mapped tables.")
		}
		for _, m := range found {
			if !seen[m.Unit()] {
				seen[m.Unit()] = true
				chosen = append(chosen, units[slices.IndexFunc(units, func(u replicate.Unit) bool { return u[0].ID == m.Unit() })]...)
			}
		}
	}
	return chosen, nil
}

// matchMappings finds mappings by one name, or all of them by *.*. A name without a schema must be in one schema only.
func matchMappings(mappings []catalog.Mapping, from pattern) ([]catalog.Mapping, error) {
	if from.star() && from.schema == from.table {
		return mappings, nil
	}
	var listing datastore.Listing
	for _, m := range mappings {
		listing.Schemas = append(listing.Schemas, m.Source.Name.Schema)
		listing.Tables = append(listing.Tables, datastore.Listed{Name: m.Source.Name})
	}
	var found []datastore.Listed
	for _, listing.DefaultSchema = range slices.Compact(slices.Sorted(slices.Values(listing.Schemas))) {
		_, more, err := from.find(listing)
		switch {
		case err != nil:
			return nil, err
		case len(more) > 0 && len(found) > 0 && more[0].Name != found[0].Name:
			return nil, change.InvalidArgument.Errorf("%s could mean %s or %s", from.typed, found[0].Name, more[0].Name).Hintf("Give its schema.")
		case len(more) > 0:
			found = more
		}
	}
	return slices.DeleteFunc(slices.Clone(mappings), func(m catalog.Mapping) bool { return !slices.Contains(found, datastore.Listed{Name: m.Source.Name}) }), nil
}

// reload puts changed mappings into effect. A stopped subscription with nothing left to resume lets go of the log.
func (e *Engine) reload(ctx context.Context, sub subscription) error {
	if r := e.runner(sub.ID); r != nil {
		return r.Reload(ctx)
	}
	if slices.ContainsFunc(e.Catalog.State().MappingsOf(sub.ID), catalog.Mapping.IsActive) {
		return nil
	}
	return sub.source.log.Release(sub.ID)
}

// paused runs work between two transactions of some subscriptions, which take up what it changed before their next.
func (e *Engine) paused(ctx context.Context, subs []subscription, work func() error) error {
	for _, sub := range subs {
		if r := e.runner(sub.ID); r != nil {
			release, err := r.Pause(ctx)
			if err != nil {
				return err
			}
			defer release()
			defer r.Changed()
		}
		if err := replicate.Recover(ctx, e.Catalog, sub.target.datastore, sub.ID); err != nil {
			return err
		}
	}
	return work()
}

// fresh returns some mappings as they are now. One that a subscription follows can change without the turn.
func (e *Engine) fresh(mappings []catalog.Mapping) []catalog.Mapping {
	state, now := e.Catalog.State(), make([]catalog.Mapping, len(mappings))
	for i, m := range mappings {
		now[i] = state.MappingWithID(m.ID)
	}
	return now
}
