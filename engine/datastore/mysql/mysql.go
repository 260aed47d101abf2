// Package mysql makes a MySQL or MariaDB server a source and a target.
//
// As a source it is read as a replica would read it, and nothing is ever written to it. The server has no
// lasting ids for tables and columns, so a registry in the instance's store gives them, and the stream
// carries them through the DDL that it reads. Values are change.MySQLText, the same from a copy and from the stream.
//
// As a target it is written outside strict mode, which could not store all that a source can hold, and
// any warning that a value was changed counts as an error.
package mysql

import (
	"context"
	"hash/crc32"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
	"github.com/google/uuid"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

// Datastore is one server. The database in its URL is the default schema, and holds the bookmarks.
type Datastore struct {
	address address
	// replicaID is our server_id. Two readers with the same one would evict each other.
	replicaID uint32
	registry  *registry
	progress  progress
	idle      chan *conn
	closed    atomic.Bool
	// plain is set once the server has turned out to have no TLS, where the URL allows that.
	plain atomic.Bool
	// decoders holds a decoder for each character set that has been met.
	decoders sync.Map
}

var _ datastore.Database = (*Datastore)(nil)

// Open returns the server at a URL without connecting. id names its registry in store.
func Open(store *pebble.DB, id uuid.UUID, url string) (*Datastore, error) {
	const maxIdle = 4
	address, err := parseAddress(url)
	if err != nil {
		return nil, err
	}
	d := &Datastore{address: address, replicaID: crc32.ChecksumIEEE(id[:]) | 1<<31, registry: newRegistry(store, id), idle: make(chan *conn, maxIdle)}
	d.progress.wake = make(chan struct{}, 1)
	return d, nil
}

// Close ends the connections that are not in use by a stream, a snapshot or a writer.
func (d *Datastore) Close() {
	d.closed.Store(true)
	d.closeIdle()
}

func (d *Datastore) closeIdle() {
	for c := d.takeIdle(); c != nil; c = d.takeIdle() {
		c.close()
	}
}

// Forget removes the registry from the instance's store.
func (d *Datastore) Forget() error { return d.registry.erase() }

// URL implements datastore.Datastore.
func (d *Datastore) URL() string { return d.address.shown }

// Identify implements datastore.Datastore. A login reaches the tables of every database, so it is the server that counts.
func (d *Datastore) Identify(ctx context.Context) (_ string, err error) {
	defer d.explain(&err, change.LoginRefused)
	rows, err := d.ask(ctx, "SELECT CONCAT_WS('/', @@hostname, @@port, @@server_id, @@datadir)")
	if err != nil {
		return "", err
	}
	return rows[0][0], nil
}

func quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

func quoteTable(name change.TableName) string { return quote(name.Schema) + "." + quote(name.Name) }

func quoteList(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = quote(name)
	}
	return strings.Join(quoted, ", ")
}
