package dialect

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/vt/sqlparser"
)

// lsnFunction gives its argument the type of an LSN, as a string or a placeholder has none yet.
const lsnFunction = "@lsn"

// ArgumentTypes are the parameters of the functions in sys that are not text.
var ArgumentTypes = map[string][]sql.Type{
	"fn_cdc_increment_lsn":      {types.LongBlob},
	"fn_cdc_decrement_lsn":      {types.LongBlob},
	"fn_cdc_map_lsn_to_time":    {types.LongBlob},
	"fn_cdc_map_time_to_lsn":    {nil, types.DatetimeMaxPrecision},
	"fn_cdc_is_bit_set":         {types.Int64, types.LongBlob},
	"fn_cdc_has_column_changed": {nil, nil, types.LongBlob},
	"db_name":                   {types.Int64},
	"object_name":               {types.Int64, types.Int64},
	"object_schema_name":        {types.Int64, types.Int64},
	"schema_name":               {types.Int64},
}

// qualifyCall marks a call with the dialect that wrote it and, for a function in sys, with its database.
// A call with no mark, as in a column's default, is to the engine's own function.
func (t *Translation) qualifyCall(f *sqlparser.FuncExpr, names Names) error {
	qualifier, function := f.Qualifier.String(), f.Name.Lowered()
	if qualifier == t.dialect.mark() || strings.HasPrefix(qualifier, t.dialect.mark()+" ") {
		return nil
	}
	name, err := resolver{Translation: t, names: names}.name(qualifier, function)
	if err != nil {
		return err
	}
	if qualifier == "" || strings.EqualFold(name.Schema, SysSchema) {
		if database, ok, err := names.Function(name); ok || err != nil {
			f.Qualifier = sqlparser.NewTableIdent(t.dialect.mark() + " " + database)
			return err
		}
	}
	if qualifier != "" {
		return sql.ErrFunctionNotFound.New(name.String())
	}
	if _, known := tsqlFunctions[function]; t.dialect == TSQL && !known && !slices.Contains(engineAggregates, function) {
		at := slices.IndexFunc(t.query.tokens, func(t Token) bool { return strings.EqualFold(t.Value, function) })
		return &LineError{t.query.tokens[max(at, 0)].Line, TSQL.Unsupported("the function " + function)}
	}
	f.Qualifier = sqlparser.NewTableIdent(t.dialect.mark())
	return nil
}

func (d Dialect) mark() string { return "@@" + d.String() }

// Function returns what a call in a Translation means, or false if that is the engine's own function.
// inSys finds a database's function in sys.
func Function(qualifier, name string, inSys func(database string) (sql.Function, bool)) (sql.Function, bool) {
	mark, database, _ := strings.Cut(qualifier, " ")
	d, err := Named(strings.TrimPrefix(mark, "@@"))
	switch {
	case err != nil:
		return nil, false
	case database == "":
		return d.function(name)
	}
	f, ok := inSys(database)
	return sql.FunctionN{Name: name, Fn: func(ctx *sql.Context, args ...sql.Expression) (sql.Expression, error) {
		return binder{d, ctx}.callInSys(f, name, args)
	}}, ok
}

// callInSys works a call on constants out at once. It then has one value for the whole statement, which an index can seek.
func (b binder) callInSys(f sql.Function, name string, args []sql.Expression) (_ sql.Expression, err error) {
	for i, typ := range ArgumentTypes[name] {
		if i < len(args) && typ != nil {
			if args[i], err = b.typed(args[i], typ); err != nil {
				return nil, err
			}
		}
	}
	result, err := f.NewInstance(b.ctx, args)
	if err != nil || slices.ContainsFunc(args, func(arg sql.Expression) bool { return !isLiteral(arg) }) {
		return result, err
	}
	if value, err := result.Eval(b.ctx, nil); err == nil { // a failure waits for a row that needs the value
		return expression.NewLiteral(value, result.Type(b.ctx)), nil
	}
	return result, nil
}

func isLiteral(e sql.Expression) bool {
	_, ok := e.(*expression.Literal)
	return ok
}

// typed gives a placeholder, or a string, the type that a function wants. The function judges all else.
func (b binder) typed(arg sql.Expression, typ sql.Type) (sql.Expression, error) {
	text, isText := constant(arg)
	switch {
	case b.dialect == MySQL && isText && classOf(typ) == bytesClass: // its drivers send bytes as a string
		return expression.NewLiteral([]byte(text), typ), nil
	case b.dialect == MySQL && !isPlaceholder(arg):
	case isPlaceholder(arg), b.adapts(arg):
		return b.coerce(arg, typ)
	}
	return arg, nil
}

func (b binder) lsn(args []sql.Expression) (sql.Expression, error) {
	return b.typed(args[0], types.LongBlob)
}

// castToBinary pads or cuts bytes to a length, as T-SQL does.
func (b binder) castToBinary(value sql.Expression, name string, length int) sql.Expression {
	return map1(fmt.Sprint(name, length), types.LongBlob, value, func(data []byte) []byte {
		if name == "binary" && len(data) < length {
			return append(bytes.Clone(data), make([]byte, length-len(data))...)
		}
		return data[:min(len(data), length)]
	})
}
