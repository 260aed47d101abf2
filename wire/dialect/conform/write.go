package conform

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/types"
)

// assign converts a value for its column as the dialect does. The engine then checks that it fits.
func (b binder) assign(value sql.Expression, column string, typ sql.Type) (sql.Expression, error) {
	from, to := b.class(value), classOf(typ)
	if _, isDefault := value.(*expression.Wrapper); isDefault {
		return value, nil
	}
	if placeholder, ok := value.(*expression.BindVar); ok {
		placeholder.Typ = typ
		return value, nil
	}
	switch {
	case from == unknownClass, from == to && to != timeClass, to == otherClass, from == otherClass && to == textClass:
		return value, nil
	case !assignable(from, to) && !b.adapts(value):
		return nil, b.dialect.Unsupported(fmt.Sprintf("storing %s in the %s column %s", from, to, column)).Hintf("Cast the value.")
	case to == boolClass:
		return b.castToBit(value)
	}
	wide := map[class]sql.Type{intClass: types.Int64, decimalClass: decimalType, floatClass: types.Float64,
		textClass: b.text(), bytesClass: types.LongBlob, timeClass: types.DatetimeMaxPrecision}[to]
	if wide == nil || typ == types.Date {
		wide = typ
	}
	return b.coerce(value, wide)
}

// assignable reports whether a value that is not a constant string needs no cast.
func assignable(from, to class) bool {
	numeric := func(c class) bool { return c.isNumber() || c == boolClass }
	return from == to || to == textClass || numeric(from) && numeric(to)
}

func (b binder) conformInsert(n *plan.InsertInto) error {
	schema := n.Destination.Schema(b.ctx)
	values, listed := n.Source.(*plan.Values)
	selected := n.Source.Schema(b.ctx)
	for i, name := range n.ColumnNames {
		at := schema.IndexOfColName(name)
		if at < 0 || i >= len(selected) {
			return nil // the engine says what is wrong
		}
		typ := schema[at].Type
		if !listed {
			if err := b.checkSelected(selected[i].Type, name, typ); err != nil {
				return err
			}
			continue
		}
		for _, row := range values.ExpressionTuples {
			value, err := b.assign(row[i], name, typ)
			if err != nil {
				return err
			}
			row[i] = value
		}
	}
	return nil
}

// checkSelected refuses the conversions of INSERT … SELECT that the engine would make in its own way.
func (b binder) checkSelected(selected sql.Type, column string, typ sql.Type) error {
	from, to := classOf(selected), classOf(typ)
	switch {
	case from == to, from == unknownClass, to == otherClass,
		from.isNumber() && to.isNumber() && to > from,
		from == textClass && (to == timeClass || to.isNumber()), to == textClass && (from == intClass || from == otherClass),
		from == boolClass && to.isNumber(), selected == types.Uint8 && to == boolClass:
		return nil
	}
	return b.dialect.Unsupported(fmt.Sprintf("storing %s in the %s column %s", from, to, column)).Hintf("Cast the value.")
}

// checkRanges makes an error of a number that does not fit its column. The engine would store the nearest that does.
func (b binder) checkRanges(sets *plan.UpdateExprs) {
	for _, set := range sets.AllExpressions() {
		if field, ok := set.(*expression.SetField); ok && types.IsNumber(field.LeftChild.Type(b.ctx)) && !isPlaceholder(field.RightChild) {
			column := field.LeftChild
			field.RightChild = fitting{&scalar{name: column.String(), typ: column.Type(b.ctx), args: []sql.Expression{field.RightChild}}}
		}
	}
}

// fitting is a value for the numeric column that it is named after.
type fitting struct{ *scalar }

func (f fitting) WithChildren(_ *sql.Context, args ...sql.Expression) (sql.Expression, error) {
	return fitting{&scalar{name: f.name, typ: f.typ, args: args}}, nil
}

func (f fitting) Type(ctx *sql.Context) sql.Type { return f.args[0].Type(ctx) }

func (f fitting) Eval(ctx *sql.Context, row sql.Row) (any, error) {
	value, err := f.args[0].Eval(ctx, row)
	if err != nil {
		return nil, err
	}
	if _, fit, err := f.typ.Convert(ctx, value); err == nil && fit != sql.InRange {
		return nil, sql.ErrValueOutOfRange.New(value, f.name)
	}
	return value, nil
}

// conformUpdate makes every assignment see the row as it was. To the engine, as to MySQL, each sees those before it.
func (b binder) conformUpdate(n *plan.UpdateSource) error {
	sets := n.UpdateExprs.ExplicitUpdateExprs()
	var fields []*expression.SetField
	var values []sql.Expression
	for _, set := range sets {
		field := set.(*expression.SetField)
		column, ok := field.LeftChild.(*expression.GetField)
		if !ok {
			return b.dialect.Unsupported("assigning a variable in UPDATE")
		}
		value, err := b.assign(field.RightChild, column.Name(), column.Type(b.ctx))
		if err != nil {
			return err
		}
		field.RightChild = value
		fields, values = append(fields, field), append(values, value)
	}
	if len(sets) > 1 && !slices.ContainsFunc(values, isPlaceholder) {
		results := make([]any, len(sets))
		for i, field := range fields {
			field.RightChild = assigned{&scalar{name: fmt.Sprint("assignment ", i), typ: values[i].Type(b.ctx)}, i, results}
		}
		fields[0].RightChild.(assigned).args = values
	}
	return nil
}

func isPlaceholder(e sql.Expression) bool {
	_, ok := e.(*expression.BindVar)
	return ok
}

// assigned is one value of an UPDATE. The first has them all as arguments, and works them out for the rest.
type assigned struct {
	*scalar
	index   int
	results []any
}

func (a assigned) WithChildren(_ *sql.Context, args ...sql.Expression) (sql.Expression, error) {
	return assigned{&scalar{name: a.name, typ: a.typ, args: args}, a.index, a.results}, nil
}

func (a assigned) Eval(ctx *sql.Context, row sql.Row) (_ any, first error) {
	for i, arg := range a.args {
		value, err := arg.Eval(ctx, row)
		a.results[i], first = value, cmp.Or(first, err)
	}
	return a.results[a.index], first
}
