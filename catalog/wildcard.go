package catalog

import (
	"slices"

	"millrace/engine/change"
)

// Wildcard is a call that mapped 'schema.*', kept for the tables that are created later.
type Wildcard struct {
	Schema  string  `json:"schema"`
	Request Request `json:"request"`
	// Passed has the tables that were left out on purpose, and Missed the new ones that could not be mapped.
	Passed []change.TableID `json:"passed,omitzero"`
	Missed []change.TableID `json:"missed,omitzero"`
	// Unsurveyed is set while it is not known which tables were left out on purpose.
	Unsurveyed bool `json:"unsurveyed,omitzero"`
}

// Awaits reports whether a table is one that the wildcard is to map, if that has not been done.
func (w Wildcard) Awaits(name change.TableName, id change.TableID) bool {
	return name.Schema == w.Schema && !slices.Contains(w.Passed, id) && !slices.Contains(w.Missed, id)
}

// Request is how a user asked for tables to be mapped, in their own words.
type Request struct {
	Target      string      `json:"target,omitzero"`
	Type        MappingType `json:"type"`
	Method      Method      `json:"method"`
	KeyColumns  string      `json:"key_columns,omitzero"`
	Excluded    string      `json:"excluded,omitzero"`
	Filter      string      `json:"filter,omitzero"`
	History     string      `json:"history,omitzero"`
	NullInvalid bool        `json:"null_invalid,omitzero"`
}

// EditWildcard changes what is kept of a schema that was mapped whole, if it was.
func (s *Subscription) EditWildcard(schema string, edit func(*Wildcard)) {
	if at := slices.IndexFunc(s.Wildcards, func(w Wildcard) bool { return w.Schema == schema }); at >= 0 {
		s.Wildcards = slices.Clone(s.Wildcards)
		w := &s.Wildcards[at]
		w.Passed, w.Missed = slices.Clone(w.Passed), slices.Clone(w.Missed)
		edit(w)
	}
}

// DropWildcard stops the mapping of a schema's new tables.
func (s *Subscription) DropWildcard(schema string) {
	s.Wildcards = slices.DeleteFunc(slices.Clone(s.Wildcards), func(w Wildcard) bool { return w.Schema == schema })
}
