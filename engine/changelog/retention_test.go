package changelog

import (
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/google/uuid"

	"millrace/engine/change"
)

var slow, quick = uuid.UUID{1}, uuid.UUID{2}

func outOfReach(t *testing.T, l *Log, after change.LSN) {
	t.Helper()
	_, err := drain(l.Read(after, everyTable), l.Head().LSN)
	equal(t, err, ErrOutOfReach)
	equal(t, l.Hold(uuid.New(), after), ErrOutOfReach)
}

func TestTrimFreesOnlyWhatNobodyHolds(t *testing.T) {
	l := pinnedLog(t, vfs.NewMem())
	start, w := must(l.HoldFromNow(slow)).LSN, openWriter(t, l)
	first, second := commit(t, w, 10, bulk(3)...), commit(t, w, 20, note("b"))
	third := commit(t, w, 30, note("c"))
	check(t, l.Hold(quick, second))
	check(t, l.Trim())
	equal(t, listed(t, l, start), "[10:3 20:1 30:1]")
	owner, _ := l.HeldBy()
	equal(t, owner, slow)
	equal(t, l.Size() > 3*segmentBytes, true)

	check(t, l.Hold(slow, first))
	check(t, l.Trim())
	equal(t, listed(t, l, first), "[20:1 30:1]")
	equal(t, l.Size() < 100, true)
	outOfReach(t, l, start)

	check(t, l.Release(slow))
	check(t, l.Trim())
	equal(t, listed(t, l, second), "[30:1]")
	outOfReach(t, l, first)

	check(t, l.Hold(quick, third))
	check(t, l.Trim())
	_, held := l.HeldBy()
	equal(t, held, false)
	equal(t, l.Size(), 0)
	equal(t, countKeys(l, segmentKey)+countKeys(l, blockKey), 0)
	commit(t, w, 40, note("d"))
	equal(t, listed(t, l, third), "[40:1]")
}

func TestTrimIfGrownWaitsForAStep(t *testing.T) {
	l := pinnedLog(t, vfs.NewMem())
	start, w := must(l.HoldFromNow(slow)).LSN, openWriter(t, l)
	first := commit(t, w, 10, note("a"))
	check(t, l.Hold(slow, first))
	check(t, l.TrimIfGrown())
	equal(t, listed(t, l, start), "[10:1]")

	commit(t, w, 20, bulk(trimStep/segmentBytes)...)
	check(t, l.TrimIfGrown())
	outOfReach(t, l, start)
	equal(t, listed(t, l, first), "[20:4]")
}

func TestATransactionWhoseStartWasFreedIsNeverReadInPart(t *testing.T) {
	l := pinnedLog(t, vfs.NewMem())
	start, w := l.Head().LSN, openWriter(t, l)
	begin(t, w, 10, append(bulk(2), note("its end shares a segment"))...)
	check(t, w.Commit(position(11), later))
	commit(t, w, 20, note("b"))
	check(t, l.Hold(slow, start.Next()))
	check(t, l.Trim())
	equal(t, countKeys(l, segmentKey), 1)
	equal(t, listed(t, l, start.Next()), "[20:1]")
	outOfReach(t, l, start)
}

func TestTrimSparesAnOpenTransaction(t *testing.T) {
	l := pinnedLog(t, vfs.NewMem())
	w := openWriter(t, l)
	first := commit(t, w, 10, note("a"))
	begin(t, w, 20, bulk(3)...)
	check(t, w.Sync())
	check(t, l.Trim())
	check(t, w.Commit(position(21), later))
	check(t, w.Sync())
	equal(t, listed(t, l, first), "[20:3]")
}

func TestAPositionAheadOfTheLogCannotBeHeld(t *testing.T) {
	l := pinnedLog(t, vfs.NewMem())
	equal(t, l.Hold(slow, l.Head().LSN.Next()), ErrOutOfReach)
	_, held := l.Held(slow)
	equal(t, held, false)
}

func TestAfterACrashAHoldKeepsNoLessThanBefore(t *testing.T) {
	fs := vfs.NewCrashableMem()
	l := pinnedLog(t, fs)
	w := openWriter(t, l)
	first, second := commit(t, w, 10, note("a")), commit(t, w, 20, note("b"))
	for _, lsn := range []change.LSN{second, first, second} {
		check(t, l.Hold(slow, lsn))
		kept, held := afterPowerLoss(t, fs).Held(slow)
		equal(t, held && !lsn.Before(kept), true)
	}
	check(t, l.Release(slow))
	_, held := afterPowerLoss(t, fs).Held(slow)
	equal(t, held, false)
}

func TestNoReaderCrossesARestart(t *testing.T) {
	fs := vfs.NewCrashableMem()
	l := pinnedLog(t, fs)
	w := openWriter(t, l)
	must(l.HoldFromNow(slow))
	old := commit(t, w, 10, note("a"))
	begin(t, w, 20, bulk(3)...)
	check(t, w.Close())
	_, moved := l.Watch()
	check(t, l.Restart(position(5)))
	<-moved

	l = afterPowerLoss(t, fs)
	start := l.Head().LSN
	equal(t, start, change.LSN{Epoch: old.Epoch + 1, Counter: old.Counter + 1})
	equal(t, l.Head().Position.Offset, 5)
	_, held := l.Held(slow)
	equal(t, held, false)
	outOfReach(t, l, old)

	w = openWriter(t, l)
	equal(t, len(w.Tracked()), 0)
	must(l.HoldFromNow(quick))
	commit(t, w, 6, note("b"))
	check(t, l.Trim())
	equal(t, countKeys(l, blockKey), 1)
	equal(t, listed(t, l, start), "[6:1]")

	check(t, w.Close())
	equal(t, l.Head().Pinned(), true)
	check(t, l.Restart(change.Position{}))
	equal(t, l.Head().Pinned(), false)
}

func TestDestroySparesTheOtherLogs(t *testing.T) {
	l := pinnedLog(t, vfs.NewMem())
	neighbour := logID
	neighbour[len(neighbour)-1]++
	other := must(Open(l.db, neighbour))
	check(t, other.Restart(position(1)))
	start := must(l.HoldFromNow(slow)).LSN
	commit(t, openWriter(t, l), 10, note("a"))
	commit(t, openWriter(t, other), 20, note("b"))

	check(t, l.Destroy())
	for _, kind := range []byte{headKey, retentionKey, trackedKey, definitionKey, segmentKey, blockKey} {
		equal(t, countKeys(l, kind), 0)
	}
	equal(t, listed(t, must(Open(l.db, neighbour)), start), "[20:1]")
}
