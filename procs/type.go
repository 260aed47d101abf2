package procs

import (
	"fmt"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"millrace/engine/change"
)

// Type is the T-SQL type of a parameter or a variable. The zero Type is that of a bare NULL.
type Type struct {
	kind kind
	// size is a length, which may be Max, or a decimal's precision.
	size  int
	scale int
}

type kind int

const (
	untyped kind = iota
	bitKind
	tinyIntKind
	smallIntKind
	intKind
	bigIntKind
	decimalKind
	floatKind
	sysnameKind
	textKind
	binaryKind
	varBinaryKind
	dateTimeKind
	dateKind
)

// Max stands for the length in nvarchar(max) and varbinary(max).
const Max = -1

const (
	maxLength    = 8000
	maxPrecision = 38
)

// The types that take no length.
var (
	Bit         = Type{kind: bitKind}
	TinyInt     = Type{kind: tinyIntKind}
	SmallInt    = Type{kind: smallIntKind}
	Int         = Type{kind: intKind}
	BigInt      = Type{kind: bigIntKind}
	Float       = Type{kind: floatKind}
	Sysname     = Type{kind: sysnameKind, size: 128}
	NVarCharMax = NVarChar(Max)
	Binary10    = Type{kind: binaryKind, size: 10}
	DateTime    = Type{kind: dateTimeKind}
)

// NVarChar is text of up to length characters.
func NVarChar(length int) Type { return Type{kind: textKind, size: length} }

// VarBinary is a string of up to length bytes.
func VarBinary(length int) Type { return Type{kind: varBinaryKind, size: length} }

var typeNames = map[string]Type{
	"bit": Bit, "tinyint": TinyInt, "smallint": SmallInt, "int": Int, "integer": Int, "bigint": BigInt,
	"float": Float, "real": Float, "sysname": Sysname, "text": NVarCharMax, "ntext": NVarCharMax,
	"datetime": DateTime, "datetime2": DateTime, "date": {kind: dateKind},
	"money": {kind: decimalKind, size: 19, scale: 4}, "uniqueidentifier": NVarChar(36),
	"decimal": {kind: decimalKind, size: 18}, "numeric": {kind: decimalKind, size: 18},
	"nvarchar": NVarChar(1), "varchar": NVarChar(1), "nchar": NVarChar(1), "char": NVarChar(1),
	"binary": {kind: binaryKind, size: 1}, "varbinary": VarBinary(1),
}

// LookupType finds the type that DECLARE names. sizes are the numbers in its parentheses, or Max.
func LookupType(name string, sizes ...int) (Type, error) {
	name = strings.ToLower(name)
	t, ok := typeNames[name]
	if !ok {
		return Type{}, noSuchType.Errorf("there is no data type %s", name).
			Hintf("A variable may be bit, tinyint, smallint, int, bigint, decimal, float, sysname, nvarchar, varchar, binary, varbinary, date or datetime.")
	}
	if len(sizes) == 0 {
		return t, nil
	}
	t.size = sizes[0]
	switch one := len(sizes) == 1; t.kind {
	case decimalKind:
		if !one {
			t.scale = sizes[1]
		}
		ok = len(sizes) <= 2 && t.size >= 1 && t.size <= maxPrecision && t.scale >= 0 && t.scale <= t.size
	case textKind, varBinaryKind, binaryKind:
		ok = one && (t.size >= 1 && t.size <= maxLength || t.size == Max && t.kind != binaryKind)
	case floatKind, dateTimeKind:
		// These are always kept at full precision.
		t.size, ok = 0, one && t.size != Max
	default:
		ok = false
	}
	if !ok {
		return Type{}, change.InvalidArgument.Errorf("%s cannot have that size", name).
			Hintf("Text and binary types take a length from 1 to %d, or max if they vary; decimal takes up to %d digits; integers take none.", maxLength, maxPrecision)
	}
	return t, nil
}

var kindNames = [...]string{
	untyped: "NULL", bitKind: "bit", tinyIntKind: "tinyint", smallIntKind: "smallint", intKind: "int", bigIntKind: "bigint",
	decimalKind: "decimal", floatKind: "float", sysnameKind: "sysname", textKind: "nvarchar",
	binaryKind: "binary", varBinaryKind: "varbinary", dateTimeKind: "datetime", dateKind: "date",
}

// String returns the type as T-SQL writes it.
func (t Type) String() string {
	switch name := kindNames[t.kind]; {
	case t.kind == decimalKind:
		return fmt.Sprintf("%s(%d,%d)", name, t.size, t.scale)
	case t.size == Max:
		return name + "(max)"
	case t.size > 0 && t.kind != sysnameKind:
		return fmt.Sprintf("%s(%d)", name, t.size)
	default:
		return name
	}
}

// nameCollation makes queries on views match names without regard to case, as procedures do.
const nameCollation = sql.Collation_utf8mb4_0900_as_ci

// SQL returns the SQL engine's type for values of t.
func (t Type) SQL() sql.Type {
	switch t.kind {
	case bitKind, tinyIntKind:
		return types.Uint8
	case smallIntKind:
		return types.Int16
	case intKind:
		return types.Int32
	case bigIntKind:
		return types.Int64
	case decimalKind:
		return types.MustCreateDecimalType(uint8(t.size), uint8(t.scale))
	case floatKind:
		return types.Float64
	case sysnameKind, textKind:
		if t.size == Max {
			return types.CreateLongText(nameCollation)
		}
		return types.MustCreateString(sqltypes.VarChar, int64(t.size), nameCollation)
	case binaryKind, varBinaryKind:
		switch {
		case t.size == Max:
			return types.LongBlob
		case t.kind == binaryKind && t.size <= 255: // the engine's longest BINARY
			return types.MustCreateBinary(sqltypes.Binary, int64(t.size))
		}
		return types.MustCreateBinary(sqltypes.VarBinary, int64(t.size))
	case dateTimeKind:
		return types.DatetimeMaxPrecision
	case dateKind:
		return types.Date
	default:
		return types.Null
	}
}

// TypeOf returns the type nearest to one of the SQL engine's. What has no counterpart is text.
func TypeOf(t sql.Type) Type {
	for _, own := range []Type{{}, TinyInt, SmallInt, Int, Binary10, {kind: dateKind}} {
		if own.SQL().Equals(t) {
			return own
		}
	}
	switch {
	case types.IsInteger(t):
		return BigInt
	case types.IsFloat(t):
		return Float
	case types.IsTime(t):
		return DateTime
	case types.IsBinaryType(t) && !types.IsJSON(t):
		return VarBinary(Max)
	}
	if d, ok := t.(sql.DecimalType); ok {
		size := min(int(d.Precision()), maxPrecision)
		return Type{kind: decimalKind, size: size, scale: min(int(d.Scale()), size)}
	}
	return NVarCharMax
}

func (t Type) isInteger() bool { return t.kind >= bitKind && t.kind <= bigIntKind }
func (t Type) isTime() bool    { return t.kind == dateTimeKind || t.kind == dateKind }
func (t Type) isText() bool    { return t.kind == sysnameKind || t.kind == textKind }
func (t Type) isBinary() bool  { return t.kind == binaryKind || t.kind == varBinaryKind }
