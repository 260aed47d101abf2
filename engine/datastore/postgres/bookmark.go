package postgres

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/google/uuid"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

const createBookmarks = `
	create table %s (
		subscription uuid primary key,
		format int not null,
		revision bigint not null,
		applier text not null,
		log uuid not null,
		lsn bytea not null,
		source_offset bigint not null,
		copies jsonb not null,
		committed_at timestamptz not null)`

// Each of these divides by zero when its condition fails, so that COMMIT can be sent right behind it.
const (
	insertBookmark = `
		with done as (
			insert into %s values ($1, $2, $3, $4, $5, $6, $7, $8::text::jsonb, now()) on conflict do nothing returning 1)
		select 1 / count(*) from done`
	updateBookmark = `
		with done as (
			update %s set format = $2, revision = $3, applier = $4, log = $5, lsn = $6, source_offset = $7,
				copies = coalesce($8::text::jsonb, copies), committed_at = now()
			where subscription = $1 and revision = $3::int8 - 1 returning 1)
		select 1 / count(*) from done`
	// checkLayout comes after the writes, whose lock keeps the table as it is. Binary values of
	// one type could be read as another's, and a narrower column would round them.
	checkLayout = `select 1 / (` + fingerprint + ` = $2)::int`
)

// bookmarks is what a writer remembers of the bookmark table.
type bookmarks struct {
	table string // quoted
	// last is this writer's last commit.
	last datastore.Bookmark
}

// bookmarkSchema finds the bookmark table, which stays where it is if the default schema changes.
func (d *Datastore) bookmarkSchema(ctx context.Context, q querier) (schema string, exists bool, err error) {
	if err := tell(ctx, q, "select"); err != nil { // the first connection learns the default schema
		return "", false, err
	}
	usual := *d.defaultSchema.Load()
	schema, err = ask[string](ctx, q, `
		select coalesce((
			select nspname from pg_class c join pg_namespace n on n.oid = relnamespace
			where relname = $1 and relkind = 'r' and (nspname = $2 or pg_get_userbyid(relowner) = current_user)
			order by c.oid limit 1), '')`, datastore.BookmarkTable, usual)
	if schema == "" {
		return usual, false, err
	}
	return schema, true, err
}

func (d *Datastore) bookmarkTable(ctx context.Context, q querier) (table string, exists bool, err error) {
	schema, exists, err := d.bookmarkSchema(ctx, q)
	return quoteTable(change.TableName{Schema: schema, Name: datastore.BookmarkTable}), exists, err
}

func (w *writer) Bookmark(ctx context.Context) (b datastore.Bookmark, err error) {
	defer w.target.explain(&err, change.TargetNotReady)
	defer w.target.guard(w.conn.PgConn(), always)()
	table, exists, err := w.target.bookmarkTable(ctx, w.conn)
	if !exists {
		return b, err
	}
	from := fmt.Sprintf(" from %s where subscription = $1", table)
	format, err := ask[int](ctx, w.conn, "select coalesce(max(format), 0)"+from, w.subscription)
	if sqlState(err) == undefinedTable {
		return b, nil // it went just now, with another subscription's row
	}
	if sqlState(err) == insufficientPrivilege {
		return b, change.TargetNotReady.Errorf("cannot use %s, which another login created on the target", table).
			Hintf("Run on the target: GRANT SELECT, INSERT, UPDATE, DELETE ON %s TO %s", table, quote(w.conn.Config().User))
	}
	if format > datastore.BookmarkFormat {
		return b, datastore.NewerBookmark(table, format)
	}
	if format == 0 {
		return b, err
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	var lsn, copies []byte
	var offset int64
	if err := w.conn.QueryRow(ctx, "select revision, applier, log, lsn, source_offset, copies"+from, w.subscription).
		Scan(&b.Revision, &b.Applier, &b.Log, &lsn, &offset, &copies); err != nil {
		return b, err
	}
	if len(lsn) != change.LSNSize || json.Unmarshal(copies, &b.Copies) != nil {
		return b, change.Damaged.Errorf("the bookmark in %s is damaged", table).
			Hintf("Delete its row, flag the subscription's tables with sp_cdc_flag_for_refresh, and start it.")
	}
	b.LSN, b.Offset = change.LSNFromBytes([change.LSNSize]byte(lsn)), change.Offset(offset)
	return b, nil
}

func (w *writer) Fence(ctx context.Context) (err error) {
	defer w.target.explain(&err, change.TargetNotReady)
	return tell(ctx, w.conn, `
		select pg_terminate_backend(pid, 10000) from pg_stat_activity
		where application_name = current_setting('application_name') and datname = current_database()
			and usename = session_user and pid <> pg_backend_pid()`)
}

func (w *writer) Commit(ctx context.Context, next datastore.Bookmark) (err error) {
	defer w.target.explain(&err, change.TargetNotReady)
	return w.commit(ctx, next)
}

func (w *writer) commit(ctx context.Context, next datastore.Bookmark) (err error) {
	const layoutStep, bookmarkStep = -2, -3
	w.allowScans(false)
	for l := range w.touched {
		if err := w.queueLayoutCheck(ctx, l, step{change: layoutStep}); err != nil {
			return err
		}
	}
	if err = w.queueBookmark(ctx, next, step{change: bookmarkStep}); err == nil {
		w.queue("COMMIT", anyOutcome)
		err = w.flush(ctx)
	}
	switch failed, _ := errors.AsType[*stepError](err); {
	case err == nil:
		w.bookmarks.last, w.contended = next, false
		w.ended()
	case failed != nil && failed.change == layoutStep && slices.Contains([]string{divisionByZero, notSupported, undefinedTable}, sqlState(err)):
		return change.Unreachable.Errorf("a table on the target was altered while rows were on their way to it")
	case (failed == nil || failed.change == bookmarkStep) && (sqlState(err) == divisionByZero || sqlState(err) == undefinedTable):
		return change.BookmarkMoved.Errorf("the bookmark in %s was changed by something else", w.bookmarks.table).
			Hintf("Make sure that no other Millrace runs this subscription, as from a copy of the instance, and start it again.")
	}
	return err
}

// queueLayoutCheck fails the transaction unless a table's columns are still those of its layout. The catalog is asked
// only once, since that costs more than a small write. From then on a prepared query of no rows stands guard:
// the server refuses to run one whose columns have changed.
func (w *writer) queueLayoutCheck(ctx context.Context, l *layout, expect step) error {
	guarded := l.sentinel != ""
	if !guarded {
		l.sentinel = fmt.Sprintf("SELECT * FROM %s WHERE false -- %x", l.target.only(), sha256.Sum256([]byte(l.Fingerprint)))
	}
	if err := w.queuePrepared(ctx, l.sentinel, expect); err != nil || guarded && w.prepared[l.sentinel] != "" {
		return err
	}
	return w.queuePrepared(ctx, checkLayout, expect, []byte(quoteTable(l.rows.Name)), append([]byte{}, l.Fingerprint...))
}

func (w *writer) queueBookmark(ctx context.Context, next datastore.Bookmark, expect step) (err error) {
	b := &w.bookmarks
	first := next.Revision == 1
	if first {
		w.queue(lockDefinitions, anyOutcome)
		if err := w.flush(ctx); err != nil {
			return err
		}
	}
	if first || b.table == "" {
		var exists bool
		if b.table, exists, err = w.target.bookmarkTable(ctx, w.conn); err != nil {
			return err
		}
		if first && !exists {
			w.queue(fmt.Sprintf(createBookmarks, b.table), anyOutcome)
		}
	}

	var copies []byte
	if first || b.last.Revision != next.Revision-1 || !maps.Equal(b.last.Copies, next.Copies) {
		if copies, err = json.Marshal(next.Copies); err != nil {
			return err
		}
	}
	params := [][]byte{
		w.subscription[:], binary.BigEndian.AppendUint32(nil, datastore.BookmarkFormat), binary.BigEndian.AppendUint64(nil, uint64(next.Revision)),
		append([]byte{}, next.Applier...), next.Log[:], next.LSN.Append(nil), binary.BigEndian.AppendUint64(nil, uint64(next.Offset)), copies,
	}
	if first {
		w.queue(fmt.Sprintf(insertBookmark, b.table), expect, params...)
		return nil
	}
	return w.queuePrepared(ctx, fmt.Sprintf(updateBookmark, b.table), expect, params...)
}

// DropBookmark implements datastore.Target. The table goes with its last row.
func (d *Datastore) DropBookmark(ctx context.Context, subscription uuid.UUID) (err error) {
	defer d.explain(&err, change.TargetNotReady)
	return d.inTransaction(ctx, func(tx querier) error {
		if err := tell(ctx, tx, lockDefinitions); err != nil {
			return err
		}
		table, exists, err := d.bookmarkTable(ctx, tx)
		if !exists {
			return err
		}
		if err := tell(ctx, tx, fmt.Sprintf("delete from %s where subscription = $1", table), subscription); err != nil {
			return err
		}
		unused, err := ask[bool](ctx, tx, fmt.Sprintf(
			"select pg_has_role(relowner, 'USAGE') and not exists (select from %s) from pg_class where oid = $1::regclass", table), table)
		if !unused {
			return err
		}
		return tell(ctx, tx, "drop table "+table)
	})
}
