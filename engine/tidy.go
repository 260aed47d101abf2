package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/google/uuid"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/datastore"
)

func (e *Engine) tidyAll(ctx context.Context) {
	for _, d := range e.Catalog.State().Datastores.All() {
		release, _ := e.turns.try(d.ID)
		if release == nil {
			continue
		}
		if s := e.store(d.ID); s != nil && !s.tidy.Load() && ctx.Err() == nil {
			// A server that does not answer must not keep the turn for long.
			brief, cancel := context.WithTimeout(ctx, tidyInterval/2)
			if err := e.tidy(brief, s, e.noteFor(s)); err != nil {
				e.Logger.Debug("cannot tidy yet", "datastore", d.Name, "error", err)
			}
			cancel()
		}
		release()
	}
}

// tidyOrDefer tidies a datastore now, or says that it will be done later.
func (e *Engine) tidyOrDefer(ctx context.Context, s *store, notify datastore.Notify) {
	if err := e.tidy(ctx, s, notify); err != nil {
		name := e.Catalog.State().DatastoreWithID(s.id).Name
		text := "What is no longer needed in " + name + " could not be removed yet, and Millrace will keep trying: " + err.Error()
		e.report(catalog.Event{Datastore: name, Severity: catalog.Warning, Message: text})
		notify(text)
	}
}

// tidy removes from a datastore whatever the catalog no longer calls for. It needs the turn.
func (e *Engine) tidy(ctx context.Context, s *store, notify datastore.Notify) error {
	s.tidy.Store(true) // first, so that a request made meanwhile stands
	err := errors.Join(e.tidySource(ctx, s, notify), e.tidyTarget(ctx, s))
	if err != nil {
		s.tidy.Store(false)
	}
	return err
}

func (e *Engine) tidySource(ctx context.Context, s *store, notify datastore.Notify) error {
	state := e.Catalog.State()
	if !state.DatastoreWithID(s.id).Published {
		return nil
	}
	captured := state.TablesCaptured(s.id)
	inUse, whole := catalog.Mirrored(state.MappingsFrom(s.id))
	if inUse = append(inUse, captured...); len(inUse) > 0 || slices.ContainsFunc(state.SubscriptionsFrom(s.id), e.running) {
		return errors.Join(s.db.Retain(ctx, inUse, append(whole, captured...), notify), e.publishCaptured(ctx, s, notify))
	}
	e.switching.Lock()
	s.capture.Stop()
	var err error
	if s.log.Head().Pinned() {
		err = s.log.Restart(change.Position{})
	}
	e.switching.Unlock()
	if err != nil {
		return err
	}
	if err := errors.Join(s.log.Trim(), s.db.Release(ctx, notify)); err != nil {
		return err
	}
	return e.setPublished(s, false)
}

// setPublished notes whether a source may hold something of ours. It is set before anything is put there.
func (e *Engine) setPublished(s *store, published bool) error {
	return e.Catalog.Update(func(state *catalog.State) error {
		state.Datastores.Edit(s.id, func(d *catalog.Datastore) { d.Published = published })
		return nil
	})
}

func (e *Engine) publishCaptured(ctx context.Context, s *store, notify datastore.Notify) error {
	if captured := e.Catalog.State().TablesCaptured(s.id); len(captured) > 0 {
		return s.db.PublishWhole(ctx, captured, notify)
	}
	return nil
}

func (e *Engine) tidyTarget(ctx context.Context, s *store) error {
	for _, subscription := range e.Catalog.State().DatastoreWithID(s.id).StaleBookmarks {
		if err := s.datastore.DropBookmark(ctx, subscription); err != nil {
			return err
		}
		if err := e.Catalog.Update(func(state *catalog.State) error {
			state.Datastores.Edit(s.id, func(d *catalog.Datastore) {
				d.StaleBookmarks = slices.DeleteFunc(slices.Clone(d.StaleBookmarks), func(id uuid.UUID) bool { return id == subscription })
			})
			return nil
		}); err != nil {
			return err
		}
	}
	return nil
}
