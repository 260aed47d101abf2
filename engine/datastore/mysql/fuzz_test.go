package mysql

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"net"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/go-mysql-org/go-mysql/replication"
	"github.com/google/uuid"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

// listener notes the changes that it is sent, and checks that their rows fit their tables.
type listener struct {
	datastore.Sink
	t   *testing.T
	ops []change.Op
}

func (*listener) Tracked() []datastore.Tracked                { return nil }
func (*listener) Begin(change.Txn)                            {}
func (*listener) Define(datastore.Tracked) error              { return nil }
func (*listener) Commit(change.Position, time.Duration) error { return nil }
func (*listener) Idle(change.Position) error                  { return nil }

func (l *listener) Change(c change.Change) error {
	if width := len(c.Table.Columns); c.Op.HasOld() && len(c.Old) != width || c.Op.HasNew() && len(c.New) != width {
		l.t.Errorf("a table of %d columns had the change %v", width, c)
	}
	l.ops = append(l.ops, c.Op)
	return nil
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// offline returns a source with no server, and a context that has ended, so that each question to the server fails at once.
func offline(t testing.TB) (*Datastore, context.Context) {
	store := must(pebble.Open("", &pebble.Options{FS: vfs.NewMem()}))
	t.Cleanup(func() { store.Close() })
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return &Datastore{registry: newRegistry(store, uuid.UUID{})}, ctx
}

// watching returns a stream that follows shop.t.
func watching(d *Datastore, maria bool, sink datastore.Sink) (*stream, *watched) {
	s := &stream{source: d, sink: sink, server: server{maria: maria}, at: place{gtids: must(parseGTIDs(maria, ""))}}
	s.server.collations = map[uint64]string{45: "utf8mb4_general_ci", 46: "utf8mb4_bin", 63: "binary", 255: "utf8mb4_0900_ai_ci"}
	s.watch = must(newWatch(d, sink, s.server, &s.resume.Vouched))
	t := &watched{LastColumn: 2, table: &change.Table{ID: 1, Name: change.TableName{Schema: "shop", Name: "t"}, Columns: []change.Column{
		{ID: 1, Name: "id", Type: newType("int", "")}, {ID: 2, Name: "v", Type: newType("varchar(9)", "utf8mb4_bin")},
	}}}
	s.watch.tables = map[change.TableName]*watched{t.table.Name: t}
	return s, t
}

// recorded returns the events that a server logged for testdata/recorded.sql.
func recorded(maria bool) (events []event) {
	log := bytes.TrimPrefix(must(os.ReadFile("testdata/"+flavor(maria)+".binlog")), replication.BinLogFileHeader)
	must(0, eachEvent(bytes.NewReader(log), largeEvent, func(e event) error { events = append(events, e); return nil }))
	return events
}

// replay reads a log. With no catalog to ask, the table has the definition that its first map gives.
func replay(ctx context.Context, d *Datastore, maria bool, events []event, sink *listener) error {
	s, table := watching(d, maria, sink)
	library := replication.NewBinlogParser()
	library.SetRawMode(true)
	described := false
	for _, e := range events {
		raw, err := library.Parse(slices.Clone(e))
		if err == nil {
			err = s.take(ctx, raw)
		}
		if err != nil {
			return err
		}
		if e.kind() == replication.TABLE_MAP_EVENT && !described {
			described = true
			_ = guarded(e.kind(), func() error {
				l := must(s.watch.readMap(ctx, table, must(s.decoder.tableMap(e))))
				table.table.Columns = l.Columns
				return nil
			})
		}
	}
	return nil
}

func TestRecordedLogsAreRead(t *testing.T) {
	d, ctx := offline(t)
	for _, maria := range []bool{true, false} {
		sink := &listener{t: t}
		err := replay(ctx, d, maria, recorded(maria), sink)
		if want := []change.Op{change.Insert, change.Update, change.Insert, change.Delete, change.Truncate}; err != nil || !slices.Equal(sink.ops, want) {
			t.Errorf("%s gave %v and %v, want %v", flavor(maria), sink.ops, err, want)
		}
	}
}

// One event of a real log is replaced. The stream may fail, but the process lives, and the rows fit their table.
func FuzzEvents(f *testing.F) {
	d, ctx := offline(f)
	logs := map[bool][]event{true: recorded(true), false: recorded(false)}
	for maria, events := range logs {
		for at, e := range events[1:] {
			for _, size := range []int{0, 1, 7, 9, len(e.body()) / 2, len(e.body()) - 1, len(e.body())} {
				f.Add(maria, uint8(at), byte(e.kind()), e.body()[:min(size, len(e.body()))])
			}
			if isRows(e.kind()) { // with no columns, and bytes to spare
				f.Add(maria, uint8(at), byte(replication.WRITE_ROWS_EVENTv1), slices.Concat(e.body()[:tableNumberSize], make([]byte, 9)))
			}
		}
	}
	f.Fuzz(func(t *testing.T, maria bool, at uint8, kind byte, body []byte) {
		if k := replication.EventType(kind); k == replication.ROTATE_EVENT || k == replication.FORMAT_DESCRIPTION_EVENT {
			kind = byte(replication.QUERY_EVENT) // those two are the library's to read
		}
		events := slices.Clone(logs[maria])
		e := &events[1+int(at)%(len(events)-1)]
		*e = slices.Concat((*e)[:headerSize], body)
		(*e)[4] = kind
		binary.LittleEndian.PutUint32((*e)[sizeAt:], uint32(len(*e)))
		_ = replay(ctx, d, maria, events, &listener{t: t})
	})
}

// Any user of the source chooses this text, so none may fail the stream, but for want of the server.
func FuzzStatement(f *testing.F) {
	for _, seed := range []string{
		"ALTER TABLE shop.t ADD c decimal(5, 2) NOT NULL DEFAULT -1.5 AFTER id, CHANGE v w enum('a') DEFAULT 'a', DROP id, RENAME TO u",
		"ALTER IGNORE TABLE `t` ADD (a bit(3) DEFAULT b'1', b datetime DEFAULT now()), MODIFY v text, RENAME COLUMN id TO n, CONVERT TO CHARACTER SET latin1, ENGINE = MyISAM",
		"ALTER TABLE t ADD CONSTRAINT k FOREIGN KEY (id) REFERENCES u (id) ON DELETE CASCADE, DROP FOREIGN KEY j", "ALTER TABLE u EXCHANGE PARTITION p WITH TABLE t",
		"RENAME TABLE t TO u, u TO t", "DROP TABLE IF EXISTS `t`, shop.u /* generated by server */", "DROP DATABASE IF EXISTS shop", "DROP DATABASE `IF EXISTS`", "CREATE UNIQUE INDEX i ON t (v)",
		"SET STATEMENT max_statement_time = 1 FOR TRUNCATE .t", "CREATE OR REPLACE TABLE shop.t AS SELECT f(1)", "/*!40000 UPDATE \"t\" SET v = 'a\\'' # x */",
	} {
		words := strings.Fields(seed)
		for i := range words {
			f.Add(strings.Join(words[:i+1], " "))
		}
	}
	d, ctx := offline(f)
	f.Fuzz(func(t *testing.T, text string) {
		s, _ := watching(d, true, &listener{t: t})
		err := s.watch.follow(ctx, statement{text: text, schema: "shop"})
		if _, dialled := errors.AsType[*net.OpError](err); err != nil && !dialled {
			t.Errorf("%q gave %v", text, err)
		}
	})
}
