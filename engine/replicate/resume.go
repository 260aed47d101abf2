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
	m.bookmark = stored
	switch err := m.checkReach(); {
	case err == nil:
	case change.Gap.Matches(err) && !m.anyActive():
		// Nothing would be lost: every table is to be copied anyway.
		head, err := m.Log.HoldFromNow(m.Subscription)
		if err != nil {
			return err
		}
		m.bookmark = datastore.Bookmark{Revision: stored.Revision, LSN: head.LSN, Offset: head.Position.Offset, Copies: map[uuid.UUID]datastore.Copy{}}
	default:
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
	return nil
}

// claim ends any earlier writer, so that the bookmark which it returns is final. A run that has had
// the bookmark gives way to a later one: it was frozen or cut off, and has been replaced.
func (m *mirror) claim(ctx context.Context) (datastore.Bookmark, error) {
	stored, err := m.writer.Bookmark(ctx)
	if err != nil {
		return stored, err
	}
	if m.tookOver && stored.Applier > m.applier {
		return stored, change.BookmarkMoved.Errorf("another Millrace has taken over this subscription's bookmark on the target").
			Hintf("Run the subscription in one instance only.")
	}
	if err := m.writer.Fence(ctx); err != nil {
		return stored, err
	}
	return m.writer.Bookmark(ctx)
}

func (m *mirror) anyActive() bool {
	return slices.ContainsFunc(m.mappings(), func(mapping catalog.Mapping) bool { return mapping.Status == catalog.Active })
}

// checkReach holds the log from the bookmark on, or says why the two do not meet.
func (m *mirror) checkReach() error {
	b := m.bookmark
	copied := false
	for _, mapping := range m.mappings() {
		_, has := b.Copies[mapping.Copy]
		if copied = copied || has; !has && mapping.Status == catalog.Active {
			return gap("the target has no record that " + mapping.Target.String() + " was copied: its bookmark was removed, or restored from before that")
		}
	}
	if !copied || b.Log != m.Log.ID() {
		return gap("the target's bookmark is not for this change log")
	}
	b.Copies = m.wantedCopies()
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

// oldest returns the LSN after which some table still needs the log.
func oldest(b datastore.Bookmark) change.LSN {
	lsn := b.LSN
	for _, c := range b.Copies {
		if c.Behind != (change.LSN{}) && c.Behind.Before(lsn) {
			lsn = c.Behind
		}
	}
	return lsn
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
	if !change.Gap.Matches(failure) || m.anyActive() {
		return failure
	}
	if err := m.Capture.StartAfresh(epoch); err != nil {
		return err
	}
	return errAgain
}
