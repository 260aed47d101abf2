package mysql

import (
	"math"
	"strconv"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"
	"github.com/dolthub/vitess/go/vt/proto/query"

	"millrace/engine/change"
	"millrace/engine/value"
	"millrace/wire/dialect/pgtypes"
)

const (
	// textCollation is a utf8mb4 collation that both MySQL's and MariaDB's clients know.
	textCollation   = byte(sql.Collation_utf8mb4_general_ci)
	binaryCollation = byte(sql.Collation_binary)
	// floatingScale is the number of decimals of a type that has no fixed number.
	floatingScale = 31
)

// sendColumns describes a result's columns, or a statement's parameters.
func (c *conn) sendColumns(schema sql.Schema) {
	for _, column := range pgtypes.EngineSchema(schema) {
		code, flags := sqltypes.TypeToMySQL(column.Type.Type())
		if !column.Nullable {
			flags |= int64(query.MySqlFlag_NOT_NULL_FLAG)
		}
		collation := binaryCollation
		if t := column.Type.Type(); sqltypes.IsText(t) || t == sqltypes.Enum || t == sqltypes.Set || t == sqltypes.TypeJSON {
			collation = textCollation
		}
		width := column.Type.MaxTextResponseByteLength(pgtypes.Formatting())
		if types.IsBoolean(column.Type) { // which drivers know by its width alone
			width = 1
		}
		const fixedFieldsLength = 12
		c.send(c.packet().string("def").string(column.DatabaseSource).string(column.Source).string(column.Source).
			string(column.Name).string(column.Name).length(fixedFieldsLength).
			uint16(uint16(collation)).uint32(width).
			byte(byte(code)).uint16(uint16(flags)).byte(scale(column.Type)).zeros(2))
	}
	c.sendEOF(0, false)
}

func scale(t sql.Type) byte {
	switch t := t.(type) {
	case sql.DecimalType:
		return t.Scale()
	case sql.DatetimeType:
		return byte(t.Precision())
	case types.TimeType:
		return 6
	}
	if types.IsFloat(t) {
		return floatingScale
	}
	return 0
}

func textRow(p packet, schema sql.Schema, row sql.Row) (packet, error) {
	for i, column := range schema {
		if row[i] == nil {
			p = p.byte(nullValue)
			continue
		}
		text, err := cellText(column.Type, row[i])
		if err != nil {
			return nil, unsendable(column, err)
		}
		p = p.bytes(text)
	}
	return p, nil
}

// cellText writes what MySQL has no form for, such as an infinite date, as PostgreSQL does.
func cellText(typ sql.Type, cell any) ([]byte, error) {
	if text, unusual := value.Unusual(typ, cell); unusual {
		return []byte(text), nil
	}
	text, err := typ.SQL(pgtypes.Formatting(), nil, cell)
	return text.Raw(), err
}

func unsendable(column *sql.Column, cause error) error {
	return change.NotSupported.Errorf("a value of the column %s has no form in this protocol: %v", column.Name, cause).
		Hintf("Send the query as text, not prepared, or use the PostgreSQL protocol.")
}

// binaryRow starts with a zero byte and a bitmap of NULLs, whose first two bits are not used.
func binaryRow(p packet, schema sql.Schema, row sql.Row) (_ packet, err error) {
	const unusedBits = 2
	p = p.zeros(1 + (len(schema)+unusedBits+7)/8)
	for i, column := range schema {
		if bit := i + unusedBits; row[i] == nil {
			p[1+bit/8] |= 1 << (bit % 8)
		} else if p, err = binaryValue(p, column.Type, row[i]); err != nil {
			return nil, unsendable(column, err)
		}
	}
	return p, nil
}

// binaryValue works from the value's text, so that both formats say the same.
func binaryValue(p packet, typ sql.Type, cell any) (packet, error) {
	raw, err := cellText(typ, cell)
	if err != nil {
		return nil, err
	}
	code, _ := sqltypes.TypeToMySQL(typ.Type())
	switch text := string(raw); code {
	case typeTiny, typeShort, typeYear, typeInt24, typeLong, typeLongLong:
		if sqltypes.IsUnsigned(typ.Type()) {
			n, err := strconv.ParseUint(text, 10, 64)
			return p.integer(n, integerSize(byte(code))), err
		}
		n, err := strconv.ParseInt(text, 10, 64)
		return p.integer(uint64(n), integerSize(byte(code))), err
	case typeFloat:
		f, err := strconv.ParseFloat(text, 32)
		return p.uint32(math.Float32bits(float32(f))), err
	case typeDouble:
		f, err := strconv.ParseFloat(text, 64)
		return p.integer(math.Float64bits(f), 8), err
	case typeDate, typeDateTime, typeTimestamp:
		return binaryDateTime(p, text)
	case typeTime:
		span, err := types.Time.ConvertToTimeDuration(cell)
		return binaryTime(p, span), err
	default:
		return p.bytes(raw), nil
	}
}

func binaryDateTime(p packet, text string) (packet, error) {
	if len(text) >= len(time.DateOnly) && text[:len(time.DateOnly)] == "0000-00-00" {
		return p.byte(0), nil
	}
	if day, err := time.Parse(time.DateOnly, text); err == nil {
		return p.byte(4).uint16(uint16(day.Year())).byte(byte(day.Month())).byte(byte(day.Day())), nil
	}
	t, err := time.Parse(time.DateTime, text)
	return p.byte(11).uint16(uint16(t.Year())).byte(byte(t.Month())).byte(byte(t.Day())).
		byte(byte(t.Hour())).byte(byte(t.Minute())).byte(byte(t.Second())).uint32(uint32(t.Nanosecond() / 1000)), err
}

func binaryTime(p packet, span time.Duration) packet {
	var negative byte
	if span < 0 {
		negative, span = 1, -span
	}
	return p.byte(12).byte(negative).uint32(uint32(span / (24 * time.Hour))).byte(byte(span / time.Hour % 24)).
		byte(byte(span / time.Minute % 60)).byte(byte(span / time.Second % 60)).uint32(uint32(span % time.Second / time.Microsecond))
}
