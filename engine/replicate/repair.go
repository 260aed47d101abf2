package replicate

import (
	"context"
	"slices"
	"time"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/datastore"
)

// pass makes one kind of change for the rows that have one need.
type pass struct {
	need
	op change.Op
}

// Rows that are too many may hold unique values that the others need, so they go first. Rows that have traded such
// values cannot be updated in any order. They are taken out, put in anew, and given back what the target's own columns held.
var (
	byUpdating    = []pass{{ambiguous, change.Delete}, {extra, change.Delete}, {different, change.Update}, {missing, change.Insert}}
	byReinserting = []pass{
		{ambiguous, change.Delete}, {extra, change.Delete}, {displaced, change.Delete},
		{different, change.Insert}, {displaced, change.Update}, {missing, change.Insert},
	}
)

// mend is copy for a table of which only the rows that differ are to be written. The mirror has let go of it, so its target stands still.
func (r *refresh) mend(ctx context.Context, snapshot datastore.Snapshot, writer datastore.Writer, p catalog.Mapping) (Tally, error) {
	m := r.mirror
	m.setActivity("repairing " + p.Target.String())
	var refused bool
	m.update(func(now *progress) { refused = now.refused[p.Copy] })
	passes, also := byUpdating, []change.Column(nil)
	if refused {
		target, err := r.describeTarget(ctx, p.Target)
		if err != nil {
			return Tally{}, err
		}
		passes, also = byReinserting, target.Columns
	}

	a := &Aligned{Config: m.Config, snapshot: snapshot}
	if err := a.freezeTarget(ctx, []catalog.Mapping{p}); err != nil {
		return Tally{}, err
	}
	defer a.view.Close()
	d, err := a.open(ctx, p, also)
	if err != nil {
		return Tally{}, err
	}
	wrong, err := newSpill()
	defer wrong.close()
	if err == nil {
		err = d.run(ctx, func(row spilled) error {
			if row.Need == displaced && !refused {
				return nil
			}
			return wrong.add(row)
		})
	}
	for i := 0; i < len(passes) && err == nil; i++ {
		err = d.write(ctx, sender{to: writer, from: m.Source}, wrong, passes[i])
		if passes[i] == (pass{different, change.Update}) && change.RowRejected.Matches(err) {
			m.update(func(now *progress) { now.refused[p.Copy] = true })
			err = datastore.ErrStaleSnapshot // which has the refresh begin again
		} else if change.RowRejected.Matches(err) {
			err = change.RowRejected.Errorf("cannot repair %s: %s", p.Target, change.Explain(err).Message).
				Hintf("Change the target table so that it takes the row, or the row on the source, and start the subscription again.")
		}
	}
	return d.Tally, err
}

// write makes one pass, whatever a conflict rule would say.
func (d *diff) write(ctx context.Context, s sender, wrong *spill, p pass) error {
	plan, txn, mapped := *d.plan, change.Txn{Time: time.Now()}, len(d.stored.Columns)
	switch plan.Arbiter = nil; p.need {
	case ambiguous:
		keyless := *d.stored
		keyless.Identity = nil
		plan.Target, plan.Type = &keyless, catalog.Standard
	case extra:
		plan.Target = d.stored
	case displaced:
		if p.op == change.Update && len(d.read.Columns) == mapped {
			return nil
		}
		plan.Target, plan.Type = d.read, catalog.Standard
	}
	if err := wrong.each(func(row spilled) error {
		if row.Need != p.need {
			return nil
		}
		c, values := change.Change{Table: plan.Target, Op: p.op}, row.Values[:len(plan.Target.Columns)]
		if p.op.HasOld() {
			c.Old = plan.Key(values)
		}
		if p == (pass{displaced, change.Update}) {
			c.New = slices.Clone(c.Old)
			for at := mapped; at < len(values); at++ {
				if d.read.Columns[at].Generated == "" {
					c.New[at] = values[at]
				}
			}
		} else if p.op.HasNew() {
			c.New = values
		}
		if s.add(&plan, outgoing{Change: c, txn: txn}); s.full() {
			return s.send(ctx)
		}
		return nil
	}); err != nil {
		return err
	}
	return s.send(ctx)
}
