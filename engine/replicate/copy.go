package replicate

import (
	"context"
	"time"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/mapping"
)

// prepare brings the mappings up to their tables' present definitions, has their changes logged, and returns them in order.
func (r *refresh) prepare(ctx context.Context) ([]Unit, error) {
	m := r.mirror
	ids := catalog.SourceTables(r.mappings)
	tables, err := m.Source.Describe(ctx, ids)
	if err != nil {
		return nil, err
	}
	for i, p := range r.mappings {
		now := tables[p.Source.ID]
		if now == nil {
			return nil, mapping.Changed(p.Shape, "was dropped")
		}
		if p.Altering == nil && !m.outdated(p, now) {
			continue
		}
		if r.mappings[i].Shape, err = r.follow(ctx, p, now); err != nil {
			return nil, err
		}
	}
	if err := r.publish(ctx); err != nil {
		return nil, err
	}
	sizes, err := m.Source.Sizes(ctx, ids)
	if err != nil {
		return nil, err
	}
	m.update(func(p *progress) { p.copying = newCopying(sizes) })
	parents, err := m.Target.Parents(ctx)
	units, _ := Ordered(r.mappings, parents) // a contradiction is refused at the start; later it does no harm
	return newFamily(m.mappings()).join(units), err
}

// follow takes a table that is about to be copied straight to a definition.
func (r *refresh) follow(ctx context.Context, p catalog.Mapping, now *change.Table) (catalog.Shape, error) {
	m := r.mirror
	release, err := m.Pause(ctx)
	if err != nil {
		return p.Shape, err
	}
	defer release()
	if err := Recover(ctx, m.Catalog, m.Target, m.Subscription); err != nil || !r.wanted(p) {
		return p.Shape, err
	}
	if p = m.Catalog.State().MappingWithID(p.ID); p.Source == nil || !m.outdated(p, now) {
		return p.Shape, nil
	}
	step, err := m.stepTo(ctx, p, now, p.Readded != nil)
	if err != nil {
		return p.Shape, err
	}
	return step.Next, m.alter(ctx, p, step)
}

// Publish has a source log what some mappings need.
func Publish(ctx context.Context, source datastore.Source, mappings []catalog.Mapping, notify datastore.Notify) error {
	tables, whole := catalog.Mirrored(mappings)
	if len(whole) > 0 {
		if err := source.PublishWhole(ctx, whole, notify); err != nil {
			return err
		}
	}
	return source.Publish(ctx, tables, notify)
}

// copy writes one table's rows into the writer's open transaction. It calls ended once it has read the last.
func (r *refresh) copy(ctx context.Context, snapshot datastore.Snapshot, writer datastore.Writer, p catalog.Mapping, counts *catalog.Counts, ended func()) error {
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
	if recorder, ok := writer.(datastore.Recorder); ok {
		return recorder.RecordCopy(ctx, m.seriesOf(p, plan), change.Txn{Offset: snapshot.Offset(), Time: started}, rows)
	}
	if p.Type.KeepsHistory() {
		if holds, err := m.Target.HasRows(ctx, p.Target); err != nil {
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
	name := plan.Target.Name
	targets, err := datastore.DescribeNamed(ctx, r.mirror.Target, []change.TableName{name})
	if err != nil {
		return err
	} else if targets[name] == nil {
		return datastore.NoTarget(name)
	}
	first, err := plan.Restart(targets[name], started)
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
