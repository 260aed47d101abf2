package engine

import (
	"context"
	"slices"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/mapping"
	"millrace/engine/value"
)

// houseDerived gives the targets that Millrace created a column for each new derived column, and widens those that have outgrown theirs.
func (e *Engine) houseDerived(ctx context.Context, sub subscription, notify datastore.Notify) error {
	waiting := slices.DeleteFunc(e.Catalog.State().MappingsOf(sub.ID), func(m catalog.Mapping) bool {
		return !slices.ContainsFunc(m.Derived, func(d catalog.Derived) bool { return d.Homeless })
	})
	if len(waiting) == 0 {
		return nil
	}
	return e.paused(ctx, []subscription{sub}, func() error {
		revisions, err := e.revise(ctx, sub, e.fresh(waiting), func(*catalog.Mapping, *change.Table) error { return nil })
		for _, r := range revisions {
			if err := addDerivedColumns(ctx, sub.target.datastore, r); err != nil {
				return err
			}
		}
		if err != nil {
			return err
		}
		if revisions, err = e.revise(ctx, sub, e.fresh(waiting), func(m *catalog.Mapping, _ *change.Table) error {
			m.Derived = slices.Clone(m.Derived)
			for i := range m.Derived {
				m.Derived[i].Homeless = false
			}
			return nil
		}); err != nil {
			return err
		}
		return e.storeRevisions(revisions, notify)
	})
}

func addDerivedColumns(ctx context.Context, target datastore.Target, r revision) error {
	a := change.Alteration{Table: r.target.Name, Before: r.target.ColumnNames()}
	for i, d := range r.next.Derived {
		want, at := mapping.TargetColumn(r.next.Shape, d.Column), r.next.Filling(d.Name)
		switch {
		case !d.Homeless:
		case slices.Contains(r.pairing.LeftOut, d.Name) && !mapping.Mapped(r.next.Shape, i):
			a.Added = append(a.Added, change.Addition{Column: want})
		case at >= 0 && r.next.Columns[at].Source == d.ID:
			if has := r.target.Columns[r.target.ColumnNamed(d.Name)]; value.Widens(has, want) && !value.Widens(want, has) {
				a.Retyped = append(a.Retyped, want)
			}
		}
	}
	if a.Empty() {
		return nil
	}
	return target.Alter(ctx, a, nil)
}
