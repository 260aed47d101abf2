package postgres

import (
	"slices"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/jackc/pgproto3/v2"
	"github.com/jackc/pgx/v5/pgtype"
)

// declaredTypes are the parameter types that the SQL engine has a match for. It infers the others.
var declaredTypes = map[uint32]sql.Type{
	pgtype.BoolOID:        types.Boolean,
	pgtype.Int2OID:        types.Int16,
	pgtype.Int4OID:        types.Int32,
	pgtype.Int8OID:        types.Int64,
	pgtype.OIDOID:         types.Uint32,
	pgtype.Float4OID:      types.Float32,
	pgtype.Float8OID:      types.Float64,
	pgtype.NumericOID:     types.InternalDecimalType,
	pgtype.TextOID:        types.LongText,
	pgtype.VarcharOID:     types.LongText,
	pgtype.BPCharOID:      types.LongText,
	pgtype.NameOID:        types.LongText,
	pgtype.ByteaOID:       types.LongBlob,
	pgtype.DateOID:        types.Date,
	pgtype.TimestampOID:   types.DatetimeMaxPrecision,
	pgtype.TimestamptzOID: types.DatetimeMaxPrecision,
}

func isUnspecified(oid uint32) bool { return oid == 0 || oid == pgtype.UnknownOID }

// arguments decodes a Bind message's values, whose types are oids.
func (c *conn) arguments(oids []uint32, msg *pgproto3.Bind) (sql.Row, error) {
	if len(msg.Parameters) != len(oids) {
		return nil, protocolViolation.Errorf("the statement takes %d parameters, and %d were supplied", len(oids), len(msg.Parameters)).
			Hintf("Give one value for each placeholder.")
	}
	formats, err := expandFormats(msg.ParameterFormatCodes, len(oids))
	if err != nil {
		return nil, err
	}
	args := make(sql.Row, len(oids))
	for i, raw := range msg.Parameters {
		if raw == nil {
			continue
		}
		var ok bool
		args[i], ok = c.decode(oids[i], formats[i], raw)
		if text, isText := args[i].(string); !ok || isText && !utf8.ValidString(text) {
			// The value is left out, since it may be a password.
			return nil, badParameter.Errorf("parameter $%d is not a valid %s", i+1, c.typeName(oids[i])).
				Hintf("Send it in that type's text or binary form, with text in UTF-8.")
		}
	}
	return args, nil
}

// decode returns one of the kinds of value that database/sql has, which are those that a session takes.
func (c *conn) decode(oid uint32, format int16, raw []byte) (value any, ok bool) {
	t, known := c.types.TypeForOID(oid)
	if !known {
		return string(raw), format == pgtype.TextFormatCode
	}
	value, err := t.Codec.DecodeDatabaseSQLValue(c.types, oid, format, raw)
	if err != nil && format == pgtype.TextFormatCode && types.IsTime(declaredTypes[oid]) {
		// pgtype reads times only as PostgreSQL writes them. The SQL engine knows more forms.
		return string(raw), true
	}
	return value, err == nil
}

func (c *conn) typeName(oid uint32) string {
	if t, ok := c.types.TypeForOID(oid); ok {
		return t.Name
	}
	return "text value"
}

// expandFormats returns a format for each of n values. No code means text, and one applies to all.
func expandFormats(codes []int16, n int) ([]int16, error) {
	for _, code := range codes {
		if code != pgtype.TextFormatCode && code != pgtype.BinaryFormatCode {
			return nil, protocolViolation.Errorf("there is no format %d", code).Hintf("Use 0 for text or 1 for binary.")
		}
	}
	switch len(codes) {
	case 0:
		return make([]int16, n), nil
	case 1:
		return slices.Repeat(codes, n), nil
	case n:
		return codes, nil
	}
	return nil, protocolViolation.Errorf("%d formats were given for %d values", len(codes), n).Hintf("Give none, one, or one for each.")
}
