package pgsql

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/wire/dialect/pgtypes"
)

// relation holds the current row of something in FROM, or of a later step such as grouping. Expressions read it from there.
type relation struct {
	// row is nil where an outer join has no match. A table's is as the SQL engine gave it.
	row []Value
	// version counts the rows that it has had.
	version uint64
}

func (r *relation) set(row []Value) { r.row, r.version = row, r.version+1 }

// relations is a small set.
type relations []*relation

func (rs relations) with(more relations) relations {
	for _, r := range more {
		if !slices.Contains(rs, r) {
			rs = append(slices.Clip(rs), r)
		}
	}
	return rs
}

func (rs relations) meets(other relations) bool {
	return slices.ContainsFunc(rs, func(r *relation) bool { return slices.Contains(other, r) })
}

func (rs relations) without(other relations) relations {
	return slices.DeleteFunc(slices.Clone(rs), func(r *relation) bool { return slices.Contains(other, r) })
}

// snapshot is the current rows of some relations.
type snapshot [][]Value

func (rs relations) save(size *held) snapshot {
	saved := make(snapshot, len(rs))
	for i, r := range rs {
		saved[i] = r.row
		size.add(r.row)
	}
	return saved
}

// restore takes nil to leave them all without a row.
func (rs relations) restore(saved snapshot) {
	for i, r := range rs {
		if saved == nil {
			r.set(nil)
		} else {
			r.set(saved[i])
		}
	}
}

// watch tells when something that was worked out from some relations' rows is out of date.
type watch struct {
	of   relations
	seen uint64
}

func (w *watch) changed() bool {
	now := uint64(1)
	for _, r := range w.of {
		now += r.version
	}
	changed := now != w.seen
	w.seen = now
	return changed
}

// expr is an expression whose type is known.
type expr struct {
	pgtypes.Column
	eval func() Value
	// kind names what it does with its args. shape is the same for two expressions that are written alike.
	kind  string
	shape int
	args  []*expr
	// reads has the relations on whose rows it depends.
	reads relations
	// One that is volatile may differ from row to row regardless, and one that is unstable from statement to statement.
	volatile, unstable bool
	// collated is set if its collation was written out.
	collated bool
	// fields are those of a record, if they are known.
	fields []pgtypes.Field
	// param is the type of the placeholder that it is, to be filled in when that is inferred.
	param *sql.Type

	// The rest lets an index or a hash serve it.
	cell       *cell
	comparison *comparison
	conjuncts  []*expr
}

// cell is a place in a relation's row.
type cell struct {
	*relation
	index int
	name  string
}

// node makes an expression of others. One that reads no row is worked out once, when it is first needed.
func (b *binder) node(kind string, t pgtypes.Column, eval func() Value, args ...*expr) *expr {
	e := b.changingNode(kind, t, eval, args...)
	if len(e.reads) == 0 && !e.volatile {
		var v Value
		known := false
		e.eval = func() Value {
			if !known {
				v, known = eval(), true
			}
			return v
		}
	}
	return e
}

func (b *binder) changingNode(kind string, t pgtypes.Column, eval func() Value, args ...*expr) *expr {
	e := &expr{Column: pgtypes.Column{Of: t.Of, Modifier: t.Modifier, Collation: t.Collation}, eval: eval, kind: kind, args: args}
	e.unstable = strings.HasPrefix(kind, "#")
	shape := fmt.Appendf(nil, "%s %d %d", kind, t.Of.OID, t.Modifier)
	for _, arg := range args {
		shape = strconv.AppendInt(append(shape, ' '), int64(arg.shape), 10)
		e.reads, e.volatile, e.unstable = e.reads.with(arg.reads), e.volatile || arg.volatile, e.unstable || arg.unstable
	}
	if t.Of.Collatable() && len(args) > 0 {
		e.Collation, e.collated = collationOf(args...)
	}
	if e.shape = b.shapes[string(shape)]; e.shape == 0 {
		e.shape = len(b.shapes) + 1
		b.shapes[string(shape)] = e.shape
	}
	return e
}

// unique is the kind of an expression that is like no other.
func (b *binder) unique() string { return "#" + strconv.Itoa(len(b.shapes)) }

func (b *binder) constant(t *pgtypes.Type, v Value) *expr {
	return b.changingNode(fmt.Sprintf("%T %[1]v", v), t.Column(), func() Value { return v })
}

func (b *binder) null() *expr { return b.constant(pgtypes.Unknown, nil) }

// slot reads a relation's row, as a value of the type of like.
func (b *binder) slot(r *relation, index int, name string, like *expr) *expr {
	e := b.changingNode(b.unique(), like.Column, func() Value {
		if r.row == nil {
			return nil
		}
		return r.row[index]
	})
	e.Column, e.fields, e.param = like.Column, like.fields, like.param
	e.reads, e.cell = relations{r}, &cell{r, index, name}
	return e
}

// shared lets build use a value several times, though it is worked out once.
func (b *binder) shared(e *expr, build func(*expr) *expr) *expr {
	if !e.volatile && (len(e.args) == 0 || len(e.reads) == 0 || e.cell != nil) {
		return build(e)
	}
	var v Value
	standIn := *e
	standIn.eval = func() Value { return v }
	built := build(&standIn)
	whole := b.node("shared", built.Column, func() Value {
		v = e.eval()
		return built.eval()
	}, built)
	whole.fields = built.fields
	return whole
}

func evalAll(exprs []*expr) []Value {
	values := make([]Value, len(exprs))
	for i, e := range exprs {
		values[i] = e.eval()
	}
	return values
}

func allHold(conditions []*expr) bool {
	for _, c := range conditions {
		if holds, _ := c.eval().(bool); !holds {
			return false
		}
	}
	return true
}

// collationOf is the collation in which some values meet: one that was written, or else a column's own.
func collationOf(exprs ...*expr) (collation sql.CollationID, written bool) {
	for _, e := range exprs {
		if e.collated {
			return e.Collation, true
		} else if collation == 0 {
			collation = e.Collation
		}
	}
	return collation, false
}

// folded returns what to compare in place of a value, in a collation that ignores letter case.
func folded(v Value, collation sql.CollationID) Value {
	text, ok := v.(string)
	if !ok || collation == 0 {
		return v
	}
	weights, weigh := make([]byte, 0, 4*len(text)), collation.Sorter()
	for _, r := range text {
		weights = binary.BigEndian.AppendUint32(weights, uint32(weigh(r)))
	}
	return string(weights)
}

func (b *binder) fold(e *expr, collation sql.CollationID) *expr {
	if collation == 0 {
		return e
	}
	e = b.cast(e, pgtypes.Text.Column(), pgtypes.Assignment)
	return b.node("fold", e.Column, func() Value { return folded(e.eval(), collation) }, e)
}

// appendKey adds bytes that are the same just for rows that are not distinct.
func appendKey(key []byte, columns []*expr, row []Value) []byte {
	for i, c := range columns {
		key = c.Of.AppendKey(key, folded(row[i], c.Collation))
	}
	return key
}

// seen is a set of rows.
type seen struct {
	columns []*expr
	keys    map[string]struct{}
	buf     []byte
	size    held
}

func (s *seen) has(row []Value) bool {
	s.buf = appendKey(s.buf[:0], s.columns, row)
	_, old := s.keys[string(s.buf)]
	return old
}

// add reports whether the row is new.
func (s *seen) add(row []Value) bool {
	if s.has(row) {
		return false
	} else if s.keys == nil {
		s.keys = map[string]struct{}{}
	}
	s.keys[string(s.buf)] = struct{}{}
	s.size.add(row)
	return true
}

func checkOrdered(exprs ...*expr) {
	for _, e := range exprs {
		if !e.Of.Ordered() {
			fail(pgtypes.NoSuchFunction.Errorf("values of type %s cannot be compared", e.Of).Hintf("Cast them to jsonb or text."))
		}
	}
}
