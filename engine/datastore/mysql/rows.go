package mysql

import (
	"bytes"
	"context"
	"slices"

	protocol "github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"

	"millrace/engine/change"
)

// binding is how a table's logged rows become rows of its definition.
type binding struct {
	owner *watched
	table *change.Table
	// past is the binding of its history, which has wantsPast set.
	past      *binding
	wantsPast bool
	// described is the table map that it was made from, less the table's number.
	described []byte
	periodEnd int
	cells     []cell
	old, next change.Row
	text      []byte
}

func tableNumber(e event) uint64 { return protocol.FixedLengthInt(e.body()[:tableNumberSize]) }

// bind takes the table map that comes before a statement's rows. A table that cannot be read has a lapse, and the others go on.
func (w *watch) bind(ctx context.Context, d decoder, e event) error {
	const maxBindings = 4096
	if len(w.bindings) > maxBindings { // a table has a new number each time that the server opens it
		for number, b := range w.bindings {
			if b.owner.binding != b || b.owner == w.named(mappedName(e)) {
				delete(w.bindings, number)
			}
		}
	}
	delete(w.bindings, tableNumber(e))
	t, described := w.named(mappedName(e)), e.body()[tableNumberSize:]
	if t == nil {
		return nil
	}
	var m *replication.TableMapEvent
	var undecodable error
	bound := t.binding != nil && bytes.Equal(t.binding.described, described)
	if !bound || !d.holds(e) {
		m, undecodable = d.tableMap(e)
	}
	if bound && undecodable == nil {
		w.bindings[tableNumber(e)] = t.binding
		return nil
	}
	var l *logged
	var err error
	if undecodable == nil {
		if l, err = w.readMap(ctx, t, m); err != nil {
			return err
		}
	}
	if l == nil {
		w.lapse(t, change.Lapse{Cause: "had rows logged without binlog_row_metadata = FULL, or with a type that Millrace cannot read"})
		return nil
	}
	if t.Trace != nil || !slices.EqualFunc(t.table.Columns, l.Columns, fits) {
		w.unsettle(t)
		present, err := w.source.describe(ctx, t.table.Name)
		if err != nil {
			return err
		}
		if present != nil && slices.EqualFunc(present.Columns, l.Columns, fits) && (present.periodEnd != "") == (l.periodEnd >= 0) {
			w.settle(t, present)
		} else {
			w.settle(t, t.reconstruct(l, present))
		}
	}
	b := &binding{owner: t, table: t.table, described: bytes.Clone(described), periodEnd: l.periodEnd, old: make(change.Row, len(l.places)), next: make(change.Row, len(l.places))}
	for i, c := range t.table.Columns {
		x := cell{place: either(c.Generated == "", l.places[i], -1), class: classOf(c.Type), keyword: keyword(c.Type), labels: labelsOf(l.Columns[i].Type)}
		x.length, _ = sizes(l.Columns[i].Type)
		if x.convert, err = w.source.converter(ctx, charsetOf(c.Type.Collation)); err != nil {
			return err
		}
		b.cells = append(b.cells, x)
	}
	if t.history && t.PeriodEnd != "" && l.periodEnd >= 0 {
		b.past = b.history(l)
	}
	t.binding, w.bindings[tableNumber(e)] = b, b
	return nil
}

func (w *watch) sendRows(ctx context.Context, d decoder, e event) error {
	b := w.bindings[tableNumber(e)]
	if b == nil {
		return nil // bind has said why
	}
	rows, err := d.rows(e)
	if err != nil || e.kind() == replication.PARTIAL_UPDATE_ROWS_EVENT {
		w.lapse(b.owner, change.Lapse{Cause: either(err != nil, "had rows logged that Millrace cannot decode", "had JSON logged in part, in a session that set binlog_row_value_options")})
		return nil
	}
	hasOld := rows.Type() != replication.EnumRowsEventTypeInsert
	if (!hasOld || b.past != nil) && len(rows.Rows) > 0 && slices.ContainsFunc(b.cells, func(x cell) bool { return slices.Contains(rows.SkippedColumns[0], x.place) }) {
		w.lapse(b.owner, change.Lapse{Cause: "had new rows logged without all their values, in a session whose binlog_row_image is not FULL", Routine: true})
		return nil
	}
	if len(rows.Rows) > 0 && slices.ContainsFunc(b.table.Identity, func(at int) bool { return slices.Contains(rows.SkippedColumns[0], b.cells[at].place) }) {
		w.lapse(b.owner, change.Lapse{Cause: "had rows logged by another of its unique keys, in a session whose binlog_row_image is not FULL", Routine: true})
		return nil
	}
	if len(e) >= largeEvent {
		defer b.forget()
	}
	if err := w.sendImages(ctx, b, rows); err != nil || b.past == nil {
		return err
	}
	return w.sendImages(ctx, b.past, rows)
}

// forget lets go of the last rows, or each table would keep its largest.
func (b *binding) forget() {
	for ; b != nil; b = b.past {
		b.text = nil
		clear(b.old)
		clear(b.next)
	}
}

func (w *watch) sendImages(ctx context.Context, b *binding, rows *replication.RowsEvent) (err error) {
	hasOld, hasNew := rows.Type() != replication.EnumRowsEventTypeInsert, rows.Type() != replication.EnumRowsEventTypeDelete
	for i := 0; i < len(rows.Rows); {
		c := change.Change{Table: b.table}
		if b.text = b.text[:0]; hasOld {
			if c.Old, err = b.image(ctx, b.old, rows, i); err != nil {
				return err
			}
			i++
		}
		if hasNew {
			if c.New, err = b.image(ctx, b.next, rows, i); err != nil {
				return err
			}
			i++
		}
		switch {
		case c.Old == nil && c.New == nil:
			continue
		case c.Old == nil:
			c.Op = change.Insert
		case c.New == nil:
			c.Op = change.Delete
		default:
			c.Op = change.Update
			c.New.Fill(c.Old)
		}
		if err := w.send(c); err != nil {
			return err
		}
		if c.Old != nil && !b.wantsPast && rows.Flags&noForeignKeyChecks == 0 {
			if err := w.sendActions(c); err != nil {
				return err
			}
		}
	}
	return nil
}

// endsOfTime are where a current row's period ends, before MariaDB 11.5 and since.
var endsOfTime = []string{"2038-01-19 03:14:07.999999", "2106-02-07 06:28:15.999999"}

// image fills row with the i-th image of an event. It returns nil for one on the other side of a period's end.
func (b *binding) image(ctx context.Context, row change.Row, rows *replication.RowsEvent, i int) (_ change.Row, err error) {
	if b.periodEnd >= 0 {
		if end, logged := rows.Rows[i][b.periodEnd].(string); (logged && !slices.Contains(endsOfTime, end)) != b.wantsPast {
			return nil, nil
		}
	}
	for at := range b.cells {
		x := &b.cells[at]
		switch start := len(b.text); {
		case x.place < 0 || slices.Contains(rows.SkippedColumns[i], x.place):
			row[at] = change.Value{}
		case rows.Rows[i][x.place] == nil:
			row[at] = change.ValueOf(nil)
		case x.verbatim(rows.Rows[i][x.place]):
			row[at] = change.ValueOf(rows.Rows[i][x.place].([]byte))
		default:
			if b.text, err = x.append(ctx, either(b.text == nil, []byte{}, b.text), rows.Rows[i][x.place]); err != nil {
				return nil, err
			}
			row[at] = change.Value{Data: b.text[start:len(b.text):len(b.text)], State: change.Present}
		}
	}
	return row, nil
}
