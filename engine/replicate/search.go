package replicate

import (
	"context"
	"slices"

	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/mapping"
)

// searchFor returns the search for the rows that an action has yet to change.
func (b *batch) searchFor(ctx context.Context, a action, children []child) (s datastore.Search, err error) {
	plan := a.table.plan
	s = datastore.Search{Table: plan.Target, By: a.By, Keys: a.Keys, Read: slices.Clone(plan.Target.Identity), Limit: searchRows}
	for _, c := range children {
		s.Read = append(s.Read, plan.Referenced(c.key)...)
	}
	if len(plan.Target.Identity) == 0 || plan.Adapts() {
		for at := range plan.Target.Columns {
			s.Read = append(s.Read, at)
		}
	}
	s.Read = slices.Compact(slices.Sorted(slices.Values(s.Read)))
	for _, at := range a.By {
		if s.Keys, err = b.respell(ctx, plan, at, s.Keys, len(a.By) == 1); err != nil {
			return s, err
		}
	}
	// Rows that have the new values already would be found for ever, as when only the case of a key changes.
	seen, whole := map[string]bool{}, &change.Table{Identity: a.By}
	s.Keys = slices.DeleteFunc(s.Keys, func(key change.Row) bool {
		id := string(b.fold.keyOf(whole, key))
		repeated := seen[id]
		seen[id] = true
		return repeated || a.Set != nil && !slices.ContainsFunc(a.By, func(at int) bool { return a.Set[at].State != change.Absent && !a.Set[at].Same(key[at]) })
	})
	flag, live, err := plan.Live()
	if flag >= 0 {
		s.By = append(slices.Clip(s.By), flag)
		for _, key := range s.Keys {
			key[flag] = live
		}
	}
	return s, err
}

// respell replaces each key by those that have, in one column, the target's values which the source takes for the same.
// If that is their only column, it does not matter which key a value belongs to.
func (b *batch) respell(ctx context.Context, plan *mapping.Plan, at int, keys []change.Row, only bool) (spelt []change.Row, _ error) {
	s := datastore.Spelling{Table: plan.Target, Column: at, Collation: plan.Collation(at)}
	if s.Collation == "" {
		return keys, nil
	}
	for some := range slices.Chunk(keys, searchKeys) {
		s.Texts = nil
		for _, key := range some {
			s.Texts = append(s.Texts, string(key[at].Data))
		}
		spellings, err := b.to.Spellings(ctx, s)
		if err != nil {
			return nil, err
		}
		equal, err := b.equals(ctx, s, spellings, only)
		if err != nil {
			return nil, err
		}
		for i, key := range some {
			for _, text := range equal[i] {
				key = slices.Clone(key)
				key[at] = change.Value{Data: []byte(text), State: change.Present}
				spelt = append(spelt, key)
			}
		}
	}
	return spelt, nil
}

// equals returns the spellings of each text. Only the source knows its collations, so it is asked unless all are plainly texts themselves.
func (b *batch) equals(ctx context.Context, s datastore.Spelling, spellings []string, only bool) ([][]string, error) {
	if folds := s.Folds(); folds != nil {
		spellings = slices.DeleteFunc(spellings, func(text string) bool {
			_, possible := slices.BinarySearch(folds, datastore.Fold(text))
			return !possible
		})
	}
	texts := slices.Concat(s.Texts, spellings)
	matches := make([]int, len(texts))
	for i, text := range texts {
		matches[i] = slices.Index(s.Texts, text)
	}
	if source, ok := b.from.(datastore.Collator); ok && len(spellings) > 0 && (slices.Contains(matches, -1) || !only && slices.Max(matches) > 0) {
		var err error
		if matches, err = source.Match(ctx, s.Collation, texts, s.Texts); err != nil {
			return nil, err
		}
	}
	byMatch := map[int][]string{}
	for i, text := range spellings {
		match := matches[len(s.Texts)+i]
		byMatch[match] = append(byMatch[match], text)
	}
	equal := make([][]string, len(s.Texts))
	for i := range equal {
		equal[i] = byMatch[matches[i]]
	}
	return equal, nil
}
