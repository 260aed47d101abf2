package dialect

import (
	"cmp"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/engine/change"
)

// The engine's names have two parts, so each schema is a database to it: shop.sys.tables is `shop/sys`.tables.
const (
	SysSchema       = "sys"
	CDCSchema       = "cdc"
	DefaultSchema   = "dbo"
	SchemaSeparator = "/"
)

// Name is an object's name as written. A part that was left out is empty.
type Name struct{ Database, Schema, Object string }

func (n Name) String() string {
	if n.Database != "" {
		return n.Database + "." + n.Schema + "." + n.Object
	}
	return strings.TrimPrefix(n.Schema+"."+n.Object, ".")
}

// IsDefaultSchema is true of dbo, of its other name public, and of a schema that was left out.
func IsDefaultSchema(name string) bool {
	return name == "" || strings.EqualFold(name, DefaultSchema) || strings.EqualFold(name, "public")
}

// SameSchema compares the names of schemas. One that is empty is not dbo's.
func SameSchema(a, b string) bool {
	return strings.EqualFold(a, b) || a != "" && b != "" && IsDefaultSchema(a) && IsDefaultSchema(b)
}

// Role is what a statement does with a table.
type Role uint8

// The roles. A table is Joined in an UPDATE or DELETE of several tables, which may write any that can be written.
// It is Listed by SHOW, which reads only its definition, and just Mentioned before a column.
const (
	Read Role = iota
	Written
	Joined
	Defined
	Listed
	Mentioned
)

// Names is what the names in a statement can mean. It checks permissions as it resolves them.
type Names interface {
	// Place returns the engine's name for the schema that holds, or would hold, the object.
	Place(name Name, role Role) (string, error)
	// IsSchema reports whether the current database has the schema.
	IsSchema(name string) bool
	// IsView reports whether a Place has the view.
	IsView(place, name string) bool
	// Table finds a table in a Place, or returns nil.
	Table(place, name string) sql.Table
	// TableFunction returns the engine's name for a change function.
	TableFunction(name Name) (string, error)
	// Function reports whether the name is that of a function in sys, and returns its database.
	Function(name Name) (database string, ok bool, err error)
	// InTSQL reports whether the tsql dialect has a function of that name, in lower case.
	InTSQL(function string) bool
}

// joinQualifiers makes one name of all that comes before the last dot, where the engine's grammar
// would not take it: a.b.c becomes `@a/b`.c. A change function's name becomes one, dots and all.
func joinQualifiers(tokens []Token) []Token {
	var out []Token
	for i := 0; i < len(tokens); i++ {
		first, before, from := tokens[i], at(tokens, i-1), i
		if !first.isName() || !at(tokens, i+1).is(".") {
			out = append(out, first)
			continue
		}
		parts := []string{first.Value}
		for at(tokens, i+1).is(".") {
			if len(parts) == 1 && at(tokens, i+2).is(".") && at(tokens, i+3).isName() {
				parts = append(parts, DefaultSchema)
				i++
			}
			if !at(tokens, i+2).isName() {
				break
			}
			parts = append(parts, tokens[i+2].Value)
			i += 2
		}
		n := len(parts)
		first.Kind = QuotedName
		switch {
		case n > 1 && strings.EqualFold(parts[n-2], CDCSchema) && at(tokens, i+1).is("(") && before.is("from", "join", ",", "(") &&
			(before.is("from", "join") || strings.HasSuffix(prefixOf(parts[n-1]), "_changes_")):
			first.Value = "@" + strings.Join(parts, SchemaSeparator)
			out = append(out, first)
		case n > 2:
			first.Value = "@" + strings.Join(parts[:n-1], SchemaSeparator)
			last := tokens[i]
			last.Kind = QuotedName
			out = append(out, first, tokens[i-1], last)
		default:
			out = append(out, tokens[from:i+1]...)
		}
	}
	return out
}

// prefixOf is the part of a change function's name that comes before its capture instance.
func prefixOf(function string) string {
	return strings.ToLower(function[:min(len(function), len("fn_cdc_get_all_changes_"))])
}

// ReadOnlySchema refuses a change to a built-in schema.
func ReadOnlySchema(schema string) error {
	return change.Code{Number: 259, SQLState: "42501"}.Errorf("the schema %s is built in, and cannot be changed by a statement", schema).
		Hintf("Procedures change what it shows; EXEC sys.sp_help lists them.")
}

// PlaceOf returns the engine's name for a schema of a database.
func PlaceOf(database, schema string) string {
	if IsDefaultSchema(schema) {
		return database
	}
	return database + SchemaSeparator + schema
}

// DatabaseOf returns the database that a Place is in.
func DatabaseOf(place string) string {
	database, _, _ := strings.Cut(place, SchemaSeparator)
	return database
}

// SchemaOf returns the schema that a Place is.
func SchemaOf(place string) string {
	_, schema, _ := strings.Cut(place, SchemaSeparator)
	return cmp.Or(schema, DefaultSchema)
}
