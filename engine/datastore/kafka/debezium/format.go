// Package debezium writes rows and changes in Debezium's envelope, as Kafka Connect's JsonConverter does. It does no I/O.
//
// A record is always valid JSON, and valid against its own schema block. A value that its type's form cannot hold
// is an error, never a null. All that is the same for a table's records is worked out once, so a row costs no allocation.
package debezium

import (
	"slices"
	"strconv"
	"time"

	"millrace/engine/change"
	"millrace/engine/value"
)

// Op is the kind of an Event.
type Op byte

// The kinds of event.
const (
	Read     Op = 'r'
	Create   Op = 'c'
	Update   Op = 'u'
	Delete   Op = 'd'
	Truncate Op = 't'
)

// Event is what one record tells.
type Event struct {
	Op Op
	// Before and After are nil where there is no such image.
	Before, After change.Row
	// Txn has, for a Read, the snapshot's Offset and Time.
	Txn change.Txn
	// Ordinal is the event's place in its transaction or copy.
	Ordinal int64
	Sent    time.Time
}

// Format writes the records of one definition of a table. It is safe for concurrent use.
type Format struct {
	table  *change.Table
	origin Origin
	source source
	// columns has them in the table's order, and keys in the key's.
	columns, keys []column
	key, value    frame
}

type column struct {
	form
	at int
	// label is all that comes between the value before and this one.
	label    string
	required bool
	inKey    bool
}

// frame is the text around a payload. A table's NOT NULL can be dropped unseen, and a value can be made NULL on
// purpose, so a record with a NULL in a required field opens with lax, whose schema requires none.
type frame struct{ strict, lax, end string }

func (f frame) open(dst []byte, lax bool) []byte {
	if lax {
		return append(dst, f.lax...)
	}
	return append(dst, f.strict...)
}

// New returns the format of a topic. table describes the rows as mapped, and its Identity is the records' key.
func New(topic string, table *change.Table, origin Origin, withSchema bool) (*Format, error) {
	f := &Format{table: table, origin: origin, source: newSource(origin)}
	for at, c := range table.Columns {
		form, ok := formOf(c)
		if !ok {
			return nil, value.Unprintable(origin.Table, c.Name)
		}
		inKey := slices.Contains(table.Identity, at)
		f.columns = append(f.columns, column{form, at, label(at, c.Name), (c.NotNull || inKey) && form.zero != null, inKey})
	}
	for place, at := range table.Identity {
		key := f.columns[at]
		key.label = label(place, table.Columns[at].Name)
		f.keys = append(f.keys, key)
	}
	if withSchema {
		open := func(s schema) string { return `{"schema":` + s.text(false, "") + `,"payload":` }
		f.key = frame{open(f.rowSchema(topic+".Key", f.keys, false)), open(f.rowSchema(topic+".Key", f.keys, true)), "}"}
		f.value = frame{open(f.envelopeSchema(topic, false)), open(f.envelopeSchema(topic, true)), "}"}
	}
	return f, nil
}

func label(place int, name string) string {
	if place == 0 {
		return quote(name) + ":"
	}
	return "," + quote(name) + ":"
}

func (f *Format) rowSchema(name string, columns []column, lax bool) schema {
	var fields []string
	for _, c := range columns {
		fields = append(fields, c.text(lax || !c.required, f.table.Columns[c.at].Name))
	}
	return structOf(fields...).named(name, 0)
}

func (f *Format) envelopeSchema(topic string, lax bool) schema {
	row := f.rowSchema(topic+".Value", f.columns, lax)
	transaction := structOf(stringType.field("id"), int64Type.field("total_order"), int64Type.field("data_collection_order"))
	return structOf(
		row.optional("before"), row.optional("after"), f.source.schema.field("source"), transaction.named("event.block", 1).optional("transaction"),
		stringType.field("op"), int64Type.optional("ts_ms"), int64Type.optional("ts_us"), int64Type.optional("ts_ns"),
	).named(topic+".Envelope", 2)
}

// AppendKey adds a row's key, which is nothing for a table without one. After an error, dst is as it was.
func (f *Format) AppendKey(dst []byte, row change.Row) ([]byte, error) {
	if len(f.keys) == 0 {
		return dst, nil
	}
	out, err := f.appendRow(f.key.open(dst, breaksSchema(f.keys, row)), f.keys, row, keyImage)
	if err != nil {
		return dst, err
	}
	return append(out, f.key.end...), nil
}

// AppendValue adds an event's envelope. After an error, dst is as it was.
//
// An update whose before image has only the key is sent without one. A value that After lacks is sent as a marker.
func (f *Format) AppendValue(dst []byte, e Event) ([]byte, error) {
	before := e.Before
	if e.Op == Update && f.onlyKey(before) {
		before = nil
	}
	out := f.value.open(dst, breaksSchema(f.columns, before) || breaksSchema(f.columns, e.After))
	out, err := f.appendRow(append(out, `{"before":`...), f.columns, before, beforeImage)
	if err != nil {
		return dst, err
	}
	if out, err = f.appendRow(append(out, `,"after":`...), f.columns, e.After, afterImage); err != nil {
		return dst, err
	}
	out = f.source.append(append(out, `,"source":`...), e)
	out = append(append(out, `,"transaction":null,"op":"`...), byte(e.Op))
	out = strconv.AppendInt(append(out, `","ts_ms":`...), e.Sent.UnixMilli(), 10)
	return append(append(appendFinerTimes(out, e.Sent), '}'), f.value.end...), nil
}

func (f *Format) onlyKey(row change.Row) bool {
	for at := range row {
		if row[at].State != change.Absent && !f.columns[at].inKey {
			return false
		}
	}
	return len(row) > len(f.keys)
}

func breaksSchema(columns []column, row change.Row) bool {
	for i := range columns {
		if c := &columns[i]; c.required && row != nil && row[c.at].State == change.Null {
			return true
		}
	}
	return false
}

// image is where in a record a row stands, which decides what an absent value becomes.
type image int

const (
	keyImage image = iota
	beforeImage
	afterImage
)

func (f *Format) appendRow(dst []byte, columns []column, row change.Row, in image) (_ []byte, err error) {
	if row == nil {
		return append(dst, null...), nil
	}
	dst = append(dst, '{')
	for i := range columns {
		c := &columns[i]
		v := row[c.at]
		switch dst = append(dst, c.label...); {
		case v.State == change.Present:
			if dst, err = c.write(dst, v.Data); err != nil {
				return nil, f.errUnfit(row, c.at, v.Data, err)
			}
		case v.State == change.Null || in == beforeImage && !c.required:
			dst = append(dst, null...)
		case in == beforeImage:
			dst = append(dst, c.zero...)
		case in == afterImage && c.unavailable != "":
			dst = append(dst, c.unavailable...)
		default:
			return nil, f.errAbsent(c.at)
		}
	}
	return append(dst, '}'), nil
}
