package mysql

import (
	"context"
	"encoding/binary"
	"slices"
	"strings"

	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/value"
)

func (w *writer) ApplyNet(ctx context.Context, nets []datastore.Net) (err error) {
	defer w.explain(&err, change.RowRejected)
	for _, net := range nets {
		l, err := w.layoutOf(ctx, net.Table)
		if err == nil && net.Truncate {
			err = w.clear(ctx, l)
		}
		if err == nil {
			net = l.overwriting(net)
			err = w.deleteSet(ctx, l, net.Deletes)
		}
		if err == nil {
			err = w.updateSet(ctx, l, net.Updates)
		}
		if err == nil {
			err = w.insertSet(ctx, l, net.Inserts, "")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// overwriting turns a delete and an insert of one identity into an update, which costs the server half as much.
// That leaves the same row only if the insert gives every column of the target.
func (l *layout) overwriting(net datastore.Net) datastore.Net {
	if len(net.Deletes) == 0 || len(net.Inserts) == 0 || !l.upserts || len(l.fields) < len(l.target.Columns) {
		return net
	}
	var key []byte
	keyOf := func(row change.Row) []byte {
		key = key[:0]
		for _, at := range l.rows.Identity {
			key = append(binary.AppendUvarint(key, uint64(row[at].State)+uint64(len(row[at].Data))), row[at].Data...)
		}
		return key
	}
	deleted := make(map[string]int, len(net.Deletes))
	for i, c := range net.Deletes {
		deleted[string(keyOf(c.Old))] = i
	}
	next, replaced := datastore.Net{Table: net.Table, Updates: slices.Clip(net.Updates)}, make([]bool, len(net.Deletes))
	for _, c := range net.Inserts {
		if i, found := deleted[string(keyOf(c.New))]; found && !replaced[i] && l.whole(c.New) {
			c.Op, c.Old, replaced[i] = change.Update, net.Deletes[i].Old, true
			next.Updates = append(next.Updates, c)
		} else {
			next.Inserts = append(next.Inserts, c)
		}
	}
	for i, c := range net.Deletes {
		if !replaced[i] {
			next.Deletes = append(next.Deletes, c)
		}
	}
	return next
}

// whole reports whether a row has every value that the target stores.
func (l *layout) whole(row change.Row) bool {
	for at, v := range row {
		if v.State == change.Absent && l.fields[at].Generated == "" {
			return false
		}
	}
	return true
}

// inBatches writes each change, and sends them whenever there are enough.
func (w *writer) inBatches(l *layout, changes []change.Change, most int, write func(b *builder, c change.Change, first bool), send func(b *builder, n int) error) error {
	b, n := &builder{layout: l}, 0
	for i, c := range changes {
		write(b, c, n == 0)
		if n++; n == most || i+1 == len(changes) || len(b.sql)+2*(changes[i+1].Old.Size()+changes[i+1].New.Size()) >= min(batchBytes, w.maxPacket/2) {
			if err := send(b, n); err != nil {
				return err
			}
			n = 0
		}
	}
	return nil
}

// singly sends a statement for each change, many to a round trip.
func (w *writer) singly(ctx context.Context, l *layout, changes []change.Change) error {
	return w.inBatches(l, changes, batchKeys,
		func(b *builder, c change.Change, first bool) { b.add(either(first, "", ";")).change(c) },
		func(b *builder, _ int) error { return w.execute(ctx, b, 1) })
}

// matching writes, after a statement's head, the condition that finds the changes' rows, and sends it whenever there are enough.
// The server tries a row against each OR in turn, but searches an IN list.
func (w *writer) matching(l *layout, head string, changes []change.Change, send func(b *builder, n int) error) error {
	at := l.rows.Identity[0]
	f := &l.fields[at]
	if len(l.rows.Identity) > 1 || f.class != exactClass && f.class != textClass && f.class != bytesClass ||
		slices.ContainsFunc(changes, func(c change.Change) bool {
			return c.Old[at].State != change.Present || f.class == textClass && value.IsRawText(c.Old[at].Data)
		}) {
		return w.inBatches(l, changes, batchKeys, func(b *builder, c change.Change, first bool) {
			b.add(either(first, head+" WHERE ", " OR ")).match(c.Old)
		}, send)
	}
	list := head + " WHERE " + f.quoted + " IN ("
	return w.inBatches(l, changes, batchKeys,
		func(b *builder, c change.Change, first bool) {
			b.add(either(first, list, ",")).literal(f, c.Old[at].Data)
		},
		func(b *builder, n int) error { return send(b.add(")"), n) })
}

// expectEach locks the changes' rows, and fails unless a count over them is that of the changes.
func (w *writer) expectEach(ctx context.Context, l *layout, counted string, changes []change.Change) error {
	return w.matching(l, "SELECT COUNT("+counted+") FROM "+l.name, changes, func(b *builder, n int) error {
		rows, err := w.conn.ask(ctx, string(b.add(" FOR UPDATE").sql))
		if b.sql = b.sql[:0]; err == nil && number(rows[0][0]) != int64(n) {
			return miscount(number(rows[0][0]))
		}
		return either(b.err != nil, b.err, err)
	})
}

func (w *writer) deleteSet(ctx context.Context, l *layout, changes []change.Change) error {
	if len(l.rows.Identity) == 0 {
		return w.singly(ctx, l, changes)
	}
	if !l.indexed && len(changes) > 1 { // a doubled row could make up the count for a missing one
		var key []string
		for _, at := range l.rows.Identity {
			key = append(key, l.fields[at].quoted)
		}
		if err := w.expectEach(ctx, l, "DISTINCT "+strings.Join(key, ", "), changes); err != nil {
			return err
		}
	}
	return w.matching(l, "DELETE FROM "+l.name, changes, func(b *builder, n int) error { return w.execute(ctx, b, n) })
}

// updateSet makes sure that the rows are there, and then inserts over them, where that can only hit those rows.
func (w *writer) updateSet(ctx context.Context, l *layout, updates []change.Change) error {
	const worthwhile = 4
	var changes, others []change.Change
	for _, c := range updates {
		moves := func(at int) bool { return c.New[at].State != change.Present || !c.New[at].Same(c.Old[at]) } // a NULL collides with nothing
		if l.whole(c.New) && !slices.ContainsFunc(l.rows.Identity, moves) {
			changes = append(changes, c)
		} else {
			others = append(others, c)
		}
	}
	if !l.upserts || len(changes) < worthwhile || len(l.fields) < len(l.target.Columns) {
		return w.singly(ctx, l, updates)
	}
	if err := w.singly(ctx, l, others); err != nil {
		return err
	}
	if err := w.expectEach(ctx, l, "*", changes); err != nil {
		return err
	}
	var sets []string
	for _, f := range l.fields {
		if f.Generated == "" {
			sets = append(sets, f.quoted+" = "+either(w.conn.maria, "VALUES("+f.quoted+")", "millrace_new."+f.quoted))
		}
	}
	return w.insertSet(ctx, l, changes, either(w.conn.maria, "", " AS millrace_new")+" ON DUPLICATE KEY UPDATE "+strings.Join(sets, ", "))
}

func (w *writer) insertSet(ctx context.Context, l *layout, changes []change.Change, tail string) error {
	return w.inBatches(l, changes, len(changes), func(b *builder, c change.Change, first bool) {
		if first {
			b.insertHead()
		}
		b.add(either(first, "", ",")).tuple(c.New)
	}, func(b *builder, n int) error { return w.execute(ctx, b.add(tail), either(tail == "", n, anyCount)) })
}
