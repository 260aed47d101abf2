package mapping

import (
	"fmt"
	"slices"
	"strings"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/mapping/expression"
	"millrace/engine/value"
)

// Verify compiles an expression over a shape's source and its first so many derived columns, and returns the type of its results.
func Verify(s catalog.Shape, derived int, text string) (change.Column, error) {
	f, err := verify(s, derived, text)
	if err != nil {
		return change.Column{}, err
	}
	return f.Column(), nil
}

func verify(s catalog.Shape, derived int, text string) (*formula, error) {
	s.Derived, s.Filter = s.Derived[:derived], ""
	p, err := newProgram(s, s.Source)
	if err != nil {
		return nil, err
	}
	return p.add("the expression", text, nil)
}

// MapColumn has an expression fill a target column, or nothing if text is empty.
func MapColumn(s *catalog.Shape, to change.Column, text string) error {
	if at := s.Filling(to.Name); at >= 0 && s.Columns[at].Journal == catalog.Deleted {
		return change.InvalidArgument.Errorf("column %s of %s is the one that soft_delete sets", to.Name, s.Target).Hintf("Map another column.")
	}
	place := slices.IndexFunc(s.Columns, func(c catalog.ColumnMapping) bool { return c.Target == to.Name })
	s.Columns = slices.DeleteFunc(slices.Clone(s.Columns), func(c catalog.ColumnMapping) bool { return c.Target == to.Name })
	if s.Unmapped = slices.DeleteFunc(slices.Clone(s.Unmapped), func(name string) bool { return name == to.Name }); text == "" {
		s.Unmapped = append(s.Unmapped, to.Name)
		return nil
	}
	mapped, err := fromExpression(*s, text, to)
	if err != nil {
		return err
	}
	// A column under another name travels as it would under its own, if the target's type takes it so.
	if from, bare := bareColumn(*s, text); bare && slices.Contains(s.Excluded, from.Name) {
		return change.InvalidArgument.Errorf("column %s of %s is excluded", from.Name, s.Source.Name).Hintf("Take it out of @exclude_columns with sp_cdc_change_mapping.")
	} else if bare && (s.Unlike || catalog.IsDerived(from.ID) || value.Widens(from, to)) {
		if plain, err := fromColumn(*s, from, to); err == nil {
			mapped = plain
		}
	}
	if place < 0 {
		place = len(s.Columns)
	}
	s.Columns = slices.Insert(s.Columns, place, mapped)
	return nil
}

func bareColumn(s catalog.Shape, text string) (change.Column, bool) {
	if f, err := verify(s, len(s.Derived), text); err == nil {
		if at, bare := f.Source(); bare {
			return s.WithDerived().Columns[at], true
		}
	}
	return change.Column{}, false
}

func fromExpression(s catalog.Shape, text string, to change.Column) (catalog.ColumnMapping, error) {
	mapped := catalog.ColumnMapping{Target: to.Name, Type: to.Type.Name, Expression: text, As: &to.Type}
	if to.Generated != "" {
		return mapped, errGenerated(s, to)
	}
	return mapped, nil
}

// User returns the title of an expression that reads a derived column, or nothing.
func User(s catalog.Shape, derived int) string {
	p, err := layOut(s, s.Source)
	if err != nil {
		return ""
	}
	own := p.program.derived[derived]
	for _, f := range p.program.all {
		if slices.Contains(f.needs, own) && f.title != own.title {
			return f.title
		}
	}
	return ""
}

// VolatileFilter reports whether a shape's filter can change its mind about a row that has not changed.
func VolatileFilter(s catalog.Shape) bool {
	p, err := layOut(s, s.Source)
	return err == nil && s.Filter != "" && p.program.filter.volatile
}

// reword takes the expressions to the source's new names for its columns.
func (f *follower) reword(s catalog.Shape) error {
	p, err := layOut(s, f.was)
	if err != nil || p.program == nil {
		return err
	}
	names := map[string]string{}
	for _, c := range s.WithDerived().Columns {
		if names[c.Name] = c.Name; f.now.ColumnWithID(c.ID) >= 0 {
			names[c.Name] = f.now.Columns[f.now.ColumnWithID(c.ID)].Name
		}
	}
	for _, formula := range p.program.all {
		for _, at := range formula.reads {
			if err := f.checkRead(formula, f.was.Columns[at]); err != nil {
				return err
			}
		}
	}
	rename := func(text *string) {
		if *text != "" && err == nil {
			*text, err = expression.Rename(*text, names)
		}
	}
	f.Next.Derived = slices.Clone(s.Derived)
	for i, d := range f.Next.Derived {
		if rename(&f.Next.Derived[i].Expression); slices.ContainsFunc(f.now.Columns, func(c change.Column) bool { return strings.EqualFold(c.Name, d.Name) }) {
			return f.unfit("it now has a column %s, which is the name of a derived column", d.Name)
		}
	}
	for i := range f.Next.Columns {
		rename(&f.Next.Columns[i].Expression)
	}
	rename(&f.Next.Filter)
	return err
}

// checkRead deals with a change to a column that an expression reads.
func (f *follower) checkRead(reader *formula, old change.Column) error {
	switch at, again := f.now.ColumnWithID(old.ID), f.now.ColumnNamed(old.Name); {
	case at >= 0:
		f.checkValues(old, f.now.Columns[at])
	case again >= 0 && f.was.ColumnWithID(f.now.Columns[again].ID) < 0:
		f.refresh("had its column %s dropped and added again", old.Name)
	default:
		return f.unfit("its column %s was dropped, and %s reads that", old.Name, reader.title)
	}
	return nil
}

func (f *follower) unfit(format string, args ...any) error {
	return change.DefinitionChanged.Errorf("cannot follow %s: %s", f.was.Name, fmt.Sprintf(format, args...)).
		Hintf("Change or drop that part of the mapping, and start the subscription.")
}
