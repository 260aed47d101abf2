package replicate

import (
	"context"
	"slices"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/mapping"
)

// prepare brings the mappings up to their tables' present definitions, has their changes logged, and returns them in order.
func (r *refresh) prepare(ctx context.Context) ([]Unit, error) {
	m := r.mirror
	ids := catalog.SourceTables(r.mappings)
	tables, err := m.Source.Describe(ctx, ids)
	if err != nil {
		return nil, err
	}
	for i, p := range r.mappings {
		now := tables[p.Source.ID]
		if now == nil {
			return nil, mapping.Changed(p.Shape, "was dropped")
		}
		if p.Altering == nil && !m.outdated(p, now) {
			continue
		}
		if r.mappings[i].Shape, err = r.follow(ctx, p, now); err != nil {
			return nil, err
		}
	}
	if err := r.publish(ctx); err != nil {
		return nil, err
	}
	sizes, err := m.Source.Sizes(ctx, ids)
	if err != nil {
		return nil, err
	}
	m.update(func(p *progress) { p.copying = newCopying(sizes) })
	parents, err := m.Target.Parents(ctx)
	units, _ := Ordered(r.mappings, parents) // a contradiction is refused at the start; later it does no harm
	return newFamily(m.mappings()).join(units), err
}

// follow takes a table that is about to be copied straight to a definition.
func (r *refresh) follow(ctx context.Context, p catalog.Mapping, now *change.Table) (catalog.Shape, error) {
	m := r.mirror
	release, err := m.Pause(ctx)
	if err != nil {
		return p.Shape, err
	}
	defer release()
	if err := Recover(ctx, m.Catalog, m.Target, m.Subscription); err != nil || !r.wanted(p) {
		return p.Shape, err
	}
	if p = m.Catalog.State().MappingWithID(p.ID); p.Source == nil || !m.outdated(p, now) {
		return p.Shape, nil
	}
	step, err := m.stepTo(ctx, p, now, p.Readded != nil)
	if err != nil {
		return p.Shape, err
	}
	return step.Next, m.alter(ctx, p, step)
}

// Publish has a source log what some mappings need.
func Publish(ctx context.Context, source datastore.Source, mappings []catalog.Mapping, notify datastore.Notify) error {
	tables, whole := catalog.Mirrored(mappings)
	if len(whole) > 0 {
		if err := source.PublishWhole(ctx, whole, notify); err != nil {
			return err
		}
	}
	return source.Publish(ctx, tables, notify)
}

// publish has the source log the tables to be copied, and their parents.
func (r *refresh) publish(ctx context.Context) error {
	logged := r.mappings
	if r.hasCascades() {
		all, err := r.presentMappings(ctx)
		if err != nil {
			return err
		}
		logged = mapping.WithParents(logged, all)
	}
	return Publish(ctx, r.mirror.Source, logged, func(text string) { r.mirror.Report(catalog.Info, "", text) })
}

func (r *refresh) hasCascades() bool {
	return slices.ContainsFunc(r.mappings, func(m catalog.Mapping) bool { return m.Method == catalog.Mirror && len(m.Source.Cascades) > 0 })
}

// presentMappings returns the subscription's mappings whose tables are still there, in the
// definitions that those have now. A parked one hears of neither a change nor a drop.
func (r *refresh) presentMappings(ctx context.Context) (present []catalog.Mapping, _ error) {
	all := r.mirror.Catalog.State().MappingsOf(r.mirror.Subscription)
	tables, err := r.mirror.Source.Describe(ctx, catalog.SourceTables(all))
	for _, m := range all {
		if m.Source = tables[m.Source.ID]; m.Source != nil {
			present = append(present, m)
		}
	}
	return present, err
}

// checkCascades says why the tables to be copied could not be mirrored after that. It must follow
// the snapshot, since only what happens to their parents later has them copied again.
func (r *refresh) checkCascades(ctx context.Context) error {
	if !r.hasCascades() {
		return nil
	}
	if _, err := r.mirror.Capture.Mark(ctx); err != nil { // only the log tells a table from a new one of its name
		return err
	}
	all, err := r.presentMappings(ctx)
	if err != nil {
		return err
	}
	for _, p := range r.mappings {
		if err := mapping.CheckCascades(p, all); err != nil && r.wanted(p) {
			return r.explainRefusal(ctx, p, all, err)
		}
	}
	return nil
}

// explainRefusal names a parent that was dropped. It makes a refusal passing if a parent is a new table, which a wildcard is about to map.
func (r *refresh) explainRefusal(ctx context.Context, child catalog.Mapping, all []catalog.Mapping, refusal error) error {
	for _, parent := range r.mirror.Catalog.State().MappingsOf(r.mirror.Subscription) {
		if refersTo(child, parent.Source.Name) && !slices.Contains(catalog.SourceTables(all), parent.Source.ID) {
			return change.DefinitionChanged.Errorf("%s was dropped, and %s cannot be mirrored without its changes", parent.Source.Name, child.Source.Name).
				Hintf("Take the table that now has its name with sp_cdc_readd_table, or park or unmap both. Then start the subscription.")
		}
	}
	listing, err := r.mirror.Source.Tables(ctx)
	if err != nil {
		return err
	}
	for _, w := range r.mirror.Catalog.State().SubscriptionWithID(r.mirror.Subscription).Wildcards {
		if at := slices.IndexFunc(listing.Tables, func(t datastore.Listed) bool {
			return w.Awaits(t.Name, t.ID) && t.Unmappable == "" && !slices.Contains(catalog.SourceTables(all), t.ID) && refersTo(child, t.Name)
		}); at >= 0 {
			return change.Unreachable.Errorf("%s waits for the new table %s to be mapped", child.Source.Name, listing.Tables[at].Name)
		}
	}
	return refusal
}

func refersTo(child catalog.Mapping, parent change.TableName) bool {
	return slices.ContainsFunc(child.Source.Cascades, func(key change.Cascade) bool { return key.Parent == parent })
}
