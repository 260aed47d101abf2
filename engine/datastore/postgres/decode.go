package postgres

import (
	"context"
	"encoding/binary"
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
	switch kind := pglogrepl.MessageType(x.WALData[0]); kind {
	case pglogrepl.MessageTypeInsert:
		return s.row(ctx, change.Insert, x.WALData[1:])
	case pglogrepl.MessageTypeUpdate:
		return s.row(ctx, change.Update, x.WALData[1:])
	case pglogrepl.MessageTypeDelete:
		return s.row(ctx, change.Delete, x.WALData[1:])
	case pglogrepl.MessageTypeBegin:
		var m pglogrepl.BeginMessage
		if err := m.Decode(x.WALData[1:]); err != nil {
			return unreadable(err)
		}
		return s.begin(change.Txn{Offset: change.Offset(m.FinalLSN), ID: uint64(m.Xid), Time: m.CommitTime})
	case pglogrepl.MessageTypeCommit:
		var m pglogrepl.CommitMessage
		if err := m.Decode(x.WALData[1:]); err != nil {
			return unreadable(err)
		}
		return s.commit(change.Offset(m.TransactionEndLSN), x.ServerTime.Sub(m.CommitTime))
	case pglogrepl.MessageTypeType, pglogrepl.MessageTypeOrigin:
		return nil // types come from the catalog, and every origin is followed alike
	}
	message, err := pglogrepl.Parse(x.WALData)
	if err != nil {
		return unreadable(err)
	}
	switch m := message.(type) {
	case *pglogrepl.RelationMessage:
		s.bindings[m.RelationID] = &binding{message: m}
		return nil
	case *pglogrepl.TruncateMessage:
		return s.truncate(ctx, m.RelationIDs)
	case *pglogrepl.LogicalDecodingMessage:
		token, ours := strings.CutPrefix(string(m.Content), s.source.run)
		if !ours || m.Prefix != s.source.name || !m.Transactional || !s.verified.Load() {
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
	return unreadable(fmt.Errorf("it is of kind %q", x.WALData[0]))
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

func (s *stream) row(ctx context.Context, op change.Op, data []byte) error {
	t := tuples{rest: data}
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
	if len(data) > largeRow { // or each table would keep its last such message
		clear(b.old)
		clear(b.new)
	}
	return err
}

// complete fills each image from the other: an update sends no old key that it left
// alone, and no new value that is out of line and unchanged.
func (b *binding) complete(before, after change.Row, hasOld bool) {
	for i, at := range b.columns {
		switch {
		case at < 0:
		case !hasOld && b.isKey(i):
			before[at] = after[at]
		case after[at].State == change.Absent:
			after[at] = before[at]
		}
	}
}

func (s *stream) truncate(ctx context.Context, relations []uint32) error {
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

// tuples reads a row message in place. pglogrepl would allocate for every value.
type tuples struct {
	rest []byte
	bad  bool
}

func (t *tuples) take(n int) []byte {
	if n > len(t.rest) {
		t.rest, t.bad = nil, true
		return make([]byte, 4)
	}
	taken := t.rest[:n:n]
	t.rest = t.rest[n:]
	return taken
}

func (t *tuples) byte() byte     { return t.take(1)[0] }
func (t *tuples) uint32() uint32 { return binary.BigEndian.Uint32(t.take(4)) }

// read fills row from one tuple. In a key-only tuple the other columns read as NULL, and are left absent.
func (t *tuples) read(b *binding, row change.Row, keyOnly, isBinary bool) {
	const header = 5 // a value's kind and length
	if int(binary.BigEndian.Uint16(t.take(2))) != len(b.columns) {
		t.bad = true
		return
	}
	rest := t.rest
	for i, at := range b.columns {
		if len(rest) == 0 {
			t.bad = true
			return
		}
		var v change.Value
		switch kind := rest[0]; {
		case kind == 'u':
			rest = rest[1:]
		case kind == 'n':
			v.State, rest = change.Null, rest[1:]
		case kind != 'b' && kind != 't', at >= 0 && (kind == 'b') != isBinary,
			len(rest) < header || int(binary.BigEndian.Uint32(rest[1:])) > len(rest)-header:
			t.bad = true
			return
		default:
			end := header + int(binary.BigEndian.Uint32(rest[1:]))
			v, rest = change.Value{Data: rest[header:end:end], State: change.Present}, rest[end:]
		}
		if at >= 0 && (!keyOnly || b.isKey(i)) {
			row[at] = v
		}
	}
	t.rest = rest
}
