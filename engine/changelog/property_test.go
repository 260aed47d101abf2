package changelog

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/google/uuid"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

// history writes random transactions, and remembers those that it committed.
type history struct {
	t      *testing.T
	random *rand.Rand
	start  change.LSN
	txns   []wholeTxn
	offset change.Offset
}

var tableIDs = []change.TableID{1, 2, 255, 256, math.MaxUint64}

func (h *history) row(width int, large bool) change.Row {
	row := make(change.Row, width)
	for i := range row {
		// Lengths on both sides of where a varint grows.
		size := []int{0, 0, 1, 8, 125, 126, 127}[h.random.IntN(7)]
		if large && h.random.IntN(4) == 0 {
			size = h.random.IntN(segmentBytes)
		}
		if row[i].State = change.State(min(h.random.IntN(5), int(change.Present))); row[i].State == change.Present {
			row[i].Data = slices.Repeat([]byte{byte(h.random.Uint32()), 0}, size/2+1)[:size]
		}
	}
	return row
}

// fill opens a transaction and gives it changes.
func (h *history) fill(w *Writer) wholeTxn {
	h.offset += 10
	txn := wholeTxn{Txn: change.Txn{Offset: h.offset, ID: h.random.Uint64(), Time: time.UnixMicro(h.random.Int64N(1 << 52))}}
	w.Begin(txn.Txn)
	tables := map[change.TableID]*change.Table{}
	for _, known := range w.Tracked() {
		tables[known.Table.ID] = known.Table
	}
	large := h.random.IntN(8) == 0
	for range h.random.IntN(20) {
		id := tableIDs[h.random.IntN(len(tableIDs))]
		if tables[id] == nil || h.random.IntN(30) == 0 {
			tables[id] = table(id, h.random.IntN(5))
			tables[id].Name.Name += fmt.Sprint("_", h.random.Uint64())
			check(h.t, w.Define(datastore.Tracked{Table: tables[id]}))
			txn.changes = append(txn.changes, change.Change{Table: tables[id], Op: change.Define})
		}
		c := change.Change{Table: tables[id], Op: change.Insert + change.Op(h.random.IntN(4))}
		if c.Op.HasOld() {
			c.Old = h.row(len(c.Table.Columns), large)
		}
		if c.Op.HasNew() {
			c.New = h.row(len(c.Table.Columns), large)
		}
		check(h.t, w.Change(c))
		txn.changes = append(txn.changes, c)
	}
	return txn
}

func (h *history) commit(w *Writer) {
	txn := h.fill(w)
	check(h.t, w.Commit(position(h.offset+1), []time.Duration{0, later, later, later}[h.random.IntN(4)]))
	if len(txn.changes) > 0 {
		txn.LSN = h.lsn(len(h.txns) + 1)
		h.txns = append(h.txns, txn)
	}
}

// lsn returns the LSN that the first n transactions end at.
func (h *history) lsn(n int) change.LSN {
	return change.LSN{Epoch: h.start.Epoch, Counter: h.start.Counter + uint64(n)}
}

func sameChange(a, b change.Change) bool {
	return a.Op == b.Op && reflect.DeepEqual(a.Table, b.Table) &&
		slices.EqualFunc(a.Old, b.Old, change.Value.Same) && slices.EqualFunc(a.New, b.New, change.Value.Same)
}

// expect checks that r gives the wanted tables' part of h.txns[from:to].
func (h *history) expect(r *Reader, from, to int) {
	h.t.Helper()
	got, err := drain(r, h.lsn(to))
	check(h.t, err)
	equal(h.t, len(got), to-from)
	for i, want := range h.txns[from:to] {
		equal(h.t, got[i].Txn, want.Txn)
		wanted := slices.DeleteFunc(slices.Clone(want.changes), func(c change.Change) bool { return !r.wants(c.Table.ID) })
		if !slices.EqualFunc(got[i].changes, wanted, sameChange) {
			h.t.Fatalf("the transaction %v came back changed", want.LSN)
		}
	}
}

func forSeeds(t *testing.T, seeds uint64, run func(*history, *Log, *vfs.MemFS)) {
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			fs := vfs.NewCrashableMem()
			l := pinnedLog(t, fs)
			run(&history{t: t, random: seeded(seed), start: l.Head().LSN}, l, fs)
		})
	}
}

func TestWhatIsWrittenIsReadBackOverAnyRangeAndAnyTables(t *testing.T) {
	forSeeds(t, 12, func(h *history, l *Log, _ *vfs.MemFS) {
		for range 4 {
			w := openWriter(h.t, l)
			for range 20 {
				h.commit(w)
			}
			h.fill(w) // never committed
			check(h.t, w.Close())
			l = must(Open(l.db, logID))
		}
		all := len(h.txns)
		equal(h.t, l.Head().LSN, h.lsn(all))
		h.expect(l.Read(h.start, everyTable), 0, all)

		floor := 0
		for range 10 {
			mask := h.random.Uint()
			wants := func(id change.TableID) bool { return mask>>slices.Index(tableIDs, id)&1 == 1 }
			from := floor + h.random.IntN(all-floor+1)
			pause := from + h.random.IntN(all-from+1)
			r := l.Read(h.lsn(from), wants)
			h.expect(r, from, pause)
			h.expect(r, pause, all)

			floor = min(floor+h.random.IntN(10), all)
			check(h.t, l.Hold(uuid.Max, h.lsn(floor)))
			check(h.t, l.Trim())
			h.expect(l.Read(h.lsn(floor), everyTable), floor, all)
		}
	})
}

func TestACrashKeepsWholeTransactionsAndAllThatWasShown(t *testing.T) {
	forSeeds(t, 12, func(h *history, l *Log, fs *vfs.MemFS) {
		for range 5 {
			w := openWriter(h.t, l)
			for range h.random.IntN(20) {
				h.commit(w)
			}
			h.fill(w)
			shown := l.Head()
			fs = fs.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: h.random.IntN(3) * 50, RNG: h.random})
			check(h.t, w.Close())

			l = openLog(h.t, fs)
			head := l.Head()
			if head.LSN.Before(shown.LSN) || head.Position.Offset < shown.Position.Offset {
				h.t.Fatalf("the head went back from %+v to %+v", shown, head)
			}
			// The source sends again all that is not before the position.
			h.txns = slices.DeleteFunc(h.txns, func(txn wholeTxn) bool { return txn.Offset >= head.Position.Offset })
			equal(h.t, head.LSN, h.lsn(len(h.txns)))
			h.expect(l.Read(h.start, everyTable), 0, len(h.txns))
		}
	})
}

func TestAReaderFollowsTheWriterWhileTheLogIsTrimmedBehindIt(t *testing.T) {
	l := pinnedLog(t, vfs.NewMem())
	owner, w := uuid.New(), openWriter(t, l)
	h := &history{t: t, random: seeded(1), start: must(l.HoldFromNow(owner)).LSN}
	const end = math.MaxUint64
	followed := make(chan []wholeTxn)
	go func() {
		var txns []wholeTxn
		for r := l.Read(h.start, everyTable); ; {
			head, moved := l.Watch()
			txns = append(txns, must(drain(r, head.LSN))...)
			if l.Hold(owner, head.LSN) != nil || l.Trim() != nil || head.Position.Offset == end {
				followed <- txns
				return
			}
			<-moved
		}
	}()
	for range 200 {
		h.commit(w)
	}
	check(t, w.Advance(position(end), 0))
	equal(t, slices.EqualFunc(<-followed, h.txns, func(a, b wholeTxn) bool {
		return a.Txn == b.Txn && slices.EqualFunc(a.changes, b.changes, sameChange)
	}), true)
	equal(t, l.Size(), 0)
}
