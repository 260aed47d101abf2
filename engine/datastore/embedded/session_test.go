package embedded_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"millrace/engine/datastore/embedded"
)

const items = `CREATE TABLE items (id int PRIMARY KEY, v varchar(20), UNIQUE KEY by_v (v))`

func TestOthersSeeOnlyWhatIsCommitted(t *testing.T) {
	s := newShop(t, items)
	other := s.connect()
	s.Begin(embedded.ReadCommitted)
	s.Exec(`INSERT INTO items VALUES (1, 'a')`, `CREATE TABLE more (i int)`)
	s.Expect(`SELECT v FROM items`, "a")
	other.Expect(`SELECT v FROM items`)
	other.Expect(`SHOW TABLES`, "items")
	s.check(s.Commit())
	other.Expect(`SELECT v FROM items`, "a")
	other.Expect(`SHOW TABLES`, "items", "more")
}

func TestAFailedStatementIsUndoneAlone(t *testing.T) {
	s := newShop(t, items)
	log := s.follow("items")
	s.Begin(embedded.ReadCommitted)
	s.Exec(`INSERT INTO items VALUES (1, 'a')`)
	s.fails(`INSERT INTO items VALUES (2, 'b'), (3, 'a')`, "duplicate unique key")
	s.fails(`ALTER TABLE items ADD COLUMN n int DEFAULT 1, ADD CHECK (id > 5)`, "violated")
	s.Exec(`INSERT INTO items VALUES (4, 'b')`)
	s.check(s.Commit())
	s.Expect(`SELECT * FROM items`, "1|a", "4|b")
	s.expectLog(log, "define items; insert items 1|a; insert items 4|b")
}

func TestSavepoints(t *testing.T) {
	s := newShop(t, items)
	wantError(t, s.Savepoint("early"), "628")
	s.Begin(embedded.ReadCommitted)
	s.check(s.Savepoint("start"))
	s.Exec(`INSERT INTO items VALUES (1, 'a')`)
	s.check(s.Savepoint("one"))
	for range 2 {
		s.Exec(`INSERT INTO items VALUES (2, 'b')`, `ALTER TABLE items DROP COLUMN v`)
		s.check(s.RollbackTo("ONE"))
		s.Expect(`SELECT * FROM items`, "1|a")
	}
	s.check(s.Release("one"))
	wantError(t, s.RollbackTo("one"), "6401")
	s.check(s.RollbackTo("start"))
	s.Exec(`INSERT INTO items VALUES (3, 'a')`)
	s.check(s.Commit())
	s.Expect(`SELECT * FROM items`, "3|a")
}

func TestASecondWriterWaitsWithinBounds(t *testing.T) {
	s := newShop(t, items)
	holder := s.connect()
	holder.Begin(embedded.ReadCommitted)
	holder.Exec(`INSERT INTO items VALUES (1, 'never')`)

	s.LockTimeout = time.Millisecond
	s.fails(`DELETE FROM items`, "1222")
	s.fails(`SELECT * FROM items FOR UPDATE`, "1222")

	s.LockTimeout = time.Hour
	ctx, cancel := context.WithCancel(t.Context())
	go cancel()
	if _, err := s.Run(ctx, `DELETE FROM items`); !errors.Is(err, context.Canceled) {
		t.Fatalf("a cancelled wait gave %v", err)
	}

	var waiting errgroup.Group
	waiting.Go(func() error {
		_, err := s.Run(t.Context(), `INSERT INTO items VALUES (1, 'mine')`)
		return err
	})
	holder.Close()
	s.check(waiting.Wait())
	s.Expect(`SELECT v FROM items`, "mine")
}

func TestConcurrentUpdatesAreNotLost(t *testing.T) {
	s := newShop(t, `CREATE TABLE n (id int PRIMARY KEY, total int)`, `INSERT INTO n VALUES (1, 0), (2, 0)`)
	var clients errgroup.Group
	for range 4 {
		c := s.connect()
		clients.Go(func() error {
			for range 50 {
				if _, err := c.Run(t.Context(), `UPDATE n SET total = total + 1`); err != nil {
					return err
				}
				if got, err := c.Run(t.Context(), `SELECT count(DISTINCT total) FROM n`); err != nil || got[0] != "1" {
					return errors.Join(err, fmt.Errorf("a reader saw %v totals", got))
				}
			}
			return nil
		})
	}
	s.check(clients.Wait())
	s.Expect(`SELECT total FROM n`, "200", "200")
}

func TestOpenRowsKeepTheirSnapshot(t *testing.T) {
	s := newShop(t, items, `INSERT INTO items VALUES (1, 'a'), (2, 'b')`)
	ctx := s.Context(t.Context())
	_, open, err := s.Query(ctx, `SELECT id FROM items`, nil)
	s.check(err)
	s.Exec(`DROP TABLE items`)
	rows, err := sql.RowIterToRows(ctx, open)
	if s.check(err); len(rows) != 2 {
		t.Fatalf("got %v", rows)
	}
}

func TestAStatementDoesNotSeeItsOwnRows(t *testing.T) {
	s := newShop(t, `CREATE TABLE n (id int PRIMARY KEY, v int, KEY (v))`, `INSERT INTO n VALUES (1, 1), (2, 2)`)
	s.Begin(embedded.ReadCommitted)
	s.Exec(`INSERT INTO n SELECT id + 2, v + 2 FROM n`, `UPDATE n SET v = v + 10 WHERE v > 0`, `UPDATE n SET id = id + 10`)
	s.Expect(`SELECT * FROM n`, "11|11", "12|12", "13|13", "14|14")
}

func TestRepeatableRead(t *testing.T) {
	s := newShop(t, items)
	other := s.connect()
	s.Begin(embedded.RepeatableRead)
	s.Expect(`SELECT v FROM items`)
	other.Exec(`INSERT INTO items VALUES (1, 'a')`)
	s.Expect(`SELECT v FROM items`)
	s.fails(`INSERT INTO items VALUES (2, 'b')`, "3960")
	s.Rollback()

	s.Begin(embedded.RepeatableRead)
	s.Expect(`SELECT v FROM items`, "a")
	s.Exec(`INSERT INTO items VALUES (2, 'b')`)
	s.check(s.Commit())
	other.Expect(`SELECT v FROM items`, "a", "b")
}

func TestATransactionWritesOneDatabase(t *testing.T) {
	s := newShop(t, items, `INSERT INTO items VALUES (1, 'a')`)
	s.instance.Open("archive", uuid.New())
	s.Exec(`CREATE TABLE archive.old AS SELECT * FROM items`, `WITH i AS (SELECT id + 1, 'b' FROM items) INSERT INTO archive.old SELECT * FROM i`)
	s.Expect(`SELECT v FROM archive.old`, "a", "b")
	s.Begin(embedded.ReadCommitted)
	s.Exec(`DELETE FROM items`)
	s.fails(`DELETE FROM archive.old`, "only one database")
	s.fails(`ALTER TABLE items ADD FOREIGN KEY (id) REFERENCES archive.old (id)`, "")
	s.check(s.Commit())
	s.Expect(`SELECT count(*) FROM items`, "0")
}

func TestTheSizeOfATransactionIsLimited(t *testing.T) {
	s := newShop(t, `CREATE TABLE big (id int PRIMARY KEY, v text)`)
	s.db.SetLimit(1 << 20)
	s.fails(`INSERT INTO big SELECT i, repeat('x', 1000) FROM `+numbers(2000), "50006 the transaction's changes take more than 1 MiB")
	s.Expect(`SELECT count(*) FROM big`, "0")
	for part := range 4 {
		s.Exec(fmt.Sprintf(`INSERT INTO big SELECT i + %d, repeat('x', 1000) FROM %s`, part*500, numbers(500)))
	}
	s.Exec(`ALTER TABLE big ADD COLUMN n int DEFAULT 7`, `CREATE INDEX by_n ON big (n)`) // these are staged
	s.Expect(`SELECT count(*) FROM big WHERE n = 7`, "2000")
}
