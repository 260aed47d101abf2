package embedded

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/engine/change"
	"millrace/engine/datastore/embedded/codec"
	"millrace/engine/value"
)

const (
	primaryName = "PRIMARY"
	maxColumns  = 1600
)

// tableDef is a table's definition. It is never changed once complete has been called.
type tableDef struct {
	ID change.TableID `json:"id"`
	// Version is what the log knows this definition by.
	Version    uint64           `json:"version"`
	Name       change.TableName `json:"name"`
	Collation  string           `json:"collation"`
	Comment    string           `json:"comment,omitzero"`
	Columns    []columnDef      `json:"columns"`
	LastColumn change.ColumnID  `json:"last_column"`
	// Primary holds the rows. With no parts it is keyed by a row number, and ByContent leads to that from a row's hash.
	Primary     indexDef     `json:"primary"`
	ByContent   storage      `json:"by_content,omitzero"`
	Indexes     []indexDef   `json:"indexes,omitzero"`
	ForeignKeys []foreignKey `json:"foreign_keys,omitzero"`
	Checks      []checkDef   `json:"checks,omitzero"`

	// automatic is the index of the auto-increment column, or -1.
	automatic int
	described *change.Table
}

type columnDef struct {
	ID            change.ColumnID `json:"id"`
	Name          string          `json:"name"`
	Type          codec.Type      `json:"type"`
	NotNull       bool            `json:"not_null,omitzero"`
	AutoIncrement bool            `json:"auto_increment,omitzero"`
	// These three are expressions. A virtual column is stored too.
	Default   string `json:"default,omitzero"`
	Generated string `json:"generated,omitzero"`
	OnUpdate  string `json:"on_update,omitzero"`
	Virtual   bool   `json:"virtual,omitzero"`
	Hidden    bool   `json:"hidden,omitzero"`
	Comment   string `json:"comment,omitzero"`
	Extra     string `json:"extra,omitzero"`

	typ sql.Type
}

type indexDef struct {
	Name    string  `json:"name"`
	Parts   []part  `json:"parts,omitzero"`
	Unique  bool    `json:"unique,omitzero"`
	Comment string  `json:"comment,omitzero"`
	Storage storage `json:"storage"`

	// columns gives each part's index in the table's Columns.
	columns []int
}

// part is a column of an index, or the first Length characters of one.
type part struct {
	Column change.ColumnID `json:"column"`
	Length int             `json:"length,omitzero"`
}

type checkDef struct {
	Name       string `json:"name"`
	Expression string `json:"expression"`
	Enforced   bool   `json:"enforced"`
}

func decodeTable(data []byte) (*tableDef, error) {
	t := new(tableDef)
	if err := decode(data, t); err != nil {
		return nil, err
	}
	return t, t.complete()
}

// draft returns a copy to edit.
func (t *tableDef) draft() *tableDef {
	next := *t
	next.Columns, next.Indexes = slices.Clone(t.Columns), slices.Clone(t.Indexes)
	next.ForeignKeys, next.Checks = slices.Clone(t.ForeignKeys), slices.Clone(t.Checks)
	return &next
}

// complete checks the definition, and works out what is not stored.
func (t *tableDef) complete() (err error) {
	if len(t.Columns) == 0 || len(t.Columns) > maxColumns {
		return change.LimitExceeded.Errorf("%s would have %d columns", t.Name, len(t.Columns)).Hintf("A table has 1 to %d.", maxColumns)
	}
	t.automatic = slices.IndexFunc(t.Columns, func(c columnDef) bool { return c.AutoIncrement })
	seen := map[string]bool{}
	for i := range t.Columns {
		c := &t.Columns[i]
		if seen[strings.ToLower(c.Name)] {
			return sql.ErrDuplicateColumn.New(c.Name)
		}
		if seen[strings.ToLower(c.Name)] = true; c.typ == nil {
			if c.typ, err = c.Type.Parse(); err != nil {
				return err
			}
		}
	}
	for _, index := range t.allIndexes() {
		index.columns = nil
		for _, p := range index.Parts {
			i := t.columnWithID(p.Column)
			if i < 0 {
				return codec.ErrDamaged
			}
			if c := t.Columns[i]; !codec.Ordered(c.typ) {
				return change.NotSupported.Errorf("column %s cannot be in a key or an index: its type is %s", c.Name, c.typ).
					Hintf("Index a generated column that is derived from it.")
			}
			index.columns = append(index.columns, i)
		}
	}
	t.described = t.describe()
	return nil
}

func (t *tableDef) keyless() bool { return len(t.Primary.Parts) == 0 }

func (t *tableDef) collation() sql.CollationID {
	collation, _ := sql.ParseCollation("", t.Collation, false) // a name that it gave
	return cmp.Or(collation, sql.Collation_Default)
}

// allIndexes returns the indexes, the primary key's first if there is one.
func (t *tableDef) allIndexes() (all []*indexDef) {
	if !t.keyless() {
		all = append(all, &t.Primary)
	}
	for i := range t.Indexes {
		all = append(all, &t.Indexes[i])
	}
	return all
}

func (t *tableDef) storages() []*storage {
	all := []*storage{&t.Primary.Storage}
	if t.keyless() {
		all = append(all, &t.ByContent)
	}
	for i := range t.Indexes {
		all = append(all, &t.Indexes[i].Storage)
	}
	return all
}

func (t *tableDef) indexNamed(name string) *indexDef {
	for _, index := range t.allIndexes() {
		if strings.EqualFold(index.Name, name) {
			return index
		}
	}
	return nil
}

func (t *tableDef) columnWithID(id change.ColumnID) int {
	return slices.IndexFunc(t.Columns, func(c columnDef) bool { return c.ID == id })
}

func (t *tableDef) columnNamed(name string) int {
	return slices.IndexFunc(t.Columns, func(c columnDef) bool { return strings.EqualFold(c.Name, name) })
}

// partial reports whether the index holds only the beginning of some column.
func (i *indexDef) partial() bool {
	return slices.ContainsFunc(i.Parts, func(p part) bool { return p.Length > 0 })
}

// describe gives generated columns as plain ones, since their values are stored and logged.
func (t *tableDef) describe() *change.Table {
	d := &change.Table{ID: t.ID, Name: t.Name, Key: t.Primary.columns}
	for _, c := range t.Columns {
		d.Columns = append(d.Columns, change.Column{
			ID: c.ID, Name: c.Name, Type: value.TypeOf(c.typ), Encoding: change.MySQLText, Declared: value.Declared(c.Extra),
			NotNull: c.NotNull, HasDefault: c.Default != "" || c.Generated != "" || c.AutoIncrement,
		})
	}
	for _, index := range t.allIndexes() {
		if !index.Unique {
			continue
		}
		d.Unique = append(d.Unique, change.Index{Name: index.Name, Columns: index.columns, Primary: index == &t.Primary})
		if d.Identity == nil && t.allNotNull(index.Parts) {
			d.Identity = index.columns
		}
	}
	return d
}

// newTableDef returns a draft with no columns.
func newTableDef(name change.TableName, collation sql.CollationID) *tableDef {
	return &tableDef{Name: name, Collation: cmp.Or(collation, sql.Collation_Default).Name(), Primary: indexDef{Name: primaryName, Unique: true}}
}

// defineColumn returns the stored form of the engine's column. An id of 0 asks for a new one.
func (t *tableDef) defineColumn(c *sql.Column, id change.ColumnID) (columnDef, error) {
	if c.HiddenSystem {
		return columnDef{}, errIndexKind
	}
	typ, err := codec.DescribeType(c.Type, t.collation())
	if id == 0 {
		t.LastColumn++
		id = t.LastColumn
	}
	return columnDef{
		ID: id, Name: c.Name, Type: typ, NotNull: !c.Nullable, AutoIncrement: c.AutoIncrement,
		Default: expressionText(c.Default), Generated: expressionText(c.Generated), OnUpdate: expressionText(c.OnUpdate),
		Virtual: c.Virtual, Hidden: c.Hidden, Comment: c.Comment, Extra: c.Extra,
	}, cmp.Or(err, checkName("column", c.Name))
}

// setColumns gives a draft the engine's columns and primary key. idOf returns 0 for a new column.
func (t *tableDef) setColumns(schema sql.PrimaryKeySchema, idOf func(name string) change.ColumnID) error {
	t.Columns, t.Primary.Parts, t.Primary.columns = nil, nil, nil
	for _, c := range schema.Schema {
		column, err := t.defineColumn(c, idOf(c.Name))
		if err != nil {
			return err
		}
		t.Columns = append(t.Columns, column)
	}
	for _, i := range schema.PkOrdinals {
		t.Columns[i].NotNull = true
		t.Primary.Parts = append(t.Primary.Parts, part{Column: t.Columns[i].ID})
	}
	return nil
}

// engineSchema returns a new copy each time, since the engine writes to it.
func (t *tableDef) engineSchema(database string) sql.Schema {
	schema := make(sql.Schema, len(t.Columns))
	for i, c := range t.Columns {
		schema[i] = &sql.Column{
			Name: c.Name, Source: t.Name.Name, DatabaseSource: database, Type: c.typ,
			Nullable: !c.NotNull, AutoIncrement: c.AutoIncrement, PrimaryKey: slices.Contains(t.Primary.columns, i),
			Default: unresolved(c.Default), Generated: unresolved(c.Generated), OnUpdate: unresolved(c.OnUpdate),
			// The engine overlooks the checks of a table that has a virtual column.
			Virtual: c.Virtual && len(t.Checks) == 0, Hidden: c.Hidden, Comment: c.Comment, Extra: c.Extra,
		}
	}
	return schema
}

func expressionText(e *sql.ColumnDefaultValue) string {
	if e != nil {
		if text, ok := e.Expr.(*sql.UnresolvedColumnDefault); ok {
			return text.ExprString
		}
	}
	return e.String()
}

func unresolved(text string) *sql.ColumnDefaultValue {
	if text == "" {
		return nil
	}
	return sql.NewUnresolvedColumnDefaultValue(text)
}
