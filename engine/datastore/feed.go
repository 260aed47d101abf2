package datastore

import (
	"context"

	"github.com/google/uuid"

	"millrace/engine/change"
)

// Feed is a Datastore that keeps a record of each change, and no rows. It can only be a target.
type Feed interface {
	Datastore
	// OpenRecorder connects on behalf of a subscription.
	OpenRecorder(ctx context.Context, subscription uuid.UUID) (Recorder, error)
}

// Recorder is a Committer that writes to a Feed. Its transactions must be short, so one of the source may span several.
type Recorder interface {
	Committer
	// Record adds to the open transaction. If a record is at fault, the error is a *RowError.
	Record(ctx context.Context, records []Record) error
	// RecordCopy records a table's rows as of a snapshot, after a truncation unless they are the table's first records.
	// It commits as it goes, so Rollback does not take them back.
	RecordCopy(ctx context.Context, series *Series, snapshot change.Txn, rows Rows) error
}

// Series is what the records of one table, with one definition, have in common.
type Series struct {
	// Table describes their rows.
	Table *change.Table
	// Kind and Database are the source datastore's, and Source is the table there.
	Subscription, Kind, Database string
	Source                       change.TableName
	// Nulled, if set, has a value that a record cannot hold become NULL, and hears how many.
	Nulled func(int)
}

// Record is one change, and where it comes from.
type Record struct {
	change.Change
	Series *Series
	Txn    change.Txn
	// Ordinal counts its table's changes in Txn, from 1.
	Ordinal int64
}

// Part is as much of a transaction as has been recorded of one table: its changes up to Ordinal.
type Part struct {
	LSN     change.LSN `json:"lsn"`
	Ordinal int64      `json:"ordinal"`
}

// Covers reports whether p has the last change of other.
func (p Part) Covers(other Part) bool { return p.LSN == other.LSN && p.Ordinal >= other.Ordinal }
