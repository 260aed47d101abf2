package postgres

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/jackc/pgproto3/v2"

	"millrace/engine/value"
	"millrace/wire/dialect"
	"millrace/wire/dialect/pgtypes"
)

// The codes of the formats.
const (
	textFormat = iota
	binaryFormat
)

// column is one of a result, with the type in which it is sent.
type column struct {
	pgtypes.Column
	// engine is set if its values come as the SQL engine holds them.
	engine *sql.Column
}

func (c *conn) columns(schema sql.Schema) (columns []column) {
	formats := c.session.Formats()
	for _, from := range schema {
		sent := column{Column: pgtypes.ColumnOf(from)}
		if sent.Env == nil {
			sent.Env, sent.engine = formats, from
			switch {
			case sent.Of == pgtypes.Bool && c.session.Dialect() != dialect.Postgres:
				sent.Of = pgtypes.Int2
			case types.IsTimespan(from.Type) && sent.Of != pgtypes.Time: // MySQL's may be negative, or more than a day
				sent.Of = pgtypes.Text
			}
		}
		columns = append(columns, sent)
	}
	return columns
}

// fields describes a result set in the text format.
func (c *conn) fields(schema sql.Schema) (fields []pgproto3.FieldDescription) {
	if schema != nil {
		fields = []pgproto3.FieldDescription{} // a query may have no columns
	}
	for i, t := range c.columns(schema) {
		fields = append(fields, pgproto3.FieldDescription{
			Name: []byte(cString(schema[i].Name)), TableOID: t.Table, TableAttributeNumber: uint16(t.Number),
			DataTypeOID: t.Of.OID, DataTypeSize: t.Of.Size, TypeModifier: int32(t.Modifier),
		})
	}
	return fields
}

// encode appends a value that is not NULL.
func (c column) encode(buf []byte, format int16, v pgtypes.Value) (_ []byte, err error) {
	if c.engine != nil {
		if v, err = c.fromEngine(v); err != nil {
			return nil, err
		}
	}
	if format == binaryFormat {
		return c.Of.AppendBinary(buf, v)
	}
	return c.Of.AppendText(c.Env, buf, v)
}

// fromEngine ignores the sizes of a type, which the engine only guesses for what it computes.
func (c column) fromEngine(cell any) (pgtypes.Value, error) {
	ctx, t := pgtypes.Formatting(), c.engine.Type
	if _, unusual := value.Unusual(t, cell); types.IsTimespan(t) || types.IsDecimal(t) && !unusual && !value.KeepsScale(c.engine.Extra) {
		text, err := t.SQL(ctx, nil, cell)
		if err != nil {
			return nil, err
		}
		cell = text.ToString()
	}
	if c.Of != pgtypes.BPChar {
		c.Modifier = pgtypes.NoModifier
	}
	return c.FromEngine(ctx, t, cell)
}
