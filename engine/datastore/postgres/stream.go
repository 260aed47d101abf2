package postgres

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

// stream is one replication connection, and the sink that it feeds.
type stream struct {
	source  *Datastore
	conn    *pgconn.PgConn
	link    link
	sink    datastore.Sink
	binary  bool
	watch   *watch
	history history
	// timeout is the server's wal_sender_timeout.
	timeout time.Duration

	// Nothing is stored or confirmed until the overlap has been verified.
	overlap  overlap
	verified atomic.Bool

	txn      change.Txn
	inTxn    bool
	bindings map[uint32]*binding
}

// Stream implements datastore.Source.
func (d *Datastore) Stream(ctx context.Context, from change.Position, sink datastore.Sink) (err error) {
	defer d.explain(&err, change.SourceNotReady)
	s := &stream{source: d, sink: sink, binary: d.streamsBinary(), bindings: map[uint32]*binding{}}
	if s.watch, err = newWatch(d, sink, s.binary); err != nil {
		return err
	}
	conn, err := d.connect(ctx, forReplication, readThrough(s.link.wrap))
	if err != nil {
		return d.withCure(ctx, datastore.AsSource, err)
	}
	s.conn = conn.PgConn()
	defer hangUp(s.conn)
	if err := s.start(ctx, from); err != nil {
		return s.diagnose(err)
	}

	socket := s.conn.Conn()
	reporting, stop := context.WithCancel(ctx)
	var reporter sync.WaitGroup
	reporter.Go(func() {
		s.report(reporting, socket)
		_ = socket.Close() // which ends a read
	})
	defer reporter.Wait()
	defer stop()
	err = s.receive(ctx, socket)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return s.diagnose(err)
}

func (s *stream) start(ctx context.Context, from change.Position) (err error) {
	d := s.source
	if s.history, err = historyOf(from); err != nil {
		return err
	}
	switch system, end, err := identifySystem(ctx, s.conn); {
	case err != nil:
		return err
	case system != s.history.System:
		return gap("it is another server than the one that was read (system %d, not %d)", system, s.history.System)
	case end < from.Offset:
		return gap("its log ends at %s, before the %s that was read, as after a restore or a failover", pglogrepl.LSN(end), pglogrepl.LSN(from.Offset))
	}
	results, err := execute(ctx, s.conn, `select setting from pg_settings where name = 'wal_sender_timeout'`)
	if err != nil {
		return err
	}
	millis, _ := strconv.Atoi(string(results[0].Rows[0][0]))
	if s.timeout = time.Duration(millis) * time.Millisecond; s.timeout == 0 {
		s.timeout = time.Minute
	}

	// The server may not yet know that our last connection is dead.
	if err := tell(ctx, d.pool, `select pg_terminate_backend(active_pid, 10000) from pg_replication_slots where slot_name = $1 and active_pid = $2`,
		d.name, int32(d.sender.Load())); err != nil {
		return err
	}
	starting, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	if err := pglogrepl.StartReplication(starting, s.conn, d.name, 0, pglogrepl.StartReplicationOptions{
		Mode:       pglogrepl.LogicalReplication,
		PluginArgs: []string{"proto_version '1'", "messages 'true'", fmt.Sprintf("publication_names '%s'", d.name), fmt.Sprintf("binary '%t'", s.binary)},
	}); err != nil {
		return err
	}
	d.sender.Store(s.conn.PID())

	// Asked only now, when nobody else can move the slot.
	confirmed, err := d.confirmed(ctx)
	if err == nil && confirmed > from.Offset {
		return gap("slot %s is at %s, past the %s that was read: it was made anew, or something else read it",
			d.name, pglogrepl.LSN(confirmed), pglogrepl.LSN(from.Offset))
	}
	s.overlap = overlap{start: confirmed, end: from.Offset, want: s.history.Last}
	return err
}

// diagnose recognises the errors of the slot and of the decoder.
func (s *stream) diagnose(err error) error {
	e, ok := errors.AsType[*pgconn.PgError](err)
	switch {
	case !ok:
	case e.Code == undefinedFunction && s.binary: // an array of a type with no binary form
		s.source.textOnly.Store(true)
		return datastore.ErrReopen
	case e.Code == undefinedObject, e.Code == wrongState, e.Code == undefinedFile:
		return gap("%s", serverSays(e))
	case strings.HasPrefix(e.Code, "22"), strings.HasPrefix(e.Code, "54"):
		// Such as bytes that are no text in the database's encoding. They stay in its log, whatever is done to the row.
		return gap("the server cannot send a change in its log, which must first be put right in its table: %s", serverSays(e))
	}
	return err
}

// report tells the server how far we are, on its own timer, whatever the receiver is waiting for.
// It always asks for an answer, so silence means a dead link and never an idle source.
func (s *stream) report(ctx context.Context, socket net.Conn) {
	ticker := time.NewTicker(min(time.Second, s.timeout/4))
	defer ticker.Stop()
	send := func(message pgproto3.FrontendMessage) {
		data, _ := message.Encode(nil)
		_ = socket.SetWriteDeadline(time.Now().Add(time.Second))
		_, _ = socket.Write(data) // if the link is broken, the receiver finds out
	}
	for {
		offset := s.overlap.start
		if s.verified.Load() {
			offset = s.sink.Durable()
		}
		status := []byte{pglogrepl.StandbyStatusUpdateByteID}
		for _, n := range [...]change.Offset{offset, offset, offset, 0} { // written, flushed, applied, clock
			status = binary.BigEndian.AppendUint64(status, uint64(n))
		}
		send(&pgproto3.CopyData{Data: append(status, 1)})
		select {
		case <-ticker.C:
		case <-ctx.Done():
			send(&pgproto3.Terminate{})
			return
		}
	}
}

func (s *stream) receive(ctx context.Context, socket net.Conn) error {
	// A sender that is busy skipping changes still speaks at half its timeout.
	s.link.socket, s.link.patience, s.link.heard = socket, max(s.timeout, 10*time.Second), time.Now()
	for {
		message, err := s.conn.ReceiveMessage(context.Background())
		if err != nil {
			return err
		}
		switch m := message.(type) {
		case *pgproto3.CopyData:
			err = s.handle(ctx, m.Data)
		case *pgproto3.ErrorResponse:
			err = pgconn.ErrorResponseToPgError(m)
		case *pgproto3.CopyDone, *pgproto3.CommandComplete:
			err = fmt.Errorf("the server ended the stream: %w", io.EOF)
		}
		if err == nil && !s.inTxn && s.verified.Load() {
			err = s.watch.patrol(ctx, s.link.heard)
		}
		if err != nil {
			return err
		}
	}
}

func (s *stream) handle(ctx context.Context, data []byte) error {
	if len(data) == 0 {
		return unreadable(errCutShort)
	}
	switch data[0] {
	case pglogrepl.XLogDataByteID:
		x, err := pglogrepl.ParseXLogData(data[1:])
		if err != nil {
			return unreadable(err)
		}
		return s.decode(ctx, x)
	case pglogrepl.PrimaryKeepaliveMessageByteID:
		keepalive, err := pglogrepl.ParsePrimaryKeepaliveMessage(data[1:])
		if err != nil {
			return unreadable(err)
		}
		end := change.Offset(keepalive.ServerWALEnd)
		if s.inTxn {
			return nil
		}
		if fresh, err := s.reach(end); !fresh {
			return err
		}
		return s.sink.Idle(s.history.at(end))
	}
	return unreadable(fmt.Errorf("it is of kind %q", data[0]))
}

// reach notes that the stream has come to offset, and reports whether what follows is new to us.
func (s *stream) reach(offset change.Offset) (fresh bool, err error) {
	s.watch.reached = offset
	if !s.verified.Load() && offset >= s.overlap.end {
		err = s.overlap.verify()
		s.verified.Store(err == nil)
	}
	return s.verified.Load(), err
}
