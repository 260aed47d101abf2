package postgres

import (
	"context"
	"maps"
	"slices"

	"millrace/engine/change"
)

// A Relation message names columns, but does not number them. So a rename looks like a drop and an
// add, and a column that was dropped and added again looks like no change at all. The message's
// definition lies between the last one logged and the catalog's, and both of those have numbers.
// Columns never move and a number is never used twice, which nearly always leaves one way to number it.

// maxOpenDrops bounds the dropped columns whose combinations are tried.
const maxOpenDrops = 10

// date sets a binding's owner and shape. If the shape is in doubt, it returns a lapse for the log.
func (w *watch) date(ctx context.Context, b *binding, txn change.Txn) (*change.Lapse, error) {
	id := change.TableID(b.message.RelationID)
	if t := w.owners[id]; t != nil && t.passed(txn) && differ(t.latest.table(), t.shape.table) {
		if err := w.review(ctx, t.latest, nil); err != nil {
			return nil, err
		}
	}
	now, err := w.readOwner(ctx, id, txn)
	if err != nil {
		return nil, err
	}
	if now != nil {
		if t := w.tables[now.ID]; t != nil && !t.Gone {
			return w.dateBetween(ctx, b, txn, t, now)
		}
		if err := w.review(ctx, now, nil); err != nil {
			return nil, err
		}
	}
	// The table is new to us, so nobody needs this row; or it is gone, which the next review reports.
	if b.owner = w.owners[id]; b.owner != nil {
		if b.order, b.shape = b.owner.Parts[id].Order, b.owner.shape; !b.fits(b.shape) {
			b.shape, err = w.reconstruct(ctx, b, b.owner.shape, b.owner.shape, b.byName(b.owner.shape, b.owner.shape))
		}
	}
	return nil, err
}

func (w *watch) dateBetween(ctx context.Context, b *binding, txn change.Txn, t *watched, now *relation) (doubt *change.Lapse, err error) {
	id, known, next := change.TableID(b.message.RelationID), t.shape, w.shapeOf(now)
	t.latest, b.order = now, notesOn(now).Parts[id].Order
	current := b.fits(next)
	ids := b.number(known, next, now.Dropped, uint32(txn.ID))
	if ids == nil {
		doubt = &change.Lapse{Cause: "had its columns changed in a way that the log leaves ambiguous", Routine: true, Guessed: true, Seen: now.Seen}
		if ids = b.byName(known, next); current {
			ids = b.byName(next, next)
		}
	}
	switch _, ours := t.Parts[id]; {
	case current && slices.Equal(ids, b.byName(next, next)):
		err = w.review(ctx, now, doubt)
		b.owner, b.shape = w.owners[id], t.shape
		return nil, err
	case !ours && !slices.ContainsFunc(now.Parts, func(p part) bool { return p.ID == id }):
		return nil, nil
	case b.fits(known) && slices.Equal(ids, b.byName(known, known)):
		b.shape = known
	default:
		b.shape, err = w.reconstruct(ctx, b, known, next, ids)
	}
	b.owner = t
	return doubt, err
}

// byName numbers the message's columns by their names alone. One that is in neither definition gets a negative number.
func (b *binding) byName(known, next *shape) (ids []change.ColumnID) {
	for i, c := range b.message.Columns {
		id := change.ColumnID(-1 - i)
		for _, t := range []*change.Table{next.table, known.table} {
			if at := t.ColumnNamed(c.Name); at >= 0 && !b.misplaced(i, t) && !slices.Contains(ids, t.Columns[at].ID) {
				id = t.Columns[at].ID
			}
		}
		ids = append(ids, id)
	}
	return ids
}

// number returns the numbers of the message's columns, or nil if they cannot be told.
func (b *binding) number(known, next *shape, dropped map[change.ColumnID]uint32, txn uint32) []change.ColumnID {
	named := b.byName(known, next)
	if b.order != nil { // a partition with an order of its own has only names to go by
		kept := !slices.ContainsFunc(known.table.Columns, func(c change.Column) bool {
			at := next.table.ColumnWithID(c.ID)
			return at < 0 || next.table.Columns[at].Name != c.Name
		})
		if kept && (b.fits(known) || b.fits(next)) {
			return named
		}
		return nil
	}
	ways := b.numberings(known, next, dropped)
	if len(ways) == 1 {
		return ways[0]
	}
	// Otherwise the names must favour one way, and the order of the transactions must bear it out.
	var best []change.ColumnID
	most := -1
	for _, ids := range ways {
		if n := b.namesFitting(ids, known, next); n > most {
			best, most = ids, n
		} else if n == most {
			best = nil
		}
	}
	for id, by := range dropped {
		age := int32(txn - by) // the ids wrap around
		added := known.table.ColumnWithID(id) >= 0 || id > known.last && slices.ContainsFunc(best, func(other change.ColumnID) bool { return other > id })
		if has := slices.Contains(best, id); has && age > 0 || !has && age < 0 && added {
			return nil
		}
	}
	return best
}

// numberings lists the sets of as many columns as the message has that the table can have had between two definitions.
func (b *binding) numberings(known, next *shape, dropped map[change.ColumnID]uint32) (ways [][]change.ColumnID) {
	sent := func(c change.Column) bool { return c.Generated == "" || b.names(c.Name) }
	var all, open []change.ColumnID
	for _, c := range known.table.Columns {
		if c.ID < 0 {
			return nil
		}
		if sent(c) {
			all = append(all, c.ID)
		}
	}
	for id := known.last + 1; id <= next.last; id++ {
		if at := next.table.ColumnWithID(id); at < 0 || sent(next.table.Columns[at]) {
			all = append(all, id)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(dropped)) {
		if slices.Contains(all, id) {
			open = append(open, id)
		}
	}
	if len(open) > maxOpenDrops {
		return nil
	}
	for choice, n := 0, len(b.message.Columns); choice < 1<<len(open); choice++ {
		ids := slices.DeleteFunc(slices.Clone(all), func(id change.ColumnID) bool {
			at := slices.Index(open, id)
			return at >= 0 && choice&(1<<at) != 0
		})
		// Those left over must be yet to be added.
		possible := len(ids) == n || len(ids) > n && ids[n] > known.last
		if possible && !slices.ContainsFunc(ways, func(way []change.ColumnID) bool { return slices.Equal(way, ids[:n]) }) {
			ways = append(ways, ids[:n])
		}
	}
	return ways
}

func (b *binding) names(column string) bool {
	for _, c := range b.message.Columns {
		if c.Name == column {
			return true
		}
	}
	return false
}

// namesFitting counts the columns that ids gives a name and type which they are known to have had.
func (b *binding) namesFitting(ids []change.ColumnID, shapes ...*shape) (n int) {
	for i, c := range b.message.Columns {
		if slices.ContainsFunc(shapes, func(s *shape) bool {
			at := s.table.ColumnWithID(ids[i])
			return at >= 0 && s.table.Columns[at].Name == c.Name && s.types[at].OID == c.DataType
		}) {
			n++
		}
	}
	return n
}

// reconstruct builds a definition that is in the catalog no longer, from the message and those on either side of it.
func (w *watch) reconstruct(ctx context.Context, b *binding, known, next *shape, ids []change.ColumnID) (*shape, error) {
	s := &shape{table: &change.Table{ID: known.table.ID, Name: known.table.Name, KeyDeferrable: known.table.KeyDeferrable}, last: known.last}
	t, whole := s.table, change.TableID(b.message.RelationID) == known.table.ID
	if whole {
		t.Name = b.name()
	}
	for i, m := range b.message.Columns {
		c, typ := change.Column{ID: ids[i], Encoding: w.encoding}, columnType{}
		for _, from := range []*shape{next, known} {
			if at := from.table.ColumnWithID(c.ID); at >= 0 {
				c, typ = from.table.Columns[at], from.types[at]
				c.NotNull = c.NotNull && from == known
			}
		}
		if c.Name = m.Name; typ.OID != m.DataType || typ.Modifier != m.TypeModifier {
			types, err := w.source.loadTypes(ctx, w.source.pool, []uint32{m.DataType})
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
		t.Columns, s.types, s.last = append(t.Columns, c), append(s.types, typ), max(s.last, c.ID)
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
	for _, i := range known.table.Key {
		t.Key = append(t.Key, t.ColumnWithID(known.table.Columns[i].ID))
	}
	if slices.Contains(t.Key, -1) {
		t.Key = nil
	}
	if b.message.ReplicaIdentity != 'f' && !generatedKey && (whole || slices.Equal(slices.Sorted(slices.Values(b.key())), slices.Sorted(slices.Values(t.Names(t.Key))))) {
		t.Identity = indexes(t, b.key())
	}
	return s, nil
}
