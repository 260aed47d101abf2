package postgres

import (
	"slices"

	"github.com/jackc/pgx/v5"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

// field is how one column's values reach the target's column.
type field struct {
	name string // quoted
	// carrier is the type in whose binary form the values are sent, and cast takes that to the column's type.
	carrier, cast string
	// base and equals compare two values so that an index can be used.
	base, equals string
	nested       bool
	// raw is set if the column's own type reads the values as they are.
	raw bool
	// plain is set if identical values are always equal, and cheap to compare.
	plain bool
	// always is set for GENERATED ALWAYS AS IDENTITY, which UPDATE may not set.
	always bool
}

const (
	textType    = "text"
	varcharType = "character varying"
	numericType = "numeric"
)

var plainTypes = []string{
	"smallint", "integer", "bigint", numericType, "uuid", textType, varcharType, "date", "timestamp without time zone", "timestamp with time zone",
}

// widerTypes lists the other types that hold every value of a type exactly.
var widerTypes = map[string][]string{
	"smallint":  {"integer", "bigint", numericType},
	"integer":   {"bigint", numericType},
	"bigint":    {numericType},
	"real":      {"double precision"},
	varcharType: {textType},
	textType:    {varcharType},
	"json":      {textType},
	"jsonb":     {textType, "json"},
	"uuid":      {textType},
}

func newField(from change.Column, r *relation) (field, error) {
	at := slices.IndexFunc(r.Columns, func(a attribute) bool { return a.Name == from.Name && a.Generated == "" })
	if at < 0 {
		return field{}, change.TargetNotReady.Errorf("cannot write to %s: it no longer has an ordinary column %s", r.Name, from.Name).
			Hintf("Put the column back. %s", datastore.Reassign)
	}
	a := r.Columns[at]
	to := a.column(r.types).Type
	if !holds(to, from.Type) {
		return field{}, change.TargetNotReady.Errorf("cannot write to %s: its column %s is %s, which does not hold every %s exactly", r.Name, a.Name, to.Name, from.Type.Name).
			Hintf("A column that was retyped on purpose needs a conversion from sp_cdc_map_column, as dmreassigntable takes only types that hold every value. "+
				"Run on the target: ALTER TABLE %s ALTER COLUMN %s TYPE %s USING %[2]s::text::%[3]s", quoteTable(r.Name), quote(a.Name), from.Type.Name)
	}
	base, _ := r.types.resolve(a.TypeOID, a.Modifier)
	f := field{
		name: quote(a.Name), carrier: from.Type.Base, cast: "::" + to.Name, base: to.Base, equals: base.Equals, nested: base.Nested,
		raw: to.Base == from.Type.Base || isText(to) && isText(from.Type), plain: slices.Contains(plainTypes, to.Base), always: a.Always,
	}
	switch {
	case from.Type.Enum: // its binary form is its label
		f.carrier = textType
	case formatOf(from.Encoding) == pgx.TextFormatCode:
		f.carrier, f.cast, f.nested, f.raw = textType, "::"+from.Type.Base+f.cast, false, false
		if from.Type.Base == "regclass" {
			f.cast = "::bpchar" + f.cast // the cast from text is not the type's input function
		}
	}
	return f, nil
}

func isText(t change.Type) bool { return t.Enum || t.Base == textType || t.Base == varcharType }

// holds reports whether a column of type to takes every value of from unchanged, or else refuses it.
// Lengths are compared too, as a cast cuts a string short without a word.
func holds(to, from change.Type) bool {
	switch {
	case from.Enum:
		return isText(to) && to.Modifier < 0
	case to.Base != from.Base:
		return slices.Contains(widerTypes[from.Base], to.Base) && (to.Modifier < 0 || to.Base == numericType && scale(to.Modifier) >= 0)
	case to.Modifier < 0 || to.Modifier == from.Modifier:
		return true
	}
	switch to.Base {
	case numericType:
		return from.Modifier >= 0 && scale(to.Modifier) >= scale(from.Modifier)
	case varcharType, "bit varying":
		return from.Modifier >= 0 && to.Modifier > from.Modifier
	case "timestamp without time zone", "timestamp with time zone", "time without time zone", "time with time zone":
		const finest = 6
		return to.Modifier == finest || from.Modifier >= 0 && to.Modifier > from.Modifier
	}
	return false
}

// scale takes a numeric's scale from the low eleven bits of its modifier, which are signed.
func scale(modifier int32) int32 { return (modifier - 4) << 21 >> 21 }
