package datastore

import (
	"context"

	"github.com/google/uuid"

	"millrace/engine/change"
)

// Committer is one connection of a subscription to its target: a Writer or a Recorder. Its first write opens
// a transaction, which Commit or Rollback ends; after an error it must be rolled back.
type Committer interface {
	// Bookmark returns the subscription's bookmark, whose Revision is 0 if there is none.
	Bookmark(ctx context.Context) (Bookmark, error)
	// Fence ends the subscription's other connections, with their open transactions.
	Fence(ctx context.Context) error
	// Commit commits what was written and next together, provided that the stored bookmark's
	// Revision is the one before next's. Otherwise it fails with change.BookmarkMoved.
	Commit(ctx context.Context, next Bookmark) error
	Rollback(ctx context.Context) error
	Close()
}

// BookmarkTable is the table on a target that holds bookmarks. It is never mapped.
const BookmarkTable = "millrace_bookmarks"

// BookmarkFormat is the layout of bookmarks that this build reads and writes.
const BookmarkFormat = 1

// Bookmark is how far a target has got. It commits with the rows, so it is the truth after any crash.
type Bookmark struct {
	// Revision counts commits, for the compare-and-set.
	Revision int64
	// Applier identifies the run that last took the bookmark over. Later runs have larger values.
	Applier string
	Log     uuid.UUID
	// LSN is the last transaction applied, and Offset the same boundary in the source's log.
	LSN    change.LSN
	Offset change.Offset
	// Copies holds the refreshes that the target has, by their ids. It is replaced, never changed.
	Copies map[uuid.UUID]Copy
}

// Copy is one table's seam between its refresh and the stream.
type Copy struct {
	// Offset is the snapshot's: transactions before it are in the copy.
	Offset change.Offset `json:"offset"`
	// Behind, while set, stands in for the bookmark's LSN, which the table has yet to reach.
	Behind change.LSN `json:"behind,omitzero"`
	// Sent is the last transaction that a Recorder committed in parts.
	Sent Part `json:"sent,omitzero"`
}

// NewerBookmark is the error for a bookmark whose format is above BookmarkFormat.
func NewerBookmark(where string, format int) error {
	return change.NewerFormat.Errorf("the bookmark in %s has format %d, and this Millrace reads up to %d", where, format, BookmarkFormat).
		Hintf("Run the release that wrote it, or a later one.")
}
