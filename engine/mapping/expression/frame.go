package expression

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"millrace/engine/change"
	"millrace/engine/value"
)

// ErrAbsent is matched by the error of an expression that reads a value which the source did not send.
var ErrAbsent = errors.New("the source did not send its value")

// Frame is the row that a scope's expressions are evaluated on. One goroutine reuses it from row to row.
type Frame struct {
	image, before image
	variables     []cell
	journal       Journal
	// row counts the loads. A cell of another row is empty, so loading clears nothing.
	row uint64
	// stack holds the arguments of the calls in progress.
	stack []any
	// now is the time of this row, once something has asked the clock.
	now   time.Time
	clock func() time.Time
	ctx   *sql.Context
}

type cell struct {
	value any
	row   uint64
}

type image struct {
	values  change.Row
	decoded []cell
}

// NewFrame returns a frame for the expressions that the scope has compiled so far.
func (s *Scope) NewFrame() *Frame {
	return &Frame{
		image: image{decoded: make([]cell, len(s.columns))}, before: image{decoded: make([]cell, s.sources)},
		variables: make([]cell, len(s.variables)), row: 1, clock: time.Now,
	}
}

// Load moves to another row, and forgets every %VAR. The image has a value for each column of the scope.
// Each is decoded when it is first read, so the caller may fill in derived columns until then. before may be nil.
func (f *Frame) Load(image, before change.Row, journal Journal) {
	f.image.values, f.before.values, f.journal, f.now = image, before, journal, time.Time{}
	f.row++
}

// run is the only way into a term, since the SQL engine may panic.
func (f *Frame) run(t term) (v any, err error) {
	defer func() {
		if failure := recover(); failure != nil {
			v, err = nil, reject("the expression cannot be evaluated: %.200v", failure)
		}
	}()
	f.stack = f.stack[:0]
	if v, err = t.eval(f); err == nil {
		return v, nil
	}
	if errors.Is(err, ErrAbsent) {
		return nil, err
	}
	return nil, rejection(err)
}

func (f *Frame) context() *sql.Context {
	if f.ctx == nil {
		f.ctx = sql.NewEmptyContext()
	}
	return f.ctx
}

func (f *Frame) time() time.Time {
	if f.now.IsZero() {
		f.now = f.clock().Truncate(time.Microsecond)
	}
	return f.now
}

func (m *image) raw(i int, name string) (change.Value, error) {
	if i >= len(m.values) || m.values[i].State == change.Absent {
		return change.Value{}, fmt.Errorf("cannot read column %s: %w", name, ErrAbsent)
	}
	return m.values[i], nil
}

func (m *image) read(i int, c *column, row uint64) (any, error) {
	if m.decoded[i].row == row {
		return m.decoded[i].value, nil
	}
	raw, err := m.raw(i, c.Name)
	if err != nil || raw.State == change.Null {
		return nil, err
	}
	v, err := c.decode(raw.Data)
	if err != nil {
		return nil, err
	}
	m.decoded[i] = cell{v, row}
	return v, nil
}

// decoder reads a column's values into the Go type of their kind.
func decoder(c change.Column, s shape) func([]byte) (any, error) {
	codec := value.Of(c)
	switch {
	case c.Encoding != change.MySQLText && c.Encoding != change.PostgresText:
		return func([]byte) (any, error) {
			return nil, change.NotSupported.Errorf("column %s was logged in PostgreSQL's binary form, which an expression cannot read", c.Name).
				Hintf("Copy the table again: run sp_cdc_flag_for_refresh, and start the subscription.")
		}
	case c.Type.Base == "bpchar": // as PostgreSQL does wherever it uses a char(n) as text
		return func(data []byte) (any, error) { return string(bytes.TrimRight(data, " ")), nil }
	case s.kind == textKind && c.Encoding == change.MySQLText:
		return value.DecodeText
	case s.kind == textKind, s.kind == jsonKind:
		return func(data []byte) (any, error) { return string(data), nil }
	case s.kind == bytesKind && c.Encoding == change.MySQLText:
		return func(data []byte) (any, error) { return append([]byte{}, data...), nil }
	case s.kind == floatKind: // from the text, so that a real's 0.1 equals 0.1
		return func(data []byte) (any, error) { return strconv.ParseFloat(string(data), 64) }
	case s.kind == decimalKind && !types.IsBit(codec.Type):
		return value.Of(postgresNumeric).Decode
	case s.kind == boolKind, s.kind == intKind, s.kind == decimalKind:
		return func(data []byte) (any, error) {
			v, err := codec.Decode(data)
			switch {
			case err != nil:
				return nil, err
			case s.kind == boolKind:
				return v == int8(1), nil
			case s.kind == decimalKind:
				d := new(apd.Decimal)
				d.Coeff.SetUint64(v.(uint64))
				return d, nil
			}
			return widened(v), nil
		}
	}
	return codec.Decode
}

var postgresNumeric = change.Column{Type: change.Type{Name: "numeric", Base: "numeric", Modifier: -1}, Encoding: change.PostgresText}
