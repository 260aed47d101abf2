package mapping

import (
	"slices"
	"sync"

	"millrace/catalog"
	"millrace/engine/change"
)

// Link is a foreign key that another one's action can set off. The log has neither's rows, so the child's are found from the parent's target.
type Link struct{ Parent, Child catalog.Mapping }

// Links returns those between some mappings.
func Links(mappings []catalog.Mapping) (links []Link) {
	parentOf := parentFinder(mappings)
	for _, child := range mappings {
		for _, key := range child.Source.Cascades {
			if parent, ok := parentOf(key); ok && child.Method == catalog.Mirror && relays(parent.Source, key) {
				links = append(links, Link{parent, child})
			}
		}
	}
	return links
}

// WithParents returns some mappings, and the others among all whose changes cascade to them. The source must log those even if they are parked.
func WithParents(some, all []catalog.Mapping) []catalog.Mapping {
	with, parentOf := slices.Clone(some), parentFinder(all)
	for _, child := range some {
		for _, key := range child.Source.Cascades {
			parent, ok := parentOf(key)
			if ok && child.Method == catalog.Mirror && !slices.ContainsFunc(with, func(m catalog.Mapping) bool { return m.ID == parent.ID }) {
				with = append(with, parent)
			}
		}
	}
	return with
}

// parentFinder returns a function that finds the mirrored mapping that a key refers to. Most sources never call it.
func parentFinder(mappings []catalog.Mapping) func(change.Cascade) (catalog.Mapping, bool) {
	byName := sync.OnceValue(func() map[change.TableName]int {
		index := make(map[change.TableName]int, len(mappings))
		for i := range slices.Backward(mappings) {
			if mappings[i].Method == catalog.Mirror {
				index[mappings[i].Source.Name] = i
			}
		}
		return index
	})
	return func(key change.Cascade) (catalog.Mapping, bool) {
		if i, found := byName()[key.Parent]; found {
			return mappings[i], true
		}
		return catalog.Mapping{}, false
	}
}

func overlap(a, b []int) bool {
	return slices.ContainsFunc(a, func(at int) bool { return slices.Contains(b, at) })
}

// relays reports whether an action on a table can set off a key to it.
func relays(parent *change.Table, key change.Cascade) bool {
	return slices.ContainsFunc(parent.Cascades, func(own change.Cascade) bool {
		return own.OnDelete == change.Follow && key.OnDelete != "" || own.Updates() && key.OnUpdate != "" && overlap(own.Columns, key.Referenced(parent))
	})
}

// Tangled reports whether the order of deletes can matter: one key's SET NULL hides rows from another key, or sets one off.
func Tangled(mappings []catalog.Mapping) bool {
	parentOf := parentFinder(mappings)
	nulled := func(t *change.Table, columns []int, but int) bool {
		for i, key := range t.Cascades {
			if i != but && key.OnDelete == change.SetNull && overlap(key.Columns, columns) {
				return true
			}
		}
		return false
	}
	for _, m := range mappings {
		for i, key := range m.Source.Cascades {
			if parent, ok := parentOf(key); nulled(m.Source, key.Columns, i) || ok && nulled(parent.Source, key.Referenced(parent.Source), -1) {
				return true
			}
		}
	}
	return false
}
