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
}

type columnType struct {
	OID      uint32 `json:"oid"`
	Modifier int32  `json:"modifier"`
	TextOnly bool   `json:"text_only,omitzero"`
}

// shapeOf returns a relation's shape. A stream has one encoding for all its columns.
func (w *watch) shapeOf(r *relation) *shape {
	s := &shape{table: r.table()}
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

// bind finds the definition that a relation had at txn. The catalog may be ahead of that, and the last
// definition behind. The catalog's is tried first: if both fit, the table may have changed
// in a way that the message cannot show, and stopping early is the safe mistake.
func (w *watch) bind(ctx context.Context, b *binding, txn change.Txn) error {
	b.resolved = true
	id := change.TableID(b.message.RelationID)
	now, err := w.readOwner(ctx, id, txn)
	if err != nil {
		return err
	}
	if now != nil {
		next, t := w.shapeOf(now), w.tables[now.ID]
		b.order = notesOn(now, nil).Parts[id].Order
		if t == nil || t.Gone || b.fits(next) || len(next.table.Differences(t.shape.table)) == 0 {
			if err := w.review(ctx, now, func(s *shape) bool { return b.fits(s) }); err != nil {
				return err
			}
		} else {
			t.latest = next
		}
	}
	if b.owner = w.owners[id]; b.owner == nil {
		return nil
	}
	b.order = b.owner.Parts[id].Order
	if b.shape = b.owner.shape; !b.fits(b.shape) {
		if b.shape, err = w.reconstruct(ctx, b); err != nil {
			return err
		}
	}
	if w.encoding == change.PostgresBinary && slices.ContainsFunc(b.shape.types, func(t columnType) bool { return t.TextOnly }) {
		w.source.textOnly.Store(true)
		return datastore.ErrReopen
	}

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
	return w.define(b.owner, nil) // the log may have it in another encoding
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

// reconstruct builds a definition that is in the catalog no longer, from the message and the last one known.
func (w *watch) reconstruct(ctx context.Context, b *binding) (*shape, error) {
	known := b.owner.shape
	s := &shape{table: &change.Table{ID: known.table.ID, Name: known.table.Name, KeyDeferrable: known.table.KeyDeferrable}}
	t := s.table
	if change.TableID(b.message.RelationID) == t.ID {
		t.Name = b.name()
	}
	for i, m := range b.message.Columns {
		c, typ := change.Column{ID: change.ColumnID(-1 - i), Name: m.Name, Encoding: w.encoding}, columnType{}
		if at := known.table.ColumnNamed(m.Name); at >= 0 && !b.misplaced(i, known.table) {
			c, typ = known.table.Columns[at], known.types[at]
		} else if latest := b.owner.latest; at < 0 && latest != nil {
			if at = latest.table.ColumnNamed(m.Name); at >= 0 && !b.misplaced(i, latest.table) {
				c, typ = latest.table.Columns[at], latest.types[at]
			}
		}
		if typ.OID != m.DataType || typ.Modifier != m.TypeModifier {
			types, err := loadTypes(ctx, w.source.pool, []uint32{m.DataType})
			if err != nil {
				return nil, err
			}
			name, err := ask[string](ctx, w.source.pool, `select format_type($1, $2)`, m.DataType, m.TypeModifier)
			if err != nil {
				return nil, err
			}
			found := attribute{TypeOID: m.DataType, Modifier: m.TypeModifier, TypeName: name}.column(types)
			_, exists := types[m.DataType]
			c.Type, typ = found.Type, columnType{m.DataType, m.TypeModifier, !exists || found.Encoding == change.PostgresText}
		}
		t.Columns, s.types = append(t.Columns, c), append(s.types, typ)
	}
	generatedKey := false
	for i, c := range known.table.Columns {
		if c.Generated != "" {
			generatedKey = generatedKey || slices.Contains(known.table.Key, i)
			if t.ColumnNamed(c.Name) < 0 {
				t.Columns, s.types = append(t.Columns, c), append(s.types, known.types[i])
			}
		}
	}
	if key := indexes(t, known.table.Names(known.table.Key)); !slices.Contains(key, -1) {
		t.Key = key
	}
	if b.message.ReplicaIdentity != 'f' && !generatedKey && (change.TableID(b.message.RelationID) == t.ID || b.keyIs(known.table)) {
		t.Identity = indexes(t, b.key())
	}
	return s, nil
}
