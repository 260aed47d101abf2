package embedded

import (
	"context"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/datastore/embedded/overlay"
)

// Snapshot implements datastore.Source. It never goes stale.
func (d *Database) Snapshot(context.Context, datastore.Notify) (datastore.Snapshot, error) {
	h, base, err := d.freeze()
	if err != nil {
		return nil, err
	}
	return &snapshot{keys: d.keys, head: h, view: overlay.View{Base: base}}, nil
}

type snapshot struct {
	keys   keys
	head   *head
	view   overlay.View
	cursor *overlay.Cursor
}

func (s *snapshot) Offset() change.Offset { return s.head.Next }

func (s *snapshot) Read(ctx context.Context, table change.TableID, _ bool) (*change.Table, datastore.Rows, error) {
	t := s.head.defs.tables[table]
	if t == nil {
		return nil, nil, errDropped(table)
	}
	s.closeCursor()
	cursor, err := s.view.Scan(s.keys.storage(t.Primary.Storage), false)
	if err != nil {
		return nil, nil, err
	}
	s.cursor = cursor
	var text textRows
	return t.described, func() (change.Row, error) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		_, data, err := cursor.Next()
		if err != nil {
			return nil, err
		}
		return text.of(t, data)
	}, nil
}

func (s *snapshot) closeCursor() {
	if s.cursor != nil {
		s.cursor.Close()
		s.cursor = nil
	}
}

func (s *snapshot) Close() {
	if s.closeCursor(); s.view.Base != nil {
		s.view.Base.Release()
		s.view.Base = nil
	}
}

// frozen is a snapshot that is read as a target's.
type frozen struct{ snapshot }

// View implements datastore.Database.
func (d *Database) View(context.Context, []change.TableName) (datastore.View, error) {
	h, base, err := d.freeze()
	if err != nil {
		return nil, err
	}
	return &frozen{snapshot{keys: d.keys, head: h, view: overlay.View{Base: base}}}, nil
}

func (f *frozen) Read(ctx context.Context, table *change.Table) (*change.Table, datastore.Rows, error) {
	l, err := layOut(sql.NewContext(ctx), table, f.head.defs.table(table.Name))
	if err != nil {
		return nil, nil, err
	}
	_, rows, err := f.snapshot.Read(ctx, l.def.ID, false)
	row, described := make(change.Row, len(l.fields)), *table
	described.Columns = slices.Clone(table.Columns)
	for i, field := range l.fields {
		described.Columns[i].Generated = l.def.Columns[field.column].Generated
	}
	return &described, func() (change.Row, error) {
		stored, err := rows()
		if stored == nil || err != nil {
			return nil, err
		}
		for i, field := range l.fields {
			row[i] = stored[field.column]
		}
		return row, nil
	}, err
}
