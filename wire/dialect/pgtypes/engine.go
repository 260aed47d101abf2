package pgtypes

import (
	"cmp"
	"context"
	"reflect"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"
	"github.com/dolthub/vitess/go/vt/proto/query"

	"millrace/engine/change"
	"millrace/engine/value"
)

// counterparts has the narrowest type that holds every value of one of the SQL engine's. The rest are text.
var counterparts = map[query.Type]*Type{
	sqltypes.Int8: Int2, sqltypes.Uint8: Int2, sqltypes.Int16: Int2, sqltypes.Year: Int2,
	sqltypes.Uint16: Int4, sqltypes.Int24: Int4, sqltypes.Uint24: Int4, sqltypes.Int32: Int4,
	sqltypes.Uint32: Int8, sqltypes.Int64: Int8, sqltypes.Uint64: Numeric, sqltypes.Decimal: Numeric,
	sqltypes.Float32: Float4, sqltypes.Float64: Float8, sqltypes.Char: VarChar, sqltypes.VarChar: VarChar,
	sqltypes.Binary: Bytea, sqltypes.VarBinary: Bytea, sqltypes.Blob: Bytea, sqltypes.Bit: Bytea, sqltypes.Geometry: Bytea,
	sqltypes.Date: Date, sqltypes.Time: Interval, sqltypes.Datetime: Timestamp, sqltypes.Timestamp: Timestamp, sqltypes.TypeJSON: JSONB,
}

// TypeOf returns the counterpart of one of the SQL engine's types.
func TypeOf(t sql.Type) Column { return ColumnOf(&sql.Column{Type: t}) }

// ColumnOf returns the type that a column was declared with in PostgreSQL, or else the counterpart of its own.
func ColumnOf(from *sql.Column) Column {
	if own, ok := from.Type.(Column); ok {
		return own
	}
	declared := BySpelling(value.Declared(from.Extra))
	c := cmp.Or(declared, counterparts[from.Type.Type()], Text).Column()
	if types.IsBoolean(from.Type) {
		c.Of = Bool
	}
	switch t := from.Type.(type) {
	case sql.DecimalType:
		if declared == nil && t != types.InternalDecimalType {
			c.Modifier, _ = Numeric.Modifier(int64(t.Precision()), int64(t.Scale()))
		}
	case sql.DatetimeType:
		if c.Of != Date && t.Precision() < FinestFraction {
			c.Modifier = Modifier(t.Precision())
		}
	case sql.StringType:
		if (c.Of == VarChar || c.Of == BPChar) && t.Type() != sqltypes.Text && (declared != VarChar) {
			c.Modifier = Modifier(t.MaxCharacterLength()) + modifierHeader
		}
		if c.Of.Category == StringCategory && !t.Collation().Collation().IsCaseSensitive {
			c.Collation = t.Collation()
		}
	}
	return c
}

// FromEngine takes a value that the SQL engine holds as its type t.
func (c Column) FromEngine(ctx context.Context, t sql.Type, cell any) (Value, error) {
	switch v := cell.(type) {
	case nil:
		return nil, nil
	case int64:
		if c.Of.IsInteger() {
			return cell, nil
		}
	case int32:
		if c.Of.IsInteger() {
			return int64(v), nil
		}
	case string:
		if c.Of == Text || c.Of == VarChar || c.Of == JSON {
			return cell, nil
		}
	case []byte:
		if c.Of == Bytea && v != nil {
			return cell, nil
		}
	}
	cell, err := sql.UnwrapAny(ctx, cell)
	if err != nil {
		return nil, err
	}
	switch {
	case c.Of == Bool:
		return boolFromEngine(ctx, cell)
	case c.Of.IsInteger(), c.Of == OID:
		n, _, err := types.Int64.Convert(ctx, cell)
		return n, err
	}
	switch v := cell.(type) {
	case float32:
		return float64(v), nil
	case time.Time:
		return c.timeFromEngine(v)
	case *apd.Decimal:
		if c.Modifier < 0 && t != types.InternalDecimalType && v.Exponent == -types.DecimalTypeMaxScale {
			return TrimScale(v), nil // the zeros are the stored column's, and not the value's
		}
		return c.Of.Fit(v, c.Modifier, Assignment)
	case Clock:
		if c.Of == Interval {
			return Span{Micros: int64(v)}, nil
		}
		return v, nil
	case float64:
		if c.Of == Float8 {
			return v, nil
		}
	}
	text, isText := cell.(string)
	if !isText {
		written, err := t.SQL(Formatting(), nil, cell)
		if text = written.ToString(); err != nil || c.Of == Bytea {
			return []byte(text), err
		}
	}
	v, err := c.Of.Parse(new(Env), text)
	if err != nil {
		return nil, err
	}
	return c.Of.Fit(v, c.Modifier, Explicit)
}

func boolFromEngine(ctx context.Context, cell any) (Value, error) {
	n, _, err := types.Int64.Convert(ctx, cell)
	if err == nil && n != int64(0) && n != int64(1) {
		return nil, change.NotSupported.Errorf("a tinyint(1) column holds %d, which is not a boolean", n).Hintf("Read it after SET dialect = 'mysql'.")
	}
	return n == int64(1), err
}

func (c Column) timeFromEngine(t time.Time) (Value, error) {
	var day Day
	switch {
	case t.Equal(value.Infinity):
		day = LastDay
	case t.Equal(value.NegativeInfinity):
		day = FirstDay
	case value.IsZeroDate(t):
		day = zeroDay
	case c.Of == Date:
		return DayOf(t)
	default:
		return InstantOf(t)
	}
	if c.Of == Date {
		return day, nil
	}
	return day.Start()
}

// Engine returns the SQL engine's type for the column's values. What it has no type for is text.
func (c Column) Engine() sql.Type {
	collation := cmp.Or(c.Collation, sql.Collation_utf8mb4_0900_bin)
	switch precision, scale := c.Modifier.Digits(); c.Of {
	case Bool:
		return types.Boolean
	case Int2:
		return types.Int16
	case Int4:
		return types.Int32
	case Int8, OID:
		return types.Int64
	case Float4:
		return types.Float32
	case Float8:
		return types.Float64
	case Numeric:
		if c.Modifier < 0 || precision > types.DecimalTypeMaxPrecision || scale < 0 || scale > min(precision, types.DecimalTypeMaxScale) {
			return types.InternalDecimalType
		}
		return types.MustCreateColumnDecimalType(uint8(precision), uint8(scale))
	case Bytea:
		return types.LongBlob
	case Date:
		return types.Date
	case Time:
		return types.Time
	case Timestamp, TimestampTZ:
		if c.Modifier < 0 {
			return types.DatetimeMaxPrecision
		}
		return types.MustCreateDatetimeType(sqltypes.Datetime, int(c.Modifier))
	case JSONB:
		return types.JSON
	case VarChar, BPChar:
		if t, err := types.CreateString(sqltypes.VarChar, c.Modifier.Length(), collation); err == nil && c.Modifier >= 0 {
			return t
		}
	}
	return types.CreateLongText(collation)
}

// ToStored is ToEngine for a column of the type t. MySQL's time, which may be negative or more than a day, reads as an interval.
func (c Column) ToStored(t sql.Type, v Value) (any, error) {
	span, isSpan := v.(Span)
	if !isSpan || !types.IsTimespan(t) {
		return c.ToEngine(v)
	}
	const longest = int64((839*time.Hour - time.Second) / time.Microsecond)
	if span.Months != 0 || span.Days != 0 || span.Micros > longest || span.Micros < -longest {
		return nil, Unsupported("an interval of days, or of 839 hours or more, in a time column of MySQL's")
	}
	return Clock(span.Micros), nil
}

// ToEngine returns a value as a column of the type Engine holds it. A timestamptz is in UTC there.
func (c Column) ToEngine(v Value) (any, error) {
	switch v := v.(type) {
	case nil, *apd.Decimal, []byte, Clock:
		return v, nil
	case bool:
		return int8(ordinal(v)), nil
	case int64:
		if !c.Of.IsReg() {
			return reflect.ValueOf(v).Convert(c.Engine().ValueType()).Interface(), nil
		}
	case float64:
		if c.Of == Float4 {
			return float32(v), nil
		}
		return v, nil
	case string:
		switch c.Of {
		case BPChar:
			return trimBlanks(v), nil
		case JSONB:
			return value.ParseJSON([]byte(v))
		}
	case Day:
		return timeToEngine(v, v.Time()), nil
	case Instant:
		return timeToEngine(v.Day(), v.Time()), nil
	}
	env := Env{}
	if c.Env != nil {
		env.Objects = c.Env.Objects
	}
	return c.Of.Format(&env, v)
}

func timeToEngine(day Day, finite time.Time) time.Time {
	if day.Finite() {
		return finite
	}
	return map[Day]time.Time{FirstDay: value.NegativeInfinity, LastDay: value.Infinity, zeroDay: types.ZeroTime}[day]
}

// EngineType returns the SQL engine's counterpart of a Column, and any other type as it is.
func EngineType(t sql.Type) sql.Type {
	if own, ok := t.(Column); ok {
		return own.Engine()
	}
	return t
}

// EngineSchema is EngineType, for every column.
func EngineSchema(schema sql.Schema) sql.Schema {
	converted := schema.Copy()
	for _, column := range converted {
		column.Type = EngineType(column.Type)
	}
	return converted
}

// EngineRow returns a row of the schema as one of its EngineSchema.
func EngineRow(schema sql.Schema, row sql.Row) (_ sql.Row, err error) {
	if len(schema) == 0 {
		return row, nil
	} else if _, own := schema[0].Type.(Column); !own {
		return row, nil
	}
	converted := make(sql.Row, len(row))
	for i := 0; err == nil && i < len(row); i++ {
		converted[i], err = schema[i].Type.(Column).ToEngine(row[i])
	}
	return converted, err
}
