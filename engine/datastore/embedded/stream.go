package embedded

import (
	"context"
	"encoding/binary"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/datastore/embedded/codec"
	"millrace/engine/datastore/embedded/overlay"
)

const (
	idleInterval = time.Second
	// freeInterval spaces out range deletions, each of which slows the store's reads until it is compacted.
	freeInterval = idleInterval / 2
	// maxRun is how many transactions are read from one snapshot, so that a backlog is freed as it goes.
	maxRun = 4096
)

// stream sends the log to one sink.
type stream struct {
	db   *Database
	sink datastore.Sink
	at   change.Position
	// defined gives the version that the sink has of each table.
	defined map[change.TableID]uint64

	head *head
	view overlay.View
	// retired holds the replaced definitions that this run has needed.
	retired       map[uint64]*tableDef
	committed     time.Time
	before, after textRows
}

// Stream implements datastore.Source.
func (d *Database) Stream(ctx context.Context, from change.Position, sink datastore.Sink) error {
	s := &stream{db: d, sink: sink, at: from, defined: map[change.TableID]uint64{}, retired: map[uint64]*tableDef{}}
	for _, t := range sink.Tracked() {
		s.defined[t.Table.ID], _ = binary.Uvarint(t.Notes)
	}
	idle := time.NewTicker(idleInterval)
	defer idle.Stop()
	for told := false; ; {
		reached := s.at.Offset
		if err := s.read(ctx); err != nil {
			return err
		}
		if told = told && reached == s.at.Offset; s.at.Offset < s.head.Next {
			continue
		}
		if !told {
			if err := sink.Idle(s.at); err != nil {
				return err
			}
		}
		select {
		case <-s.head.superseded:
			told = true
		case <-idle.C:
			told = false
		case <-d.closed:
			return errClosed
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// free removes the log that the sink has made durable, unless that was done a moment ago.
func (s *stream) free() error {
	d, durable := s.db, min(s.sink.Durable(), s.at.Offset)
	d.mu.Lock()
	due := durable > d.head.Floor && time.Since(d.freed) >= freeInterval
	if due {
		d.freed = time.Now()
	}
	d.mu.Unlock()
	if !due {
		return nil
	}
	return d.commit(func(batch *pebble.Batch, next *head) error {
		if next.publication.Pin != string(s.at.Resume) || durable <= next.Floor || durable > next.Next {
			return nil
		}
		return d.eraseLog(batch, next, durable)
	})
}

// read sends a run of the transactions that are committed now.
func (s *stream) read(ctx context.Context) (err error) {
	if err := s.free(); err != nil {
		return err
	}
	if s.head, s.view.Base, err = s.db.freeze(); err != nil {
		return err
	}
	defer s.view.Base.Release()
	if p := s.head.publication; !p.pinned() || p.Pin != string(s.at.Resume) || s.at.Offset < s.head.Floor || s.at.Offset > s.head.Next {
		return change.Gap.Errorf("the embedded database no longer has its changes from offset %d on", s.at.Offset).
			Hintf(datastore.CopyAgain)
	}
	end := min(s.head.Next, s.at.Offset+maxRun)
	if s.at.Offset == end {
		return ctx.Err()
	}
	clear(s.retired)
	k, parts := s.db.keys, uint64(0)
	err = each(&s.view, overlay.Span{Start: k.of(logKey, uint64(s.at.Offset)), End: k.of(logKey, uint64(end))}, func(key, part []byte) (bool, error) {
		if parts > 0 && k.number(key, 1) == 0 {
			if err := s.commit(); err != nil {
				return false, err
			}
			parts = 0
		}
		if k.number(key, 0) != uint64(s.at.Offset) || k.number(key, 1) != parts {
			return false, codec.ErrDamaged
		}
		if parts++; ctx.Err() != nil {
			return false, ctx.Err()
		}
		return true, s.sendPart(part)
	})
	if err != nil {
		return err
	}
	if parts == 0 {
		return codec.ErrDamaged
	}
	return s.commit()
}

func (s *stream) commit() error {
	s.at.Offset++
	return s.sink.Commit(s.at, max(0, time.Since(s.committed)))
}

func (s *stream) sendPart(part []byte) (err error) {
	for len(part) > 0 && err == nil {
		var r logged
		if r, part, err = cutRecord(part); err == nil {
			err = s.send(r)
		}
	}
	return err
}

func (s *stream) send(r logged) error {
	switch r.kind {
	case beginRecord:
		s.committed = time.UnixMicro(int64(r.table)).UTC()
		s.sink.Begin(change.Txn{Offset: s.at.Offset, ID: uint64(s.at.Offset), Time: s.committed})
		return nil
	case markerRecord:
		s.sink.Marker(string(r.first))
		return nil
	}
	t, err := s.definition(change.TableID(r.table), r.version)
	if err != nil {
		return err
	}
	c := change.Change{Table: t.described, Op: change.Op(r.kind)}
	if c.Op == change.Define {
		return s.sendDDL(t, r)
	}
	if s.defined[t.ID] != t.Version {
		if err := s.define(t.described, t.Version); err != nil {
			return err
		}
	}
	if r.kind == publishedRecord {
		return nil
	}
	if c.Old, err = s.before.of(t, r.first); err != nil {
		return err
	}
	if c.New, err = s.after.of(t, r.second); err != nil {
		return err
	}
	return s.sink.Change(c)
}

func (s *stream) sendDDL(t *tableDef, r logged) error {
	table := *t.described
	if table.Statement = string(r.first); len(r.second) > 0 {
		var e effects
		if err := decode(r.second, &e); err != nil {
			return err
		}
		if table.Lapse, table.Fills = e.Lapse, e.Fills; e.Lapse != nil {
			e.Seen = s.at.Offset + 1
		}
	}
	return s.define(&table, t.Version)
}

func (s *stream) define(table *change.Table, version uint64) error {
	s.defined[table.ID] = version
	return s.sink.Define(datastore.Tracked{Table: table, Notes: binary.AppendUvarint(nil, version)})
}

// definition returns a table as it was when the record being read was written.
func (s *stream) definition(table change.TableID, version uint64) (*tableDef, error) {
	if t := s.head.defs.tables[table]; t != nil && t.Version == version {
		return t, nil
	}
	if t := s.retired[version]; t != nil {
		return t, nil
	}
	k := s.db.keys
	err := each(&s.view, overlay.Span{Start: k.of(oldTableKey, uint64(s.at.Offset)), End: k.of(oldTableKey + 1)}, func(key, data []byte) (_ bool, err error) {
		if k.number(key, 1) != version {
			return true, nil
		}
		s.retired[version], err = decodeTable(data)
		return false, err
	})
	if err == nil && s.retired[version] == nil {
		err = codec.ErrDamaged
	}
	return s.retired[version], err
}
