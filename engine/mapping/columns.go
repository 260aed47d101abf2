package mapping

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/value"
)

// Pairing is a shape whose columns have been paired with a target's, and what that changed.
type Pairing struct {
	catalog.Shape
	// Added and Removed name target columns, and LeftOut the source columns that fill none.
	Added, Removed, LeftOut []string
}

// Pair keeps the column mappings that still have their target column, and pairs the columns left over by name.
// ahead is the source's present definition, which the shape may have yet to follow.
func Pair(s catalog.Shape, target, ahead *change.Table) (p Pairing, err error) {
	p.Shape, p.Columns = s, nil
	for _, mapped := range s.Columns {
		if err := p.keep(mapped, target, ahead); err != nil {
			return p, err
		}
	}
	for _, j := range journalColumns[s.Type] {
		if err := p.addJournal(j, target); err != nil {
			return p, err
		}
	}
	for _, from := range s.Source.Columns {
		if err := p.add(from, target); err != nil {
			return p, err
		}
	}
	if len(s.Source.Columns) > 0 && !slices.ContainsFunc(p.Columns, func(c catalog.ColumnMapping) bool { return c.Journal == "" && !c.Retired }) {
		return p, change.InvalidArgument.Errorf("no column of %s can be copied to %s", s.Source.Name, target.Name).
			Hintf("Columns are paired by name, and at least one pair is needed.")
	}
	sortColumns(p.Shape)
	return p, checkKeys(p.Shape, target)
}

// sortColumns puts the column mappings in the source's order, so that rows can pass through untouched.
func sortColumns(s catalog.Shape) {
	rank := func(c catalog.ColumnMapping) uint { return uint(s.Source.ColumnWithID(c.Source)) }
	slices.SortStableFunc(s.Columns, func(a, b catalog.ColumnMapping) int { return cmp.Compare(rank(a), rank(b)) })
}

func (p *Pairing) keep(mapped catalog.ColumnMapping, target, ahead *change.Table) (err error) {
	at, from := target.ColumnNamed(mapped.Target), p.Source.ColumnWithID(mapped.Source)
	if now := ahead.ColumnWithID(mapped.Source); at < 0 && from >= 0 && now >= 0 && p.Source.ColumnNamed(ahead.Columns[now].Name) < 0 {
		at = target.ColumnNamed(ahead.Columns[now].Name) // renamed on both sides
	}
	switch {
	case mapped.Retired && at < 0:
		return nil
	case at < 0, from >= 0 && slices.Contains(p.Excluded, p.Source.Columns[from].Name):
		p.Removed = append(p.Removed, mapped.Target)
		return nil
	case mapped.Journal != "":
		mapped, err = fromJournal(p.Shape, journalColumnFor(mapped.Journal), target.Columns[at])
	case !mapped.Retired:
		fill := mapped.Fill
		mapped, err = fromColumn(p.Shape, p.Source.Columns[from], target.Columns[at])
		mapped.Fill = fill
	}
	p.Columns = append(p.Columns, mapped)
	return err
}

func (p *Pairing) addJournal(j journalColumn, target *change.Table) error {
	if at := slices.IndexFunc(p.Source.Columns, func(c change.Column) bool { return strings.EqualFold(c.Name, j.name) }); at >= 0 &&
		!slices.Contains(p.Excluded, p.Source.Columns[at].Name) {
		return change.InvalidArgument.Errorf("%s has a column %s of its own, and a %s mapping fills that", p.Source.Name, j.name, p.Type).
			Hintf("Name it in @exclude_columns, or choose another @mapping_type.")
	}
	at := slices.IndexFunc(target.Columns, func(c change.Column) bool { return strings.EqualFold(c.Name, j.name) })
	switch {
	case at < 0 && j.journal == catalog.Deleted:
		return change.TargetNotReady.Errorf("%s has no column %s, which soft_delete sets", target.Name, j.name).Hintf("Add it on the target, as a boolean.")
	case at < 0 || p.Filling(target.Columns[at].Name) >= 0:
		return nil
	}
	mapped, err := fromJournal(p.Shape, j, target.Columns[at])
	p.Columns, p.Added = append(p.Columns, mapped), append(p.Added, mapped.Target)
	return err
}

func (p *Pairing) add(from change.Column, target *change.Table) error {
	if slices.Contains(p.Excluded, from.Name) || slices.ContainsFunc(p.Columns, func(c catalog.ColumnMapping) bool { return c.Source == from.ID }) {
		return nil
	}
	at := namesake(from.Name, p.Source, target)
	if at < 0 || p.Filling(target.Columns[at].Name) >= 0 {
		p.LeftOut = append(p.LeftOut, from.Name)
		return nil
	}
	to := target.Columns[at]
	if from.Generated != "" && to.Generated != "" {
		return nil
	}
	mapped, err := fromColumn(p.Shape, from, to)
	p.Columns = append(slices.DeleteFunc(p.Columns, func(c catalog.ColumnMapping) bool { return c.Target == to.Name }), mapped)
	p.Added = append(p.Added, to.Name)
	return err
}

// fromColumn has a source column fill a target column, in that column's own type if the engines differ.
func fromColumn(s catalog.Shape, from, to change.Column) (catalog.ColumnMapping, error) {
	mapped := catalog.ColumnMapping{Target: to.Name, Type: to.Type.Name, Source: from.ID, As: &to.Type}
	_, converts := value.Converter(from, converted(s, mapped))
	switch {
	case to.Generated != "":
		return mapped, change.TargetNotReady.Errorf("column %s of %s is generated, so it cannot take the source's values", to.Name, s.Target).
			Hintf("Make it an ordinary column on the target, with ALTER COLUMN … DROP EXPRESSION.")
	case from.Generated != "":
		return mapped, change.TargetNotReady.Errorf("cannot fill column %s of %s: on the source it is generated, and such values are not logged", to.Name, s.Target).
			Hintf("Drop the column on the target, and add it again as GENERATED ALWAYS AS (%s) STORED.", from.Generated)
	case s.Unlike && !converts:
		return mapped, errType(s, from, to, value.Counterpart(from))
	case !s.Unlike && (!s.NullInvalid || !converts || s.Text != change.MySQLText || from.Type == to.Type):
		mapped.As = nil
	}
	return mapped, nil
}

func fromJournal(s catalog.Shape, j journalColumn, to change.Column) (catalog.ColumnMapping, error) {
	mapped := catalog.ColumnMapping{Target: to.Name, Type: to.Type.Name, Journal: j.journal, As: &to.Type}
	if _, converts := value.Converter(j.source(), converted(s, mapped)); !converts || to.Generated != "" {
		return mapped, errType(s, j.target(s.Text), to, j.target(s.Text))
	}
	if j.journal == catalog.User && to.NotNull {
		return mapped, change.TargetNotReady.Errorf("column %s of %s is NOT NULL, and the source does not log who made a change", to.Name, s.Target).
			Hintf("On the target, drop its NOT NULL.")
	}
	return mapped, nil
}

func errType(s catalog.Shape, from, to, suited change.Column) error {
	return change.TargetNotReady.Errorf("cannot write to %s: its column %s is %s, which does not take a %s", s.Target, to.Name, to.Type.Name, from.Type.Name).
		Hintf("On the target, change that column to %s.", suited.Type.Name)
}

// checkKeys says why the target's keys do not suit the rows that it will get.
func checkKeys(s catalog.Shape, target *change.Table) error {
	plan, err := Compile(s, s.Source)
	if err != nil {
		return err
	}
	for _, at := range plan.Target.Identity {
		if to := plan.Target.Columns[at]; s.Unlike && s.Text == change.MySQLText && !value.KeepsDistinct(to) {
			return change.TargetNotReady.Errorf("cannot find rows in %s: its column %s has the collation %s, to which distinct keys of the source may be equal", target.Name, to.Name, to.Type.Collation).
				Hintf("On the target, change that column to %s COLLATE utf8mb4_0900_bin.", to.Type.Name)
		}
	}
	notFromSource := func(name string) bool { return s.Filling(name) < 0 || s.Columns[s.Filling(name)].Journal != "" }
	for _, index := range target.Unique {
		if s.Type == catalog.LiveAudit && !slices.ContainsFunc(target.Names(index.Columns), notFromSource) {
			return change.TargetNotReady.Errorf("%s cannot be an audit table: its unique index %s would refuse a row's second entry", target.Name, index.Name).
				Hintf("Drop that index or key on the target, or name a @target_table for Millrace to create.")
		}
	}
	return nil
}

// namesake finds a source column's name in the target. Case is ignored only where that is unambiguous on both sides.
func namesake(name string, source, target *change.Table) int {
	if at := target.ColumnNamed(name); at >= 0 {
		return at
	}
	alike := func(t *change.Table) (found []int) {
		for i, c := range t.Columns {
			if strings.EqualFold(c.Name, name) {
				found = append(found, i)
			}
		}
		return found
	}
	if found := alike(target); len(found) == 1 && len(alike(source)) == 1 {
		return found[0]
	}
	return -1
}

// CheckFilled says which column of the target needs a value that neither s gives it, nor a column that the source has gained since.
func CheckFilled(s catalog.Shape, target, ahead *change.Table) error {
	for at, c := range target.Columns {
		coming := slices.ContainsFunc(ahead.Columns, func(from change.Column) bool {
			return s.Source.ColumnWithID(from.ID) < 0 && namesake(from.Name, ahead, target) == at
		})
		if (c.NotNull && !c.HasDefault && c.Generated == "") && s.Filling(c.Name) < 0 && !coming {
			return change.TargetNotReady.Errorf("nothing fills column %s of %s, which is NOT NULL", c.Name, target.Name).
				Hintf("On the target, give that column a default, or drop its NOT NULL. %s", datastore.Reassign)
		}
	}
	return nil
}

// Rebound returns s for another table that has taken its source's name, as by a dump and restore.
// Columns go by name, and whatever else differs is left to be followed.
func Rebound(s catalog.Shape, source *change.Table) catalog.Shape {
	was := *s.Source
	was.ID, was.Columns = source.ID, slices.Clone(was.Columns)
	ids := map[change.ColumnID]change.ColumnID{}
	for i, c := range was.Columns {
		if was.Columns[i].ID = math.MinInt32 + change.ColumnID(i); source.ColumnNamed(c.Name) >= 0 {
			was.Columns[i].ID = source.Columns[source.ColumnNamed(c.Name)].ID
		}
		ids[c.ID] = was.Columns[i].ID
	}
	s.Source, s.Columns = &was, slices.Clone(s.Columns)
	for i, mapped := range s.Columns {
		s.Columns[i].Source = ids[mapped.Source]
	}
	return s
}
