// Package procs is all that a client can call or select in the schemas sys and cdc.
//
// A procedure is one value. Binding, permission checks, sp_help and the reference page
// all come from it, so they cannot disagree, whichever protocol carried the call.
package procs

import (
	"context"

	"github.com/dolthub/go-mysql-server/sql"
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

// optional declares a parameter whose default is NULL.
func optional(name string, typ Type, doc string) Param {
	return Param{Name: name, Type: typ, Default: Default(Null), Doc: doc}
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
