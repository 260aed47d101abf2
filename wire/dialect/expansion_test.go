package dialect

import (
	"slices"
	"strings"
	"testing"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	engine "github.com/dolthub/go-mysql-server/sql/expression/function"
	"github.com/dolthub/go-mysql-server/sql/types"
)

// visited counts what a constant is asked.
type visited struct {
	sql.Expression
	visits int
}

func (v *visited) Type(ctx *sql.Context) sql.Type { v.visits++; return v.Expression.Type(ctx) }
func (v *visited) IsNullable(*sql.Context) bool   { v.visits++; return false }

func (v *visited) Eval(ctx *sql.Context, row sql.Row) (any, error) {
	v.visits++
	return v.Expression.Eval(ctx, row)
}

// visitsWhenNested puts a function in its own argument, and counts the visits to the innermost.
func visitsWhenNested(f sql.Function, args []sql.Expression, at, depth int) (visits int) {
	ctx, leaf := sql.NewEmptyContext(), &visited{Expression: args[at]}
	defer func() { _, visits = recover(), leaf.visits }() // not every function takes these arguments
	var e sql.Expression = leaf
	for range depth {
		var err error
		if e, err = f.NewInstance(ctx, slices.Replace(slices.Clone(args), at, at+1, e)); err != nil {
			return 0
		}
	}
	e.Type(ctx)
	e.IsNullable(ctx)
	sql.GetCoercibility(ctx, e)
	_, _ = e.Eval(ctx, nil)
	return 0
}

// This holds the list to the engine's functions, should a new release of it change them.
func TestEveryFunctionThatDoublesItsWorkIsCounted(t *testing.T) {
	const depth = 12
	found := false
	for _, f := range engine.BuiltIns {
		name := f.FunctionName()
		if name == "load_file" || name == "sleep" || strings.Contains(name, "lock") || name == "export_set" {
			continue // these reach beyond the test, or give too much when nested
		}
		for _, value := range []sql.Expression{expression.NewLiteral(int64(1), types.Int64), expression.NewLiteral("1", types.LongText)} {
			for count := 1; count <= 3; count++ {
				for at := range count {
					doubles := visitsWhenNested(f, slices.Repeat([]sql.Expression{value}, count), at, depth) >= 1<<(depth-1)
					if found = found || doubles; doubles && revisiting[name] == 0 {
						t.Errorf("%s doubles its work on argument %d of %d", name, at+1, count)
					}
				}
			}
		}
	}
	if !found {
		t.Error("not even NULLIF was found")
	}
}
