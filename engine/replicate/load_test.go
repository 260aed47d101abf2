package replicate

import (
	"fmt"
	"slices"
	"testing"

	"millrace/engine/change"
	"millrace/tests/rig"
)

// These sets are large enough to share the fold's buckets, and to go to the target in parts.
func TestLargeLoadIsAppliedWhollyOrRefused(t *testing.T) {
	server := rig.SharedPostgres(t)
	source, target := server.NewDatabase(t), server.NewDatabase(t)
	tables := []string{"plain", "keyless", "nested"}
	for _, name := range tables {
		for _, db := range []*rig.Database{source, target} {
			db.Exec(createFoldTable(name), fmt.Sprintf(`
				INSERT INTO %s (a, b, v) SELECT n, 0, repeat('x', CASE WHEN n %% 50 = 0 THEN 3000 ELSE 3 END) FROM generate_series(1, 4500) n`, name))
		}
	}
	changes := record(t, source, func() {
		for _, name := range tables {
			source.Exec(fmt.Sprintf(`INSERT INTO %s (a, b) SELECT n, 1 FROM generate_series(5001, 7500) n;
				UPDATE %[1]s SET b = a; DELETE FROM %[1]s WHERE a %% 3 = 0; UPDATE %[1]s SET a = -a WHERE a %% 7 = 0`, name))
		}
	})
	a := newApplier(t, target)
	a.commit(nil)
	apply := func(atOnce bool) error {
		var f fold
		for _, c := range changes {
			f.add(c)
		}
		return a.commitNets(f.take(), atOnce)
	}

	// A row of the first part, and one of the last.
	for _, fault := range [][2]string{
		{`UPDATE plain SET a = 9999 WHERE a = 1`, `UPDATE plain SET a = 1 WHERE a = 9999`},
		{`UPDATE nested SET a = 9999 WHERE a = 4499`, `UPDATE nested SET a = 4499 WHERE a = 9999`},
		{`ALTER TABLE plain ADD CONSTRAINT c CHECK (b <> 2)`, `ALTER TABLE plain DROP CONSTRAINT c`},
	} {
		target.Exec(fault[0])
		for _, atOnce := range []bool{false, true} {
			if err := apply(atOnce); !change.RowRejected.Matches(err) && (!atOnce || !change.TargetNotReady.Matches(err)) {
				t.Fatalf("after %s: got %v, want a rejected row", fault[0], err)
			}
			must(t, a.Rollback(t.Context()))
		}
		target.Exec(fault[1])
	}
	must(t, apply(true))
	rig.ExpectSame(source, target)
}

func TestFoldStartsAfreshAfterTake(t *testing.T) {
	table := &change.Table{Columns: make([]change.Column, 1), Identity: []int{0}}
	row := change.Row{change.ValueOf([]byte("k"))}
	var f fold
	for range 3 {
		f.add(change.Change{Table: table, Op: change.Update, Old: row, New: row})
		nets := f.take()
		if len(nets) != 1 || len(nets[0].Updates) != 1 || len(nets[0].Inserts) > 0 || !slices.EqualFunc(nets[0].Updates[0].Old, row, change.Value.Same) {
			t.Fatalf("got %+v, want the one update", nets)
		}
	}
}
