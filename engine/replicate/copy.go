package replicate

import (
	"context"
	"time"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/mapping"
)

// copy writes one table's rows into an open transaction. It calls ended once it has read the last.
func (r *refresh) copy(ctx context.Context, snapshot datastore.Snapshot, to datastore.Committer, p catalog.Mapping, counts *catalog.Counts, ended func()) error {
	m := r.mirror
	m.setCopied(p, 0, 0)
	definition, source, err := snapshot.Read(ctx, p.Source.ID, p.Method == catalog.Mirror)
	if err != nil {
		return err
	}
	if m.outdated(p, definition) {
		return datastore.ErrStaleSnapshot
	}
	plan, err := m.planFor(p.Shape, definition)
	if err != nil {
		return err
	}
	started := time.Now()
	var read int64
	rows := func() (change.Row, error) {
		for {
			row, err := source()
			if read++; row == nil || read%1024 == 0 {
				m.setCopied(p, counts.Copied, read)
			}
			if row == nil {
				if counts.Nulled = plan.TakeNulled(); err == nil {
					ended()
				}
				return nil, err
			}
			if row, err = plan.Copied(row, started); row != nil || err != nil {
				counts.Copied++
				return row, err
			}
		}
	}
	if recorder, ok := to.(datastore.Recorder); ok {
		return recorder.RecordCopy(ctx, m.seriesOf(p, plan), change.Txn{Offset: snapshot.Offset(), Time: started}, rows)
	}
	writer := to.(datastore.Writer)
	if p.Type.KeepsHistory() {
		if holds, err := m.database().HasRows(ctx, p.Target); err != nil {
			return err
		} else if holds {
			return r.merge(ctx, writer, plan, rows, started)
		}
	}
	plan.ForLoad()
	return writer.Load(ctx, plan.Target, rows)
}

// merge is Load for a target whose rows must stay.
func (r *refresh) merge(ctx context.Context, writer datastore.Writer, plan *mapping.Plan, rows datastore.Rows, started time.Time) error {
	target, err := r.describeTarget(ctx, plan.Target.Name)
	if err != nil {
		return err
	}
	first, err := plan.Restart(target, started)
	if err != nil {
		return err
	}
	s := sender{to: writer, from: r.mirror.Source}
	for _, c := range first {
		s.add(plan, outgoing{Change: c, txn: change.Txn{Time: started}})
	}
	for {
		row, err := rows()
		if err != nil {
			return err
		}
		if row != nil {
			s.add(plan, outgoing{Change: change.Change{Table: plan.Target, Op: change.Insert, New: row.Clone()}})
		}
		if row == nil || s.full() {
			if err := s.send(ctx); err != nil || row == nil {
				return err
			}
		}
	}
}

func (r *refresh) describeTarget(ctx context.Context, name change.TableName) (*change.Table, error) {
	targets, err := datastore.DescribeNamed(ctx, r.mirror.Target, []change.TableName{name})
	if err == nil && targets[name] == nil {
		err = datastore.NoTarget(name)
	}
	return targets[name], err
}
