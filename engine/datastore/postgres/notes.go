package postgres

import (
	"maps"
	"reflect"
	"slices"

	"millrace/engine/change"
)

const (
	causeUnpublished = "was taken out of Millrace's publication, or the publication was altered"
	causeRewritten   = "was rewritten by ALTER TABLE"
)

// notes is what the change log stores with a table's definition, for the next comparison with the catalog.
type notes struct {
	Types []columnType `json:"types"`
	// Last is the highest column number that the logged definition knows of.
	Last change.ColumnID `json:"last"`
	// Gone is set once the table has been reported as dropped or no longer ours.
	Gone   bool                         `json:"gone,omitzero"`
	Parts  map[change.TableID]partNotes `json:"parts"`
	Stamps map[change.ColumnID]string   `json:"stamps"`
	// Forms holds the forms of the user-defined types in use, by their OIDs.
	Forms map[uint32][]string `json:"forms"`
}

type partNotes struct {
	File      uint32 `json:"file"`
	Published string `json:"published"`
	Lineage   string `json:"lineage,omitzero"`
	Unlogged  bool   `json:"unlogged,omitzero"`
	// Order is set only if it is not the table's.
	Order []string `json:"order,omitzero"`
}

// notesOn leaves out Types and Last, which describe the logged definition.
func notesOn(r *relation) notes {
	n := notes{Parts: map[change.TableID]partNotes{}, Stamps: map[change.ColumnID]string{}, Forms: map[uint32][]string{}}
	for _, p := range r.Parts {
		if slices.EqualFunc(p.Order, r.Columns, func(name string, a attribute) bool { return name == a.Name }) {
			p.Order = nil
		}
		n.Parts[p.ID] = partNotes{p.File, p.Published, p.Lineage, !p.Logged || p.Foreign, p.Order}
	}
	for _, a := range r.Columns {
		n.Stamps[a.Number] = a.Stamp
	}
	for _, t := range r.usedTypes() {
		if len(t.Forms) > 0 {
			n.Forms[t.OID] = slices.Sorted(slices.Values(t.Forms))
		}
	}
	return n
}

func (n notes) describes(r *relation) bool {
	n.Types, n.Last = nil, 0
	return reflect.DeepEqual(n, notesOn(r))
}

// unpublished reports whether a part that was published is so no longer.
func (n notes) unpublished(r *relation) bool {
	return slices.ContainsFunc(r.Parts, func(p part) bool {
		_, known := n.Parts[p.ID]
		return known && p.Published == "" && (n.Parts[p.ID].Published != "" || !r.Partitioned || r.keyed())
	})
}

// fills returns what the rows hold in the columns of next that are new since the notes. Adding a column
// logs no rows, and the catalog knows their value only until the table is given a new file.
func (n notes) fills(next *change.Table, r *relation) (fills map[change.ColumnID]change.Value) {
	for _, a := range r.Columns {
		if a.Number <= n.Last || next.ColumnWithID(a.Number) < 0 {
			continue
		}
		if fill, known := n.fill(a, r); known {
			if fills == nil {
				fills = map[change.ColumnID]change.Value{}
			}
			fills[a.Number] = fill
		}
	}
	return fills
}

func (n notes) fill(a attribute, r *relation) (fill change.Value, known bool) {
	for _, p := range r.Parts {
		here := change.ValueOf(nil)
		text, has := p.Missing[a.Name]
		switch was, old := n.Parts[p.ID]; {
		case old && was.File != p.File, !old && (!p.Born || change.TableID(p.File) != p.ID):
			return fill, false
		case has:
			here = change.Value{Data: []byte(text), State: change.Present}
		case !old:
			continue // it may be younger than the column
		}
		if fill.State != change.Absent && !fill.Same(here) {
			return fill, false
		}
		fill = here
	}
	fill.State = max(fill.State, change.Null)
	return fill, true
}

// lapse returns what has happened to a table since the notes were taken that the log does not show.
func (n notes) lapse(r *relation, holdsRows func(part) (bool, error)) (*change.Lapse, error) {
	now := notesOn(r)
	if cause := n.fatalCause(r, now); cause != "" {
		return &change.Lapse{Cause: cause, Seen: r.Seen}, nil
	}
	cause, err := n.routineCause(r, now, holdsRows)
	if cause == "" {
		return nil, err
	}
	return &change.Lapse{Cause: cause, Routine: true, Rewritten: cause == causeRewritten, Seen: r.Seen}, nil
}

// fatalCause finds what copying the table again would not put right, or what a person should know of first.
func (n notes) fatalCause(r *relation, now notes) string {
	for _, p := range r.Parts {
		was := n.Parts[p.ID]
		switch {
		case now.Parts[p.ID].Unlogged && !was.Unlogged:
			return "keeps rows in " + p.Name + ", whose changes are not logged"
		case was.Published != "" && was.Published != p.Published:
			return causeUnpublished
		}
	}
	for _, oid := range slices.Sorted(maps.Keys(now.Forms)) {
		if slices.ContainsFunc(n.Forms[oid], func(form string) bool { return !slices.Contains(now.Forms[oid], form) }) {
			return "uses the type " + r.types[oid].Name + ", which was altered"
		}
	}
	return ""
}

func (n notes) routineCause(r *relation, now notes, holdsRows func(part) (bool, error)) (string, error) {
	for id := range n.Parts {
		if _, kept := now.Parts[id]; !kept {
			return "had a partition detached or dropped", nil
		}
	}
	// TRUNCATE and VACUUM FULL also give a table a new file, but leave its columns alone.
	retyped := slices.ContainsFunc(r.Columns, func(a attribute) bool { return n.Stamps[a.Number] != "" && n.Stamps[a.Number] != a.Stamp })
	for _, p := range r.Parts {
		was, known := n.Parts[p.ID]
		switch {
		case !known && p.Born && r.keyed() && change.TableID(p.File) == p.ID:
			// It was published with the root, from its first row on. Had it been unlogged, it would have a new file.
		case !known && p.Published != "":
			if holds, err := holdsRows(p); holds || err != nil {
				return "gained the partition " + p.Name + ", with rows that were not logged for it", err
			}
		case !known || was.Published != p.Published:
			return "has rows in " + p.Name + ", which was not published from the start", nil
		case was.Lineage != p.Lineage:
			return "had the partition " + p.Name + " detached and attached again", nil
		case was.File != p.File && retyped:
			return causeRewritten, nil
		}
	}
	return "", nil
}
