package embedded_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"millrace/engine/change"
	"millrace/engine/datastore/embedded"
)

func TestTheLogHasWholeImagesAndCascades(t *testing.T) {
	s := newShop(t, items, `CREATE TABLE other (i int)`,
		`CREATE TABLE parts (item int, note varchar(9), FOREIGN KEY (item) REFERENCES items (id) ON UPDATE CASCADE ON DELETE CASCADE)`)
	log := s.follow("items", "parts")
	s.Exec(`INSERT INTO items VALUES (1, '')`, `INSERT INTO other VALUES (1)`, `INSERT INTO parts VALUES (1, NULL)`,
		`UPDATE items SET id = 2`, `UPDATE items SET id = 2`, `DELETE FROM items`)
	s.expectLog(log,
		"define items; insert items 1|",
		"define parts; insert parts 1|NULL",
		"update items 1| 2|; update parts 1|NULL 2|NULL",
		"delete items 2|; delete parts 2|NULL")
}

func TestDeleteIsRowsAndTruncateIsNot(t *testing.T) {
	s := newShop(t, items, `INSERT INTO items VALUES (1, 'a'), (2, 'b')`)
	log := s.follow("items")
	s.Exec(`DELETE FROM items`, `INSERT INTO items VALUES (3, 'a')`, `TRUNCATE items`, `INSERT INTO items VALUES (3, 'a')`)
	s.expectLog(log, "define items; delete items 1|a; delete items 2|b", "insert items 3|a", "truncate items", "insert items 3|a")
	s.Expect(`SELECT * FROM items WHERE v = 'a'`, "3|a")
}

func TestChangesAreReadWithTheDefinitionOfTheirTime(t *testing.T) {
	s := newShop(t, `CREATE TABLE t (id int PRIMARY KEY, price decimal(5,2))`)
	log := s.follow("t")
	s.Exec(`INSERT INTO t VALUES (1, 1.25)`,
		`ALTER TABLE t ADD COLUMN a int DEFAULT 5, ADD UNIQUE (a)`,
		`UPDATE t SET a = 6`,
		`ALTER TABLE t MODIFY a bigint`,
		`ALTER TABLE t MODIFY price decimal(5,1)`,
		`RENAME TABLE t TO u`,
		`DELETE FROM u`,
		`DROP TABLE u`,
		`CREATE TABLE t (i int)`, `INSERT INTO t VALUES (1)`)
	s.expectLog(log,
		"define t; insert t 1|1.25",
		"define t by ALTER TABLE t ADD COLUMN a int DEFAULT 5, ADD UNIQUE (a)",
		"update t 1|1.25|5 1|1.25|6",
		"define t by ALTER TABLE t MODIFY a bigint",
		"define t by ALTER TABLE t MODIFY price decimal(5,1) [had the values of its column price rewritten, routine true, dropped false, seen +1]",
		"define u by RENAME TABLE t TO u",
		"delete u 1|1.3|6",
		"define u by DROP TABLE u [was dropped, routine false, dropped true, seen +1]")
	s.check(s.db.Mark(t.Context(), "m"))
	s.expectLog(log, "marker m")
}

func TestAMarkerDefinesWhatTheSinkLacks(t *testing.T) {
	s := newShop(t, items, `CREATE TABLE later (i int)`)
	log := s.follow("items")
	s.check(s.db.Mark(t.Context(), "1"))
	s.expectLog(log, "define items; marker 1")
	s.publish("later")
	s.check(s.db.Mark(t.Context(), "2"))
	s.expectLog(log, "define later; marker 2")

	s.check(s.db.Retain(t.Context(), nil, []change.TableID{s.table("items").ID}, nil))
	s.Exec(`INSERT INTO later VALUES (1)`, `ALTER TABLE later ADD COLUMN j int`)
	s.publish("later")
	s.check(s.db.Mark(t.Context(), "3"))
	s.expectLog(log, "define later; marker 3")
}

func TestAnOpenTransactionNeitherBlocksNorEscapesCapture(t *testing.T) {
	s := newShop(t, items)
	s.Begin(embedded.ReadCommitted)
	s.Exec(`INSERT INTO items VALUES (1, 'a')`)
	log := s.follow("items")
	s.check(s.db.Mark(t.Context(), "m"))
	s.check(s.Commit())
	s.expectLog(log, "define items; marker m", "insert items 1|a")
}

func TestTheLogIsKeptOnlyWhileNeeded(t *testing.T) {
	s := newShop(t, items)
	retained := func() int64 {
		size, err := s.db.Retained(t.Context())
		s.check(err)
		return size
	}
	s.publish("items")
	s.Exec(`INSERT INTO items VALUES (1, 'unpinned')`)
	if retained() != 0 {
		t.Fatal("a change was logged with no pin")
	}
	log := s.follow()
	start, keys := log.at, s.keyCount()
	s.Exec(`UPDATE items SET v = 'a'`, `ALTER TABLE items COMMENT 'x'`, `UPDATE items SET v = 'b'`)
	if s.read(log); start.Offset == 0 || retained() == 0 {
		t.Fatalf("the log starts at %d, and holds %d bytes", start.Offset, retained())
	}
	log.durable = log.at.Offset
	if s.read(log); retained() != 0 || s.keyCount() != keys {
		t.Fatalf("%d bytes and %d keys are left of a log that is durable elsewhere", retained(), s.keyCount()-keys)
	}
	wantError(t, s.db.Stream(t.Context(), start, log), "50015")

	s.Exec(`UPDATE items SET v = 'c'`)
	s.check(s.db.Release(t.Context(), nil))
	s.Exec(`UPDATE items SET v = 'd'`)
	if retained() != 0 || s.keyCount() != keys {
		t.Fatal("Release left some of the log")
	}
	wantError(t, s.db.Stream(t.Context(), log.at, log), "50015")
}

func TestAStreamWakesForACommitAndEndsWithTheDatabase(t *testing.T) {
	s := newShop(t, items)
	log, idle := s.follow("items"), make(chan int)
	log.idle = func() error {
		idle <- len(log.lines)
		return nil
	}
	var stream errgroup.Group
	stream.Go(func() error {
		defer close(idle)
		return s.db.Stream(t.Context(), log.at, log)
	})
	<-idle
	<-idle // it says so again while nothing happens
	s.Exec(`INSERT INTO items VALUES (1, 'a')`)
	for <-idle == 0 {
		continue
	}
	s.check(s.db.Destroy())
	for range idle {
		continue
	}
	wantError(t, stream.Wait(), "dropped or closed")
	if s.keyCount() != 0 {
		t.Fatal("Destroy left keys")
	}
}

func TestALargeTransactionIsStreamedWhole(t *testing.T) {
	s := newShop(t, `CREATE TABLE big (id int PRIMARY KEY, v text)`)
	log := s.follow("big")
	s.Exec(`INSERT INTO big SELECT i, repeat('x', 10000) FROM `+numbers(1000), `DELETE FROM big WHERE id = 1`)
	lines := s.read(log)
	if len(lines) != 2 || strings.Count(lines[0], "insert big") != 1000 {
		t.Fatalf("got %d transactions", len(lines))
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := s.db.Stream(ctx, log.at, log); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
}

func TestDescribe(t *testing.T) {
	s := newShop(t, `CREATE TABLE t (a int, b int NOT NULL DEFAULT 1, c int, UNIQUE KEY loose (a), UNIQUE KEY firm (b), KEY (c))`)
	before := s.table("t")
	if got := fmt.Sprint(before.Key, before.Identity, before.Unique); got != "[] [1] [{loose [0] false} {firm [1] false}]" {
		t.Fatal(got)
	}
	s.Exec(`ALTER TABLE t DROP COLUMN c`, `ALTER TABLE t ADD COLUMN c int FIRST`, `ALTER TABLE t CHANGE a z bigint`,
		`ALTER TABLE t ADD PRIMARY KEY (z)`, `RENAME TABLE t TO u`, `TRUNCATE u`)
	after := s.table("u")
	var columns []string
	for _, c := range after.Columns {
		columns = append(columns, fmt.Sprint(c.Name, c.ID))
	}
	if got := fmt.Sprint(after.ID == before.ID, columns, after.Identity, after.Unique[0]); got != "true [c4 z1 b2] [1] {PRIMARY [1] true}" {
		t.Fatal(got)
	}
	s.Exec(`DROP TABLE u`, `CREATE TABLE u (i int)`)
	if s.table("u").ID == before.ID {
		t.Fatal("a table's id was used again")
	}
}

func TestTheGuard(t *testing.T) {
	s := newShop(t, items, `ALTER TABLE items ADD COLUMN free int`, `INSERT INTO items VALUES (1, 'a', 1)`)
	s.guarded[s.table("items").ID] = embedded.Protection{Tracked: true, Columns: []change.ColumnID{1, 2}, Indexes: []string{"PRIMARY", "by_v"}}
	for statement, number := range map[string]string{
		`TRUNCATE items`:                           "4711",
		`ALTER TABLE items RENAME COLUMN v TO w`:   "4928",
		`ALTER TABLE items CHANGE v w varchar(30)`: "4928",
		`ALTER TABLE items DROP PRIMARY KEY`:       "22979",
		`DROP INDEX by_v ON items`:                 "22983",
		`ALTER TABLE items RENAME INDEX by_v TO x`: "22983",
		`ALTER TABLE items DROP COLUMN v`:          "22983",
	} {
		s.fails(statement, number)
	}
	s.Exec(`ALTER TABLE items RENAME COLUMN free TO spare`, `ALTER TABLE items MODIFY v varchar(30)`, `RENAME TABLE items TO things`)
	s.Expect(`SELECT * FROM things`, "1|a|1")
}
