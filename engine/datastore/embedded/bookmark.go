package embedded

import (
	"context"
	"errors"

	"github.com/cockroachdb/pebble/v2"
	"github.com/google/uuid"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

type storedBookmark struct {
	Format   int                          `json:"format"`
	Revision int64                        `json:"revision"`
	Applier  string                       `json:"applier"`
	Log      uuid.UUID                    `json:"log"`
	LSN      change.LSN                   `json:"lsn"`
	Offset   change.Offset                `json:"offset"`
	Copies   map[uuid.UUID]datastore.Copy `json:"copies"`
}

func (d *Database) loadBookmark(from pebble.Reader, subscription uuid.UUID) (datastore.Bookmark, error) {
	var b storedBookmark
	err := load(from, d.keys.bookmark(subscription), &b)
	if b.Format > datastore.BookmarkFormat {
		err = errors.Join(err, datastore.NewerBookmark("the target", b.Format))
	}
	return datastore.Bookmark{Revision: b.Revision, Applier: b.Applier, Log: b.Log, LSN: b.LSN, Offset: b.Offset, Copies: b.Copies}, err
}

// moveBookmark is the compare-and-set. It runs within a commit, so the store cannot change under it.
func (d *Database) moveBookmark(batch *pebble.Batch, subscription uuid.UUID, next datastore.Bookmark) error {
	stored, err := d.loadBookmark(d.store, subscription)
	if err != nil {
		return err
	}
	if stored.Revision != next.Revision-1 {
		return change.BookmarkMoved.Errorf("the subscription's bookmark on the target was moved by another writer").
			Hintf("Start the subscription again.")
	}
	return save(batch, d.keys.bookmark(subscription), storedBookmark{
		datastore.BookmarkFormat, next.Revision, next.Applier, next.Log, next.LSN, next.Offset, next.Copies,
	})
}

// DropBookmark implements datastore.Target.
func (d *Database) DropBookmark(_ context.Context, subscription uuid.UUID) error {
	return d.commit(func(batch *pebble.Batch, _ *head) error { return batch.Delete(d.keys.bookmark(subscription), nil) })
}
