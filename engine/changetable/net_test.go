package changetable

import (
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/google/uuid"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/changelog"
	"millrace/engine/datastore"
)

var table = &change.Table{ID: 1, Key: []int{0}, Columns: []change.Column{{ID: 1, Name: "id"}, {ID: 2, Name: "v"}}}

type state map[string]string

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// history logs random transactions, and returns their LSNs with the table as it was after each.
func history(t *testing.T, rng *rand.Rand) (*Reader, []change.LSN, []state) {
	options := catalog.StoreOptions(slog.New(slog.DiscardHandler))
	options.FS = vfs.NewMem()
	db, err := pebble.Open("", options)
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	log, err := changelog.Open(db, uuid.New())
	must(t, err)
	must(t, log.Restart(change.Position{Offset: 1}))
	w, err := log.OpenWriter()
	must(t, err)

	row := func(id, v string) change.Row {
		return change.Row{change.ValueOf([]byte(id)), change.ValueOf([]byte(v))}
	}
	now := state{}
	var commits []changelog.Commit
	var lsns []change.LSN
	var states []state
	for txn := range 200 {
		w.Begin(change.Txn{})
		must(t, w.Define(datastore.Tracked{Table: table}))
		for range min(txn, 1+rng.IntN(5)) {
			id, next, v := fmt.Sprint(rng.IntN(40)), fmt.Sprint(rng.IntN(40)), fmt.Sprint(rng.IntN(3))
			old, exists := now[id]
			if _, taken := now[next]; taken || rng.IntN(2) == 0 {
				next = id
			}
			c := change.Change{Table: table, Op: change.Insert, New: row(next, v)}
			if delete(now, id); exists {
				c.Op, c.Old = change.Update, row(id, old)
			}
			if exists && rng.IntN(3) == 0 {
				c.Op, c.New = change.Delete, nil
			} else {
				now[next] = v
			}
			must(t, w.Change(c))
		}
		must(t, w.Commit(change.Position{Offset: change.Offset(txn + 2)}, time.Hour))
		if rng.IntN(10) == 0 {
			must(t, w.Sync()) // which ends a block
		}
		commits, lsns, states = append(commits, changelog.Commit{LSN: w.LSN()}), append(lsns, w.LSN()), append(states, maps.Clone(now))
	}
	must(t, w.Close())
	must(t, log.Show(w.LSN(), commits))
	r, err := Open(log, table.ID, func() (catalog.Instance, error) {
		return catalog.Instance{Columns: table.Columns, Key: table.Key, Start: lsns[0]}, nil
	})
	must(t, err)
	t.Cleanup(func() { must(t, r.Close()) })
	return r, lsns, states
}

// replay applies rows to a copy of a table, and fails on one that does not fit it.
func replay(t *testing.T, from state, next func() (*Row, error)) (state, []string) {
	now, seen := maps.Clone(from), []string{}
	for row, err := next(); row != nil || err != nil; row, err = next() {
		must(t, err)
		id, v := string(row.Values[0].Data), string(row.Values[1].Data)
		if _, exists := now[id]; exists == (row.Operation == Insert) {
			t.Fatalf("operation %d on row %s, whose existence is %t", row.Operation, id, exists)
		}
		if now[id], seen = v, append(seen, fmt.Sprint(row.LSN, row.Command, row.Operation, id)); row.Operation == Delete {
			delete(now, id)
		}
	}
	return now, seen
}

func TestNetChangesEqualAllChangesInAnyMemory(t *testing.T) {
	for seed := range uint64(10) {
		rng := rand.New(rand.NewPCG(seed, 0))
		r, lsns, states := history(t, rng)
		for range 30 {
			first := 1 + rng.IntN(len(lsns)-1)
			last := first + rng.IntN(len(lsns)-first)
			within := changelog.Range{From: lsns[first], To: lsns[last]}
			r.Seek(within, false)
			all, forwards := replay(t, states[first-1], r.Next)
			if !maps.Equal(all, states[last]) {
				t.Fatalf("seed %d, %v: all changes give %v, want %v", seed, within, all, states[last])
			}
			r.Seek(within, true)
			for _, want := range slices.Backward(forwards) {
				if row, _ := r.Next(); row == nil || fmt.Sprint(row.LSN, row.Command, row.Operation, string(row.Values[0].Data)) != want {
					t.Fatalf("seed %d, %v: in reverse got %v, want %s", seed, within, row, want)
				}
			}
			for _, budget := range []int{netBudget, 1000} {
				net := r.Net(within)
				net.budget = budget
				if got, _ := replay(t, states[first-1], func() (*Row, error) { return net.Next(t.Context()) }); !maps.Equal(got, all) {
					t.Fatalf("seed %d, %v, in %d bytes: net changes give %v, want %v", seed, within, budget, got, all)
				}
			}
		}
	}
}
