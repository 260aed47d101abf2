package replicate

import (
	"context"
	"errors"
	"slices"

	"github.com/google/uuid"

	"millrace/catalog"
	"millrace/engine/capture"
	"millrace/engine/change"
	"millrace/engine/changelog"
	"millrace/engine/datastore"
)

// resume takes the bookmark over, and works out from it where each table stands.
func (m *mirror) resume(ctx context.Context) error {
	stored, err := m.claim(ctx)
	if err != nil {
		return err
	}
	release, err := m.Pause(ctx) // so that no capture point is marked behind the new bookmark
	if err != nil {
		return err
	}
	defer release()
	if err := Recover(ctx, m.Catalog, m.Target, m.Subscription); err != nil {
		return err
	}
	m.bookmark = stored
	if err = m.checkReach(); change.Gap.Matches(err) && !slices.ContainsFunc(m.mappings(), needsBookmark) {
		err = m.startAnew()
	}
	if err != nil {
		return err
	}
	m.bookmark.Log, m.bookmark.Applier = m.Log.ID(), m.applier

	if err := m.Catalog.Update(func(s *catalog.State) error {
		if !s.SubscriptionWithID(m.Subscription).Bookmarked {
			s.Subscriptions.Edit(m.Subscription, func(sub *catalog.Subscription) { sub.Bookmarked = true })
		}
		return nil
	}); err != nil {
		return err
	}
	if err := m.commit(ctx, m.writer, m.bookmark); err != nil {
		return err
	}
	m.tookOver = true
	return m.withdrawConflicts()
}

// claim ends any earlier writer, so that the bookmark which it returns is final. A run that has had
// the bookmark gives way to a later one: it was frozen or cut off, and has been replaced.
func (m *mirror) claim(ctx context.Context) (datastore.Bookmark, error) {
	if m.tookOver {
		if stored, err := m.writer.Bookmark(ctx); err != nil {
			return stored, err
		} else if stored.Applier > m.applier {
			return stored, change.BookmarkMoved.Errorf("another Millrace has taken over this subscription's bookmark on the target").
				Hintf("Run the subscription in one instance only.")
		}
	}
	if err := m.writer.Fence(ctx); err != nil {
		return datastore.Bookmark{}, err
	}
	return m.writer.Bookmark(ctx)
}

func needsBookmark(m catalog.Mapping) bool { return m.IsActive() && m.Point == nil }

// startAnew makes a bookmark where none is of use. Nothing is lost: each table is to be copied, or has a capture point.
func (m *mirror) startAnew() error {
	var first *catalog.Point
	for _, mapping := range m.mappings() {
		if p := mapping.Point; p != nil && (first == nil || p.LSN.Before(first.LSN)) {
			first = p
		}
	}
	if first == nil {
		head, err := m.Log.HoldFromNow(m.Subscription)
		if err != nil {
			return err
		}
		first = &catalog.Point{LSN: head.LSN, Offset: head.Position.Offset}
	} else if err := m.Log.Hold(m.Subscription, first.LSN); errors.Is(err, changelog.ErrOutOfReach) {
		return gap("the change log does not reach a table's capture point: the source was read afresh since it was marked")
	} else if err != nil {
		return err
	}
	m.bookmark = datastore.Bookmark{Revision: m.bookmark.Revision, LSN: first.LSN, Offset: first.Offset, Copies: map[uuid.UUID]datastore.Copy{}}
	return nil
}

// checkReach holds the log from the bookmark on, or says why the two do not meet.
func (m *mirror) checkReach() error {
	b := m.bookmark
	copied := false
	for _, mapping := range m.mappings() {
		_, has := b.Copies[mapping.Copy]
		if copied = copied || has; !has && needsBookmark(mapping) {
			return gap("the target has no record that " + mapping.Target.String() + " was copied: its bookmark was removed, or restored from before that")
		}
	}
	if !copied || b.Log != m.Log.ID() {
		return gap("the target's bookmark is not for this change log")
	}
	b.Copies = wantedCopies(b, m.mappings())
	if err := m.Log.Hold(m.Subscription, oldest(b)); errors.Is(err, changelog.ErrOutOfReach) {
		return gap("the change log does not reach the target's bookmark, " + b.LSN.String() + ": the source was read afresh, or the target or this instance was restored")
	} else if err != nil {
		return err
	}
	// A log that was restored and filled again can give one LSN to another transaction.
	last, found, err := m.Log.After(b.LSN.Previous())
	if found && last.Offset >= b.Offset {
		return errRenumbered
	}
	if errors.Is(err, changelog.ErrOutOfReach) {
		return nil
	}
	return err
}

var errRenumbered = gap("the change log and the target's bookmark disagree, as after a restore of this instance")

func gap(cause string) error {
	return change.Gap.Errorf("%s", cause).Hintf("Copy the tables again: flag them all with sp_cdc_flag_for_refresh, then start the subscription.")
}

// awaitLog returns once the log has a position in the source.
func (m *mirror) awaitLog(ctx context.Context) (ready bool, err error) {
	for {
		head, advanced := m.Log.Watch()
		source, changed := m.Capture.Watch()
		switch {
		case head.Pinned():
			return true, nil
		case source.State == capture.Failed:
			return false, source.Err
		}
		select {
		case <-advanced:
		case <-changed:
		case <-m.finishing:
			return false, nil
		case <-ctx.Done():
			return false, ctx.Err()
		}
	}
}

// overcome returns what the subscription is to do about a failure of capture.
func (m *mirror) overcome(failure error, epoch uint16) error {
	if !change.Gap.Matches(failure) || slices.ContainsFunc(m.mappings(), catalog.Mapping.IsActive) {
		return failure
	}
	if err := m.Capture.StartAfresh(epoch); err != nil {
		return err
	}
	return errAgain
}
