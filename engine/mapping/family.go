package mapping

import (
	"slices"

	"github.com/google/uuid"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/datastore"
)

// Link is a foreign key that another one's action can set off. The log has neither's rows, so the child's are found from the parent's target.
type Link struct{ Parent, Child catalog.Mapping }

// Links returns those between some mappings.
func Links(mappings []catalog.Mapping) (links []Link) {
	for _, child := range mappings {
		for _, key := range child.Source.Cascades {
			if parent, ok := parentOf(key, mappings); ok && child.Method == catalog.Mirror && relays(parent.Source, key) {
				links = append(links, Link{parent, child})
			}
		}
	}
	return links
}

func parentOf(key change.Cascade, mappings []catalog.Mapping) (catalog.Mapping, bool) {
	for _, m := range mappings {
		if m.Source.Name == key.Parent && m.Method == catalog.Mirror {
			return m, true
		}
	}
	return catalog.Mapping{}, false
}

func overlap(a, b []int) bool {
	return slices.ContainsFunc(a, func(at int) bool { return slices.Contains(b, at) })
}

// relays reports whether an action on a table can set off a key to it.
func relays(parent *change.Table, key change.Cascade) bool {
	return slices.ContainsFunc(parent.Cascades, func(own change.Cascade) bool {
		return own.OnDelete == change.Follow && key.OnDelete != "" || own.Updates() && key.OnUpdate != "" && overlap(own.Columns, key.Referenced(parent))
	})
}

// Tangled reports whether the order of deletes can matter: one key's SET NULL hides rows from another key, or sets one off.
func Tangled(mappings []catalog.Mapping) bool {
	nulled := func(t *change.Table, columns []int, but int) bool {
		for i, key := range t.Cascades {
			if i != but && key.OnDelete == change.SetNull && overlap(key.Columns, columns) {
				return true
			}
		}
		return false
	}
	for _, m := range mappings {
		for i, key := range m.Source.Cascades {
			if parent, ok := parentOf(key, mappings); nulled(m.Source, key.Columns, i) || ok && nulled(parent.Source, key.Referenced(parent.Source), -1) {
				return true
			}
		}
	}
	return false
}

func errCascade(child *change.Table, key change.Cascade, cure, cause string) error {
	return change.NotSupported.Errorf("cannot mirror %s: it %s, and %s", child.Name, datastore.Unlogged(key), cause).
		Hintf("%s Or give %s @method = 'refresh', or leave it unmapped.", cure, child.Name)
}

// CheckActions says why a table's own mapping cannot reproduce what its foreign keys do.
func CheckActions(m catalog.Mapping) error {
	if len(m.Source.Cascades) == 0 {
		return nil
	}
	p, err := layOut(m.Shape, m.Source)
	if err != nil {
		return err
	}
	for _, key := range m.Source.Cascades {
		switch {
		case m.Type == catalog.LiveAudit:
			return errCascade(m.Source, key, "Define that key without CASCADE or SET NULL.", "an audit table does not tell which rows those are")
		case m.HistoryOf != uuid.Nil:
			return errCascade(m.Source, key, "Map the table without @history_table.", "their history cannot be reproduced")
		}
		for _, at := range key.Columns {
			name := m.Source.Columns[at].Name
			if !carries(m.Shape, at) {
				return errCascade(m.Source, key, "Have the target take that column as it is.", "the target is not given its column "+name+", by which they are found")
			}
			if f := p.reader(at); f != nil && key.Updates() {
				return errCascade(m.Source, key, "Leave that column out of it.", f.title+" reads its column "+name+", which that changes")
			}
		}
	}
	return nil
}

// carries reports whether a source column fills a column of the target by itself.
func carries(s catalog.Shape, at int) bool {
	return slices.ContainsFunc(s.Columns, func(c catalog.ColumnMapping) bool { return c.Source == s.Source.Columns[at].ID && !c.Retired })
}

// reader returns the filter or a column's expression, if it reads a source column.
func (p *Plan) reader(at int) *formula {
	for _, f := range p.fields {
		if f.formula != nil && slices.Contains(f.formula.reads, at) {
			return f.formula
		}
	}
	if p.program != nil && p.program.filter != nil && slices.Contains(p.program.filter.reads, at) {
		return p.program.filter
	}
	return nil
}

// CheckCascades says why a mapping, among all those of its subscription, cannot reproduce what its foreign keys do.
func CheckCascades(m catalog.Mapping, all []catalog.Mapping) error {
	if m.Method != catalog.Mirror || m.Status == catalog.Parked {
		return nil
	}
	if err := CheckActions(m); err != nil {
		return err
	}
	for _, key := range m.Source.Cascades {
		parent, mirrored := parentOf(key, all)
		name := key.Parent.String()
		relayed := "they are found from the target of " + name + ", which would "
		switch {
		case !mirrored:
			return errCascade(m.Source, key, "Mirror "+name+" too: map it first, or both at once with 'schema.*'.", "the subscription would not mirror "+name)
		case !key.Comparable(parent.Source, m.Source):
			return errCascade(m.Source, key, "Give its columns the same types on both sides.", "the columns that it refers to are generated, or of other types")
		case !relays(parent.Source, key):
		case parent.Status == catalog.Parked:
			return errCascade(m.Source, key, "Park both, or neither.", relayed+"be parked")
		case parent.Filter != "":
			return errCascade(m.Source, key, "Take that filter away.", relayed+"have a row filter")
		case slices.ContainsFunc(key.Referenced(parent.Source), func(at int) bool { return !carries(parent.Shape, at) }):
			return errCascade(m.Source, key, "Have that target take those columns as they are.", relayed+"lack the columns that it refers to")
		}
	}
	return nil
}

// CheckEdit says what an edit of a subscription's mappings would break. What was broken before is left to the subscription to report.
func CheckEdit(before, after []catalog.Mapping) error {
	for _, m := range after {
		if err := CheckCascades(m, after); err != nil {
			if at := slices.IndexFunc(before, func(was catalog.Mapping) bool { return was.ID == m.ID }); at < 0 || CheckCascades(before[at], before) == nil {
				return err
			}
		}
	}
	return nil
}
