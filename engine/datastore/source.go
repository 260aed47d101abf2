package datastore

import (
	"context"
	"errors"
	"time"

	"millrace/engine/change"
)

// Source is a database whose changes can be read.
type Source interface {
	// Publish has the source log the changes of these tables for us, all or none. It never
	// makes the application's writes fail. Repeating it is harmless.
	Publish(ctx context.Context, tables []change.TableID, notify Notify) error
	// PublishWhole is Publish, with every column in each before image.
	PublishWhole(ctx context.Context, tables []change.TableID, notify Notify) error
	// Retain undoes Publish for every table but these, and PublishWhole for all but those in whole.
	Retain(ctx context.Context, tables, whole []change.TableID, notify Notify) error
	// UseText asks for values in an encoding that Millrace can parse, from the next transaction
	// or snapshot on. Without it they may be in one that only a like engine reads.
	UseText(wanted bool)
	// Release removes all that Publish and Pin set up. Stream must not be running.
	Release(ctx context.Context, notify Notify) error
	// Leftovers tells a person how to do Release's work by hand.
	Leftovers() string

	// Pin has the source keep its log from now on, forgetting any earlier pin.
	// waiting hears of what holds it up.
	Pin(ctx context.Context, waiting Notify) (change.Position, error)
	// Stream sends the transactions committed after from, in order, until ctx ends or it
	// fails. If the source no longer has them all, the error is a change.Gap.
	Stream(ctx context.Context, from change.Position, sink Sink) error
	// Mark puts token into the stream, after all that is committed now.
	Mark(ctx context.Context, token string) error
	// Retained returns the bytes of log that the source keeps for us.
	Retained(ctx context.Context) (int64, error)

	// Snapshot freezes a view of the database. waiting hears of what holds it up.
	Snapshot(ctx context.Context, waiting Notify) (Snapshot, error)
	// Types returns the user-defined types that these tables need, each after those it is made from.
	Types(ctx context.Context, tables []change.TableID) ([]UserType, error)
	// Sizes estimates tables without reading them. One that is gone is left out.
	Sizes(ctx context.Context, tables []change.TableID) (map[change.TableID]Size, error)
}

// TickPrefix begins the token of a marker whose transaction takes an LSN, and so needs an offset of its own.
const TickPrefix = "tick "

// Completer is a Source whose after images can have absent values.
type Completer interface {
	// Complete returns row with those values as they are now, or nil if no row has its identity any more.
	Complete(ctx context.Context, table *change.Table, row change.Row) (change.Row, error)
}

// Historian is a Source that can keep a table's past rows within the table.
type Historian interface {
	// History returns the id under which those rows are described, published and read, if the table has any.
	History(ctx context.Context, table change.TableID) (_ change.TableID, versioned bool, _ error)
}

// Size is an estimate of a table.
type Size struct{ Rows, Bytes int64 }

// UserType is a type that a like engine can create.
type UserType struct {
	Schema string
	// Name is qualified and quoted.
	Name   string
	Create string
}

// ErrReopen is returned by Stream when it should be called again at once.
var ErrReopen = errors.New("the stream must be reopened")

// Tracked is what a stream knows about a table.
type Tracked struct {
	Table *change.Table
	// Notes is the source's own record, by which it tells later whether the table changed.
	Notes []byte
}

// Sink takes a source's stream. Define, Change and Marker come between Begin and Commit.
// A transaction that is open when Stream returns is discarded.
type Sink interface {
	// Tracked returns what Define was last told of each table, as of the starting position.
	Tracked() []Tracked
	Begin(txn change.Txn)
	// Define gives the definition for a table's changes from here on.
	Define(table Tracked) error
	// Change must not keep c's rows.
	Change(c change.Change) error
	Marker(token string)
	// Commit ends the transaction; age is how long ago the source committed it.
	Commit(end change.Position, age time.Duration) error
	// Idle says that there is nothing more before now.
	Idle(now change.Position) error
	// Durable returns how far the source may forget. It is called from another goroutine.
	Durable() change.Offset
}

// Snapshot is a source as of one offset.
type Snapshot interface {
	// Offset divides the commits: those before it are in the snapshot, the rest are in the stream.
	Offset() change.Offset
	// Read returns a table's rows, which must be read to their end before the next call.
	// It fails with ErrStaleSnapshot if the snapshot can no longer see them, or if the table
	// should be published and was not.
	Read(ctx context.Context, table change.TableID, published bool) (*change.Table, Rows, error)
	Close()
}

// ErrStaleSnapshot means that a table was altered, rewritten or truncated after the snapshot was taken.
var ErrStaleSnapshot = errors.New("the table changed under the snapshot")

// Rows returns the next row, which is valid until the call after; nil at the end.
type Rows func() (change.Row, error)
