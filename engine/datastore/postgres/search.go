package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

func (w *writer) Search(ctx context.Context, s datastore.Search) (found []change.Row, err error) {
	defer w.target.explain(&err, change.TargetNotReady)
	defer w.noteContention(&err)
	l, err := w.layoutOf(ctx, s.Table)
	if err != nil {
		return nil, err
	}
	b := builder{layout: l, arrays: true}
	var selected, terms []string
	for _, at := range s.Read {
		selected = append(selected, "t."+l.fields[at].name)
	}
	for _, at := range s.By {
		f, key := l.fields[at], b.value(input{at, true})
		if terms = append(terms, fmt.Sprintf("t.%s::%s %s %s::%[2]s", f.name, f.base, f.equals, key)); f.base == textType || f.base == varcharType {
			terms = append(terms, fmt.Sprintf("%s = %s", exactText("t."+f.name), exactText(key)))
		}
	}
	query := fmt.Sprintf("SELECT %s FROM %s t WHERE EXISTS (SELECT FROM %s WHERE %s) LIMIT %d",
		strings.Join(selected, ", "), l.target.only(), b.relation(), strings.Join(terms, " AND "), s.Limit)
	w.allowScans(true)
	rows, err := w.query(ctx, query, arrays(b.inputs, datastore.AsBeforeImages(s.Keys)))
	for _, values := range rows {
		row := make(change.Row, len(l.fields))
		for i, data := range values {
			row[s.Read[i]] = change.ValueOf(data)
		}
		found = append(found, row)
	}
	return found, err
}

func (w *writer) Spellings(ctx context.Context, s datastore.Spelling) (spellings []string, err error) {
	defer w.target.explain(&err, change.TargetNotReady)
	defer w.noteContention(&err)
	l, err := w.layoutOf(ctx, s.Table)
	if err != nil {
		return nil, err
	}
	name := l.fields[s.Column].name
	query := fmt.Sprintf("SELECT DISTINCT %s FROM %s WHERE %s IS NOT NULL", exactText(name), l.target.only(), name)
	var params [][]byte
	if folds := s.Folds(); folds != nil { // none has a line break
		query, params = query+" AND "+folded(name)+` = ANY (string_to_array($1::text, chr(10)))`, [][]byte{[]byte(strings.Join(folds, "\n"))}
	}
	w.allowScans(true)
	rows, err := w.query(ctx, query, params)
	for _, row := range rows {
		spellings = append(spellings, string(row[0]))
	}
	return spellings, err
}

func exactText(value string) string { return "(" + value + `::text COLLATE "C")` }

// folded is datastore.Fold.
func folded(column string) string {
	return fmt.Sprintf("(CASE WHEN %s ~ '%s' THEN lower(rtrim(%[1]s)) ELSE '' END)", exactText(column), datastore.PlainText)
}

// searchIndexes returns the statements that let a new table be searched without a scan.
func searchIndexes(t *change.Table) (statements []string) {
	var lists []string
	for _, index := range datastore.Searched(t) {
		lists = append(lists, quoteList(t.Names(index)))
	}
	for at, c := range t.Columns {
		if (isText(c.Type) || c.Type.Base == "bpchar") && slices.ContainsFunc(t.Cascades, func(key change.Cascade) bool { return slices.Contains(key.Columns, at) }) {
			lists = append(lists, folded(quote(c.Name)))
		}
	}
	for _, list := range lists {
		statements = append(statements, fmt.Sprintf("CREATE INDEX ON %s (%s)", quoteTable(t.Name), list))
	}
	return statements
}
