package session

import (
	"cmp"
	"context"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"millrace/wire/dialect"
	"millrace/wire/dialect/pgtypes"
)

// Prepared is a checked statement that has not run. It holds nothing that needs closing.
type Prepared struct {
	// Params has the type of each placeholder. Where nothing says better, it is text.
	Params []sql.Type
	// Columns is nil if the statement sends no result set.
	Columns sql.Schema

	statement dialect.Statement
	size      int
	// loose is set for MySQL's way of preparing: a value brings its own type, and each run describes its columns.
	loose bool
	// sent has the types in which the client sends the values.
	sent []pgtypes.Column
}

// Sent returns the type in which the client is to send a parameter as pgtypes.Encoded.
func (p *Prepared) Sent(index int) *pgtypes.Type { return p.sent[index].Of }

// Empty reports whether the text held no statement.
func (p *Prepared) Empty() bool { return p.statement.Action == nil }

// Prepare checks one statement, or none, without running it. Placeholders are $n in the
// postgres dialect and ? in mysql; tsql takes either. declared holds the types that the
// client gave them: it may be short, and a nil is inferred.
func (s *Session) Prepare(ctx context.Context, text string, declared []sql.Type) (*Prepared, error) {
	ctx, done := s.work(ctx)
	defer done()
	s.occupy()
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
	p := &Prepared{statement: statements[0], size: len(text) + dialect.QueryOf(statements[0].Action).Size(), loose: s.Dialect() == dialect.MySQL}
	count := 0
	for _, t := range p.statement.Placeholders {
		count = max(count, int(t.Index)+1)
		p.loose = t.Text == "?"
	}
	p.Params = make([]sql.Type, count)
	copy(p.Params, declared)
	if q := dialect.QueryOf(p.statement.Action); q == nil || q.Dialect != dialect.Postgres {
		for i, typ := range p.Params {
			p.Params[i] = pgtypes.EngineType(typ)
		}
	}
	if err := (execution{Session: s, ctx: s.engineContext(ctx), text: p.statement.Text}).describe(p); err != nil {
		return nil, s.failed(err, p.statement.Line)
	}
	for i, typ := range p.Params {
		if i < len(declared) && declared[i] != nil {
			typ = declared[i]
		}
		p.sent = append(p.sent, pgtypes.TypeOf(typ))
	}
	return p, nil
}

// describe fills in p's parameters and columns.
func (e execution) describe(p *Prepared) (err error) {
	defer recoverInto(&err)
	if err := cmp.Or(e.tx.admit(p.statement.Action), e.checkDatabase(p.statement.Action)); err != nil {
		return err
	}
	switch action := p.statement.Action.(type) {
	case *dialect.Exec:
		err = e.describeCall(p, action)
	case *dialect.Query:
		err = e.describeQuery(p, action)
	case *dialect.DeclareCursor, *dialect.Copy:
		err = e.describeQuery(p, dialect.QueryOf(action))
		p.Columns = nil
	case *dialect.Fetch:
		if !action.Move {
			p.Columns, _ = e.CursorColumns(action.Cursor)
		}
	case *dialect.ShowOption:
		var c *cursor
		if c, err = e.show(action.Name); err == nil {
			p.Columns = c.schema
		}
	case *dialect.Assign:
		var typ sql.Type
		if old := e.state.variables[foldName(action.Variable)]; old.declared {
			typ = old.value.Type().SQL()
		}
		e.describeValue(p, action.Value, typ)
	case *dialect.Declare:
		for _, v := range action.Variables {
			if typ, err := declaredType(v); err == nil && v.Initial != nil {
				e.describeValue(p, v.Initial, typ.SQL())
			}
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

// describeValue types the placeholders of what a variable is given. typ is the variable's, or nil.
func (e execution) describeValue(p *Prepared, value *dialect.Query, typ sql.Type) {
	if index, ok := value.LonePlaceholder(); ok {
		p.suggest(index, typ)
	} else if len(p.Params) > 0 {
		_ = e.infer(p, value) // it may read a variable that does not exist yet; running it raises any other error
	}
}

// inspect hands q to look, in a statement that runs nothing.
func (e execution) inspect(written *dialect.Query, look func(*sql.Context, *query) error) (err error) {
	q, err := e.translate(written)
	if err != nil || q.Place != "" && !q.Selects() {
		return err
	}
	ctx, statement := e.tables.Start(e.ctx.Context, e.text, nil)
	defer func() { err = statement.End(err) }()
	return look(q.scope.enter(ctx), q)
}

func (e execution) infer(p *Prepared, written *dialect.Query) error {
	if written.Dialect == dialect.Postgres {
		_, err := e.describePostgres(written, p.Params)
		return err
	}
	return e.inspect(written, func(ctx *sql.Context, q *query) error {
		err := e.bind(ctx, q)
		if err == nil {
			inferParams(ctx, p, q.node)
		}
		return err
	})
}

func (e execution) describeQuery(p *Prepared, written *dialect.Query) (err error) {
	if slices.Contains(p.Params, nil) {
		if err := e.infer(p, written); err != nil {
			return err
		}
		p.defaultToText()
	}
	if written.Dialect == dialect.Postgres {
		p.Columns, err = e.describePostgres(written, p.Params)
		return err
	}
	// The plan for any values of the right types has the right columns.
	e.args = make(arguments, len(p.Params))
	for i, typ := range p.Params {
		if e.args[i] = expression.NewLiteral(typ.Zero(), typ); types.IsText(typ) {
			e.args[i] = expression.NewLiteral(nil, typ) // an empty value would not convert to a number, a time or an LSN
		}
	}
	return e.inspect(written, func(ctx *sql.Context, q *query) error {
		if !q.Reads() && !q.Returns() {
			return e.bind(ctx, q)
		}
		err := e.plan(ctx, q)
		if err == nil && q.Assigns == nil {
			p.Columns = q.columns(ctx)
		}
		return err
	})
}

func sameTypes(a, b sql.Schema) bool {
	return slices.EqualFunc(a, b, func(x, y *sql.Column) bool { return x.Type.Type() == y.Type.Type() })
}
