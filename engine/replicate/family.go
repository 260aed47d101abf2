package replicate

import (
	"slices"

	"github.com/google/uuid"

	"millrace/catalog"
	"millrace/engine/change"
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
