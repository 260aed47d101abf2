package mysql

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"millrace/tests/rig"
)

// A web has tables with an id and other columns, whose values come from small pools so that rows refer to each other.
type web struct {
	create  string
	columns map[string][]string
	pools   map[string][]string
}

var (
	numbers = strings.Split("1 2 3 4 5 6 NULL", " ")
	// These are equal in many ways, by case, accent and padding.
	words = []string{"'ab'", "'AB'", "'ab '", "'áb'", "'Ab'", "'c'", "'C  '", "'ß'", "'ss'", "'s'", "''", "'o''k'", `'\\'`, "NULL"}
)

var webs = map[string]web{
	"numbers": {
		create: `CREATE TABLE a (id int PRIMARY KEY, x int UNIQUE);
			CREATE TABLE b (id int PRIMARY KEY, x int, y int, UNIQUE (x, y), FOREIGN KEY (x) REFERENCES a (x) BOTH);
			CREATE TABLE c (id int PRIMARY KEY, x int, y int, z int, FOREIGN KEY (x, y) REFERENCES b (x, y) BOTH, FOREIGN KEY (z) REFERENCES a (id) NULLS);
			CREATE TABLE d (id int, x int, FOREIGN KEY (x) REFERENCES b (id) BOTH);
			CREATE TABLE e (id int PRIMARY KEY, x int, y int, FOREIGN KEY (x) REFERENCES e (id) ON DELETE CASCADE, FOREIGN KEY (y) REFERENCES a (id) BOTH);
			CREATE TABLE f (id int, x int, PRIMARY KEY (x, id), FOREIGN KEY (x) REFERENCES a (id) BOTH)`,
		columns: map[string][]string{"a": {"x"}, "b": {"x", "y"}, "c": {"x", "y", "z"}, "d": {"x"}, "e": {"x", "y"}, "f": {"x"}},
		pools:   map[string][]string{"x": numbers, "y": numbers, "z": numbers},
	},
	"tangled": {
		create: `CREATE TABLE a (id int PRIMARY KEY, x int UNIQUE);
			CREATE TABLE b (id int PRIMARY KEY, x int UNIQUE, FOREIGN KEY (x) REFERENCES a (id) NULLS);
			CREATE TABLE c (id int PRIMARY KEY, x int, FOREIGN KEY (x) REFERENCES b (x) BOTH);
			CREATE TABLE d (id int PRIMARY KEY, x int, FOREIGN KEY (x) REFERENCES b (id) NULLS, FOREIGN KEY (x) REFERENCES c (id) ON DELETE CASCADE)`,
		columns: map[string][]string{"a": {"x"}, "b": {"x"}, "c": {"x"}, "d": {"x"}},
		pools:   map[string][]string{"x": numbers},
	},
	"words": {
		create: `CREATE TABLE a (id int PRIMARY KEY, x varchar(5) UNIQUE) COLLATE utf8mb4_unicode_ci;
			CREATE TABLE b (id int PRIMARY KEY, x varchar(5), y int, UNIQUE (x, y), FOREIGN KEY (x) REFERENCES a (x) BOTH) COLLATE utf8mb4_unicode_ci;
			CREATE TABLE c (id int PRIMARY KEY, x varchar(5), y int, FOREIGN KEY (x, y) REFERENCES b (x, y) BOTH) COLLATE utf8mb4_unicode_ci;
			CREATE TABLE d (id int PRIMARY KEY, x char(4) UNIQUE) COLLATE latin1_german2_ci;
			CREATE TABLE e (id int PRIMARY KEY, x char(4), FOREIGN KEY (x) REFERENCES d (x) BOTH) COLLATE latin1_german2_ci`,
		columns: map[string][]string{"a": {"x"}, "b": {"x", "y"}, "c": {"x", "y"}, "d": {"x"}, "e": {"x"}},
		pools:   map[string][]string{"x": words, "y": {"1", "2"}},
	},
}

var rules = strings.NewReplacer("BOTH", "ON DELETE CASCADE ON UPDATE CASCADE", "NULLS", "ON DELETE SET NULL ON UPDATE SET NULL")

// statement returns a random write, which the source may refuse.
func (w web) statement(r *rand.Rand, tables []string) string {
	pick := func(from []string) string { return from[r.IntN(len(from))] }
	table, id := pick(tables), fmt.Sprint(1+r.IntN(6))
	column := pick(w.columns[table])
	switch n := r.IntN(40); {
	case n < 2:
		return fmt.Sprintf("DELETE FROM %s WHERE id %s %s", table, pick([]string{"=", "=", ">"}), id)
	case n < 4:
		return fmt.Sprintf("UPDATE %s SET id = %d WHERE id = %s", table, 1+r.IntN(6), id)
	case n < 12:
		return fmt.Sprintf("UPDATE %s SET %s = %s WHERE id = %s", table, column, pick(w.pools[column]), id)
	case n < 13:
		table = "REPLACE " + table
	default:
		table = "INSERT " + table
	}
	for _, column := range w.columns[table[len(table)-1:]] {
		id += ", " + pick(w.pools[column])
	}
	return table + " VALUES (" + id + ")"
}

func TestCascadesAgreeWithTheSource(t *testing.T) {
	hidingCascades(t, func(shared *pair) {
		for name, w := range webs {
			shared.t.Run(name, func(t *testing.T) {
				t.Parallel()
				w.test(newPair(t, shared.src.Server, shared.dst.Server))
			})
		}
	})
}

// Tables that are linked must come to stand at one place in the log, however busy the source is.
func TestRefreshesAndKillsUnderCascadingLoad(t *testing.T) {
	f, w := newFanOut(onMariaDB(t)), webs["numbers"]
	f.src.Exec(rules.Replace(w.create))
	f.start()
	tables, app := f.src.Query("SHOW TABLES"), f.src.Connect()
	ctx, stop := context.WithCancel(t.Context())
	var load sync.WaitGroup
	defer load.Wait()
	defer stop()
	load.Go(func() {
		for r := rand.New(rand.NewPCG(1, 2)); ctx.Err() == nil; {
			if err := app.Try(w.statement(r, tables)); err != nil && !strings.Contains(err.Error(), "(23000)") {
				t.Error(err)
				return
			}
		}
	})
	for i := range rig.Size(2, 12) {
		for _, subscription := range []string{"S", "pg", "here"} {
			f.Exec(fmt.Sprintf("EXEC sp_cdc_flag_for_refresh '%s', '%s'", subscription, tables[(i+1)%len(tables)]))
		}
		if i%4 == 1 {
			f.restart()
			f.Exec("USE here")
		}
		f.rows()
	}
	stop()
	load.Wait()
	f.sameAsCopied()
}

func (w web) test(p *pair) {
	const rounds, statements = 8, 250
	pg := rig.SharedPostgres(p.t).NewDatabase(p.t)
	p.attach("pg", pg.TargetURL())
	p.src.Exec(rules.Replace(w.create))
	p.Exec("CREATE DATABASE here; USE here;" + p.mapAll() + ";" + start)
	p.subscribe("src", "pg", p.src.Name+".*")
	p.subscribe("src", "here", p.src.Name+".*")
	tables, r := p.src.Query("SHOW TABLES"), rand.New(rand.NewPCG(7, uint64(len(w.create))))
	for round := range rounds {
		for range statements {
			if err := p.src.Try(w.statement(r, tables)); err != nil && !strings.Contains(err.Error(), "(23000)") {
				p.t.Fatal(err)
			} else if r.IntN(10) == 0 {
				p.src.Exec("COMMIT; BEGIN")
			}
		}
		if p.src.Exec("COMMIT"); round == rounds/2 {
			p.restart()
			p.Exec("USE here")
		}
		p.Exec(wait + "; EXEC sp_cdc_wait 'pg'; EXEC sp_cdc_wait 'here'")
		for _, table := range tables {
			query := "SELECT id"
			for _, column := range w.columns[table] {
				query += ", " + column
			}
			query += " FROM " + table
			want := slices.Sorted(slices.Values(p.src.Query(query)))
			for target, rows := range map[string][]string{"dst": p.dst.Query(query), "pg": pg.Query(query), "here": p.Query(query)} {
				if slices.Sort(rows); !slices.Equal(rows, want) {
					p.t.Fatalf("after round %d, %s has\n%q\non %s, and the source has\n%q", round, table, rows, target, want)
				}
			}
		}
	}
	p.copies(len(tables))
}
