// Package value gives logged bytes their meaning: as the SQL engine's values for change tables,
// and as another engine's text for an unlike target.
//
// A value comes out exactly or not at all. Nothing is rounded, clamped, cut short or made NULL, and
// a type with no counterpart is carried as its own engine's text.
package value

import (
	"bytes"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"millrace/engine/change"
)

// Codec reads one column's values. It is safe for concurrent use, and worth keeping: Of parses the type.
type Codec struct {
	// Type holds every value of the column.
	Type sql.Type
	// Decode returns the SQL engine's value for one that is present. It does not keep data.
	Decode func(data []byte) (any, error)
	Info   Info

	kind kind
}

// Info describes a column's type as the catalog views do.
type Info struct {
	// DataType is the type's name in its own engine, without length or precision.
	DataType string
	// Length is in characters for text and in bytes for binary. It is Unlimited, or 0 for other types.
	Length int
	// Precision is a number's digits, which are binary for a float. It is 0 for other types, and
	// for a numeric that has no limit. Radix and Scale apply only beside it.
	Precision, Radix, Scale int
	// DatetimePrecision is the digits of a second's fraction, or NotTemporal.
	DatetimePrecision int
}

// Special values in an Info.
const (
	Unlimited   = -1
	NotTemporal = -1
)

// kind groups the types whose values can be converted into each other.
type kind int

const (
	// textual values have no meaning here beyond their text.
	textual kind = iota
	boolean
	integer
	decimal
	float
	date
	datetime
	clock
	binary
)

// Of returns the codec of a column. One in a binary encoding has its type, but cannot be decoded.
func Of(c change.Column) Codec {
	if c.Encoding == change.MySQLText {
		return mysqlCodec(c.Type)
	}
	codec := postgresCodec(c.Type)
	if c.Encoding != change.PostgresText {
		codec.Decode = func([]byte) (any, error) {
			return nil, change.NotSupported.Errorf("column %s was logged in PostgreSQL's binary form, which only PostgreSQL can read", c.Name).
				Hintf("Ask for later changes: those since the table was enabled are logged as text.")
		}
	}
	return codec
}

// exactCollation tells apart any two strings that differ, in case, accent or trailing blanks.
const exactCollation = sql.Collation_utf8mb4_0900_bin

var longText = types.CreateLongText(exactCollation)

func plainInfo(name string) Info { return Info{DataType: name, DatetimePrecision: NotTemporal} }

func lengthInfo(name string, length int) Info {
	return Info{DataType: name, Length: length, DatetimePrecision: NotTemporal}
}

func numberInfo(name string, precision, radix, scale int) Info {
	return Info{DataType: name, Precision: precision, Radix: radix, Scale: scale, DatetimePrecision: NotTemporal}
}

func timeInfo(name string, digits int) Info { return Info{DataType: name, DatetimePrecision: digits} }

func textCodec(name string) Codec {
	return Codec{Type: longText, Decode: decodeText, Info: lengthInfo(name, Unlimited)}
}

func decodeText(data []byte) (any, error) {
	if IsRawText(data) {
		return nil, change.NotSupported.Errorf("cannot read the text %.60q: %v", data[1:], ErrRawText).Hintf("Correct it on the source, or leave that column out.")
	}
	return string(data), nil
}

// decodeBytes never returns a nil slice, which would be taken for NULL.
func decodeBytes(data []byte) (any, error) { return append([]byte{}, data...), nil }

// malformed is the error for bytes that no source writes for the type.
func malformed(data []byte, what string) error {
	return change.Damaged.Errorf("%.60q is not a valid %s", bytes.Clone(data), what)
}
