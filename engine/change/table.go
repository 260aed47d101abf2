package change

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// TableID identifies a table in its datastore through renames.
type TableID uint64

// ColumnID identifies a column in its table through renames. It is never used twice.
// A negative one stands for a column of the past that the source can no longer identify.
type ColumnID int32

// TableName is a table's name exactly as it was created. A topic has no schema.
type TableName struct {
	Schema string `json:"schema"`
	Name   string `json:"name"`
}

func (n TableName) String() string {
	if n.Schema == "" {
		return n.Name
	}
	return n.Schema + "." + n.Name
}

// Encoding says how a column's values are written as bytes.
type Encoding string

// The encodings.
const (
	// PostgresBinary is the output of the type's send function.
	PostgresBinary Encoding = "postgres-binary"
	// PostgresText is the output of the type's output function: UTF-8, ISO styles, UTC.
	PostgresText Encoding = "postgres-text"
	// MySQLText is the form of MySQL's text protocol, with UTF-8 text, UTC and floats in full.
	MySQLText Encoding = "mysql-text"
)

// Type is a column's type in its own engine's terms.
type Type struct {
	// Name is the type as a column definition spells it, such as "numeric(10,2)".
	Name string `json:"name"`
	// Base is the type whose format the values have: domains resolved, no modifier.
	Base string `json:"base"`
	// Modifier is the engine's code for Base's length, precision and scale; -1 for none.
	Modifier  int32  `json:"modifier"`
	Enum      bool   `json:"enum,omitzero"`
	Collation string `json:"collation,omitzero"`
}

// Column is one column of a Table.
type Column struct {
	ID       ColumnID `json:"id"`
	Name     string   `json:"name"`
	Type     Type     `json:"type"`
	Encoding Encoding `json:"encoding,omitzero"`
	NotNull  bool     `json:"not_null,omitzero"`
	// HasDefault is set when an insert may leave the column out.
	HasDefault bool `json:"has_default,omitzero"`
	// Generated is the expression of a generated column, whose values are never carried.
	Generated string `json:"generated,omitzero"`
	// Volatile is set for a target column whose values cannot be computed again, so that no row is found by them.
	Volatile bool `json:"-"`
	// Declared is the PostgreSQL type that an embedded column stands for, where Type does not tell it.
	Declared string `json:"declared,omitzero"`
	// Attributes is the rest of a MySQL column's definition, such as its default, for a like target to repeat.
	Attributes string `json:"attributes,omitzero"`
}

// Table is a table's definition at one time. It is never changed once shared.
type Table struct {
	ID      TableID   `json:"id"`
	Name    TableName `json:"name"`
	Columns []Column  `json:"columns"`
	// Key lists the primary key's columns, as indexes into Columns.
	Key           []int `json:"key,omitzero"`
	KeyDeferrable bool  `json:"key_deferrable,omitzero"`
	// Identity lists columns that pick out one row at every step of a transaction.
	// Without any, a row is known only by all of its values.
	Identity []int `json:"identity,omitzero"`
	// Unique lists the unique indexes on plain columns, the primary key's included.
	Unique []Index `json:"unique,omitzero"`
	// Cascades lists the foreign keys whose actions change the table's rows without the source logging that.
	Cascades []Cascade `json:"cascades,omitzero"`
	// Statement is the DDL that led to this definition, where the source tells it.
	Statement string `json:"statement,omitzero"`
	// Lapse is set when the log misses something that happened to the table just before.
	Lapse *Lapse `json:"lapse,omitzero"`
	// Fills has, for the columns that this definition adds, the one value that all earlier rows hold, as the
	// engine's text. A column has no entry if that is not known, or differs from row to row.
	Fills map[ColumnID]Value `json:"fills,omitzero"`
}

// Index is a unique index.
type Index struct {
	Name    string `json:"name"`
	Columns []int  `json:"columns"`
	Primary bool   `json:"primary,omitzero"`
}

// Lapse is something that happened to a table without its rows being logged.
type Lapse struct {
	// Cause completes a sentence that begins with the table's name.
	Cause string `json:"cause"`
	// Routine lapses, such as a dropped partition, are made good by copying the table again.
	Routine bool `json:"routine,omitzero"`
	// Rewritten is set if ALTER TABLE computed a column's values anew, as it does for a new type.
	Rewritten bool `json:"rewritten,omitzero"`
	// Guessed is set if the table's changes up to Seen may have been given to the wrong columns.
	Guessed bool `json:"guessed,omitzero"`
	// Cascaded is set if all that is missing is what foreign keys did, which change tables never have.
	Cascaded bool `json:"cascaded,omitzero"`
	// Dropped is set if the table is gone.
	Dropped bool `json:"dropped,omitzero"`
	// Seen is when the lapse was found, which can be later than its place in the log.
	// Only a copy that covers this offset is sure to reflect it.
	Seen Offset `json:"seen"`
}

// ColumnNamed returns the index of the column with exactly this name, or -1.
func (t *Table) ColumnNamed(name string) int {
	return slices.IndexFunc(t.Columns, func(c Column) bool { return c.Name == name })
}

// ColumnWithID returns the index of a column, or -1.
func (t *Table) ColumnWithID(id ColumnID) int {
	return slices.IndexFunc(t.Columns, func(c Column) bool { return c.ID == id })
}

// Names returns the names of the columns with the given indexes.
func (t *Table) Names(columns []int) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = t.Columns[c].Name
	}
	return names
}

// ColumnNames returns the names of all the columns.
func (t *Table) ColumnNames() []string {
	names := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		names[i] = c.Name
	}
	return names
}

// Differences lists what changed since old that bears on the meaning of the table's rows.
func (t *Table) Differences(old *Table) []string {
	var found []string
	note := func(format string, args ...any) { found = append(found, fmt.Sprintf(format, args...)) }
	if t.Name != old.Name {
		note("it was renamed to %s", t.Name)
	}
	for _, was := range old.Columns {
		i := t.ColumnWithID(was.ID)
		if i < 0 {
			note("column %s was dropped", was.Name)
			continue
		}
		switch now := t.Columns[i]; {
		case now.Name != was.Name:
			note("column %s was renamed to %s", was.Name, now.Name)
		case now.Type.Name != was.Type.Name || now.Type.Base != was.Type.Base:
			note("column %s went from %s to %s", was.Name, was.Type.Name, now.Type.Name)
		case now.Declared != was.Declared:
			note("column %s went from %s to %s", was.Name, cmp.Or(was.Declared, was.Type.Name), cmp.Or(now.Declared, now.Type.Name))
		case now.Encoding == MySQLText && now.Type.Collation != was.Type.Collation:
			note("column %s went from the collation %s to %s", was.Name, was.Type.Collation, now.Type.Collation)
		case now.Generated != was.Generated:
			note("the generation of column %s changed", was.Name)
		}
	}
	for _, now := range t.Columns {
		if old.ColumnWithID(now.ID) < 0 {
			note("column %s was added", now.Name)
		}
	}
	if key := t.Names(t.Key); len(found) == 0 && (!slices.Equal(key, old.Names(old.Key)) || t.KeyDeferrable != old.KeyDeferrable) {
		note("its primary key changed to (%s)", strings.Join(key, ", "))
	}
	if !t.SameCascades(old) {
		note("its cascading foreign keys changed")
	}
	return found
}
