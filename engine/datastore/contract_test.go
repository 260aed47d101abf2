package datastore_test

import (
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/google/uuid"

	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/tests/rig"
)

var contract = map[string]func(t *testing.T, db database){
	"each commit is in the snapshot or in the stream after it": func(t *testing.T, db database) {
		table, from := db.follow(t)
		db.app.Exec(`INSERT INTO t VALUES (1, 'before')`)
		snapshot := must(db.source.Snapshot(t.Context(), quiet))
		defer snapshot.Close()
		db.app.Exec(`INSERT INTO t VALUES (2, 'after')`)

		_, rows, err := snapshot.Read(t.Context(), table.ID, true)
		check(err)
		expect(t, "the first row", string(must(rows())[1].Data), "before")
		expect(t, "the end of the rows", must(rows()) == nil, true)
		txns := db.stream(t, from)
		expect(t, "the stream", fmt.Sprintf("%v %v", txns[0].ops, txns[1].ops), "[insert] [insert]")
		expect(t, "the seam", txns[0].offset < snapshot.Offset() && snapshot.Offset() <= txns[1].offset, true)
	},

	"a stream resumes after any commit": func(t *testing.T, db database) {
		_, from := db.follow(t)
		db.app.Exec(`INSERT INTO t VALUES (1, 'a'), (2, 'b')`, `UPDATE t SET v = 'c' WHERE id = 1`, `DELETE FROM t WHERE id = 2`)
		all := db.stream(t, from)
		expect(t, "the stream", fmt.Sprintf("%v %v %v", all[0].ops, all[1].ops, all[2].ops), "[insert insert] [update] [delete]")
		for i, txn := range all {
			expect(t, "what follows", fmt.Sprint(db.stream(t, txn.end)), fmt.Sprint(all[i+1:]))
		}
	},

	"a position from before the last pin is a gap": func(t *testing.T, db database) {
		_, from := db.follow(t)
		db.app.Exec(`INSERT INTO t VALUES (1, 'lost')`)
		must(db.source.Pin(t.Context(), quiet))
		expect(t, "a gap", change.Gap.Matches(db.source.Stream(t.Context(), from, new(sink))), true)
	},

	"rows commit with the bookmark or not at all": func(t *testing.T, db database) {
		ctx, subscription := t.Context(), uuid.New()
		table, w := db.writer(t, subscription)
		expect(t, "the first revision", must(w.Bookmark(ctx)).Revision, 0)
		first := datastore.Bookmark{
			Revision: 1, Applier: "one", Log: uuid.New(), LSN: change.LSN{Epoch: 1, Counter: 7}, Offset: 70,
			Copies: map[uuid.UUID]datastore.Copy{uuid.New(): {Offset: 60, Behind: change.LSN{Epoch: 1, Counter: 5}}},
		}
		check(w.Apply(ctx, []change.Change{insert(table, "kept")}))
		check(w.Commit(ctx, first))

		for _, revision := range []int64{1, 3} {
			check(w.Apply(ctx, []change.Change{insert(table, "stale")}))
			expect(t, "a moved bookmark", change.BookmarkMoved.Matches(w.Commit(ctx, datastore.Bookmark{Revision: revision})), true)
			check(w.Rollback(ctx))
		}
		db.app.Expect(`SELECT v FROM words`, "kept")
		expect(t, "the bookmark", fmt.Sprint(must(w.Bookmark(ctx))), fmt.Sprint(first))
		check(db.target.DropBookmark(ctx, subscription))
		expect(t, "the revision after a drop", must(w.Bookmark(ctx)).Revision, 0)
	},

	"a rejected change is named by its place": func(t *testing.T, db database) {
		table, w := db.writer(t, uuid.New())
		missing := change.Change{Table: table, Op: change.Delete, Old: insert(table, "missing").New}
		for _, bad := range []change.Change{insert(table, "a"), missing} {
			changes := []change.Change{insert(table, "a"), insert(table, "b"), bad, insert(table, "c")}
			rejected, ok := errors.AsType[*datastore.RowError](w.Apply(t.Context(), changes))
			expect(t, "the third change rejected", ok && rejected.Index == 2 && rejected.Err.Code == change.RowRejected, true)
			check(w.Rollback(t.Context()))
		}
		err := w.ApplyNet(t.Context(), []datastore.Net{{Table: table, Deletes: []change.Change{missing}}})
		expect(t, "a rejected set", change.RowRejected.Matches(err), true)
	},

	"a doubled row does not make up for a missing one in a set": func(t *testing.T, db database) {
		db.app.Exec(`CREATE TABLE loose (k varchar(5), v varchar(5))`, `INSERT INTO loose VALUES ('twice', 'a'), ('twice', 'a'), ('one', 'a'), ('other', 'a')`)
		w, table := db.connect(t, uuid.New()), *describe(t, db.target, "loose")
		table.Identity = []int{0}
		apply := func(op change.Op, keys ...string) error {
			net := datastore.Net{Table: &table}
			for _, key := range keys {
				if c := (change.Change{Table: &table, Op: op, Old: textRow(key, "a")}); op == change.Delete {
					net.Deletes = append(net.Deletes, c)
				} else {
					c.New = textRow(key, "b")
					net.Updates = append(net.Updates, c)
				}
			}
			defer func() { check(w.Rollback(t.Context())) }()
			return w.ApplyNet(t.Context(), []datastore.Net{net})
		}
		for _, op := range []change.Op{change.Update, change.Delete} {
			check(apply(op, "one", "other"))
			expect(t, "a rejected "+op.String(), change.RowRejected.Matches(apply(op, "twice", "none", "one", "other")), true)
		}
	},

	"a search finds identical values, in the open transaction, up to its limit": func(t *testing.T, db database) {
		table, w := db.references(t, "ab", "ab", "AB", "ab ", "áb", "it's", "other")
		check(w.Apply(t.Context(), []change.Change{{Table: table, Op: change.Delete, Old: textRow("0", "ab")}}))
		search := func(limit int, texts ...string) (ids []string) {
			s := datastore.Search{Table: table, By: []int{1}, Read: []int{0}, Limit: limit}
			for _, text := range texts {
				s.Keys = append(s.Keys, change.Row{{}, change.ValueOf([]byte(text))})
			}
			for _, row := range must(w.Search(t.Context(), s)) {
				expect(t, "a column that is not read", row[1].State, change.Absent)
				ids = append(ids, string(row[0].Data))
			}
			slices.Sort(ids)
			return ids
		}
		expect(t, "the rows", fmt.Sprint(search(10, "ab", "it's", "none")), "[1 5]")
		expect(t, "the rows within a limit", len(search(2, "ab", "AB", "áb")), 2)
	},

	"spellings have each value that a collation may take for a text, once": func(t *testing.T, db database) {
		table, w := db.references(t, "ab", "ab", "AB", "ab ", "áb", "other")
		for _, text := range []string{"Ab", "Áb"} {
			s := datastore.Spelling{Table: table, Column: 1, Collation: "utf8mb4_unicode_ci", Texts: []string{text}}
			spellings := slices.DeleteFunc(must(w.Spellings(t.Context(), s)), func(v string) bool { return v == "other" })
			slices.Sort(spellings)
			expect(t, "the spellings", fmt.Sprintf("%q", spellings), `["AB" "ab" "ab " "áb"]`)
		}
	},

	"a fence ends the other writers": func(t *testing.T, db database) {
		ctx, subscription := t.Context(), uuid.New()
		table, stale := db.writer(t, subscription)
		check(stale.Apply(ctx, []change.Change{insert(table, "stale")}))
		w := must(db.target.OpenWriter(ctx, subscription))
		defer w.Close()
		check(w.Fence(ctx))
		expect(t, "a lost connection", change.Unreachable.Matches(stale.Commit(ctx, datastore.Bookmark{Revision: 1})), true)
		db.app.Expect(`SELECT v FROM words`)
	},
}

func TestContract(t *testing.T) {
	for _, flavor := range rig.Flavors {
		kinds[string(flavor)] = onMySQL(flavor)
	}
	if rig.Size(false, true) {
		server := rig.StartPostgres(t, rig.Version18())
		server.NewDatabase(t).Expect("SELECT current_setting('server_version_num')::int / 10000", "18")
		kinds["postgres18"] = func(t *testing.T) database { return onPostgres(t, server) }
	}
	for kind, open := range kinds {
		for name, test := range contract {
			t.Run(kind+"/"+name, func(t *testing.T) {
				defer func() {
					if failure := recover(); failure != nil { // from check and must
						t.Fatalf("%v\n%s", failure, debug.Stack())
					}
				}()
				test(t, open(t))
			})
		}
	}
}
