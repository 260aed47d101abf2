package session

import (
	"io"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/engine/change"
	"millrace/procs"
	"millrace/wire/dialect"
)

// exec calls a procedure, and leaves its return code and outputs in their variables.
func (e execution) exec(call *dialect.Exec) (*cursor, error) {
	caller := e.caller(e.Database())
	proc, err := e.server.registry.Lookup(call.Procedure)
	if err == nil && call.Database != "" {
		caller, err = e.newScope().admit(call.Database)
	}
	if err == nil {
		err = e.beforeCall(proc.Name)
	}
	var args []procs.Arg
	if err == nil {
		args, err = e.arguments(proc, call)
	}
	// The code is 1 from here until the procedure says otherwise, however it goes wrong.
	if err := e.setReturnCode(call, 1); err != nil {
		return nil, err
	}
	if err != nil {
		return nil, err
	}

	reply := &reply{execution: e}
	outcome, err := e.call(caller, proc.Name, args, reply)
	if err == nil {
		err = e.store(call, outcome)
	}
	if proc.Columns == nil || err != nil && reply.rows == nil {
		return finished("CALL"), err
	}
	return &cursor{Result{Command: "CALL"}, proc.Columns, &procRows{reply.rows, err}}, nil
}

// call takes the name as the procedure spells it.
func (e execution) call(caller procs.Caller, name string, args []procs.Arg, reply *reply) (procs.Outcome, error) {
	outcome, err := e.server.registry.Exec(e.ctx.Context, caller, name, args, reply)
	// Another session's doing is not followed, lest the next statement run somewhere unexpected.
	if err == nil && slices.Contains(databaseChangers, name) {
		e.followDatabase()
	}
	return outcome, err
}

var databaseChangers = []string{"sp_renamedb", "sp_drop_database", "sp_cdc_drop_datastore"}

func (e execution) arguments(proc *procs.Proc, call *dialect.Exec) ([]procs.Arg, error) {
	args := make([]procs.Arg, len(call.Args))
	for i, arg := range call.Args {
		param := proc.ParamIndex(i, arg.Name)
		implied := call.Call && arg.Value.Kind == dialect.Variable && param >= 0 && proc.Params[param].Output
		value, err := e.argument(arg.Value)
		if err == nil && param >= 0 {
			value = e.state.readAs(value, proc.Params[param].Type)
		}
		// In MySQL, CALL p(@result) makes the variable.
		if err != nil && (!implied || e.Dialect() != dialect.MySQL) {
			return nil, &dialect.LineError{Line: arg.Value.Line, Err: change.Explain(err)}
		}
		args[i] = procs.Arg{Name: arg.Name, Value: value, Default: arg.Default, Output: arg.Output || implied}
	}
	return args, nil
}

func (e execution) argument(t dialect.Token) (procs.Value, error) {
	switch t.Kind {
	case dialect.String:
		return procs.TextValue(t.Value), nil
	case dialect.Number:
		return procs.ParseNumber(t.Value)
	case dialect.Binary:
		return procs.BinaryValue([]byte(t.Value)), nil
	case dialect.Variable:
		return e.state.variable(t.Value)
	case dialect.Placeholder:
		return procs.ValueOf(e.ctx, e.args[t.Index].Value())
	default:
		return procs.Null, nil
	}
}

func (e execution) store(call *dialect.Exec, outcome procs.Outcome) error {
	for i, arg := range call.Args {
		if value, ok := outcome.Outputs[i]; ok {
			if err := e.state.assign(arg.Value.Value, value); err != nil {
				return err
			}
		}
	}
	return e.setReturnCode(call, outcome.ReturnCode)
}

func (e execution) setReturnCode(call *dialect.Exec, code int) error {
	if call.ReturnTo == "" {
		return nil
	}
	if _, err := e.state.variable(call.ReturnTo); err != nil {
		return err
	}
	return e.state.assign(call.ReturnTo, procs.IntValue(int64(code)))
}

// reply passes a procedure's notices on at once, and keeps its rows for the cursor.
type reply struct {
	execution execution
	rows      []sql.Row
}

func (r *reply) Notice(text string) { r.execution.notice(text) }

func (r *reply) Rows(rows []sql.Row) error {
	r.rows = rows
	return nil
}

// procRows gives a procedure's rows and then its error, if it raised one after sending them.
type procRows struct {
	rows []sql.Row
	err  error
}

func (r *procRows) Next(*sql.Context) (sql.Row, error) {
	switch {
	case len(r.rows) > 0:
		row := r.rows[0]
		r.rows = r.rows[1:]
		return row, nil
	case r.err != nil:
		return nil, r.err
	default:
		return nil, io.EOF
	}
}

func (*procRows) Close(*sql.Context) error { return nil }
