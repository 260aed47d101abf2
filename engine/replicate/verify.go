package replicate

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/mapping"
)

// Aligned is a source and a target, frozen at the same place in the log.
type Aligned struct {
	Config
	snapshot datastore.Snapshot
	view     datastore.View
	// Mappings has those that the target is level for, as they were there.
	Mappings []catalog.Mapping
}

// Freeze is Runner.Align for a subscription that is stopped. The caller must make sure that it has nothing to apply.
func Freeze(ctx context.Context, config Config, mappings []catalog.Mapping, waiting datastore.Notify) (a *Aligned, err error) {
	a = &Aligned{Config: config}
	if a.snapshot, err = config.Source.Snapshot(ctx, waiting); err == nil {
		err = a.freezeTarget(ctx, mappings)
	}
	if err != nil {
		a.Close()
		return nil, err
	}
	return a, nil
}

func (a *Aligned) freezeTarget(ctx context.Context, mappings []catalog.Mapping) (err error) {
	names := make([]change.TableName, len(mappings))
	for i, m := range mappings {
		names[i] = m.Target
	}
	a.Mappings = mappings
	a.view, err = a.database().View(ctx, names)
	return err
}

// Close lets go of both sides.
func (a *Aligned) Close() {
	if a.snapshot != nil {
		a.snapshot.Close()
	}
	if a.view != nil {
		a.view.Close()
	}
}

// Compare compares one of the Mappings, and tells each second how far it has got.
// After an error, which is datastore.ErrStaleSnapshot if the table has been altered, only Close may follow.
func (a *Aligned) Compare(ctx context.Context, m catalog.Mapping, notify datastore.Notify) (Tally, error) {
	sizes, err := a.Source.Sizes(ctx, []change.TableID{m.Source.ID})
	if err != nil {
		return Tally{}, err
	}
	d, err := a.open(ctx, m, nil)
	if err != nil {
		return Tally{}, err
	}
	var running sync.WaitGroup
	defer running.Wait()
	result := make(chan error, 1)
	running.Go(func() { result <- d.run(ctx, func(spilled) error { return nil }) })
	for {
		select {
		case err := <-result:
			return d.Tally, err
		case <-time.After(narrationInterval):
			read := d.source.read.Load()
			notify(fmt.Sprintf("Comparing %s: %s rows, %d%%", m.Source.Name, humanize.Comma(read), min(99, 100*read/max(1, sizes[m.Source.ID].Rows))))
		}
	}
}

// open starts to read both sides of a table. The target's rows have, after the mapped columns, those of also that are not mapped.
func (a *Aligned) open(ctx context.Context, m catalog.Mapping, also []change.Column) (*diff, error) {
	if printer, ok := a.snapshot.(datastore.Printer); ok {
		printer.PrintOpaque()
	}
	d, started := new(diff), time.Now()
	d.source.reopen = func() (datastore.Rows, error) {
		definition, rows, err := a.snapshot.Read(ctx, m.Source.ID, true)
		if err != nil {
			return nil, err
		} else if len(definition.Differences(m.Source)) > 0 || d.plan != nil && !reflect.DeepEqual(definition, d.plan.Source) {
			return nil, datastore.ErrStaleSnapshot
		}
		if d.plan == nil {
			d.plan, err = a.planFor(m.Shape, definition)
		}
		return mapped(d.plan, rows, started), err
	}
	var err error
	if d.source.rows, err = d.source.reopen(); err != nil {
		return nil, err
	}
	wanted := *d.plan.Target
	wanted.Columns = slices.Concat(wanted.Columns, slices.DeleteFunc(slices.Clone(also), func(c change.Column) bool {
		return c.Generated != "" || wanted.ColumnNamed(c.Name) >= 0
	}))
	d.target.reopen = func() (datastore.Rows, error) {
		_, rows, err := a.view.Read(ctx, &wanted)
		return rows, err
	}
	if d.read, d.target.rows, err = a.view.Read(ctx, &wanted); err != nil {
		return nil, err
	}
	stored := *d.read
	stored.Columns, d.stored = stored.Columns[:len(d.plan.Target.Columns)], &stored
	d.source.digester, d.target.digester, err = d.plan.Digesters(d.stored, m.Unlike)
	return d, err
}

// mapped returns the rows that a target is to have for a source's.
func mapped(plan *mapping.Plan, source datastore.Rows, at time.Time) datastore.Rows {
	return func() (change.Row, error) {
		for {
			row, err := source()
			if row == nil {
				return nil, err
			}
			if row, err = plan.Copied(row, at); row != nil || err != nil {
				return row, err
			}
		}
	}
}
