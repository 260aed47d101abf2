package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/google/uuid"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/datastore"
)

// Reassign rereads the definitions of target tables, for all the mappings that a list names or none.
// If to is set, their type is switched to it.
func (e *Engine) Reassign(ctx context.Context, names []string, tables string, to catalog.MappingType, notify datastore.Notify) error {
	return e.withSubscriptions(ctx, names, func(subs []subscription) error {
		return e.paused(ctx, subs, func() error {
			var all []catalog.Mapping
			for _, sub := range subs {
				all = append(all, e.Catalog.State().MappingsOf(sub.ID)...)
			}
			chosen, err := chooseAmong(subs, all, tables)
			if err != nil {
				return err
			}
			var revisions []revision
			for _, sub := range subs {
				its := slices.DeleteFunc(slices.Clone(chosen), func(m catalog.Mapping) bool { return m.Subscription != sub.ID })
				more, err := e.revise(ctx, sub, its, func(m *catalog.Mapping, _ *change.Table) error {
					if to == "" {
						return nil
					}
					return m.SwitchType(to)
				})
				if err != nil {
					return err
				}
				if err := firstUnready(more); err != nil {
					return err
				}
				revisions = append(revisions, more...)
			}
			if err := e.storeRevisions(revisions, notify); err != nil {
				return err
			}
			for _, r := range revisions {
				tell(leftOut(r.pairing), notify)
			}
			return nil
		})
	})
}

func chooseAmong(subs []subscription, all []catalog.Mapping, tables string) ([]catalog.Mapping, error) {
	switch {
	case tables == AllTables:
		return all, nil
	case len(subs) == 1:
		return chooseMappings(all, tables, "subscription "+subs[0].Name+" maps")
	}
	return chooseMappings(all, tables, "those subscriptions map")
}

// AllTables names every table of a subscription.
const AllTables = "*.*"

// MappingChange is what to change about a mapping. What is nil stays as it is.
type MappingChange struct {
	Method                       *catalog.Method
	KeyColumns, Excluded, Filter *string
	NullInvalid                  *bool
}

// ChangeMapping changes the mappings that a list names, all or none.
func (e *Engine) ChangeMapping(ctx context.Context, name, tables string, c MappingChange, notify datastore.Notify) error {
	return e.withMappings(ctx, name, tables, func(sub subscription, chosen []catalog.Mapping) error {
		if c.KeyColumns != nil { // they may name one
			if err := e.houseDerived(ctx, sub, notify); err != nil {
				return err
			}
		}
		return e.reshape(ctx, sub, chosen, notify, func() ([]revision, error) {
			chosen := e.fresh(chosen)
			excluding := slices.Clone(chosen)
			if c.Excluded != nil {
				if err := excludeAhead(ctx, sub, excluding, *c.Excluded); err != nil {
					return nil, err
				}
			}
			revisions, err := e.revise(ctx, sub, chosen, func(m *catalog.Mapping, target *change.Table) error {
				m.Excluded = excluding[slices.IndexFunc(excluding, func(other catalog.Mapping) bool { return other.ID == m.ID })].Excluded
				m.Method, m.NullInvalid = *cmp.Or(c.Method, &m.Method), *cmp.Or(c.NullInvalid, &m.NullInvalid)
				if m.Filter = *cmp.Or(c.Filter, &m.Filter); c.KeyColumns == nil || m.HistoryOf != uuid.Nil {
					return nil
				}
				return setKeyColumns(&m.Shape, *c.KeyColumns, target)
			})
			return revisions, cmp.Or(err, firstUnready(slices.DeleteFunc(slices.Clone(revisions), func(r revision) bool { return !r.wasReady })))
		})
	})
}

// excludeAhead is exclude, where a column that the source has gained can be named before the subscription gets to it.
func excludeAhead(ctx context.Context, sub subscription, mappings []catalog.Mapping, list string) error {
	present, err := sub.source.db.Describe(ctx, catalog.SourceTables(mappings))
	if err != nil {
		return err
	}
	for i, m := range mappings {
		both := *m.Source
		for _, c := range cmp.Or(present[both.ID], m.Source).Columns {
			if m.Source.ColumnWithID(c.ID) < 0 {
				both.Columns = append(slices.Clip(both.Columns), c)
			}
		}
		mappings[i].Source = &both
	}
	return exclude(mappings, list, true)
}
