package session

import (
	"context"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/types"

	"millrace/wire/dialect"
)

// Prepared is a checked statement that has not run. It holds nothing that needs closing.
type Prepared struct {
	// Params has the type of each placeholder. Where nothing says better, it is text.
	Params []sql.Type
	// Columns is nil if the statement sends no result set.
	Columns sql.Schema

	statement dialect.Statement
	// loose is set for MySQL's way of preparing: a value brings its own type, and each run describes its columns.
	loose bool
}

// Empty reports whether the text held no statement.
func (p *Prepared) Empty() bool { return p.statement.Action == nil }

// Prepare checks one statement, or none, without running it. Placeholders are $n in the
// postgres dialect and ? in mysql; tsql takes either. declared holds the types that the
// client gave them: it may be short, and a nil is inferred.
func (s *Session) Prepare(ctx context.Context, text string, declared []sql.Type) (*Prepared, error) {
	statements, err := dialect.Parse(text, s.Dialect())
	switch {
	case err != nil:
		return nil, s.failed(err, 0)
	case len(statements) == 0:
		return &Prepared{}, nil
	case len(statements) > 1:
		return nil, s.failed(dialect.BadSyntax.Errorf("a prepared statement cannot hold several statements").
			Hintf("Prepare them one at a time, or send them as a simple query."), statements[1].Line)
	}
	p := &Prepared{statement: statements[0], loose: s.Dialect() == dialect.MySQL}
	count := 0
	for _, t := range p.statement.Placeholders {
		count = max(count, int(t.Index)+1)
		p.loose = t.Text == "?"
	}
	p.Params = make([]sql.Type, count)
	copy(p.Params, declared)
	if err := (execution{Session: s, ctx: s.engineContext(ctx)}).describe(p); err != nil {
		return nil, s.failed(err, p.statement.Line)
	}
	return p, nil
}

// describe fills in p's parameters and columns.
func (e execution) describe(p *Prepared) (err error) {
	defer recoverInto(&err)
	if err := e.tx.admit(p.statement.Action); err != nil {
		return err
	}
	switch action := p.statement.Action.(type) {
	case *dialect.Exec:
		err = e.describeCall(p, action)
	case *dialect.Query:
		err = e.describeQuery(p, action)
	case *dialect.ShowOption:
		var c *cursor
		if c, err = e.show(action.Name); err == nil {
			p.Columns = c.schema
		}
	case *dialect.Assign:
		if old := e.state.variables[foldName(action.Variable)]; old.declared && len(p.Params) == 1 {
			p.suggest(0, old.value.Type().SQL())
		}
	case *dialect.Declare:
		if typ, err := declaredType(action.Variables[0]); err == nil && len(action.Variables) == 1 && len(p.Params) == 1 {
			p.suggest(0, typ.SQL())
		}
	}
	p.defaultToText()
	return err
}

// suggest gives a parameter its type, unless it has one.
func (p *Prepared) suggest(index int, typ sql.Type) {
	if p.Params[index] == nil {
		p.Params[index] = typ
	}
}

func (p *Prepared) defaultToText() {
	for i := range p.Params {
		p.suggest(i, types.LongText)
	}
}

func (e execution) describeCall(p *Prepared, call *dialect.Exec) error {
	proc, err := e.server.registry.Lookup(call.Procedure)
	if err != nil {
		// Running it sets the return code beside raising this; preparing must not get in the way.
		if call.ReturnTo != "" {
			return nil
		}
		return err
	}
	for i, arg := range call.Args {
		if param := proc.ParamIndex(i, arg.Name); param >= 0 && arg.Value.Kind == dialect.Placeholder {
			p.suggest(int(arg.Value.Index), proc.Params[param].Type.SQL())
		}
	}
	p.Columns = proc.Columns
	return nil
}

func (e execution) describeQuery(p *Prepared, q *dialect.Query) error {
	if slices.Contains(p.Params, nil) {
		b, err := e.bind(q)
		if err != nil {
			return err
		}
		inferParams(e.ctx, p, b.node)
		p.defaultToText()
	}
	// The plan for any values of the right types has the right columns.
	e.args = make(arguments, len(p.Params))
	for i, typ := range p.Params {
		if e.args[i] = expression.NewLiteral(typ.Zero(), typ); types.IsTextOnly(typ) {
			e.args[i] = expression.NewLiteral(nil, typ) // empty text would not convert to a number or a time
		}
	}
	b, err := e.plan(q)
	if err == nil {
		p.Columns = b.columns(e.ctx)
	}
	return err
}

// inferParams gives each placeholder the type of what it is compared or computed with.
func inferParams(ctx *sql.Context, p *Prepared, node sql.Node) {
	indexes := map[string]int{}
	for i := range p.Params {
		indexes[dialect.BindName(i)] = i
	}
	var suggest func(expr sql.Expression, typ sql.Type)
	suggest = func(expr sql.Expression, typ sql.Type) {
		switch e := expr.(type) {
		case *expression.BindVar:
			p.suggest(indexes[e.Name], typ)
		case expression.Tuple:
			for _, item := range e {
				suggest(item, typ)
			}
		}
	}
	beside := func(known sql.Expression, others ...sql.Expression) {
		if typ := comparableType(known.Type(ctx)); typ != nil {
			for _, other := range others {
				suggest(other, typ)
			}
		}
	}
	dialect.Inspect(ctx, node, func(node sql.Node) {
		switch n := node.(type) {
		case *plan.Limit:
			suggest(n.Limit, types.Int64)
		case *plan.Offset:
			suggest(n.Offset, types.Int64)
		}
	}, func(expr sql.Expression) {
		switch e := expr.(type) {
		case *expression.BindVar:
			beside(e, e) // it has a type if a function gave it one
		case *expression.Between:
			beside(e.Val, e.Lower, e.Upper)
		case expression.BinaryExpression:
			beside(e.Left(), e.Right())
			beside(e.Right(), e.Left())
		}
	})
}

// comparableType is the widest type of t's kind, so that no value is rounded before it is
// compared. It is nil for text and for what has no such type.
func comparableType(t sql.Type) sql.Type {
	if _, deferred := t.(sql.DeferredType); deferred {
		return nil
	}
	switch {
	case types.IsBoolean(t):
		return t
	case types.IsInteger(t):
		return types.Int64
	case types.IsFloat(t):
		return types.Float64
	case types.IsDecimal(t):
		return types.InternalDecimalType
	case types.IsTime(t):
		return types.DatetimeMaxPrecision
	case types.IsBinaryType(t):
		return types.LongBlob
	}
	return nil
}

func sameTypes(a, b sql.Schema) bool {
	return slices.EqualFunc(a, b, func(x, y *sql.Column) bool { return x.Type.Type() == y.Type.Type() })
}
