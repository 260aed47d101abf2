package datastore

import (
	"context"

	"github.com/google/uuid"

	"millrace/engine/change"
)

// Target has the tables that changes are sent to.
//
// A table given to a target describes the rows that will be sent: the target's table and
// column names, with the types and encodings of the values, and the Identity to match rows by.
type Target interface {
	// Create makes the tables that are missing, with the types that they need, all or none.
	// Their Cascades become no keys, but indexes for Search.
	Create(ctx context.Context, tables []*change.Table, types []UserType) error
	// Accepts says why an existing table cannot store such rows exactly as given.
	Accepts(ctx context.Context, table *change.Table) error
	// Alter changes a table's definition, wholly or not at all. It does not wait long for a lock, but fails with change.InUse.
	Alter(ctx context.Context, a change.Alteration, types []UserType) error
	// Parents returns, for each table that has foreign keys, the tables that they refer to.
	Parents(ctx context.Context) (map[change.TableName][]change.TableName, error)
	// DropBookmark removes all trace of a subscription but its tables.
	DropBookmark(ctx context.Context, subscription uuid.UUID) error
}

// View is a target as of one moment.
type View interface {
	// Read returns a table's rows, which must be read to their end before the next call, and a description of them that a Writer takes.
	// That is the given one, but for columns that the target generates or has in another type. It fails with ErrStaleSnapshot if the table was altered since.
	Read(ctx context.Context, table *change.Table) (*change.Table, Rows, error)
	Close()
}

// Writer is a Committer that changes a Database's rows. The target's own triggers and foreign keys do not fire.
//
// Apply, ApplyNet, Find, Search, Spellings and SetAll do not wait long for a lock. They fail with change.InUse, and can be tried again.
type Writer interface {
	Committer

	// Apply makes the changes one by one. If one is at fault, the error is a *RowError.
	Apply(ctx context.Context, changes []change.Change) error
	// ApplyNet makes the changes a set at a time, and fails unless each finds exactly its row.
	ApplyNet(ctx context.Context, nets []Net) error
	// Find returns, for each key, the row that has its identity in this transaction, or nil. Without an identity that is a
	// row with all its values, and there is one key. A row has no values unless whole is set; they are then the target's text.
	Find(ctx context.Context, table *change.Table, keys []change.Row, whole bool) ([]change.Row, error)
	// Search returns rows as they are in this transaction, in the target's text.
	Search(ctx context.Context, s Search) ([]change.Row, error)
	// Spellings returns distinct values of a text column, among them all that may be equal to one of the texts.
	Spellings(ctx context.Context, s Spelling) ([]string, error)
	// SetAll gives every row of a table those of values that are not absent.
	SetAll(ctx context.Context, table *change.Table, values change.Row) error
	// Load replaces all of a table's rows. One transaction can load several tables.
	Load(ctx context.Context, table *change.Table, rows Rows) error
}

// Finisher is a Writer that can spare a small batch the wait between its rows and its commit.
type Finisher interface {
	Writer
	// Finish is ApplyNet and then Commit.
	Finish(ctx context.Context, nets []Net, next Bookmark) error
}

// Builder is a Writer that can build a table's indexes after its rows.
type Builder interface {
	// Building reports whether the Load under way may. It then has the table to itself, and waits for no other transaction.
	Building() bool
}

// Net is what a run of changes to one table comes to. It touches no row twice, and each
// before image refers to the table as it was before the run.
type Net struct {
	Table *change.Table
	// Truncate comes first, then the deletes, updates and inserts.
	Truncate                  bool
	Deletes, Updates, Inserts []change.Change
}

// RowError is a change that the target would not take.
type RowError struct {
	// Index is the change's place among those given to Apply.
	Index int
	Err   *change.Error
}

func (e *RowError) Error() string { return e.Err.Error() }
func (e *RowError) Unwrap() error { return e.Err }

// Mend is the cure for a target that has drifted: it lacks a row, or has one too many.
const Mend = "Put that right on the target, run sp_cdc_verify with @repair = 1, or let it heal: " +
	"run sp_cdc_reassign_table with @mapping_type = 'adaptive_apply' (dmreassigntable -ma). Then start the subscription."

// Refit is the cure for a row whose values the target refuses, as it would in a copy too.
const Refit = "Make the target take the row, or correct it on the source and run sp_cdc_flag_for_refresh. " +
	"Then start the subscription. To go on without this table meanwhile, run sp_cdc_park_table first."

// Reassign is the cure for a target table that was altered behind its mapping's back.
const Reassign = "If the target table was altered on purpose, run sp_cdc_reassign_table or dmreassigntable, and start the subscription."

// NoTarget is the error for a mapped table that the target does not have.
func NoTarget(table change.TableName) error {
	return change.TargetNotReady.Errorf("cannot write to %s: the target has no such table", table).
		Hintf("Put it back, or unmap the source table and map it again, which creates it.")
}

// Occupied is the error for a new source column whose namesake on the target holds values of its own.
func Occupied(table change.TableName, column string) error {
	return change.DefinitionChanged.Errorf("the source of %s has a new column %s, and the target's column of that name holds other values", table, column).
		Hintf("To keep them, rename that column or name it in @exclude_columns of sp_cdc_change_mapping, and start the subscription. To replace them, run sp_cdc_readd_table.")
}

// Altered is the error for a table that changed while an Alteration waited for it.
func Altered(table change.TableName) error {
	return change.Unreachable.Errorf("%s was altered on the target just now", table)
}
