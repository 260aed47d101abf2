// Package pgsql runs the postgres dialect's statements, from the trees of PostgreSQL's own parser.
//
// Binding gives every expression PostgreSQL's type and turns it into a closure. Queries then run as
// nested loops over the SQL engine's tables and indexes, and not through its planner, whose
// comparisons, joins and windows follow MySQL. The answer is PostgreSQL 15's, or a refusal by name.
//
// Inside the package an error unwinds the stack, by fail. Every exported function turns it back.
package pgsql

import (
	"io"
	"iter"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	pg "github.com/pganalyze/pg_query_go/v6"

	"millrace/wire/dialect"
	"millrace/wire/dialect/pgfunc"
	"millrace/wire/dialect/pgtypes"
)

// Value is a value of one of PostgreSQL's types.
type Value = pgtypes.Value

// Host is what the names in a statement mean. It checks permissions as it resolves them.
type Host interface {
	// Relation finds a table or a view. With the role Defined, it returns no error if there is none.
	Relation(name dialect.Name, role dialect.Role) (Relation, error)
	// SysFunction finds a function in sys, or returns nil.
	SysFunction(name dialect.Name) (sql.Function, error)
	// ChangeFunction finds a table function in cdc.
	ChangeFunction(name dialect.Name) (sql.TableFunction, error)
	// Variable takes one of a Tree's Variables.
	Variable(name string) (*expression.Literal, error)
	// Editor writes to a table, with its foreign keys in force.
	Editor(table sql.Table) (Editor, error)
	// Define runs one step of a definition.
	Define(step dialect.Step) error
	// DefineView stores the statement as the view of that name, in place of any that there is.
	DefineView(name dialect.Name) error
	Notice(text string)
}

// Relation is a table or a view.
type Relation struct {
	// Name has all three parts, as they were created.
	Name dialect.Name
	OID  uint32
	// A view of this dialect has a View in place of a Table. Host is what names mean to a view there.
	Table sql.Table
	View  *dialect.Tree
	Host  Host
}

func (r Relation) exists() bool { return r.Table != nil || r.View != nil }

// Editor changes the rows of one table.
type Editor interface {
	Insert(ctx *sql.Context, row sql.Row) error
	Update(ctx *sql.Context, before, after sql.Row) error
	Delete(ctx *sql.Context, row sql.Row) error
}

// Statement is one run of a Tree.
type Statement struct {
	Tree    *dialect.Tree
	Host    Host
	Env     *pgtypes.Env
	Library *pgfunc.Library
	// Params has the type of each placeholder, and Bind fills in those that are nil. Args is nil if there are no values yet.
	Params []sql.Type
	Args   []*expression.Literal
}

// Plan is a statement that has been checked. It runs once.
type Plan struct {
	// Command is PostgreSQL's name for the statement.
	Command string
	// Columns is nil if no rows are returned. Each has a pgtypes.Column for its type.
	Columns sql.Schema
	// Counted is set if the command's tag has a count. Changed and InsertID are set when the rows have been read.
	Counted           bool
	Changed, InsertID uint64

	rows rows
}

// rows are those of a query. Each is new, and may be kept.
type rows = iter.Seq[[]Value]

// binder is what all parts of a statement share.
type binder struct {
	*Statement
	plan *Plan
	// shapes numbers the expressions, so that two that are alike have one number.
	shapes map[string]int
	ticks  int
}

// Bind resolves the statement's names and types. Nothing is read or changed before the Plan's rows are.
func (st *Statement) Bind() (_ *Plan, err error) {
	defer catch(&err)
	b := &binder{Statement: st, plan: &Plan{Counted: true}, shapes: map[string]int{}}
	s := &scope{binder: b, host: st.Host, tree: st.Tree}
	var q *query
	switch n := st.Tree.Root.GetNode().(type) {
	case *pg.Node_SelectStmt:
		b.plan.Command = "SELECT"
		if into := n.SelectStmt.GetIntoClause(); into != nil {
			q = s.createTableAs(&pg.CreateTableAsStmt{Query: st.Tree.Root, Into: into})
		} else {
			q = s.query(n.SelectStmt)
			b.plan.Columns = sql.Schema{}
		}
	case *pg.Node_InsertStmt:
		b.plan.Command, q = "INSERT", s.insert(n.InsertStmt)
	case *pg.Node_UpdateStmt:
		b.plan.Command, q = "UPDATE", s.update(n.UpdateStmt)
	case *pg.Node_DeleteStmt:
		b.plan.Command, q = "DELETE", s.delete(n.DeleteStmt)
	case *pg.Node_CreateTableAsStmt:
		b.plan.Command, q = "SELECT", s.createTableAs(n.CreateTableAsStmt)
	default:
		b.plan.Command, b.plan.Counted = st.Tree.Verb(), false
		q = s.definition(st.Tree.Root)
	}
	b.plan.describe(st.Env, q.settled(s))
	return b.plan, nil
}

// BindView is Bind, for the query of a view.
func (st *Statement) BindView() (_ *Plan, err error) {
	defer catch(&err)
	b := &binder{Statement: st, plan: &Plan{Columns: sql.Schema{}}, shapes: map[string]int{}}
	b.plan.describe(st.Env, b.view(st.Tree, st.Host))
	return b.plan, nil
}

func (p *Plan) describe(env *pgtypes.Env, q *query) {
	for _, c := range q.columns {
		typ := c.Column
		typ.Env = env
		p.Columns = append(p.Columns, &sql.Column{Name: c.name, Type: typ, Nullable: true})
	}
	p.rows = q.rows
}

// Rows runs the statement, as far as they are read.
func (p *Plan) Rows() sql.RowIter {
	r := new(pulled)
	r.next, r.stop = iter.Pull(p.rows)
	return r
}

type pulled struct {
	next func() ([]Value, bool)
	stop func()
}

func (p *pulled) Next(*sql.Context) (_ sql.Row, err error) {
	defer catch(&err)
	if row, ok := p.next(); ok {
		return row, nil
	}
	return nil, io.EOF
}

func (p *pulled) Close(*sql.Context) (err error) {
	defer catch(&err)
	p.stop()
	return nil
}

// Writes reports whether a statement may change or lock anything. A session takes its turn to write before the statement binds.
func Writes(t *dialect.Tree) bool {
	n := t.Root.GetSelectStmt()
	return n == nil || n.GetIntoClause() != nil || n.GetLockingClause() != nil
}
