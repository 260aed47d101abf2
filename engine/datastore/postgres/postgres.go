// Package postgres makes a PostgreSQL database a source and a target, with no extension and
// no superuser.
//
// As a source it has one publication and one permanent slot, read with pgoutput. Values stay
// in the server's binary form from the source's log to the target's table, unless their type
// has no such form that means the same on another server. The server hears of a position
// only once the sink has it durably, and no table is published in a way that fails its writes.
//
// As a target it is written with triggers and foreign keys silenced. Rows commit together with
// the bookmark, and only if each statement found its rows and no table was altered meanwhile.
package postgres

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"sync"
	"sync/atomic"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

// Datastore is one PostgreSQL database.
type Datastore struct {
	address address
	pool    *pgxpool.Pool
	// name is that of our slot and our publication.
	name string
	// run tells this process's markers from those that an earlier one left in the log.
	run string

	defaultSchema atomic.Pointer[string]
	fixedTypes    atomic.Pointer[typeSet]
	// textOnly is set once the stream has met a type that cannot travel in binary.
	textOnly, textWanted atomic.Bool
	// sender is the backend that served our last stream.
	sender     atomic.Uint32
	publishing sync.Mutex
}

var _ datastore.Database = (*Datastore)(nil)

// Open returns the database at a URL without connecting. id names what is set up there.
func Open(id uuid.UUID, url string) (*Datastore, error) {
	address, err := parseAddress(url)
	if err != nil {
		return nil, err
	}
	d := &Datastore{address: address, name: "millrace_" + hex.EncodeToString(id[:]), run: rand.Text()}
	if d.pool, err = d.newPool(); err != nil {
		return nil, err
	}
	return d, nil
}

// Close ends the connections that are not in use by a stream, a snapshot or a writer.
func (d *Datastore) Close() { d.pool.Close() }

// URL implements datastore.Datastore.
func (d *Datastore) URL() string { return d.address.shown }

// UseText implements datastore.Source.
func (d *Datastore) UseText(wanted bool) { d.textWanted.Store(wanted) }

func (d *Datastore) streamsBinary() bool { return !d.textOnly.Load() && !d.textWanted.Load() }

// Identify implements datastore.Datastore. A clone has its original's system identifier,
// so the time at which the server started tells them apart.
func (d *Datastore) Identify(ctx context.Context) (_ string, err error) {
	defer d.explain(&err, change.LoginRefused)
	return ask[string](ctx, d.pool, `
		select concat_ws('/', system_identifier, pg_postmaster_start_time(), current_database())
		from pg_control_system()`)
}
