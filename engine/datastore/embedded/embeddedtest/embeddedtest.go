// Package embeddedtest runs MySQL statements on embedded databases, for tests that need no server.
package embeddedtest

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	gms "github.com/dolthub/go-mysql-server"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/google/uuid"

	"millrace/catalog"
	"millrace/engine/datastore/embedded"
	"millrace/engine/value"
)

// Instance is a store with databases in it. It is the SQL engine's provider.
type Instance struct {
	Store  *pebble.DB
	Engine *gms.Engine
	// Guard, if set, is given to the databases opened after.
	Guard embedded.Guard
	t     testing.TB

	mu        sync.Mutex
	databases map[string]named
	conns     []*Conn
}

type named struct {
	*embedded.Database
	name string
}

// New opens the store in fs. It is closed with the test, which fails if anything was left open in it.
func New(t testing.TB, fs vfs.FS) *Instance {
	t.Helper()
	options := catalog.StoreOptions(slog.New(slog.DiscardHandler))
	options.FS, options.MemTableSize = fs, 1<<20
	store, err := pebble.Open("store", options)
	if err != nil {
		t.Fatal(err)
	}
	i := &Instance{Store: store, t: t, databases: map[string]named{}}
	i.Engine = gms.NewDefault(i)
	t.Cleanup(i.Close)
	return i
}

// Close drops the connections and closes the store.
func (i *Instance) Close() {
	if i.Store == nil {
		return
	}
	for _, c := range i.conns {
		c.Close()
	}
	for _, d := range i.databases {
		d.Close()
	}
	if err := errors.Join(i.Engine.Close(), i.Store.Close()); err != nil {
		i.t.Error(err)
	}
	i.Store = nil
}

// Open opens a database under a name.
func (i *Instance) Open(name string, id uuid.UUID) *embedded.Database {
	i.t.Helper()
	d, err := embedded.Open(i.Store, id, i.Guard)
	if err != nil {
		i.t.Fatal(err)
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	i.databases[strings.ToLower(name)] = named{d, name}
	return d
}

func (i *Instance) find(name string) (named, bool) {
	i.mu.Lock()
	defer i.mu.Unlock()
	d, ok := i.databases[strings.ToLower(name)]
	return d, ok
}

// Database implements sql.DatabaseProvider.
func (i *Instance) Database(ctx *sql.Context, name string) (sql.Database, error) {
	database, schema, qualified := strings.Cut(name, "/")
	if !qualified {
		schema = embedded.DefaultSchema
	}
	if d, ok := i.find(database); ok {
		if found, ok := d.Schema(ctx, d.name, schema); ok {
			return found, nil
		}
	}
	return nil, sql.ErrDatabaseNotFound.New(name)
}

// HasDatabase implements sql.DatabaseProvider.
func (i *Instance) HasDatabase(ctx *sql.Context, name string) bool {
	_, err := i.Database(ctx, name)
	return err == nil
}

// AllDatabases implements sql.DatabaseProvider.
func (i *Instance) AllDatabases(ctx *sql.Context) (all []sql.Database) {
	i.mu.Lock()
	defer i.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(i.databases)) {
		all = append(all, i.databases[name].Schemas(ctx, i.databases[name].name)...)
	}
	return all
}

// CreateDatabase implements sql.MutableDatabaseProvider.
func (i *Instance) CreateDatabase(_ *sql.Context, name string) error {
	i.Open(name, uuid.New())
	return nil
}

// CreateCollatedDatabase implements sql.CollatedDatabaseProvider. A database has no collation of its own.
func (i *Instance) CreateCollatedDatabase(ctx *sql.Context, name string, _ sql.CollationID) error {
	return i.CreateDatabase(ctx, name)
}

// DropDatabase implements sql.MutableDatabaseProvider.
func (i *Instance) DropDatabase(_ *sql.Context, name string) error {
	d, _ := i.find(name)
	i.mu.Lock()
	defer i.mu.Unlock()
	delete(i.databases, strings.ToLower(name))
	return d.Destroy()
}

// Conn is one connection. Its transactions are run through its Session.
type Conn struct {
	embedded.Session
	instance *Instance
	state    *sql.BaseSession
}

// Connect returns a connection to a database.
func (i *Instance) Connect(database string) *Conn {
	c := &Conn{instance: i, state: sql.NewBaseSessionWithClientServer("address", sql.Client{Address: "localhost", User: "root"}, 1)}
	c.state.SetCurrentDatabase(database)
	i.mu.Lock()
	defer i.mu.Unlock()
	i.conns = append(i.conns, c)
	return c
}

// Context returns a context for one of the connection's statements.
func (c *Conn) Context(ctx context.Context) *sql.Context {
	return sql.NewContext(ctx, sql.WithSession(c.state))
}

// Do runs work as one statement.
func (c *Conn) Do(work func(ctx context.Context) error) error {
	ctx, statement := c.Start(context.Background(), "", nil)
	return statement.End(work(ctx))
}

// Query starts a statement, which ends when its rows are closed.
func (c *Conn) Query(ctx *sql.Context, text string, bindings map[string]sqlparser.Expr) (sql.Schema, sql.RowIter, error) {
	tree, _ := sqlparser.Parse(text) // the engine reports a syntax error
	inner, statement := c.Start(ctx.Context, text, tree)
	ctx = ctx.WithContext(inner).WithQuery(text)
	schema, iter, _, err := c.instance.Engine.QueryWithBindings(ctx, text, nil, bindings, nil)
	if err != nil {
		return nil, nil, statement.End(err)
	}
	return schema, &rows{iter: iter, ctx: ctx, statement: statement}, nil
}

type rows struct {
	iter      sql.RowIter
	ctx       *sql.Context
	statement *embedded.Statement
	closed    bool
}

func (r *rows) Next(*sql.Context) (sql.Row, error) {
	row, err := r.iter.Next(r.ctx)
	if err != nil && !errors.Is(err, io.EOF) {
		_ = r.iter.Close(r.ctx) // it repeats the error
		r.closed = true
		return nil, r.statement.End(err)
	}
	return row, err
}

func (r *rows) Close(*sql.Context) error {
	if r.closed {
		return nil
	}
	r.closed = true
	return r.statement.End(r.iter.Close(r.ctx))
}

// Run returns a statement's rows, each as its cells joined by |.
func (c *Conn) Run(ctx context.Context, text string) (lines []string, err error) {
	engineContext := c.Context(ctx)
	schema, iter, err := c.Query(engineContext, text, nil)
	if err != nil {
		return nil, err
	}
	all, err := sql.RowIterToRows(engineContext, iter)
	if err != nil || types.IsOkResultSchema(schema) {
		return nil, err
	}
	for _, row := range all {
		cells := make([]string, len(row))
		for i, v := range row {
			if cells[i] = "NULL"; v != nil {
				cell, err := value.Append(nil, schema[i].Type, v)
				if cells[i] = string(cell); err != nil {
					return nil, err
				}
			}
		}
		lines = append(lines, strings.Join(cells, "|"))
	}
	return lines, nil
}

// Rows is Run for a statement that must succeed.
func (c *Conn) Rows(text string) []string {
	t := c.instance.t
	t.Helper()
	lines, err := c.Run(context.Background(), text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return lines
}

// Exec runs statements that must succeed.
func (c *Conn) Exec(statements ...string) {
	c.instance.t.Helper()
	for _, text := range statements {
		c.Rows(text)
	}
}

// Expect fails the test unless a query returns just these rows.
func (c *Conn) Expect(query string, want ...string) {
	c.instance.t.Helper()
	if got := c.Rows(query); !slices.Equal(got, want) {
		c.instance.t.Fatalf("%s:\n got %q\nwant %q", query, got, want)
	}
}
