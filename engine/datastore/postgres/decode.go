package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pglogrepl"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

const largeRow = 32 << 10

// decode passes one pgoutput message on to the sink.
func (s *stream) decode(ctx context.Context, x pglogrepl.XLogData) error {
	if len(x.WALData) == 0 {
		return unreadable(errCutShort)
	}
	t := tuples{rest: x.WALData[1:]}
	switch kind := pglogrepl.MessageType(x.WALData[0]); kind {
	case pglogrepl.MessageTypeInsert:
		return s.row(ctx, change.Insert, &t)
	case pglogrepl.MessageTypeUpdate:
		return s.row(ctx, change.Update, &t)
	case pglogrepl.MessageTypeDelete:
		return s.row(ctx, change.Delete, &t)
	case pglogrepl.MessageTypeBegin:
		var m pglogrepl.BeginMessage
		if err := m.Decode(t.rest); err != nil {
			return unreadable(err)
		}
		return s.begin(change.Txn{Offset: change.Offset(m.FinalLSN), ID: uint64(m.Xid), Time: m.CommitTime})
	case pglogrepl.MessageTypeCommit:
		var m pglogrepl.CommitMessage
		if err := m.Decode(t.rest); err != nil {
			return unreadable(err)
		}
		return s.commit(change.Offset(m.TransactionEndLSN), x.ServerTime.Sub(m.CommitTime))
	case pglogrepl.MessageTypeType, pglogrepl.MessageTypeOrigin:
		return nil // types come from the catalog, and every origin is followed alike
	case pglogrepl.MessageTypeRelation:
		m := t.relation()
		if t.bad {
			return unreadable(errCutShort)
		}
		s.bindings[m.RelationID] = &binding{message: m}
		return nil
	case pglogrepl.MessageTypeTruncate:
		return s.truncate(ctx, &t)
	case pglogrepl.MessageTypeMessage:
		return s.marker(ctx, &t)
	}
	return unreadable(fmt.Errorf("it is of kind %q", x.WALData[0]))
}

// marker takes a message that was written to the log, which may be anybody's.
func (s *stream) marker(ctx context.Context, t *tuples) error {
	const lsnSize = 8
	transactional := t.byte() == 1
	t.take(lsnSize)
	prefix, content := t.text(), t.take(int(t.uint32()))
	if t.bad {
		return unreadable(errCutShort)
	}
	if prefix != s.source.name || !transactional || !s.verified.Load() {
		return nil
	}
	token, ours := strings.CutPrefix(string(content), s.source.run)
	if !ours {
		return nil
	}
	complete, err := s.watch.reviewAll(ctx, s.txn)
	if complete {
		s.sink.Marker(token)
	} else if err == nil {
		err = s.source.Mark(ctx, token)
	}
	return err
}

func (s *stream) begin(txn change.Txn) error {
	if s.binary != s.source.streamsBinary() {
		return datastore.ErrReopen
	}
	s.txn, s.inTxn = txn, true
	fresh, err := s.reach(txn.Offset)
	if fresh {
		s.sink.Begin(txn)
	}
	return err
}

func (s *stream) commit(end change.Offset, age time.Duration) error {
	if s.inTxn = false; !s.verified.Load() {
		s.overlap.seen = commitOf(s.txn)
		return nil
	}
	s.history.Last = commitOf(s.txn)
	return s.sink.Commit(s.history.at(end), age)
}

// bound returns how to read a relation's rows, or nil if they are not wanted.
func (s *stream) bound(ctx context.Context, relation uint32) (*binding, error) {
	b := s.bindings[relation]
	switch {
	case b == nil:
		return nil, unreadable(fmt.Errorf("relation %d was never described", relation))
	case !s.verified.Load():
		return nil, nil
	case !b.resolved:
		if err := s.watch.bind(ctx, b, s.txn); err != nil {
			return nil, err
		}
	}
	if b.owner == nil {
		return nil, nil
	}
	if b.owner.shape != b.shape {
		// A review took the definition from a catalog that is ahead of the stream.
		b.owner.shape = b.shape
		return b, s.watch.define(b.owner, nil)
	}
	return b, nil
}

func (s *stream) row(ctx context.Context, op change.Op, t *tuples) error {
	size := len(t.rest)
	b, err := s.bound(ctx, t.uint32())
	if b == nil {
		return err
	}
	if op.HasOld() && !b.identifiable {
		return s.watch.missed(b.owner, s.txn, "had rows changed under a replica identity that does not tell which")
	}
	c := change.Change{Table: b.shape.table, Op: op}
	kind := t.byte()
	if op.HasOld() {
		c.Old = b.old
		clear(c.Old)
	}
	hasOld := kind == 'K' || kind == 'O'
	if hasOld {
		t.read(b, c.Old, kind == 'K', s.binary)
		if op.HasNew() {
			kind = t.byte()
		}
	}
	if op.HasNew() {
		c.New = b.new
		clear(c.New)
		t.read(b, c.New, false, s.binary)
	}
	if t.bad || len(t.rest) > 0 || op.HasNew() && kind != 'N' || op == change.Delete && !hasOld {
		return unreadable(errors.New("a row of " + c.Table.Name.String() + " does not fit its description"))
	}
	if op == change.Update {
		b.complete(c.Old, c.New, hasOld)
	}
	err = s.sink.Change(c)
	if size > largeRow { // or each table would keep its last such message
		clear(b.old)
		clear(b.new)
	}
	return err
}

// complete fills each image from the other: an update sends no old key that it left
// alone, and no new value that is out of line and unchanged.
func (b *binding) complete(before, after change.Row, hasOld bool) {
	for i, at := range b.columns {
		if at >= 0 && !hasOld && b.isKey(i) {
			before[at] = after[at]
		}
	}
	after.Fill(before)
}

func (s *stream) truncate(ctx context.Context, message *tuples) error {
	relations := message.truncated()
	if message.bad {
		return unreadable(errCutShort)
	}
	var tables []*watched
	parts := map[*watched]int{}
	for _, relation := range relations {
		b, err := s.bound(ctx, relation)
		if err != nil {
			return err
		}
		if b == nil {
			continue
		}
		if _, listed := parts[b.owner]; !listed {
			tables, parts[b.owner] = append(tables, b.owner), 0
		}
		if _, current := b.owner.Parts[change.TableID(relation)]; current {
			parts[b.owner]++
		}
	}
	for _, t := range tables {
		var err error
		if parts[t] == len(t.Parts) {
			err = s.sink.Change(change.Change{Table: t.shape.table, Op: change.Truncate})
		} else {
			err = s.watch.missed(t, s.txn, "had a partition truncated")
		}
		if err != nil {
			return err
		}
	}
	return nil
}
