package embedded

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/planbuilder"
	"github.com/dolthub/go-mysql-server/sql/transform"
	"github.com/dolthub/go-mysql-server/sql/types"
	goerrors "gopkg.in/src-d/go-errors.v1"

	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/datastore/embedded/codec"
	"millrace/engine/value"
)

// layout says how rows of one description go into one table.
type layout struct {
	rows *change.Table
	def  *tableDef
	// fields has an entry for each column of rows.
	fields []field
	// computed has, for each column of def, its generating expression, or its default if rows lacks it.
	computed []sql.Expression
	checks   []check
}

type field struct {
	value.Codec
	// column is its index in the table. converts is set if that column's type differs.
	column   int
	converts bool
}

type check struct {
	name      string
	condition sql.Expression
}

func layOut(ctx *sql.Context, rows *change.Table, def *tableDef) (*layout, error) {
	if def == nil {
		return nil, datastore.NoTarget(rows.Name)
	}
	refuse := func(format string, args ...any) error {
		return change.TargetNotReady.Errorf("cannot write to %s: %s", rows.Name, fmt.Sprintf(format, args...)).
			Hintf("Alter the target table to suit. %s", datastore.Reassign)
	}
	l := &layout{rows: rows, def: def, computed: make([]sql.Expression, len(def.Columns))}
	filled := make([]bool, len(def.Columns))
	for _, c := range rows.Columns {
		f := field{Codec: value.Of(c), column: def.columnNamed(c.Name)}
		if f.column < 0 || filled[f.column] {
			return nil, refuse("it has no column of its own for %s", c.Name)
		}
		target := def.Columns[f.column]
		if c.Generated != "" && target.Generated == "" {
			return nil, refuse("the source generates column %s and does not send its values, but the target does not generate it", c.Name)
		}
		if f.converts = c.Type != value.TypeOf(target.typ); f.converts && family(f.Type) != family(target.typ) {
			return nil, refuse("column %s is %s, and its values come as %s", target.Name, target.typ, f.Type)
		}
		l.fields, filled[f.column] = append(l.fields, f), true
	}
	var err error
	for i, c := range def.Columns {
		if c.Generated != "" {
			l.computed[i], err = def.compile(ctx, c.Generated, c.typ)
		} else if !filled[i] && c.Default != "" {
			l.computed[i], err = def.compile(ctx, c.Default, c.typ)
		}
		if err != nil {
			return nil, refuse("the expression of column %s cannot be used: %v", c.Name, err)
		}
	}
	for _, c := range def.Checks {
		if c.Enforced {
			condition, err := def.compile(ctx, "(NOT ("+c.Expression+"))", types.Boolean)
			if err != nil {
				return nil, refuse("its check %s cannot be used: %v", c.Name, err)
			}
			l.checks = append(l.checks, check{c.Name, condition})
		}
	}
	return l, nil
}

// family names the types between which a value can move and keep its meaning.
func family(t sql.Type) string {
	switch {
	case types.IsNumber(t) || types.IsBit(t) || types.IsYear(t):
		return "number"
	case types.IsTime(t):
		return "instant"
	case types.IsTextOnly(t) || types.IsEnum(t) || types.IsSet(t) || types.IsJSON(t):
		return "text"
	case types.IsGeometry(t):
		return "geometry"
	case types.IsText(t):
		return "bytes"
	}
	return t.String()
}

// compile returns an expression over the table's rows.
func (t *tableDef) compile(ctx *sql.Context, text string, typ sql.Type) (compiled sql.Expression, err error) {
	defer func() {
		if failure := recover(); failure != nil { // how the engine's binder reports errors
			err = fmt.Errorf("%v", failure)
		}
	}()
	schema := t.engineSchema("")
	for _, c := range schema {
		c.Default, c.Generated, c.OnUpdate = nil, nil, nil
	}
	schema = append(schema, &sql.Column{Source: t.Name.Name, Type: typ, Nullable: true, Default: unresolved(text)})
	schema = planbuilder.NewBuilderForColumnDefaultResolution(ctx, sql.EngineOverrides{}).ResolveSchemaDefaults("", t.Name.Name, schema)
	compiled, _, err = transform.Expr(ctx, schema[len(schema)-1].Default, func(_ *sql.Context, e sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
		if column, ok := e.(*expression.GetField); ok {
			return column.WithIndex(t.columnNamed(column.Name())), transform.NewTree, nil
		}
		return e, transform.SameTree, nil
	})
	return compiled, err
}

// misfit is what is wrong with one change.
type misfit string

func (m misfit) Error() string { return string(m) }

// decode returns a value as its column holds it, or an error if that would change it.
func (l *layout) decode(ctx context.Context, f field, given change.Value) (any, error) {
	if given.State != change.Present {
		return nil, nil
	}
	column := l.def.Columns[f.column]
	refuse := func() error {
		return misfit(fmt.Sprintf("column %s, of type %s, cannot hold %.60q exactly", column.Name, column.typ, given.Data))
	}
	v, err := f.Decode(given.Data)
	if err != nil {
		return nil, refuse()
	}
	if !f.converts {
		if v, err = codec.Conform(ctx, column.typ, v); err != nil {
			return nil, refuse()
		}
		return v, nil
	}
	if family(f.Type) == "text" { // an enum's value is its label, not its number
		v = string(given.Data)
	}
	converted, err := codec.Convert(ctx, column.typ, v)
	if err != nil || converted == nil {
		return nil, refuse()
	}
	text, err := value.Append(nil, column.typ, converted)
	if err == nil && string(text) != string(given.Data) && !types.IsJSON(column.typ) && !sameValue(ctx, v, converted) {
		err = refuse()
	}
	return converted, err
}

// sameValue reports whether two numbers or two instants are equal, whatever their types.
func sameValue(ctx context.Context, a, b any) bool {
	switch a := a.(type) {
	case time.Time:
		b, ok := b.(time.Time)
		return ok && a.Equal(b)
	case string, []byte:
		return false
	}
	order, err := types.InternalDecimalType.Compare(ctx, a, b)
	return err == nil && order == 0
}

// build returns the row that given makes of old, which is nil for an insert.
func (l *layout) build(ctx *sql.Context, given change.Row, old *row, count counters) (_ *row, err error) {
	def := l.def
	values := make(sql.Row, len(def.Columns))
	if old != nil {
		copy(values, old.values)
	}
	for i, f := range l.fields {
		if given[i].State != change.Absent {
			if values[f.column], err = l.decode(ctx, f, given[i]); err != nil {
				return nil, err
			}
		}
	}
	if def.automatic >= 0 && old == nil && l.fieldOf(def.automatic) < 0 {
		values[def.automatic] = def.nextAutomatic(count)
	}
	if err := l.compute(ctx, given, values, old == nil); err != nil {
		return nil, err
	}
	if err := l.check(ctx, values); err != nil {
		return nil, err
	}
	return def.newRow(ctx, values)
}

// enforce computes and checks a row that the engine has changed without doing so.
func (l *layout) enforce(ctx *sql.Context, values sql.Row) error {
	if err := l.compute(ctx, make(change.Row, len(l.fields)), values, false); err != nil {
		return err
	}
	return l.check(ctx, values)
}

func (l *layout) check(ctx *sql.Context, values sql.Row) error {
	for _, c := range l.checks {
		if broken, err := sql.EvaluateCondition(ctx, c.condition, values); err != nil || sql.IsTrue(broken) {
			return sql.ErrCheckConstraintViolated.New(c.name)
		}
	}
	return l.def.checkNotNull(values)
}

// compute fills in the generated columns, and for an insert the defaults.
func (l *layout) compute(ctx *sql.Context, given change.Row, values sql.Row, insert bool) error {
	for _, generated := range [...]bool{false, true} { // a generated column may use any default
		for i, e := range l.computed {
			column := &l.def.Columns[i]
			if e == nil || generated != (column.Generated != "") || !generated && !insert {
				continue
			}
			v, err := e.Eval(ctx, values)
			if err != nil {
				return misfit(fmt.Sprintf("column %s cannot be computed: %v", column.Name, err))
			}
			if f := l.fieldOf(i); f >= 0 && given[f].State != change.Absent {
				if order, err := column.typ.Compare(ctx, v, values[i]); order != 0 || err != nil {
					return misfit(fmt.Sprintf("the target generates another value for column %s", column.Name))
				}
			}
			values[i] = v
		}
	}
	return nil
}

// fieldOf returns the index of the field that fills a column, or -1.
func (l *layout) fieldOf(column int) int {
	return slices.IndexFunc(l.fields, func(f field) bool { return f.column == column })
}

// reject says what is wrong with a change, unless the fault is not the change's.
func reject(c change.Change, cause error) error {
	const maxShown = 8
	_, ours := errors.AsType[misfit](cause)
	if _, engines := errors.AsType[*goerrors.Error](cause); !ours && !engines {
		return cause
	}
	values, columns := c.Old, c.Table.Identity
	if values == nil {
		values = c.New
	}
	for i := 0; len(c.Table.Identity) == 0 && i < min(len(values), maxShown); i++ {
		columns = append(columns, i)
	}
	cure := datastore.Mend
	if sql.ErrInsertIntoNonNullableProvidedNull.Is(cause) {
		cure = "On the target, give that column a default or drop its NOT NULL. " + datastore.Reassign
	} else if sql.ErrCheckConstraintViolated.Is(cause) {
		cure = datastore.Refit
	}
	var shown []string
	for _, i := range columns {
		if values[i].State == change.Present {
			shown = append(shown, fmt.Sprintf("%.60s", strings.ToValidUTF8(string(values[i].Data), "?")))
		} else {
			shown = append(shown, "NULL")
		}
	}
	return change.RowRejected.
		Errorf("cannot %s a row of %s, with (%s)=(%s): %v", c.Op, c.Table.Name, strings.Join(c.Table.Names(columns), ", "), strings.Join(shown, ", "), cause).
		Hintf("%s", cure)
}
