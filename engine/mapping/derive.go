package mapping

import (
	"slices"
	"strings"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/value"
)

// Verify compiles an expression over a shape's source and its first so many derived columns, and returns the type of its results.
func Verify(s catalog.Shape, derived int, text string) (change.Column, error) {
	f, err := verify(s, derived, text)
	if err != nil {
		return change.Column{}, err
	}
	if at, bare := f.Source(); bare {
		return s.WithDerived().Columns[at], nil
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

// Mapped reports whether a column mapping names a derived column.
func Mapped(s catalog.Shape, derived int) bool {
	p, err := layOut(s, s.Source)
	return err == nil && slices.ContainsFunc(p.fields, func(f field) bool {
		own := p.program.derived[derived]
		return f.formula == own || f.formula != nil && f.formula.slot == 0 && slices.Contains(f.formula.Uses(), own.slot-1)
	})
}

// CheckCreatable says why a target cannot be given a column of some name.
func CheckCreatable(s catalog.Shape, name string) error {
	system := []string{"tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"}
	if s.Text != change.PostgresText || len(name) <= maxPostgresName && !slices.Contains(system, name) {
		return nil
	}
	return change.InvalidArgument.Errorf("%s cannot have a column named %s", s.Target, name).
		Hintf("PostgreSQL allows %d bytes, and keeps %s for itself. Choose another @name.", maxPostgresName, strings.Join(system, ", "))
}

// VolatileFilter reports whether a shape's filter can change its mind about a row that has not changed.
func VolatileFilter(s catalog.Shape) bool {
	p, err := layOut(s, s.Source)
	return err == nil && s.Filter != "" && p.program.filter.volatile
}
