package datastore_test

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/google/uuid"

	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/datastore/embedded/embeddedtest"
	"millrace/engine/datastore/mysql"
	"millrace/engine/datastore/postgres"
	"millrace/tests/rig"
)

// database is an empty database of one kind, as the application and as Millrace see it.
type database struct {
	app interface {
		Exec(statements ...string)
		Expect(query string, want ...string)
	}
	source, target datastore.Database
}

// kinds has an entry for each kind of Database. The SQL in the contract is common to all. tests/kafka tests the Feed.
var kinds = map[string]func(t *testing.T) database{
	"postgres": func(t *testing.T) database { return onPostgres(t, rig.SharedPostgres(t)) },
	"embedded": func(t *testing.T) database {
		instance := embeddedtest.New(t, vfs.NewMem())
		d := instance.Open("app", uuid.New())
		return database{instance.Connect("app"), d, d}
	},
}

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

func onPostgres(t *testing.T, server *rig.Postgres) database {
	db := server.NewDatabase(t)
	open := func(url string) datastore.Database {
		d := must(postgres.Open(uuid.New(), url))
		t.Cleanup(d.Close)
		return d
	}
	return database{db, open(db.SourceURL()), open(db.TargetURL())}
}

func onMySQL(flavor rig.Flavor) func(*testing.T) database {
	return func(t *testing.T) database {
		db := rig.SharedMySQL(t, flavor).NewDatabase(t)
		store := must(pebble.Open("", &pebble.Options{FS: vfs.NewMem(), Logger: quietLogger{pebble.DefaultLogger}}))
		t.Cleanup(func() { check(store.Close()) })
		open := func(url string) datastore.Database {
			d := must(mysql.Open(store, uuid.New(), url))
			t.Cleanup(d.Close)
			return d
		}
		return database{db, open(db.SourceURL()), open(db.TargetURL())}
	}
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

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func quiet(string) {}

type quietLogger struct{ pebble.Logger }

func (quietLogger) Infof(string, ...any) {}

func describe(t *testing.T, db datastore.Datastore, name string) *change.Table {
	tables := must(db.Tables(t.Context())).Tables
	id := tables[slices.IndexFunc(tables, func(l datastore.Listed) bool { return l.Name.Name == name })].ID
	return must(db.Describe(t.Context(), []change.TableID{id}))[id]
}

func (db database) follow(t *testing.T) (*change.Table, change.Position) {
	db.app.Exec(`CREATE TABLE t (id int PRIMARY KEY, v varchar(20))`)
	table := describe(t, db.source, "t")
	check(db.source.Publish(t.Context(), []change.TableID{table.ID}, quiet))
	return table, must(db.source.Pin(t.Context(), quiet))
}

// writer makes a table whose one column is text, which every encoding writes alike.
func (db database) writer(t *testing.T, subscription uuid.UUID) (*change.Table, datastore.Writer) {
	db.app.Exec(`CREATE TABLE words (v varchar(20) PRIMARY KEY)`)
	w := must(db.target.OpenWriter(t.Context(), subscription))
	t.Cleanup(w.Close)
	return describe(t, db.target, "words"), w
}

// references makes a table of texts, each with its place among them as its key, and a NULL.
func (db database) references(t *testing.T, texts ...string) (*change.Table, datastore.Writer) {
	db.app.Exec(`CREATE TABLE refs (id varchar(5) PRIMARY KEY, v varchar(20))`, `INSERT INTO refs VALUES ('null', NULL)`)
	for i, text := range texts {
		db.app.Exec(fmt.Sprintf(`INSERT INTO refs VALUES ('%d', %s)`, i, rig.Literal(text)))
	}
	w := must(db.target.OpenWriter(t.Context(), uuid.New()))
	t.Cleanup(w.Close)
	return describe(t, db.target, "refs"), w
}

func textRow(texts ...string) (row change.Row) {
	for _, text := range texts {
		row = append(row, change.ValueOf([]byte(text)))
	}
	return row
}

func insert(table *change.Table, v string) change.Change {
	return change.Change{Table: table, Op: change.Insert, New: change.Row{change.ValueOf([]byte(v))}}
}

// stream returns the transactions with rows that have been committed after from.
func (db database) stream(t *testing.T, from change.Position) []transaction {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	s := &sink{last: uuid.NewString(), stop: stop}
	check(db.source.Mark(ctx, s.last))
	if err := db.source.Stream(ctx, from, s); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	return s.txns
}

type transaction struct {
	offset change.Offset
	end    change.Position
	ops    []change.Op
}

// sink confirms nothing, so every stretch can be read again.
type sink struct {
	last string
	stop func()
	open transaction
	txns []transaction
}

func (s *sink) Tracked() []datastore.Tracked   { return nil }
func (s *sink) Begin(txn change.Txn)           { s.open = transaction{offset: txn.Offset} }
func (s *sink) Define(datastore.Tracked) error { return nil }
func (s *sink) Idle(change.Position) error     { return nil }
func (s *sink) Durable() change.Offset         { return 0 }

func (s *sink) Change(c change.Change) error {
	s.open.ops = append(s.open.ops, c.Op)
	return nil
}

func (s *sink) Marker(token string) {
	if token == s.last {
		s.stop()
	}
}

func (s *sink) Commit(end change.Position, _ time.Duration) error {
	if s.open.end = end; len(s.open.ops) > 0 {
		s.txns = append(s.txns, s.open)
	}
	return nil
}
