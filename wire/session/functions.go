package session

import (
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/expression/function/aggregation"
	"github.com/dolthub/go-mysql-server/sql/types"
)

// Function supplies what package dialect renames a dialect's functions to, and replaces
// those of the engine's that answer wrongly.
func (provider) Function(_ *sql.Context, schema, name string) (sql.Function, bool) {
	f, ok := functions[strings.ToLower(name)]
	return f, ok && schema == ""
}

var functions = map[string]sql.Function{
	"default_schema": textFunction("default_schema", func(*state) string { return "dbo" }),
	"login_name":     textFunction("login_name", func(s *state) string { return s.login }),
	"pg_version":     textFunction("pg_version", func(*state) string { return "PostgreSQL " + postgresVersion + " (Millrace)" }),
	"version":        textFunction("version", func(*state) string { return MySQLVersion }),
	"utc_now": sql.Function0{Name: "utc_now", Fn: func(ctx *sql.Context) sql.Expression {
		return expression.NewLiteral(ctx.QueryTime().UTC().Truncate(time.Microsecond), types.DatetimeMaxPrecision)
	}},
	"sum": sql.Function1{Name: "sum", Fn: newSum},
}

// textFunction is a constant, since a plan is made for one run.
func textFunction(name string, value func(*state) string) sql.Function {
	return sql.Function0{Name: name, Fn: func(ctx *sql.Context) sql.Expression {
		return expression.NewLiteral(value(stateOf(ctx)), types.CreateLongText(ctx.GetCollation()))
	}}
}

const maxDecimalDigits = 65

// newSum adds integers and decimals exactly. The engine's sum is a double, which loses digits past 2^53.
func newSum(ctx *sql.Context, operand sql.Expression) sql.Expression {
	var scale uint8
	switch typ := operand.Type(ctx); {
	case types.IsDecimal(typ):
		scale = typ.(sql.DecimalType).Scale()
	case types.IsInteger(typ):
		operand = expression.NewConvertWithLengthAndScale(operand, expression.ConvertToDecimal, maxDecimalDigits, 0)
	default:
		return aggregation.NewSum(operand)
	}
	return exactSum{aggregation.NewSum(operand), types.MustCreateDecimalType(maxDecimalDigits, scale)}
}

// exactSum is the engine's sum of decimals, which is exact, with the type that it should report.
type exactSum struct {
	*aggregation.Sum
	typ sql.Type
}

func (s exactSum) Type(*sql.Context) sql.Type { return s.typ }

func (s exactSum) WithId(id sql.ColumnId) sql.IdExpression { //nolint:revive,staticcheck // the engine's name
	return exactSum{s.Sum.WithId(id).(*aggregation.Sum), s.typ}
}

func (s exactSum) WithChildren(ctx *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	sum, err := s.Sum.WithChildren(ctx, children...)
	if err != nil {
		return nil, err
	}
	return exactSum{sum.(*aggregation.Sum), s.typ}, nil
}
