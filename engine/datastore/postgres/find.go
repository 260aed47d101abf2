package postgres

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"millrace/engine/change"
)

func (w *writer) Find(ctx context.Context, table *change.Table, keys []change.Row, whole bool) (found []change.Row, err error) {
	defer w.target.explain(&err, change.TargetNotReady)
	defer w.noteContention(&err)
	l, err := w.layoutOf(ctx, table)
	if err != nil {
		return nil, err
	}
	w.allowScans(!l.indexed)
	if err := w.flush(ctx); err != nil {
		return nil, err
	}
	defer w.target.guard(w.conn.PgConn(), always)()
	wanted := make([]change.Change, len(keys))
	for i, key := range keys {
		wanted[i].Old = key
	}
	selected := "v.n"
	for _, name := range l.names() {
		if whole {
			selected += ", t." + name
		}
	}
	for some := range slices.Chunk(wanted, max(1, l.rowsPerStatement(len(wanted)))) {
		b := builder{layout: l, listed: len(some), arrays: len(some) > 1 && l.fitsArrays(), numbered: true}
		if len(table.Identity) == 0 {
			b.narrowing = l.narrowing(some)
		}
		with, match := b.match()
		s := statement{inputs: b.inputs, arrays: b.arrays}
		query := fmt.Sprintf("%s SELECT %s FROM v JOIN %s t ON %s", with, selected, l.target.only(), match)
		result := w.conn.PgConn().ExecParams(ctx, query, s.parameters(some), nil, allBinary, nil).Read()
		if result.Err != nil {
			return nil, result.Err
		}
		before := len(found)
		found = append(found, make([]change.Row, len(some))...)
		for _, row := range result.Rows {
			n, _ := strconv.Atoi(string(row[0]))
			values := make(change.Row, len(row)-1)
			for i, data := range row[1:] {
				values[i] = change.ValueOf(data)
			}
			found[before+n-1] = values
		}
	}
	return found, nil
}

func (w *writer) SetAll(ctx context.Context, table *change.Table, values change.Row) (err error) {
	defer w.target.explain(&err, change.TargetNotReady)
	defer w.noteContention(&err)
	l, err := w.layoutOf(ctx, table)
	if err != nil {
		return err
	}
	var names, given []string
	var params [][]byte
	for i, f := range l.fields {
		if values[i].State != change.Absent {
			params = append(params, parameter(values[i]))
			names, given = append(names, f.name), append(given, fmt.Sprintf("$%d::%s%s", len(params), f.carrier, f.cast))
		}
	}
	w.allowScans(true)
	w.queue(fmt.Sprintf("UPDATE %s SET (%s) = ROW(%s) WHERE ROW(%[2]s) IS DISTINCT FROM ROW(%s)",
		l.target.only(), strings.Join(names, ", "), strings.Join(given, ", ")), anyOutcome, params...)
	return w.flush(ctx)
}
