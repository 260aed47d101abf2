package mysql

import (
	"context"
	"fmt"
	"strings"

	protocol "github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/utils"
	"github.com/google/uuid"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

// maxWriters is how many of a subscription's writers can be connected at once, those that were cut off included.
const maxWriters = 32

// writer is a session that holds a named lock, by which a later one finds it to end it.
type writer struct {
	target       *Datastore
	conn         *conn
	subscription uuid.UUID
	// maxPacket is the longest statement that the server takes.
	maxPacket int
	layouts   map[change.TableName]*layout
	// locked has, for the tables that the open transaction keeps from being altered, the columns last seen there.
	locked, columns map[change.TableName]string
	open            bool
}

// OpenWriter implements datastore.Database. The bookmark table is made now, since DDL would commit a transaction.
func (d *Datastore) OpenWriter(ctx context.Context, subscription uuid.UUID) (_ datastore.Writer, err error) {
	defer d.explain(&err, change.TargetNotReady)
	c, err := d.connect(ctx)
	if err != nil {
		return nil, err
	}
	w := &writer{target: d, conn: c, subscription: subscription, layouts: map[change.TableName]*layout{}, locked: map[change.TableName]string{}, columns: map[change.TableName]string{}}
	if err := w.setUp(ctx); err != nil {
		c.close()
		return nil, err
	}
	return w, nil
}

func (w *writer) lockName(slot int) string {
	return literal(fmt.Sprint("millrace ", w.subscription, " ", slot))
}

func (w *writer) setUp(ctx context.Context) error {
	rows, err := w.conn.ask(ctx, "SELECT @@max_allowed_packet, @@binlog_format")
	if err != nil {
		return err
	}
	w.maxPacket = int(number(rows[0][0]))
	if err := w.conn.tell(ctx, "SET foreign_key_checks = 0, unique_checks = 1, innodb_lock_wait_timeout = 5, sql_notes = 0", createBookmarks, "SET sql_notes = 1",
		"SET SESSION TRANSACTION ISOLATION LEVEL "+either(rows[0][1] == "STATEMENT", "REPEATABLE READ", "READ COMMITTED")); err != nil {
		return err
	}
	for slot := range maxWriters {
		if taken, err := w.conn.ask(ctx, "SELECT GET_LOCK("+w.lockName(slot)+", 0)"); err != nil || taken[0][0] == "1" {
			return err
		}
	}
	return change.Unreachable.Errorf("the target still has %d sessions of this subscription", maxWriters)
}

func (w *writer) Close() { w.conn.close() }

// Fence waits for each lock, which a session gives up only after its transaction has ended.
func (w *writer) Fence(ctx context.Context) (err error) {
	defer w.target.explain(&err, change.TargetNotReady)
	query := "SELECT CONNECTION_ID()"
	for slot := range maxWriters {
		query += ", IS_USED_LOCK(" + w.lockName(slot) + ")"
	}
	rows, err := w.conn.ask(ctx, query)
	if err != nil {
		return err
	}
	for slot, holder := range rows[0][1:] {
		if holder == "" || holder == rows[0][0] {
			continue
		}
		if err := w.conn.tell(ctx, "KILL "+holder); err != nil && !is(err, protocol.ER_NO_SUCH_THREAD) {
			return err
		}
		if ended, err := w.conn.ask(ctx, "SELECT GET_LOCK("+w.lockName(slot)+", 10) AND RELEASE_LOCK("+w.lockName(slot)+")"); err != nil {
			return err
		} else if ended[0][0] != "1" {
			return change.Unreachable.Errorf("the target is still rolling back an earlier session of this subscription")
		}
	}
	return nil
}

func (w *writer) begin(ctx context.Context) error {
	if w.open {
		return nil
	}
	w.open = true
	clear(w.locked)
	return w.conn.tell(ctx, "BEGIN")
}

// Rollback forgets the tables' definitions too: they may be why the transaction failed.
func (w *writer) Rollback(ctx context.Context) (err error) {
	defer w.target.explain(&err, change.TargetNotReady)
	w.open = false
	clear(w.layouts)
	return w.conn.tell(ctx, "ROLLBACK")
}

// layoutOf returns how to write a table. Its first use in a transaction locks its definition, and checks that
// the columns are as they were, since a coarser one could round values without a warning.
func (w *writer) layoutOf(ctx context.Context, rows *change.Table) (l *layout, err error) {
	if err := w.begin(ctx); err != nil {
		return nil, err
	}
	if w.locked[rows.Name] == "" {
		result, err := w.conn.run(ctx, "SELECT * FROM "+quoteTable(rows.Name)+" LIMIT 0 FOR UPDATE")
		if err != nil {
			return nil, either(missing(err), datastore.NoTarget(rows.Name), err)
		}
		var columns strings.Builder
		for _, f := range result.Fields {
			fmt.Fprintln(&columns, string(f.Name), f.Type, f.ColumnLength, f.Decimal, f.Flag)
		}
		w.locked[rows.Name] = columns.String()
	}
	if l = w.layouts[rows.Name]; l == nil || l.rows != rows || w.columns[rows.Name] != w.locked[rows.Name] {
		if l, err = w.conn.layOut(ctx, rows); err == nil {
			w.layouts[rows.Name], w.columns[rows.Name] = l, w.locked[rows.Name]
		}
	}
	return l, err
}

// miscount is the number of rows that a statement found, in place of those expected.
type miscount uint64

func (m miscount) Error() string {
	return either(m == 0, "the target has no such row", fmt.Sprintf("the target has %d such rows", uint64(m)))
}

// anyCount stands for a number of rows that is not checked.
const anyCount = -1

// execute runs what has been built, and empties the builder. Several statements must each find so many rows.
func (w *writer) execute(ctx context.Context, b *builder, rows int) (err error) {
	sql, blanks := utils.ByteSliceToString(b.sql), b.blanks // no copy, as it is sent before the builder is used again
	if b.sql, b.blanks = b.sql[:0], 0; b.err != nil {
		return b.err
	} else if len(sql)+headerSize > w.maxPacket {
		return misfit(fmt.Sprintf("it takes a statement of %d bytes, and the target's max_allowed_packet is %d", len(sql), w.maxPacket))
	}
	warnings, statements := 0, 0
	var failure error
	if err := w.conn.within(ctx, func() error {
		_, err := w.conn.client.ExecuteMultiple(sql, func(result *protocol.Result, err error) {
			if statements++; err != nil {
				failure = err
			} else if warnings += int(result.Warnings); rows != anyCount && result.AffectedRows != uint64(rows) {
				failure = miscount(result.AffectedRows)
			}
		})
		return err
	}); err != nil || failure != nil || warnings <= blanks {
		return either(err != nil, err, failure)
	} else if statements > 1 {
		return misfit("the target warned of a value")
	}
	told, err := w.conn.ask(ctx, "SHOW WARNINGS")
	var causes []string
	for _, warning := range told {
		if code := number(warning[1]); code == protocol.ER_BINLOG_UNSAFE_STATEMENT || code == deprecatedSyntax {
			warnings--
		} else {
			causes = append(causes, warning[2])
		}
	}
	if err != nil || warnings <= blanks {
		return err
	}
	return misfit("the target would not store it exactly: " + strings.Join(causes[:min(len(causes), 3)], "; "))
}

const deprecatedSyntax = protocol.ER_WARN_DEPRECATED_SYNTAX

// explain is Datastore.explain for the calls that do not wait long for a lock.
func (w *writer) explain(err *error, refused change.Code) {
	if is(*err, protocol.ER_LOCK_WAIT_TIMEOUT) {
		*err = change.InUse.Errorf("waiting for a lock that another transaction holds on the target")
	} else if blamesRow(*err) {
		*err = change.RowRejected.Errorf("the target refused a row: %s", causeOf(*err)).Hintf("%s", cureFor(*err))
	}
	w.target.explain(err, refused)
}
