package value

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"millrace/engine/change"
)

// varying names the types that hold a string as it is, up to some length.
var varying = []string{pgText, pgVarChar, "varchar", "tinytext", "mediumtext", "longtext", "varbinary", "tinyblob", "blob", "mediumblob", "longblob"}

// KeepsValues reports whether an engine's own cast from one type to another gives every value that it accepts its old meaning.
func KeepsValues(from, to change.Column) bool {
	a, b := Of(from), Of(to)
	have, want := a.Info, b.Info
	switch {
	case sameThroughDomain(from, to):
		return true
	case from.Encoding == change.MySQLText && from.Type.Name != to.Type.Name && respells(from.Type, a, to.Type, b):
		return false
	case a.kind == integer && (b.kind == integer || b.kind == decimal):
		return want.Scale >= 0
	case a.kind == decimal && (b.kind == integer || b.kind == decimal):
		return want.Precision == 0 || have.Precision > 0 && want.Scale >= have.Scale
	case slices.Contains(varying, want.DataType):
		return (a.kind == binary) == (b.kind == binary)
	case a.kind != b.kind:
		return false
	case a.kind == float:
		return want.Precision >= have.Precision
	case a.kind == datetime || a.kind == clock:
		return want.DataType == have.DataType && want.DatetimePrecision >= have.DatetimePrecision
	}
	return from.Type.Base == to.Type.Base // a longer char, or more labels
}

// respells reports whether MySQL's cast between two types changes some values without a word.
func respells(from change.Type, a Codec, to change.Type, b Codec) bool {
	have, want := a.Type.Type(), b.Type.Type()
	switch {
	case want == sqltypes.Year || want == sqltypes.Bit: // 5 becomes 2005, and a negative number its bits
		return have != want
	case want == sqltypes.Binary: // it pads
		return true
	case b.kind == float: // double(5,2) rounds
		return strings.Contains(to.Name, ",")
	case want == sqltypes.Enum || want == sqltypes.Set: // labels are matched without regard to case, and a set lists them in its order
		was, now := labels(a.Type), labels(b.Type)
		if now = slices.DeleteFunc(now, func(label string) bool { return !slices.Contains(was, label) }); want == sqltypes.Enum {
			return len(now) != len(was)
		}
		return !slices.Equal(now, was)
	case b.kind == textual: // this takes in a decimal that is too fine for the SQL engine
		return a.kind == float || have == sqltypes.Timestamp || have == sqltypes.Bit || strings.HasSuffix(from.Name, " zerofill") || to.Base == "decimal"
	}
	return false
}

func labels(t sql.Type) []string {
	if listed, ok := t.(interface{ Values() []string }); ok {
		return listed.Values()
	}
	return nil
}

func sameThroughDomain(from, to change.Column) bool {
	return from.Type.Base == to.Type.Base && from.Type.Modifier == to.Type.Modifier && from.Encoding != change.MySQLText
}

// Widens reports whether a column of one type holds, unchanged, every value of another of the same engine.
func Widens(from, to change.Column) bool {
	if from.Type.Name == to.Type.Name || sameThroughDomain(from, to) {
		return true
	}
	a, b := Of(from), Of(to)
	have, want := a.Info, b.Info
	if !KeepsValues(from, to) {
		return false
	}
	switch {
	case a.kind == integer && b.kind == integer:
		return want.Precision > have.Precision && (types.IsUnsigned(a.Type) || !types.IsUnsigned(b.Type)) ||
			want.Precision == have.Precision && types.IsUnsigned(a.Type) == types.IsUnsigned(b.Type)
	case b.kind == decimal && want.Precision == 0:
		return true
	case a.kind == integer && b.kind == decimal:
		return want.Precision-want.Scale >= integerTypes[a.Type.Type()].digits
	case a.kind == decimal && b.kind == decimal:
		return want.Precision-want.Scale >= have.Precision-have.Scale
	case a.kind != b.kind:
		return false
	case a.kind == textual || a.kind == binary:
		return holdsText(a, b) && (from.Type.Base == to.Type.Base || slices.Contains(varying, have.DataType))
	}
	return true
}

func holdsText(from, to Codec) bool {
	switch have, want := from.Info, to.Info; {
	case have.DataType == pgChar || from.Type.Type() == sqltypes.Binary: // these pad
		return false
	case types.IsEnum(from.Type) || types.IsSet(from.Type): // more labels, after the old ones
		was, now := labels(from.Type), labels(to.Type)
		return len(now) >= len(was) && slices.Equal(now[:len(was)], was)
	case have.Length > 0 && want.Length != Unlimited:
		return want.Length >= have.Length
	}
	a, isString := from.Type.(sql.StringType)
	b, bothAre := to.Type.(sql.StringType)
	return isString && bothAre && to.Info.Length == Unlimited && slices.Contains(varying, to.Info.DataType) && b.MaxByteLength() >= a.MaxByteLength()
}

// SpeltAlike reports whether two columns are both of strings, whole numbers or decimals, which every engine writes alike.
func SpeltAlike(a, b change.Column) bool {
	x, y := Of(a), Of(b)
	plain := func(c Codec) bool { return !types.IsBit(c.Type) && !types.IsBoolean(c.Type) }
	return x.kind == y.kind && plain(x) && plain(y) &&
		(x.kind == integer || x.kind == decimal || IsString(a) && IsString(b))
}
