package engine

import (
	"context"
	"reflect"
	"slices"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/mapping"
)

// UnmapTables takes tables out of a subscription. Their targets stay as they are.
func (e *Engine) UnmapTables(ctx context.Context, name, source string, notify datastore.Notify) error {
	return e.withSubscription(ctx, name, func(sub subscription) error {
		err := e.editMappings(ctx, sub, source, "unmapped", func(s *catalog.State, m catalog.Mapping, wholeSchema bool) {
			s.Mappings.Delete(m)
			if wholeSchema {
				s.Subscriptions.Edit(sub.ID, func(sub *catalog.Subscription) {
					sub.Schemas = slices.DeleteFunc(slices.Clone(sub.Schemas), func(schema string) bool { return schema == m.Source.Name.Schema })
				})
			}
		})
		if sub.source.tidy.Store(false); err == nil {
			e.tidyOrDefer(ctx, sub.source, notify)
		}
		return err
	})
}

// FlagForRefresh has tables copied again: at once if the subscription is running, or else when it starts.
func (e *Engine) FlagForRefresh(ctx context.Context, name, source string) error {
	return e.withSubscription(ctx, name, func(sub subscription) error {
		return e.editMappings(ctx, sub, source, "flagged for refresh", func(s *catalog.State, m catalog.Mapping, _ bool) {
			s.Mappings.Edit(m.ID, (*catalog.Mapping).FlagForRefresh)
		})
	})
}

// editMappings changes the mappings that source names. It needs no connection, so it serves when a table or its server is gone.
func (e *Engine) editMappings(ctx context.Context, sub subscription, source, done string, edit func(s *catalog.State, m catalog.Mapping, wholeSchema bool)) error {
	from, err := parsePattern(source)
	if err != nil {
		return err
	}
	chosen, err := chooseMappings(e.Catalog.State().MappingsOf(sub.ID), from)
	if err != nil {
		return err
	}
	if len(chosen) == 0 {
		return change.NotFound.Errorf("subscription %s maps no table %s", sub.Name, from.typed).Hintf("sys.cdc_table_mappings lists its tables.")
	}
	if err := e.Catalog.Update(func(s *catalog.State) error {
		for _, m := range chosen {
			edit(s, m, from.star())
		}
		return nil
	}); err != nil {
		return err
	}
	for _, m := range chosen {
		e.note(sub.Subscription, m.Source.Name.String(), done)
	}
	return e.reload(ctx, sub)
}

// chooseMappings finds mappings by their source tables. A name without a schema must be in one schema only.
func chooseMappings(mappings []catalog.Mapping, from pattern) ([]catalog.Mapping, error) {
	var listing datastore.Listing
	for _, m := range mappings {
		listing.Schemas = append(listing.Schemas, m.Source.Name.Schema)
		listing.Tables = append(listing.Tables, datastore.Listed{Name: m.Source.Name})
	}
	var found []datastore.Listed
	for _, listing.DefaultSchema = range slices.Compact(slices.Clone(listing.Schemas)) {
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
	return slices.DeleteFunc(mappings, func(m catalog.Mapping) bool { return !slices.Contains(found, datastore.Listed{Name: m.Source.Name}) }), nil
}

// reload puts changed mappings into effect. A stopped subscription with nothing left to resume lets go of the log.
func (e *Engine) reload(ctx context.Context, sub subscription) error {
	if r := e.runner(sub.ID); r != nil {
		return r.Reload(ctx)
	}
	if slices.ContainsFunc(e.Catalog.State().MappingsOf(sub.ID), func(m catalog.Mapping) bool { return m.Status == catalog.Active }) {
		return nil
	}
	return sub.source.log.Release(sub.ID)
}

// rebind lets a refresh take the table that now has a mapping's name and columns, as on a restored server.
func (e *Engine) rebind(ctx context.Context, sub subscription) error {
	flagged := slices.DeleteFunc(e.Catalog.State().MappingsOf(sub.ID), func(m catalog.Mapping) bool { return m.Status != catalog.Refresh })
	var names []change.TableName
	for _, m := range flagged {
		names = append(names, m.Source.Name)
	}
	tables, err := describeNamed(ctx, sub.source.db, names)
	if err != nil {
		return err
	}
	return e.Catalog.Update(func(s *catalog.State) error {
		for _, m := range flagged {
			if now := tables[m.Source.Name]; now != nil && !reflect.DeepEqual(now, m.Source) {
				if rebound, ok := mapping.Rebound(m, now); ok {
					rebound.FlagForRefresh()
					s.Mappings.Put(rebound)
					sub.source.tidy.Store(false)
				}
			}
		}
		return nil
	})
}
