package dialect

import (
	"bytes"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/vt/sqlparser"
)

// rescanning are the functions that go over a whole window frame again for each row, and never look for a cancellation.
var rescanning = strings.Fields("min max bit_and bit_or bit_xor std stddev stddev_pop stddev_samp variance var_pop var_samp")

// watchAggregate gives the server a hold on an aggregate, through its last argument.
func watchAggregate(f *sqlparser.FuncExpr) {
	if len(f.Exprs) == 0 {
		return
	}
	switch arg, ok := f.Exprs[len(f.Exprs)-1].(*sqlparser.AliasedExpr); {
	case !ok:
	case f.Name.EqualString("json_arrayagg"), f.Name.EqualString("json_objectagg"):
		arg.Expr = call("@copied", arg.Expr)
	case f.Over != nil && slices.Contains(rescanning, f.Name.Lowered()):
		arg.Expr = call("@watched", arg.Expr)
	}
}

func (binder) watched(args []sql.Expression) (sql.Expression, error) {
	return passed(args[0], "watched", func(ctx *sql.Context, value any) (any, error) { return value, ctx.Err() }), nil
}

// copied makes a document take as much memory as it will when it is written out, so that the limit on memory sees it grow.
func (binder) copied(args []sql.Expression) (sql.Expression, error) {
	return passed(args[0], "copied", func(ctx *sql.Context, value any) (any, error) { return unshared(value), ctx.Err() }), nil
}

func unshared(value any) any {
	switch v := value.(type) {
	case string:
		return strings.Clone(v)
	case []byte:
		return bytes.Clone(v)
	case types.JSONDocument:
		return types.JSONDocument{Val: unshared(v.Val)}
	case []any:
		elements := make([]any, len(v))
		for i, element := range v {
			elements[i] = unshared(element)
		}
		return elements
	case map[string]any:
		members := make(map[string]any, len(v))
		for key, member := range v {
			members[strings.Clone(key)] = unshared(member)
		}
		return members
	}
	return value
}

// passing is its argument, with its type and collation, and each value passed through a function.
type passing struct {
	expression.UnaryExpressionStub
	name string
	pass func(*sql.Context, any) (any, error)
}

func (p *passing) Type(ctx *sql.Context) sql.Type { return p.Child.Type(ctx) }
func (p *passing) String() string                 { return p.name + "(" + p.Child.String() + ")" }

func (p *passing) CollationCoercibility(ctx *sql.Context) (sql.CollationID, byte) {
	return sql.GetCoercibility(ctx, p.Child)
}

func (p *passing) WithChildren(_ *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	return passed(children[0], p.name, p.pass), nil
}

func (p *passing) Eval(ctx *sql.Context, row sql.Row) (any, error) {
	value, err := p.Child.Eval(ctx, row)
	if err != nil {
		return nil, err
	}
	return p.pass(ctx, value)
}

func passed(e sql.Expression, name string, pass func(*sql.Context, any) (any, error)) sql.Expression {
	return &passing{expression.UnaryExpressionStub{Child: e}, name, pass}
}
