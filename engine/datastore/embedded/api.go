package embedded

import (
	"context"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/google/uuid"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

// DefaultSchema is the schema that every database has.
const DefaultSchema = "dbo"

// Guard tells what capture instances need of a table. It may be nil.
type Guard func(change.TableID) Protection

// Protection is what DDL must leave alone.
type Protection struct {
	// Tracked forbids TRUNCATE.
	Tracked bool
	// Columns cannot be renamed.
	Columns []change.ColumnID
	// Indexes cannot be dropped or changed. The primary key's is named PRIMARY.
	Indexes []string
}

// Database is one embedded database.
type Database struct{ datastore.Datastore }

var errUnbuilt = change.NotSupported.Errorf("this build has no embedded storage")

// Open opens the database with this id, which starts out empty.
func Open(*pebble.DB, uuid.UUID, Guard) (*Database, error) { return nil, errUnbuilt }

// Destroy closes the database and removes all that it stored.
func (d *Database) Destroy() error { return errUnbuilt }

// Schema returns a schema to the statement in ctx. name is the database's present name.
func (d *Database) Schema(ctx context.Context, name, schema string) (sql.Database, bool) {
	return nil, false
}

// Schemas returns every schema to the statement in ctx.
func (d *Database) Schemas(ctx context.Context, name string) []sql.Database { return nil }

// CreateSchema adds a schema, as part of the statement in ctx.
func (d *Database) CreateSchema(ctx context.Context, schema string) error { return errUnbuilt }

// DropSchema removes an empty schema, as part of the statement in ctx.
func (d *Database) DropSchema(ctx context.Context, schema string) error { return errUnbuilt }

// Isolation says how long a transaction keeps a snapshot.
type Isolation int

// The isolation levels.
const (
	ReadCommitted Isolation = iota
	RepeatableRead
)

// Session is one connection's transaction. Its zero value is ready.
type Session struct {
	// LockTimeout bounds the wait for another writer. Zero means 10 seconds.
	LockTimeout time.Duration
}

// Begin opens a transaction, unless one is open.
func (s *Session) Begin(Isolation) {}

// Commit ends the transaction, whether or not it succeeds.
func (s *Session) Commit() error { return nil }

// Rollback ends the transaction, if there is one.
func (s *Session) Rollback() {}

// Close rolls back, and ends the open statements.
func (s *Session) Close() {}

// Savepoint names the transaction's present state.
func (s *Session) Savepoint(name string) error { return errUnbuilt }

// RollbackTo undoes all since a savepoint, which stays.
func (s *Session) RollbackTo(name string) error { return errUnbuilt }

// Release forgets a savepoint and those after it.
func (s *Session) Release(name string) error { return errUnbuilt }

// Statement is one statement's hold on the databases.
type Statement struct{}

// Start begins a statement. text is what the user wrote. tree is nil if the statement is only
// to be described, or is not go-mysql-server's.
func (s *Session) Start(ctx context.Context, text string, tree sqlparser.Statement) (context.Context, *Statement) {
	return ctx, &Statement{}
}

// End finishes the statement, given its error, and returns that or the commit's.
func (s *Statement) End(err error) error { return err }
