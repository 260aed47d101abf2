package dialect

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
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
	if qualifier == t.Dialect.mark() || strings.HasPrefix(qualifier, t.Dialect.mark()+" ") {
		return nil
	}
	name, err := resolver{Translation: t, names: names}.name(qualifier, function)
	if err != nil {
		return err
	}
	if qualifier == "" || strings.EqualFold(name.Schema, SysSchema) {
		if database, ok, err := names.Function(name); ok || err != nil {
			f.Qualifier = sqlparser.NewTableIdent(t.Dialect.mark() + " " + database)
			return err
		}
	}
	if qualifier != "" {
		return sql.ErrFunctionNotFound.New(name.String())
	}
	if t.Dialect == TSQL && !names.InTSQL(function) {
		at := slices.IndexFunc(t.query.tokens, func(t Token) bool { return strings.EqualFold(t.Value, function) })
		return &LineError{t.query.tokens[max(at, 0)].Line, TSQL.Unsupported("the function " + function)}
	}
	f.Qualifier = sqlparser.NewTableIdent(t.Dialect.mark())
	return nil
}

func (d Dialect) mark() string { return "@@" + d.String() }

// ReadMark takes the qualifier of a call in a Translation. database is empty unless the function is in sys.
func ReadMark(qualifier string) (d Dialect, database string, marked bool) {
	mark, database, _ := strings.Cut(qualifier, " ")
	d, err := Named(strings.TrimPrefix(mark, "@@"))
	return d, database, err == nil
}
