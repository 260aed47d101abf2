package postgres

import (
	"context"
	"errors"
	"io"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// guard breaks conn if, before stop is called, its backend turns out to be out of reach. A statement may
// take any time, so no deadline can tell a slow one from a link that drops packets silently.
// While starved says that we are waiting to hear from it, a backend that waits for us is out of reach too.
func (d *Datastore) guard(conn *pgconn.PgConn, starved func() bool) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	pid, socket := conn.PID(), conn.Conn()
	timer := time.AfterFunc(probeInterval, func() {
		for strikes := 0; strikes < 2; strikes++ {
			probe, done := context.WithTimeout(ctx, probeInterval)
			alive, err := ask[bool](probe, d.pool, `
				select exists (select from pg_stat_activity where pid = $1
					and not ($2 and (state like 'idle%' or wait_event is not distinct from 'ClientWrite')))`, pid, starved())
			if _, refused := errors.AsType[*pgconn.PgError](err); alive || refused {
				strikes = -1
			}
			<-probe.Done()
			done()
			if ctx.Err() != nil {
				return
			}
		}
		_ = socket.Close()
	})
	return func() { timer.Stop(); cancel() }
}

func always() bool { return true }

// meter tells how long a read has been waiting. A copy is often held up by its target instead.
type meter struct {
	io.Reader
	since atomic.Int64
}

func (m *meter) wrap(r io.Reader) io.Reader {
	m.Reader = r
	return m
}

func (m *meter) Read(p []byte) (int, error) {
	m.since.Store(time.Now().UnixNano())
	defer m.since.Store(0)
	return m.Reader.Read(p)
}

func (m *meter) starved() bool {
	since := m.since.Load()
	return since != 0 && time.Since(time.Unix(0, since)) > probeInterval/2
}
