package engine

import (
	"context"
	"slices"
	"strings"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/mapping"
	"millrace/engine/replicate"
)

// MarkCapturePoint declares that tables equal their targets now. Only later changes are sent, and nothing is copied.
func (e *Engine) MarkCapturePoint(ctx context.Context, name, tables string, notify datastore.Notify) error {
	return e.withMappings(ctx, name, tables, func(sub subscription, chosen []catalog.Mapping) error {
		if at := slices.IndexFunc(chosen, func(m catalog.Mapping) bool { return m.Method != catalog.Mirror }); at >= 0 {
			return change.InvalidArgument.Errorf("%s has the method refresh, so its changes are never sent", chosen[at].Source.Name).
				Hintf("Give it @method = 'mirror' first, with sp_cdc_change_mapping.")
		}
		if err := sub.checkEnds(ctx); err != nil {
			return err
		}
		level, err := e.asTheyAre(ctx, sub, chosen)
		if err != nil {
			return err
		}
		if err := e.publish(ctx, sub, mapping.WithParents(level, e.Catalog.State().MappingsOf(sub.ID)), notify); err != nil {
			return err
		}
		if err := e.markTwice(ctx, sub, chosen, notify); err != nil {
			return err
		}
		if err := e.paused(ctx, []subscription{sub}, func() error { return e.setPoint(ctx, sub, chosen) }); err != nil {
			return err
		}
		e.noteEach(sub, chosen, "had its capture point marked")
		return e.reload(ctx, sub)
	})
}

// asTheyAre returns mappings in their tables' present definitions, which their targets must have too.
func (e *Engine) asTheyAre(ctx context.Context, sub subscription, mappings []catalog.Mapping) ([]catalog.Mapping, error) {
	mappings = e.fresh(mappings)
	present, err := e.presentTables(ctx, sub, mappings)
	if err != nil {
		return nil, err
	}
	for i, m := range mappings {
		if present[i].ID != m.Source.ID {
			m.Shape = mapping.Rebound(m.Shape, present[i])
			sub.source.tidy.Store(false)
		}
		step, err := replicate.StepTo(ctx, sub.target.datastore, m.Shape, present[i], true)
		if err != nil {
			return nil, err
		}
		if step.Alteration.Nullable = nil; !step.Alteration.Empty() && !m.Topic {
			return nil, change.DefinitionChanged.Errorf("%s cannot equal its source, where %s", m.Target, strings.Join(present[i].Differences(m.Source), "; ")).
				Hintf("Alter it likewise first, or have it altered and copied with sp_cdc_readd_table and sp_cdc_flag_for_refresh.")
		}
		mappings[i].Shape = step.Next
	}
	return mappings, nil
}

// markTwice brings the log past the present, and then past whatever the first mark found had happened to the tables.
// It gets over a gap if no other table depends on the log.
func (e *Engine) markTwice(ctx context.Context, sub subscription, chosen []catalog.Mapping, notify datastore.Notify) error {
	epoch := sub.source.log.Head().LSN.Epoch
	_, err := e.mark(ctx, sub, notify)
	if change.Gap.Matches(err) && !slices.ContainsFunc(e.Catalog.State().MappingsOf(sub.ID), func(m catalog.Mapping) bool {
		return m.IsActive() && !slices.ContainsFunc(chosen, func(c catalog.Mapping) bool { return c.ID == m.ID })
	}) {
		if err = sub.source.capture.StartAfresh(epoch); err == nil {
			_, err = e.mark(ctx, sub, notify)
		}
	}
	if err == nil {
		_, err = e.mark(ctx, sub, notify)
	}
	return err
}

// setPoint needs the subscription paused, so that its bookmark cannot pass the point unaware of it.
func (e *Engine) setPoint(ctx context.Context, sub subscription, chosen []catalog.Mapping) error {
	log := sub.source.log
	if _, held := log.Held(sub.ID); !held {
		if _, err := log.HoldFromNow(sub.ID); err != nil {
			return err
		}
	}
	head := log.Head()
	level, err := e.asTheyAre(ctx, sub, chosen)
	if err != nil {
		return err
	}
	return e.Catalog.Update(func(s *catalog.State) error {
		return checkedEdit(s, sub.ID, func() {
			for _, m := range level {
				s.Mappings.Edit(m.ID, func(stored *catalog.Mapping) {
					stored.Shape = m.Shape
					stored.MarkCapturePoint(catalog.Point{LSN: head.LSN, Offset: head.Position.Offset})
				})
			}
		})
	})
}

// mark returns an LSN that covers all that a subscription's source has committed, whether that is being read or not.
func (e *Engine) mark(ctx context.Context, sub subscription, waiting datastore.Notify) (lsn change.LSN, err error) {
	s := sub.source
	s.retryCapture()
	defer e.demand(&s.marking, true)()
	err = s.capture.WhileConnected(ctx, waiting, func(ctx context.Context) (err error) {
		lsn, err = s.capture.Mark(ctx)
		return err
	})
	return lsn, err
}
