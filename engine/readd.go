package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/mapping"
)

// ReaddTables accepts what has happened to tables on the source so far, so that the subscription follows it
// whatever its OnDDL. A subscription that such a change had stopped goes on.
func (e *Engine) ReaddTables(ctx context.Context, name, tables string, notify datastore.Notify) error {
	return e.withMappings(ctx, name, tables, func(sub subscription, chosen []catalog.Mapping) error {
		var through change.LSN
		if slices.ContainsFunc(chosen, catalog.Mapping.IsActive) || e.running(sub.Subscription) {
			var err error
			if through, err = e.mark(ctx, sub, notify); err != nil {
				return err
			}
		}
		if err := e.paused(ctx, []subscription{sub}, func() error { return e.readd(ctx, sub, e.fresh(chosen), through, notify) }); err != nil {
			return err
		}
		e.noteEach(sub, chosen, "re-added")
		if failure := e.Catalog.State().SubscriptionWithID(sub.ID).Failure; failure == nil || failure.Code != change.DefinitionChanged {
			return nil
		}
		if err := e.start(ctx, sub, nil, notify); err != nil {
			notify("Subscription " + sub.Name + " cannot go on yet: " + err.Error())
		} else {
			notify("Subscription " + sub.Name + " was started again.")
		}
		return nil
	})
}

func (e *Engine) readd(ctx context.Context, sub subscription, chosen []catalog.Mapping, through change.LSN, notify datastore.Notify) error {
	present, err := e.presentTables(ctx, sub, chosen)
	if err != nil {
		return err
	}
	var remarks []string
	err = e.Catalog.Update(func(s *catalog.State) error {
		for i, m := range chosen {
			now := present[i]
			if now.ID != m.Source.ID {
				remarks = append(remarks, now.Name.String()+" is another table than the one that was mapped, so it has to be copied again.")
				replace(s, m, mapping.Rebound(m.Shape, now))
				sub.source.tidy.Store(false)
			} else if differences := now.Differences(m.Source); len(differences) > 0 {
				remarks = append(remarks, fmt.Sprintf("%s will follow its source, where %s.", m.Target, strings.Join(differences, "; ")))
			}
			s.Mappings.Edit(m.ID, func(m *catalog.Mapping) { m.Readded = &through })
		}
		return nil
	})
	if err == nil {
		tell(remarks, notify)
	}
	return err
}

// replace gives a mapping a shape that the target's rows do not suit.
func replace(s *catalog.State, m catalog.Mapping, shape catalog.Shape) {
	s.Mappings.Edit(m.ID, func(m *catalog.Mapping) { m.Shape = shape })
	if m.InScope() {
		s.EditUnits([]catalog.Mapping{m}, (*catalog.Mapping).FlagForRefresh)
	}
}

// presentTables returns the table that each mapping now stands for: the one that has its name, or else the one that it had.
func (e *Engine) presentTables(ctx context.Context, sub subscription, mappings []catalog.Mapping) ([]*change.Table, error) {
	byName, err := namesakes(ctx, sub.source.db, mappings)
	if err != nil {
		return nil, err
	}
	byID, err := sub.source.db.Describe(ctx, catalog.SourceTables(mappings))
	if err != nil {
		return nil, err
	}
	present, all := make([]*change.Table, len(mappings)), e.Catalog.State().MappingsOf(sub.ID)
	for i, m := range mappings {
		now := cmp.Or(byName[m.Source.Name], byID[m.Source.ID])
		if present[i] = now; now == nil {
			return nil, change.NotFound.Errorf("the source no longer has %s", m.Source.Name).Hintf("Unmap it with sp_cdc_unmap_table.")
		}
		if at := slices.IndexFunc(all, func(other catalog.Mapping) bool {
			moves := byName[other.Source.Name] != nil && slices.ContainsFunc(mappings, func(m catalog.Mapping) bool { return m.ID == other.ID })
			return other.ID != m.ID && other.Source.ID == now.ID && !moves
		}); at >= 0 {
			return nil, change.AlreadyExists.Errorf("%s is now the table that was mapped as %s", now.Name, all[at].Source.Name).
				Hintf("If they have swapped names, name both in one call. Otherwise unmap one with sp_cdc_unmap_table.")
		}
	}
	return present, nil
}

// namesakes returns the source's tables that have the mappings' names.
func namesakes(ctx context.Context, db datastore.Datastore, mappings []catalog.Mapping) (map[change.TableName]*change.Table, error) {
	listing, err := db.Tables(ctx)
	if err != nil {
		return nil, err
	}
	wanted := map[change.TableName]bool{}
	for _, m := range mappings {
		wanted[m.Source.Name] = true
	}
	var names []change.TableName
	for _, t := range listing.Tables {
		if wanted[t.Name] && t.Unmappable == "" {
			names = append(names, t.Name)
		}
	}
	return datastore.DescribeNamed(ctx, db, names)
}

// rebind lets a refresh take the table that now has a mapping's name and columns, as on a restored server.
func (e *Engine) rebind(ctx context.Context, sub subscription, flagged []catalog.Mapping) error {
	tables, err := namesakes(ctx, sub.source.db, flagged)
	if err != nil {
		return err
	}
	all := e.Catalog.State().MappingsOf(sub.ID)
	return e.Catalog.Update(func(s *catalog.State) error {
		for _, m := range flagged {
			now := tables[m.Source.Name]
			if now == nil || now.ID == m.Source.ID && len(now.Differences(m.Source)) == 0 ||
				slices.ContainsFunc(all, func(other catalog.Mapping) bool {
					return other.IsActive() && other.ID != m.ID && other.Source.ID == now.ID
				}) {
				continue
			}
			if shape := mapping.Rebound(m.Shape, now); len(now.Differences(shape.Source)) == 0 && (now.ID != m.Source.ID || !m.Type.KeepsHistory()) {
				replace(s, m, shape)
				sub.source.tidy.Store(false)
			}
		}
		return nil
	})
}
