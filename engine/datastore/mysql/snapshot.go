package mysql

import (
	"context"
	"errors"
	"iter"
	"strings"
	"time"

	protocol "github.com/go-mysql-org/go-mysql/mysql"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

const beginSnapshot = "START TRANSACTION READ ONLY, WITH CONSISTENT SNAPSHOT"

// snapshot is an open transaction on the source.
type snapshot struct {
	source *Datastore
	conn   *conn
	offset change.Offset
	// stop ends the reading of the last table.
	stop func()
}

// Snapshot implements datastore.Source.
func (d *Datastore) Snapshot(ctx context.Context, waiting datastore.Notify) (_ datastore.Snapshot, err error) {
	defer d.explain(&err, change.SourceNotReady)
	c, err := d.connect(ctx)
	if err != nil {
		return nil, err
	}
	s := &snapshot{source: d, conn: c, stop: func() {}}
	if err = s.begin(ctx, waiting); err != nil {
		c.close()
		return nil, err
	}
	return s, nil
}

// begin tries until the snapshot has all that the stream has read. A commit can be in the log before it is visible.
func (s *snapshot) begin(ctx context.Context, waiting datastore.Notify) error {
	var reached change.Offset
	s.source.progress.with(func() { reached = s.source.progress.reached })
	if err := s.conn.tell(ctx, "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ", "SET lock_wait_timeout = 1"); err != nil {
		return err
	}
	for behind := time.Duration(0); behind < answerTimeout; {
		at, err := either(s.conn.maria, s.beginOnMariaDB, s.beginOnMySQL)(ctx)
		pause := answerTimeout / 100
		switch s.offset = at.offset(); {
		case is(err, protocol.ER_LOCK_WAIT_TIMEOUT):
			waiting("waiting for a long statement on the source to end, to take a snapshot")
			pause = 5 * time.Second
		case err != nil:
			return err
		case s.offset >= reached:
			return s.conn.tell(ctx, "SET lock_wait_timeout = 5", "SAVEPOINT unlocked")
		default:
			behind += pause
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return change.Unreachable.Errorf("the source does not show all the commits that it has logged").Hintf("If it replicates semi-synchronously, look to its replicas.")
}

func (s *snapshot) beginOnMariaDB(ctx context.Context) (at place, _ error) {
	if err := s.conn.tell(ctx, beginSnapshot); err != nil {
		return at, err
	}
	status, err := s.conn.ask(ctx, `SHOW SESSION STATUS LIKE 'Binlog\_snapshot\_%'`)
	if err != nil {
		return at, err
	}
	for _, row := range status {
		if strings.HasSuffix(row[0], "file") {
			at.file = row[1]
		} else {
			at.position = uint64(number(row[1]))
		}
	}
	rows, err := s.conn.ask(ctx, "SELECT IFNULL(BINLOG_GTID_POS("+literal(at.file)+", "+decimal(at.position)+"), 'unknown')")
	if err != nil {
		return at, err
	} else if rows[0][0] == "unknown" {
		return at, change.Unreachable.Errorf("the source cannot place its snapshot in its log")
	}
	at.gtids, err = parseGTIDs(true, rows[0][0])
	return at, err
}

// beginOnMySQL has no snapshot that knows its own place. So it looks for a moment without commits, and failing that makes one.
func (s *snapshot) beginOnMySQL(ctx context.Context) (at place, err error) {
	const attempts = 20
	for range attempts {
		if at, err = s.conn.now(ctx); err != nil {
			return at, err
		} else if at.gtids == nil {
			break
		}
		if err := s.conn.tell(ctx, beginSnapshot); err != nil {
			return at, err
		}
		// A transaction owns its GTID from before it is visible until it counts as executed.
		owned, err := s.conn.ask(ctx, "SELECT @@GLOBAL.gtid_owned")
		if err != nil {
			return at, err
		}
		if after, err := s.conn.now(ctx); err != nil || owned[0][0] == "" && after.offset() == at.offset() {
			return at, err
		}
	}
	if err := s.conn.tell(ctx, "ROLLBACK", "FLUSH NO_WRITE_TO_BINLOG TABLES WITH READ LOCK", beginSnapshot); err != nil {
		return at, err
	}
	if at, err = s.conn.now(ctx); err != nil {
		return at, err
	}
	return at, s.conn.tell(ctx, "UNLOCK TABLES")
}

func (s *snapshot) Offset() change.Offset { return s.offset }

func (s *snapshot) Close() {
	_ = s.conn.socket.Close() // first, so that the rest of a table is not read
	s.stop()
}

// lock returns a table's definition, which then stays as it is until the next table is read.
func (s *snapshot) lock(ctx context.Context, id change.TableID) (*relation, error) {
	known, err := s.source.registry.read()
	if err != nil {
		return nil, err
	} else if known.live(id) == nil {
		return nil, datastore.ErrStaleSnapshot
	}
	name := known.Tables[id].Table.Name
	if err := s.conn.tell(ctx, "ROLLBACK TO unlocked", "SELECT 1 FROM "+quoteTable(name)+" LIMIT 0"); err != nil {
		return nil, err
	}
	if known.streamed(known.Tables[id]) { // another table may have taken its name
		if _, err := s.source.catchUp(ctx, true); err != nil {
			return nil, err
		}
	}
	relations, err := s.source.relations(ctx, []change.TableID{id})
	if r := relations[id]; err == nil && (r == nil || r.Name != name) {
		err = datastore.ErrStaleSnapshot
	}
	return relations[id], err
}

func (s *snapshot) explain(err *error) {
	if missing(*err) || is(*err, protocol.ER_TABLE_DEF_CHANGED) {
		*err = datastore.ErrStaleSnapshot
	}
	s.source.explain(err, change.SourceNotReady)
}

var errStopped = errors.New("the rows are no longer wanted")

func (s *snapshot) Read(ctx context.Context, id change.TableID, _ bool) (_ *change.Table, _ datastore.Rows, err error) {
	defer s.explain(&err)
	s.stop()
	r, err := s.lock(ctx, id&^historyBit)
	if err != nil {
		return nil, nil, err
	}
	table, from := &r.Table, quoteTable(r.Name)
	if id&historyBit != 0 && r.periodEnd == "" {
		return nil, nil, datastore.ErrStaleSnapshot
	} else if id&historyBit != 0 {
		table, from = historyOf(table, r.periodEnd), from+pastRows(r.periodEnd)
	}
	reader := newRowReader(table.Columns)
	next, stop := iter.Pull2(func(yield func(change.Row, error) bool) {
		err := s.conn.within(ctx, func() error {
			return s.conn.client.ExecuteSelectStreaming("SELECT "+reader.list+" FROM "+from, new(protocol.Result), func(fields []protocol.FieldValue) error {
				return either(yield(reader.row(fields), nil), nil, errStopped)
			}, nil)
		})
		if err != nil && !errors.Is(err, errStopped) && !reader.abandoned {
			s.explain(&err)
			yield(nil, err)
		}
	})
	s.stop = func() { reader.abandoned = true; stop() }
	return table, func() (change.Row, error) {
		row, err, _ := next()
		return row, err
	}, nil
}

// rowReader turns what a query returns into rows, reusing its memory.
type rowReader struct {
	// list selects each column. A generated one is left absent, as it is in the stream.
	list      string
	bits      []int
	values    change.Row
	abandoned bool
}

func newRowReader(columns []change.Column) *rowReader {
	r := &rowReader{values: make(change.Row, len(columns))}
	var list []string
	for _, c := range columns {
		carried := c.Generated == ""
		list, r.bits = append(list, either(carried, selected(c), "NULL")), append(r.bits, either(carried, floatBits(c.Type), 0))
	}
	r.list = strings.Join(list, ", ")
	return r
}

func (r *rowReader) row(fields []protocol.FieldValue) change.Row {
	for i, bits := range r.bits {
		switch v := &r.values[i]; {
		case bits == 0:
		case fields[i].Type == protocol.FieldValueTypeNull:
			v.Data, v.State = nil, change.Null
		case v.Data == nil:
			v.Data, v.State = appendField([]byte{}, &fields[i], bits), change.Present
		default:
			v.Data = appendField(v.Data[:0], &fields[i], bits)
		}
	}
	return r.values
}
