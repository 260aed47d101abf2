package replicate

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/google/uuid"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/datastore/mysql"
	"millrace/engine/datastore/postgres"
	"millrace/engine/mapping"
	"millrace/tests/rig"
)

type applier struct {
	datastore.Writer
	t              *testing.T
	bookmark       datastore.Bookmark
	tried, refused int
	// schema is where the target has its tables, and tables has their descriptions there.
	schema string
	tables map[*change.Table]*change.Table
}

func open(t *testing.T, url string) *postgres.Datastore {
	db, err := postgres.Open(uuid.New(), url)
	must(t, err)
	t.Cleanup(db.Close)
	return db
}

func openMySQL(t *testing.T, url string) *mysql.Datastore {
	store, err := pebble.Open("", &pebble.Options{FS: vfs.NewMem(), Logger: catalog.StoreOptions(slog.New(slog.DiscardHandler)).Logger})
	must(t, err)
	t.Cleanup(func() { must(t, store.Close()) })
	db, err := mysql.Open(store, uuid.New(), url)
	must(t, err)
	t.Cleanup(db.Close)
	return db
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newApplier(t *testing.T, db *rig.Database) *applier {
	return applierOn(t, open(t, db.TargetURL()), "public")
}

func applierOn(t *testing.T, target datastore.Database, schema string) *applier {
	w, err := target.OpenWriter(t.Context(), uuid.New())
	must(t, err)
	t.Cleanup(w.Close)
	return &applier{Writer: w, t: t, schema: schema, tables: map[*change.Table]*change.Table{}}
}

// own returns the changes for the namesakes of their tables in the applier's schema.
func (a *applier) own(changes []change.Change) []change.Change {
	changes = slices.Clone(changes)
	for i, c := range changes {
		if a.tables[c.Table] == nil {
			moved := *c.Table
			moved.Name.Schema, a.tables[c.Table] = a.schema, &moved
		}
		changes[i].Table = a.tables[c.Table]
	}
	return changes
}

func (a *applier) commit(err error) {
	a.t.Helper()
	must(a.t, err)
	a.bookmark.Revision++
	must(a.t, a.Commit(a.t.Context(), a.bookmark))
}

// applyNet falls back for one table at a time, so that one refusal does not hide the other tables' folding.
// Only a unique index may refuse: a wrong count would be the fold's own mistake.
func (a *applier) applyNet(net datastore.Net, batch []change.Change, duplicate string) (taken bool) {
	ctx := a.t.Context()
	a.tried++
	err := a.commitNets([]datastore.Net{net}, a.tried%2 == 0)
	if err == nil || !strings.Contains(err.Error(), duplicate) {
		must(a.t, err)
		return true
	}
	a.refused++
	must(a.t, a.Rollback(ctx))
	a.commit(a.Apply(ctx, slices.DeleteFunc(slices.Clone(batch), func(c change.Change) bool { return c.Table != net.Table })))
	return false
}

// commitNets does so in one step, if that is asked for and the writer can.
func (a *applier) commitNets(nets []datastore.Net, atOnce bool) (err error) {
	ctx, next := a.t.Context(), a.bookmark
	next.Revision++
	if finisher, ok := a.Writer.(datastore.Finisher); ok && atOnce {
		err = finisher.Finish(ctx, nets, next)
	} else if err = a.ApplyNet(ctx, nets); err == nil {
		err = a.Commit(ctx, next)
	}
	if err == nil {
		a.bookmark = next
	}
	return err
}

// record returns the changes that write makes, as the target is to apply them.
func record(t *testing.T, db *rig.Database, write func()) []change.Change {
	return recordFrom(t, open(t, db.SourceURL()), write)
}

func recordFrom(t *testing.T, source datastore.Database, write func()) []change.Change {
	ctx, quiet := t.Context(), func(string) {}
	listing, err := source.Tables(ctx)
	must(t, err)
	var ids []change.TableID
	for _, table := range listing.Tables {
		ids = append(ids, table.ID)
	}
	must(t, source.Publish(ctx, ids, quiet))
	from, err := source.Pin(ctx, quiet)
	must(t, err)
	write()
	must(t, source.Mark(ctx, "end"))
	ctx, stop := context.WithCancel(ctx)
	r := &recorder{from: from.Offset, stop: stop, plans: map[change.TableID]*mapping.Plan{}}
	if err := source.Stream(ctx, from, r); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	must(t, source.Release(t.Context(), quiet))
	return r.changes
}

type recorder struct {
	from    change.Offset
	stop    func()
	plans   map[change.TableID]*mapping.Plan
	changes []change.Change
}

func (r *recorder) Tracked() []datastore.Tracked                { return nil }
func (r *recorder) Begin(change.Txn)                            {}
func (r *recorder) Commit(change.Position, time.Duration) error { return nil }
func (r *recorder) Idle(change.Position) error                  { return nil }
func (r *recorder) Durable() change.Offset                      { return r.from }

func (r *recorder) Marker(token string) {
	if token == "end" {
		r.stop()
	}
}

func (r *recorder) Define(tracked datastore.Tracked) error {
	table := tracked.Table
	paired, err := mapping.Pair(catalog.Shape{Source: table, Target: table.Name, Type: catalog.Standard}, table, table)
	if err == nil && r.plans[table.ID] == nil {
		r.plans[table.ID], err = mapping.Compile(paired.Shape, table)
	}
	return err
}

func (r *recorder) Change(c change.Change) (err error) {
	if c.Old != nil {
		c.Old = c.Old.Clone()
	}
	if c.New != nil {
		c.New = c.New.Clone()
	}
	r.changes, err = r.plans[c.Table.ID].Append(r.changes, c, change.Txn{})
	return err
}
