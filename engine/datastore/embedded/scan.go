package embedded

import (
	"io"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/engine/datastore/embedded/codec"
	"millrace/engine/datastore/embedded/overlay"
)

// scan reads rows in the order of an index.
type scan struct {
	statement *Statement
	keys      keys
	view      overlay.View
	table     *tableDef
	index     *indexDef
	reverse   bool
	// cursor, if open, is on the first of stretches.
	stretches []stretch
	cursor    *overlay.Cursor
}

func (t *table) scan(ctx *sql.Context, view overlay.View, lookup sql.IndexLookup) (sql.RowIter, error) {
	def, k := t.def(), t.schema.db.keys
	s := &scan{statement: t.schema.statement, keys: k, view: view, table: def, index: &def.Primary, reverse: lookup.IsReverse}
	if lookup.IsEmpty() {
		s.stretches = []stretch{{Span: k.storage(def.Primary.Storage)}}
	} else if !lookup.IsEmptyRange {
		ranges, ok := lookup.Ranges.(sql.MySQLRangeCollection)
		if s.index = def.indexNamed(lookup.Index.ID()); s.index == nil || !ok {
			return nil, sql.ErrIndexNotFound.New(lookup.Index.ID())
		}
		s.stretches = def.stretches(ctx, k, s.index, ranges)
	}
	if s.reverse {
		slices.Reverse(s.stretches)
	}
	s.statement.scans[s] = struct{}{}
	return s, nil
}

func (s *scan) Next(ctx *sql.Context) (_ sql.Row, err error) {
	for s.statement.err == nil && len(s.stretches) > 0 {
		if s.cursor == nil {
			if s.cursor, err = s.view.Scan(s.stretches[0].Span, s.reverse); err != nil {
				return nil, err
			}
		}
		key, data, err := s.cursor.Next()
		if err != nil {
			return nil, err
		}
		if key == nil {
			s.cursor.Close()
			s.cursor, s.stretches = nil, s.stretches[1:]
			continue
		}
		if values, err := s.take(ctx, data); values != nil || err != nil {
			return values, err
		}
	}
	if s.statement.err != nil {
		return nil, s.statement.err
	}
	return nil, io.EOF
}

// take returns the row that an entry stands for, or nil if it is not wanted.
func (s *scan) take(ctx *sql.Context, data []byte) (_ sql.Row, err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if s.index != &s.table.Primary {
		if data, err = s.view.Get(s.keys.data(s.table.Primary.Storage, data)); err != nil {
			return nil, err
		}
	}
	values, err := codec.DecodeRow(data, len(s.table.Columns))
	if err != nil {
		return nil, err
	}
	if wanted, err := s.stretches[0].wants(ctx, s.table, s.index, values); !wanted {
		return nil, err
	}
	return values, nil
}

func (s *scan) Close(*sql.Context) error {
	s.close()
	return nil
}

func (s *scan) close() {
	if s.cursor != nil {
		s.cursor.Close()
	}
	s.cursor, s.stretches = nil, nil
	delete(s.statement.scans, s)
}
