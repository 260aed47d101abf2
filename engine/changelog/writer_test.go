package changelog

import (
	"reflect"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

func TestOnlyAChangeTakesAnLSN(t *testing.T) {
	fs := vfs.NewCrashableMem()
	l := pinnedLog(t, fs)
	start, w := l.Head().LSN, openWriter(t, l)
	first := commit(t, w, 10, note("a"))
	equal(t, first, start.Next())
	equal(t, commit(t, w, 20), first)
	check(t, w.Advance(position(30), later))
	check(t, w.Sync())

	l = afterPowerLoss(t, fs)
	equal(t, l.Head().LSN, first)
	equal(t, reflect.DeepEqual(l.Head().Position, position(30)), true)
	txn, found, err := l.After(start)
	equal(t, txn.Offset == 10 && found && err == nil, true)
	_, found, err = l.After(first)
	equal(t, !found && err == nil, true)
}

func TestCommitsShareASegmentUntilOneIsDue(t *testing.T) {
	l := pinnedLog(t, vfs.NewMem())
	start, moved := l.Watch()
	w := openWriter(t, l)
	begin(t, w, 10, note("a"))
	check(t, w.Commit(position(11), later))
	equal(t, l.Head().LSN, start.LSN)
	begin(t, w, 20, note("b"))
	check(t, w.Commit(position(21), 0))
	<-moved
	equal(t, listed(t, l, start.LSN), "[10:1 20:1]")
	equal(t, countKeys(l, segmentKey), 1)
}

func TestALargeTransactionComesInPiecesOnceItCommits(t *testing.T) {
	l := pinnedLog(t, vfs.NewMem())
	start, w := l.Head(), openWriter(t, l)
	begin(t, w, 10, bulk(5)...)
	check(t, w.Sync())
	equal(t, countKeys(l, segmentKey), 4)
	equal(t, reflect.DeepEqual(l.Head(), start), true)

	check(t, w.Commit(position(11), later))
	check(t, w.Close())
	r := l.Read(start.LSN, everyTable)
	for i := range 5 {
		pieces := must(r.Next(l.Head().LSN))
		equal(t, len(pieces), 1)
		equal(t, pieces[0].Last, i == 4)
	}
}

func TestAnOpenTransactionLeavesNothingBehind(t *testing.T) {
	l := pinnedLog(t, vfs.NewMem())
	start, w := l.Head().LSN, openWriter(t, l)
	commit(t, w, 10, note("kept"))
	size := l.Size()
	begin(t, w, 20, bulk(4)...)
	check(t, w.Define(datastore.Tracked{Table: table(2, 3)}))
	check(t, w.Close())

	w = openWriter(t, l)
	equal(t, len(w.Tracked()), 1)
	equal(t, l.Size(), size)
	equal(t, countKeys(l, blockKey), 1)
	commit(t, w, 30, note("shorter"))
	equal(t, listed(t, l, start), "[10:1 30:1]")
}

func TestADefinitionIsLoggedWhenItDiffersOrTellsOfALapse(t *testing.T) {
	l := pinnedLog(t, vfs.NewMem())
	lapsed := table(1, 2)
	lapsed.Lapse = &change.Lapse{Cause: "was rewritten", Seen: 7}
	for _, step := range []struct {
		datastore.Tracked
		logged bool
	}{
		{datastore.Tracked{Table: table(1, 1)}, true},
		{datastore.Tracked{Table: table(1, 1)}, false},
		{datastore.Tracked{Table: table(1, 1), Notes: []byte("only the notes")}, false},
		{datastore.Tracked{Table: table(1, 2)}, true},
		{datastore.Tracked{Table: lapsed}, true},
		{datastore.Tracked{Table: table(1, 2)}, false},
	} {
		before, w := l.Head().LSN, openWriter(t, l)
		w.Begin(change.Txn{})
		check(t, w.Define(step.Tracked))
		check(t, w.Commit(position(2), later))
		check(t, w.Close())

		txns := must(drain(l.Read(before, everyTable), l.Head().LSN))
		equal(t, len(txns) == 1, step.logged)
		if step.logged {
			equal(t, sameChange(txns[0].changes[0], change.Change{Table: step.Table, Op: change.Define}), true)
		}
		w = openWriter(t, l)
		equal(t, string(w.Tracked()[0].Notes), string(step.Notes))
		check(t, w.Close())
	}
}

func TestTheWriterKeepsNothingOfItsCallers(t *testing.T) {
	l := pinnedLog(t, vfs.NewMem())
	start, w := l.Head().LSN, openWriter(t, l)
	reused, end := note("first"), position(11)
	begin(t, w, 10, reused)
	copy(reused.New[0].Data, "later")
	reused.New[0].State = change.Null // its bytes stay
	check(t, w.Change(reused))
	check(t, w.Commit(end, later))
	clear(end.Resume)
	check(t, w.Sync())

	got := must(drain(l.Read(start, everyTable), l.Head().LSN))[0].changes
	equal(t, string(got[1].New[0].Data), "first")
	equal(t, got[2].New[0].Same(change.ValueOf(nil)), true)
	equal(t, string(l.Head().Position.Resume), "at 11")
}

func TestAChangeThatCouldNotBeReadBackIsRefused(t *testing.T) {
	w := openWriter(t, pinnedLog(t, vfs.NewMem()))
	begin(t, w, 10)
	for name, c := range map[string]change.Change{
		"an undefined table": {Table: table(2, 1), Op: change.Truncate},
		"too many values":    {Table: notes, Op: change.Insert, New: make(change.Row, 2)},
		"no before image":    {Table: notes, Op: change.Update, New: make(change.Row, 1)},
		"no kind":            {Table: notes},
		"an unknown kind":    {Table: notes, Op: change.Define + 1},
	} {
		if w.Change(c) == nil {
			t.Errorf("a change with %s was taken", name)
		}
	}
}

func TestAnAbandonedTransactionCannotLeakIntoTheNext(t *testing.T) {
	l := pinnedLog(t, vfs.NewMem())
	start, w := l.Head().LSN, openWriter(t, l)
	commit(t, w, 10, note("kept"))
	begin(t, w, 20, note("abandoned"))
	equal(t, w.Advance(position(30), 0), errAbandoned)
	w.Begin(change.Txn{Offset: 40})
	equal(t, w.Commit(position(41), 0), errAbandoned)
	check(t, w.Close())
	equal(t, listed(t, l, start), "[10:1]")
	equal(t, l.Head().Position.Offset, 11)
}

func TestAClosedWriterTakesNothing(t *testing.T) {
	w := openWriter(t, pinnedLog(t, vfs.NewMem()))
	check(t, w.Close())
	equal(t, w.Advance(position(10), 0), errClosed)
	check(t, w.Close())
}
