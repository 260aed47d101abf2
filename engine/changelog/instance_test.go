package changelog

import (
	"flag"
	"fmt"
	"log/slog"
	"os"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/google/uuid"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/datastore"
)

var writeSample = flag.Bool("write-sample", false, "write the sample instance of a new format version into testdata")

// The sample instance sets every field that format 1 stores. The values are as Open migrates them.
var (
	sampleTable = &change.Table{
		ID: 16384, Name: change.TableName{Schema: "public", Name: "Orders"},
		Columns: []change.Column{
			{ID: 1, Name: "id", Type: change.Type{Name: "numeric(9)", Base: "numeric", Modifier: 589828}, Encoding: "postgres-binary", NotNull: true, HasDefault: true},
			{ID: 3, Name: "état", Type: change.Type{Name: "mood", Base: "mood", Modifier: -1, Enum: true, Collation: "C"}, Encoding: "postgres-text", Generated: "f(id)"},
		},
		Key: []int{0}, KeyDeferrable: true, Identity: []int{1},
		Lapse: &change.Lapse{Cause: "lost a partition", Routine: true, Seen: 99},
	}
	sampleLogin = catalog.Login{
		Name: "Admin", Sysadmin: true, MySQLNative: []byte{1},
		SCRAM: catalog.SCRAMVerifier{Salt: []byte{2}, Iterations: 4096, StoredKey: []byte{3}, ServerKey: []byte{4}},
	}
	sampleDatastore = catalog.Datastore{
		ID: logID, Name: "shop", Kind: "postgres", Number: 5, URL: "postgres://app@shop.example/shop", Published: true, StaleBookmarks: []uuid.UUID{{5}},
	}
	sampleSubscription = catalog.Subscription{
		ID: uuid.UUID{6}, Name: "FINANCE", Source: logID, Target: uuid.UUID{7}, OnDDL: catalog.Stop,
		Wildcards: []catalog.Wildcard{{Schema: "public", Request: catalog.Request{Target: `"copy".*`, Type: catalog.Standard, Method: catalog.Mirror}, Unsurveyed: true}},
		Started:   true, Bookmarked: true, Failure: change.Gap.Errorf("the cause").Hintf("The cure."),
	}
	sampleMapping = catalog.Mapping{
		ID: uuid.UUID{8}, Subscription: sampleSubscription.ID, Method: catalog.Mirror, Status: catalog.Active, Copy: uuid.UUID{9},
		Shape: catalog.Shape{
			Source: sampleTable, Target: change.TableName{Schema: "copy", Name: "orders"}, Created: true, Type: catalog.Standard,
			Columns: []catalog.ColumnMapping{{Target: "id", Type: "bigint", Source: 1}}, Unlike: true, Text: change.MySQLText,
		},
		Counts: catalog.Counts{Copied: 1, Inserts: 2, Updates: 3, Deletes: 4},
	}
	sampleEvent = catalog.Event{
		ID: 1, Datastore: "shop", Subscription: "FINANCE", SourceTable: "public.Orders", Severity: catalog.Warning, Message: "it happened",
	}
	sampleRow  = change.Row{change.ValueOf([]byte{0, 0xff}), change.ValueOf(nil)}
	sampleHold = change.LSN{Epoch: 1, Counter: 2}
	sampleTxn  = wholeTxn{
		change.Txn{LSN: sampleHold.Next(), Offset: 20, ID: 731, Time: time.UnixMicro(1_700_000_000_000_001)},
		[]change.Change{
			{Table: sampleTable, Op: change.Define},
			{Table: sampleTable, Op: change.Insert, New: sampleRow},
			{Table: sampleTable, Op: change.Update, Old: sampleRow, New: change.Row{{}, change.ValueOf([]byte{})}},
			{Table: sampleTable, Op: change.Delete, Old: sampleRow},
			{Table: sampleTable, Op: change.Truncate},
		},
	}
)

// These set the fields that format 2 adds.
var (
	laterSubscription = catalog.Subscription{
		ID: uuid.UUID{10}, Name: "AUDIT", Source: logID, Target: logID, OnDDL: catalog.Follow, Ended: true,
		End: &catalog.End{LSN: sampleHold, Time: time.Unix(1_700_000_000, 0).UTC()},
		Wildcards: []catalog.Wildcard{{Schema: "public", Passed: []change.TableID{1}, Missed: []change.TableID{2}, Request: catalog.Request{
			Target: "a.*", Type: catalog.SoftDelete, Method: catalog.CopyOnly, KeyColumns: "id", Excluded: "x", History: "h", Filter: "true", NullInvalid: true,
		}}},
	}
	laterShape = catalog.Shape{
		Source: sampleTable, Since: catalog.Place{LSN: sampleHold, Nth: 2}, Type: catalog.AdaptiveApply, WasStandard: true,
		TargetKey: []string{"k"}, Unmapped: []string{"u"}, Stale: []string{"s"}, Filter: "id > 1", NeedsWhole: true, NeedsText: true,
		Derived:    []catalog.Derived{{Column: sampleTable.Columns[0], Expression: "1", Description: "one", DataType: "int", Both: true, Homeless: true}},
		Conflicts:  catalog.ConflictRule{Rule: catalog.LargestWins, Columns: []string{"a"}, Compare: "b"},
		KeyColumns: []string{"id"}, Excluded: []string{"x"}, NullInvalid: true, Text: change.PostgresText,
		Columns: []catalog.ColumnMapping{
			{Target: "audtype", Journal: catalog.EntryType, As: &sampleTable.Columns[0].Type},
			{Target: "sum", Expression: "id + 1"},
			{Target: "gone", Source: 2, Fill: change.ValueOf([]byte("7")), Retired: true},
		},
	}
	laterMapping = catalog.Mapping{
		ID: uuid.UUID{11}, Subscription: laterSubscription.ID, Shape: laterShape, HistoryOf: uuid.UUID{12}, Method: catalog.CopyOnly, Status: catalog.Parked,
		Point: &catalog.Point{LSN: sampleHold, Offset: 5}, Order: &catalog.Order{Group: 1, Sequence: 2}, Readded: &sampleHold,
		Altering: &catalog.Altering{Before: []string{"id"}, Next: laterShape}, Counts: catalog.Counts{Nulled: 5},
	}
	laterConflict = catalog.Conflict{
		ID: 1, Subscription: "AUDIT", SubscriptionID: laterSubscription.ID, Copy: uuid.UUID{13}, LSN: sampleHold, SourceTable: "public.Orders",
		Rule: catalog.SourceWins, Op: change.Update, Kind: "key missing", SourceWon: true, Before: "{}", After: "{ }", Target: "{  }",
	}
)

// makeSample leaves one part of the instance in a table file, and the rest in the write-ahead log.
func makeSample(t *testing.T, dir string) {
	check(t, os.Mkdir(dir, 0o700)) // a sample is never written again
	store := must(catalog.OpenStore(dir, slog.Default()))
	defer store.Close()
	cat := must(catalog.Open(store.DB))
	check(t, cat.Record(sampleEvent))
	check(t, cat.RecordConflicts([]catalog.Conflict{laterConflict}))
	check(t, cat.Update(func(s *catalog.State) error {
		s.Logins.Put(sampleLogin)
		s.Datastores.Put(sampleDatastore)
		s.Subscriptions.Put(sampleSubscription)
		s.Mappings.Put(sampleMapping)
		s.Subscriptions.Put(laterSubscription)
		s.Mappings.Put(laterMapping)
		return nil
	}))
	l := must(Open(store.DB, logID))
	check(t, l.Restart(position(1)))
	w := openWriter(t, l)
	check(t, l.Hold(sampleSubscription.ID, commit(t, w, 10, note("freed"))))
	check(t, store.DB.Flush())
	check(t, l.Trim())
	w.Begin(sampleTxn.Txn)
	check(t, w.Define(datastore.Tracked{Table: sampleTable, Notes: []byte("notes")}))
	for _, c := range sampleTxn.changes[1:] {
		check(t, w.Change(c))
	}
	check(t, w.Commit(position(21), 0))
	check(t, w.Close())
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestAnInstanceOfEveryFormatSoFarStillOpens(t *testing.T) {
	if *writeSample {
		makeSample(t, fmt.Sprint("testdata/format", catalog.FormatVersion))
	}
	for version := 1; version <= catalog.FormatVersion; version++ {
		t.Run(fmt.Sprint("format", version), func(t *testing.T) {
			dir := t.TempDir()
			check(t, os.CopyFS(dir, os.DirFS(fmt.Sprint("testdata/format", version))))
			store := must(catalog.OpenStore(dir, slog.Default()))
			t.Cleanup(func() { check(t, store.Close()) })
			for range 2 { // the second time it has been migrated
				checkSampleCatalog(t, must(catalog.Open(store.DB)), version)
			}
			equal(t, string(must(os.ReadFile(dir+"/format"))), fmt.Sprintln(catalog.FormatVersion))
			checkSampleLog(t, must(Open(store.DB, logID)))
		})
	}
}

func checkSampleCatalog(t *testing.T, cat *catalog.Catalog, version int) {
	s := cat.State()
	same(t, s.Logins.All(), []catalog.Login{sampleLogin})
	same(t, s.Datastores.All(), []catalog.Datastore{sampleDatastore})
	same(t, s.Subscriptions.All(), []catalog.Subscription{sampleSubscription, laterSubscription}[:min(version, 2)])
	same(t, s.Mappings.All(), []catalog.Mapping{sampleMapping, laterMapping}[:min(version, 2)])
	events := must(cat.Events())
	equal(t, events[0].Time.IsZero(), false)
	events[0].Time = time.Time{}
	same(t, events, []catalog.Event{sampleEvent})
	if version >= 2 {
		conflicts := must(cat.Conflicts())
		conflicts[0].Time = time.Time{}
		same(t, conflicts, []catalog.Conflict{laterConflict})
	}
}

func checkSampleLog(t *testing.T, l *Log) {
	head := l.Head()
	head.Base = change.LSN{} // the first sample is older than this field
	same(t, head, Head{LSN: sampleTxn.LSN, Position: position(21), Definitions: 2, Written: 48})
	same(t, l.retention, retention{Floor: sampleHold, Freed: 14, Holds: map[uuid.UUID]change.LSN{sampleSubscription.ID: sampleHold}})
	txns := must(drain(l.Read(sampleHold, everyTable), sampleTxn.LSN))
	equal(t, len(txns), 1)
	equal(t, txns[0].Txn, sampleTxn.Txn)
	equal(t, slices.EqualFunc(txns[0].changes, sampleTxn.changes, sameChange), true)

	w := openWriter(t, l)
	same(t, w.tables[sampleTable.ID], tracked{Definition: 2, Notes: []byte("notes"), table: sampleTable})
	commit(t, w, 30, note("new"))
	equal(t, listed(t, l, sampleHold), "[20:4 30:1]")
}
