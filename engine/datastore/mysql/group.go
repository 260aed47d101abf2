package mysql

import (
	"context"
	"strings"
	"time"

	protocol "github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"
	"github.com/google/uuid"

	"millrace/engine/change"
	"millrace/engine/value"
)

// group is the events under one GTID: a transaction, half of an XA transaction, or one piece of DDL.
type group struct {
	id   uint64
	time time.Time
	// count adds its GTID to a set.
	count func(protocol.GTIDSet)
	// open is set if it runs until a verdict, and does not end with its first statement.
	open bool
	xid  string
	// wanted tells, by the number in their events, which tables are spooled. passed names the others.
	wanted     map[uint64]bool
	passed     map[change.TableName]bool
	savepoints map[string]int64
}

// saveInterval spaces out the positions that are stored for transactions on other tables.
const saveInterval = 200 * time.Millisecond

// abandon drops a group that the server never finished, as when it crashed.
func (s *stream) abandon() {
	s.group = nil
	s.spool.cut(0)
}

func (s *stream) gather(ctx context.Context, e event, at time.Time) error {
	switch e.kind() {
	case replication.HEARTBEAT_EVENT, replication.HEARTBEAT_LOG_EVENT_V2:
		return s.idle()
	case replication.GTID_EVENT, replication.ANONYMOUS_GTID_EVENT, replication.GTID_TAGGED_LOG_EVENT, replication.MARIADB_GTID_EVENT:
		return s.begin(e, at)
	case replication.INCIDENT_EVENT:
		return gap("the source says that it failed to log some changes")
	case replication.STOP_EVENT, replication.PREVIOUS_GTIDS_EVENT, replication.MARIADB_GTID_LIST_EVENT, replication.MARIADB_BINLOG_CHECKPOINT_EVENT,
		replication.MARIADB_START_ENCRYPTION_EVENT, replication.MARIADB_ANNOTATE_ROWS_EVENT, replication.ROWS_QUERY_EVENT, replication.VIEW_CHANGE_EVENT,
		// These only prepare for a statement, which is what counts.
		replication.INTVAR_EVENT, replication.RAND_EVENT, replication.USER_VAR_EVENT,
		replication.BEGIN_LOAD_QUERY_EVENT, replication.APPEND_BLOCK_EVENT, replication.DELETE_FILE_EVENT:
		return nil
	}
	switch g, kind := s.group, e.kind(); {
	case g == nil:
	case kind == replication.TRANSACTION_PAYLOAD_EVENT:
		return unpack(e, func(inner event) error { return s.gather(ctx, inner, at) })
	case kind == replication.TABLE_MAP_EVENT:
		name := mappedName(e)
		wanted := s.watch.named(name) != nil
		if g.wanted[tableNumber(e)] = wanted; wanted {
			return s.spool.add(e)
		}
		g.passed[name] = true
		return nil
	case isRows(kind) && g.wanted[tableNumber(e)]:
		return s.spool.add(e)
	case isRows(kind):
		return nil
	case kind == replication.XID_EVENT, kind == replication.XA_PREPARE_LOG_EVENT && e.body()[0] != 0: // in one phase
		return s.end(ctx, nil)
	case kind == replication.XA_PREPARE_LOG_EVENT:
		return s.prepare(ctx)
	case kind == replication.QUERY_EVENT, kind == replication.MARIADB_QUERY_COMPRESSED_EVENT, kind == replication.EXECUTE_LOAD_QUERY_EVENT:
		return s.gatherStatement(ctx, e)
	}
	if e.has(replication.LOG_EVENT_IGNORABLE_F) {
		return nil
	}
	return gap("the source logged an event of type %d, which Millrace does not know how to follow", e.kind())
}

func (s *stream) begin(e event, at time.Time) error {
	s.abandon()
	s.group = &group{time: at, wanted: map[uint64]bool{}, passed: map[change.TableName]bool{}, savepoints: map[string]int64{}}
	decoded, err := decode[replication.Event](s.decoder, e)
	if tagged, ok := decoded.(*replication.GtidTaggedLogEvent); ok {
		decoded = &tagged.GTIDEvent
	}
	switch g := s.group; id := decoded.(type) {
	case *replication.MariadbGTIDEvent:
		g.id, g.open = id.GTID.SequenceNumber, !id.IsStandalone()
		g.count = func(set protocol.GTIDSet) { set.(*protocol.MariadbGTIDSet).Sets[id.GTID.DomainID] = &id.GTID }
	case *replication.GTIDEvent:
		if g.id = uint64(id.GNO); id.ImmediateCommitTimestamp != 0 {
			g.time = id.ImmediateCommitTime()
		}
		if (id.GNO == 0) != (s.at.gtids == nil) {
			return gap("the source's gtid_mode has changed")
		}
		g.count = func(set protocol.GTIDSet) {
			set.(*protocol.MysqlGTIDSet).AddGTIDWithTag(uuid.UUID(id.SID), id.Tag, id.GNO)
		}
	}
	return err
}

// gatherStatement knows the statements that control transactions by the one form in which the server writes each.
func (s *stream) gatherStatement(ctx context.Context, e event) error {
	q, err := decodeStatement(s.decoder, e)
	if err != nil {
		return err
	}
	g := s.group
	var rest string
	begins := func(prefix string) (found bool) {
		rest, found = strings.CutPrefix(q.text, prefix)
		return found
	}
	switch {
	case q.text == "BEGIN", begins("XA START "):
		g.open = true
	case begins("XA END "):
		g.xid = rest
	case begins("SAVEPOINT "):
		g.savepoints[savepointKey(rest)] = s.spool.size()
	case begins("ROLLBACK TO "): // one that was set before anything was logged is not in the log
		s.spool.cut(min(s.spool.size(), g.savepoints[savepointKey(rest)]))
	case q.tentative, q.text == "ROLLBACK", begins("XA ROLLBACK "):
		s.spool.cut(0)
		delete(s.resume.Prepared, rest)
		return s.end(ctx, nil)
	case q.text == "COMMIT", strings.HasSuffix(q.text, " ONE PHASE") && begins("XA COMMIT "):
		return s.end(ctx, nil)
	case begins("XA COMMIT "):
		return s.commitPrepared(ctx, rest)
	default:
		if err := s.spool.add(e); err != nil || g.open {
			return err
		}
		return s.end(ctx, nil)
	}
	return nil
}

var nameWeights = value.KeyForm(change.Column{Type: newType("text", "utf8mb3_general_ci"), Encoding: change.MySQLText})

// savepointKey is the same for all the names that the server takes for one, which it does without regard to case or accents.
func savepointKey(name string) string {
	if mark := name[:min(1, len(name))]; len(name) > 1 && (mark == "`" || mark == `"`) {
		name = strings.ReplaceAll(name[1:len(name)-1], mark+mark, mark)
	}
	return string(nameWeights([]byte(name)))
}

// end commits the group. missed, if given, tells the tables whose rows in it are not in the spool.
func (s *stream) end(ctx context.Context, missed func(*watched) bool) error {
	g, w := s.group, s.watch
	defer s.abandon()
	if s.at.position = s.read; s.at.gtids != nil {
		g.count(s.at.gtids)
	}
	if s.at.offset() <= s.offset {
		return gap("the source's GTIDs are out of order at %s, which gtid_strict_mode would prevent", s.at)
	}
	if s.offset = s.at.offset(); s.spool.size() == 0 && missed == nil && time.Since(s.saved) < saveInterval {
		return nil
	}
	s.sink.Begin(change.Txn{Offset: s.offset - 1, ID: g.id, Time: g.time.UTC()})
	w.at = s.offset
	if missed != nil {
		for _, t := range w.all() {
			if missed(t) {
				w.lapse(t, change.Lapse{Cause: "may have been changed by an XA transaction whose rows were not kept", Routine: true})
			}
		}
	}
	if err := s.spool.each(func(e event) error { return w.take(ctx, s.decoder, e) }); err != nil {
		return err
	}
	if err := w.tell(); err != nil {
		return err
	}
	// MariaDB's times are cut to the second.
	return s.commit(max(0, time.Since(g.time)+s.server.ahead-either(s.server.maria, time.Second, 0)))
}
