package session

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/engine/change"
	"millrace/procs"
	"millrace/wire/dialect"
	"millrace/wire/dialect/pgtypes"
)

// execution is a statement being started.
type execution struct {
	*Session
	ctx *sql.Context
	// text is the statement as written, for the history of definitions.
	text string
	args arguments
	out  Output
}

func (e execution) start(statement dialect.Statement) (*cursor, error) {
	if len(statement.Placeholders) > 0 && e.args == nil {
		return nil, missingParameter.Errorf("the placeholder %s has no value", statement.Placeholders[0].Text).
			Hintf("Write the value in its place, or prepare the statement.")
	}
	e.state.depth = e.tx.depth
	switch action := statement.Action.(type) {
	case *dialect.Exec:
		return e.exec(action)
	case *dialect.Query:
		return e.query(action)
	case *dialect.Declare:
		return finished("DECLARE"), e.declare(action)
	case *dialect.Assign:
		return finished("SET"), e.assign(action)
	case *dialect.Print:
		return finished("PRINT"), e.print(action)
	case *dialect.Use:
		return finished("USE"), e.Use(action.Database)
	case *dialect.SetOption:
		return e.setOption(action)
	case *dialect.Discard:
		return e.discard(action)
	case *dialect.DeclareCursor:
		return e.declareCursor(action)
	case *dialect.Fetch:
		return e.fetch(action)
	case *dialect.CloseCursor:
		return e.closeCursor(action)
	case *dialect.Copy:
		return e.copyOut(action)
	case *dialect.ShowOption:
		return e.show(action.Name)
	case *dialect.Deallocate:
		if action.Name == "" {
			return finished("DEALLOCATE ALL"), nil
		}
		return &cursor{result: Result{Command: "DEALLOCATE", Statement: action.Name}}, nil
	case dialect.Transaction:
		done, err := e.transact(action)
		return finished(string(done)), err
	case *dialect.If, *dialect.While, dialect.Jump:
		if empty, ok := action.(*dialect.If); !ok || empty.Condition != nil || empty.Then != nil {
			return nil, change.NotSupported.Errorf("IF, WHILE and blocks are not supported in a prepared statement").Hintf("Send it as a simple query.")
		}
		return finished("IF"), nil
	case *dialect.Raise:
		return finished("PRINT"), e.raise(action)
	case *dialect.Inert:
		return finished(action.Command), e.inert(action)
	case *dialect.Wait:
		return finished("WAITFOR"), e.wait(action)
	case *dialect.DefineDatabase:
		return e.defineDatabase(action)
	case *dialect.DefineSchema:
		return finished(string(action.Verb) + " SCHEMA"), e.defineSchema(action)
	}
	panic(fmt.Sprintf("no way to run a %T", statement.Action))
}

// noticeCode is what MySQL gives a warning from a procedure. Its clients hide a lone one whose code is 0.
const noticeCode = 1642

// notice sends a remark, and keeps it for SHOW WARNINGS.
func (e execution) notice(text string) {
	e.state.record("Note", noticeCode, text)
	e.out.Notice(text)
}

func (e execution) declare(d *dialect.Declare) error {
	for _, v := range d.Variables {
		typ, err := declaredType(v)
		if err != nil {
			return err
		}
		value := procs.Null
		if v.Initial != nil {
			if value, err = e.evaluate(v.Initial); err != nil {
				return err
			}
		}
		if err := e.state.declare(v.Name, typ, value); err != nil {
			return err
		}
	}
	return nil
}

func declaredType(v dialect.Declaration) (procs.Type, error) {
	sizes := make([]int, len(v.Sizes))
	for i, size := range v.Sizes {
		if sizes[i] = size; size == dialect.MaxSize {
			sizes[i] = procs.Max
		}
	}
	return procs.LookupType(v.Type, sizes...)
}

func (e execution) assign(a *dialect.Assign) error {
	if a.Value.Dialect == dialect.TSQL {
		if _, err := e.state.variable(a.Variable); err != nil {
			return err
		}
	}
	value, err := e.evaluate(a.Value)
	if err != nil {
		return err
	}
	return e.state.assign(a.Variable, value)
}

func (e execution) print(p *dialect.Print) error {
	value, err := e.evaluate(p.Value)
	switch {
	case err != nil:
		return err
	case value.IsNull():
		e.notice("")
	default:
		e.notice(value.String())
	}
	return nil
}

func (e execution) wait(w *dialect.Wait) error {
	delay, err := e.argument(w.Delay)
	if err != nil {
		return err
	}
	at, err := time.Parse("15:4:5", delay.String())
	if err != nil {
		at, err = time.Parse("15:4", delay.String())
	}
	if err != nil {
		return dialect.ConversionFailed.Errorf("cannot read the delay").Hintf("Write it as in '00:00:05'.")
	}
	select {
	case <-time.After(at.Sub(at.Truncate(24 * time.Hour))):
		return nil
	case <-e.ctx.Done():
		return e.ctx.Err()
	}
}

// assignRows gives variables the values of the last row. With no rows, they keep their own.
func (e execution) assignRows(variables []string, rows *engineRows) (*cursor, error) {
	var last sql.Row
	var count uint64
	err := rows.each(func(row sql.Row) error {
		last = row
		count++
		return nil
	})
	for i := 0; err == nil && i < len(last); i++ {
		err = e.state.SetUserVariable(e.ctx, variables[i], last[i], nil)
	}
	e.state.rowCount = count
	return finished("SET"), err
}

// evaluate returns the value of an expression.
func (e execution) evaluate(q *dialect.Query) (procs.Value, error) {
	c, err := e.query(q)
	if err != nil {
		return procs.Null, err
	}
	notOneValue := change.InvalidArgument.Errorf("the expression is not one value").Hintf("Put a subquery in parentheses.")
	if c.rows == nil {
		return procs.Null, notOneValue
	}
	defer c.rows.Close(e.ctx)
	row, err := c.rows.Next(e.ctx)
	if err != nil && !errors.Is(err, io.EOF) {
		return procs.Null, err
	}
	if _, err := c.rows.Next(e.ctx); len(row) != 1 || !errors.Is(err, io.EOF) {
		return procs.Null, notOneValue
	}
	if row, err = pgtypes.EngineRow(c.schema, row); err != nil {
		return procs.Null, err
	}
	return procs.ValueOf(e.ctx, row[0])
}
