package value

import (
	"fmt"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"millrace/engine/change"
)

// Counterpart returns c as the other engine would define it, in the text encoding that it reads.
func Counterpart(c change.Column) change.Column {
	other := change.Column{ID: c.ID, Name: c.Name, NotNull: c.NotNull}
	switch {
	case c.Encoding == change.MySQLText && c.Declared != "":
		other.Type, other.Encoding = declaredType(c.Declared, Of(c)), change.PostgresText
	case c.Encoding == change.MySQLText:
		other.Type, other.Encoding = postgresType(Of(c)), change.PostgresText
	default:
		other.Type, other.Encoding = TypeOf(embeddedType(Of(c))), change.MySQLText
	}
	return other
}

// Portable returns a column of a MySQL server or an embedded database as the other would define it.
// Their collations differ even where the names are the same, so it has the one that tells all strings apart.
func Portable(c change.Column) change.Column {
	if c.Type.Collation != "" {
		c.Type.Collation = exactCollation.Name()
	}
	return change.Column{ID: c.ID, Name: c.Name, NotNull: c.NotNull, Type: TypeOf(Of(c).Type), Encoding: change.MySQLText}
}

// embeddedType differs from a change table's type only where a stored column is stricter.
func embeddedType(from Codec) sql.Type {
	if from.kind != decimal {
		return from.Type
	}
	if t, ok := decimalFor(from.Info); ok {
		return t
	}
	return longText
}

func plain(name string) change.Type { return change.Type{Name: name, Base: name, Modifier: -1} }

func timestampType(base string, digits int) change.Type {
	return change.Type{Name: fmt.Sprintf("timestamp(%d)%s", digits, base[len("timestamp"):]), Base: base, Modifier: int32(digits)}
}

// declaredType gives a declared type the length or precision that the stored one keeps for it.
func declaredType(name string, stored Codec) change.Type {
	switch length := stored.Info.Length; {
	case name == pgTimestampTZ:
		return timestampType(name, stored.Info.DatetimePrecision)
	case name == "character" && length > 0:
		return change.Type{Name: fmt.Sprintf("character(%d)", length), Base: pgChar, Modifier: int32(length) + modifierHeader}
	case name == "character":
		return plain(pgChar)
	}
	return plain(name)
}

func postgresType(from Codec) change.Type {
	numeric := func(precision, scale int) change.Type {
		name := fmt.Sprintf("numeric(%d,%d)", precision, scale)
		return change.Type{Name: name, Base: pgNumeric, Modifier: int32(precision<<16|scale) + modifierHeader}
	}
	if types.IsBoolean(from.Type) {
		return plain(pgBoolean)
	}
	switch from.Type.Type() {
	case sqltypes.Int8, sqltypes.Uint8, sqltypes.Int16, sqltypes.Year:
		return plain(pgSmallInt)
	case sqltypes.Uint16, sqltypes.Int24, sqltypes.Uint24, sqltypes.Int32:
		return plain(pgInteger)
	case sqltypes.Uint32, sqltypes.Int64:
		return plain(pgBigInt)
	case sqltypes.Uint64, sqltypes.Bit:
		if from.Type.Type() == sqltypes.Bit && from.Info.Precision < 64 {
			return plain(pgBigInt)
		}
		return numeric(integerTypes[sqltypes.Uint64].digits, 0)
	case sqltypes.Decimal:
		return numeric(from.Info.Precision, from.Info.Scale)
	case sqltypes.Float32:
		return plain(pgReal)
	case sqltypes.Float64:
		return plain(pgDouble)
	case sqltypes.Date:
		return plain(pgDate)
	case sqltypes.Datetime:
		return timestampType(pgTimestamp, from.Info.DatetimePrecision)
	case sqltypes.Timestamp:
		return timestampType(pgTimestampTZ, from.Info.DatetimePrecision)
	case sqltypes.Time: // a span of up to 838 hours, either way
		return plain(pgInterval)
	case sqltypes.TypeJSON:
		return plain(pgJSONB)
	}
	switch length := from.Info.Length; {
	case from.kind == binary:
		return plain(pgBytea)
	case length > 0: // not char(n), which would pad
		return change.Type{Name: fmt.Sprintf("%s(%d)", pgVarChar, length), Base: pgVarChar, Modifier: int32(length) + modifierHeader}
	}
	return plain(pgText)
}
