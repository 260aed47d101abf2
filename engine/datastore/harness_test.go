package datastore_test

import (
	"context"
	"errors"
	"fmt"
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
	return describe(t, db.target, "words"), db.connect(t, subscription)
}

func (db database) connect(t *testing.T, subscription uuid.UUID) datastore.Writer {
	w := must(db.target.OpenWriter(t.Context(), subscription))
	t.Cleanup(w.Close)
	return w
}

// references makes a table of texts, each with its place among them as its key, and a NULL.
func (db database) references(t *testing.T, texts ...string) (*change.Table, datastore.Writer) {
	db.app.Exec(`CREATE TABLE refs (id varchar(5) PRIMARY KEY, v varchar(20))`, `INSERT INTO refs VALUES ('null', NULL)`)
	for i, text := range texts {
		db.app.Exec(fmt.Sprintf(`INSERT INTO refs VALUES ('%d', %s)`, i, rig.Literal(text)))
	}
	return describe(t, db.target, "refs"), db.connect(t, uuid.New())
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
