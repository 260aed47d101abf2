package embedded

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

func (w *writer) Search(ctx context.Context, s datastore.Search) (found []change.Row, err error) {
	err = w.do(ctx, func(ctx context.Context) error {
		l, err := w.layoutOf(ctx, s.Table)
		if err != nil {
			return err
		}
		return l.search(ctx, w.tx, s, func(r *row) (bool, error) {
			whole, err := l.text(r, true)
			if err != nil {
				return false, err
			}
			values := make(change.Row, len(whole))
			for _, at := range s.Read {
				values[at] = whole[at]
			}
			found = append(found, values)
			return len(found) < s.Limit, nil
		})
	})
	return found, err
}

// search looks each key up if an index helps, and otherwise reads the table once.
func (l *layout) search(ctx context.Context, tx *txn, s datastore.Search, visit func(*row) (bool, error)) error {
	var known []int
	for _, at := range s.By {
		known = append(known, l.fields[at].column)
	}
	keys, err := l.decodeKeys(ctx, s, known)
	if err != nil {
		return err
	}
	more := true
	look := func(wanted sql.Row, matches func(signature string) bool) error {
		return l.def.candidates(ctx, tx, tx.db.keys, wanted, known, func(r *row) (bool, error) {
			has, err := l.def.signature(r.values, known, false)
			if err == nil && matches(string(has)) {
				more, err = visit(r)
			}
			return more, err
		})
	}
	if !slices.ContainsFunc(l.def.allIndexes(), func(index *indexDef) bool { return len(index.columns) > 0 && slices.Contains(known, index.columns[0]) }) {
		return look(make(sql.Row, len(l.def.Columns)), func(has string) bool { return keys[has] != nil })
	}
	for _, want := range slices.Sorted(maps.Keys(keys)) {
		if err := look(keys[want], func(has string) bool { return has == want }); err != nil || !more {
			return err
		}
	}
	return nil
}

// decodeKeys returns the keys by their signatures. No row has one that the columns cannot hold.
func (l *layout) decodeKeys(ctx context.Context, s datastore.Search, known []int) (map[string]sql.Row, error) {
	keys := map[string]sql.Row{}
	for _, key := range s.Keys {
		values := make(sql.Row, len(l.def.Columns))
		var err error
		for i := 0; err == nil && i < len(s.By); i++ {
			values[known[i]], err = l.decode(ctx, l.fields[s.By[i]], key[s.By[i]])
		}
		if _, unfit := errors.AsType[misfit](err); unfit {
			continue
		} else if err != nil {
			return nil, err
		}
		signature, err := l.def.signature(values, known, false)
		if err != nil {
			return nil, err
		}
		keys[string(signature)] = values
	}
	return keys, nil
}

func (w *writer) Spellings(ctx context.Context, s datastore.Spelling) ([]string, error) {
	distinct := map[string]bool{}
	err := w.do(ctx, func(ctx context.Context) error {
		l, err := w.layoutOf(ctx, s.Table)
		if err != nil {
			return err
		}
		return l.def.eachRow(ctx, &w.tx.View, w.db.keys, func(r *row) error {
			if text, ok := r.values[l.fields[s.Column].column].(string); ok {
				distinct[text] = true
			}
			return nil
		})
	})
	return slices.Sorted(maps.Keys(distinct)), err
}
