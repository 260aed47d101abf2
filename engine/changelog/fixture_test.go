package changelog

import (
	"bytes"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/google/uuid"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/datastore"
)

const (
	storeDir = "store"
	// later is a flush deadline that no test outlasts.
	later = time.Hour
)

var logID = uuid.MustParse("11111111-2222-3333-4444-555555555555")

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got  %v\nwant %v", got, want)
	}
}

func storeOptions(fs vfs.FS) *pebble.Options {
	opts := catalog.StoreOptions(slog.Default())
	opts.FS = fs
	return opts
}

// openLog opens the log on a disk, with an instance's own settings, until the test ends.
func openLog(t *testing.T, fs vfs.FS) *Log {
	t.Helper()
	db, err := pebble.Open(storeDir, storeOptions(fs))
	check(t, err)
	t.Cleanup(func() { check(t, db.Close()) })
	return must(Open(db, logID))
}

func pinnedLog(t *testing.T, fs vfs.FS) *Log {
	t.Helper()
	l := openLog(t, fs)
	check(t, l.Restart(position(1)))
	return l
}

// afterPowerLoss opens the log with only what had been synced.
func afterPowerLoss(t *testing.T, fs *vfs.MemFS) *Log {
	t.Helper()
	return openLog(t, fs.CrashClone(vfs.CrashCloneCfg{}))
}

func openWriter(t *testing.T, l *Log) *Writer {
	w := must(l.OpenWriter())
	t.Cleanup(func() { w.Close() })
	return w
}

func position(offset change.Offset) change.Position {
	return change.Position{Offset: offset, Resume: fmt.Append(nil, "at ", offset)}
}

func table(id change.TableID, columns int) *change.Table {
	t := &change.Table{ID: id, Name: change.TableName{Schema: "public", Name: fmt.Sprint("t", id)}}
	for i := range columns {
		t.Columns = append(t.Columns, change.Column{ID: change.ColumnID(i + 1), Name: fmt.Sprint("c", i), Encoding: change.PostgresText})
	}
	return t
}

var notes = table(1, 1)

func note(text string) change.Change {
	return change.Change{Table: notes, Op: change.Insert, New: change.Row{change.ValueOf([]byte(text))}}
}

// bulk is n changes that each fill a segment.
func bulk(n int) []change.Change {
	return slices.Repeat([]change.Change{note(string(bytes.Repeat([]byte("x"), segmentBytes)))}, n)
}

// begin opens the transaction at an offset, and adds changes to the table notes.
func begin(t *testing.T, w *Writer, offset change.Offset, changes ...change.Change) {
	t.Helper()
	w.Begin(change.Txn{Offset: offset})
	check(t, w.Define(datastore.Tracked{Table: notes}))
	for _, c := range changes {
		check(t, w.Change(c))
	}
}

// commit makes a transaction durable in a segment that it shares with none after it.
func commit(t *testing.T, w *Writer, offset change.Offset, changes ...change.Change) change.LSN {
	t.Helper()
	begin(t, w, offset, changes...)
	check(t, w.Commit(position(offset+1), later))
	check(t, w.Sync())
	return w.log.Head().LSN
}

// wholeTxn is a transaction with its pieces joined.
type wholeTxn struct {
	change.Txn
	changes []change.Change
}

func everyTable(change.TableID) bool { return true }

func drain(r *Reader, through change.LSN) (txns []wholeTxn, err error) {
	for open := false; ; {
		pieces, err := r.Next(through)
		if err != nil {
			return txns, err
		}
		if len(pieces) == 0 && open {
			return txns, fmt.Errorf("the transaction %v has no end", txns[len(txns)-1].LSN)
		}
		if len(pieces) == 0 {
			return txns, nil
		}
		for _, p := range pieces {
			if !open {
				txns = append(txns, wholeTxn{Txn: p.Txn})
			}
			last := &txns[len(txns)-1]
			if last.LSN != p.LSN {
				return txns, fmt.Errorf("the transaction %v began inside %v", p.LSN, last.LSN)
			}
			last.changes, open = append(last.changes, p.Changes...), !p.Last
		}
	}
}

// listed gives each transaction after an LSN as its offset and its number of rows.
func listed(t *testing.T, l *Log, after change.LSN) string {
	t.Helper()
	txns, err := drain(l.Read(after, everyTable), l.Head().LSN)
	check(t, err)
	var list []string
	for _, txn := range txns {
		rows := slices.DeleteFunc(txn.changes, func(c change.Change) bool { return c.Op == change.Define })
		list = append(list, fmt.Sprintf("%d:%d", txn.Offset, len(rows)))
	}
	return fmt.Sprint(list)
}

// countKeys returns how many of a log's keys are of one kind.
func countKeys(l *Log, kind byte) (n int) {
	it := must(l.db.NewIter(&pebble.IterOptions{LowerBound: l.keys.of(kind), UpperBound: l.keys.of(kind + 1)}))
	defer it.Close()
	for it.First(); it.Valid(); it.Next() {
		n++
	}
	return n
}

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }
