package value

import (
	"bytes"
	"context"
	"regexp"
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"
	"github.com/dolthub/vitess/go/vt/sqlparser"

	"millrace/engine/change"
)

// TypeOf describes an embedded column's type. Name and Collation together define it, and Of gives it back.
func TypeOf(t sql.Type) change.Type {
	described := change.Type{Name: t.String(), Modifier: -1, Enum: types.IsEnum(t)}
	if collated, ok := t.(sql.TypeWithCollation); ok {
		collation := collated.Collation()
		// An enum's labels are the only place for a backslash, which the engine leaves unescaped.
		described.Name = strings.ReplaceAll(collated.StringWithTableCollation(collation), `\`, `\\`)
		if collation == sql.Collation_Unspecified {
			collation = sql.Collation_Default
		}
		if collation != sql.Collation_binary || described.Enum || types.IsSet(t) {
			described.Collation = collation.Name()
		}
	}
	described.Base, _, _ = strings.Cut(described.Name, "(")
	return described
}

// ornaments matches what a server's type can have that the SQL engine would refuse or misread.
var ornaments = regexp.MustCompile(`^(time|float|double)\([\d,]+\).*|^(float|double|decimal\(.*\)) unsigned.*`)

// usable returns the collation, or the exact one if the SQL engine cannot work with it.
func usable(name string) string {
	c, err := sql.ParseCollation("", name, false)
	if err != nil || c.Sorter() == nil || c.CharacterSet().Encoder() == nil {
		return exactCollation.Name()
	}
	return name
}

func parseType(t change.Type) (sql.Type, bool) {
	definition := strings.TrimSuffix(ornaments.ReplaceAllString(t.Name, "$1$2"), " zerofill")
	if t.Collation != "" {
		definition += " COLLATE `" + usable(t.Collation) + "`"
	}
	statement, err := sqlparser.Parse("CREATE TABLE t (c " + definition + ")")
	ddl, ok := statement.(*sqlparser.DDL)
	if err != nil || !ok || ddl.TableSpec == nil || len(ddl.TableSpec.Columns) != 1 {
		return nil, false
	}
	parsed, err := types.ColumnTypeToType(&ddl.TableSpec.Columns[0].Type)
	return parsed, err == nil
}

func mysqlCodec(described change.Type) Codec {
	t, ok := parseType(described)
	name := described.Base
	if !ok {
		return textCodec(name)
	}
	switch t.Type() {
	case sqltypes.Float32, sqltypes.Float64:
		return floatCodec(name, t)
	case sqltypes.Decimal:
		d := t.(sql.DecimalType)
		return Codec{t, decodeDecimal, numberInfo(name, int(d.Precision()), 10, int(d.Scale())), decimal}
	case sqltypes.Date:
		return dateCodec(name)
	case sqltypes.Datetime, sqltypes.Timestamp:
		return Codec{t, decodeTime, timeInfo(name, t.(sql.DatetimeType).Precision()), datetime}
	case sqltypes.Time:
		digits, _ := strconv.Atoi(strings.Trim(described.Name, "time()"))
		return clockCodec(name, digits)
	case sqltypes.Char, sqltypes.VarChar:
		return Codec{t, DecodeText, lengthInfo(name, int(t.(sql.StringType).MaxCharacterLength())), textual}
	case sqltypes.Text:
		return Codec{t, DecodeText, lengthInfo(name, Unlimited), textual}
	case sqltypes.Binary, sqltypes.VarBinary:
		return Codec{t, decodeBytes, lengthInfo(name, int(t.(sql.StringType).MaxByteLength())), binary}
	case sqltypes.Blob, sqltypes.Vector:
		return Codec{t, decodeBytes, lengthInfo(name, Unlimited), binary}
	case sqltypes.Geometry:
		return Codec{t, decodeGeometry, lengthInfo(name, Unlimited), binary}
	case sqltypes.Bit:
		return Codec{t, decodeBits, numberInfo(name, int(t.(types.BitType).NumberOfBits()), 2, 0), integer}
	case sqltypes.Enum:
		return Codec{t, enumDecoder(t.(sql.EnumType)), lengthInfo(name, Unlimited), textual}
	case sqltypes.Set:
		return Codec{t, setDecoder(t.(sql.SetType)), lengthInfo(name, Unlimited), textual}
	case sqltypes.TypeJSON:
		return Codec{t, decodeJSON, lengthInfo(name, Unlimited), textual}
	}
	if _, ok := integerTypes[t.Type()]; !ok {
		return textCodec(name)
	}
	return integerCodec(name, t)
}

func decodeBits(data []byte) (any, error) {
	if len(data) > 8 {
		return nil, malformed(data, "bit field")
	}
	var n uint64
	for _, b := range data {
		n = n<<8 | uint64(b)
	}
	return n, nil
}

func decodeGeometry(data []byte) (any, error) {
	shape, _, err := types.GeometryType{}.Convert(context.Background(), bytes.Clone(data))
	if err != nil {
		return nil, malformed(data, "geometry")
	}
	return shape, nil
}

// enumDecoder matches labels exactly. The engine's lookup would take '2' for the second label.
func enumDecoder(t sql.EnumType) func([]byte) (any, error) {
	// Index 0 is what an invalid label is stored as, outside strict mode.
	indexes := map[string]uint16{"": 0}
	for i, label := range t.Values() {
		indexes[label] = uint16(i + 1)
	}
	return func(data []byte) (any, error) {
		index, ok := indexes[string(data)]
		if !ok {
			return nil, malformed(data, "label of the enum")
		}
		return index, nil
	}
}

func setDecoder(t sql.SetType) func([]byte) (any, error) {
	bits := map[string]uint64{}
	for i, label := range t.Values() {
		bits[label] = 1 << i
	}
	return func(data []byte) (any, error) {
		var set uint64
		if len(data) == 0 {
			return set, nil
		}
		for label := range bytes.SplitSeq(data, []byte(",")) {
			bit, ok := bits[string(label)]
			if !ok {
				return nil, malformed(data, "list of the set's labels")
			}
			set |= bit
		}
		return set, nil
	}
}
