package catalog

import (
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/google/uuid"

	"millrace/engine/change"
)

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

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got  %+v\nwant %+v", got, want)
	}
}

func refused(t *testing.T, err error, code change.Code, mention string) {
	t.Helper()
	if !code.Matches(err) || !strings.Contains(err.Error(), mention) {
		t.Fatalf("got %v, want error %d and %q", err, code.Number, mention)
	}
}

func open(t *testing.T, fs vfs.FS) *Catalog {
	opts := StoreOptions(slog.Default())
	opts.FS = fs
	db := must(pebble.Open("store", opts))
	t.Cleanup(func() { check(t, db.Close()) })
	return must(Open(db))
}

// afterPowerLoss opens the catalog with only what had been synced.
func afterPowerLoss(t *testing.T, fs *vfs.MemFS) *Catalog {
	return open(t, fs.CrashClone(vfs.CrashCloneCfg{}))
}

var (
	shop    = Datastore{ID: uuid.UUID{1}, Number: 5, Name: "Shop", Kind: "postgres", URL: "postgres://shop"}
	reports = Datastore{ID: uuid.UUID{2}, Number: 6, Name: "reports", Kind: "postgres", URL: "postgres://reports"}
	finance = Subscription{ID: uuid.UUID{3}, Name: "FINANCE", Source: shop.ID, Target: reports.ID, OnDDL: Follow, Bookmarked: true}
	orders  = Mapping{ID: uuid.UUID{4}, Subscription: finance.ID, Shape: Shape{Source: &change.Table{ID: 7}, Text: change.PostgresText}, Status: Refresh}
)

func addFinance(s *State) error {
	s.Datastores.Put(shop)
	s.Datastores.Put(reports)
	s.Mappings.Put(orders)
	return s.AddSubscription(finance)
}

func size(s *State) int {
	return len(s.Datastores.All()) + len(s.Subscriptions.All()) + len(s.Mappings.All())
}

func TestAnUpdateIsDurableWhenItReturns(t *testing.T) {
	fs := vfs.NewCrashableMem()
	c := open(t, fs)
	check(t, c.Update(addFinance))
	equal(t, size(c.State()), 4)
	equal(t, afterPowerLoss(t, fs).State(), c.State())

	check(t, c.Update(func(s *State) error { s.DropSubscription(finance); return nil }))
	equal(t, size(c.State()), 2)
	equal(t, c.State().DatastoreWithID(reports.ID).StaleBookmarks, []uuid.UUID{finance.ID})
	equal(t, afterPowerLoss(t, fs).State(), c.State())
}

func TestAnUpdateIsWholeOrAbsentAndUnseenUntilSynced(t *testing.T) {
	fs := vfs.NewCrashableMem()
	var c *Catalog
	var crashes []*vfs.MemFS
	crashAtEachStep := &errorfs.Toggle{Injector: errorfs.InjectorFunc(func(op errorfs.Op) error {
		if strings.HasSuffix(op.Path, ".log") {
			if size(c.State()) > 0 {
				t.Error("the update was seen before it was synced")
			}
			crashes = append(crashes, fs.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 100, RNG: rand.New(rand.NewPCG(1, 1))}))
		}
		return nil
	})}
	c = open(t, errorfs.Wrap(fs, crashAtEachStep))
	crashAtEachStep.On()
	check(t, c.Update(addFinance))
	crashAtEachStep.Off()

	sizes := map[int]bool{}
	for _, crashed := range crashes {
		sizes[size(open(t, crashed).State())] = true
	}
	equal(t, sizes, map[int]bool{0: true, 4: true})
}

func TestAFailedUpdateAndEarlierStatesAreUntouched(t *testing.T) {
	c := open(t, vfs.NewMem())
	empty := c.State()
	check(t, c.Update(addFinance))
	equal(t, size(empty), 0)

	failure := errors.New("no")
	equal(t, c.Update(func(s *State) error { s.DropSubscription(finance); return failure }), failure)
	check(t, c.Update(func(*State) error { return nil }))
	equal(t, size(c.State()), 4)
	equal(t, c.State().DatastoreWithID(reports.ID), reports)
	equal(t, must(Open(c.db)).State(), c.State())
}

func TestConcurrentUpdatesLoseNothing(t *testing.T) {
	c := open(t, vfs.NewMem())
	check(t, c.Update(addFinance))
	var updates sync.WaitGroup
	for range 50 {
		updates.Go(func() {
			if err := c.Update(func(s *State) error {
				s.Mappings.Edit(orders.ID, func(m *Mapping) { m.Counts.Inserts++ })
				return nil
			}); err != nil {
				t.Error(err)
			}
		})
	}
	updates.Wait()
	equal(t, must(Open(c.db)).State().MappingsOf(finance.ID)[0].Counts.Inserts, 50)
}

func TestAnEntryThatDoesNotDecodeIsAnError(t *testing.T) {
	c := open(t, vfs.NewMem())
	check(t, c.db.Set([]byte(entryPrefix("mapping")+"x"), []byte("{"), pebble.NoSync))
	_, err := Open(c.db)
	refused(t, err, change.Damaged, "mapping/x")
}

func TestRulesOnNamesAndUse(t *testing.T) {
	c := open(t, vfs.NewMem())
	check(t, c.Update(addFinance))
	s := c.State()
	equal(t, must(s.Datastore("SHOP")), shop)
	equal(t, must(s.Subscription("finance")), finance)
	equal(t, SourceTables(s.MappingsFrom(shop.ID)), []change.TableID{7})
	equal(t, s.MappingsFrom(reports.ID), nil)
	_, err := s.Datastore("shoe")
	refused(t, err, change.NotFound, "sp_cdc_add_datastore")

	add := func(name string) error {
		return c.Update(func(s *State) error { return s.AddSubscription(Subscription{ID: uuid.New(), Name: name}) })
	}
	refused(t, add("Finance"), change.AlreadyExists, "FINANCE")
	refused(t, s.CheckNewDatastore("shop"), change.AlreadyExists, "Shop")
	refused(t, s.CheckNewDatastore("MSDB"), change.InvalidArgument, "reserved")
	check(t, s.CheckNewDatastore(strings.Repeat("é", maxNameLength)))
	for _, name := range []string{"", "a b", "a,b", "a\x00", "postgres://u:secret@host", strings.Repeat("x", maxNameLength+1)} {
		for _, err := range []error{add(name), s.CheckNewDatastore(name)} {
			refused(t, err, change.InvalidArgument, "not a valid name")
			equal(t, strings.Contains(err.Error(), "secret"), false)
		}
	}
	refused(t, s.CheckUnused(shop), change.InUse, "FINANCE")
	refused(t, s.CheckUnused(reports), change.InUse, "FINANCE")
}

func TestOnlyTheNewestEventsAreKeptAndIDsGoOnAfterReopening(t *testing.T) {
	c := open(t, vfs.NewMem())
	for i := range maxEvents + 5 {
		if i == maxEvents+2 {
			c = must(Open(c.db))
		}
		check(t, c.Record(Event{Severity: Info, Message: fmt.Sprint(i + 1)}))
	}
	events := must(c.Events())
	equal(t, len(events), maxEvents)
	for i, e := range events {
		equal(t, e.ID, int64(i+6))
		equal(t, e.Message, fmt.Sprint(e.ID))
	}
}

func TestALongEventIsCut(t *testing.T) {
	c := open(t, vfs.NewMem())
	check(t, c.Record(Event{Severity: Info, Message: strings.Repeat("é", maxEventLength+1)}))
	equal(t, must(c.Events())[0].Message, strings.Repeat("é", maxEventLength))
}
