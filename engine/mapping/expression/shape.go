package expression

import (
	"fmt"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"millrace/engine/change"
	"millrace/engine/value"
)

// kind fixes the Go type of a value that is not NULL. These are the SQL engine's own, but for JSON.
type kind uint8

const (
	nullKind      kind = iota // the literal NULL
	boolKind                  // bool
	intKind                   // int64
	decimalKind               // *apd.Decimal, with no positive exponent; never changed once made
	floatKind                 // float64
	textKind                  // string
	bytesKind                 // []byte
	dateKind                  // time.Time
	timestampKind             // time.Time
	timeKind                  // types.Timespan
	jsonKind                  // string, a valid document
	intervalKind              // interval

	// Only parameters have these.
	numberKind
	anyKind
)

func (k kind) String() string {
	return [...]string{"NULL", "a boolean", "an integer", "a decimal", "a float", "text", "binary data",
		"a date", "a timestamp", "a time", "JSON", "an interval", "a number", "a value"}[k]
}

func (k kind) isNumber() bool { return k == intKind || k == decimalKind || k == floatKind }

func (k kind) isInstant() bool { return k == dateKind || k == timestampKind }

// shape is what is known of a term's values before any row is seen.
type shape struct {
	kind kind
	// size bounds a text's characters, or a number's digits before the point.
	// scale bounds the digits after the point, of a number or of seconds.
	size, scale int
	// flag marks MySQL's boolean, which is an integer that may serve as a condition.
	flag bool
	// timed marks an interval that may not be whole days.
	timed bool
}

const (
	unlimited    = 1 << 28
	bigintDigits = 19
	fineScale    = 6
	maxVarChar   = 16383
)

var (
	aBool      = shape{kind: boolKind, size: 1}
	anInt      = shape{kind: intKind, size: 9}
	aBigint    = shape{kind: intKind, size: bigintDigits}
	aNumeric   = shape{kind: decimalKind, size: unlimited, scale: unlimited}
	aFloat     = shape{kind: floatKind}
	aText      = shape{kind: textKind, size: unlimited}
	someBytes  = shape{kind: bytesKind, size: unlimited}
	aDate      = shape{kind: dateKind}
	aTimestamp = shape{kind: timestampKind, scale: fineScale}
	aTime      = shape{kind: timeKind, scale: fineScale}
	aJSON      = shape{kind: jsonKind, size: unlimited}
)

func textOf(size int) shape { return shape{kind: textKind, size: min(size, unlimited)} }

func intOf(digits int) shape { return shape{kind: intKind, size: min(digits, bigintDigits)} }

func decimalOf(whole, scale int) shape {
	return shape{kind: decimalKind, size: min(whole, unlimited), scale: min(scale, unlimited)}
}

// widen returns the shape that holds the values of both. Their kinds are the same, or one is NULL.
func (s shape) widen(o shape) shape {
	switch {
	case s.kind == nullKind:
		return o
	case o.kind == nullKind:
		return s
	}
	return shape{s.kind, max(s.size, o.size), max(s.scale, o.scale), s.flag && o.flag, s.timed || o.timed}
}

// width bounds the characters of a value's text.
func (s shape) width() int {
	switch s.kind {
	case boolKind:
		return len("false")
	case intKind:
		return s.size + len("-")
	case decimalKind:
		return max(s.size, 1) + s.scale + len("-.")
	case floatKind, dateKind, timestampKind, timeKind:
		return len("294276-12-31 23:59:59.999999 BC")
	}
	return s.size
}

// declaredNumeric marks an embedded text column that holds numbers too long for a decimal.
const declaredNumeric = "numeric"

func shapeOf(c change.Column) shape {
	codec := value.Of(c)
	info, t := codec.Info, codec.Type
	switch postgres := c.Encoding != change.MySQLText; {
	case types.IsBoolean(t) && postgres:
		return aBool
	case types.IsBoolean(t):
		return shape{kind: intKind, size: info.Precision, flag: true}
	case t.Type() == sqltypes.Uint64, types.IsBit(t) && info.Precision == 64:
		return decimalOf(bigintDigits+1, 0)
	case types.IsBit(t):
		return shape{kind: intKind, size: min(info.Precision, bigintDigits), flag: info.Precision == 1}
	case types.IsInteger(t), types.IsYear(t):
		return intOf(info.Precision)
	case types.IsDecimal(t) && info.Precision > 0:
		return decimalOf(max(info.Precision-info.Scale, 0), max(info.Scale, 0))
	case types.IsDecimal(t), c.Declared == declaredNumeric:
		return aNumeric
	case types.IsFloat(t):
		return aFloat
	case t.Type() == sqltypes.Date:
		return aDate
	case types.IsTime(t):
		return shape{kind: timestampKind, scale: info.DatetimePrecision}
	case types.IsTimespan(t):
		return shape{kind: timeKind, scale: info.DatetimePrecision}
	case types.IsJSON(t), postgres && (c.Type.Base == "json" || c.Type.Base == "jsonb"):
		return aJSON
	case sqltypes.IsBinary(t.Type()), t.Type() == sqltypes.Geometry, t.Type() == sqltypes.Vector:
		return someBytes
	case info.Length > 0:
		return textOf(info.Length)
	}
	return aText
}

const exactCollation = sql.Collation_utf8mb4_0900_bin

var longText = types.CreateLongText(exactCollation)

// sqlType returns the SQL engine's type that holds every value of this shape.
func (s shape) sqlType() sql.Type {
	switch digits := max(s.size+s.scale, 1); {
	case s.kind == boolKind, s.flag:
		return types.Boolean
	case s.kind == intKind && s.size <= anInt.size:
		return types.Int32
	case s.kind == intKind:
		return types.Int64
	case s.kind == decimalKind && digits <= types.DecimalTypeMaxPrecision && s.scale <= types.DecimalTypeMaxScale:
		return types.MustCreateColumnDecimalType(uint8(digits), uint8(s.scale))
	case s.kind == floatKind:
		return types.Float64
	case s.kind == textKind && s.size <= maxVarChar:
		return types.MustCreateString(sqltypes.VarChar, int64(max(s.size, 1)), exactCollation)
	case s.kind == bytesKind:
		return types.LongBlob
	case s.kind == dateKind:
		return types.Date
	case s.kind == timestampKind:
		return types.MustCreateDatetimeType(sqltypes.Datetime, s.scale)
	case s.kind == timeKind:
		return types.Time
	case s.kind == jsonKind:
		return types.JSON
	}
	return longText
}

func (s shape) column() change.Column {
	t := s.sqlType()
	c := embedded(t)
	if s.kind == decimalKind && !types.IsDecimal(t) {
		c.Declared = declaredNumeric
	}
	return c
}

func embedded(t sql.Type) change.Column {
	return change.Column{Type: value.TypeOf(t), Encoding: change.MySQLText}
}

// typeName names a column's type for a message.
func typeName(c change.Column) string {
	if c.Declared != "" {
		return fmt.Sprintf("%s (kept as %s)", c.Declared, c.Type.Name)
	}
	return c.Type.Name
}
