package postgres

import (
	"fmt"
	"slices"
	"strings"

	"millrace/engine/change"
)

// builder writes one statement, and collects its inputs on the way.
type builder struct {
	*layout
	listed int // the rows of a VALUES list
	arrays bool
	// numbered gives v a column n, which counts its rows from 1.
	numbered  bool
	mask      []byte
	narrowing []int
	inputs    []input
	// nested is set if the statement writes in its WITH clause, and so cannot stand in another's.
	nested bool
}

func (b *builder) build(op change.Op) string {
	table := b.target.only()
	var names, values []string
	rewrite := false
	for i, f := range b.fields {
		if b.mask[i] == written {
			names, values = append(names, f.name), append(values, b.value(input{i, false}))
			rewrite = rewrite || f.always
		}
	}
	if op == change.Insert {
		return fmt.Sprintf("%s SELECT %s FROM %s", b.insert(names), strings.Join(values, ", "), b.relation())
	}

	// Without a unique index, a doubled row could make up the count for a missing one. So unless each is found, none is changed.
	b.numbered = len(b.rows.Identity) > 0 && !b.indexed && b.listed != 1
	with, match := b.match()
	if b.numbered {
		match += fmt.Sprintf(" AND (SELECT count(DISTINCT v.n) FROM v JOIN %s t ON %s) = (SELECT count(*) FROM v)", table, match)
	}
	if op == change.Delete {
		return fmt.Sprintf("%s DELETE FROM %s t USING v WHERE %s", with, table, match)
	}
	if len(names) == 0 { // nothing changed, but the row must still be there
		names, values, rewrite = []string{b.fields[0].name}, []string{"t." + b.fields[0].name}, b.fields[0].always
	}
	if !rewrite {
		return fmt.Sprintf("%s UPDATE %s t SET (%s) = ROW(%s) FROM v WHERE %s", with, table, strings.Join(names, ", "), strings.Join(values, ", "), match)
	}
	b.nested = true
	for _, a := range b.target.Columns {
		if name := quote(a.Name); a.Generated == "" && !slices.Contains(names, name) {
			names, values = append(names, name), append(values, "t."+name)
		}
	}
	return fmt.Sprintf("%s, moved(%s) AS (DELETE FROM %s t USING v WHERE %s RETURNING %s) %s SELECT * FROM moved",
		with, strings.Join(names, ", "), table, match, strings.Join(values, ", "), b.insert(names))
}

func (b *builder) insert(names []string) string {
	return fmt.Sprintf("INSERT INTO %s %s OVERRIDING SYSTEM VALUE", quoteTable(b.target.Name), columnList(names))
}

// columnList returns quoted names in parentheses, or nothing for a table without columns.
func columnList(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return "(" + strings.Join(names, ", ") + ")"
}

// match returns a WITH clause that defines v, and the condition that joins it to the table t.
func (b *builder) match() (with, condition string) {
	if len(b.rows.Identity) > 0 {
		var terms []string
		for _, i := range b.rows.Identity {
			f := b.fields[i]
			terms = append(terms, fmt.Sprintf("t.%s::%s %s %s::%[2]s", f.name, f.base, f.equals, b.value(input{i, true})))
		}
		return fmt.Sprintf("WITH v AS (SELECT * FROM %s)", b.relation()), strings.Join(terms, " AND ")
	}

	// Without a key, the nth change to some image takes the nth row that has it. Images are compared
	// as text, since not every type has equality, and equal values need not be identical.
	var stored, sent []string
	for i, f := range b.fields {
		if stored, sent = append(stored, "NULL"), append(sent, "NULL"); !b.rows.Columns[i].Volatile {
			stored[i], sent[i] = "t."+f.name, b.value(input{i, true})
		}
	}
	image := func(values []string) string {
		return fmt.Sprintf(`ROW(%s)::text COLLATE "C"`, strings.Join(values, ", "))
	}
	sift := "true"
	for _, i := range b.narrowing {
		sift += fmt.Sprintf(" AND %s::%s IN (SELECT %s::%[2]s FROM sent v)", stored[i], b.fields[i].base, sent[i])
	}
	const numbered = "SELECT *, row_number() OVER (PARTITION BY image) AS nth FROM "
	return fmt.Sprintf(`WITH sent AS (SELECT *, %s AS image FROM %s),
		sifted AS MATERIALIZED (SELECT t.tableoid AS part, t.ctid AS place, %s AS image FROM %s t WHERE %s),
		v AS MATERIALIZED (SELECT * FROM (%ssent) s JOIN (%[6]ssifted WHERE image IN (SELECT image FROM sent)) r USING (image, nth))`,
			image(sent), b.relation(), image(stored), b.target.only(), sift, numbered),
		"t.ctid = ANY (ARRAY(SELECT place FROM v)) AND t.ctid = v.place AND t.tableoid = v.part"
}

// value returns an input as a value of the target column's type.
func (b *builder) value(in input) string {
	b.inputs = append(b.inputs, in)
	return fmt.Sprintf("v.c%d%s", len(b.inputs), b.fields[in.column].cast)
}

// relation returns v as a FROM item. It must be called after every value.
func (b *builder) relation() string {
	if len(b.inputs) == 0 {
		return fmt.Sprintf("generate_series(1, %d) v(n)", b.listed)
	}
	names := make([]string, len(b.inputs))
	for i := range names {
		names[i] = fmt.Sprintf("c%d", i+1)
	}
	ordinality := ""
	if b.numbered {
		names, ordinality = append(names, "n"), " WITH ORDINALITY"
	}
	list := func(row int, suffix string) string {
		params := make([]string, len(b.inputs), len(names))
		for i, in := range b.inputs {
			params[i] = fmt.Sprintf("$%d::%s%s", row*len(params)+i+1, b.fields[in.column].carrier, suffix)
		}
		if b.numbered && !b.arrays {
			params = append(params, fmt.Sprint(row+1))
		}
		return "(" + strings.Join(params, ", ") + ")"
	}
	if b.arrays && !b.numbered {
		// In FROM, each array would first be copied into a store of its own.
		columns := make([]string, len(b.inputs))
		for i, in := range b.inputs {
			columns[i] = fmt.Sprintf("unnest($%d::%s[])", i+1, b.fields[in.column].carrier)
		}
		return fmt.Sprintf("(SELECT %s) v(%s)", strings.Join(columns, ", "), strings.Join(names, ", "))
	}
	if b.arrays {
		return fmt.Sprintf("unnest%s%s v(%s)", list(0, "[]"), ordinality, strings.Join(names, ", "))
	}
	rows := make([]string, b.listed)
	for i := range rows {
		rows[i] = list(i, "")
	}
	return fmt.Sprintf("(VALUES %s) v(%s)", strings.Join(rows, ", "), strings.Join(names, ", "))
}
