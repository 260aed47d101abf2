package embedded

import (
	"bytes"
	"context"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/engine/change"
	"millrace/engine/datastore/embedded/codec"
)

const errNoSuchRow misfit = "the target has no such row"

// find returns the row that a before image stands for. With an identity there must be just one
// that equals it as SQL compares; without, any row with exactly its values will do.
func (l *layout) find(ctx context.Context, tx *txn, before change.Row) (found *row, err error) {
	def, k, identified := l.def, tx.db.keys, len(l.rows.Identity) > 0
	wanted := make(sql.Row, len(def.Columns))
	var known []int
	for i, f := range l.fields {
		if identified && !slices.Contains(l.rows.Identity, i) || before[i].State == change.Absent || !identified && l.computed[f.column] != nil {
			continue
		}
		if wanted[f.column], err = l.decode(ctx, f, before[i]); err != nil {
			return nil, err
		}
		known = append(known, f.column)
	}
	if len(known) == 0 {
		return nil, misfit("the source did not say which row")
	}
	want, err := def.signature(wanted, known, identified)
	if err != nil {
		return nil, err
	}
	consider := func(r *row) (more bool, err error) {
		has, err := def.signature(r.values, known, identified)
		if err != nil || !bytes.Equal(has, want) {
			return true, err
		}
		if found != nil {
			return false, misfit("the target has several such rows")
		}
		found = r
		return identified, nil
	}
	if def.keyless() && len(known) == len(def.Columns) && !identified {
		var whole *row
		if whole, err = def.newRow(ctx, wanted); err == nil {
			found, err = tx.stored(def, whole)
		}
	} else {
		err = def.candidates(ctx, tx, k, wanted, known, consider)
	}
	if err == nil && found == nil {
		err = errNoSuchRow
	}
	return found, err
}

// text returns a stored row's values for the layout's fields, or none.
func (l *layout) text(r *row, whole bool) (change.Row, error) {
	if !whole {
		return change.Row{}, nil
	}
	stored, err := new(textRows).of(l.def, r.data)
	if err != nil {
		return nil, err
	}
	values := make(change.Row, len(l.fields))
	for i, f := range l.fields {
		values[i] = stored[f.column]
	}
	return values, nil
}

// signature returns bytes that two rows share just when those columns are equal, or else identical.
func (t *tableDef) signature(values sql.Row, columns []int, equal bool) (b []byte, err error) {
	for _, i := range columns {
		if typ := t.Columns[i].typ; equal && codec.Ordered(typ) {
			b, err = codec.AppendKey(b, typ, values[i], 0)
		} else {
			b, err = codec.AppendValue(b, values[i])
		}
		if err != nil {
			return nil, err
		}
	}
	return b, nil
}

// candidates visits the rows that the best index leaves, which with none is every row.
func (t *tableDef) candidates(ctx context.Context, tx *txn, k keys, values sql.Row, known []int, visit func(*row) (bool, error)) error {
	best, rank := indexDef{Storage: t.Primary.Storage}, 0
	for _, index := range t.allIndexes() {
		usable := *index
		score := slices.IndexFunc(index.columns, func(i int) bool { return !slices.Contains(known, i) })
		if score >= 0 {
			usable.columns = index.columns[:score]
		} else if score = len(index.columns); index.Unique {
			score = maxColumns + 1
		}
		if score > rank {
			best, rank = usable, score
		}
	}
	parts, err := t.appendKey(nil, &best, values)
	if err != nil {
		return err
	}
	primary := best.Storage == t.Primary.Storage
	if primary && rank > maxColumns {
		r, err := t.fetch(tx, k, parts)
		if r != nil && err == nil {
			_, err = visit(r)
		}
		return err
	}
	start := len(k.data(best.Storage, nil))
	return each(&tx.View, k.beginning(best.Storage, parts), func(key, data []byte) (_ bool, err error) {
		var r *row
		if primary {
			r, err = t.decodeRow(bytes.Clone(key[start:]), bytes.Clone(data))
		} else if r, err = t.fetch(tx, k, bytes.Clone(data)); r == nil && err == nil {
			err = codec.ErrDamaged
		}
		if err == nil {
			err = ctx.Err()
		}
		if err != nil {
			return false, err
		}
		return visit(r)
	})
}
