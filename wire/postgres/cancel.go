package postgres

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"math"
	"sync"
	"sync/atomic"

	"github.com/jackc/pgproto3/v2"
)

// cancels finds a connection by the key that it gave its client.
type cancels struct {
	lastID atomic.Uint32
	byKey  sync.Map // pgproto3.BackendKeyData to *running
}

// running is the statement that a connection is running, if any.
type running struct {
	key  pgproto3.BackendKeyData
	stop atomic.Pointer[context.CancelFunc]
}

func (cs *cancels) add() *running {
	var secret [4]byte
	rand.Read(secret[:])
	r := &running{key: pgproto3.BackendKeyData{
		ProcessID: cs.lastID.Add(1) & math.MaxInt32, // clients read it as signed
		SecretKey: binary.BigEndian.Uint32(secret[:]),
	}}
	cs.byKey.Store(r.key, r)
	return r
}

func (cs *cancels) remove(r *running) { cs.byKey.Delete(r.key) }

// cancel ignores a wrong key, and a connection that is idle.
func (cs *cancels) cancel(request pgproto3.CancelRequest) {
	if r, ok := cs.byKey.Load(pgproto3.BackendKeyData(request)); ok {
		if stop := r.(*running).stop.Load(); stop != nil {
			(*stop)()
		}
	}
}

// start returns the context of one statement, which a cancel request ends.
func (r *running) start(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := context.WithCancel(ctx)
	r.stop.Store(&stop)
	return ctx, stop
}
