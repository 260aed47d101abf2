package mysql

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/go-mysql-org/go-mysql/client"
	protocol "github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"
	"github.com/klauspost/compress/zstd"

	"millrace/engine/change"
)

const heartbeat = time.Second

// event is one event of the log, with its header and without its checksum. The library is left to decode
// only those that we want, since it fails on some types of column, in whatever table they are.
type event []byte

const (
	headerSize = replication.EventHeaderSize
	sizeAt     = 9
	flagsAt    = 17
)

func (e event) kind() replication.EventType { return replication.EventType(e[4]) }
func (e event) body() []byte                { return e[headerSize:] }
func (e event) has(flag uint16) bool        { return binary.LittleEndian.Uint16(e[flagsAt:])&flag != 0 }

// readEvent returns io.EOF at the end of a run of events.
func readEvent(r *bufio.Reader) (event, error) {
	header, err := r.Peek(headerSize)
	if err != nil {
		return nil, either(len(header) == 0, err, io.ErrUnexpectedEOF)
	}
	e := make(event, max(headerSize, binary.LittleEndian.Uint32(header[sizeAt:])))
	_, err = io.ReadFull(r, e)
	return e, err
}

func eachEvent(from io.Reader, take func(event) error) error {
	for r := bufio.NewReader(from); ; {
		e, err := readEvent(r)
		if err == nil {
			err = take(e)
		} else if errors.Is(err, io.EOF) {
			return nil
		} else {
			err = change.Damaged.Errorf("cannot read a transaction's events: %v", err)
		}
		if err != nil {
			return err
		}
	}
}

// unpack passes on the events of a transaction that MySQL has compressed. The payload follows a list of fields that ends in 0.
func unpack(e event, take func(event) error) error {
	rest := e.body()
	for rest[0] != replication.OTW_PAYLOAD_HEADER_END_MARK {
		size, _, n := protocol.LengthEncodedInt(rest[1:])
		rest = rest[1+n+int(size):]
	}
	r, err := zstd.NewReader(bytes.NewReader(rest[1:]), zstd.WithDecoderConcurrency(1))
	if err != nil {
		return err
	}
	defer r.Close()
	return eachEvent(r, take)
}

// feed is a replica's connection.
type feed struct {
	events chan *replication.BinlogEvent
	// failed gets the error after the last event.
	failed chan error
	// taken tells that a large event has been dealt with.
	taken chan struct{}
	done  <-chan struct{}
	close func()
}

// largeEvent is the size from which an event is the last in the queue, which is bounded by count.
const largeEvent = 1 << 20

// HandleEvent is called by the library.
func (f *feed) HandleEvent(e *replication.BinlogEvent) error {
	large := len(e.RawData) >= largeEvent
	if err := f.queue(e); err != nil || !large {
		return err
	}
	select {
	case <-f.taken:
		return nil
	case <-f.done:
		return context.Canceled
	}
}

// release must follow the use of each event.
func (f *feed) release(e *replication.BinlogEvent) {
	if len(e.RawData) >= largeEvent {
		f.taken <- struct{}{}
	}
}

func (f *feed) queue(e *replication.BinlogEvent) error {
	select {
	case f.events <- e: // far cheaper than waiting on two channels
		return nil
	default:
	}
	select {
	case f.events <- e:
		return nil
	case <-f.done:
		return context.Canceled
	}
}

// impatient is a socket that gives up on a silent server. The library's own timeout would be set anew for each event.
type impatient struct{ net.Conn }

func (c impatient) Read(p []byte) (int, error) {
	if err := c.SetReadDeadline(time.Now().Add(answerTimeout)); err != nil {
		return 0, err
	}
	return c.Conn.Read(p)
}

func (d *Datastore) openFeed(ctx context.Context, maria bool, from place) (*feed, error) {
	const queued = 32
	password, err := d.address.kept.Read(d.address.password)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	f := &feed{events: make(chan *replication.BinlogEvent, queued), failed: make(chan error, 1), taken: make(chan struct{}, 1), done: ctx.Done()}
	syncer := replication.NewBinlogSyncer(replication.BinlogSyncerConfig{
		ServerID: d.replicaID, Flavor: flavor(maria), Host: d.address.hostPort, User: d.address.user, Password: password, TLSConfig: d.tlsConfig(),
		Localhost: "millrace", RawModeEnabled: true, VerifyChecksum: true, HeartbeatPeriod: heartbeat,
		DisableRetrySync: true, // it would go on from the middle of a transaction
		DiscardGTIDSet:   true, EventCacheCount: 1, SynchronousEventHandler: f, Logger: slog.New(slog.DiscardHandler),
		Dialer: func(_ context.Context, network, address string) (net.Conn, error) {
			socket, err := dial(ctx, network, address)
			if err != nil {
				return nil, err
			}
			context.AfterFunc(ctx, func() { _ = socket.Close() })
			return impatient{socket}, nil
		},
		Option: func(c *client.Conn) error {
			_, err := c.Execute("SET net_write_timeout = 3600") // a large transaction keeps us from reading while it is stored
			return err
		},
	})
	var running sync.WaitGroup
	f.close = func() { cancel(); syncer.Close(); running.Wait() }
	var streamer *replication.BinlogStreamer
	if from.gtids != nil {
		streamer, err = syncer.StartSyncGTID(from.gtids.Clone())
	} else {
		streamer, err = syncer.StartSync(protocol.Position{Name: from.file, Pos: uint32(from.position)})
	}
	if err != nil {
		f.close()
		return nil, err
	}
	running.Go(func() {
		_, err := streamer.GetEvent(ctx) // the events go to HandleEvent
		f.failed <- err
	})
	return f, nil
}

// bare returns an event that the library has left undecoded.
func bare(raw *replication.BinlogEvent, body []byte) event {
	e := event(raw.RawData[:headerSize+len(body)])
	binary.LittleEndian.PutUint32(e[sizeAt:], uint32(len(e)))
	return e
}

// decoder decodes bare events.
type decoder struct {
	parser *replication.BinlogParser
	// maps has the table maps that the parser holds, by their tables' numbers.
	maps map[uint64][]byte
}

// newDecoder takes a file's first event, which describes the others.
func newDecoder(maria bool, format []byte) (decoder, error) {
	d := decoder{replication.NewBinlogParser(), map[uint64][]byte{}}
	d.parser.SetFlavor(flavor(maria))
	d.parser.SetTimestampStringLocation(time.UTC)
	d.parser.SetRenderJSONAsMySQLText(true)
	d.parser.SetRowsEventDecodeFunc(decodeRows)
	format = bytes.Clone(format)
	format[len(format)-replication.BinlogChecksumLength-1] = byte(replication.BINLOG_CHECKSUM_ALG_OFF)
	_, err := decode[*replication.FormatDescriptionEvent](d, format)
	return d, err
}

// holds reports whether the parser can read the rows that follow a table map without being given it again.
func (d decoder) holds(e event) bool { return bytes.Equal(d.maps[tableNumber(e)], e.body()) }

func (d decoder) tableMap(e event) (*replication.TableMapEvent, error) {
	e = bytes.Clone(e) // the parser keeps parts of it
	delete(d.maps, tableNumber(e))
	m, err := decode[*replication.TableMapEvent](d, e)
	if err == nil {
		d.maps[tableNumber(e)] = e.body()
	}
	return m, err
}

// rows hides the end of a statement from the parser, which would forget the table maps there, until it holds too many.
func (d decoder) rows(e event) (*replication.RowsEvent, error) {
	const maxMaps = 4096
	if flags := &e.body()[tableNumberSize]; len(d.maps) <= maxMaps {
		*flags &^= replication.RowsEventStmtEndFlag
	} else if *flags&replication.RowsEventStmtEndFlag != 0 {
		clear(d.maps)
	}
	return decode[*replication.RowsEvent](d, e)
}

// decodeRows refuses bytes after rows of no columns, of which the library would read one after another for ever.
func decodeRows(e *replication.RowsEvent, data []byte) error {
	start, err := e.DecodeHeader(data)
	if err != nil {
		return err
	}
	empty := true
	for i := uint64(0); empty && i < e.ColumnCount; i++ {
		logs := func(bitmap []byte) bool { return bitmap != nil && bitmap[i/8]>>(i%8)&1 != 0 }
		empty = !logs(e.ColumnBitmap1) && !logs(e.ColumnBitmap2)
	}
	if empty && start < len(data) {
		return io.ErrNoProgress
	}
	return e.DecodeData(start, data)
}

func decode[T replication.Event](d decoder, e event) (decoded T, err error) {
	err = guarded(e.kind(), func() error {
		parsed, err := d.parser.Parse(e)
		if err != nil { // whose text would hold the rows
			return cannotDecode(e.kind())
		}
		decoded = parsed.Event.(T)
		return nil
	})
	return decoded, err
}

// guarded reads an event, whose lengths and counts are taken on trust. If they are wrong the stream fails, and not the process.
func guarded(kind replication.EventType, read func() error) (err error) {
	defer func() {
		if recover() != nil {
			err = cannotDecode(kind)
		}
	}()
	return read()
}

func cannotDecode(kind replication.EventType) error {
	return change.NotSupported.Errorf("the source logged a %s that Millrace cannot decode", kind).Hintf("Report this, with the server's version.")
}
