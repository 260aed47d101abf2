package cdc_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"millrace/tests/rig"
)

var seed = flag.Uint64("seed", 1, "of the random workloads")

// keys is few, so that each is often deleted, inserted again and moved onto.
const keys = 8

// table is a set of rows of orders, each as "id|item|qty".
type table map[string]bool

func (tb table) sorted() []string { return slices.Sorted(maps.Keys(tb)) }

func keyOf(row string) string {
	key, _, _ := strings.Cut(row, "|")
	return key
}

// removeKey reports whether a row had that key.
func (tb table) removeKey(key string) bool {
	before := len(tb)
	maps.DeleteFunc(tb, func(row string, _ bool) bool { return keyOf(row) == key })
	return len(tb) < before
}

// applyAll works on whole rows, since under a deferrable key two may share a key for a moment.
// So it also checks each before image.
func (tb table) applyAll(changes []string) (table, error) {
	counts := map[string]int{}
	for row := range tb {
		counts[row]++
	}
	for _, change := range changes {
		operation, row, _ := strings.Cut(change, "|")
		if operation == "2" || operation == "4" {
			counts[row]++
		} else if counts[row]--; counts[row] < 0 {
			return nil, fmt.Errorf("%s is of a row that is not there", change)
		}
	}
	result := table{}
	for row, n := range counts {
		if n > 1 {
			return nil, fmt.Errorf("%s is there %d times", row, n)
		} else if n == 1 {
			result[row] = true
		}
	}
	return result, nil
}

// applyNet works by key, as a consumer's INSERT, UPDATE, DELETE and MERGE would.
func (tb table) applyNet(changes []string) (table, error) {
	result, seen := maps.Clone(tb), map[string]bool{}
	for _, change := range changes {
		operation, row, _ := strings.Cut(change, "|")
		key := keyOf(row)
		if seen[key] {
			return nil, fmt.Errorf("key %s has two net changes", key)
		}
		seen[key] = true
		if existed := result.removeKey(key); operation != "5" && existed == (operation == "2") {
			return nil, fmt.Errorf("%s does not fit the table", change)
		}
		if operation != "1" {
			result[row] = true
		}
	}
	return result, nil
}

// workload makes statements that cannot fail, by knowing which keys are in use.
type workload struct {
	*rand.Rand
	used       [keys]bool
	deferrable bool
}

func (w *workload) statement() string {
	a, b := w.IntN(keys), w.IntN(keys)
	item, qty := []string{"NULL", "''", "'rye'", "'oat'"}[w.IntN(4)], []string{"NULL", "0", "1"}[w.IntN(3)]
	switch choice := w.IntN(8); {
	case !w.used[a]:
		w.used[a] = true
		return fmt.Sprintf(`INSERT INTO orders VALUES (%d, %s, %s)`, a, item, qty)
	case choice < 2:
		w.used[a] = false
		return fmt.Sprintf(`DELETE FROM orders WHERE id = %d`, a)
	case choice < 5 && !w.used[b]:
		w.used[a], w.used[b] = false, true
		return fmt.Sprintf(`UPDATE orders SET id = %d, qty = %s WHERE id = %d`, b, qty, a)
	case choice < 4 && w.deferrable:
		return fmt.Sprintf(`UPDATE orders SET id = %d - id WHERE id IN (%d, %d)`, a+b, a, b)
	case choice < 5 && w.deferrable:
		w.used = [keys]bool(append([]bool{w.used[keys-1]}, w.used[:keys-1]...))
		return fmt.Sprintf(`UPDATE orders SET id = (id + 1) %% %d`, keys)
	case choice < 6:
		return fmt.Sprintf(`UPDATE orders SET qty = %s WHERE id >= %d`, qty, a)
	default:
		return fmt.Sprintf(`UPDATE orders SET item = %s WHERE id = %d`, item, a)
	}
}

func (w *workload) transaction() string {
	before, statements := w.used, []string{"BEGIN"}
	for range 1 + w.IntN(4) {
		statements = append(statements, w.statement())
	}
	if w.IntN(10) == 0 {
		w.used = before
		return strings.Join(append(statements, "ROLLBACK"), "; ")
	}
	return strings.Join(append(statements, "COMMIT"), "; ")
}

func TestNetChangesEqualAllChanges(t *testing.T) {
	onBoth(t, func(_ *testing.T, s *shop) {
		s.track(ordersTable, "orders")
		s.checkRandomRanges(&workload{Rand: rand.New(rand.NewPCG(*seed, 0))})
	})
}

func TestNetChangesEqualAllChangesUnderADeferrableKey(t *testing.T) {
	s := onPostgres(t)
	s.track(strings.Replace(ordersTable, "PRIMARY KEY", "PRIMARY KEY DEFERRABLE", 1), "orders")
	s.checkRandomRanges(&workload{Rand: rand.New(rand.NewPCG(*seed, 0)), deferrable: true})
}

// checkRandomRanges notes the table after each transaction. Each way to read a range must lead from one note to the other.
func (s *shop) checkRandomRanges(w *workload) {
	type moment struct {
		lsn  string
		rows table
	}
	var moments []moment
	s.Exec(stopJob)
	for range rig.Size(60, 1000) {
		s.write(w.transaction())
		s.Exec(scan)
		now := moment{s.lsn(maxLSN), table{}}
		for _, row := range s.source(`SELECT id, item, qty FROM orders`) {
			now.rows[row] = true
		}
		moments = append(moments, now)
	}

	checked := 0
	for range rig.Size(100, 3000) {
		first := w.IntN(len(moments) - 1)
		span := []int{1, 4, len(moments)}[w.IntN(3)]
		from, to := moments[first], moments[min(first+1+w.IntN(span), len(moments)-1)]
		if from.lsn == to.lsn && maps.Equal(from.rows, to.rows) {
			continue
		}
		checked++
		for _, way := range []struct {
			kind, option string
			apply        func(table, []string) (table, error)
		}{
			{"all", "all update old", table.applyAll},
			{"net", "all", table.applyNet},
			{"net", "all with mask", table.applyNet},
			{"net", "all with merge", table.applyNet},
		} {
			query := `SELECT __$operation, id, item, qty` + changes(way.kind, "orders", next(from.lsn), to.lsn, way.option)
			rows := s.Query(query)
			if got, err := way.apply(from.rows, rows); err != nil || !maps.Equal(got, to.rows) {
				s.t.Fatalf("seed %d: %s\ngave %q\nwhich takes %q\nto %q (error: %v)\nand not to %q",
					*seed, query, rows, from.rows.sorted(), got.sorted(), err, to.rows.sorted())
			}
		}
	}
	if checked < 50 {
		s.t.Errorf("only %d ranges held a change", checked)
	}
}
