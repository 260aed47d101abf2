package postgres

import (
	"math"
	"strconv"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"
	"github.com/jackc/pgproto3/v2"
	"github.com/jackc/pgx/v5/pgtype"

	"millrace/engine/change"
	"millrace/engine/value"
	"millrace/wire/dialect"
)

// pgType is a PostgreSQL type and its width, or -1 if that varies.
type pgType struct {
	oid  uint32
	size int16
}

// typeOf returns the narrowest PostgreSQL type that holds every value of t.
func (c *conn) typeOf(t sql.Type) pgType {
	if c.session.Dialect() == dialect.Postgres && types.Boolean.Equals(t) && types.IsBoolean(t) {
		return pgType{pgtype.BoolOID, 1}
	}
	switch t.Type() {
	case sqltypes.Int8, sqltypes.Uint8, sqltypes.Int16, sqltypes.Year:
		return pgType{pgtype.Int2OID, 2}
	case sqltypes.Uint16, sqltypes.Int24, sqltypes.Uint24, sqltypes.Int32:
		return pgType{pgtype.Int4OID, 4}
	case sqltypes.Uint32, sqltypes.Int64:
		return pgType{pgtype.Int8OID, 8}
	case sqltypes.Uint64, sqltypes.Decimal:
		return pgType{pgtype.NumericOID, -1}
	case sqltypes.Float32:
		return pgType{pgtype.Float4OID, 4}
	case sqltypes.Float64:
		return pgType{pgtype.Float8OID, 8}
	case sqltypes.Binary, sqltypes.VarBinary, sqltypes.Blob, sqltypes.Bit, sqltypes.Geometry:
		return pgType{pgtype.ByteaOID, -1}
	case sqltypes.Date:
		return pgType{pgtype.DateOID, 4}
	case sqltypes.Datetime, sqltypes.Timestamp:
		return pgType{pgtype.TimestampOID, 8}
	case sqltypes.TypeJSON:
		return pgType{pgtype.JSONOID, -1}
	default:
		return pgType{pgtype.TextOID, -1}
	}
}

// fields describes a result set in the text format.
func (c *conn) fields(schema sql.Schema) []pgproto3.FieldDescription {
	var fields []pgproto3.FieldDescription
	for _, column := range schema {
		t := c.typeOf(column.Type)
		fields = append(fields, pgproto3.FieldDescription{
			Name: []byte(cString(column.Name)), DataTypeOID: t.oid, DataTypeSize: t.size, TypeModifier: -1,
		})
	}
	return fields
}

// encode appends a value that is not NULL, and that the SQL engine holds as type t, to buf.
func (c *conn) encode(buf []byte, field pgproto3.FieldDescription, t sql.Type, cell any) ([]byte, error) {
	cell, err := sql.UnwrapAny(c.formatting, cell)
	if err != nil {
		return nil, err
	}
	if text, unusual := value.Unusual(t, cell); unusual {
		return c.encodeUnusual(buf, field, cell, text)
	}
	switch field.DataTypeOID {
	case pgtype.BoolOID:
		if cell, _, err = types.Int64.Convert(c.formatting, cell); err == nil && cell != int64(0) && cell != int64(1) {
			return nil, change.NotSupported.Errorf("the tinyint(1) column %s holds %d, which is not a boolean", field.Name, cell).
				Hintf("Read it after SET dialect = 'mysql'.")
		}
		cell = cell == int64(1)
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID:
		cell, _, err = types.Int64.Convert(c.formatting, cell)
	case pgtype.Float4OID, pgtype.Float8OID, pgtype.DateOID, pgtype.TimestampOID:
		cell, _, err = t.Convert(c.formatting, cell)
	default:
		return c.encodeBytes(buf, field, t, cell)
	}
	if err != nil {
		return nil, err
	}
	switch text := field.Format == pgtype.TextFormatCode; v := cell.(type) {
	case float32:
		if text {
			return appendFloat(buf, float64(v), 32, 1e6), nil
		}
	case float64:
		if text {
			return appendFloat(buf, v, 64, 1e15), nil
		}
	case time.Time:
		if v.Equal(types.ZeroTime) {
			return c.encodeZeroDate(buf, field, t)
		}
	}
	return c.types.Encode(field.DataTypeOID, field.Format, cell, buf)
}

// encodeUnusual sends what PostgreSQL has and the SQL engine does not: infinities, NaN and distant years.
func (c *conn) encodeUnusual(buf []byte, field pgproto3.FieldDescription, cell any, text string) ([]byte, error) {
	if field.Format == pgtype.TextFormatCode {
		return append(buf, text...), nil
	}
	if at, ok := cell.(time.Time); ok && (at.Equal(value.Infinity) || at.Equal(value.NegativeInfinity)) {
		end := pgtype.InfinityModifier(at.Compare(time.Time{}))
		if cell = (pgtype.Timestamp{InfinityModifier: end, Valid: true}); field.DataTypeOID == pgtype.DateOID {
			cell = pgtype.Date{InfinityModifier: end, Valid: true}
		}
	}
	return c.types.Encode(field.DataTypeOID, field.Format, cell, buf)
}

// encodeZeroDate sends MySQL's 0000-00-00 as it is, since no date of PostgreSQL's stands for it.
func (c *conn) encodeZeroDate(buf []byte, field pgproto3.FieldDescription, t sql.Type) ([]byte, error) {
	if field.Format == pgtype.BinaryFormatCode {
		return nil, change.NotSupported.Errorf("the column %s holds a zero date, which has no binary form", field.Name).
			Hintf("Ask for the text format, or leave such rows out.")
	}
	return c.encodeBytes(buf, field, t, types.ZeroTime)
}

// appendFloat uses an exponent where PostgreSQL does. pgtype never would, and 1e300 has 301 digits.
func appendFloat(buf []byte, f float64, bits int, large float64) []byte {
	if size := math.Abs(f); size >= large || size > 0 && size < 1e-4 {
		return strconv.AppendFloat(buf, f, 'e', -1, bits)
	}
	return strconv.AppendFloat(buf, f, 'f', -1, bits)
}

// encodeBytes handles the types whose value is the engine's own text or bytes.
func (c *conn) encodeBytes(buf []byte, field pgproto3.FieldDescription, t sql.Type, cell any) ([]byte, error) {
	if text, ok := cell.(string); ok && field.DataTypeOID == pgtype.TextOID {
		return append(buf, text...), nil
	}
	formatted, err := t.SQL(c.formatting, nil, cell)
	if err != nil {
		return nil, err
	}
	switch {
	case field.DataTypeOID == pgtype.ByteaOID:
		// pgtype would take a nil slice for NULL.
		return c.types.Encode(pgtype.ByteaOID, field.Format, append([]byte{}, formatted.Raw()...), buf)
	case field.DataTypeOID == pgtype.NumericOID && field.Format == pgtype.BinaryFormatCode:
		var number pgtype.Numeric
		if err := number.Scan(formatted.ToString()); err != nil {
			return nil, err
		}
		return c.types.Encode(pgtype.NumericOID, field.Format, number, buf)
	}
	return append(buf, formatted.Raw()...), nil
}
