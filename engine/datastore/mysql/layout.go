package mysql

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/value"
)

// layout is how rows of one description go into one target table.
type layout struct {
	rows   *change.Table
	target *relation
	name   string // quoted
	// fields has an entry for each column of rows.
	fields []field
	// upserts is set if a row's identity is the only way for it to collide with another.
	upserts bool
	// indexed is set if a unique index finds a row by its identity.
	indexed bool
}

// field is the target's column for some values.
type field struct {
	change.Column
	quoted string
	class  class
	// blankIsInvalid is set for an enum without the label ''. It can still hold that, as the mark of an invalid label.
	blankIsInvalid bool
}

// Accepts implements datastore.Target.
func (d *Datastore) Accepts(ctx context.Context, table *change.Table) (err error) {
	defer d.explain(&err, change.TargetNotReady)
	_, err = read(ctx, d, func(ctx context.Context, c *conn) (*layout, error) { return c.layOut(ctx, table) })
	return err
}

func (c *conn) layOut(ctx context.Context, rows *change.Table) (*layout, error) {
	refuse := func(cause, cure string, args ...string) error {
		return change.TargetNotReady.Errorf("cannot write to %s: %s", rows.Name, cause).Hintf("%s%s", cure, strings.Join(args, ""))
	}
	r, err := c.describe(ctx, rows.Name)
	if err != nil {
		return nil, err
	} else if r == nil {
		return nil, datastore.NoTarget(rows.Name)
	}
	l := &layout{rows: rows, target: r, name: quoteTable(rows.Name)}
	if !r.transactional {
		return nil, refuse("its engine, "+r.engine+", does not commit with the bookmark", "Run on the target: ALTER TABLE ", l.name, " ENGINE = InnoDB")
	}
	triggers, err := c.ask(ctx, "SELECT TRIGGER_NAME FROM information_schema.TRIGGERS WHERE EVENT_OBJECT_SCHEMA = "+
		literal(rows.Name.Schema)+" AND EVENT_OBJECT_TABLE = "+literal(rows.Name.Name))
	if err != nil {
		return nil, err
	} else if len(triggers) > 0 {
		return nil, refuse("its trigger "+triggers[0][0]+" would fire again for replicated rows, and the server cannot silence it",
			"Run on the target: DROP TRIGGER ", quote(rows.Name.Schema), ".", quote(triggers[0][0]))
	}
	for _, from := range rows.Columns {
		at := columnLike(&r.Table, from.Name)
		if at < 0 {
			return nil, refuse("it has no column "+from.Name, "Put the column back. ", datastore.Reassign)
		}
		to := r.Columns[at]
		if from.Generated == "" && (to.Generated != "" || !holds(from, to)) {
			return nil, refuse(fmt.Sprintf("its column %s is %s, which cannot hold every %s exactly", to.Name, either(to.Generated != "", "generated", to.Type.Name), from.Type.Name),
				"On the target, change that column to ", from.Type.Name, ". ", datastore.Reassign)
		}
		class := classOf(to.Type)
		l.fields = append(l.fields, field{to, quote(to.Name), class, class == enumClass && !slices.Contains(labelsOf(to.Type), "")})
	}
	l.upserts = len(r.Unique) == 1 && slices.Equal(slices.Sorted(slices.Values(r.Names(r.Unique[0].Columns))), slices.Sorted(slices.Values(rows.Names(rows.Identity))))
	l.indexed = slices.ContainsFunc(r.Unique, func(index change.Index) bool {
		return !slices.ContainsFunc(index.Columns, func(at int) bool {
			return !slices.ContainsFunc(rows.Identity, func(i int) bool { return l.fields[i].Name == r.Columns[at].Name })
		})
	})
	return l, nil
}

// holds reports whether the server either stores a column's values exactly in another, or warns. It rounds
// floats and times without a word, and pads or trims fixed-length strings.
func holds(from, to change.Column) bool {
	have, want := classOf(from.Type), classOf(to.Type)
	switch first := keyword(to.Type); {
	case from.Type.Name == to.Type.Name:
		return true
	case want == exactClass:
		_, scale := sizes(from.Type)
		return have == exactClass && first != "year" && (scale == 0 || first == "decimal")
	case want == textClass && first != "char":
		return have == textClass || have == enumClass || have == setClass || have == jsonClass || have == addressClass || keyword(from.Type) == "decimal"
	case want == bytesClass && (first == "varbinary" || unbounded(to.Type)):
		return have == bytesClass
	case want == floatClass || want == doubleClass:
		return have == want && !strings.Contains(to.Type.Name, ",")
	case first == "char" || want == jsonClass:
		return keyword(from.Type) == first || want == jsonClass && have == textClass
	case want == enumClass || want == setClass:
		labels := labelsOf(to.Type)
		return have == want && !slices.ContainsFunc(labelsOf(from.Type), func(label string) bool { return !slices.Contains(labels, label) })
	}
	return have == want && want == timeClass && value.Widens(from, to)
}

// misfit is what is wrong with one row.
type misfit string

func (m misfit) Error() string { return string(m) }

// builder writes a statement. Its first error sticks.
type builder struct {
	*layout
	sql []byte
	// blanks counts the invalid labels written, each of which the server warns of.
	blanks int
	err    error
}

func (b *builder) add(texts ...string) *builder {
	for _, text := range texts {
		b.sql = append(b.sql, text...)
	}
	return b
}

func (b *builder) literal(f *field, data []byte) {
	if charset, bytes, raw := rawText(data); raw && f.class == textClass {
		b.add(bytes).fail(f, either(charset == charsetOf(f.Type.Collation), nil, value.ErrRawText))
		return
	}
	var err error
	if f.class == jsonClass {
		b.sql, err = appendDocument(b.sql, data)
	} else {
		b.sql, err = appendLiteral(b.sql, f.class, data)
	}
	b.fail(f, err)
}

func (b *builder) fail(f *field, why error) {
	if b.err == nil && why != nil {
		b.err = misfit(fmt.Sprintf("column %s, of type %s, cannot hold its value: %v", f.Name, f.Type.Name, why))
	}
}

// value writes what is to be stored in a column.
func (b *builder) value(at int, v change.Value) {
	switch f := &b.fields[at]; {
	case v.State == change.Absent:
		b.add("DEFAULT")
	case v.State == change.Null && f.NotNull: // the server might make a value up
		b.fail(f, errors.New("it is NULL"))
	case v.State == change.Null:
		b.add("NULL")
	case f.blankIsInvalid && len(v.Data) == 0:
		b.add("0").blanks++
	default:
		if b.literal(f, v.Data); f.class == jsonClass {
			b.fail(f, checkJSONNumbers(v.Data))
		}
	}
}

// match writes the condition that finds a row. Without an identity that is every value, byte for byte.
func (b *builder) match(row change.Row) {
	joiner := "("
	for at := range b.fields {
		f, v, exact := &b.fields[at], row[at], len(b.rows.Identity) == 0
		if exact && (v.State == change.Absent || b.rows.Columns[at].Volatile) || !exact && !slices.Contains(b.rows.Identity, at) {
			continue
		}
		switch b.add(joiner); {
		case v.State != change.Present:
			b.add(f.quoted, " IS NULL")
		case f.class == jsonClass:
			b.add("CAST(", f.quoted, " AS CHAR) = CAST(CAST(").literal(f, v.Data)
			b.add(" AS JSON) AS CHAR) COLLATE utf8mb4_bin")
		case exact && (f.class == bytesClass || f.class == textClass && value.IsRawText(v.Data)):
			b.add("CAST(", f.quoted, " AS BINARY) = ").literal(f, v.Data)
		default:
			if b.add(f.quoted, " = ").literal(f, v.Data); exact && f.class == textClass {
				b.add(" AND CAST(CONVERT(", f.quoted, " USING utf8mb4) AS BINARY) = ")
				b.sql = appendHex(b.sql, v.Data)
			}
		}
		joiner = " AND "
	}
	b.add(either(joiner == "(", "TRUE", ")"))
}

// insertHead leaves out the generated columns.
func (b *builder) insertHead() {
	joiner := " ("
	b.add("INSERT INTO ", b.name)
	for _, f := range b.fields {
		if f.Generated == "" {
			b.add(joiner, f.quoted)
			joiner = ", "
		}
	}
	b.add(") VALUES ")
}

func (b *builder) tuple(row change.Row) {
	joiner := "("
	for at := range b.fields {
		if b.fields[at].Generated == "" {
			b.add(joiner).value(at, row[at])
			joiner = ","
		}
	}
	b.add(")")
}

// update writes an UPDATE as far as its WHERE. A column that is absent is set to itself if it would otherwise take the time.
func (b *builder) update(row change.Row) {
	b.add("UPDATE ", b.name)
	joiner := " SET "
	for at, f := range b.fields {
		if f.Generated == "" && row[at].State != change.Absent {
			b.add(joiner, f.quoted, " = ").value(at, row[at])
			joiner = ", "
		} else if f.Generated == "" && (joiner == " SET " || strings.Contains(f.Attributes, "ON UPDATE")) {
			b.add(joiner, f.quoted, " = ", f.quoted)
			joiner = ", "
		}
	}
}

// change writes the statement for one change.
func (b *builder) change(c change.Change) {
	switch c.Op {
	case change.Insert:
		b.insertHead()
		b.tuple(c.New)
		return
	case change.Update:
		b.update(c.New)
	default:
		b.add("DELETE FROM ", b.name)
	}
	if b.add(" WHERE ").match(c.Old); len(b.rows.Identity) == 0 {
		b.add(" LIMIT 1")
	}
}
