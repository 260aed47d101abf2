package conform

import (
	"math"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"millrace/engine/change"
	"millrace/wire/dialect"
	"millrace/wire/dialect/pgtypes"
)

// function builds a call that has between fewest and most arguments.
type function struct {
	fewest, most int
	build        func(b binder, args []sql.Expression) (sql.Expression, error)
}

const many = math.MaxInt

// mysqlFunctions replace those of the engine's that answer wrongly.
var mysqlFunctions = map[string]function{
	"@avg":       {2, 2, binder.average},
	"@copied":    {1, 1, binder.copied},
	"@digits":    {1, 1, binder.digits},
	"@distinct":  {1, 1, binder.distinct},
	"@in":        {2, many, binder.mysqlIn},
	"database":   fact((*sql.Context).GetCurrentDatabase),
	"@variable":  {1, 1, binder.variable},
	"@unrounded": {1, 1, binder.unrounded},
	"@lsn":       {1, 1, binder.lsn},
	"getdate":    {0, 0, binder.now},
	"sum":        {1, 1, binder.sum},
	"version":    fact(func(*sql.Context) string { return dialect.MySQLVersion }),
}

// tsqlFunctions are all that tsql has, but for those in sys and three of the engine's. Those that start with @ stand for syntax.
var tsqlFunctions = map[string]function{
	"@+": arithmetic("+"), "@-": arithmetic("-"), "@*": arithmetic("*"), "@/": arithmetic("/"), "@%": arithmetic("%"),
	"@&": {2, 2, binder.bitAnd},
	"@=": {2, 2, binder.equals},
	"@<": comparison(expression.NewLessThan), "@<=": comparison(expression.NewLessThanOrEqual),
	"@>": comparison(expression.NewGreaterThan), "@>=": comparison(expression.NewGreaterThanOrEqual),

	"@avg":      {2, 2, binder.average},
	"@between":  {3, 3, binder.between},
	"@case":     {3, many, binder.choose},
	"@distinct": {1, 1, binder.distinct},
	"@in":       {2, many, binder.in},
	"@like":     {2, 3, binder.like},
	"@variable": {1, 1, binder.variable},
	"@quotient": {3, 3, binder.quotient},
	"@sign":     {2, 2, binder.sign},
	"@cast":     {2, many, binder.cast},
	"@lsn":      {1, 1, binder.lsn},
	"@style":    {3, 3, binder.style},

	"abs":               {1, 1, binder.abs},
	"char":              {1, 1, binder.character},
	"charindex":         {2, 3, binder.charIndex},
	"coalesce":          {1, many, binder.coalesce},
	"concat":            {1, many, func(b binder, args []sql.Expression) (sql.Expression, error) { return b.concatenate(args, true) }},
	"current_timestamp": {0, 0, binder.now},
	"current_user":      fact(login),
	"database":          fact((*sql.Context).GetCurrentDatabase), // MySQL's clients ask in any dialect
	"dateadd":           {3, 3, binder.dateAdd},
	"datediff":          dateDiff(types.Int32),
	"datediff_big":      dateDiff(types.Int64),
	"datepart":          {2, 2, binder.datePart},
	"db_name":           fact((*sql.Context).GetCurrentDatabase),
	"day":               partOfDate("day"),
	"getdate":           {0, 0, binder.now},
	"getutcdate":        {0, 0, binder.now},
	"isnull":            {2, 2, binder.isNull},
	"left":              side("left", pgtypes.Left),
	"len":               {1, 1, binder.length},
	"lower":             textFunction("lower", strings.ToLower),
	"ltrim":             textFunction("ltrim", trimLeft),
	"month":             partOfDate("month"),
	"nchar":             {1, 1, binder.character},
	"nullif":            {2, 2, binder.nullIf},
	"quotename":         textFunction("quotename", bracketed),
	"replace":           {3, 3, binder.replace},
	"right":             side("right", right),
	"round":             {1, 2, binder.round},
	"rtrim":             textFunction("rtrim", trimRight),
	"session_user":      fact(login),
	"substring":         {3, 3, binder.substring},
	"sum":               {1, 1, binder.sum},
	"suser_name":        fact(login),
	"suser_sname":       fact(login),
	"sysdatetime":       {0, 0, binder.now},
	"system_user":       fact(login),
	"sysutcdatetime":    {0, 0, binder.now},
	"trim":              textFunction("trim", trim),
	"upper":             textFunction("upper", strings.ToUpper),
	"year":              partOfDate("year"),
}

// InTSQL reports whether tsql has a function. The engine's count, min and max mean the same there.
func InTSQL(name string) bool {
	_, known := tsqlFunctions[name]
	return known || name == "count" || name == "min" || name == "max"
}

// Function returns what a call in a dialect.Translation means, or false if that is the engine's own function.
// inSys finds a database's function in sys.
func Function(qualifier, name string, inSys func(database string) (sql.Function, bool)) (sql.Function, bool) {
	d, database, marked := dialect.ReadMark(qualifier)
	switch {
	case !marked:
		return nil, false
	case database == "":
		return builtIn(d, name)
	}
	f, ok := inSys(database)
	return sql.FunctionN{Name: name, Fn: func(ctx *sql.Context, args ...sql.Expression) (sql.Expression, error) {
		return binder{d, ctx}.callInSys(f, name, args)
	}}, ok
}

func builtIn(d dialect.Dialect, name string) (sql.Function, bool) {
	name = strings.ToLower(name)
	f, known := mysqlFunctions[name]
	if d != dialect.MySQL {
		f, known = tsqlFunctions[name]
	}
	if !known {
		return nil, false
	}
	return sql.FunctionN{Name: name, Fn: func(ctx *sql.Context, args ...sql.Expression) (sql.Expression, error) {
		if len(args) < f.fewest || len(args) > f.most {
			return nil, change.NotSupported.Errorf("the function %s does not take %d arguments here", name, len(args))
		}
		return f.build(binder{d, ctx}, args)
	}}, true
}

func arithmetic(op string) function {
	return function{2, 2, func(b binder, args []sql.Expression) (sql.Expression, error) {
		return b.arithmetic(op, args[0], args[1])
	}}
}

// fact is a constant, since a plan is made for one run.
func fact(value func(*sql.Context) string) function {
	return function{0, 0, func(b binder, _ []sql.Expression) (sql.Expression, error) {
		return expression.NewLiteral(value(b.ctx), types.CreateLongText(b.ctx.GetCollation())), nil
	}}
}

func (b binder) variable(args []sql.Expression) (sql.Expression, error) {
	name, _ := constant(args[0])
	typ, value, err := b.ctx.GetUserVariable(b.ctx, name)
	return expression.NewLiteral(value, typ), err
}

func login(ctx *sql.Context) string { return ctx.Client().User }
