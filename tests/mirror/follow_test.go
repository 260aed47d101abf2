package mirror_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"millrace/tests/rig"
)

// The target and the catalog cannot commit together, and to swap two names twice would undo it.
func TestInterruptedAlterationIsMadeOnce(t *testing.T) {
	each(t, interruptions, func(t *testing.T, interrupt func(*pair)) {
		p := newPair(t, setup{})
		p.mirror(`CREATE TABLE t (a text, b text); INSERT INTO t VALUES ('a', 'b')`)
		p.source.Exec(`ALTER TABLE t RENAME a TO c; ALTER TABLE t RENAME b TO a; ALTER TABLE t RENAME c TO b`)
		hold := p.targetNet.HoldReply("ALTER TABLE")
		p.source.Exec(`INSERT INTO t VALUES ('new b', 'new a')`)
		hold.Await()
		interrupt(p)
		p.levelColumns("t")

		p.Exec(end)
		p.source.Exec(`ALTER TABLE t RENAME a TO c; ALTER TABLE t RENAME b TO a; ALTER TABLE t RENAME c TO b; INSERT INTO t VALUES ('a2', 'b2')`)
		reader := p.target.Connect()
		reader.Exec(`BEGIN; TABLE t`)
		p.Exec(start)
		p.Await(`SELECT activity FROM sys.cdc_subscriptions`, "waiting to alter public.t, which another transaction is using on the target")
		hold = p.targetNet.HoldReply("COMMIT")
		reader.Exec(`COMMIT`)
		hold.Await()
		interrupt(p)
		p.levelColumns("t")
	})
}

// Whatever is done to a table, and whenever Millrace gets to read it, the target ends with the source's columns and rows.
func TestRandomAlterationsAreFollowed(t *testing.T) {
	t.Parallel()
	seeds := map[string]uint64{}
	for seed := range uint64(rig.Size(3, 40)) {
		seeds[fmt.Sprint(seed)] = seed
	}
	inTurn(t, "follow", seeds, func(p *pair, seed uint64) {
		random, columns := rand.New(rand.NewPCG(seed, 5)), []string{"a", "b"}
		p.source.Exec(`CREATE TABLE s.t (id serial, a int, b int); INSERT INTO s.t VALUES (0, 1, 2)`)
		if seed%3 > 0 {
			p.source.Exec(`ALTER TABLE s.t ADD PRIMARY KEY (id)`)
		}
		p.Exec(onTables("map_table", "s.t") + start + wait)
		for range 4 {
			away := [][2]func(){{func() {}, func() {}}, {p.sourceNet.Stall, p.sourceNet.Resume}, {func() { p.Exec(end) }, func() { p.Exec(start) }}}[random.IntN(3)]
			away[0]()
			var statements []string
			for range 1 + random.IntN(6) {
				statements = append(statements, randomStatement(random, &columns))
			}
			if random.IntN(3) == 0 {
				statements = []string{strings.Join(statements, "; ")}
			}
			p.t.Log(statements)
			p.source.Exec(statements...)
			away[1]()
			p.levelColumns("s.t")
		}
	})
}

func randomStatement(random *rand.Rand, columns *[]string) string {
	at, n := random.IntN(len(*columns)), random.IntN(100)
	old, name := (*columns)[at], string(rune('a'+random.IntN(6)))
	switch free, choice := !slices.Contains(*columns, name), random.IntN(10); {
	case choice < 2 && free:
		*columns = append(*columns, name)
		return "ALTER TABLE s.t ADD " + name + []string{" int", " int NOT NULL DEFAULT 7", " bigint DEFAULT 8", " int DEFAULT random() * 99"}[n%4]
	case choice == 2 && free:
		(*columns)[at] = name
		return "ALTER TABLE s.t RENAME " + old + " TO " + name
	case choice == 3 && len(*columns) > 1:
		*columns = slices.Delete(*columns, at, at+1)
		return "ALTER TABLE s.t DROP " + old
	case choice == 4:
		return "ALTER TABLE s.t ALTER " + old + " TYPE " + []string{"bigint", "numeric(12,2)", "numeric(14,2)", "int USING " + old + " + 1"}[n%4]
	case choice == 5:
		return fmt.Sprintf("DELETE FROM s.t WHERE id %% 5 = %d", n%5)
	case choice < 8:
		return fmt.Sprintf("UPDATE s.t SET %s = %d WHERE id %% 2 = %d", old, n, n%2)
	}
	return fmt.Sprintf("INSERT INTO s.t (%s) VALUES (%d), (%[2]d)", old, n)
}
