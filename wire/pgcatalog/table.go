package pgcatalog

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/wire/dialect/pgtypes"
	"millrace/wire/sqlengine"
)

// Value is a value of one of PostgreSQL's types.
type Value = pgtypes.Value

// row has values by column, with int for any integer. A column that it leaves out has its default.
type row map[string]Value

// definition is one of the catalog's tables.
type definition struct {
	schema, name string
	oid          oid
	view         bool
	columns      sql.Schema
	defaults     sql.Row
	// rows is nil if there never are any.
	rows func(c *Catalog, add func(row))
}

// define reads a list of columns such as "oid oid, relkind char=r". One with no default is NULL.
func define(name, columns string, rows func(c *Catalog, add func(row))) *definition {
	d := &definition{schema: Schema, name: name, rows: rows}
	for column := range strings.SplitSeq(columns, ",") {
		spec, text, given := strings.Cut(column, "=")
		words := strings.Fields(spec)
		typ := pgtypes.ByName(words[1])
		var value Value
		if given {
			var err error
			if value, err = typ.Parse(new(pgtypes.Env), text); err != nil {
				panic(err)
			}
		}
		d.columns = append(d.columns, &sql.Column{Name: words[0], Source: name, Type: typ.Column(), Nullable: true})
		d.defaults = append(d.defaults, value)
	}
	return d
}

var (
	allDefinitions []*definition
	defineAll      sync.Once
)

func definitions() []*definition {
	defineAll.Do(func() {
		const firstOID = 12000
		fixed := map[string]oid{
			"pg_type": 1247, "pg_attribute": 1249, "pg_proc": 1255, "pg_class": 1259, "pg_database": 1262, "pg_constraint": 2606, "pg_namespace": 2615,
		}
		views := standardViews()
		for _, d := range views {
			d.schema = InformationSchema
		}
		views = append(views, summaryViews()...)
		for _, d := range views {
			d.view = true
		}
		allDefinitions = slices.Concat(relationTables(), serverTables(), emptyTables(), views)
		for i, d := range allDefinitions {
			d.oid = cmp.Or(fixed[d.name], firstOID+oid(i))
		}
	})
	return allDefinitions
}

func definitionOf(schema, name string) *definition {
	if !IsSchema(schema) || schema == Schema && !strings.HasPrefix(name, "pg_") {
		return nil
	}
	for _, d := range definitions() {
		if d.name == name && d.schema == schema {
			return d
		}
	}
	return nil
}

// TableNames lists the tables of one of the two schemas.
func TableNames(schema string) (names []string) {
	for _, d := range definitions() {
		if d.schema == schema {
			names = append(names, d.name)
		}
	}
	return names
}

// Table returns one of the catalog's tables, or nil. Its columns have a pgtypes.Column for their type.
func (c *Catalog) Table(schema, name string) sql.Table {
	if d := definitionOf(schema, name); d != nil {
		return sqlengine.MakeTable(d.name, d.columns, func() (sql.RowIter, error) { return c.read(d) })
	}
	return nil
}

func (c *Catalog) read(d *definition) (sql.RowIter, error) {
	rows, read := c.rows[d]
	if !read && d.rows != nil {
		if err := c.load(); err != nil {
			return nil, err
		}
		d.rows(c, func(given row) { rows = append(rows, d.fill(given)) })
		c.rows[d] = rows
	}
	return sql.RowsToRowIter(rows...), nil
}

func (d *definition) fill(given row) sql.Row {
	filled, used := slices.Clone(d.defaults), 0
	for i, column := range d.columns {
		v, ok := given[column.Name]
		if n, isInt := v.(int); isInt {
			v = int64(n)
		}
		if ok {
			filled[i], used = v, used+1
		}
	}
	if used < len(given) {
		panic("a row of " + d.name + " names a column that it does not have")
	}
	return filled
}

// orNull is NULL for a zero value.
func orNull[V comparable](v V) Value {
	if v == *new(V) {
		return nil
	}
	return v
}

// numbers returns the attnums of columns, as an array that counts from lower.
func numbers(places []int, lower int32) pgtypes.Array {
	array := pgtypes.Array{Lower: lower}
	for _, place := range places {
		array.Items = append(array.Items, int64(place+1))
	}
	return array
}

func vectorOf(n oid, length int) pgtypes.Array {
	return pgtypes.Array{Items: slices.Repeat([]Value{n}, length)}
}
