package engine

import (
	"context"
	"slices"

	"millrace/engine/change"
)

// mappedTogether orders new tables so that none comes before one whose changes cascade to it, without which it
// cannot be mapped. Each is a group by itself, except in a cycle. Those that were missed before their parents came are among them.
func (e *Engine) mappedTogether(ctx context.Context, sub subscription, tables []newTable) ([][]newTable, error) {
	missed, err := e.missedTables(ctx, sub)
	if err != nil {
		return nil, err
	}
	described, err := sub.source.db.Describe(ctx, idsOfNew(slices.Concat(tables, missed)))
	if err != nil {
		return nil, err
	}
	parents := parentage{}
	for _, t := range described {
		for _, key := range t.Cascades {
			parents[t.Name] = append(parents[t.Name], key.Parent)
		}
	}
	for {
		at := slices.IndexFunc(missed, func(t newTable) bool { return parents.anyAmong(t, tables) })
		if at < 0 {
			return parents.group(parents.sort(tables)), nil
		}
		tables = append(tables, missed[at])
		missed = slices.Delete(missed, at, at+1)
	}
}

// missedTables returns those that a wildcard could not map, and nobody has since.
func (e *Engine) missedTables(ctx context.Context, sub subscription) (found []newTable, _ error) {
	state := e.Catalog.State()
	mappings := state.MappingsOf(sub.ID)
	listing, err := sub.source.db.Tables(ctx)
	for _, w := range state.SubscriptionWithID(sub.ID).Wildcards {
		for _, t := range listing.Tables {
			if t.Name.Schema == w.Schema && slices.Contains(w.Missed, t.ID) && !slices.Contains(w.Passed, t.ID) && !isMapped(mappings, t) {
				found = append(found, newTable{t, w})
			}
		}
	}
	return found, err
}

func idsOfNew(tables []newTable) (ids []change.TableID) {
	for _, t := range tables {
		ids = append(ids, t.ID)
	}
	return ids
}

// parentage has, for each table, those whose changes cascade to it.
type parentage map[change.TableName][]change.TableName

func (p parentage) anyAmong(child newTable, tables []newTable) bool {
	return slices.ContainsFunc(p[child.Name], func(parent change.TableName) bool {
		return slices.ContainsFunc(tables, func(t newTable) bool { return t.Name == parent })
	})
}

// sort puts parents first, as far as cycles allow.
func (p parentage) sort(tables []newTable) (sorted []newTable) {
	waiting := map[change.TableName]newTable{}
	for _, t := range tables {
		waiting[t.Name] = t
	}
	var place func(change.TableName)
	place = func(name change.TableName) {
		t, ok := waiting[name]
		if !ok {
			return
		}
		delete(waiting, name)
		for _, parent := range p[name] {
			place(parent)
		}
		sorted = append(sorted, t)
	}
	for _, t := range tables {
		place(t.Name)
	}
	return sorted
}

// group ends a group once none of its tables has a parent still to come. A group has one wildcard.
func (p parentage) group(sorted []newTable) (groups [][]newTable) {
	var open []newTable
	for i, t := range sorted {
		open = append(open, t)
		rest := sorted[i+1:]
		if !slices.ContainsFunc(open, func(t newTable) bool { return p.anyAmong(t, rest) }) || rest[0].Name.Schema != t.Name.Schema {
			groups, open = append(groups, open), nil
		}
	}
	return groups
}
