package dialect

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/vt/sqlparser"

	"millrace/engine/change"
)

// Translation is a statement in the form that the SQL engine takes. It is good for one binding,
// since the engine changes the tree.
type Translation struct {
	Tree sqlparser.Statement
	// Text is what Tree was parsed from.
	Text string
	// Command is PostgreSQL's name for the statement.
	Command string
	// Place is the schema in which a definition acts. It is empty for other statements.
	Place string
	// Assigns names the variables of T-SQL's SELECT @v = value, one for each column.
	Assigns []string
	Dialect Dialect
	// Kept has the columns that an ALTER TABLE restates or adds, and Declared the types of PostgreSQL's that columns
	// stand for. Both go by the column's name in lower case.
	Kept     map[string]Kept
	Declared map[string]string

	ctx   *sql.Context
	query *Query
	// stored is set for a view that is being read.
	stored bool
}

// Reads reports whether the statement leaves every table and definition as it is.
func (t *Translation) Reads() bool { return t.Command == "SELECT" || t.stored }

// Returns reports whether the statement is a write that has RETURNING.
func (t *Translation) Returns() bool {
	switch s := t.Tree.(type) {
	case *sqlparser.Insert:
		return len(s.Returning) > 0
	case *sqlparser.Update:
		return len(s.Returning) > 0
	case *sqlparser.Delete:
		return len(s.Returning) > 0
	}
	return false
}

// Selects reports whether the statement is a definition made from a query.
func (t *Translation) Selects() bool {
	s, ok := t.Tree.(*sqlparser.DDL)
	return ok && (s.ViewSpec != nil || s.OptSelect != nil)
}

// locks reports whether the statement is MySQL's SELECT … FOR UPDATE, which takes its database's write lock.
func (t *Translation) locks() bool {
	s, ok := t.Tree.(*sqlparser.Select)
	return ok && s.Lock != nil && s.Lock.Type == sqlparser.ForUpdateStr
}

// MayReadSystemVariable reports whether the statement is a SET or a SHOW, or has @@name in it, with or without a scope.
func (t *Translation) MayReadSystemVariable(name string) bool {
	tokens := t.query.tokens
	return tokens[0].is("set", "show") || slices.ContainsFunc(tokens, func(t Token) bool {
		return t.Kind == systemVariable && strings.EqualFold(t.Value[strings.LastIndexAny(t.Value, "@.")+1:], name)
	})
}

// Translate resolves q's names, and respells it for the SQL engine.
func (q *Query) Translate(ctx *sql.Context, names Names) (*Translation, error) {
	return q.translate(ctx, names, false)
}

// Resolved takes a query whose names are the engine's own, and have been checked.
func Resolved(tree sqlparser.Statement, text string) *Translation {
	return &Translation{Tree: tree, Text: text, Command: "SELECT", query: &Query{Dialect: MySQL, tokens: []Token{{}}}, Dialect: MySQL}
}

func (q *Query) translate(ctx *sql.Context, names Names, stored bool) (*Translation, error) {
	if err := cmp.Or(q.checkSize(), q.checkTokens()); err != nil {
		return nil, err
	}
	rewritten := q.rewrite()
	if rewritten.err != nil {
		return nil, rewritten.err
	}
	r := q.render(joinQualifiers(rewritten.out))
	tree, err := sqlparser.ParseWithOptions(ctx, r.text, sqlparser.ParserOptions{})
	if err != nil {
		return nil, r.syntaxError(err)
	}
	if err := cmp.Or(q.checkStatement(tree), q.checkExpansion(tree)); err != nil {
		return nil, err
	}
	t := &Translation{Tree: tree, Text: r.text, Command: q.command(tree), ctx: ctx, query: q, Dialect: q.Dialect, Kept: rewritten.kept, stored: stored}
	if q.step != nil {
		t.Declared = q.step.declared
	}
	if err := cmp.Or(walk(reflect.ValueOf(tree), checkNode, nil), t.takeAssignments()); err != nil {
		return nil, err
	}
	if err := t.resolve(names); err != nil {
		return nil, err
	}
	return t, t.adaptQuery(r, names)
}

func (q *Query) command(tree sqlparser.Statement) string {
	switch tree.(type) {
	case *sqlparser.Insert:
		return "INSERT"
	case *sqlparser.Update:
		return "UPDATE"
	case *sqlparser.Delete:
		return "DELETE"
	case *sqlparser.DDL, *sqlparser.AlterTable:
		return strings.ToUpper(q.tokens[0].Value + " " + cmp.Or(q.objectKind().Value, "table"))
	}
	return "SELECT"
}

// adaptQuery gives the statement's expressions their dialect's meaning. Those of a table's definition
// are left alone: the engine keeps them as text, in MySQL's SQL.
func (t *Translation) adaptQuery(r rendering, names Names) error {
	var root sqlparser.SQLNode = t.Tree
	switch s := t.Tree.(type) {
	case *sqlparser.AlterTable:
		return nil
	case *sqlparser.DDL:
		switch {
		case s.ViewSpec != nil:
			if err := t.prepareView(s); err != nil {
				return err
			}
		case s.OptSelect != nil:
			root = s.OptSelect.Select
		default:
			return nil
		}
	}
	_, sets := t.Tree.(*sqlparser.Set)
	err := walk(reflect.ValueOf(root), func(node sqlparser.SQLNode) error {
		if selection, ok := node.(*sqlparser.Select); ok {
			return r.nameColumns(t.Dialect, selection)
		}
		return nil
	}, func(node sqlparser.SQLNode) (sqlparser.Expr, error) {
		if name, ok := node.(*sqlparser.ColName); ok && !sets {
			return adaptVariable(name), nil
		}
		return t.Dialect.adapt(node)
	})
	return cmp.Or(err, walk(reflect.ValueOf(root), func(node sqlparser.SQLNode) error {
		if f, ok := node.(*sqlparser.FuncExpr); ok {
			return t.qualifyCall(f, names)
		}
		return nil
	}, nil))
}

// takeAssignments reads T-SQL's SELECT @a = x, @b = y as SELECT x, y.
func (t *Translation) takeAssignments() error {
	selection, ok := t.Tree.(*sqlparser.Select)
	if !ok || t.Dialect != TSQL {
		return nil
	}
	for _, item := range selection.SelectExprs {
		if column, ok := item.(*sqlparser.AliasedExpr); ok {
			if c, ok := column.Expr.(*sqlparser.ComparisonExpr); ok && c.Operator == sqlparser.EqualStr {
				if name := variableName(c.Left); name != "" {
					t.Assigns, column.Expr = append(t.Assigns, name), c.Right
				}
			}
		}
	}
	if t.Assigns != nil && len(t.Assigns) != len(selection.SelectExprs) {
		return change.Code{Number: 141, SQLState: "42601"}.Errorf("a SELECT that assigns to a variable cannot also return a column").
			Hintf("Write two statements.")
	}
	if len(selection.From) == 0 && len(t.Assigns) == 1 {
		return nil
	}
	return walk(reflect.ValueOf(selection.SelectExprs), func(node sqlparser.SQLNode) error {
		if name := variableName(node); slices.ContainsFunc(t.Assigns, func(v string) bool { return strings.EqualFold(v, name) }) {
			return TSQL.Unsupported("reading @" + name + " in the SELECT that assigns it").Hintf("Use an aggregate, or a second variable.")
		}
		return nil
	}, nil)
}
