package postgres

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

// copyThreshold is the number of inserts from which COPY repays its extra round trips.
const copyThreshold = 200

// partRows is enough rows to repay a statement, and few enough to stay in the processor's cache while they are encoded.
const partRows = 1000

func (w *writer) Apply(ctx context.Context, changes []change.Change) (err error) {
	defer w.target.explain(&err, change.TargetNotReady)
	defer w.noteContention(&err)
	var mask []byte
	for i, c := range changes {
		l, err := w.layoutOf(ctx, c.Table)
		if err != nil {
			return err
		}
		if c.Op == change.Truncate {
			w.queue(l.clear(!w.contended), anyOutcome)
			continue
		}
		mask = l.writes(mask[:0], c)
		if err := w.queueChanges(ctx, l, changes[i:i+1], mask, i); err != nil {
			return err
		}
	}
	err = w.flush(ctx)
	if failed, ok := errors.AsType[*stepError](err); ok && failed.change >= 0 {
		return w.blame(ctx, changes[failed.change], failed)
	}
	return err
}

func (w *writer) ApplyNet(ctx context.Context, nets []datastore.Net) (err error) {
	defer w.target.explain(&err, change.RowRejected)
	defer w.noteContention(&err)
	if err := w.queueNets(ctx, nets); err != nil {
		return err
	}
	return w.flush(ctx)
}

// Finish has the server check the row counts, so that COMMIT can be sent right behind the rows.
func (w *writer) Finish(ctx context.Context, nets []datastore.Net, next datastore.Bookmark) (err error) {
	defer w.target.explain(&err, change.TargetNotReady)
	defer w.noteContention(&err)
	w.finishing = true
	err = w.queueNets(ctx, nets)
	w.finishing = false
	if err == nil && slices.ContainsFunc(w.steps, func(s step) bool { return s.rows > 0 }) {
		err = w.flush(ctx)
	}
	if err != nil {
		return err
	}
	return w.commit(ctx, next)
}

func (w *writer) queueNets(ctx context.Context, nets []datastore.Net) error {
	for _, net := range nets {
		if !net.Truncate && len(net.Deletes)+len(net.Updates)+len(net.Inserts) == 0 {
			continue
		}
		l, err := w.layoutOf(ctx, net.Table)
		if err != nil {
			return err
		}
		if net.Truncate {
			w.queue(l.clear(!w.contended), anyOutcome)
		}
		for _, set := range [...][]change.Change{net.Deletes, net.Updates} {
			if err := w.queueSet(ctx, l, set); err != nil {
				return err
			}
		}
		if len(net.Inserts) >= copyThreshold && l.copyable() {
			err = w.copy(ctx, l, newRows(net.Inserts), false)
		} else {
			err = w.queueSet(ctx, l, net.Inserts)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) noteContention(err *error) {
	if sqlState(*err) == lockNotAvailable {
		w.contended, *err = true, change.InUse.Errorf("waiting for a lock that another transaction holds on the target")
	}
}

func newRows(inserts []change.Change) datastore.Rows {
	return func() (row change.Row, _ error) {
		if len(inserts) > 0 {
			row, inserts = inserts[0].New, inserts[1:]
		}
		return row, nil
	}
}

// queueSet applies changes of one kind, and flush must follow. The server works on each part while the next is encoded.
// A set that costs a scan of the table is not divided.
func (w *writer) queueSet(ctx context.Context, l *layout, changes []change.Change) error {
	for ; len(changes) > partRows && (l.indexed || changes[0].Op == change.Insert); changes = changes[partRows:] {
		if err := w.queuePart(ctx, l, changes[:partRows]); err != nil {
			return err
		}
		if err := w.push(ctx); err != nil {
			return err
		}
	}
	return w.queuePart(ctx, l, changes)
}

// queuePart applies changes of one kind in as few statements as it can.
func (w *writer) queuePart(ctx context.Context, l *layout, changes []change.Change) error {
	groups := l.byMask(changes)
	for _, mask := range slices.Sorted(maps.Keys(groups)) {
		group := groups[mask]
		for some := range slices.Chunk(group, l.rowsPerStatement(len(group))) {
			if err := w.queueChanges(ctx, l, some, []byte(mask), -1); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *writer) queueChanges(ctx context.Context, l *layout, changes []change.Change, mask []byte, index int) error {
	s := l.statementFor(changes, mask)
	if changes[0].Op.HasOld() {
		w.allowScans(s.scans)
	}
	sql, expect, params := s.sql, step{rows: len(changes), change: index}, s.parameters(changes)
	if w.finishing && s.counting != "" {
		sql, expect, params = s.counting, anyOutcome, append(params, binary.BigEndian.AppendUint64(nil, uint64(len(changes))))
	}
	if s.reusable {
		return w.queuePrepared(ctx, sql, expect, params...)
	}
	w.queue(sql, expect, params...)
	return nil
}

func (w *writer) allowScans(allow bool) {
	if w.scanning != allow {
		w.scanning = allow
		w.queue(allowScans, anyOutcome, []byte(map[bool]string{true: "on", false: "off"}[allow]), []byte{1})
	}
}

// blame says what is wrong with a change, unless the fault is not the change's.
func (w *writer) blame(ctx context.Context, c change.Change, failed *stepError) error {
	var cause string
	cure := datastore.Mend
	switch e, answered := errors.AsType[*pgconn.PgError](failed.cause); {
	case failed.miscounted && failed.affected == 0:
		cause = "the target has no such row"
	case failed.miscounted:
		cause = fmt.Sprintf("the target has %d such rows", failed.affected)
	case !answered || !blamesRow(e):
		return failed.cause
	default:
		if c.Op == change.Update && strings.HasPrefix(e.Code, "23") && e.Code != uniqueViolation {
			e.Detail = "" // it lists the whole row, which may still hold a column that has since been excluded
		}
		cause, cure = serverSays(e), cureFor(e, cure)
	}
	return &datastore.RowError{Index: failed.change, Err: change.RowRejected.
		Errorf("cannot %s a row of %s, with %s: %s", c.Op, c.Table.Name, w.showKey(ctx, c), cause).
		Hintf("%s", cure)}
}

// blamesRow reports whether an error came from a row, or from the target's own code run on it.
func blamesRow(e *pgconn.PgError) bool {
	inFunction := strings.Contains(e.Where, "function")
	return !passing(e) && (inFunction || !strings.HasPrefix(e.Code, "42") && !strings.HasPrefix(e.Code, "25"))
}

// cureFor knows the errors that copying the table again would not cure.
func cureFor(e *pgconn.PgError, usual string) string {
	switch {
	case strings.HasPrefix(e.Routine, "enum_"):
		return "Add the label on the target, with ALTER TYPE … ADD VALUE, or RENAME VALUE if the source did that, and start the subscription again."
	case e.Code == notNullViolation:
		return "On the target, give that column a default or drop its NOT NULL. " + datastore.Reassign
	case e.Code == checkViolation, strings.HasPrefix(e.Code, "22"):
		return datastore.Refit
	case strings.HasPrefix(e.Code, "42"):
		return "Rows are written with an empty search_path. Give the target's function its own, with ALTER FUNCTION … SET search_path, and start the subscription again."
	}
	return usual
}

// showKey has the server print the values that a row is known by.
func (w *writer) showKey(ctx context.Context, c change.Change) string {
	const maxShown = 8
	row, columns := c.Old, c.Table.Identity
	if row == nil {
		row = c.New
	}
	if len(columns) == 0 {
		columns = c.Table.Key
	}
	if len(columns) == 0 {
		for i := range min(len(row), maxShown) {
			columns = append(columns, i)
		}
	}
	fields := w.layouts[c.Table.Name].fields
	_ = w.Rollback(ctx) // on a connection that is lost, the values show as bytes
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	var values []string
	for _, i := range columns {
		shown := fmt.Sprintf(`\x%.30x`, row[i].Data)
		result := w.conn.PgConn().ExecParams(ctx, fmt.Sprintf("select coalesce(left($1::%s::text, 60), 'NULL')", fields[i].carrier),
			[][]byte{parameter(row[i])}, nil, allBinary, nil).Read()
		if result.Err == nil {
			shown = string(result.Rows[0][0])
		}
		values = append(values, shown)
	}
	return fmt.Sprintf("(%s)=(%s)", strings.Join(c.Table.Names(columns), ", "), strings.Join(values, ", "))
}
