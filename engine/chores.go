package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/google/uuid"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/datastore"
)

const (
	trimInterval = 5 * time.Second
	tidyInterval = 10 * time.Second
)

// every does a chore now, and again after each interval.
func every(ctx context.Context, interval time.Duration, chore func(context.Context)) {
	for ctx.Err() == nil {
		chore(ctx)
		select {
		case <-time.After(interval):
		case <-ctx.Done():
		}
	}
}

func (e *Engine) trimAndSave(context.Context) {
	e.vitals.forgetDropped(e.Catalog)
	for _, s := range e.allStores() {
		// A crash can leave the hold of a subscription that was dropped.
		if owner, held := s.log.HeldBy(); held && e.Catalog.State().SubscriptionWithID(owner).ID != owner {
			e.logFailure("release the change log", s.log.Release(owner))
		}
		e.logFailure("trim the change log", s.log.Trim())
	}
	for _, sub := range e.Catalog.State().Subscriptions.All() {
		if r := e.runner(sub.ID); r != nil {
			e.logFailure("save the row counts", r.SaveCounts())
		}
	}
}

// room returns an error if the logs are at their limit even without what nobody needs. None of a transaction
// can be applied and freed before its end, so one that has the logs nearly to itself may go past the limit.
func (e *Engine) room() error {
	stores := e.allStores()
	full := func() bool {
		var whole, unfinished int64
		for _, s := range stores {
			whole, unfinished = whole+s.log.Size(), unfinished+s.log.Unfinished()
		}
		return whole+unfinished >= e.MaxLogBytes && whole > e.MaxLogBytes/10
	}
	if !full() {
		return nil
	}
	for _, s := range stores {
		if err := s.log.Trim(); err != nil {
			return err
		}
	}
	if !full() {
		return nil
	}
	return change.LimitExceeded.Errorf("capture is paused, since the change log has reached its limit of %s; the source keeps its changes meanwhile",
		humanize.IBytes(uint64(e.MaxLogBytes))).
		Hintf("Start or drop the subscription in log_held_by of sys.cdc_datastores, shorten the retention of change tables, or raise --max-log-size.")
}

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
	return e.Catalog.Update(func(state *catalog.State) error {
		state.Datastores.Edit(s.id, func(d *catalog.Datastore) { d.Published = false })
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
		if err := s.db.DropBookmark(ctx, subscription); err != nil {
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
