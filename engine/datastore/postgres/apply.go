package postgres

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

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
		w.contended, *err = true, datastore.Locked()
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
		w.queue(allowScans, anyOutcome, strconv.AppendBool(nil, allow), []byte{1})
	}
}

func (w *writer) SetAll(ctx context.Context, table *change.Table, values change.Row) (err error) {
	defer w.target.explain(&err, change.TargetNotReady)
	defer w.noteContention(&err)
	l, err := w.layoutOf(ctx, table)
	if err != nil {
		return err
	}
	var names, given []string
	var params [][]byte
	for i, f := range l.fields {
		if values[i].State != change.Absent {
			params = append(params, parameter(values[i]))
			names, given = append(names, f.name), append(given, fmt.Sprintf("$%d::%s%s", len(params), f.carrier, f.cast))
		}
	}
	w.allowScans(true)
	w.queue(fmt.Sprintf("UPDATE %s SET (%s) = ROW(%s) WHERE ROW(%[2]s) IS DISTINCT FROM ROW(%s)",
		l.target.only(), strings.Join(names, ", "), strings.Join(given, ", ")), anyOutcome, params...)
	return w.flush(ctx)
}
