package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/mapping"
	"millrace/engine/replicate"
)

// pairColumns fills in each mapping's columns, and vets the target tables that exist.
func (m *mapper) pairColumns(ctx context.Context) error {
	targets, err := describeTargets(ctx, m.sub.target.datastore, m.mappings)
	if err != nil {
		return err
	}
	if err := exclude(m.mappings, m.request.Excluded, !m.unasked); err != nil {
		return err
	}
	for i := range m.mappings {
		added := &m.mappings[i]
		target := targets[added.Target]
		if added.HistoryOf == uuid.Nil {
			if err := setKeyColumns(&added.Shape, m.request.KeyColumns, cmp.Or(target, added.Source)); err != nil {
				return err
			}
		}
		if added.Created = target == nil; added.Created {
			if target, err = mapping.Define(added.Shape); err != nil {
				return err
			}
			m.missing = append(m.missing, target)
		}
		pairing, err := mapping.Pair(added.Shape, target, added.Source)
		if err != nil {
			return err
		}
		added.Shape, m.remarks = pairing.Shape, slices.Concat(m.remarks, leftOut(pairing), cautions(catalog.Shape{}, pairing.Shape))
		if err := m.checkReady(added, target); err != nil {
			return err
		}
		if added.Created {
			continue
		}
		if err := m.vet(ctx, added.Shape); err != nil {
			return err
		}
	}
	return nil
}

// checkReady lets a mapping wait for more of its target's columns to be mapped. It must not stop the others meanwhile.
func (m *mapper) checkReady(added *catalog.Mapping, target *change.Table) error {
	err := mapping.CheckReady(added.Shape, target, added.Source)
	switch {
	case err == nil || m.unasked || !slices.ContainsFunc(target.Columns, func(c change.Column) bool { return c.Generated == "" && added.Filling(c.Name) < 0 }):
		return err
	case m.running(m.sub.Subscription):
		m.remarkf("%s is parked, until you flag it with sp_cdc_flag_for_refresh: %v", added.Source.Name, err)
		added.Park()
	default:
		m.remarkf("The subscription cannot start yet: %v", err)
	}
	return nil
}

func leftOut(p mapping.Pairing) (remarks []string) {
	for _, name := range p.LeftOut {
		remarks = append(remarks, fmt.Sprintf("The target's %s has no column %s, so that column of the source's %s is left out.", p.Target, name, p.Source.Name))
	}
	return remarks
}

// exclude sets the columns that some mappings leave out. If strict, each name must be in one of their tables.
func exclude(mappings []catalog.Mapping, list string, strict bool) error {
	for i := range mappings {
		mappings[i].Excluded = nil
	}
	for _, typed := range SplitList(list) {
		found := false
		for i, m := range mappings {
			names, _, err := pickColumns(typed, m.Source)
			if err != nil {
				return err
			}
			mappings[i].Excluded, found = append(m.Excluded, names...), found || len(names) > 0
		}
		if strict && !found && len(mappings) > 0 {
			return noColumn(mappings[0].Source, typed)
		}
	}
	return nil
}

// setKeyColumns sets the columns of a target by which its rows are found.
func setKeyColumns(s *catalog.Shape, list string, target *change.Table) error {
	names, unknown, err := pickColumns(list, target)
	switch s.KeyColumns = names; {
	case unknown != "":
		return noColumn(target, unknown)
	case len(names) > 0 && s.Type == catalog.LiveAudit:
		return change.InvalidArgument.Errorf("a live_audit mapping only appends, so it has no use for @key_columns").Hintf("Leave that argument out.")
	}
	return err
}

// vet checks a target table that was there before its mapping.
func (m *mapper) vet(ctx context.Context, s catalog.Shape) error {
	db := m.sub.target.db
	if db == nil {
		return errNoRows
	}
	if err := checkAccepted(ctx, db, s); err != nil {
		return err
	}
	switch hasRows, err := db.HasRows(ctx, s.Target); {
	case err != nil || !hasRows || s.Type == catalog.LiveAudit:
		return err
	case m.unasked:
		return change.AlreadyExists.Errorf("%s already holds rows on the target", s.Target)
	case s.Type == catalog.SoftDelete:
		m.remarkf("%s already holds rows on the target. The refresh will flag those that the source lacks as deleted.", s.Target)
	default:
		m.remarkf("%s already holds rows on the target. The refresh will clear it.", s.Target)
	}
	return nil
}

// setUp publishes the tables, creates their targets, and only then stores the mappings.
func (m *mapper) setUp(ctx context.Context) error {
	if err := m.publish(ctx, m.sub, m.mappings, func(text string) { m.remarkf("%s", text) }); err != nil {
		return err
	}
	var toCreate []change.TableID
	for _, added := range m.mappings {
		if added.Created && !m.unlike {
			toCreate = append(toCreate, added.Source.ID)
		}
	}
	types, err := m.sub.source.db.Types(ctx, toCreate)
	if err != nil {
		return err
	}
	if err := m.sub.target.datastore.Create(ctx, m.missing, types); err != nil {
		return err
	}
	return m.update(func(s *catalog.State) error {
		for _, added := range m.mappings {
			s.Mappings.Put(added)
		}
		s.EditUnits(slices.DeleteFunc(slices.Clone(m.mappings), catalog.Mapping.InScope), (*catalog.Mapping).Park)
		if m.schema != "" {
			s.Subscriptions.Edit(m.sub.ID, func(sub *catalog.Subscription) {
				sub.DropWildcard(m.schema)
				sub.Wildcards = append(sub.Wildcards, catalog.Wildcard{Schema: m.schema, Request: m.request})
			})
		}
		return nil
	})
}

// publish has the source log what some mappings need, having noted that it must be tidied one day.
func (e *Engine) publish(ctx context.Context, sub subscription, mappings []catalog.Mapping, notify datastore.Notify) error {
	if err := e.setPublished(sub.source, true); err != nil {
		return err
	}
	return replicate.Publish(ctx, sub.source.db, mappings, notify)
}

// describeTargets returns the definitions of the mappings' target tables that exist.
func describeTargets(ctx context.Context, db datastore.Datastore, mappings []catalog.Mapping) (map[change.TableName]*change.Table, error) {
	names := make([]change.TableName, len(mappings))
	for i, m := range mappings {
		names[i] = m.Target
	}
	return datastore.DescribeNamed(ctx, db, names)
}

// checkAccepted says why a target cannot store a shape's values.
func checkAccepted(ctx context.Context, target datastore.Target, s catalog.Shape) error {
	rows, err := mapping.Rows(s)
	if err != nil {
		return err
	}
	return target.Accepts(ctx, rows)
}

// checkTypes is checkAccepted, unless the source has changed as of its present definition, ahead. The target
// may then have been altered to suit that already, and it is left to the subscription to say.
func checkTypes(ctx context.Context, db datastore.Target, s catalog.Shape, ahead *change.Table) error {
	if len(ahead.Differences(s.Source)) > 0 {
		return nil
	}
	return checkAccepted(ctx, db, s)
}
