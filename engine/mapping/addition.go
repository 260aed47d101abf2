package mapping

import (
	"fmt"
	"slices"
	"strings"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/value"
)

// same reports whether the target takes two names for one.
func (f *follower) same(a, b string) bool {
	return a == b || f.Next.Text == change.MySQLText && strings.EqualFold(a, b)
}

// holder returns the target's column that has a name after the renames so far, or -1.
func (f *follower) holder(name string) int {
	return slices.IndexFunc(f.target.Columns, func(c change.Column) bool {
		leaving := slices.ContainsFunc(f.Alteration.Renamed, func(r change.Rename) bool { return r.From == c.Name })
		return !leaving && f.same(c.Name, name)
	})
}

// retired returns the index of the mapping that once filled a target column, or -1.
func (f *follower) retired(at int) int {
	return slices.IndexFunc(f.Next.Columns, func(c catalog.ColumnMapping) bool { return c.Retired && c.Target == f.target.Columns[at].Name })
}

// free makes a name available. A column that the source dropped moves aside, with its data.
func (f *follower) free(name string) error {
	at := f.holder(name)
	if at < 0 {
		return nil
	}
	retired := f.retired(at)
	if retired < 0 {
		return f.refuse("it now has a column %s, and %s has another of that name", name, f.target.Name)
	}
	aside := fmt.Sprintf("%.12s_dropped", name)
	if len(name) < maxPostgresName-len("_dropped99") {
		aside = name + "_dropped"
	}
	for n, base := 2, aside; f.holder(aside) >= 0 || f.now.ColumnNamed(aside) >= 0; n++ {
		aside = fmt.Sprint(base, n)
	}
	f.Alteration.Renamed = append(f.Alteration.Renamed, change.Rename{From: f.target.Columns[at].Name, To: aside})
	f.Next.Columns[retired].Target = aside
	return nil
}

// add gives the target a column that is new on the source.
func (f *follower) add(from change.Column) error {
	at := f.holder(from.Name)
	if at >= 0 && f.retired(at) >= 0 && from.Generated == "" && !f.Next.Type.KeepsHistory() {
		return f.reuse(from, at)
	}
	if slices.ContainsFunc(f.Next.Columns, func(c catalog.ColumnMapping) bool { return !c.Retired && f.same(c.Target, from.Name) }) {
		return change.DefinitionChanged.Errorf("cannot follow %s: it has a new column %s, and something else fills that column of %s", f.was.Name, from.Name, f.target.Name).
			Hintf("Name it in @exclude_columns of sp_cdc_change_mapping, and start the subscription.")
	}
	if at >= 0 && f.retired(at) >= 0 {
		if err := f.free(from.Name); err != nil {
			return err
		}
		at = -1
	}
	added := change.Addition{Column: TargetColumn(f.Next, from), Exists: at >= 0}
	if added.NotNull = false; added.Exists {
		added.Column = f.target.Columns[at]
	}
	if from.Generated != "" {
		if !added.Exists && f.Next.Created && generates(f.Next) {
			f.Alteration.Added = append(f.Alteration.Added, added)
		}
		return nil
	}
	fill, known := f.earlier(from, added.Column)
	if !known {
		f.refresh("gained the column %s, whose values in its earlier rows were not logged", from.Name)
	}
	if f.Next.Type != catalog.LiveAudit { // its entries are of rows that did not have the column
		added.Fill = fill
	}
	if !added.Exists || added.Fill.State != change.Absent {
		f.Alteration.Added = append(f.Alteration.Added, added)
	}
	return f.fill(from, added.Column, added.Fill)
}

// reuse fills again a target column whose source was dropped, and has now been added anew.
func (f *follower) reuse(from change.Column, at int) error {
	to, retired := f.target.Columns[at], f.retired(at)
	f.Next.Columns = slices.Delete(f.Next.Columns, retired, retired+1)
	f.refresh("had its column %s dropped and added again", from.Name)
	if want := TargetColumn(f.Next, from); want.Type.Name != to.Type.Name {
		to.Type, f.Alteration.Emptied = want.Type, true
		f.Alteration.Retyped = append(f.Alteration.Retyped, to)
	}
	return f.fill(from, to, change.Value{})
}

// earlier returns, as the target's text, what a new column holds in the rows that were there before it.
func (f *follower) earlier(from, to change.Column) (_ change.Value, known bool) {
	fill, known := f.now.Fills[from.ID]
	if fill.State != change.Present || !f.Next.Unlike {
		return fill, known
	}
	if to.Encoding = f.Next.Text; from.Encoding == change.PostgresBinary {
		from.Encoding = change.PostgresText
	}
	if convert, ok := value.Converter(from, to); ok {
		if data, err := convert(fill.Data); err == nil {
			return change.Value{Data: data, State: change.Present}, true
		}
	}
	return change.Value{}, false // the refresh says what is wrong with it
}
