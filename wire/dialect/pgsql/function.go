package pgsql

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	pg "github.com/pganalyze/pg_query_go/v6"

	"millrace/engine/change"
	"millrace/wire/dialect"
	"millrace/wire/dialect/pgfunc"
	"millrace/wire/dialect/pgtypes"
)

func (s *scope) function(n *pg.RangeFunction) *source {
	refuseIf(n.GetIsRowsfrom() || n.GetColdeflist() != nil, "ROWS FROM, or a list of a function's column types,")
	node := n.GetFunctions()[0].GetList().GetItems()[0]
	call, name := node.GetFuncCall(), targetName(&pg.ResTarget{Val: node})
	var f producer
	switch written := builtInName(call.GetFuncname()); {
	case strings.HasPrefix(strings.ToLower(name), "fn_cdc_get_") && strings.Contains(strings.ToLower(name), "_changes_"):
		return s.changeFunction(call, n)
	case written == "unnest" && len(call.GetArgs()) > 1:
		var each []producer
		for _, arg := range s.exprs(call.GetArgs()) {
			each = append(each, s.producer(written, arg))
		}
		f = zip(each)
	case s.Library.Overloads(written) != nil && s.Library.Overloads(written)[0].Set != nil:
		f = s.producer(written, s.exprs(call.GetArgs())...)
	default:
		e := s.typed(s.expr(node))
		f = producer{columns: []column{{e, ""}}, needs: e.reads, rows: func(yield func([]Value) bool) { yield([]Value{e.eval()}) }}
	}
	for i, c := range f.columns {
		if c.name == "" && len(f.columns) == 1 {
			f.columns[i].name = cmp.Or(n.GetAlias().GetAliasname(), name)
		} else if c.name == "" {
			f.columns[i].name = name
		}
	}
	if n.GetOrdinality() {
		f = f.numbered()
	}
	r := new(relation)
	src := s.leaf(r, s.slots(r, f.columns), dialect.Name{Object: name}, n.GetAlias(), f.rows)
	src.needs = f.needs
	return src
}

// producer is a call of a set-returning function. The one column of a result that is not a record may have no name.
type producer struct {
	columns []column
	needs   relations
	rows    rows
}

func typedColumn(name string, t *pgtypes.Type) column { return column{&expr{Column: t.Column()}, name} }

func (b *binder) producer(name string, args ...*expr) producer {
	call := b.choose(name, args)
	f := b.valuesOf(call, args)
	if call.Columns != nil {
		f.columns = nil
	}
	for _, field := range call.Columns {
		f.columns = append(f.columns, typedColumn(field.Name, field.Type))
	}
	if records := f.rows; len(call.Columns) > 1 {
		f.rows = func(yield func([]Value) bool) {
			records(func(row []Value) bool { return yield(row[0].(pgtypes.Row).Values) })
		}
	}
	return f
}

// valuesOf leaves a record as one column.
func (b *binder) valuesOf(call *pgfunc.Call, args []*expr) producer {
	args = b.castArguments(call, args)
	result := typedColumn("", call.Returns)
	if len(call.Columns) > 1 {
		result.fields = call.Columns
	}
	return producer{[]column{result}, readsOf(args), func(yield func([]Value) bool) {
		for v, err := range call.Rows(b.Env, evalAll(args)) {
			if b.tick(); !yield([]Value{must(v, err)}) {
				return
			}
		}
	}}
}

func readsOf(exprs []*expr) (all relations) {
	for _, e := range exprs {
		all = all.with(e.reads)
	}
	return all
}

// zip advances functions of one column together, until the longest has ended.
func zip(each []producer) (all producer) {
	if len(each) == 1 {
		return each[0]
	}
	for _, f := range each {
		all.columns, all.needs = append(all.columns, f.columns[0]), all.needs.with(f.needs)
	}
	all.rows = func(yield func([]Value) bool) {
		var zipped [][]Value
		var size held
		for i, f := range each {
			at := 0
			for row := range f.rows {
				if at == len(zipped) {
					zipped = append(zipped, make([]Value, len(each)))
				}
				zipped[at][i], at = row[0], at+1
				size.add(row)
			}
		}
		slices.Values(zipped)(yield)
	}
	return all
}

func (f producer) numbered() producer {
	return producer{append(f.columns, typedColumn("ordinality", pgtypes.Int8)), f.needs, func(yield func([]Value) bool) {
		var n int64
		f.rows(func(row []Value) bool {
			n++
			return yield(append(slices.Clip(row), n))
		})
	}}
}

func (s *scope) changeFunction(call *pg.FuncCall, n *pg.RangeFunction) *source {
	refuseIf(n.GetOrdinality(), "WITH ORDINALITY on a change function")
	ctx, name, lsn := s.Env.Ctx, nameOf(words(call.GetFuncname())), pgtypes.Bytea.Column()
	given := s.forEngine(s.exprs(call.GetArgs()), []sql.Type{lsn, lsn})
	node, ok := must(must(s.host.ChangeFunction(name)).NewInstance(ctx, nil, given.fields)).(sql.ExecSourceRel)
	if !ok {
		fail(change.Internal.Errorf("%s gives no rows", name))
	}
	r := new(relation)
	src := s.leaf(r, s.storedColumns(r, node.Schema(ctx), 0), name, n.GetAlias(), func(yield func([]Value) bool) {
		s.drain(must(node.RowIter(ctx, given.row())), yield)
	})
	src.needs, src.size = readsOf(given.args), logSize
	return src
}

// drain reads and closes the SQL engine's rows.
func (b *binder) drain(from sql.RowIter, yield func([]Value) bool) {
	defer from.Close(b.Env.Ctx)
	for {
		row, err := from.Next(b.Env.Ctx)
		if errors.Is(err, io.EOF) || !yield(must(row, err)) {
			return
		}
	}
}
