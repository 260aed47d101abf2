package embedded_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/google/uuid"

	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/datastore/embedded"
	"millrace/engine/datastore/embedded/embeddedtest"
)

var shopID = uuid.MustParse("5b0e2c1a-0000-4000-8000-000000000001")

// shop is one database, with a connection to it.
type shop struct {
	*embeddedtest.Conn
	t        *testing.T
	instance *embeddedtest.Instance
	db       *embedded.Database
	guarded  map[change.TableID]embedded.Protection
}

func newShop(t *testing.T, statements ...string) *shop {
	s := openShop(t, vfs.NewMem(), "shop")
	s.Exec(statements...)
	return s
}

func openShop(t *testing.T, fs vfs.FS, name string) *shop {
	s := &shop{t: t, instance: embeddedtest.New(t, fs), guarded: map[change.TableID]embedded.Protection{}}
	s.instance.Guard = func(id change.TableID) embedded.Protection { return s.guarded[id] }
	s.db, s.Conn = s.instance.Open(name, shopID), s.instance.Connect(name)
	return s
}

func (s *shop) connect() *embeddedtest.Conn { return s.instance.Connect("shop") }

func (s *shop) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *shop) createSchema(name string) error {
	return s.Do(func(ctx context.Context) error { return s.db.CreateSchema(ctx, name) })
}

func (s *shop) table(name string) *change.Table {
	s.t.Helper()
	listing, err := s.db.Tables(s.t.Context())
	s.check(err)
	i := slices.IndexFunc(listing.Tables, func(l datastore.Listed) bool { return l.Name.Name == name })
	if i < 0 {
		s.t.Fatalf("there is no table %s", name)
	}
	tables, err := s.db.Describe(s.t.Context(), []change.TableID{listing.Tables[i].ID})
	s.check(err)
	return tables[listing.Tables[i].ID]
}

// fails expects a statement's error to hold some text, or to have some number.
func (s *shop) fails(statement, want string) {
	s.t.Helper()
	_, err := s.Run(s.t.Context(), statement)
	wantError(s.t, err, want)
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(fmt.Sprint(change.Explain(err).Code.Number, " ", err), want) {
		t.Fatalf("got the error %v, want %q", err, want)
	}
}

func (s *shop) publish(names ...string) {
	s.t.Helper()
	for _, name := range names {
		s.check(s.db.Publish(s.t.Context(), []change.TableID{s.table(name).ID}, nil))
	}
}

// follow publishes tables and returns a sink at the present.
func (s *shop) follow(names ...string) *sink {
	s.publish(names...)
	at, err := s.db.Pin(s.t.Context(), nil)
	s.check(err)
	return &sink{at: at, tracked: map[change.TableID]datastore.Tracked{}}
}

// expectLog reads the log to its end. Each transaction is one line.
func (s *shop) expectLog(from *sink, want ...string) {
	s.t.Helper()
	if got := s.read(from); !slices.Equal(got, want) {
		s.t.Fatalf("the log:\n got %q\nwant %q", got, want)
	}
}

var errCaughtUp = errors.New("caught up")

func (s *shop) read(from *sink) []string {
	s.t.Helper()
	from.lines, from.idle = nil, func() error { return errCaughtUp }
	if err := s.db.Stream(s.t.Context(), from.at, from); !errors.Is(err, errCaughtUp) {
		s.t.Fatal(err)
	}
	return from.lines
}

type sink struct {
	at      change.Position
	durable change.Offset
	tracked map[change.TableID]datastore.Tracked
	idle    func() error
	open    []string
	lines   []string
}

func (s *sink) Begin(change.Txn)           { s.open = nil }
func (s *sink) Marker(token string)        { s.open = append(s.open, "marker "+token) }
func (s *sink) Idle(change.Position) error { return s.idle() }
func (s *sink) Durable() change.Offset     { return s.durable }

func (s *sink) Tracked() (all []datastore.Tracked) {
	for _, t := range s.tracked {
		all = append(all, t)
	}
	return all
}

func (s *sink) Define(t datastore.Tracked) error {
	s.tracked[t.Table.ID] = t
	line := "define " + t.Table.Name.Name
	if t.Table.Statement != "" {
		line += " by " + t.Table.Statement
	}
	if l := t.Table.Lapse; l != nil {
		line += fmt.Sprintf(" [%s, routine %t, dropped %t, seen +%d]", l.Cause, l.Routine, l.Dropped, l.Seen-s.at.Offset)
	}
	s.open = append(s.open, line)
	return nil
}

func (s *sink) Change(c change.Change) error {
	if known := s.tracked[c.Table.ID].Table; known == nil || len(c.Table.Differences(known)) > 0 {
		return fmt.Errorf("a change to %s came before its definition", c.Table.Name)
	}
	s.open = append(s.open, strings.Join(slices.DeleteFunc(
		[]string{c.Op.String(), c.Table.Name.Name, showRow(c.Old), showRow(c.New)}, func(s string) bool { return s == "" }), " "))
	return nil
}

func (s *sink) Commit(end change.Position, _ time.Duration) error {
	s.at, s.lines = end, append(s.lines, strings.Join(s.open, "; "))
	return nil
}

func showRow(row change.Row) string {
	cells := make([]string, len(row))
	for i, v := range row {
		if cells[i] = string(v.Data); v.State != change.Present {
			cells[i] = "NULL"
		}
	}
	return strings.Join(cells, "|")
}

// textRow reverses showRow. A ? is absent.
func textRow(text string) (row change.Row) {
	for cell := range strings.SplitSeq(text, "|") {
		switch cell {
		case "NULL":
			row = append(row, change.Value{State: change.Null})
		case "?":
			row = append(row, change.Value{})
		default:
			row = append(row, change.Value{State: change.Present, Data: []byte(cell)})
		}
	}
	return row
}

// keyCount returns how many keys the store has.
func (s *shop) keyCount() (count int) {
	it, err := s.instance.Store.NewIter(nil)
	s.check(err)
	defer it.Close()
	for it.First(); it.Valid(); it.Next() {
		count++
	}
	return count
}

// numbers returns a query for the numbers from 1 to n, as column i.
func numbers(n int) string {
	const digits = "(SELECT 0 d UNION ALL SELECT 1 UNION ALL SELECT 2 UNION ALL SELECT 3 UNION ALL SELECT 4 UNION ALL SELECT 5 UNION ALL SELECT 6 UNION ALL SELECT 7 UNION ALL SELECT 8 UNION ALL SELECT 9)"
	return fmt.Sprintf("(SELECT i FROM (SELECT 1 + a.d + 10*b.d + 100*c.d + 1000*e.d AS i FROM %[1]s a, %[1]s b, %[1]s c, %[1]s e) x WHERE i <= %[2]d) n", digits, n)
}
