package mysql

import (
	"context"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/go-mysql-org/go-mysql/client"
	protocol "github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"
)

const heartbeat = time.Second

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
