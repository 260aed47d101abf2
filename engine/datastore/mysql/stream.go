package mysql

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"strings"
	"time"

	protocol "github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

// stream sends the log to one sink.
type stream struct {
	source  *Datastore
	sink    datastore.Sink
	server  server
	decoder decoder
	watch   *watch

	// at is the last boundary between transactions, and offset is at's plus the spare ones that have been used.
	at     place
	offset change.Offset
	resume resume
	// read is the position after the last event, which only a server without GTIDs needs.
	read uint64
	// saved is when the sink was last given the position; zero if it has news.
	saved time.Time
	// counted is when checkCount last looked.
	counted time.Time

	group *group
	spool spool
}

// Stream implements datastore.Source.
func (d *Datastore) Stream(ctx context.Context, from change.Position, sink datastore.Sink) (err error) {
	d.progress.with(func() { d.progress.running = true })
	defer d.progress.with(func() {
		d.progress.running, d.progress.hopeless = false, ctx.Err() == nil && !change.Unreachable.Matches(err)
	})
	defer d.explain(&err, change.SourceNotReady)
	s := &stream{source: d, sink: sink, offset: from.Offset}
	defer s.spool.cut(0)
	if err := s.start(ctx, from.Resume); err != nil {
		return err
	}
	f, err := d.openFeed(ctx, s.server.maria, s.at)
	if err == nil {
		defer f.close()
		err = s.run(ctx, f)
	}
	if passing(err) && ctx.Err() == nil {
		d.closeIdle() // they may have fallen silent too, and each would take its time to show it
	}
	if e, _ := serverError(err); is(err, protocol.ER_MASTER_FATAL_ERROR_READING_BINLOG) && !strings.Contains(e.Message, "same server_") {
		return gap("the source no longer has its log from %s on: %.300s", s.at, e.Message)
	} else if is(err, protocol.ER_MASTER_FATAL_ERROR_READING_BINLOG) {
		return change.Unreachable.Errorf("another reader has taken this datastore's place on the source")
	}
	return cmp.Or(ctx.Err(), err)
}

func (s *stream) start(ctx context.Context, stored []byte) error {
	known, err := s.source.registry.read()
	if err != nil {
		return err
	}
	if json.Unmarshal(stored, &s.resume) != nil || s.resume.Pin != known.Pin {
		return gap("the source has been read afresh since this position")
	}
	if s.server, err = read(ctx, s.source, func(ctx context.Context, c *conn) (server, error) { return c.server(ctx) }); err != nil {
		return err
	}
	s.at, err = s.resume.place()
	switch end, same := s.server.end, sameWriter(s.server.name, s.resume.Server); {
	case err != nil || s.resume.Maria != s.server.maria || s.at.gtids == nil && !same:
		return gap("the source is another server than the one that was being read")
	case (s.at.gtids == nil) != (end.gtids == nil):
		return gap("the source's gtid_mode has changed")
	case s.at.gtids == nil && s.at.position > math.MaxUint32:
		return gap("the source cannot resume beyond 4 GiB of %s without GTIDs", s.at)
	case end.offset() < s.at.offset() || end.gtids != nil && !end.gtids.Contain(s.at.gtids):
		return gap("the source's log ends before %s, where reading had got to: it was reset or restored, or has lost commits", s.at)
	case !same:
		s.resume.Server, s.resume.Opened, s.at.file, s.at.position = s.server.name, 0, "", 0
	default:
		if err := s.checkLog(ctx); err != nil {
			return err
		}
	}
	s.watch, err = newWatch(s.source, s.sink, s.server, &s.resume.Vouched)
	return err
}

func (s *stream) run(ctx context.Context, f *feed) (err error) {
	take := func(e *replication.BinlogEvent) error {
		defer f.release(e)
		return s.take(ctx, e)
	}
	for err == nil {
		select {
		case e := <-f.events:
			for err = take(e); err == nil && s.group != nil && len(f.events) > 0; { // the rest of a transaction needs no select
				err = take(<-f.events)
			}
		case <-s.source.progress.wake:
		case err = <-f.failed:
		case <-ctx.Done():
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		// Until the first file begins, the server may yet say that it cannot go on from our position.
		if err == nil && s.group == nil && s.decoder.parser != nil {
			err = s.between(ctx)
		}
	}
	return err
}

func (s *stream) take(ctx context.Context, raw *replication.BinlogEvent) (err error) {
	// The position in a header has only 32 bits.
	if kind := raw.Header.EventType; kind != replication.HEARTBEAT_EVENT && kind != replication.HEARTBEAT_LOG_EVENT_V2 && raw.Header.LogPos != 0 {
		s.read += uint64(raw.Header.LogPos - uint32(s.read))
	}
	switch e := raw.Event.(type) {
	case *replication.RotateEvent:
		if string(e.NextLogName) != s.at.file {
			s.resume.Opened = 0
		}
		s.at.file, s.at.position, s.read = string(e.NextLogName), e.Position, e.Position
		s.abandon()
	case *replication.FormatDescriptionEvent:
		s.resume.Opened, s.saved = raw.Header.Timestamp, time.Time{}
		if s.decoder, err = newDecoder(s.server.maria, raw.RawData); err != nil {
			return err
		}
	case *replication.GenericEvent:
		err = guarded(raw.Header.EventType, func() error { return s.gather(ctx, bare(raw, e.Data), time.Unix(int64(raw.Header.Timestamp), 0)) })
	}
	if s.group == nil && s.at.gtids == nil {
		s.at.position = s.read
		s.offset = max(s.offset, s.at.offset())
	}
	return err
}

func (s *stream) position() (change.Position, error) {
	s.resume.moveTo(s.at)
	data, err := json.Marshal(s.resume)
	return change.Position{Offset: s.offset, Resume: data}, err
}

func (s *stream) commit(age time.Duration) error {
	end, err := s.position()
	if err != nil {
		return err
	}
	s.saved = time.Now()
	return s.sink.Commit(end, age)
}

func (s *stream) idle() error {
	now, err := s.position()
	if err != nil || s.group != nil {
		return err
	}
	return s.sink.Idle(now)
}

// between makes a transaction of the stream's own, if there are definitions or markers to report.
func (s *stream) between(ctx context.Context) error {
	if err := s.checkCount(ctx); err != nil {
		return err
	}
	here := s.at.offset()
	if err := s.watch.review(ctx, here); err != nil {
		return err
	}
	due := s.source.progress.advance(here, min(here+1, s.watch.unsettledSince()))
	var tokens []string
	spends := len(s.watch.news) > 0
	for _, m := range due {
		if m.reached != nil {
			close(m.reached)
		} else {
			tokens, spends = append(tokens, m.token), spends || strings.HasPrefix(m.token, datastore.TickPrefix)
		}
	}
	if !spends && len(tokens) == 0 && !s.saved.IsZero() {
		return nil
	}
	s.sink.Begin(change.Txn{Offset: s.offset, Time: time.Now().Add(s.server.ahead).UTC()})
	if spends {
		if s.offset++; s.offset-here >= s.at.spare()-1 {
			return change.SourceNotReady.Errorf("the source has logged nothing for too long").Hintf("Commit any change there.")
		}
	}
	if err := s.watch.tell(); err != nil {
		return err
	}
	for _, token := range tokens {
		s.sink.Marker(token)
	}
	return s.commit(0)
}
