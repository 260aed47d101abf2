package procs

import (
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/engine/change"
)

// Columns lays out values of type R as the rows of a view or of a procedure's result set.
type Columns[R any] []Column[R]

// Schema describes the columns to the SQL engine.
func (cs Columns[R]) Schema() sql.Schema {
	schema := make(sql.Schema, len(cs))
	for i, c := range cs {
		schema[i] = &sql.Column{Name: c.name, Comment: c.doc, Type: c.typ.SQL(), Nullable: c.isNull != nil}
	}
	return schema
}

// Rows returns a row for each item.
func (cs Columns[R]) Rows(items []R) []sql.Row {
	rows := make([]sql.Row, len(items))
	for i, item := range items {
		rows[i] = make(sql.Row, len(cs))
		for j, c := range cs {
			if c.isNull == nil || !c.isNull(item) {
				v := c.value(item)
				v.typ = c.typ
				rows[i][j] = v.SQL()
			}
		}
	}
	return rows
}

// Column is a name, a doc and the way to get the value from an R. It is NOT NULL until
// NullIf or NullIfZero says otherwise.
type Column[R any] struct {
	name, doc string
	typ       Type
	value     func(R) Value
	isZero    func(R) bool
	isNull    func(R) bool
}

// NullIf makes the column NULL in the rows that absent picks, whose value is then not asked for.
func (c Column[R]) NullIf(absent func(R) bool) Column[R] {
	c.isNull = absent
	return c
}

// NullIfZero makes the column NULL where its value is Go's zero value: "", 0 or the zero time.
func (c Column[R]) NullIfZero() Column[R] { return c.NullIf(c.isZero) }

// TextColumn is an nvarchar(max) column.
func TextColumn[R any](name, doc string, get func(R) string) Column[R] {
	return column(name, doc, NVarCharMax, get, TextValue)
}

// BigIntColumn is a bigint column.
func BigIntColumn[R any](name, doc string, get func(R) int64) Column[R] {
	return column(name, doc, BigInt, get, IntValue)
}

// IntColumn is an int column.
func IntColumn[R any](name, doc string, get func(R) int) Column[R] {
	return column(name, doc, Int, get, func(n int) Value { return IntValue(int64(n)) })
}

// FloatColumn is a float column.
func FloatColumn[R any](name, doc string, get func(R) float64) Column[R] {
	return column(name, doc, Float, get, FloatValue)
}

// BitColumn is a bit column.
func BitColumn[R any](name, doc string, get func(R) bool) Column[R] {
	return column(name, doc, Bit, get, BitValue)
}

// TimeColumn is a datetime column, in UTC.
func TimeColumn[R any](name, doc string, get func(R) time.Time) Column[R] {
	return column(name, doc, DateTime, func(r R) time.Time { return get(r).UTC() }, TimeValue)
}

// LSNColumn is a binary(10) column.
func LSNColumn[R any](name, doc string, get func(R) change.LSN) Column[R] {
	return column(name, doc, Binary10, get, lsnValue)
}

// nullColumn is a column of SQL Server's that never has a value here.
func nullColumn[R any](name string, typ Type) Column[R] {
	return Column[R]{name: name, doc: "Always NULL.", typ: typ, isNull: func(R) bool { return true }}
}

func column[R any, T comparable](name, doc string, typ Type, get func(R) T, wrap func(T) Value) Column[R] {
	var zero T
	return Column[R]{
		name: name, doc: doc, typ: typ,
		value:  func(r R) Value { return wrap(get(r)) },
		isZero: func(r R) bool { return get(r) == zero },
	}
}

func either(condition bool, then, otherwise string) string {
	if condition {
		return then
	}
	return otherwise
}
