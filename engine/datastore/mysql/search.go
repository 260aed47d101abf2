package mysql

import (
	"cmp"
	"context"
	"slices"

	protocol "github.com/go-mysql-org/go-mysql/mysql"

	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/value"
)

func (w *writer) Find(ctx context.Context, table *change.Table, keys []change.Row, whole bool) (found []change.Row, err error) {
	defer w.explain(&err, change.TargetNotReady)
	l, err := w.layoutOf(ctx, table)
	if err != nil {
		return nil, err
	}
	var columns []change.Column
	if whole {
		columns = l.columns()
	}
	reader := newRowReader(columns)
	var failure error
	err = w.inBatches(l, datastore.AsBeforeImages(keys), batchKeys, func(b *builder, c change.Change, first bool) {
		b.add(either(first, "", ";"), "SELECT ", either(whole, reader.list, "1"), " FROM ", l.name, " WHERE ").match(c.Old)
		b.add(" LIMIT 1 FOR UPDATE")
	}, func(b *builder, _ int) error {
		sql := string(b.sql)
		if b.sql = b.sql[:0]; b.err != nil {
			return b.err
		}
		return w.conn.within(ctx, func() error {
			_, err := w.conn.client.ExecuteMultiple(sql, func(result *protocol.Result, err error) {
				var row change.Row
				if err == nil && len(result.Values) > 0 {
					row, err = reader.row(result.RowDatas[0])
					row = row.Clone()
				}
				found, failure = append(found, row), cmp.Or(failure, err)
			})
			return cmp.Or(err, failure)
		})
	})
	return found, err
}

func (w *writer) Search(ctx context.Context, s datastore.Search) (found []change.Row, err error) {
	defer w.explain(&err, change.TargetNotReady)
	b := new(builder)
	if b.layout, err = w.layoutOf(ctx, s.Table); err != nil {
		return nil, err
	}
	var columns []change.Column
	for _, at := range s.Read {
		columns = append(columns, b.fields[at].Column)
	}
	reader := newRowReader(columns)
	b.add("SELECT ", reader.list, " FROM ", b.name)
	for i, key := range s.Keys {
		b.add(either(i == 0, " WHERE ", " OR "))
		for j, at := range s.By {
			f, data := &b.fields[at], key[at].Data
			if b.add(either(j == 0, "", " AND "), f.quoted, " = ").literal(f, data); f.class == textClass && !value.IsRawText(data) {
				b.andSpelled(f, data)
			}
		}
	}
	if b.add(" LIMIT ", decimal(uint64(s.Limit))); b.err != nil {
		return nil, b.err
	}
	result, err := w.conn.run(ctx, string(b.sql))
	if err != nil {
		return nil, err
	}
	for _, packet := range result.RowDatas {
		values, err := reader.row(packet)
		if err != nil {
			return nil, err
		}
		row := make(change.Row, len(b.fields))
		for i, v := range values.Clone() {
			row[s.Read[i]] = v
		}
		found = append(found, row)
	}
	return found, nil
}

// Spellings can use an index if the column has the source's collation.
func (w *writer) Spellings(ctx context.Context, s datastore.Spelling) (spellings []string, err error) {
	defer w.explain(&err, change.TargetNotReady)
	b := new(builder)
	if b.layout, err = w.layoutOf(ctx, s.Table); err != nil {
		return nil, err
	}
	f := &b.fields[s.Column]
	b.add("SELECT MIN(", selected(f.Column), ") FROM ", b.name, " WHERE ", f.quoted, " IS NOT NULL")
	if f.Type.Collation == s.Collation {
		for i, text := range s.Texts {
			b.add(either(i == 0, " AND "+f.quoted+" IN (", ", ")).literal(f, []byte(text))
		}
		b.add(")")
	}
	if b.add(" GROUP BY CAST(", f.quoted, " AS BINARY)"); b.err != nil {
		return nil, b.err
	}
	rows, err := w.conn.ask(ctx, string(b.sql))
	for _, row := range rows {
		spellings = append(spellings, row[0])
	}
	return spellings, err
}

// Match implements datastore.Collator.
func (d *Datastore) Match(ctx context.Context, collation string, texts, keys []string) (matches []int, err error) {
	defer d.explain(&err, change.SourceNotReady)
	f := &field{Column: change.Column{Type: change.Type{Collation: collation}}, class: textClass}
	collated := func(b *builder, text string) {
		b.add("CONVERT(").literal(f, []byte(text))
		b.add(" USING ", quote(charsetOf(collation)), ") COLLATE ", quote(collation))
	}
	for some := range slices.Chunk(texts, batchKeys) {
		b := new(builder).add("SELECT FIELD(v")
		for _, key := range keys {
			collated(b.add(", "), key)
		}
		for i, text := range some {
			collated(b.add(either(i == 0, ") FROM (", " UNION ALL "), "SELECT ", decimal(uint64(i)), " AS n, "), text)
			b.add(" AS v")
		}
		if b.add(") AS texts ORDER BY n"); b.err != nil {
			return nil, b.err
		}
		rows, err := d.ask(ctx, string(b.sql))
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			matches = append(matches, int(number(row[0]))-1)
		}
	}
	return matches, nil
}
