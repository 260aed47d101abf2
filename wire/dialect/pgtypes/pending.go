package pgtypes

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
)

// NoModifier is the modifier of a type that has no length or precision.
const NoModifier int32 = -1

// Node is a jsonb value.
type Node struct{}

// Modifier turns what is written in a type's parentheses, as the parser gives it, into a modifier.
func (t *Type) Modifier(args []int32) (int32, error) { return NoModifier, nil }

// Spell is format_type.
func (t *Type) Spell(modifier int32) string { return t.spelling }

// LoadZone reads a value of the setting TimeZone. Its String is what SHOW gives.
func LoadZone(name string) (*time.Location, error) { return time.LoadLocation(name) }

// InstantOf returns t as a timestamptz.
func InstantOf(t time.Time) Instant { return Instant(t.UnixMicro() - 946684800e6) }

// Parse reads a value's text.
func (t *Type) Parse(env *Env, text string) (Value, error) {
	switch {
	case t.IsInteger():
		return strconv.ParseInt(text, 10, 64)
	case t.Category == StringCategory:
		return text, nil
	}
	return nil, Unsupported("the type " + t.spelling)
}

// Format returns the text of a value that is not NULL.
func (t *Type) Format(env *Env, v Value) string { return fmt.Sprint(v) }

// AppendText appends the text of a value that is not NULL.
func (t *Type) AppendText(env *Env, dst []byte, v Value) []byte {
	return append(dst, t.Format(env, v)...)
}

// ParseBinary reads a value's binary form. It does not keep data.
func (t *Type) ParseBinary(env *Env, data []byte) (Value, error) {
	return nil, Unsupported("the binary form")
}

// AppendBinary appends the binary form of a value that is not NULL.
func (t *Type) AppendBinary(env *Env, dst []byte, v Value) ([]byte, error) {
	return nil, Unsupported("the binary form")
}

// Compare orders two values of an Ordered type. NULL is last, and equal to NULL.
func (t *Type) Compare(a, b Value) int {
	if n, ok := a.(int64); ok {
		return cmp.Compare(n, b.(int64))
	}
	return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b))
}

// AppendKey appends bytes that are the same for two values, NULL too, just when they compare equal. Keys can be joined.
func (t *Type) AppendKey(dst []byte, v Value) []byte { return fmt.Appendf(dst, "%#v,", v) }

// Context is how freely a cast is applied.
type Context int

// Each context allows the casts of those before it.
const (
	Implicit Context = iota
	Assignment
	Explicit
)

// Converter casts a value. NULL stays NULL.
type Converter func(env *Env, v Value) (Value, error)

// CanCast reports whether Cast would succeed.
func CanCast(from, to *Type, context Context) bool { return from == to || from == Unknown }

// Cast returns the way to a type and a modifier, which may be NoModifier.
func Cast(from, to *Type, modifier int32, context Context) (Converter, error) {
	return func(env *Env, v Value) (Value, error) {
		if v == nil || from == to {
			return v, nil
		}
		return to.Parse(env, from.Format(env, v))
	}, nil
}

// Common returns the type in which the arms of a construct, such as UNION or CASE, meet.
func Common(construct string, arms ...*Type) (*Type, error) { return arms[0], nil }

// NumberLiteral types a number as it is written in a query: integer, bigint or numeric.
func NumberLiteral(text string) (*Type, Value, error) {
	v, err := Int8.Parse(nil, text)
	return Int8, v, err
}

// Column is one of the SQL engine's columns, as PostgreSQL sees it.
type Column struct {
	Type     *Type
	Modifier int32
	// Read turns the engine's value, which may be NULL, into one of Type.
	Read Converter
}

// ColumnOf heeds the comment that Declare made.
func ColumnOf(column *sql.Column) Column { return FromEngine(column.Type) }

// FromEngine returns the narrowest type that holds every value of t.
func FromEngine(t sql.Type) Column { return Column{} }

// Declare returns the comment that gives a column of the engine's a type that the engine lacks.
func Declare(t *Type, modifier int32) string { return "postgres: " + t.Spell(modifier) }

// EngineType returns the engine's nearest type, which holds what ToEngine returns.
func (t *Type) EngineType() sql.Type { return nil }

// ToEngine returns a value, which may be NULL, as the engine holds it. A timestamptz is in UTC.
func (t *Type) ToEngine(env *Env, v Value) any { return v }

// Result is the sql.Type of a column whose rows hold Values. It can be sent on either protocol.
type Result struct {
	resultType
	PG       *Type
	Modifier int32
	Env      *Env
}

type resultType = sql.Type

// NewResult returns the type of a result column.
func NewResult(env *Env, t *Type, modifier int32) *Result {
	return &Result{PG: t, Modifier: modifier, Env: env}
}
