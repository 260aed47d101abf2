// Package postgres makes a PostgreSQL database a source and a target, with no extension and
// no superuser.
//
// As a source it has one publication and one permanent slot, read with pgoutput. Values stay
// in the server's binary form from the source's log to the target's table, unless their type
// has no such form that means the same on another server.
package postgres

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"sync"
	"sync/atomic"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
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

// Tables implements datastore.Datastore.
func (d *Datastore) Tables(ctx context.Context) (_ datastore.Listing, err error) {
	defer d.explain(&err, change.SourceNotReady)
	listing, err := ask[datastore.Listing](ctx, d.pool, `
		with schemas as (
			select oid, nspname from pg_namespace where nspname !~ '^pg_' and nspname <> 'information_schema')
		select json_build_object(
			'schemas', (select json_agg(nspname) from schemas),
			'tables', json_agg(json_build_object(
				'id', c.oid::int8,
				'name', json_build_object('schema', nspname, 'name', relname),
				'view', relkind in ('v', 'm'),
				'unmappable', case
					when relname = $1 then 'holds Millrace''s bookmarks'
					when relkind = 'v' then 'is a view'
					when relkind = 'm' then 'is a materialized view'
					when relkind = 'f' then 'is a foreign table'
					when relispartition then 'is a partition of ' || pg_partition_root(c.oid)
				end) order by nspname, relname))
		from pg_class c join schemas s on s.oid = relnamespace
		where relkind in ('r', 'p', 'v', 'm', 'f')`, datastore.BookmarkTable)
	if err == nil {
		listing.DefaultSchema, listing.Lowers = *d.defaultSchema.Load(), true
	}
	return listing, err
}

// Describe implements datastore.Datastore.
func (d *Datastore) Describe(ctx context.Context, tables []change.TableID) (_ map[change.TableID]*change.Table, err error) {
	defer d.explain(&err, change.SourceNotReady)
	relations, err := d.describe(ctx, d.pool, tables...)
	described := map[change.TableID]*change.Table{}
	for id, r := range relations {
		described[id] = r.table()
	}
	return described, err
}

// Indexes implements datastore.Database.
func (d *Datastore) Indexes(ctx context.Context, table change.TableID) (_ []string, err error) {
	defer d.explain(&err, change.SourceNotReady)
	return ask[[]string](ctx, d.pool, `select array(select relname::text from pg_index join pg_class c on c.oid = indexrelid where indrelid = $1)`, uint32(table))
}

func quote(name string) string { return pgx.Identifier{name}.Sanitize() }

func quoteTable(name change.TableName) string {
	return pgx.Identifier{name.Schema, name.Name}.Sanitize()
}
