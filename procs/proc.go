// Package procs is all that a client can call or select in the sys schema.
//
// A procedure is one value. Binding, permission checks, sp_help and the reference page
// all come from it, so they cannot disagree, whichever protocol carried the call.
package procs

import (
	"context"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/google/uuid"
)

// Proc is a stored procedure.
type Proc struct {
	Name    string
	Doc     string
	Params  []Param
	Needs   Permission
	Example string
	// Columns describes the one result set; nil if the procedure sends none.
	Columns sql.Schema
	// Run does the work. An error makes the return code 1.
	Run func(ctx context.Context, call *Call) error
}

// Param is one parameter of a procedure. Name has no "@".
type Param struct {
	Name string
	Type Type
	// Default is nil for a required parameter.
	Default *Value
	// Output lets the caller pass a variable as OUTPUT.
	Output bool
	// Secret marks a parameter that can hold a password, which errors and notices then never repeat.
	Secret bool
	Doc    string
}

// Default makes a parameter optional.
func Default(v Value) *Value { return &v }

// Caller is the connection on which a procedure is called or a view is read.
type Caller struct {
	Login string
	// LoginID is the login's ID when it connected. A later login of the same name lends it no rights.
	LoginID  uuid.UUID
	Database string
}

// Arg is an argument as the client wrote it, with variables and placeholders filled in.
type Arg struct {
	// Name is empty for a positional argument, and has no "@".
	Name string
	// Value is ignored when Default is set.
	Value   Value
	Default bool
	Output  bool
}

// Reply receives what a procedure sends while it runs.
type Reply interface {
	Notice(text string)
	// Rows sends the result set, whose schema is the procedure's Columns.
	Rows(rows []sql.Row) error
}

// Outcome is what a call leaves in the caller's variables. It is valid beside an error too.
type Outcome struct {
	ReturnCode int
	// Outputs holds the final value of each OUTPUT argument, by its index in the call.
	Outputs map[int]Value
}
