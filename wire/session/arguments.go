package session

import (
	"cmp"
	"context"
	"math"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"millrace/engine/change"
	"millrace/procs"
	"millrace/wire/dialect"
	"millrace/wire/dialect/pgtypes"
)

// arguments are the values of a statement's placeholders, by index. They never pass through text.
type arguments []*expression.Literal

func (a arguments) bindings(collation sql.CollationID) map[string]sql.Expression {
	bindings := make(map[string]sql.Expression, len(a))
	for i, literal := range a {
		if types.IsTextOnly(literal.Typ) { // it compares as a string written in its place would
			literal = expression.NewLiteral(literal.Value(), types.CreateLongText(collation))
		}
		bindings[dialect.BindName(i)] = literal
	}
	return bindings
}

// Bind gives p its arguments, each of which is nil, bool, int64, uint64, float64, string,
// []byte, *apd.Decimal, time.Time or pgtypes.Encoded, and is converted to its parameter's type.
// Nothing runs before the first Fetch.
func (s *Session) Bind(p *Prepared, args sql.Row) (*Portal, error) {
	s.beginMessage([]dialect.Statement{p.statement})
	if len(args) != len(p.Params) {
		return nil, s.failed(missingParameter.Errorf("the statement takes %d values, and was given %d", len(p.Params), len(args)), 0)
	}
	portal := &Portal{session: s, statement: p.statement, args: make(arguments, len(args))}
	if !p.loose {
		portal.promised = p.Columns
	}
	for i, arg := range args {
		var err error
		if portal.args[i], err = s.argument(p, i, arg); err != nil {
			return nil, s.failed(err, 0)
		}
	}
	return portal, nil
}

// argument leaves the value out of its errors, since that may be a password.
func (s *Session) argument(p *Prepared, index int, arg any) (_ *expression.Literal, err error) {
	typ, sent := p.Params[index], p.sent[index]
	_, native := typ.(pgtypes.Column)
	switch encoded, ok := arg.(pgtypes.Encoded); {
	case ok && !native && !encoded.Binary && (sent.Of == pgtypes.Timestamp || sent.Of == pgtypes.Date):
		arg = string(encoded.Data) // whose offset counts, though the type has none
	case ok, native:
		if arg, err = s.take(sent, arg); err == nil && !native {
			arg, err = sent.ToEngine(arg)
		}
		if err != nil {
			return nil, change.Code{Number: 8114, SQLState: change.Explain(err).Code.SQLState}.Errorf("parameter $%d is not a valid %s", index+1, sent.Of).
				Hintf("Send it in that type's text or binary form, with text in UTF-8.")
		}
	}
	// A procedure's arguments are converted by its own binder, which has its own errors.
	if _, call := p.statement.Action.(*dialect.Exec); arg != nil && !native && (call || p.loose) {
		arg, typ = asSent(arg, typ, p.loose)
	}
	value, ok := convert(s.engineContext(context.Background()), arg, typ)
	if !ok {
		return nil, dialect.ConversionFailed.Errorf("the value of parameter %d is not a %s", index+1, procs.TypeOf(typ))
	}
	return expression.NewLiteral(value, typ), nil
}

// take reads a value of one of PostgreSQL's types. The name of an object is looked up in a statement of its own.
func (s *Session) take(t pgtypes.Column, arg any) (_ pgtypes.Value, err error) {
	if !cmp.Or(t.Of.Element, t.Of).IsReg() {
		return t.Take(s.Formats(), arg)
	}
	ctx, statement := s.tables.Start(context.Background(), "", nil)
	defer func() { err = statement.End(err) }()
	return t.Take(execution{Session: s}.newHost(ctx).env, arg)
}

// asSent returns an argument with the type that it brought. MySQL's drivers may send bytes as a string.
func asSent(arg any, wanted sql.Type, loose bool) (any, sql.Type) {
	switch v := arg.(type) {
	case string:
		if loose && types.IsBinaryType(wanted) || !utf8.ValidString(v) {
			return []byte(v), types.LongBlob
		}
		return arg, types.LongText
	case []byte:
		return arg, types.LongBlob
	case time.Time:
		return arg, types.DatetimeMaxPrecision
	case *apd.Decimal:
		return arg, types.InternalDecimalType
	default:
		return arg, types.ApproximateTypeFromValue(arg)
	}
}

// convert reports whether arg has a value of the type, with nothing cut off.
func convert(ctx *sql.Context, arg any, typ sql.Type) (any, bool) {
	if _, native := typ.(pgtypes.Column); native {
		return arg, true
	}
	switch v := arg.(type) {
	case float64:
		if types.IsInteger(typ) && v != math.Trunc(v) {
			return nil, false
		}
	case string:
		if types.IsInteger(typ) && strings.Contains(v, ".") {
			return nil, false
		}
		if types.IsTime(typ) { // JDBC writes an offset, which the engine does not read
			at, err := procs.TextValue(v).Convert(procs.DateTime)
			if err != nil {
				return nil, false
			}
			arg = at.SQL()
		}
	}
	value, fit, err := typ.Convert(ctx, arg)
	return value, err == nil && fit == sql.InRange
}
