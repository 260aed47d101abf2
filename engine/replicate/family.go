package replicate

import (
	"context"
	"slices"

	"github.com/google/uuid"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/mapping"
)

// family is what the source's foreign keys tie together among a subscription's tables.
//
// An action that sets off another is followed through the rows of the middle table's target. That works only
// while both targets stand at the same place in the log, so linked tables are copied together.
type family struct {
	links []mapping.Link
	// below has the links that an action on a table can lead to.
	below   map[change.TableID][]mapping.Link
	tangled bool
}

func newFamily(mappings []catalog.Mapping) family {
	f := family{links: mapping.Links(mappings), below: map[change.TableID][]mapping.Link{}, tangled: mapping.Tangled(mappings)}
	children := map[change.TableID][]mapping.Link{}
	for _, l := range f.links {
		children[l.Parent.Source.ID] = append(children[l.Parent.Source.ID], l)
	}
	for top := range children {
		for reached, i := []change.TableID{top}, 0; i < len(reached); i++ {
			for _, l := range children[reached[i]] {
				if f.below[top] = append(f.below[top], l); !slices.Contains(reached, l.Child.Source.ID) {
					reached = append(reached, l.Child.Source.ID)
				}
			}
		}
	}
	return f
}

// linked returns a mapping, and all that links join it to.
func (f family) linked(m catalog.Mapping) []catalog.Mapping {
	all, seen := []catalog.Mapping{m}, map[uuid.UUID]bool{m.ID: true}
	for i := 0; i < len(all); i++ {
		for _, l := range f.links {
			for _, pair := range [][2]catalog.Mapping{{l.Parent, l.Child}, {l.Child, l.Parent}} {
				if pair[0].ID == all[i].ID && !seen[pair[1].ID] {
					all, seen[pair[1].ID] = append(all, pair[1]), true
				}
			}
		}
	}
	return all
}

// join makes one unit of those that are linked, in the place of the last.
func (f family) join(units []Unit) (joined []Unit) {
	for _, u := range units {
		if linked := f.linked(u[0]); len(linked) > 1 {
			if at := slices.IndexFunc(joined, func(earlier Unit) bool {
				return slices.ContainsFunc(linked, func(m catalog.Mapping) bool { return m.ID == earlier[0].ID })
			}); at >= 0 {
				u = slices.Concat(joined[at], u)
				joined = slices.Delete(joined, at, at+1)
			}
		}
		joined = append(joined, u)
	}
	return joined
}

// stranded is the fault of an action that must reach a table through one whose target is elsewhere in the log.
type stranded struct{ mapping.Link }

func (s stranded) Error() string {
	return "depends through a foreign key on rows of " + s.Parent.Source.Name.String() + ", which was copied at another time"
}

// checkCascades says why the tables to be copied could not be mirrored after that. It goes by the present
// definitions, since the other mappings may have yet to follow theirs.
func (r *refresh) checkCascades(ctx context.Context) error {
	m := r.mirror
	if !slices.ContainsFunc(r.mappings, func(p catalog.Mapping) bool { return len(p.Source.Cascades) > 0 }) {
		return nil
	}
	all := m.Catalog.State().MappingsOf(m.Subscription)
	present, err := m.Source.Describe(ctx, catalog.SourceTables(all))
	if err != nil {
		return err
	}
	for i, p := range all {
		if now := present[p.Source.ID]; now != nil {
			all[i].Source = now
		}
	}
	for _, p := range r.mappings {
		if err := mapping.CheckCascades(p, all); err != nil && r.wanted(p) {
			return r.awaitParents(ctx, p, all, err)
		}
	}
	return nil
}

// awaitParents makes a refusal passing if a parent is a new table, which a wildcard is about to map.
func (r *refresh) awaitParents(ctx context.Context, child catalog.Mapping, all []catalog.Mapping, refusal error) error {
	listing, err := r.mirror.Source.Tables(ctx)
	if err != nil {
		return err
	}
	for _, w := range r.mirror.Catalog.State().SubscriptionWithID(r.mirror.Subscription).Wildcards {
		if at := slices.IndexFunc(listing.Tables, func(t datastore.Listed) bool {
			return w.Awaits(t.Name, t.ID) && t.Unmappable == "" && !slices.Contains(catalog.SourceTables(all), t.ID) &&
				slices.ContainsFunc(child.Source.Cascades, func(key change.Cascade) bool { return key.Parent == t.Name })
		}); at >= 0 {
			return change.Unreachable.Errorf("%s waits for the new table %s to be mapped", child.Source.Name, listing.Tables[at].Name)
		}
	}
	return refusal
}
