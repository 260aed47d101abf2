package pgtypes

import (
	"context"
	"fmt"
	"reflect"
	"strconv"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/sqltypes"
	"github.com/dolthub/vitess/go/vt/proto/query"
)

// Column is the sql.Type of a column or a parameter that holds Values.
type Column struct {
	Of       *Type
	Modifier Modifier
	// Collation is 0 for text that is compared by code point.
	Collation sql.CollationID
	// Table and Number say, as pg_attribute does, where a result's column came from. Both are 0 for one that was computed.
	Table  uint32
	Number int16
	// Env is that of the statement whose result it is.
	Env *Env
}

// Column returns t with no modifier.
func (t *Type) Column() Column { return Column{Of: t, Modifier: NoModifier} }

// Encoded is a parameter's value as the protocol carried it.
type Encoded struct {
	Data   []byte
	Binary bool
}

// Take converts an argument: Encoded, or one of the kinds of value that database/sql has. Text is read as the type reads it.
func (c Column) Take(env *Env, arg any) (Value, error) {
	switch v := arg.(type) {
	case nil:
		return nil, nil
	case Encoded:
		if v.Binary {
			return c.Of.parseBinary(env, v.Data)
		}
		return c.Of.ParseBytes(env, v.Data)
	case []byte:
		if c.Of == Bytea {
			return v, nil
		}
		return c.Of.ParseBytes(env, v)
	case time.Time:
		return c.Of.Parse(env, v.UTC().Format(time.RFC3339Nano))
	case float64:
		return c.Of.Parse(env, strconv.FormatFloat(v, 'g', -1, 64))
	}
	return c.Of.ParseBytes(env, fmt.Append(nil, arg))
}

func (c Column) String() string { return c.Of.Spell(c.Modifier) }

// Compare implements sql.Type.
func (c Column) Compare(_ context.Context, a, b any) (int, error) { return c.Of.Compare(a, b), nil }

// Convert implements sql.Type, for a Value.
func (Column) Convert(_ context.Context, v any) (any, sql.ConvertInRange, error) {
	return v, sql.InRange, nil
}

// Equals implements sql.Type.
func (c Column) Equals(other sql.Type) bool {
	o, ok := other.(Column)
	return ok && c.Of == o.Of
}

// SQL implements sql.Type, with PostgreSQL's text.
func (c Column) SQL(_ *sql.Context, buf []byte, v any) (sqltypes.Value, error) {
	text, err := c.Of.AppendText(c.Env, buf, v)
	return sqltypes.MakeTrusted(sqltypes.Text, text[min(len(buf), len(text)):]), err
}

// CollationCoercibility implements sql.Type.
func (c Column) CollationCoercibility(ctx *sql.Context) (sql.CollationID, byte) {
	return c.Engine().CollationCoercibility(ctx)
}

// MaxTextResponseByteLength implements sql.Type.
func (c Column) MaxTextResponseByteLength(ctx *sql.Context) uint32 {
	return c.Engine().MaxTextResponseByteLength(ctx)
}

// Promote implements sql.Type.
func (c Column) Promote() sql.Type { return c }

// Type implements sql.Type.
func (c Column) Type() query.Type { return c.Engine().Type() }

// ValueType implements sql.Type.
func (Column) ValueType() reflect.Type { return reflect.TypeFor[Value]() }

// Zero implements sql.Type.
func (Column) Zero() any { return nil }
