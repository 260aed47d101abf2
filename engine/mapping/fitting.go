package mapping

import (
	"slices"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/value"
)

// TargetOf returns the target column that a source column fills by itself, or nothing.
func TargetOf(s catalog.Shape, name string) string {
	from := change.Cascade{References: []string{name}}.Referenced(s.Source)[0]
	if exact := s.Source.ColumnNamed(name); exact >= 0 {
		from = exact
	}
	switch at := slices.IndexFunc(s.Columns, func(c catalog.ColumnMapping) bool {
		return from >= 0 && c.Source == s.Source.Columns[from].ID && !c.Retired
	}); {
	case at >= 0:
		return s.Columns[at].Target
	case from >= 0 && s.Source.Columns[from].Generated != "" && generates(s):
		return name
	}
	return ""
}

// Refit returns a fitting of a mapping's source as its target is to have it, or with the obstacle to that. all has the subscription's mappings.
func Refit(m catalog.Mapping, all []catalog.Mapping, f datastore.Fitting) datastore.Fitting {
	rename := func(s catalog.Shape, names []string) []string {
		names = slices.Clone(names)
		for i, name := range names {
			if names[i] = TargetOf(s, name); names[i] == "" {
				f.Obstacle = s.Target.String() + " is not given the column " + name
			}
		}
		return names
	}
	if f.Columns = rename(m.Shape, f.Columns); f.Kind == datastore.ForeignKey {
		at := slices.IndexFunc(all, func(parent catalog.Mapping) bool { return parent.Source.Name == f.Parent })
		if at < 0 {
			f.Obstacle = "it refers to " + f.Parent.String() + ", which is not mapped"
			return f
		}
		f.Parent, f.References = all[at].Target, rename(all[at].Shape, f.References)
	}
	switch {
	case f.Obstacle != "" || !m.Unlike:
	case !f.Portable:
		f.Obstacle = "Millrace knows no equivalent on the target of " + f.Native
	default:
		f.Name, f.Native = "", "" // the engines differ in where a name must be unique
		if f.Constant != nil {
			convertConstant(m.Shape, &f)
		}
	}
	return f
}

func convertConstant(s catalog.Shape, f *datastore.Fitting) {
	mapped := s.Columns[s.Filling(f.Columns[0])]
	from := s.Source.Columns[s.Source.ColumnWithID(mapped.Source)]
	if from.Encoding == change.PostgresBinary {
		from.Encoding = change.PostgresText
	}
	convert, _ := value.Converter(from, converted(s, mapped))
	text, err := convert(f.Constant)
	if err != nil {
		f.Obstacle = "the target's column cannot hold its value" + shown(f.Constant) + ": " + err.Error()
	}
	f.Constant = text
}
