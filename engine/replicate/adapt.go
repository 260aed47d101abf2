package replicate

import (
	"context"
	"slices"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/mapping"
)

type heldRun struct {
	plan    *mapping.Plan
	changes []outgoing
}

// hold keeps a change until it is sent. A truncation is a run of its own, since the target must be asked again after it.
func (s *sender) hold(plan *mapping.Plan, c outgoing) {
	run := s.last[plan.Target.ID]
	if run == nil || run.plan != plan || c.Op == change.Truncate || run.changes[0].Op == change.Truncate {
		if run = (&heldRun{plan: plan}); s.last == nil {
			s.last = map[change.TableID]*heldRun{}
		}
		s.held, s.last[plan.Target.ID] = append(s.held, run), run
	}
	run.changes = append(run.changes, c)
}

// adapter turns one table's changes into those that suit what its target holds. These are then folded and
// checked like any others, so Adaptive Apply costs one more query for each batch.
type adapter struct {
	*sender
	plan *mapping.Plan
	// rows follows the run's rows by the bytes of their keys, with their values only for a conflict rule. It is nil if the target is asked each time:
	// without a key, and in order, where keys that differ only in spelling must be one.
	rows map[string]change.Row
}

func (a *adapter) adapt(ctx context.Context, run []outgoing) error {
	if err := a.flush(ctx); err != nil {
		return err
	}
	if run[0].Op == change.Truncate {
		return a.truncate(ctx, run[0])
	}
	if err := a.survey(ctx, run); err != nil {
		return err
	}
	for _, c := range run {
		switch proceed, err := a.arbitrate(ctx, c); {
		case err != nil:
			return err
		case !proceed:
			continue
		}
		var err error
		switch c.Op {
		case change.Insert:
			err = a.put(ctx, c)
		case change.Update:
			err = a.update(ctx, c)
		case change.Delete:
			err = a.remove(ctx, c)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *adapter) keyOf(row change.Row) []byte { return a.fold.keyOf(a.plan.Target, row) }

// survey asks at once about every row that the run names.
func (a *adapter) survey(ctx context.Context, run []outgoing) error {
	if a.method == inOrder || len(a.plan.Target.Identity) == 0 {
		return nil
	}
	a.rows = map[string]change.Row{}
	var keys []change.Row
	for _, c := range run {
		for _, row := range [...]change.Row{c.Old, c.New} {
			if row == nil {
				continue
			}
			if _, asked := a.rows[string(a.keyOf(row))]; !asked {
				keys = append(keys, row)
				a.note(row, nil)
			}
		}
	}
	found, err := a.to.Find(ctx, a.plan.Target, keys, a.plan.Arbiter != nil)
	for i, row := range found {
		a.note(keys[i], row)
	}
	return err
}

func (a *adapter) note(key, row change.Row) {
	if a.rows != nil {
		a.rows[string(a.keyOf(key))] = row
	}
}

// find returns the target's row for a key, or nil.
func (a *adapter) find(ctx context.Context, key change.Row, origin change.LSN) (change.Row, error) {
	if a.rows != nil {
		return a.rows[string(a.keyOf(key))], nil
	}
	if err := a.flush(ctx); err != nil {
		return nil, err
	}
	found, err := a.to.Find(ctx, a.plan.Target, []change.Row{key}, a.plan.Arbiter != nil)
	if change.RowRejected.Matches(err) {
		return nil, fault{err, origin}
	} else if err != nil {
		return nil, err
	}
	return found[0], nil
}

func (a *adapter) has(ctx context.Context, key change.Row, origin change.LSN) (bool, error) {
	row, err := a.find(ctx, key, origin)
	return row != nil, err
}

func (a *adapter) moves(c outgoing) bool {
	return slices.ContainsFunc(a.plan.Target.Identity, func(at int) bool { return !c.Old[at].Same(c.New[at]) })
}

func (a *adapter) write(op change.Op, old, next change.Row, origin change.LSN) {
	if old != nil {
		a.note(old, nil)
		old = a.plan.Key(old) // the other values may have drifted
	}
	if next != nil && a.plan.Arbiter != nil {
		a.note(next, a.plan.Arbiter.Text(next))
	} else if next != nil {
		a.note(next, next)
	}
	a.queue(change.Change{Table: a.plan.Target, Op: op, Old: old, New: next}, origin)
}

// update moves a row in place if it is there, and no other has its new key.
func (a *adapter) update(ctx context.Context, c outgoing) error {
	there, err := a.has(ctx, c.Old, c.txn.LSN)
	var taken bool
	if there && a.moves(c) {
		taken, err = a.has(ctx, c.New, c.txn.LSN)
	}
	switch {
	case err != nil:
		return err
	case there && !taken:
		a.write(change.Update, c.Old, c.New, c.txn.LSN)
		return nil
	case there:
		if err := a.remove(ctx, c); err != nil {
			return err
		}
	}
	return a.put(ctx, c)
}

// put makes the target have c's after image.
func (a *adapter) put(ctx context.Context, c outgoing) (err error) {
	if c.New.Partial() {
		if c.New, err = a.complete(ctx, c); c.New == nil {
			return err
		}
	}
	var there bool
	if len(a.plan.Target.Identity) > 0 {
		if there, err = a.has(ctx, c.New, c.txn.LSN); err != nil {
			return err
		}
	}
	if there {
		a.write(change.Update, c.New, c.New, c.txn.LSN)
	} else {
		a.write(change.Insert, nil, c.New, c.txn.LSN)
	}
	return nil
}

// complete reads from the source the large values that an update left alone, and so did not log. If they
// have changed since, or the row is gone and the result is nil, a later change in the log says so.
func (a *adapter) complete(ctx context.Context, c outgoing) (change.Row, error) {
	source, ok := a.from.(datastore.Completer)
	if !ok {
		return nil, change.SourceNotReady.Errorf("a row of %s, which the target lacks, was logged without some of its values", a.plan.Source.Name).
			Hintf("Have every session on the source log whole rows. Then run sp_cdc_flag_for_refresh, and start the subscription.")
	}
	whole, err := source.Complete(ctx, a.plan.Source, c.source)
	if whole == nil {
		return nil, err
	}
	inserts, err := a.plan.Append(nil, change.Change{Op: change.Insert, New: whole}, c.txn)
	if a.plan.TakeNulled(); err != nil {
		return nil, fault{err, c.txn.LSN}
	} else if len(inserts) == 0 {
		return nil, nil
	}
	return inserts[0].New, nil
}

func (a *adapter) remove(ctx context.Context, c outgoing) error {
	if there, err := a.has(ctx, c.Old, c.txn.LSN); !there {
		return err
	}
	if a.plan.Type != catalog.SoftDelete {
		a.write(change.Delete, c.Old, nil, c.txn.LSN)
		return nil
	}
	flagged, err := a.plan.Flag(c.txn)
	if err != nil {
		return err
	}
	for _, at := range a.plan.Target.Identity {
		flagged[at] = c.Old[at]
	}
	a.write(change.Update, c.Old, flagged, c.txn.LSN)
	return nil
}

func (a *adapter) truncate(ctx context.Context, c outgoing) error {
	if a.plan.Type != catalog.SoftDelete {
		a.queue(c.Change, c.txn.LSN)
		return nil
	}
	flagged, err := a.plan.Flag(c.txn)
	if err != nil {
		return err
	}
	return a.to.SetAll(ctx, a.plan.Target, flagged)
}
