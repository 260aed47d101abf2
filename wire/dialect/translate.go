package dialect

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/dolthub/vitess/go/vt/vterrors"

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

	ctx     *sql.Context
	query   *Query
	dialect Dialect
	kept    map[string]Kept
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

// Locks reports whether the statement is MySQL's SELECT … FOR UPDATE, which takes its database's write lock.
func (t *Translation) Locks() bool {
	s, ok := t.Tree.(*sqlparser.Select)
	return ok && s.Lock != nil && s.Lock.Type == sqlparser.ForUpdateStr
}

// Translate resolves q's names, and respells it for the SQL engine.
func (q *Query) Translate(ctx *sql.Context, names Names) (*Translation, error) {
	return q.translate(ctx, names, false)
}

// Resolved takes a query whose names are the engine's own, and have been checked.
func Resolved(tree sqlparser.Statement, text string) *Translation {
	return &Translation{Tree: tree, Text: text, Command: "SELECT", query: &Query{Dialect: MySQL, tokens: []Token{{}}}, dialect: MySQL}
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
	t := &Translation{Tree: tree, Text: r.text, Command: q.command(tree), ctx: ctx, query: q, dialect: q.Dialect, kept: rewritten.kept, stored: stored}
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
			return r.nameColumns(t.dialect, selection)
		}
		return nil
	}, func(node sqlparser.SQLNode) (sqlparser.Expr, error) {
		if name, ok := node.(*sqlparser.ColName); ok && !sets {
			return adaptVariable(name), nil
		}
		return t.dialect.adapt(node)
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
	if !ok || t.dialect != TSQL {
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

// syntaxError points at the user's token, since the engine's message quotes our rendering.
func (r rendering) syntaxError(err error) error {
	tokens := r.tokens
	if syntax, ok := vterrors.AsSyntaxError(err); ok {
		// The position is one past the last byte read, and counts from 1.
		if read := r.between(0, syntax.Position-1); len(read) > 0 {
			tokens = read
		}
	}
	return unexpected(tokens[len(tokens)-1])
}

func (r rendering) nameColumns(d Dialect, selection *sqlparser.Select) error {
	for _, item := range selection.SelectExprs {
		if column, ok := item.(*sqlparser.AliasedExpr); ok {
			if err := d.adaptAlias(column); err != nil {
				return err
			}
			r.nameColumn(column)
		}
	}
	return nil
}

// nameColumn gives a computed column with no alias the name that MySQL would.
func (r rendering) nameColumn(column *sqlparser.AliasedExpr) {
	tokens := r.between(column.StartParsePos-1, column.EndParsePos)
	if at(tokens, 0).is(",") { // the parser's span may start a token early
		tokens = tokens[1:]
	}
	if !column.As.IsEmpty() || len(tokens) == 0 {
		return
	}
	if name, ok := column.Expr.(*sqlparser.ColName); ok && !strings.HasPrefix(name.Name.String(), "@") {
		return
	}
	if column.InputExpression = r.written(tokens); len(tokens) == 1 && tokens[0].Kind == String {
		column.InputExpression = tokens[0].Value
	}
}

// A replacer returns the expression that takes a node's place, or nil.
type replacer func(sqlparser.SQLNode) (sqlparser.Expr, error)

// walk visits every node before its children, and offers it to replace, if any, after them.
// The parser's own Walk leaves parts out, such as the INTO of a UNION, which would not do for a check.
func walk(place reflect.Value, visit func(sqlparser.SQLNode) error, replace replacer) error {
	v := place
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	if !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
		return nil
	}
	node, isNode := reflect.TypeAssert[sqlparser.SQLNode](v)
	if isNode {
		if err := visit(node); err != nil {
			return err
		}
	}
	for _, child := range children(reflect.Indirect(v)) {
		if err := walk(child, visit, replace); err != nil {
			return err
		}
	}
	if !isNode || replace == nil || place.Kind() != reflect.Interface {
		return nil
	}
	replacement, err := replace(node)
	if replacement != nil && err == nil {
		place.Set(reflect.ValueOf(replacement))
	}
	return err
}

func children(v reflect.Value) []reflect.Value {
	var all []reflect.Value
	switch {
	case v.Kind() == reflect.Slice && v.Type().Elem().Kind() != reflect.Uint8:
		for i := range v.Len() {
			all = append(all, v.Index(i))
		}
	case v.Kind() == reflect.Struct && v.Type() != reflect.TypeFor[sqlparser.AuthInformation](): // it points back up
		for i := range v.NumField() {
			if field := v.Field(i); field.CanInterface() {
				all = append(all, field)
			}
		}
	}
	return all
}

// Size estimates the memory of q's tokens and tree. q may be nil.
func (q *Query) Size() int {
	const perToken = 256
	if q == nil {
		return 0
	}
	return perToken * len(q.tokens)
}
