package mysql

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"millrace/engine/change"
	"millrace/engine/value"
)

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
				b.andSpelled(f, v.Data)
			}
		}
		joiner = " AND "
	}
	b.add(either(joiner == "(", "TRUE", ")"))
}

// andSpelled narrows a comparison of text, which goes by the column's collation, to identical text.
func (b *builder) andSpelled(f *field, text []byte) {
	b.add(" AND CAST(CONVERT(", f.quoted, " USING utf8mb4) AS BINARY) = ")
	b.sql = appendHex(b.sql, text)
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
