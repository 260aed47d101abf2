package value

import (
	"strings"

	"millrace/engine/change"
)

// The SQL engine lacks some of PostgreSQL's types, and keeps a uuid, say, as text. Such a column names
// its own type in its Extra, which an embedded table stores and SHOW COLUMNS shows.
const declaredPrefix = "postgres "

// Declare returns the Extra of a column of a PostgreSQL type, which is named without its modifier.
func Declare(name string) string { return declaredPrefix + name }

// Declared reverses Declare. It returns nothing for any other Extra.
func Declared(extra string) string {
	if name, ok := strings.CutPrefix(extra, declaredPrefix); ok {
		return name
	}
	return ""
}

// KeepsScale reports whether a column with this Extra is a numeric whose values each have their own scale.
func KeepsScale(extra string) bool { return extra == Declare(pgNumeric) }

// Extra returns that of a change table's column.
func Extra(c change.Column) string {
	name := c.Declared
	if c.Encoding != change.MySQLText && Counterpart(Counterpart(c)).Type.Base != c.Type.Base {
		name = c.Type.Base
	}
	if name == "" {
		return ""
	}
	return Declare(name)
}
