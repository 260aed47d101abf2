package procs

import (
	"bytes"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/changetable"
	"millrace/engine/value"
)

const changeTableSuffix = "_CT"

// changeLayout says which of the __$ columns a table or a function has.
type changeLayout int

const (
	netLayout changeLayout = iota
	allLayout
	tableLayout
)

// changeRows turns an instance's rows into the SQL engine's.
type changeRows struct {
	instance catalog.Instance
	layout   changeLayout
	schema   sql.Schema
	codecs   []value.Codec
}

func newChangeRows(i catalog.Instance, layout changeLayout) *changeRows {
	c := &changeRows{instance: i, layout: layout}
	add := func(from changeLayout, name string, typ sql.Type, nullable bool) {
		if layout >= from {
			c.schema = append(c.schema, &sql.Column{Name: name, Type: typ, Nullable: nullable})
		}
	}
	add(netLayout, "__$start_lsn", Binary10.SQL(), false)
	add(tableLayout, "__$end_lsn", Binary10.SQL(), true)
	add(allLayout, "__$seqval", Binary10.SQL(), false)
	add(netLayout, "__$operation", Int.SQL(), false)
	add(netLayout, "__$update_mask", maskType.SQL(), true)
	for _, column := range i.Columns {
		codec := value.Of(column)
		c.codecs = append(c.codecs, codec)
		add(netLayout, column.Name, codec.Type, true)
		c.schema[len(c.schema)-1].Extra = value.Extra(column)
	}
	add(tableLayout, "__$command_id", Int.SQL(), true)
	return c
}

var maskType = VarBinary(128)

// iterate returns the rows that next yields, and closes the reader with them.
func (c *changeRows) iterate(reader *changetable.Reader, next func(*sql.Context) (*changetable.Row, error)) sql.RowIter {
	// Neighbouring rows mostly share these two, which then need no new memory.
	var lsn change.LSN
	var mask changetable.Mask
	var lsnCell, maskCell any
	return rowIter{close: reader.Close, next: func(ctx *sql.Context) (sql.Row, error) {
		from, err := next(ctx)
		if from == nil {
			return nil, err
		}
		if from.LSN != lsn {
			lsn, lsnCell = from.LSN, from.LSN.Append(make([]byte, 0, change.LSNSize))
		}
		if !bytes.Equal(from.Mask, mask) {
			if mask, maskCell = slices.Clone(from.Mask), nil; mask != nil {
				maskCell = []byte(mask)
			}
		}
		row := append(make(sql.Row, 0, len(c.schema)), lsnCell)
		if c.layout == tableLayout {
			row = append(row, nil)
		}
		if c.layout >= allLayout {
			sequence := from.Sequence()
			row = append(row, sequence[:])
		}
		row = append(row, int32(from.Operation), maskCell)
		for i, v := range from.Values {
			if row = append(row, nil); v.State != change.Present {
				continue
			}
			if row[len(row)-1], err = c.codecs[i].Decode(v.Data); err != nil {
				return nil, c.unreadable(from, i, err)
			}
		}
		if c.layout == tableLayout {
			row = append(row, int32(from.Command))
		}
		return row, nil
	}}
}

func (c *changeRows) unreadable(row *changetable.Row, column int, cause error) error {
	captured := c.instance.Columns[column]
	return change.DefinitionChanged.Errorf("at %s, column %s of capture instance %s holds a value that cannot be read as %s: %v",
		row.LSN, captured.Name, c.instance.Name, captured.Type.Name, cause).
		Hintf("If the column's type was narrowed since, read from a later LSN, or clean up past it with sp_cdc_cleanup_change_table.")
}

func (s builtInSchema) changeTable(i catalog.Instance) sql.Table {
	rows := newChangeRows(i, tableLayout)
	const startLSN, seqval, operation = 0, 2, 3
	return newLSNTable(s.describe(i.Name+changeTableSuffix, rows.schema), []int{startLSN, seqval, operation}, func(within span) (sql.RowIter, error) {
		reader, err := s.registry.engine.ReadChanges(i)
		if err != nil {
			return nil, err
		}
		reader.Seek(within.Range, within.reverse)
		return rows.iterate(reader, func(*sql.Context) (*changetable.Row, error) { return reader.Next() }), nil
	})
}
