package mapping

import (
	"slices"

	"github.com/google/uuid"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/value"
)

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

// CheckCascades says why a mapping, among all those of its subscription, cannot reproduce what its foreign keys do.
func CheckCascades(m catalog.Mapping, all []catalog.Mapping) error {
	if m.Method != catalog.Mirror || m.Status == catalog.Parked {
		return nil
	}
	if err := CheckActions(m); err != nil {
		return err
	}
	parentOf := parentFinder(all)
	for _, key := range m.Source.Cascades {
		parent, mirrored := parentOf(key)
		switch name := key.Parent.String(); {
		case !mirrored:
			return errCascade(m.Source, key, "Mirror "+name+" too: map it first, or both at once with 'schema.*'.", "the subscription would not mirror "+name)
		case !key.Comparable(parent.Source, m.Source):
			return errCascade(m.Source, key, "Give its columns the same types on both sides.", "the columns that it refers to are generated, or of other types")
		case relays(parent.Source, key):
			if cure, flaw := relayFlaw(parent, m, key); flaw != "" {
				return errCascade(m.Source, key, cure, "they are found from the target of "+name+", which would "+flaw)
			}
		}
	}
	return nil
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
		case m.Topic:
			return errCascade(m.Source, key, "Define that key without CASCADE or SET NULL.", "a topic does not tell which rows those are")
		case m.Type == catalog.LiveAudit:
			return errCascade(m.Source, key, "Define that key without CASCADE or SET NULL.", "an audit table does not tell which rows those are")
		case m.HistoryOf != uuid.Nil:
			return errCascade(m.Source, key, "Map the table without @history_table.", "their history cannot be reproduced")
		}
		for _, at := range key.Columns {
			name := m.Source.Columns[at].Name
			if _, carried := carrier(m.Shape, at); !carried {
				return errCascade(m.Source, key, "Have the target take that column as it is.", "the target is not given its column "+name+", by which they are found")
			}
			if f := p.reader(at); f != nil && key.Updates() {
				return errCascade(m.Source, key, "Leave that column out of it.", f.title+" reads its column "+name+", which that changes")
			}
		}
	}
	return nil
}

func errCascade(child *change.Table, key change.Cascade, cure, cause string) error {
	return change.NotSupported.Errorf("cannot mirror %s: it %s, and %s", child.Name, datastore.Unlogged(key), cause).
		Hintf("%s Or give %s @method = 'refresh', or leave it unmapped.", cure, child.Name)
}

// carrier returns the column of the target that a source column fills by itself, if any.
func carrier(s catalog.Shape, at int) (_ change.Column, ok bool) {
	column := s.Source.Columns[at]
	i := slices.IndexFunc(s.Columns, func(c catalog.ColumnMapping) bool { return c.Source == column.ID && !c.Retired })
	if i >= 0 && s.Columns[i].As != nil {
		column = converted(s, s.Columns[i])
	}
	return column, i >= 0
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

// relayFlaw says what keeps the rows of a parent's target from leading to those of its child's, if anything.
func relayFlaw(parent, child catalog.Mapping, key change.Cascade) (cure, flaw string) {
	switch {
	case parent.Status == catalog.Parked:
		return "Park both, or neither.", "be parked"
	case parent.Filter != "":
		return "Take that filter away.", "have a row filter"
	}
	for i, at := range key.Referenced(parent.Source) {
		from, carried := carrier(parent.Shape, at)
		to, _ := carrier(child.Shape, key.Columns[i])
		_, converts := value.Converter(from, to)
		switch {
		case !carried:
			return "Have that target take those columns as they are.", "lack the columns that it refers to"
		case from.Type.Name == to.Type.Name:
		case !converts || holdsText(from) != holdsText(to): // a value's text is not the same in each type
			return "Give those columns the same type on both targets.", "have " + from.Name + " as " + from.Type.Name + ", and not as " + to.Type.Name
		case parent.NullInvalid && !slices.Contains(parent.Source.Identity, at):
			return "Give those columns the same type on both targets, or that mapping another @on_invalid.", "have NULL where " + from.Name + " cannot hold a value"
		}
	}
	return "", ""
}
