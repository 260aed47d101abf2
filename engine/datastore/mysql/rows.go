package mysql

import (
	"bytes"
	"context"
	"encoding/binary"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	protocol "github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"
	"github.com/google/uuid"

	"millrace/engine/change"
)

// binding is how a table's logged rows become rows of its definition.
type binding struct {
	owner *watched
	// described is the table map that it was made from, less the table's number.
	described []byte
	periodEnd int
	cells     []cell
	old, next change.Row
	text      []byte
}

// cell writes one column's values as a SELECT would give them.
type cell struct {
	place   int // -1 for a generated column
	class   class
	keyword string
	length  int
	labels  []string
	convert converter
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
	m, undecodable := decode[*replication.TableMapEvent](d, e)
	if undecodable == nil && t.binding != nil && bytes.Equal(t.binding.described, described) {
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
	b := &binding{owner: t, described: described, periodEnd: l.periodEnd, old: make(change.Row, len(l.places)), next: make(change.Row, len(l.places))}
	for i, c := range t.table.Columns {
		x := cell{place: either(c.Generated == "", l.places[i], -1), class: classOf(c.Type), keyword: keyword(c.Type), labels: labelsOf(l.Columns[i].Type)}
		x.length, _ = sizes(l.Columns[i].Type)
		if x.convert, err = w.source.converter(ctx, charsetOf(c.Type.Collation)); err != nil {
			return err
		}
		b.cells = append(b.cells, x)
	}
	t.binding, w.bindings[tableNumber(e)] = b, b
	return nil
}

func (w *watch) sendRows(ctx context.Context, d decoder, e event) error {
	b := w.bindings[tableNumber(e)]
	if b == nil {
		return nil // bind has said why
	}
	rows, err := decode[*replication.RowsEvent](d, e)
	if err != nil || e.kind() == replication.PARTIAL_UPDATE_ROWS_EVENT {
		w.lapse(b.owner, change.Lapse{Cause: either(err != nil, "had rows logged that Millrace cannot decode", "had JSON logged in part, in a session that set binlog_row_value_options")})
		return nil
	}
	hasOld, hasNew := rows.Type() != replication.EnumRowsEventTypeInsert, rows.Type() != replication.EnumRowsEventTypeDelete
	if !hasOld && len(rows.Rows) > 0 && slices.ContainsFunc(b.cells, func(x cell) bool { return slices.Contains(rows.SkippedColumns[0], x.place) }) {
		w.lapse(b.owner, change.Lapse{Cause: "had new rows logged without all their values, in a session whose binlog_row_image is not FULL", Routine: true})
		return nil
	}
	for i := 0; i < len(rows.Rows); {
		c := change.Change{Table: b.owner.table}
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
		case c.Old == nil && c.New == nil: // the server's bookkeeping of past rows
			continue
		case c.Old == nil:
			c.Op = change.Insert
		case c.New == nil:
			c.Op = change.Delete
		default:
			c.Op = change.Update
			for at, v := range c.New {
				c.New[at] = either(v.State == change.Absent, c.Old[at], v)
			}
		}
		if err := w.send(c); err != nil {
			return err
		}
	}
	return nil
}

// endsOfTime are where a current row's period ends, before MariaDB 11.5 and since.
var endsOfTime = []string{"2038-01-19 03:14:07.999999", "2106-02-07 06:28:15.999999"}

// image fills row with the i-th image of an event. It returns nil for a past row of a system-versioned table.
func (b *binding) image(ctx context.Context, row change.Row, rows *replication.RowsEvent, i int) (_ change.Row, err error) {
	if b.periodEnd >= 0 {
		if end, logged := rows.Rows[i][b.periodEnd].(string); logged && !slices.Contains(endsOfTime, end) {
			return nil, nil
		}
	}
	for at, x := range b.cells {
		switch start := len(b.text); {
		case x.place < 0 || slices.Contains(rows.SkippedColumns[i], x.place):
			row[at] = change.Value{}
		case rows.Rows[i][x.place] == nil:
			row[at] = change.ValueOf(nil)
		default:
			if b.text, err = x.append(ctx, either(b.text == nil, []byte{}, b.text), rows.Rows[i][x.place]); err != nil {
				return nil, err
			}
			row[at] = change.Value{Data: b.text[start:len(b.text):len(b.text)], State: change.Present}
		}
	}
	return row, nil
}

// append takes a value as the library decodes it.
func (x *cell) append(ctx context.Context, dst []byte, decoded any) ([]byte, error) {
	switch v := decoded.(type) {
	case string:
		return x.appendString(ctx, dst, v)
	case []byte:
		return x.appendString(ctx, dst, string(v))
	case float32:
		return strconv.AppendFloat(dst, float64(v), 'g', -1, 32), nil
	case float64:
		return strconv.AppendFloat(dst, v, 'g', -1, 64), nil
	case int:
		return x.appendInteger(dst, int64(v)), nil
	case int8:
		return x.appendInteger(dst, int64(v)), nil
	case int16:
		return x.appendInteger(dst, int64(v)), nil
	case int32:
		return x.appendInteger(dst, int64(v)), nil
	case int64:
		return x.appendInteger(dst, v), nil
	case uint8:
		return x.appendInteger(dst, int64(v)), nil
	case uint16:
		return x.appendInteger(dst, int64(v)), nil
	case uint32:
		return x.appendInteger(dst, int64(v)), nil
	case uint64:
		return strconv.AppendUint(dst, v, 10), nil
	}
	return dst, change.NotSupported.Errorf("a value of type %s was logged in a form that Millrace does not know", x.keyword)
}

func (x *cell) appendInteger(dst []byte, n int64) []byte {
	switch x.class {
	case bitClass:
		return append(dst, binary.BigEndian.AppendUint64(nil, uint64(n))[8-(x.length+7)/8:]...)
	case enumClass: // 0 is what an invalid label is stored as
		if n > 0 && n <= int64(len(x.labels)) {
			dst = append(dst, x.labels[n-1]...)
		}
		return dst
	case setClass:
		separator := ""
		for i, label := range x.labels {
			if n>>i&1 != 0 {
				dst, separator = append(append(dst, separator...), label...), ","
			}
		}
		return dst
	}
	return strconv.AppendInt(dst, n, 10)
}

func (x *cell) appendString(ctx context.Context, dst []byte, text string) ([]byte, error) {
	if x.keyword == "binary" || x.class == addressClass { // the log drops the zero bytes at the end
		text += strings.Repeat("\x00", max(0, x.length-len(text)))
	}
	switch {
	case x.convert != nil:
		return x.convert(ctx, dst, text)
	case x.keyword == "uuid":
		text = uuid.UUID([]byte(text)).String()
	case x.class == addressClass:
		address, _ := netip.AddrFromSlice([]byte(text))
		return appendAddress(dst, address), nil
	case x.class == jsonClass:
		return appendJSON(dst, either(text == "", "null", text)), nil
	case x.keyword == "time" && x.length > 0 && !strings.Contains(text, "."):
		text += "." + strings.Repeat("0", x.length)
	}
	return append(dst, text...), nil
}

// appendJSON puts a space after each comma and colon between values, as the server does.
func appendJSON(dst []byte, text string) []byte {
	quoted := false
	for i := 0; i < len(text); i++ {
		switch dst = append(dst, text[i]); {
		case quoted && text[i] == '\\':
			i++
			dst = append(dst, text[i])
		case text[i] == '"':
			quoted = !quoted
		case !quoted && (text[i] == ',' || text[i] == ':') && text[i+1] != ' ':
			dst = append(dst, ' ')
		}
	}
	return dst
}

// appendAddress writes an address as MariaDB does, which shortens even a single zero group, and ends ::a.b.c.d in decimal.
func appendAddress(dst []byte, address netip.Addr) []byte {
	raw := address.AsSlice()
	if address.Is6() && bytes.Count(raw[:12], []byte{0}) == 12 && raw[12]|raw[13] != 0 {
		return netip.AddrFrom4([4]byte(raw[12:])).AppendTo(append(dst, "::"...))
	}
	text := address.String()
	if at := strings.Index(":"+text+":", ":0:"); at >= 0 && !strings.Contains(text, "::") {
		text = text[:max(0, at-1)] + "::" + text[min(len(text), at+2):]
	}
	return append(dst, text...)
}
