package embedded

import (
	"context"
	"errors"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

func (w *writer) Load(ctx context.Context, table *change.Table, rows datastore.Rows) error {
	return w.do(ctx, func(ctx context.Context) error {
		h, err := w.db.latest()
		if err != nil {
			return err
		}
		l, err := layOut(w.engine, table, h.defs.table(table.Name))
		if err != nil {
			return err
		}
		def := l.def.draft()
		stage := w.db.newStage(def.storages()...)
		w.loaded = append(w.loaded, loadedTable{def, stage})
		for ctx.Err() == nil {
			given, err := rows()
			if given == nil || err != nil {
				return err
			}
			r, err := l.build(w.engine, given, nil, stage.count)
			if err == nil {
				err = stage.insert(def, r)
			}
			if err != nil {
				return reject(change.Change{Table: table, Op: change.Insert, New: given}, err)
			}
		}
		return ctx.Err()
	})
}

func (w *writer) Apply(ctx context.Context, changes []change.Change) error {
	return w.do(ctx, func(ctx context.Context) error {
		for i, c := range changes {
			if err := w.apply(ctx, c); change.RowRejected.Matches(err) {
				return &datastore.RowError{Index: i, Err: change.Explain(err)}
			} else if err != nil {
				return err
			}
		}
		return nil
	})
}

func (w *writer) ApplyNet(ctx context.Context, nets []datastore.Net) error {
	return w.do(ctx, func(ctx context.Context) error {
		for _, net := range nets {
			var first []change.Change
			if net.Truncate {
				first = []change.Change{{Table: net.Table, Op: change.Truncate}}
			}
			for _, set := range [...][]change.Change{first, net.Deletes, net.Updates, net.Inserts} {
				for _, c := range set {
					if err := w.apply(ctx, c); err != nil {
						return err
					}
				}
			}
		}
		return nil
	})
}

func (w *writer) Find(ctx context.Context, table *change.Table, keys []change.Row, whole bool) ([]change.Row, error) {
	found := make([]change.Row, len(keys))
	return found, w.do(ctx, func(ctx context.Context) error {
		l, err := w.layoutOf(ctx, table)
		if err != nil {
			return err
		}
		for i, key := range keys {
			r, err := l.find(ctx, w.tx, key)
			if err == nil {
				found[i], err = l.text(r, whole)
			}
			if err != nil && !errors.Is(err, errNoSuchRow) {
				return reject(change.Change{Table: table, Op: change.Update, Old: key}, err)
			}
		}
		return nil
	})
}

func (w *writer) SetAll(ctx context.Context, table *change.Table, values change.Row) error {
	return w.do(ctx, func(ctx context.Context) error {
		l, err := w.layoutOf(ctx, table)
		if err != nil {
			return err
		}
		before := w.tx.Freeze()
		return l.def.eachRow(ctx, &before, w.db.keys, func(old *row) error {
			next, err := l.build(w.engine, values, old, counters{})
			if err != nil {
				return reject(change.Change{Table: table, Op: change.Update, New: values}, err)
			}
			return w.tx.write(l.def, old, next)
		})
	})
}

// layoutOf takes the turn, and returns how to write a table.
func (w *writer) layoutOf(ctx context.Context, rows *change.Table) (l *layout, err error) {
	if err = ctx.Err(); err == nil {
		err = w.begin(ctx)
	}
	if err != nil {
		return nil, err
	}
	if l = w.layouts[rows.Name]; l == nil || l.rows != rows || l.def != w.tx.defs.tables[l.def.ID] {
		l, err = layOut(w.engine, rows, w.tx.defs.table(rows.Name))
		w.layouts[rows.Name] = l
	}
	return l, err
}

func (w *writer) apply(ctx context.Context, c change.Change) error {
	l, err := w.layoutOf(ctx, c.Table)
	if err != nil {
		return err
	}
	if c.Op == change.Truncate {
		return w.tx.truncate(l.def)
	}
	if err := w.applyRow(ctx, l, c); err != nil {
		return reject(c, err)
	}
	return nil
}

func (w *writer) applyRow(ctx context.Context, l *layout, c change.Change) error {
	count, err := w.tx.countersOf(w.db.keys, l.def.ID)
	var old, next *row
	if err == nil && c.Op.HasOld() {
		old, err = l.find(ctx, w.tx, c.Old)
	}
	if err == nil && c.Op.HasNew() {
		next, err = l.build(w.engine, c.New, old, count)
	}
	if err != nil {
		return err
	}
	return w.tx.write(l.def, old, next)
}
