package conform

import (
	"bytes"
	"regexp"
	"strings"

	"millrace/wire/dialect/pgtypes"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	engine "github.com/dolthub/go-mysql-server/sql/expression/function"
	"github.com/dolthub/go-mysql-server/sql/types"

	"millrace/wire/dialect"
)

// boundSearch has a LIKE or a regular expression refuse a search that is too long. Both operands are worked out
// for a row before it is searched: the first notes its size, and the second does the check.
func boundSearch(e sql.Expression) {
	var text, pattern *sql.Expression
	switch e := e.(type) {
	case *expression.Like:
		if written, ok := constant(e.RightChild); ok && pgtypes.LikeSteps(written) == 0 {
			return // an index may serve it
		}
		var size int
		e.LeftChild = examined(e.LeftChild, func(text string) error { size = len(text); return nil })
		e.RightChild = examined(e.RightChild, func(pattern string) error { return pgtypes.CheckSearch(size, pgtypes.LikeSteps(pattern)) })
		return
	case *engine.RegexpLike:
		text, pattern = &e.Text, &e.Pattern
	case *engine.RegexpInstr:
		text, pattern = &e.Text, &e.Pattern
	case *engine.RegexpSubstr:
		text, pattern = &e.Text, &e.Pattern
	default:
		return
	}
	var source string
	*pattern = examined(*pattern, func(pattern string) error { source = pattern; return nil })
	*text = examined(*text, func(text string) error { return pgtypes.CheckRegexp(len(text), source) })
}

// hugeExponent is one that the engine would write out in full.
var hugeExponent = regexp.MustCompile(`(?i)^\s*[+-]?(0[box][\w.]*|[\d._]+)[ep][+-]?[0_]*[1-9][\d_]{5}`)

// digits is the value of a cast to decimal, which takes the engine quadratic time in its digits.
func (binder) digits(args []sql.Expression) (sql.Expression, error) {
	return examined(args[0], func(text string) error {
		if len(text) > dialect.MaxNumberBytes || hugeExponent.MatchString(text) {
			return dialect.ErrNumberTooLong
		}
		return nil
	}), nil
}

// examined is e, whose text, bytes or document is shown to examine. Any other value is shown as empty.
func examined(e sql.Expression, examine func(text string) error) sql.Expression {
	return passed(e, "", func(ctx *sql.Context, value any) (any, error) {
		var text string
		switch v := value.(type) {
		case string:
			text = v
		case []byte:
			text = string(v)
		case types.JSONDocument:
			text, _ = types.JsonToMySqlString(ctx, v) // the engine meets the error again
		}
		return value, examine(text)
	})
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

func (p *passing) String() string {
	if p.name == "" {
		return p.Child.String()
	}
	return p.name + "(" + p.Child.String() + ")"
}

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
