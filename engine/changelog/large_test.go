package changelog

import (
	"encoding/binary"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"millrace/engine/change"
)

func largeNote(seed byte, size int) change.Change {
	data := make([]byte, size)
	must(rand.NewChaCha8([32]byte{seed}).Read(data))
	return note(string(data))
}

func isDefine(c change.Change) bool { return c.Op == change.Define }

func tableChanges(r *TableReader, reverse bool) (all []change.Change) {
	r.Seek(Range{To: r.log.Head().LSN}, reverse)
	for records := must(r.Next()); len(records) > 0; records = must(r.Next()) {
		for _, record := range records {
			all = append(all, change.Change{Table: record.Table, Op: record.Op, New: record.New.Clone()})
		}
	}
	if reverse {
		slices.Reverse(all)
	}
	return all
}

func expectChanges(t *testing.T, got, want []change.Change) {
	t.Helper()
	equal(t, slices.EqualFunc(slices.DeleteFunc(got, isDefine), want, func(a, b change.Change) bool { return a.New[0].Same(b.New[0]) }), true)
}

func TestLargeBlocksAreReadBackAndFreed(t *testing.T) {
	fs := vfs.NewCrashableMem()
	l := pinnedLog(t, fs)
	start, w := l.Head().LSN, openWriter(t, l)
	want := []change.Change{note("shares a block"), note("a"), largeNote(1, largeBytes), largeNote(2, 3*sliceBytes+5), note("b"), largeNote(3, largeBytes-100)}
	begin(t, w, 10, want[0])
	check(t, w.Commit(position(11), later))
	commit(t, w, 20, want[1:3]...)
	commit(t, w, 30, want[3:]...)

	l = afterPowerLoss(t, fs)
	equal(t, countKeys(l, sliceKey) > 0, true)
	var got []change.Change
	for _, txn := range must(drain(l.Read(start, everyTable), l.Head().LSN)) {
		got = append(got, txn.changes...)
	}
	expectChanges(t, got, want)

	earlier := must(l.ReadTable(notes.ID))
	defer earlier.Close()
	check(t, l.Trim())
	check(t, l.Reclaim(t.Context()))
	equal(t, l.Size(), 0)
	equal(t, countKeys(l, blockKey)+countKeys(l, sliceKey), 0)
	expectChanges(t, tableChanges(earlier, false), want)
	expectChanges(t, tableChanges(earlier, true), want)
}

func TestSlicesPastTheHeadAreDiscarded(t *testing.T) {
	l := pinnedLog(t, vfs.NewMem())
	w := openWriter(t, l)
	last := commit(t, w, 10, largeNote(1, largeBytes))
	kept := countKeys(l, sliceKey)
	begin(t, w, 20, largeNote(2, largeBytes), note("splits it"))
	check(t, w.Close())
	equal(t, l.Unfinished() > largeBytes, true)
	unowned := l.keys.slicesOf(l.keys.block(7, place{lsn: last.Next().Next()}))
	check(t, l.db.Set(sliceAt(unowned, 0), []byte("from just before a crash"), pebble.NoSync))

	openWriter(t, l)
	equal(t, countKeys(l, sliceKey), kept)
	equal(t, l.Unfinished(), 0)
}

func TestALargeBlockThatDoesNotAddUpIsDamage(t *testing.T) {
	l := pinnedLog(t, vfs.NewMem())
	start := l.Head().LSN
	key := l.keys.block(notes.ID, place{lsn: commit(t, openWriter(t, l), 10, largeNote(1, largeBytes))})
	expectDamage := func() {
		t.Helper()
		_, err := drain(l.Read(start, everyTable), l.Head().LSN)
		equal(t, change.Damaged.Matches(err), true)
	}
	stub := stored(l, key)
	size, _ := stubSize(stub)
	for _, wrong := range []uint64{0, 1, size - 1, size + 1, 1 << 62} {
		check(t, l.db.Set(key, binary.BigEndian.AppendUint64([]byte{stubFormat}, wrong), pebble.NoSync))
		expectDamage()
	}
	check(t, l.db.Set(key, stub, pebble.NoSync))
	check(t, l.db.Delete(sliceAt(l.keys.slicesOf(key), 1), pebble.NoSync))
	expectDamage()
}

func TestReadersShareALargeBlockWhileItIsInUse(t *testing.T) {
	l := pinnedLog(t, vfs.NewMem())
	start, w := l.Head().LSN, openWriter(t, l)
	want := []change.Change{largeNote(1, largeBytes), largeNote(2, largeBytes)}
	first := commit(t, w, 10, want[0])
	commit(t, w, 20, want[1])
	read := func(after change.LSN) []change.Change {
		return slices.DeleteFunc(must(l.Read(after, everyTable).Next(l.Head().LSN))[0].Changes, isDefine)
	}

	one, other := read(start), read(start)
	equal(t, &one[0].New[0].Data[0] == &other[0].New[0].Data[0], true)
	expectChanges(t, other, want[:1])
	expectChanges(t, read(first), want[1:])

	runtime.GC()
	equal(t, l.lastLarge.start.Value() == nil, true)
	expectChanges(t, read(first), want[1:])
}
