package replicate

import (
	"cmp"
	"slices"

	"github.com/google/uuid"

	"millrace/catalog"
	"millrace/engine/change"
)

// Unit is what a refresh copies in one transaction: a table, and its history if it has one.
type Unit []catalog.Mapping

// Units gathers mappings into units, in the order of their tables.
func Units(mappings []catalog.Mapping) (units []Unit) {
	at := map[uuid.UUID]int{}
	for _, m := range mappings {
		if m.HistoryOf == uuid.Nil {
			at[m.ID], units = len(units), append(units, Unit{m})
		}
	}
	for _, m := range mappings {
		if i, ok := at[m.HistoryOf]; ok {
			units[i] = append(units[i], m)
		}
	}
	return units
}

// Ordered returns the order of a refresh: the groups, and then the rest with parents before children by the target's
// foreign keys. The error names a group that contradicts those. Keys that go round in a circle allow any order.
func Ordered(mappings []catalog.Mapping, parents map[change.TableName][]change.TableName) ([]Unit, error) {
	units := Units(mappings)
	slices.SortStableFunc(units, func(a, b Unit) int {
		x, y := a[0].Order, b[0].Order
		switch {
		case x != nil && y != nil:
			return cmp.Or(cmp.Compare(x.Group, y.Group), cmp.Compare(x.Sequence, y.Sequence))
		case x != nil:
			return -1
		case y != nil:
			return 1
		}
		return 0
	})
	g := newLineage(units, parents)
	var ordered []Unit
	var contradiction error
	placed := make([]bool, len(units))
	for i, u := range units {
		if u[0].Order == nil {
			g.visit(i, placed, func(i int) { ordered = append(ordered, units[i]) })
			continue
		}
		placed[i], ordered = true, append(ordered, u)
		for _, parent := range g[i] {
			if contradiction == nil && !placed[parent] && !g.descends(parent, i) {
				contradiction = change.InvalidArgument.Errorf("the refresh order puts %s before %s, but on the target %s has a foreign key to %s",
					u[0].Source.Name, units[parent][0].Source.Name, u[0].Target, units[parent][0].Target).
					Hintf("Put %s first with sp_cdc_set_refresh_order, or leave both out of the groups.", units[parent][0].Source.Name)
			}
		}
	}
	return ordered, contradiction
}

// lineage has the parents of each unit, by index.
type lineage [][]int

func newLineage(units []Unit, parents map[change.TableName][]change.TableName) lineage {
	index := map[change.TableName]int{}
	for i, u := range units {
		for _, m := range u {
			index[m.Target] = i
		}
	}
	g := make(lineage, len(units))
	for child, i := range index {
		for _, parent := range parents[child] {
			if at, copied := index[parent]; copied {
				g[i] = append(g[i], at)
			}
		}
		slices.Sort(g[i])
	}
	return g
}

// visit reaches a unit after those of its ancestors that have not been seen.
func (g lineage) visit(i int, seen []bool, reach func(int)) {
	if seen[i] {
		return
	}
	seen[i] = true
	for _, parent := range g[i] {
		g.visit(parent, seen, reach)
	}
	reach(i)
}

func (g lineage) descends(i, ancestor int) bool {
	seen := make([]bool, len(g))
	g.visit(i, seen, func(int) {})
	return seen[ancestor]
}
