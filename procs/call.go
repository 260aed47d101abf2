package procs

import (
	"fmt"
	"slices"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
)

// Call is one run of a procedure, for use by the goroutine that runs it.
//
// Each argument already has its parameter's type, and NULL reads as the zero value. Asking for a
// parameter that the procedure does not declare, or as another type, is a bug and panics.
type Call struct {
	Caller
	proc       *Proc
	values     []Value
	reply      Reply
	secrets    secrets
	returnCode int
}

// IsNull reports whether the argument is NULL.
func (c *Call) IsNull(name string) bool { return c.values[c.index(name)].IsNull() }

// Text returns a sysname or nvarchar argument.
func (c *Call) Text(name string) string { return c.arg(name, Type.isText).text }

// Int returns an argument of any integer type.
func (c *Call) Int(name string) int64 { return c.arg(name, Type.isInteger).integer }

// Bit returns a bit argument.
func (c *Call) Bit(name string) bool { return c.arg(name, Bit.is).integer == 1 }

// Float returns a float argument.
func (c *Call) Float(name string) float64 { return c.arg(name, Float.is).float }

// Bytes returns a binary or varbinary argument.
func (c *Call) Bytes(name string) []byte { return []byte(c.arg(name, Type.isBinary).text) }

// Time returns a datetime argument, in UTC.
func (c *Call) Time(name string) time.Time { return c.arg(name, DateTime.is).time }

// SetOutput gives an OUTPUT parameter its value.
func (c *Call) SetOutput(name string, v Value) error {
	i := c.index(name)
	v, err := v.Convert(c.proc.Params[i].Type)
	if err == nil {
		c.values[i] = v
	}
	return err
}

// SetReturnCode sets the code that the call returns if it raises no error.
func (c *Call) SetReturnCode(code int) { c.returnCode = code }

// Noticef sends the client a remark at once.
func (c *Call) Noticef(format string, args ...any) {
	c.reply.Notice(c.secrets.hide(fmt.Sprintf(format, args...)))
}

// notify is Noticef in the form that the engine takes.
func (c *Call) notify(text string) { c.Noticef("%s", text) }

// Rows sends the procedure's one result set; see Columns.Rows.
func (c *Call) Rows(rows []sql.Row) error { return c.reply.Rows(rows) }

func (c *Call) index(name string) int {
	i := slices.IndexFunc(c.proc.Params, func(p Param) bool { return p.Name == name })
	if i < 0 {
		panic(fmt.Sprintf("%s has no parameter @%s", c.proc.Name, name))
	}
	return i
}

func (c *Call) arg(name string, fits func(Type) bool) Value {
	v := c.values[c.index(name)]
	if !fits(v.typ) {
		panic(fmt.Sprintf("%s reads @%s, which is %s, as another type", c.proc.Name, name, v.typ))
	}
	return v
}

func (t Type) is(other Type) bool { return t == other }
