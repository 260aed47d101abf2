package procs

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/engine"
	"millrace/engine/change"
	"millrace/engine/changelog"
	"millrace/engine/changetable"
)

const (
	allChangesPrefix = "fn_cdc_get_all_changes_"
	netChangesPrefix = "fn_cdc_get_net_changes_"

	optionAll       = "all"
	optionUpdateOld = "all update old"
	optionWithMask  = "all with mask"
	optionWithMerge = "all with merge"
)

var noSuchTableFunction = change.Code{Number: 208, SQLState: "42883"}

// TableFunction returns one of the change functions in the schema cdc of the caller's database, for one statement.
func (r *Registry) TableFunction(caller Caller, name string) (sql.TableFunction, error) {
	state := r.catalog.State()
	missing := noSuchTableFunction.Errorf("database %s has no function cdc.%.200s", caller.Database, name)
	split := min(len(name), len(allChangesPrefix))
	prefix := strings.ToLower(name[:split])
	i, ok := state.Instance(caller.database(state).ID, name[split:])
	if !ok || prefix != allChangesPrefix && prefix != netChangesPrefix {
		var names []string
		for _, i := range caller.readable(state) {
			names = append(names, allChangesPrefix+i.Name, netChangesPrefix+i.Name)
		}
		return nil, missing.Hintf("%s", suggest(name, names, "USE the right database. sp_cdc_help_change_data_capture lists its capture instances."))
	}
	f := &changeFunction{engine: r.engine, name: prefix + i.Name, rows: newChangeRows(i, allLayout), options: []string{optionAll, optionUpdateOld}}
	if err := caller.checkReads(state, i, f.name); err != nil {
		return nil, err
	}
	if prefix == netChangesPrefix {
		if !i.Net {
			return nil, missing.Hintf("Capture instance %s does not support net changes. Add one that does, with @supports_net_changes = 1.", i.Name)
		}
		f.rows, f.options = newChangeRows(i, netLayout), []string{optionAll, optionWithMask, optionWithMerge}
	}
	for _, column := range f.rows.schema {
		column.Source = f.name
	}
	return f, nil
}

// changeFunction is a call of a change function, as a node of a query's plan.
type changeFunction struct {
	engine   *engine.Engine
	name     string
	rows     *changeRows
	options  []string
	database sql.Database
	args     []sql.Expression
}

var _ sql.ExecSourceRel = (*changeFunction)(nil)

func (f *changeFunction) Name() string                   { return f.name }
func (f *changeFunction) String() string                 { return fmt.Sprint(f.name, f.args) }
func (f *changeFunction) Schema(*sql.Context) sql.Schema { return f.rows.schema }
func (f *changeFunction) Children() []sql.Node           { return nil }
func (f *changeFunction) IsReadOnly() bool               { return true }
func (f *changeFunction) Expressions() []sql.Expression  { return f.args }
func (f *changeFunction) Database() sql.Database         { return f.database }
func (f *changeFunction) Resolved() bool                 { return allResolved(f.args) }

func (f *changeFunction) WithChildren(*sql.Context, ...sql.Node) (sql.Node, error) { return f, nil }

func (f *changeFunction) WithDatabase(database sql.Database) (sql.Node, error) {
	return f.NewInstance(nil, database, f.args)
}

func (f *changeFunction) WithExpressions(ctx *sql.Context, args ...sql.Expression) (sql.Node, error) {
	return f.NewInstance(ctx, f.database, args)
}

func (f *changeFunction) NewInstance(_ *sql.Context, database sql.Database, args []sql.Expression) (sql.Node, error) {
	if len(args) != 3 {
		code := changetable.BadRange
		if len(args) > 3 {
			code = tooManyArguments
		}
		return nil, code.Errorf("cdc.%s takes 3 arguments, not %d", f.name, len(args)).Hintf("Give the first LSN, the last LSN and an option, such as N'all'.")
	}
	call := *f
	call.database, call.args = database, args
	return &call, nil
}

func (f *changeFunction) RowIter(ctx *sql.Context, outer sql.Row) (sql.RowIter, error) {
	args, err := evaluate(ctx, outer, f.args, []Type{Binary10, Binary10, NVarCharMax})
	if err != nil {
		return nil, err
	}
	option := strings.ToLower(strings.TrimSpace(args[2].text))
	if !slices.Contains(f.options, option) {
		return nil, changetable.BadRange.Errorf("%.100s is not an option of cdc.%s", args[2].Literal(), f.name).Hintf("Give '%s'.", strings.Join(f.options, "' or '"))
	}
	reader, err := f.engine.ReadChanges(f.rows.instance)
	if err != nil {
		return nil, err
	}
	within := changelog.Range{From: args[0].lsn(), To: args[1].lsn()}
	if err = reader.Check(within); args[0].IsNull() || args[1].IsNull() {
		err = changetable.BadRange.Errorf("an LSN given to cdc.%s is NULL; the capture instance has %s to %s", f.name, reader.Instance.Start, reader.Max).
			Hintf("sys.fn_cdc_get_min_lsn and sys.fn_cdc_get_max_lsn return those two.")
	}
	if err != nil {
		_ = reader.Close()
		return nil, err
	}
	if f.rows.layout == netLayout {
		return f.rows.iterate(reader, netChanges(reader.Net(within), option)), nil
	}
	reader.Seek(within, false)
	return f.rows.iterate(reader, func(*sql.Context) (*changetable.Row, error) {
		row, err := reader.Next()
		if row != nil && row.Operation == changetable.BeforeUpdate && option == optionAll {
			return reader.Next()
		}
		return row, err
	}), nil
}

func netChanges(net *changetable.NetReader, option string) func(*sql.Context) (*changetable.Row, error) {
	return func(ctx *sql.Context) (*changetable.Row, error) {
		row, err := net.Next(ctx)
		if row == nil || option == optionWithMask {
			return row, err
		}
		if row.Mask = nil; option == optionWithMerge && row.Operation != changetable.Delete {
			row.Operation = changetable.Merge
		}
		return row, nil
	}
}
