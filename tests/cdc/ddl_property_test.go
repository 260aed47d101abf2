package cdc_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// numbered is a column of orders. Each of its values is its number.
type numbered struct {
	name   string
	number int
}

// PostgreSQL logs no DDL, so a row's columns are worked out afterwards. Each value has to land in its own column, or in a break.
func TestNoRunOfDDLPutsAValueInTheWrongColumn(t *testing.T) {
	t.Parallel()
	for _, seed := range []uint64{0, 1, 2, 3, 4, 5, 6, 108} {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s, rng := onPostgres(t), rand.New(rand.NewPCG(seed, 0))
			columns := []numbered{{"a", 1}, {"b", 2}, {"c", 3}}
			s.track(`CREATE TABLE orders (id int PRIMARY KEY, a int, b int, c int)`, "orders")
			late := seed%2 == 0
			if late {
				s.Stop()
			}
			var want []string
			for id := range 5 {
				values, cells := []string{fmt.Sprint(id)}, []string{fmt.Sprint(id), "NULL", "NULL", "NULL"}
				for _, c := range columns {
					if values = append(values, fmt.Sprint(c.number)); c.number < len(cells) {
						cells[c.number] = fmt.Sprint(c.number)
					}
				}
				s.write(`INSERT INTO orders VALUES (` + strings.Join(values, ", ") + `)`)
				want = append(want, strings.Join(cells, "|"))
				for range rng.IntN(3) {
					columns = s.alterAtRandom(rng, columns)
				}
			}
			if late {
				s.resume()
			}
			s.Exec(scan)
			lsns := s.Query(`SELECT __$start_lsn FROM cdc.orders_CT`)
			if len(lsns) != len(want) {
				t.Fatalf("got %d changes, want %d", len(lsns), len(want))
			}
			for id, lsn := range lsns {
				query := `SELECT *` + changes("all", "orders", literal(lsn), literal(lsn), "all")
				if _, err := s.Try(query); err == nil {
					expectRows(t, s.cells(query, 4, 5, 6, 7), want[id])
				} else {
					s.Refuses(query, badRange, "Load the table afresh")
				}
			}
		})
	}
}

// alterAtRandom drops, renames or adds a column. It has few names to choose from, so they come round again.
func (s *shop) alterAtRandom(rng *rand.Rand, columns []numbered) []numbered {
	const uncaptured = 9
	name := string(rune('a' + rng.IntN(4)))
	at := slices.IndexFunc(columns, func(c numbered) bool { return c.name == name })
	switch {
	case at >= 0:
		s.write(`ALTER TABLE orders DROP ` + name)
		return slices.Delete(columns, at, at+1)
	case len(columns) > 0 && rng.IntN(2) == 0:
		at = rng.IntN(len(columns))
		s.write(`ALTER TABLE orders RENAME ` + columns[at].name + ` TO ` + name)
		columns[at].name = name
		return columns
	}
	s.write(`ALTER TABLE orders ADD ` + name + ` int`)
	return append(columns, numbered{name, uncaptured})
}
