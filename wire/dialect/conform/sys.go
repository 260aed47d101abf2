package conform

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"millrace/wire/dialect"
)

// callInSys works a call on constants out at once. It then has one value for the whole statement, which an index can seek.
func (b binder) callInSys(f sql.Function, name string, args []sql.Expression) (_ sql.Expression, err error) {
	for i, typ := range dialect.ArgumentTypes[name] {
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
	case b.dialect == dialect.MySQL && isText && classOf(typ) == bytesClass: // its drivers send bytes as a string
		return expression.NewLiteral([]byte(text), typ), nil
	case b.dialect == dialect.MySQL && !isPlaceholder(arg):
	case isPlaceholder(arg), b.adapts(arg):
		return b.coerce(arg, typ)
	}
	return arg, nil
}

func (b binder) lsn(args []sql.Expression) (sql.Expression, error) {
	return b.typed(args[0], types.LongBlob)
}
