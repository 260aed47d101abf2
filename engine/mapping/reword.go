package mapping

import (
	"fmt"
	"slices"
	"strings"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/mapping/expression"
)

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
