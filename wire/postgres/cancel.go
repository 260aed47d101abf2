package postgres

import (
	"crypto/rand"
	"encoding/binary"
	"math"
	"sync"
	"sync/atomic"

	"github.com/jackc/pgproto3/v2"

	"millrace/wire/gate"
)

// cancels finds a connection by the key that it gave its client.
type cancels struct {
	lastID atomic.Uint32
	byKey  sync.Map // pgproto3.BackendKeyData to *gate.Conn
}

func (cs *cancels) add(c *gate.Conn) pgproto3.BackendKeyData {
	var secret [4]byte
	rand.Read(secret[:])
	key := pgproto3.BackendKeyData{
		ProcessID: cs.lastID.Add(1) & math.MaxInt32, // clients read it as signed
		SecretKey: binary.BigEndian.Uint32(secret[:]),
	}
	cs.byKey.Store(key, c)
	return key
}

func (cs *cancels) remove(key pgproto3.BackendKeyData) { cs.byKey.Delete(key) }

// cancel ignores a wrong key.
func (cs *cancels) cancel(request pgproto3.CancelRequest) {
	if c, ok := cs.byKey.Load(pgproto3.BackendKeyData(request)); ok {
		c.(*gate.Conn).CancelRequest()
	}
}
