package catalog

import (
	"slices"
	"strings"
	"unicode"

	"millrace/engine/change"
)

// firstDerivedID lies beyond any id that a source gives a column.
const firstDerivedID change.ColumnID = 1 << 30

// Derived is a column that a mapping adds to its source. It may use the derived columns before it.
type Derived struct {
	change.Column
	Expression  string `json:"expression"`
	Description string `json:"description,omitzero"`
	// DataType is the type's name as the user gave it. It is empty if the type is the expression's own.
	DataType string `json:"data_type,omitzero"`
	// Both is set if it is evaluated for before images too.
	Both bool `json:"both,omitzero"`
	// Homeless is set while a target that Millrace created may lack a column that holds it.
	Homeless bool `json:"homeless,omitzero"`
}

// IsDerived reports whether an id is a derived column's.
func IsDerived(id change.ColumnID) bool { return id >= firstDerivedID }

// WithDerived returns the source's definition with the derived columns after its own.
func (s Shape) WithDerived() *change.Table {
	t := *s.Source
	t.Columns = slices.Clip(t.Columns)
	for _, d := range s.Derived {
		t.Columns = append(t.Columns, d.Column)
	}
	return &t
}

// DerivedNamed returns the index of a derived column, or -1.
func (s Shape) DerivedNamed(name string) int {
	return slices.IndexFunc(s.Derived, func(d Derived) bool { return strings.EqualFold(d.Name, name) })
}

// AddDerived adds d, with a new id, if its name is free.
func (s *Shape) AddDerived(d Derived) error {
	if d.Name == "" || strings.ContainsFunc(d.Name, unicode.IsControl) {
		return change.InvalidArgument.Errorf("%q cannot name a derived column", d.Name).Hintf("Give it a @name.")
	}
	d.ID = firstDerivedID
	for _, c := range s.WithDerived().Columns {
		if d.ID = max(d.ID, c.ID+1); strings.EqualFold(c.Name, d.Name) {
			return change.AlreadyExists.Errorf("%s already has a column %s", s.Source.Name, c.Name).
				Hintf("A derived column's name must be unique among the source and derived columns. Choose another, or redefine a derived one with sp_cdc_change_derived_column.")
		}
	}
	s.Derived = append(slices.Clip(s.Derived), d)
	return nil
}
