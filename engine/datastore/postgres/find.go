package postgres

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

func (w *writer) Find(ctx context.Context, table *change.Table, keys []change.Row, whole bool) (found []change.Row, err error) {
	defer w.target.explain(&err, change.TargetNotReady)
	defer w.noteContention(&err)
	l, err := w.layoutOf(ctx, table)
	if err != nil {
		return nil, err
	}
	w.allowScans(!l.indexed)
	wanted, selected := datastore.AsBeforeImages(keys), "v.n"
	if whole {
		for _, name := range l.names() {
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
		rows, err := w.query(ctx, query, s.parameters(some))
		if err != nil {
			return nil, err
		}
		before := len(found)
		found = append(found, make([]change.Row, len(some))...)
		for _, row := range rows {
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

// query runs one in the transaction, after the statements that are queued.
func (w *writer) query(ctx context.Context, sql string, params [][]byte) ([][][]byte, error) {
	if err := w.flush(ctx); err != nil {
		return nil, err
	}
	defer w.target.guard(w.conn.PgConn(), always)()
	result := w.conn.PgConn().ExecParams(ctx, sql, params, nil, allBinary, nil).Read()
	return result.Rows, result.Err
}
