package replicate

import (
	"context"
	"errors"
	"sync"
	"time"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/internal/clock"
)

// errEnded ends a run that has reached its scheduled end.
var errEnded = errors.New("the subscription has reached its scheduled end")

// pastTheEnd is the fault of the first transaction after a scheduled end.
type pastTheEnd struct{ change.Txn }

func (pastTheEnd) Error() string { return errEnded.Error() }

// schedule is a mirror's scheduled end.
type schedule struct {
	*catalog.End
	// lsn covers all that comes before the end; zero until that is known. marked brings it, once the time has come.
	lsn    change.LSN
	marked chan change.LSN
	// reached is set if the next transaction is past the end.
	reached bool
	stop    func()
}

// reschedule takes up the subscription's end, if that is new.
func (m *mirror) reschedule(ctx context.Context) {
	end := m.Catalog.State().SubscriptionWithID(m.Subscription).End
	if end == m.end.End {
		return
	}
	m.end.stop()
	if m.end = (schedule{End: end, stop: func() {}}); end == nil {
		return
	}
	if m.end.lsn = end.LSN; end.Time.IsZero() {
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	var done sync.WaitGroup
	marked := make(chan change.LSN, 1)
	m.end.marked, m.end.stop = marked, func() { cancel(); done.Wait() }
	done.Go(func() {
		for clock.Sleep(ctx, max(time.Until(end.Time), firstRetry)) {
			if lsn, err := m.Capture.Mark(ctx); err == nil {
				marked <- lsn
				return
			}
		}
	})
}

// beyondEnd reports whether a transaction is not to be applied. A copy that was taken after the end
// moves the end, since the tables must show one commit.
func (m *mirror) beyondEnd(txn change.Txn) bool {
	end := &m.end
	if end.End == nil || len(m.pending) > 0 || !m.bookmark.LSN.Before(txn.LSN) {
		return false
	}
	if (end.lsn == change.LSN{} || !end.lsn.Before(txn.LSN)) && (end.Time.IsZero() || !txn.Time.After(end.Time)) {
		return false
	}
	for _, c := range m.bookmark.Copies {
		if txn.Offset < c.Offset {
			return false
		}
	}
	return true
}

// due reports whether the target has all that comes before the end.
func (m *mirror) due() bool {
	return m.end.reached || m.end.lsn != change.LSN{} && !m.bookmark.LSN.Before(m.end.lsn)
}
