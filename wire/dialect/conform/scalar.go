package conform

import (
	"fmt"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
)

// class is a family of the engine's types, whose values a scalar is given as one Go type.
// The numbers are in the order in which they widen.
type class int

const (
	unknownClass class = iota // NULL, or a placeholder that has no type yet
	boolClass                 // bool
	intClass                  // int64
	decimalClass              // *apd.Decimal
	floatClass                // float64
	textClass                 // string
	bytesClass                // []byte
	timeClass                 // time.Time
	otherClass
)

var classNames = [...]string{"NULL", "boolean", "integer", "decimal", "float", "text", "binary", "timestamp", "this type"}

func (c class) String() string { return classNames[c] }
func (c class) isNumber() bool { return c >= intClass && c <= floatClass }

// decimalType shows each value with the digits that it has.
var decimalType sql.Type = types.InternalDecimalType

func classOf(t sql.Type) class {
	if _, deferred := t.(sql.DeferredType); deferred || t == types.Null {
		return unknownClass
	}
	switch {
	case types.IsBoolean(t):
		return boolClass
	case types.IsDecimal(t), t == types.Uint64:
		return decimalClass
	case types.IsInteger(t), types.IsYear(t):
		return intClass
	case types.IsFloat(t):
		return floatClass
	case types.IsTextOnly(t):
		return textClass
	case types.IsTime(t):
		return timeClass
	case types.IsBinaryType(t) && !types.IsJSON(t):
		return bytesClass
	}
	return otherClass
}

// cell is a value that is not NULL, as the Go type of its class.
type cell = any

// scalar is a function of the dialect's, applied to its arguments.
type scalar struct {
	name string
	typ  sql.Type
	args []sql.Expression
	// apply may return nil for NULL. It is not called with a NULL unless takesNull is set.
	apply     func(args []cell) (cell, error)
	takesNull bool
}

func (s *scalar) Resolved() bool               { return expression.ExpressionsResolved(s.args...) }
func (s *scalar) Type(*sql.Context) sql.Type   { return s.typ }
func (s *scalar) IsNullable(*sql.Context) bool { return true }
func (s *scalar) Children() []sql.Expression   { return s.args }

// String is what the engine tells expressions apart by.
func (s *scalar) String() string {
	args := make([]string, len(s.args))
	for i, arg := range s.args {
		args[i] = arg.String()
	}
	return fmt.Sprintf("%s(%s)", s.name, strings.Join(args, ", "))
}

func (s *scalar) WithChildren(_ *sql.Context, args ...sql.Expression) (sql.Expression, error) {
	changed := *s
	changed.args = args
	return &changed, nil
}

func (s *scalar) CollationCoercibility(*sql.Context) (sql.CollationID, byte) {
	const asAColumn = 2
	if text, ok := s.typ.(sql.StringType); ok {
		return text.Collation(), asAColumn
	}
	return sql.Collation_binary, 5
}

func (s *scalar) Eval(ctx *sql.Context, row sql.Row) (any, error) {
	cells := make([]cell, len(s.args))
	for i, arg := range s.args {
		value, err := arg.Eval(ctx, row)
		if err != nil || value == nil && !s.takesNull {
			return nil, err
		}
		if cells[i], err = toCell(ctx, arg.Type(ctx), value); err != nil {
			return nil, err
		}
	}
	result, err := s.apply(cells)
	if n, ok := result.(int64); ok && err == nil {
		converted, fit, err := s.typ.Convert(ctx, n)
		if err != nil || fit != sql.InRange {
			return nil, outOfRange()
		}
		return converted, nil
	}
	return result, err
}

func toCell(ctx *sql.Context, typ sql.Type, value any) (_ cell, err error) {
	if value, err = sql.UnwrapAny(ctx, value); err != nil || value == nil {
		return nil, err
	}
	switch value.(type) {
	case string, []byte, time.Time, *apd.Decimal:
		if c := classOf(typ); c != intClass && c != floatClass {
			return value, nil
		}
	}
	switch classOf(typ) {
	case boolClass:
		return sql.ConvertToBool(ctx, value)
	case intClass:
		typ = types.Int64
	case decimalClass:
		typ = decimalType
	case floatClass:
		typ = types.Float64
	}
	value, _, err = typ.Convert(ctx, value)
	return value, err
}

// map1 is a function of one argument that cannot fail.
func map1[A, R any](name string, typ sql.Type, arg sql.Expression, f func(A) R) *scalar {
	return &scalar{name: name, typ: typ, args: []sql.Expression{arg}, apply: func(args []cell) (cell, error) {
		return f(args[0].(A)), nil
	}}
}

// constant returns the text of an argument that was written as a string.
func constant(arg sql.Expression) (string, bool) {
	literal, ok := arg.(*expression.Literal)
	if !ok {
		return "", false
	}
	text, ok := literal.Value().(string)
	return text, ok
}
