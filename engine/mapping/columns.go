package mapping

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/value"
)

// Pairing is a shape whose columns have been paired with a target's.
type Pairing struct {
	catalog.Shape
	// LeftOut names the source and derived columns that have no namesake on the target, and fill nothing.
	LeftOut []string
	// from has the source's columns and the derived ones.
	from *change.Table
}

// Pair keeps the column mappings that still have their target column, and pairs the columns left over by name.
// ahead is the source's present definition, which the shape may have yet to follow.
func Pair(s catalog.Shape, target, ahead *change.Table) (p Pairing, err error) {
	if err := checkRecordable(s); err != nil {
		return p, err
	}
	p.Shape, p.Columns, p.from = s, nil, s.WithDerived()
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
	for _, from := range p.from.Columns {
		if err := p.add(from, target); err != nil {
			return p, err
		}
	}
	sortColumns(p.Shape)
	err = settle(&p.Shape, target)
	return p, err
}

// spokenFor reports whether a target column is filled, or is meant not to be.
func (p *Pairing) spokenFor(name string) bool {
	return p.Filling(name) >= 0 || slices.Contains(p.Unmapped, name)
}

// sortColumns puts the column mappings in the source's order, so that rows can pass through untouched.
func sortColumns(s catalog.Shape) {
	rank := func(c catalog.ColumnMapping) uint { return uint(s.Source.ColumnWithID(c.Source)) }
	slices.SortStableFunc(s.Columns, func(a, b catalog.ColumnMapping) int { return cmp.Compare(rank(a), rank(b)) })
}

func (p *Pairing) keep(mapped catalog.ColumnMapping, target, ahead *change.Table) (err error) {
	at, from := target.ColumnNamed(mapped.Target), p.from.ColumnWithID(mapped.Source)
	if now := ahead.ColumnWithID(mapped.Source); at < 0 && from >= 0 && now >= 0 && p.Source.ColumnNamed(ahead.Columns[now].Name) < 0 {
		at = target.ColumnNamed(ahead.Columns[now].Name) // renamed on both sides
	}
	switch {
	case at < 0, from < 0 && catalog.IsDerived(mapped.Source), from >= 0 && slices.Contains(p.Excluded, p.from.Columns[from].Name):
		return nil
	case mapped.Expression != "":
		mapped, err = fromExpression(p.Shape, mapped.Expression, target.Columns[at])
	case mapped.Journal != "":
		mapped, err = fromJournal(p.Shape, journalColumnFor(mapped.Journal), target.Columns[at])
	case !mapped.Retired:
		fill := mapped.Fill
		mapped, err = fromColumn(p.Shape, p.from.Columns[from], target.Columns[at])
		mapped.Fill = fill
	}
	p.Columns = append(p.Columns, mapped)
	return err
}

func (p *Pairing) addJournal(j journalColumn, target *change.Table) error {
	if at := slices.IndexFunc(p.from.Columns, func(c change.Column) bool { return strings.EqualFold(c.Name, j.name) }); at >= 0 &&
		!slices.Contains(p.Excluded, p.from.Columns[at].Name) {
		return change.InvalidArgument.Errorf("%s has a column %s of its own, and a %s mapping fills that", p.Source.Name, j.name, p.Type).
			Hintf("Name it in @exclude_columns, or choose another @mapping_type.")
	}
	at := slices.IndexFunc(target.Columns, func(c change.Column) bool { return strings.EqualFold(c.Name, j.name) })
	switch {
	case at < 0 && j.journal == catalog.Deleted:
		return change.TargetNotReady.Errorf("%s has no column %s, which soft_delete sets", target.Name, j.name).Hintf("Add it on the target, as a boolean.")
	case at < 0 || p.spokenFor(target.Columns[at].Name):
		return nil
	}
	mapped, err := fromJournal(p.Shape, j, target.Columns[at])
	p.Columns = append(p.Columns, mapped)
	return err
}

func (p *Pairing) add(from change.Column, target *change.Table) error {
	at, excluded := namesake(from.Name, p.from, target), slices.Contains(p.Excluded, from.Name)
	if at < 0 && !excluded && !slices.ContainsFunc(p.Columns, func(c catalog.ColumnMapping) bool { return c.Source == from.ID }) {
		p.LeftOut = append(p.LeftOut, from.Name)
	}
	if at < 0 || excluded || p.spokenFor(target.Columns[at].Name) {
		return nil
	}
	to := target.Columns[at]
	if from.Generated != "" && to.Generated != "" {
		return nil
	}
	mapped, err := fromColumn(p.Shape, from, to)
	p.Columns = append(slices.DeleteFunc(p.Columns, func(c catalog.ColumnMapping) bool { return c.Target == to.Name }), mapped)
	return err
}

// fromColumn has a source column fill a target column, in that column's own type if the engines differ.
func fromColumn(s catalog.Shape, from, to change.Column) (catalog.ColumnMapping, error) {
	mapped := catalog.ColumnMapping{Target: to.Name, Type: to.Type.Name, Source: from.ID, As: &to.Type}
	_, converts := value.Converter(from, converted(s, mapped))
	switch {
	case to.Generated != "":
		return mapped, errGenerated(s, to)
	case catalog.IsDerived(from.ID): // its type is checked when it is compiled
	case from.Generated != "":
		return mapped, change.TargetNotReady.Errorf("cannot fill column %s of %s: on the source it is generated, and such values are not logged", to.Name, s.Target).
			Hintf("Drop the column on the target, and add it again as GENERATED ALWAYS AS (%s) STORED.", from.Generated)
	case s.Unlike && !converts:
		return mapped, errType(s, from, to, TargetColumn(s, from))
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

func errGenerated(s catalog.Shape, to change.Column) error {
	return change.TargetNotReady.Errorf("column %s of %s is generated, so it cannot take the source's values", to.Name, s.Target).
		Hintf("Make it an ordinary column on the target, with ALTER COLUMN … DROP EXPRESSION.")
}

func errType(s catalog.Shape, from, to, suited change.Column) error {
	return change.TargetNotReady.Errorf("cannot write to %s: its column %s is %s, which does not take a %s", s.Target, to.Name, to.Type.Name, from.Type.Name).
		Hintf("On the target, change that column to %s.", suited.Type.Name)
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
		if !catalog.IsDerived(mapped.Source) {
			s.Columns[i].Source = ids[mapped.Source]
		}
	}
	return s
}
