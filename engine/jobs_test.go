package engine

import (
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/google/uuid"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/changelog"
	"millrace/engine/datastore"
	"millrace/engine/replicate"
	"millrace/engine/value"
)

// instance is a whole engine on a disk in memory, with the embedded database shop, whose table t is captured.
// Inside a synctest bubble its clock is a fake one: sleeping takes no time.
type instance struct {
	*Engine
	t          *testing.T
	disk       vfs.FS
	table      *change.Table
	client     uuid.UUID
	revision   int64
	rows       int
	randomness *rand.ChaCha8
}

func withFakeClock(t *testing.T, test func(*instance)) {
	synctest.Test(t, func(t *testing.T) {
		in := &instance{t: t, disk: vfs.NewMem(), client: uuid.New(), randomness: rand.NewChaCha8([32]byte{})}
		in.open()
		defer in.close()
		in.must(in.CreateDatabase(t.Context(), "shop"))
		in.table = &change.Table{Name: change.TableName{Schema: "dbo", Name: "t"}, Key: []int{0}, Identity: []int{0}, Columns: []change.Column{
			{ID: 1, Name: "id", Type: value.TypeOf(types.Int32), Encoding: change.MySQLText, NotNull: true},
			{ID: 2, Name: "v", Type: value.TypeOf(types.LongBlob), Encoding: change.MySQLText},
		}}
		in.must(in.shop().db.Create(t.Context(), []*change.Table{in.table}, nil))
		in.must(in.EnableDatabase(t.Context(), "shop", quiet))
		in.must(in.EnableTable(t.Context(), "shop", NewInstance{Schema: "dbo", Table: "t"}, quiet))
		synctest.Wait()
		test(in)
	})
}

func quiet(string) {}

func (in *instance) must(err error) {
	in.t.Helper()
	if err != nil {
		in.t.Fatal(err)
	}
}

func (in *instance) open() {
	logger := slog.New(slog.DiscardHandler)
	options := catalog.StoreOptions(logger)
	options.FS = in.disk
	db, err := pebble.Open("store", options)
	in.must(err)
	cat, err := catalog.Open(db)
	in.must(err)
	in.Engine, err = Open(Config{DB: db, Catalog: cat, Logger: logger, MaxLogBytes: math.MaxInt64})
	in.must(err)
}

func (in *instance) close() {
	in.must(in.Close())
	in.must(in.DB.Close())
}

func (in *instance) restart() {
	in.close()
	in.open()
	synctest.Wait()
}

func (in *instance) shop() *store {
	d, err := in.Catalog.State().Datastore("shop")
	in.must(err)
	return in.store(d.ID)
}

// commit makes n transactions, each of one new row with a value of this size.
func (in *instance) commit(n, size int) {
	ctx := in.t.Context()
	w, err := in.shop().db.OpenWriter(ctx, in.client)
	in.must(err)
	defer w.Close()
	for range n {
		in.rows, in.revision = in.rows+1, in.revision+1
		data := make([]byte, size)
		_, _ = in.randomness.Read(data)
		in.must(w.Apply(ctx, []change.Change{{Table: in.table, Op: change.Insert, New: change.Row{change.ValueOf(fmt.Append(nil, in.rows)), change.ValueOf(data)}}}))
		in.must(w.Commit(ctx, datastore.Bookmark{Revision: in.revision}))
		synctest.Wait()
	}
}

// after lets time pass, and checks how many rows the change table then has.
func (in *instance) after(d time.Duration, want int) {
	in.t.Helper()
	time.Sleep(d)
	synctest.Wait()
	r, err := in.ReadChanges(in.Catalog.State().InstancesOf(in.shop().id)[0])
	in.must(err)
	defer r.Close()
	r.Seek(changelog.Range{To: changelog.Latest}, false)
	got := 0
	for row, err := r.Next(); row != nil || err != nil; row, err = r.Next() {
		in.must(err)
		got++
	}
	if got != want {
		in.t.Fatalf("after %s more, the change table has %d rows, want %d", d, got, want)
	}
}

func (in *instance) stop(t catalog.JobType)  { in.must(in.StopJob(in.t.Context(), "shop", t, quiet)) }
func (in *instance) start(t catalog.JobType) { in.must(in.StartJob(in.t.Context(), "shop", t, quiet)) }

func (in *instance) set(t catalog.JobType, settings catalog.JobSettings) {
	in.must(in.ChangeJob(in.t.Context(), "shop", t, func(s *catalog.JobSettings) { *s = settings }))
}

func TestCaptureJobScansInCyclesAndWaits(t *testing.T) {
	withFakeClock(t, func(in *instance) {
		in.stop(catalog.CaptureJob)
		in.commit(14, 1)
		in.after(time.Minute, 0)
		in.set(catalog.CaptureJob, catalog.JobSettings{MaxTrans: 2, MaxScans: 3, Continuous: true, PollingInterval: 30})
		in.start(catalog.CaptureJob)
		in.after(0, 6)
		in.after(29*time.Second, 6)
		in.after(time.Second, 12)

		in.set(catalog.CaptureJob, catalog.JobSettings{MaxTrans: 1, MaxScans: 1, Continuous: true, PollingInterval: 1})
		in.after(29*time.Second, 12) // it keeps the settings that it started with
		in.after(time.Second, 14)
		_, sessions := in.Scans(in.shop().id)
		var sizes []int64
		for _, s := range sessions {
			if s.Transactions > 0 {
				sizes = append(sizes, s.Transactions)
			}
		}
		if got := fmt.Sprint(sizes); got != "[2 2 2 2 2 2 2]" {
			in.t.Errorf("the cycles took %s transactions", got)
		}
	})
}

func TestCaptureJobWithNoIntervalDoesNotWait(t *testing.T) {
	withFakeClock(t, func(in *instance) {
		in.stop(catalog.CaptureJob)
		in.commit(5, 1)
		in.set(catalog.CaptureJob, catalog.JobSettings{MaxTrans: 1, MaxScans: 1, Continuous: true})
		in.start(catalog.CaptureJob)
		in.after(0, 5)
		in.commit(1, 1)
		in.after(50*time.Millisecond, 6)
	})
}

func TestCaptureJobThatRunsOnceExits(t *testing.T) {
	withFakeClock(t, func(in *instance) {
		in.stop(catalog.CaptureJob)
		in.commit(5, 1)
		in.set(catalog.CaptureJob, catalog.JobSettings{MaxTrans: 2, MaxScans: 2})
		in.start(catalog.CaptureJob)
		in.after(time.Minute, 4)
		in.restart()
		in.after(time.Minute, 4)
		in.start(catalog.CaptureJob)
		in.after(0, 5)
	})
}

func TestJobsGoOnAfterARestartAsTheyWere(t *testing.T) {
	withFakeClock(t, func(in *instance) {
		in.set(catalog.CleanupJob, catalog.JobSettings{Retention: 10, Threshold: 5000})
		in.commit(2, 1)
		in.restart()
		in.after(0, 2)
		in.after(20*time.Minute, 0)

		in.stop(catalog.CaptureJob)
		in.commit(1, 1)
		in.restart()
		in.after(time.Minute, 0)
		in.start(catalog.CaptureJob)
		in.after(0, 1)
	})
}

func TestCleanupHonoursRetention(t *testing.T) {
	withFakeClock(t, func(in *instance) {
		in.set(catalog.CleanupJob, catalog.JobSettings{Retention: 30, Threshold: 5000})
		in.commit(3, 1)
		in.after(20*time.Minute, 3)
		in.commit(2, 1)
		in.after(10*time.Minute, 5)
		in.after(11*time.Minute, 2) // within one tick and one run of its time

		in.stop(catalog.CaptureJob)
		in.after(time.Hour, 2) // age is measured from the newest commit, not by the clock
		in.start(catalog.CaptureJob)
		in.after(6*time.Minute, 0)
		if got := in.Datastores(in.t.Context())[0].ChangeTables.Cleanups; got.Changes != 5 || got.Failed != 0 {
			in.t.Errorf("the cleanups add up to %+v, want 5 changes and no failure", got)
		}
	})
}

func TestCleanupRunsAtItsStartAndEveryFiveMinutes(t *testing.T) {
	withFakeClock(t, func(in *instance) {
		in.stop(catalog.CleanupJob)
		in.set(catalog.CleanupJob, catalog.JobSettings{Retention: 1, Threshold: 5000})
		in.commit(2, 1)
		in.after(2*time.Minute, 2)
		in.commit(1, 1)
		in.after(10*time.Second, 3)
		in.start(catalog.CleanupJob)
		in.after(0, 1)

		in.after(2*time.Minute, 1)
		in.commit(3, 1)
		in.after(3*time.Minute-time.Second, 4)
		in.after(time.Second, 3)

		in.commit(1, 1)
		in.after(10*time.Second, 4)
		in.start(catalog.CleanupJob) // though it is started
		in.after(0, 1)
	})
}

func TestCleanupWorksInStepsAndGivesSpaceBack(t *testing.T) {
	withFakeClock(t, func(in *instance) {
		const rows, size = 100, 100 << 10
		in.stop(catalog.CleanupJob)
		in.commit(rows, size)
		in.after(6*time.Minute, rows)
		onDisk := func() uint64 {
			in.must(in.DB.Flush())
			bytes, err := in.DB.EstimateDiskUsage([]byte{catalog.LogKeys}, []byte{catalog.LogKeys + 1})
			in.must(err)
			return bytes
		}
		before := onDisk()

		cleaned, err := in.shop().scanner.Cleanup(in.t.Context(), time.Minute, 7)
		in.must(err)
		if cleaned.Changes != rows || cleaned.Steps != 15 {
			in.t.Errorf("cleanup freed %d changes in %d steps, want %d in 15", cleaned.Changes, cleaned.Steps, rows)
		}
		if after := onDisk(); before < rows*size || after > size || in.shop().log.Size() > size {
			in.t.Errorf("the log went from %d to %d bytes on disk, and counts %d", before, after, in.shop().log.Size())
		}
	})
}

func TestCleanupLeavesWhatASubscriptionNeeds(t *testing.T) {
	withFakeClock(t, func(in *instance) {
		ctx := in.t.Context()
		in.set(catalog.CleanupJob, catalog.JobSettings{Retention: 1, Threshold: 1})
		in.must(in.CreateDatabase(ctx, "copy"))
		in.must(in.AddSubscription(ctx, "S", "shop", "copy", catalog.Follow))
		in.must(in.MapTables(ctx, "S", "t", catalog.Request{Type: catalog.Standard, Method: catalog.Mirror}, quiet))
		in.must(in.StartMirror(ctx, "S", nil, quiet))
		in.must(in.Wait(ctx, "S", time.Minute, quiet))
		in.must(in.EndReplication(ctx, "S", false, quiet))

		in.commit(4, 1)
		in.after(time.Second, 4) // with no capture job
		in.after(15*time.Minute, 0)
		in.must(in.StartMirror(ctx, "S", nil, quiet))
		in.must(in.Wait(ctx, "S", time.Minute, quiet))
		if counts := in.Mappings()[0].Counts; counts != (catalog.Counts{Inserts: 4}) || in.Subscriptions()[0].State != replicate.Mirroring {
			in.t.Errorf("the subscription did %+v, want 4 inserts from the log", counts)
		}
	})
}
