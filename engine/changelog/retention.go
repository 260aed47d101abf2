package changelog

import (
	"errors"

	"github.com/cockroachdb/pebble/v2"
	"github.com/google/uuid"

	"millrace/engine/change"
)

// retention says what the log must keep. Each hold keeps everything after its LSN.
type retention struct {
	// Floor is the last transaction of which anything was freed.
	Floor change.LSN               `json:"floor"`
	Freed int64                    `json:"freed"`
	Holds map[uuid.UUID]change.LSN `json:"holds"`
	// Kept holds the tables that have change tables, each with the first LSN that those show.
	// Unlike a hold, that outlasts an epoch. It is replaced, never changed.
	Kept map[change.TableID]change.LSN `json:"kept,omitzero"`
	// Scanned is the last transaction that change tables show. While any table is kept, so is all that follows.
	Scanned change.LSN `json:"scanned,omitzero"`
}

// ErrOutOfReach means that the log does not have all the transactions after some LSN.
var ErrOutOfReach = errors.New("the change log does not reach that position")

// Hold keeps the transactions after lsn for owner, in place of what it held before.
func (l *Log) Hold(owner uuid.UUID, lsn change.LSN) error {
	l.retaining.Lock()
	defer l.retaining.Unlock()
	return l.hold(owner, lsn)
}

// HoldFromNow keeps every transaction yet to come for owner, and returns the head that they follow.
func (l *Log) HoldFromNow(owner uuid.UUID) (Head, error) {
	l.retaining.Lock()
	defer l.retaining.Unlock()
	head := l.Head()
	return head, l.hold(owner, head.LSN)
}

func (l *Log) hold(owner uuid.UUID, lsn change.LSN) error {
	if head := l.Head().LSN; lsn.Epoch != head.Epoch || head.Before(lsn) || lsn.Before(l.retention.Floor) {
		return ErrOutOfReach
	}
	was, held := l.retention.Holds[owner]
	l.retention.Holds[owner] = lsn
	if held && !lsn.Before(was) {
		return nil // a crash that forgets this only keeps more
	}
	return l.saveRetention()
}

// Release ends owner's hold.
func (l *Log) Release(owner uuid.UUID) error {
	l.retaining.Lock()
	defer l.retaining.Unlock()
	delete(l.retention.Holds, owner)
	return l.saveRetention()
}

// Held returns the LSN after which owner holds the log.
func (l *Log) Held(owner uuid.UUID) (change.LSN, bool) {
	l.retaining.Lock()
	defer l.retaining.Unlock()
	lsn, ok := l.retention.Holds[owner]
	return lsn, ok
}

// HeldBy returns the owner of the oldest hold, if that keeps anything.
func (l *Log) HeldBy() (uuid.UUID, bool) {
	l.retaining.Lock()
	defer l.retaining.Unlock()
	owner, _ := l.oldestHold()
	return owner, owner != uuid.Nil
}

func (l *Log) oldestHold() (owner uuid.UUID, lsn change.LSN) {
	lsn = l.Head().LSN
	for id, held := range l.retention.Holds {
		if held.Before(lsn) {
			owner, lsn = id, held
		}
	}
	return owner, lsn
}

// Size returns the bytes of changes in the log, before compression.
func (l *Log) Size() int64 {
	l.retaining.Lock()
	defer l.retaining.Unlock()
	return l.Head().Written - l.retention.Freed
}

// Unfinished returns the bytes beyond Size that are stored of a transaction which has not ended. They stay until the next Writer is opened.
func (l *Log) Unfinished() int64 { return max(0, l.handed.Load()-l.Head().Written) }

func (l *Log) saveRetention() error {
	batch := l.db.NewBatch()
	defer batch.Close()
	if err := store(batch, l.keys.of(retentionKey), l.retention); err != nil {
		return err
	}
	return batch.Commit(pebble.Sync)
}
