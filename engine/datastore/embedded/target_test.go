package embedded_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/uuid"

	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/datastore/embedded"
)

func (s *shop) writer(subscription uuid.UUID) datastore.Writer {
	w, err := s.db.OpenWriter(s.t.Context(), subscription)
	s.check(err)
	s.t.Cleanup(w.Close)
	return w
}

// into describes rows of one table as going into another.
func (s *shop) into(source, target string) *change.Table {
	rows := *s.table(source)
	rows.Name.Name = target
	return &rows
}

func changeOf(table *change.Table, before, after string) change.Change {
	switch {
	case before == "":
		return change.Change{Table: table, Op: change.Insert, New: textRow(after)}
	case after == "":
		return change.Change{Table: table, Op: change.Delete, Old: textRow(before)}
	}
	return change.Change{Table: table, Op: change.Update, Old: textRow(before), New: textRow(after)}
}

func (s *shop) apply(changes ...change.Change) error {
	w := s.writer(uuid.New())
	defer w.Close()
	if err := w.Apply(s.t.Context(), changes); err != nil {
		return err
	}
	return w.Commit(s.t.Context(), datastore.Bookmark{Revision: 1})
}

func rowsOf(texts ...string) datastore.Rows {
	return func() (row change.Row, _ error) {
		if len(texts) > 0 {
			row, texts = textRow(texts[0]), texts[1:]
		}
		return row, nil
	}
}

func TestEveryTypeIsCopiedExactly(t *testing.T) {
	s := newShop(t, `CREATE TABLE source (id int PRIMARY KEY, a tinyint, b bigint unsigned, c float, d double, e decimal(30,10),
		f varchar(9) COLLATE utf8mb4_0900_ai_ci, g longtext, h varbinary(9), i date, j datetime(6), k timestamp(3), l time(6), m year,
		n bit(9), o enum('x','it''s'), p set('a','b'), q json, r point, s char(3) CHARACTER SET latin1)`,
		`INSERT INTO source VALUES (1, -128, 18446744073709551615, 0.1, 1e-300, -12345678901234567890.0123456789, 'Ünï', '', x'00ff',
		'1000-01-01', '9999-12-31 23:59:59.999999', '2020-02-29 01:02:03.456', '-838:59:58.5', 2155, b'100000001', 'it''s', 'a,b',
		'{"a": [1, 2.5, null, "é"]}', point(1, 2), 'é')`, `INSERT INTO source (id) VALUES (2)`)
	ctx, rows := t.Context(), s.into("source", "copied")
	rows.Name.Schema = "made"
	s.check(s.db.Create(ctx, []*change.Table{rows}, nil))
	snapshot, err := s.db.Snapshot(ctx, nil)
	s.check(err)
	defer snapshot.Close()
	_, read, err := snapshot.Read(ctx, rows.ID, true)
	s.check(err)
	w := s.writer(uuid.New())
	s.check(w.Load(ctx, rows, read))
	s.check(w.Commit(ctx, datastore.Bookmark{Revision: 1}))
	s.Expect("SELECT * FROM `shop/made`.copied", s.Rows(`SELECT * FROM source`)...)
	s.Expect("SELECT b, e, j, o, q FROM `shop/made`.copied WHERE id = 1",
		`18446744073709551615|-12345678901234567890.0123456789|9999-12-31 23:59:59.999999|it's|{"a": [1, 2.5, null, "é"]}`)
	if got, want := fmt.Sprint(s.table("copied").Columns), fmt.Sprint(rows.Columns); got != want {
		t.Fatalf("got %s\nwant %s", got, want)
	}
}

func TestALoadDoesNotHoldUpTheMirror(t *testing.T) {
	s := newShop(t, items, `CREATE TABLE copied LIKE items`, `INSERT INTO copied VALUES (9, 'stale')`)
	s.db.SetPatience(time.Millisecond)
	log := s.follow("items", "copied")
	ctx, subscription := t.Context(), uuid.New()
	mirror, refresh := s.writer(subscription), s.writer(subscription)
	s.check(refresh.Load(ctx, s.table("copied"), rowsOf("1|a", "2|b")))
	s.check(mirror.Apply(ctx, []change.Change{changeOf(s.table("items"), "", "1|x")}))
	s.check(mirror.Commit(ctx, datastore.Bookmark{Revision: 1}))
	s.Expect(`SELECT v FROM copied`, "stale")
	s.check(refresh.Commit(ctx, datastore.Bookmark{Revision: 2}))
	s.Expect(`SELECT id FROM copied WHERE v > ''`, "1", "2")
	s.expectLog(log, "define items; insert items 1|x", "define copied; truncate copied; insert copied 1|a; insert copied 2|b")

	s.guarded[s.table("copied").ID] = embedded.Protection{Tracked: true}
	s.check(refresh.Load(ctx, s.table("copied"), rowsOf("3|c")))
	s.check(refresh.Commit(ctx, datastore.Bookmark{Revision: 3}))
	s.expectLog(log, "delete copied 1|a; delete copied 2|b; insert copied 3|c")
}

func TestALoadThatIsNotCommittedLeavesNothing(t *testing.T) {
	s := newShop(t, items)
	ctx, w, keys := t.Context(), s.writer(uuid.New()), s.keyCount()
	wantError(t, w.Load(ctx, s.table("items"), rowsOf("1|a", "2|a")), "50017 cannot insert a row of dbo.items, with (id)=(2)")
	s.check(w.Rollback(ctx))
	s.check(w.Load(ctx, s.table("items"), rowsOf("1|a")))
	wantError(t, w.Commit(ctx, datastore.Bookmark{Revision: 5}), "50018")
	s.check(w.Load(ctx, s.table("items"), rowsOf("1|a")))
	s.Exec(`ALTER TABLE items ADD COLUMN n int`)
	wantError(t, w.Commit(ctx, datastore.Bookmark{Revision: 1}), "altered on the target")
	s.check(w.Rollback(ctx))
	if got := s.keyCount(); got != keys+1 { // the table's counters
		t.Fatalf("%d keys became %d", keys, got)
	}
}

func TestAUsersTransactionMakesApplyStepBack(t *testing.T) {
	s := newShop(t, items)
	s.db.SetPatience(time.Millisecond)
	s.Begin(embedded.ReadCommitted)
	s.Exec(`INSERT INTO items VALUES (1, 'a')`)
	wantError(t, s.apply(changeOf(s.table("items"), "", "2|b")), "50004")
	s.check(s.apply()) // a bookmark alone does not wait
	s.check(s.Commit())
	s.check(s.apply(changeOf(s.table("items"), "", "2|b")))
	s.Expect(`SELECT v FROM items`, "a", "b")
	s.Expect(`SHOW TABLES`, "items")
}

func TestTheTargetFillsAndChecksButDoesNotCascade(t *testing.T) {
	s := newShop(t, `CREATE TABLE source (id int PRIMARY KEY, v varchar(20))`,
		`CREATE TABLE target (serial int AUTO_INCREMENT PRIMARY KEY, v varchar(3), id bigint UNIQUE CHECK (id < 100),
			twice int AS (id * 2) STORED, note varchar(9) DEFAULT 'it''s')`,
		`CREATE TABLE child (id bigint, FOREIGN KEY (id) REFERENCES target (id) ON DELETE CASCADE)`)
	rows := s.into("source", "target")
	s.check(s.apply(changeOf(rows, "", "1|a"), changeOf(rows, "", "2|b"), changeOf(rows, "2|?", "3|?"), changeOf(s.table("child"), "", "1"), changeOf(s.table("child"), "", "7")))
	s.Expect(`SELECT * FROM target`, "1|a|1|2|it's", "2|b|3|6|it's")
	s.check(s.apply(changeOf(rows, "1|?", "")))
	s.Expect(`SELECT id FROM child`, "1", "7")

	wantError(t, s.apply(changeOf(rows, "", "100|c")), "violated")
	wantError(t, s.apply(changeOf(rows, "", "4|long")), "cannot hold")
	wantError(t, s.apply(changeOf(rows, "8|a", "9|a")), "no such row")
}

func TestAValueIsNeverRounded(t *testing.T) {
	for _, c := range []struct{ from, to, fits, misfit string }{
		{"decimal(9,3)", "decimal(9,1)", "1.500", "1.550"},
		{"decimal(9,3)", "int", "2.000", "2.500"},
		{"int", "tinyint unsigned", "255", "-1"},
		{"double", "float", "0.5", "0.123456789012"},
		{"datetime(6)", "datetime", "2020-01-01 00:00:01.000000", "2020-01-01 00:00:01.500000"},
		{"datetime", "date", "2020-01-01 00:00:00", "2020-01-01 10:00:00"},
		{"varchar(9)", "enum('a','b')", "b", "1"},
		{"varbinary(9)", "binary(2)", "ab", "a"},
	} {
		t.Run(c.from+" to "+c.to, func(t *testing.T) {
			s := newShop(t, "CREATE TABLE source (v "+c.from+")", "CREATE TABLE target (v "+c.to+")")
			s.check(s.apply(changeOf(s.into("source", "target"), "", c.fits)))
			wantError(t, s.apply(changeOf(s.into("source", "target"), "", c.misfit)), "cannot hold")
		})
	}
}

func TestJSONKeepsItsDigits(t *testing.T) {
	s := newShop(t, `CREATE TABLE docs (doc json)`)
	log := s.follow("docs")
	const doc = `[9007199254740993, 0.12345678901234567890123]`
	s.check(s.apply(changeOf(s.table("docs"), "", doc)))
	s.expectLog(log, "define docs; insert docs "+doc)
	s.Exec(`DELETE FROM docs`)
	s.Expect(`SELECT * FROM docs`)
}

func TestAccepts(t *testing.T) {
	s := newShop(t, items, `CREATE TABLE narrow (id int)`, `CREATE TABLE unlike (id int, v date)`)
	for target, want := range map[string]string{"gone": "no such table", "narrow": "no column of its own for v", "unlike": "column v is date"} {
		wantError(t, s.db.Accepts(t.Context(), s.into("items", target)), want)
	}
}

func TestRowsWithoutAKeyAreFoundByTheirValues(t *testing.T) {
	s := newShop(t, `CREATE TABLE bag (a varchar(9) COLLATE utf8mb4_0900_ai_ci, b int)`, `CREATE TABLE wider (a varchar(9) COLLATE utf8mb4_0900_ai_ci, b int, c int, KEY (a))`)
	for _, target := range []string{"bag", "wider"} {
		rows := s.into("bag", target)
		s.check(s.apply(changeOf(rows, "", "X|NULL"), changeOf(rows, "", "x|NULL"), changeOf(rows, "", "x|NULL"), changeOf(rows, "", "x|NULL"),
			changeOf(rows, "x|NULL", ""), changeOf(rows, "x|NULL", "y|1")))
		s.Expect("SELECT a, b FROM "+target, "X|NULL", "y|1", "x|NULL")
	}
}
