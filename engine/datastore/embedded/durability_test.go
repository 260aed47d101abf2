package embedded_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/datastore/embedded"
)

func TestEverythingSurvivesReopeningUnderAnotherName(t *testing.T) {
	fs := vfs.NewMem()
	s := openShop(t, fs, "shop")
	s.check(s.createSchema("Sales"))
	s.Exec("CREATE TABLE parent (id int AUTO_INCREMENT PRIMARY KEY, `odd name` enum('a\\\\b','it''s') DEFAULT 'it''s', t text COLLATE utf8mb4_0900_ai_ci, UNIQUE (t(3))) COMMENT 'c'",
		"CREATE TABLE `shop/sales`.child (p int, `a b` int CHECK (`a b` > 0), g int AS (`a b` + 1), FOREIGN KEY (p) REFERENCES shop.parent (id) ON DELETE CASCADE)",
		`CREATE VIEW ids AS SELECT id FROM parent`,
		`INSERT INTO parent (t) VALUES ('one'), ('two')`, `DELETE FROM parent WHERE id = 2`, "INSERT INTO `shop/sales`.child (p, `a b`) VALUES (1, 1)")
	definition := s.Rows(`SHOW CREATE TABLE parent`)
	s.instance.Close()

	s = openShop(t, fs, "store")
	s.Expect(`SHOW CREATE TABLE parent`, definition...)
	s.Expect("SELECT * FROM `store/sales`.child", "1|1|2")
	s.fails("INSERT INTO `store/sales`.child (p, `a b`) VALUES (1, 0)", "violated")
	s.fails(`INSERT INTO parent (t) VALUES ('ONE more')`, "duplicate unique key")
	s.Exec(`INSERT INTO parent (t) VALUES ('three')`, `DELETE FROM parent WHERE id = 1`)
	s.Expect(`SELECT * FROM parent`, "3|it's|three")
	s.Expect(`SELECT * FROM ids`, "3")
	s.Expect("SELECT * FROM `store/sales`.child")
}

func TestANewerFormatIsRefused(t *testing.T) {
	s := newShop(t, items)
	s.check(s.instance.Store.Set(s.db.FormatKey(), []byte(strconv.Itoa(embedded.FormatVersion+1)), pebble.Sync))
	_, err := embedded.Open(s.instance.Store, shopID, nil)
	wantError(t, err, "50009")
}

func TestSchemas(t *testing.T) {
	s := newShop(t)
	drop := func(name string) error {
		return s.Do(func(ctx context.Context) error { return s.db.DropSchema(ctx, name) })
	}
	for name, want := range map[string]string{
		"SYS": "reserved", "cdc": "reserved", "information_schema": "reserved", "DBO": "already exists",
		"a/b": "holds a /", "": "cannot name", strings.Repeat("x", 129): "cannot name",
	} {
		wantError(t, s.createSchema(name), want)
	}
	s.check(s.createSchema("sales"))
	s.Exec("CREATE TABLE `shop/sales`.t (i int)", `CREATE TABLE t (j int)`)
	wantError(t, drop("sales"), "3729")
	wantError(t, drop("dbo"), "cannot be dropped")
	s.Exec("DROP TABLE `shop/sales`.t")
	s.check(drop("SALES"))
	wantError(t, drop("sales"), "2760")
	s.Expect(`SELECT j FROM t`)
}

// Crashes come at any moment of a run of commits, and keep a random part of what was not synced.
func TestACrashKeepsRowsIndexesAndLogInStep(t *testing.T) {
	fs := vfs.NewCrashableMem()
	s := openShop(t, fs, "shop")
	s.Exec(items)
	start := s.follow("items").at

	var acknowledged atomic.Int64
	var client errgroup.Group
	progress := make(chan struct{}, 1)
	client.Go(func() error {
		defer close(progress)
		for i := int64(1); i <= 200; i++ {
			if _, err := s.Run(t.Context(), fmt.Sprintf(`INSERT INTO items VALUES (%d, 'a%[1]d'), (-%[1]d, 'b%[1]d')`, i)); err != nil {
				return err
			}
			if acknowledged.Store(i); i%10 == 0 {
				progress <- struct{}{}
			}
		}
		return nil
	})
	crashes := map[*vfs.MemFS]int64{}
	random := rand.New(rand.NewPCG(1, 2))
	for range progress {
		atLeast := acknowledged.Load()
		crashes[fs.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: random.IntN(3) * 50, RNG: random})] = atLeast
	}
	s.check(client.Wait())

	for crashed, atLeast := range crashes {
		after := openShop(t, crashed, "shop")
		commits := len(after.read(&sink{at: start, tracked: map[change.TableID]datastore.Tracked{}}))
		if int64(commits) < atLeast {
			t.Fatalf("%d commits were acknowledged, and %d survived", atLeast, commits)
		}
		after.Expect(`SELECT count(*), sum(id) FROM items`, fmt.Sprint(2*commits, "|0"))
		after.Expect(`SELECT count(*) FROM items WHERE v > ''`, fmt.Sprint(2*commits))
		after.instance.Close()
	}
}

func TestACrashKeepsACopyWithItsBookmarkOrNeither(t *testing.T) {
	fs := vfs.NewCrashableMem()
	s := openShop(t, fs, "shop")
	s.Exec(`CREATE TABLE big (id int PRIMARY KEY, v text)`, `INSERT INTO big VALUES (0, 'old')`)
	ctx, subscription, keys := t.Context(), uuid.New(), s.keyCount()
	var rows []string
	for i := range 500 {
		rows = append(rows, fmt.Sprint(i+1, "|", strings.Repeat("x", 10_000)))
	}
	w := s.writer(subscription)
	s.check(w.Load(ctx, s.table("big"), rowsOf(rows...)))
	s.check(s.instance.Store.LogData(nil, pebble.Sync))
	if s.keyCount() < keys+100 {
		t.Fatal("the copy is held in memory")
	}
	during := fs.CrashClone(vfs.CrashCloneCfg{})
	s.check(w.Commit(ctx, datastore.Bookmark{Revision: 1}))

	for crashed, want := range map[*vfs.MemFS]string{during: "[1] 0 0", fs.CrashClone(vfs.CrashCloneCfg{}): "[500] 1 500"} {
		after := openShop(t, crashed, "shop")
		bookmark, err := after.writer(subscription).Bookmark(ctx)
		after.check(err)
		if got := fmt.Sprint(after.Rows(`SELECT count(*) FROM big`), bookmark.Revision, after.keyCount()-keys); got != want {
			t.Fatalf("rows, revision and new keys: got %s, want %s", got, want)
		}
	}
}

func TestDroppingATableGivesItsKeysBack(t *testing.T) {
	s := newShop(t, items)
	keys := s.keyCount()
	s.Exec(`CREATE TABLE t (a int, b int, KEY (b))`, `INSERT INTO t SELECT i, i FROM `+numbers(50),
		`ALTER TABLE t ADD PRIMARY KEY (a)`, `CREATE UNIQUE INDEX u ON t (b)`, `TRUNCATE t`, `INSERT INTO t VALUES (1, 1), (2, 2)`)
	s.fails(`ALTER TABLE t ADD COLUMN c int DEFAULT 1, ADD UNIQUE (c)`, "duplicate")
	s.Begin(embedded.ReadCommitted)
	s.Exec(`INSERT INTO t VALUES (3, 3)`, `ALTER TABLE t DROP COLUMN b`, `DROP TABLE t`)
	s.check(s.Commit())
	if got := s.keyCount(); got != keys {
		t.Fatalf("%d keys became %d", keys, got)
	}
}
