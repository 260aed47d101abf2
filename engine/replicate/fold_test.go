package replicate

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/datastore/postgres"
	"millrace/engine/mapping"
	"millrace/tests/rig"
)

// Each table has columns a and b, with few values, so that rows collide, swap and come back.
var foldTables = map[string]string{
	"plain":       `a int PRIMARY KEY, b int, v text`,
	"composite":   `a int, b int, v text, PRIMARY KEY (b, a)`,
	"keyless":     `a int, b int, v text`,
	"deferred":    `a int PRIMARY KEY DEFERRABLE, b int, v text`,
	"two_uniques": `a int PRIMARY KEY, b int UNIQUE, v text`,
	"numbered":    `a int PRIMARY KEY, b int, v text, n int GENERATED ALWAYS AS IDENTITY`,
	"nested":      `a int PRIMARY KEY, b int, v text, list int[] DEFAULT '{1,NULL}', twice int GENERATED ALWAYS AS (a * 2) STORED`,
	"equal":       `a numeric, b numeric, v text`,
}

func randomWrite(rng *rand.Rand, table string) string {
	number := func() string {
		if rng.IntN(12) == 0 {
			return "NULL"
		}
		return fmt.Sprint(rng.IntN(7), []string{"", ".0"}[rng.IntN(2)])
	}
	text := []string{"NULL", "''", "'short'", fmt.Sprintf("repeat('%d', 3000)", rng.IntN(3))}[rng.IntN(4)]
	where := []string{"a = " + number(), "b = " + number(), "a > " + number(), "ctid = (SELECT min(ctid) FROM " + table + ")"}[rng.IntN(4)]
	switch n := rng.IntN(100); {
	case n < 40:
		return fmt.Sprintf("INSERT INTO %s (a, b, v) VALUES (%s, %s, %s)", table, number(), number(), text)
	case n < 52:
		return fmt.Sprintf("DELETE FROM %s WHERE %s", table, where)
	case n < 53:
		return "TRUNCATE " + table
	case n < 57 && table == "numbered":
		return fmt.Sprintf("UPDATE %s SET n = DEFAULT WHERE %s", table, where)
	}
	set := []string{"a = " + number(), "b = " + number(), "v = " + text, "a = 6 - a", "a = b, b = a", "a = a"}[rng.IntN(6)]
	return fmt.Sprintf("UPDATE %s SET %s WHERE %s", table, set, where)
}

func TestFoldedApplyEqualsInOrderApply(t *testing.T) {
	server := rig.StartPostgres(t)
	for seed := range uint64(rig.Size(3, 40)) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(seed, 0))
			source, inOrder, folded := server.NewDatabase(t), server.NewDatabase(t), server.NewDatabase(t)
			var names []string
			for name, columns := range foldTables {
				names = append(names, name)
				for _, db := range []*rig.Database{source, inOrder, folded} {
					db.Exec(fmt.Sprintf("CREATE TABLE %s (%s); ALTER TABLE %[1]s ALTER v SET STORAGE EXTERNAL", name, columns))
				}
			}
			slices.Sort(names)
			changes := record(t, source, func() {
				for range 300 {
					var txn []string
					for range 1 + rng.IntN(8) {
						// A write that breaks a constraint is undone alone.
						txn = append(txn, "BEGIN "+randomWrite(rng, names[rng.IntN(len(names))])+"; EXCEPTION WHEN integrity_constraint_violation THEN END;")
					}
					source.Exec("DO $$ BEGIN " + strings.Join(txn, " ") + " END $$")
				}
			})

			reference, candidate := newApplier(t, inOrder), newApplier(t, folded)
			saved := 0
			for len(changes) > 0 {
				batch := changes[:min(len(changes), 1+rng.IntN(300))]
				changes = changes[len(batch):]
				reference.commit(reference.Apply(t.Context(), batch))
				var f fold
				for _, c := range batch {
					f.add(c)
				}
				saved += len(batch)
				for _, net := range f.take() {
					saved -= len(net.Deletes) + len(net.Updates) + len(net.Inserts)
					candidate.applyNet(net, batch)
				}
				rig.ExpectSame(inOrder, folded)
			}
			rig.ExpectSame(source, folded)
			if saved < 200 || candidate.refused*4 > candidate.tried {
				t.Errorf("folding saved %d changes and was refused for %d of %d tables' batches, so little was tested", saved, candidate.refused, candidate.tried)
			}
		})
	}
}

type applier struct {
	datastore.Writer
	t              *testing.T
	bookmark       datastore.Bookmark
	tried, refused int
}

func open(t *testing.T, url string) *postgres.Datastore {
	db, err := postgres.Open(uuid.New(), url)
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
	w, err := open(t, db.TargetURL()).OpenWriter(t.Context(), uuid.New())
	must(t, err)
	t.Cleanup(w.Close)
	return &applier{Writer: w, t: t}
}

func (a *applier) commit(err error) {
	a.t.Helper()
	must(a.t, err)
	a.bookmark.Revision++
	must(a.t, a.Commit(a.t.Context(), a.bookmark))
}

// applyNet falls back for one table at a time, so that one refusal does not hide the other tables' folding.
// Only a unique index may refuse: a wrong count would be the fold's own mistake.
func (a *applier) applyNet(net datastore.Net, batch []change.Change) {
	ctx := a.t.Context()
	a.tried++
	err := a.ApplyNet(ctx, []datastore.Net{net})
	if err != nil && strings.Contains(err.Error(), "violates unique constraint") {
		a.refused++
		must(a.t, a.Rollback(ctx))
		err = a.Apply(ctx, slices.DeleteFunc(slices.Clone(batch), func(c change.Change) bool { return c.Table != net.Table }))
	}
	a.commit(err)
}

// record returns the changes that write makes, as the target is to apply them.
func record(t *testing.T, db *rig.Database, write func()) []change.Change {
	ctx, source, quiet := t.Context(), open(t, db.SourceURL()), func(string) {}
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
