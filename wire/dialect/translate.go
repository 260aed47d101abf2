package dialect

import (
	"context"
	"reflect"
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/dolthub/vitess/go/vt/vterrors"

	"millrace/engine/change"
)

// Translate returns q as a syntax tree for the SQL engine, and the text that it was parsed from.
// The tree is new each time, since the engine changes it.
func (q *Query) Translate(ctx context.Context) (sqlparser.Statement, string, error) {
	if err := q.checkDepth(); err != nil {
		return nil, "", err
	}
	if err := q.checkTokens(); err != nil {
		return nil, "", err
	}
	r := q.render()
	tree, err := sqlparser.ParseWithOptions(ctx, r.text, sqlparser.ParserOptions{})
	if err != nil {
		return nil, "", r.syntaxError(err)
	}
	if err := q.checkStatement(tree); err != nil {
		return nil, "", err
	}
	err = walk(reflect.ValueOf(tree), func(node sqlparser.SQLNode) error {
		if column, ok := node.(*sqlparser.AliasedExpr); ok {
			r.nameColumn(column)
		}
		return q.adapt(node)
	})
	return tree, r.text, err
}

// syntaxError points at the user's token, since the engine's message quotes our rendering.
func (r rendering) syntaxError(err error) error {
	tokens := r.query.tokens
	if syntax, ok := vterrors.AsSyntaxError(err); ok {
		// The position is one past the last byte read, and counts from 1.
		if read := r.between(0, syntax.Position-1); len(read) > 0 {
			tokens = read
		}
	}
	return unexpected(tokens[len(tokens)-1])
}

// nameColumn gives a computed column with no alias the name that its dialect would.
func (r rendering) nameColumn(column *sqlparser.AliasedExpr) {
	tokens := r.between(column.StartParsePos, column.EndParsePos)
	if !column.As.IsEmpty() || len(tokens) == 0 {
		return
	}
	if name, ok := column.Expr.(*sqlparser.ColName); ok && !strings.HasPrefix(name.Name.String(), "@") {
		return
	}
	switch first := tokens[0]; {
	case r.query.Dialect == Postgres:
		column.InputExpression = postgresColumnName(column.Expr)
	case len(tokens) == 1 && first.Kind == String:
		column.InputExpression = first.Value
	default:
		column.InputExpression = r.written(tokens)
	}
}

func postgresColumnName(expr sqlparser.Expr) string {
	switch e := expr.(type) {
	case *sqlparser.ParenExpr:
		return postgresColumnName(e.Expr)
	case *sqlparser.ColName:
		if name := e.Name.String(); !strings.HasPrefix(name, "@") {
			return name
		}
	case *sqlparser.FuncExpr:
		return e.Name.Lowered()
	case *sqlparser.CaseExpr:
		return "case"
	case *sqlparser.ExistsExpr:
		return "exists"
	}
	return "?column?"
}

// walk visits every node, parents first. The parser's own Walk leaves parts out, such as
// the INTO of a UNION, which would not do for a check.
func walk(v reflect.Value, visit func(sqlparser.SQLNode) error) error {
	switch v.Kind() {
	case reflect.Interface:
		return walk(v.Elem(), visit)
	case reflect.Invalid:
		return nil
	case reflect.Pointer:
		if v.IsNil() {
			return nil
		}
	}
	if node, ok := reflect.TypeAssert[sqlparser.SQLNode](v); ok {
		if err := visit(node); err != nil {
			return err
		}
	}
	switch v = reflect.Indirect(v); {
	case v.Kind() == reflect.Slice && v.Type().Elem().Kind() != reflect.Uint8:
		for i := range v.Len() {
			if err := walk(v.Index(i), visit); err != nil {
				return err
			}
		}
	case v.Kind() == reflect.Struct && v.Type() != reflect.TypeFor[sqlparser.AuthInformation](): // it points back up
		for i := range v.NumField() {
			if field := v.Field(i); field.CanInterface() {
				if err := walk(field, visit); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// The engine recurses over a tree, and some of its passes take quadratic time in the depth.
const (
	maxNesting = 64
	maxChain   = 2000
	maxTables  = 200
)

// checkDepth bounds the depth of q's tree before there is one. No operator spans a comma,
// so the tokens since the last comma, at each open parenthesis, bound an expression's depth.
func (q *Query) checkDepth() error {
	var outer []int
	chain, base, tables := 0, 0, 0
	for _, t := range q.tokens {
		chain++
		switch {
		case t.is("("):
			outer = append(outer, base)
			base = chain
		case t.is(")") && len(outer) > 0:
			chain, base = base, outer[len(outer)-1]
			outer = outer[:len(outer)-1]
		case t.is(","):
			chain = base
		case t.is("select", "join", "union", "except", "intersect"):
			tables++
		}
		if len(outer) > maxNesting || chain > maxChain || tables > maxTables {
			return &LineError{t.Line, change.LimitExceeded.Errorf("the query is too deep").
				Hintf("Keep to %d nested parentheses, %d tokens between commas, and %d selects, joins and unions.",
					maxNesting, maxChain, maxTables)}
		}
	}
	return nil
}
