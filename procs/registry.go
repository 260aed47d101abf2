package procs

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/catalog"
	"millrace/engine"
)

// Registry is an instance's procedures, views and databases. It is safe for concurrent use.
type Registry struct {
	catalog *catalog.Catalog
	procs   []Proc
	views   []View
	// New sets these. Without them there are no embedded databases, and no change tables.
	engine    *engine.Engine
	functions []Function
	topics    []topic
}

// NewRegistry offers the given procedures and views, and sp_help to describe them.
func NewRegistry(cat *catalog.Catalog, procs []Proc, views []View) *Registry {
	r := &Registry{catalog: cat, views: slices.Clone(views)}
	r.procs = append(slices.Clone(procs), r.help())
	slices.SortFunc(r.procs, func(a, b Proc) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(r.views, func(a, b View) int { return cmp.Compare(a.Name, b.Name) })
	return r
}

// Lookup finds a procedure by its name in any letter case, with or without "sys.".
func (r *Registry) Lookup(name string) (*Proc, error) {
	bare := unqualified(name)
	for i := range r.procs {
		if strings.EqualFold(r.procs[i].Name, bare) {
			return &r.procs[i], nil
		}
	}
	return nil, noSuchProcedure.Errorf("could not find the stored procedure %.256s", name).
		Hintf("%s", suggest(bare, r.procNames(), "EXEC sys.sp_help lists the procedures."))
}

// Exec binds args to the named procedure and runs it.
func (r *Registry) Exec(ctx context.Context, caller Caller, name string, args []Arg, reply Reply) (Outcome, error) {
	outcome := Outcome{ReturnCode: 1}
	proc, err := r.Lookup(name)
	if err != nil {
		return outcome, err
	}
	if err := proc.Needs.check(r.catalog.State(), caller, "EXECUTE", proc.Name); err != nil {
		return outcome, err
	}
	values, err := proc.bind(args)
	if err != nil {
		return outcome, err
	}
	call := &Call{Caller: caller, proc: proc, values: values, reply: reply, secrets: secretsOf(proc, args)}
	if err = proc.Run(ctx, call); err == nil {
		outcome.ReturnCode = call.returnCode
	}
	outcome.Outputs = map[int]Value{}
	for i, arg := range args {
		if arg.Output {
			outcome.Outputs[i] = call.values[proc.ParamIndex(i, arg.Name)]
		}
	}
	return outcome, call.secrets.hideIn(err)
}

// read returns the rows of a view, if the caller may see them.
func (r *Registry) read(ctx context.Context, caller Caller, view View) ([]sql.Row, error) {
	if err := view.Needs.check(r.catalog.State(), caller, "SELECT", view.Name); err != nil {
		return nil, err
	}
	return view.rows(ctx, caller)
}

// Databases returns the names that a session can use, as they were created.
func (r *Registry) Databases() []string {
	names := slices.Clone(catalog.SystemDatabases)
	for _, datastore := range r.catalog.State().Datastores.All() {
		names = append(names, datastore.Name)
	}
	return names
}

// Database finds a database by its name in any letter case.
func (r *Registry) Database(name string) (canonical string, ok bool) {
	for _, known := range r.Databases() {
		if strings.EqualFold(known, name) {
			return known, true
		}
	}
	return "", false
}

func (r *Registry) procNames() []string {
	var names []string
	for _, proc := range r.procs {
		names = append(names, proc.Name)
	}
	return names
}

func unqualified(name string) string {
	if schema, rest, ok := strings.Cut(name, "."); ok && strings.EqualFold(schema, "sys") {
		return rest
	}
	return name
}
