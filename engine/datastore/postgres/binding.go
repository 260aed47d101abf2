package postgres

import (
	"context"
	"reflect"
	"slices"

	"github.com/jackc/pglogrepl"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

// shape is a definition, with its columns' types as the stream names them.
type shape struct {
	table *change.Table
	types []columnType
	// last is the highest column number that had been given.
	last change.ColumnID
}

type columnType struct {
	OID      uint32 `json:"oid"`
	Modifier int32  `json:"modifier"`
	TextOnly bool   `json:"text_only,omitzero"`
}

// shapeOf returns a relation's shape. A stream has one encoding for all its columns.
func (w *watch) shapeOf(r *relation) *shape {
	s := &shape{table: r.table(), last: r.Last}
	for i, a := range r.Columns {
		c := &s.table.Columns[i]
		s.types = append(s.types, columnType{a.TypeOID, a.Modifier, c.Encoding == change.PostgresText})
		c.Encoding = w.encoding
	}
	return s
}

func (s *shape) equal(other *shape) bool { return reflect.DeepEqual(s, other) }

// binding ties a Relation message, which is the truth about the rows that follow it, to a table.
type binding struct {
	message  *pglogrepl.RelationMessage
	resolved bool
	// owner is nil if the relation is no part of a table that we follow.
	owner *watched
	shape *shape
	// order is set for a partition whose columns are not in the table's order.
	order []string
	// columns gives the table's column for each of the message's; -1 for a generated one.
	columns []int
	// identifiable is set if old rows come with enough to find them by.
	identifiable bool
	old, new     change.Row
}

func (b *binding) isKey(i int) bool { return b.message.Columns[i].Flags&1 != 0 }

// bind ties a message to the definition that its relation had at txn.
func (w *watch) bind(ctx context.Context, b *binding, txn change.Txn) error {
	b.resolved = true
	lapse, err := w.date(ctx, b, txn)
	if err != nil || b.owner == nil {
		return err
	}
	if !b.owner.shape.equal(b.shape) {
		b.owner.shape = b.shape
	}
	b.shape = b.owner.shape
	if w.encoding == change.PostgresBinary && slices.ContainsFunc(b.shape.types, func(t columnType) bool { return t.TextOnly }) {
		w.source.textOnly.Store(true)
		return datastore.ErrReopen
	}
	b.layOut()
	return w.define(b.owner, lapse) // the log may have it in another encoding
}

// layOut finds the message's columns in its shape.
func (b *binding) layOut() {
	table := b.shape.table
	b.old, b.new = make(change.Row, len(table.Columns)), make(change.Row, len(table.Columns))
	for _, c := range b.message.Columns {
		at := table.ColumnNamed(c.Name)
		if table.Columns[at].Generated != "" {
			at = -1
		}
		b.columns = append(b.columns, at)
	}
	b.identifiable = b.message.ReplicaIdentity == 'f' || len(table.Identity) > 0 && b.keyIs(table)
}

// fits reports whether the message describes a table of this shape. A partition has its own
// name and replica identity.
func (b *binding) fits(s *shape) bool {
	m, t := b.message, s.table
	whole := change.TableID(m.RelationID) == t.ID
	carried := 0
	for i, c := range m.Columns {
		at := t.ColumnNamed(c.Name)
		if at < 0 || b.misplaced(i, t) || s.types[at].OID != c.DataType || s.types[at].Modifier != c.TypeModifier {
			return false
		}
		if t.Columns[at].Generated == "" {
			carried++
		}
	}
	for _, c := range t.Columns {
		if c.Generated == "" {
			carried--
		}
	}
	return carried == 0 && (!whole || t.Name == b.name() && (m.ReplicaIdentity == 'f' || len(b.key()) == 0 || b.keyIs(t)))
}

// misplaced reports whether a column comes after one that it should precede. Columns never move,
// so its name must then have been another column's.
func (b *binding) misplaced(i int, t *change.Table) bool {
	rank := t.ColumnNamed
	if b.order != nil {
		rank = func(name string) int { return slices.Index(b.order, name) }
	}
	return i > 0 && rank(b.message.Columns[i].Name) < rank(b.message.Columns[i-1].Name)
}

func (b *binding) name() change.TableName {
	return change.TableName{Schema: b.message.Namespace, Name: b.message.RelationName}
}

func (b *binding) key() (names []string) {
	for i, c := range b.message.Columns {
		if b.isKey(i) {
			names = append(names, c.Name)
		}
	}
	return names
}

func (b *binding) keyIs(t *change.Table) bool {
	return slices.Equal(slices.Sorted(slices.Values(b.key())), slices.Sorted(slices.Values(t.Names(t.Identity))))
}
