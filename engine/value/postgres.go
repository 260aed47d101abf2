package value

import (
	"bytes"
	"encoding/hex"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"millrace/engine/change"
)

// PostgreSQL's names for its types, as change.Type's Base has them.
const (
	pgBoolean     = "boolean"
	pgSmallInt    = "smallint"
	pgInteger     = "integer"
	pgBigInt      = "bigint"
	pgNumeric     = "numeric"
	pgReal        = "real"
	pgDouble      = "double precision"
	pgText        = "text"
	pgVarChar     = "character varying"
	pgChar        = "bpchar"
	pgBytea       = "bytea"
	pgDate        = "date"
	pgTimestamp   = "timestamp without time zone"
	pgTimestampTZ = "timestamp with time zone"
	pgTime        = "time without time zone"
	pgInterval    = "interval"
	pgUUID        = "uuid"
	pgJSONB       = "jsonb"
)

const (
	// modifierHeader is added to a length or a precision to make PostgreSQL's modifier.
	modifierHeader = 4
	// maxVarChar is the SQL engine's longest varchar, in characters of four bytes.
	maxVarChar = 16383
	uuidLength = 36
)

func postgresCodec(t change.Type) Codec {
	digits := finestFraction
	if t.Modifier >= 0 && t.Modifier < finestFraction {
		digits = int(t.Modifier)
	}
	switch name := t.Base; name {
	case pgBoolean:
		return Codec{types.Boolean, decodePostgresBoolean, plainInfo(name), boolean}
	case pgSmallInt:
		return integerCodec(name, types.Int16)
	case pgInteger:
		return integerCodec(name, types.Int32)
	case pgBigInt:
		return integerCodec(name, types.Int64)
	case "oid":
		return integerCodec(name, types.Uint32)
	case pgReal:
		return floatCodec(name, types.Float32)
	case pgDouble:
		return floatCodec(name, types.Float64)
	case pgNumeric:
		return numericCodec(t.Modifier)
	case pgDate:
		return dateCodec(name)
	case pgTimestamp, pgTimestampTZ:
		// The engine's TIMESTAMP ends in 2038.
		return Codec{types.MustCreateDatetimeType(sqltypes.Datetime, digits), decodeTime, timeInfo(name, digits), datetime}
	case pgTime:
		return clockCodec(name, digits)
	case pgBytea:
		return Codec{types.LongBlob, decodeBytea, lengthInfo(name, Unlimited), binary}
	case pgVarChar:
		return varCharCodec(name, int(t.Modifier)-modifierHeader)
	case pgChar:
		return varCharCodec("character", int(t.Modifier)-modifierHeader)
	case pgUUID:
		return varCharCodec(name, uuidLength)
	default:
		return textCodec(strings.Trim(name, `"`))
	}
}

func varCharCodec(name string, length int) Codec {
	codec := textCodec(name)
	if length > 0 {
		codec.Info.Length = length
	}
	if length > 0 && length <= maxVarChar {
		codec.Type = types.MustCreateString(sqltypes.VarChar, int64(length), exactCollation)
	}
	return codec
}

// numericCodec's type is not that of a column, so the engine shows each value with the digits
// that it has, however many, and NaN as NaN.
func numericCodec(modifier int32) Codec {
	codec := Codec{types.InternalDecimalType, decodeDecimal, plainInfo(pgNumeric), decimal}
	if modifier < modifierHeader {
		return codec
	}
	// The scale is the low eleven bits, signed.
	codec.Info = numberInfo(pgNumeric, int(modifier-modifierHeader)>>16, 10, int((modifier-modifierHeader)<<21>>21))
	if t, ok := decimalFor(codec.Info); ok {
		codec.Type = t
	}
	return codec
}

// decimalFor returns the engine's decimal type that holds every finite value of a numeric, if it has one.
func decimalFor(i Info) (sql.Type, bool) {
	scale := max(i.Scale, 0)
	precision := max(i.Precision-i.Scale, 0) + scale
	if i.Precision == 0 || precision > types.DecimalTypeMaxPrecision || scale > types.DecimalTypeMaxScale {
		return nil, false
	}
	return types.MustCreateDecimalType(uint8(precision), uint8(scale)), true
}

func decodePostgresBoolean(data []byte) (any, error) {
	switch string(data) {
	case "t":
		return int8(1), nil
	case "f":
		return int8(0), nil
	}
	return nil, malformed(data, "boolean")
}

func decodeBytea(data []byte) (any, error) {
	digits, ok := bytes.CutPrefix(data, []byte(`\x`))
	decoded, err := hex.AppendDecode(make([]byte, 0, len(digits)/2), digits)
	if !ok || err != nil {
		return nil, malformed(data, "bytea in hex")
	}
	return decoded, nil
}
