package embedded

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"millrace/engine/change"
	"millrace/engine/datastore/embedded/codec"
	"millrace/engine/datastore/embedded/overlay"
	"millrace/engine/value"
)

// row is one row of a table, in all of its forms.
type row struct {
	// key is its place in the table's primary storage, and the value of its index entries.
	key    []byte
	data   []byte
	values sql.Row
}

// counters are a table's numbers that change with its rows.
type counters struct {
	Rows int64 `json:"rows"`
	// LastAuto is the largest value that the auto-increment column has had.
	LastAuto uint64 `json:"last_auto,omitzero"`
	// LastRow numbers the rows of a table with no primary key.
	LastRow uint64 `json:"last_row,omitzero"`
}

// space is where rows are written: a transaction, or a stage.
type space interface {
	Get(key []byte) ([]byte, error)
	Put(key, value []byte)
}

// newRow conforms values to the table's columns. A row of a keyless table gets its key when it is written.
func (t *tableDef) newRow(ctx context.Context, values sql.Row) (*row, error) {
	if len(values) != len(t.Columns) {
		return nil, sql.ErrUnexpectedRowLength.New(len(t.Columns), len(values))
	}
	r := &row{values: make(sql.Row, len(values)), data: make([]byte, 0, 8*len(values))}
	var err error
	for i := range t.Columns {
		if r.values[i], err = codec.Conform(ctx, t.Columns[i].typ, values[i]); err != nil {
			return nil, err
		}
		if given, ok := values[i].(*apd.Decimal); ok && value.KeepsScale(t.Columns[i].Extra) && given.Cmp(r.values[i].(*apd.Decimal)) == 0 {
			r.values[i] = given
		}
		if r.data, err = codec.AppendValue(r.data, r.values[i]); err != nil {
			return nil, err
		}
	}
	r.key, err = t.appendKey(nil, &t.Primary, r.values)
	return r, err
}

func (t *tableDef) decodeRow(key, data []byte) (*row, error) {
	values, err := codec.DecodeRow(data, len(t.Columns))
	return &row{key, data, values}, err
}

// fetch returns the row with a key, or nil.
func (t *tableDef) fetch(from space, k keys, key []byte) (*row, error) {
	data, err := from.Get(k.data(t.Primary.Storage, key))
	if data == nil {
		return nil, err
	}
	return t.decodeRow(key, data)
}

// eachRow visits the table's rows in the order of their keys.
func (t *tableDef) eachRow(ctx context.Context, view *overlay.View, k keys, visit func(*row) error) error {
	span := k.storage(t.Primary.Storage)
	return each(view, span, func(key, data []byte) (bool, error) {
		r, err := t.decodeRow(bytes.Clone(key[len(span.Start):]), bytes.Clone(data))
		if err == nil {
			err = ctx.Err()
		}
		if err == nil {
			err = visit(r)
		}
		return true, err
	})
}

func (t *tableDef) appendKey(key []byte, index *indexDef, values sql.Row) (_ []byte, err error) {
	for p, i := range index.columns {
		if key, err = codec.AppendKey(key, t.Columns[i].typ, values[i], index.Parts[p].Length); err != nil {
			return nil, err
		}
	}
	return key, nil
}

// entry returns a row's key in a secondary index. Where it must be unique it is only the
// index's columns, so that one read finds a clash; otherwise the row's own key follows.
func (t *tableDef) entry(k keys, index *indexDef, r *row) (key []byte, unique bool, err error) {
	if r == nil {
		return nil, false, nil
	}
	key, err = t.appendKey(k.data(index.Storage, nil), index, r.values)
	unique = index.Unique
	for _, i := range index.columns {
		unique = unique && r.values[i] != nil
	}
	if !unique {
		key = append(key, r.key...)
	}
	return key, unique, err
}

func contentHash(data []byte) []byte {
	hash := sha256.Sum256(data)
	return hash[:16]
}

// write puts next in the place of old, either of which may be nil. It writes nothing if a key clashes.
func (t *tableDef) write(to space, k keys, count *counters, old, next *row) error {
	switch {
	case next == nil:
	case t.keyless() && old != nil:
		next.key = old.key
	case t.keyless():
		count.LastRow++
		next.key = binary.BigEndian.AppendUint64([]byte{codec.NotNull}, count.LastRow)
	case old == nil || !bytes.Equal(old.key, next.key):
		if err := t.checkFree(to, k, &t.Primary, next.key); err != nil {
			return err
		}
	}
	type move struct{ from, to []byte }
	moves := make([]move, 0, len(t.Indexes)+2)
	for i := range t.Indexes {
		index := &t.Indexes[i]
		was, _, err := t.entry(k, index, old)
		if err != nil {
			return err
		}
		now, unique, err := t.entry(k, index, next)
		if err == nil && unique && !bytes.Equal(was, now) {
			err = t.checkEntry(to, k, index, now)
		}
		if err != nil {
			return err
		}
		moves = append(moves, move{was, now})
	}
	if t.keyless() {
		moves = append(moves, move{t.contentEntry(k, old), t.contentEntry(k, next)})
	}

	sameKey := old != nil && next != nil && bytes.Equal(old.key, next.key)
	for _, m := range moves {
		if sameKey && bytes.Equal(m.from, m.to) {
			continue
		}
		if old != nil {
			to.Put(m.from, nil)
		}
		if next != nil {
			to.Put(m.to, next.key)
		}
	}
	if old != nil && !sameKey {
		to.Put(k.data(t.Primary.Storage, old.key), nil)
	}
	if next != nil {
		to.Put(k.data(t.Primary.Storage, next.key), next.data)
	}
	t.count(count, old, next)
	return nil
}

func (t *tableDef) contentEntry(k keys, r *row) []byte {
	if r == nil {
		return nil
	}
	return append(k.data(t.ByContent, contentHash(r.data)), r.key...)
}

func (t *tableDef) count(count *counters, old, next *row) {
	if old != nil {
		count.Rows--
	}
	if next != nil {
		if count.Rows++; t.automatic >= 0 {
			count.LastAuto = max(count.LastAuto, automaticValue(next.values[t.automatic]))
		}
	}
}

// automaticValue returns how far a value takes an auto-increment counter.
func automaticValue(v any) uint64 {
	ctx := context.Background()
	if sign, err := types.Float64.Compare(ctx, v, 0.0); v == nil || err != nil || sign <= 0 {
		return 0
	}
	n, _, _ := types.Uint64.Convert(ctx, v) // what is too large comes back as the largest
	last, _ := n.(uint64)
	return last
}

// nextAutomatic stays at the largest value of the column's type, where the insert then clashes.
func (t *tableDef) nextAutomatic(count counters) uint64 {
	if count.LastAuto == math.MaxUint64 {
		return count.LastAuto
	}
	if t.automatic >= 0 {
		if _, err := codec.Convert(context.Background(), t.Columns[t.automatic].typ, count.LastAuto+1); err != nil {
			return count.LastAuto
		}
	}
	return count.LastAuto + 1
}

func (t *tableDef) checkEntry(in space, k keys, index *indexDef, entry []byte) error {
	holder, err := in.Get(entry)
	if holder == nil {
		return err
	}
	return t.checkFree(in, k, index, holder)
}

// checkFree fails, in the name of index, if there is a row with this key.
func (t *tableDef) checkFree(in space, k keys, index *indexDef, key []byte) error {
	holder, err := t.fetch(in, k, key)
	if holder == nil || err != nil {
		return err
	}
	return sql.NewUniqueKeyErr("["+t.show(holder.values, index.columns, ",")+"]", index == &t.Primary, holder.values)
}

// show prints some of a row's values for a message.
func (t *tableDef) show(values sql.Row, columns []int, separator string) string {
	shown := make([]string, len(columns))
	for n, i := range columns {
		if shown[n] = "NULL"; values[i] != nil {
			text, _ := value.Append(nil, t.Columns[i].typ, values[i]) // a message can do without it
			shown[n] = fmt.Sprintf("%.60s", strings.ToValidUTF8(string(text), "?"))
		}
	}
	return strings.Join(shown, separator)
}

// textRows writes stored rows as change.MySQLText, reusing its memory.
type textRows struct {
	row    change.Row
	buffer []byte
}

// of returns a row that is valid until the next call, or nil for no data.
func (w *textRows) of(t *tableDef, data []byte) (change.Row, error) {
	if len(data) == 0 {
		return nil, nil
	}
	values, err := codec.DecodeRow(data, len(t.Columns))
	if err != nil {
		return nil, err
	}
	if w.row, w.buffer = w.row[:0], w.buffer[:0]; w.buffer == nil {
		w.buffer = make([]byte, 0, 2*len(data))
	}
	for i, v := range values {
		if v == nil {
			w.row = append(w.row, change.Value{State: change.Null})
			continue
		}
		start := len(w.buffer)
		if w.buffer, err = value.Append(w.buffer, t.Columns[i].typ, v); err != nil {
			return nil, err
		}
		w.row = append(w.row, change.Value{State: change.Present, Data: w.buffer[start:len(w.buffer):len(w.buffer)]})
	}
	return w.row, nil
}

func (t *tableDef) checkNotNull(values sql.Row) error {
	for i, v := range values {
		if v == nil && t.Columns[i].NotNull {
			return sql.ErrInsertIntoNonNullableProvidedNull.New(t.Columns[i].Name)
		}
	}
	return nil
}
