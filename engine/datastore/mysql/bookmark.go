package mysql

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"

	protocol "github.com/go-mysql-org/go-mysql/mysql"
	"github.com/google/uuid"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

const createBookmarks = `CREATE TABLE IF NOT EXISTS ` + datastore.BookmarkTable + ` (
	subscription char(36) PRIMARY KEY,
	format int NOT NULL,
	revision bigint NOT NULL,
	applier text NOT NULL,
	log char(36) NOT NULL,
	lsn binary(10) NOT NULL,
	source_offset bigint unsigned NOT NULL,
	copies longtext NOT NULL,
	committed_at datetime(6) NOT NULL) ENGINE = InnoDB CHARACTER SET utf8mb4`

// The lock keeps the table from being dropped with its last row just as another row arrives.
const (
	lockBookmarks   = "SELECT GET_LOCK('millrace bookmarks', 10)"
	unlockBookmarks = "DO RELEASE_LOCK('millrace bookmarks')"
)

func (c *conn) withBookmarksLocked(ctx context.Context, work func() error) error {
	if taken, err := c.ask(ctx, lockBookmarks); err != nil {
		return err
	} else if taken[0][0] != "1" {
		return change.Unreachable.Errorf("another session is holding the bookmarks on the target")
	}
	defer func() { _ = c.tell(ctx, unlockBookmarks) }() // a session that is lost holds nothing
	return work()
}

func ofSubscription(id uuid.UUID) string { return " WHERE subscription = " + literal(id.String()) }

func (w *writer) Bookmark(ctx context.Context) (b datastore.Bookmark, err error) {
	defer w.target.explain(&err, change.TargetNotReady)
	rows, err := w.conn.ask(ctx, "SELECT format, revision, applier, log, lsn, source_offset, copies FROM "+datastore.BookmarkTable+ofSubscription(w.subscription))
	if len(rows) == 0 {
		return b, unlessMissing(err)
	}
	row := rows[0]
	if format := int(number(row[0])); format > datastore.BookmarkFormat {
		return b, datastore.NewerBookmark(datastore.BookmarkTable, format)
	}
	offset, _ := strconv.ParseUint(row[5], 10, 64)
	if b.Log, err = uuid.Parse(row[3]); err != nil || len(row[4]) != change.LSNSize || json.Unmarshal([]byte(row[6]), &b.Copies) != nil {
		return b, datastore.DamagedBookmark(datastore.BookmarkTable)
	}
	b.Revision, b.Applier, b.LSN, b.Offset = number(row[1]), row[2], change.LSNFromBytes([change.LSNSize]byte([]byte(row[4]))), change.Offset(offset)
	return b, nil
}

func (w *writer) Commit(ctx context.Context, next datastore.Bookmark) (err error) {
	defer w.target.explain(&err, change.TargetNotReady)
	copies, err := json.Marshal(next.Copies)
	if err != nil {
		return err
	}
	set := fmt.Sprintf("%s SET format = %d, revision = %d, applier = %s, log = '%s', lsn = %s, source_offset = %d, copies = %s, committed_at = NOW(6)",
		datastore.BookmarkTable, datastore.BookmarkFormat, next.Revision, literal(next.Applier), next.Log, next.LSN, next.Offset, appendString(nil, copies))
	commit := func(sql string) error {
		if err := w.begin(ctx); err != nil {
			return err
		}
		switch result, err := w.conn.run(ctx, sql); {
		case missing(err) && next.Revision == 1:
			return change.Unreachable.Errorf("the bookmark table was dropped just now")
		case missing(err) || is(err, protocol.ER_DUP_ENTRY) || err == nil && result.AffectedRows != 1:
			return datastore.MovedBookmark(datastore.BookmarkTable)
		case err != nil:
			return err
		}
		w.open = false
		return w.conn.tell(ctx, "COMMIT")
	}
	if next.Revision > 1 {
		return commit(fmt.Sprintf("UPDATE %s%s AND revision = %d", set, ofSubscription(w.subscription), next.Revision-1))
	}
	return w.conn.withBookmarksLocked(ctx, func() error {
		return commit("INSERT INTO " + set + ", subscription = " + literal(w.subscription.String()))
	})
}

// DropBookmark implements datastore.Target. The table goes with its last row.
func (d *Datastore) DropBookmark(ctx context.Context, subscription uuid.UUID) (err error) {
	defer d.explain(&err, change.TargetNotReady)
	return d.alone(ctx, func(c *conn) error {
		return c.withBookmarksLocked(ctx, func() error {
			if err := c.tell(ctx, "DELETE FROM "+datastore.BookmarkTable+ofSubscription(subscription)); err != nil {
				return unlessMissing(err)
			}
			if others, err := c.ask(ctx, "SELECT 1 FROM "+datastore.BookmarkTable+" LIMIT 1"); err != nil || len(others) > 0 {
				return err
			}
			return c.tell(ctx, "DROP TABLE "+datastore.BookmarkTable)
		})
	})
}
