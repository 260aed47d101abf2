package value

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql/types"

	"millrace/engine/change"
)

// Comparer returns the order of a column's values, as text. It does not mind how an engine or a wider type spells them.
func Comparer(c change.Column) func(a, b []byte) int {
	switch codec := Of(c); {
	case types.IsBit(codec.Type):
	case codec.kind == integer || codec.kind == decimal || c.Declared == pgNumeric:
		return by(parseDecimal, compareDecimals)
	case codec.kind == float:
		bits := codec.floatBits()
		return by(func(data []byte) (float64, bool) {
			f, err := strconv.ParseFloat(string(data), bits)
			return f, err == nil
		}, cmp.Compare)
	case codec.kind == date || codec.kind == datetime:
		return by(ParseTime, time.Time.Compare)
	case codec.kind == clock || c.Type.Base == pgInterval:
		return by(ParseClock, cmp.Compare)
	case c.Type.Base == pgChar:
		return func(a, b []byte) int { return bytes.Compare(bytes.TrimRight(a, " "), bytes.TrimRight(b, " ")) }
	case slices.Contains([]string{"json", pgJSONB}, c.Type.Base):
		return compareJSON
	}
	return bytes.Compare
}

// IsString reports whether a column holds any text as it is, up to some length.
func IsString(c change.Column) bool {
	codec := Of(c)
	return codec.kind == textual && slices.Contains(varying, codec.Info.DataType)
}

// Ordered reports whether Comparer orders a column's values as its engine does, collations aside.
func Ordered(c change.Column) bool {
	return Of(c).kind != textual || IsString(c) || slices.Contains([]string{pgChar, "char", pgUUID}, c.Type.Base)
}

// by falls back on the text for a value that is not of the type.
func by[T any](parse func([]byte) (T, bool), compare func(a, b T) int) func(a, b []byte) int {
	return func(a, b []byte) int {
		if x, ok := parse(a); ok {
			if y, ok := parse(b); ok {
				return compare(x, y)
			}
		}
		return bytes.Compare(a, b)
	}
}

func compareDecimals(a, b *apd.Decimal) int {
	if a.Form == apd.NaN || b.Form == apd.NaN {
		return a.CmpTotal(b)
	}
	return a.Cmp(b)
}

func compareJSON(a, b []byte) int {
	x, errA := ParseJSON(a)
	y, errB := ParseJSON(b)
	if errA == nil && errB == nil {
		if order, err := types.JSON.Compare(context.Background(), x, y); err == nil {
			return order
		}
	}
	return bytes.Compare(a, b)
}

// MayBeLeftOut reports whether PostgreSQL can keep a column's value out of line, where an update that leaves it alone does not log it.
func MayBeLeftOut(c change.Column) bool {
	kind := Of(c).kind
	return c.Encoding != change.MySQLText && (kind == textual || kind == decimal || kind == binary) && !c.Type.Enum && c.Type.Base != pgUUID
}
