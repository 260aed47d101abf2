// Package mapping turns a source table's rows and changes into its target's. It does no I/O.
//
// A Plan is made for one definition of the source table. A definition that means something
// else than the one the user mapped gets no plan, so a row is never misread.
package mapping

import (
	"slices"
	"strings"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/value"
)

// Plan is a mapping, made ready for rows of one definition.
type Plan struct {
	// Target describes the rows that come out.
	Target *change.Table
	// from gives the source column of each of Target's. It is nil if the rows pass through as they are.
	from []int
	// convert has an entry for each of Target's columns if the target is of another engine.
	convert []value.Convert
	source  *change.Table
}

// Compile returns the plan for rows that have the definition source.
func Compile(m catalog.Mapping, source *change.Table) (*Plan, error) {
	if differences := source.Differences(m.Source); len(differences) > 0 {
		return nil, Changed(m, "changed on the source: "+strings.Join(differences, "; "))
	}
	p := &Plan{Target: &change.Table{ID: source.ID, Name: m.Target, KeyDeferrable: source.KeyDeferrable}, source: source}
	unchanged := len(m.Columns) == len(source.Columns) && !m.Converts()
	for i, mapped := range m.Columns {
		at := source.ColumnWithID(mapped.Source)
		column := source.Columns[at]
		column.Name = mapped.Target
		if mapped.As != nil {
			column = converted(column, mapped)
			p.convert = append(p.convert, converter(m, source.Columns[at], column))
		}
		p.Target.Columns, p.from = append(p.Target.Columns, column), append(p.from, at)
		unchanged = unchanged && at == i
	}
	if p.Target.Key = positions(source.Key, p.from); slices.Contains(p.Target.Key, -1) {
		p.Target.Key = nil
	}
	p.Target.Identity = positions(source.Identity, p.from)
	if i := slices.Index(p.Target.Identity, -1); i >= 0 {
		name := source.Columns[source.Identity[i]].Name
		return nil, change.TargetNotReady.Errorf("cannot find rows in %s: it has no column %s, by which %s identifies them", m.Target, name, source.Name).
			Hintf("Add that column on the target, and map the table again.")
	}
	if unchanged {
		p.from = nil
	}
	return p, nil
}

// Changed is the error for a source table that is no longer what was mapped.
// what completes a sentence that begins with the table's name.
func Changed(m catalog.Mapping, what string) *change.Error {
	return change.DefinitionChanged.Errorf("%s %s", m.Source.Name, what).Hintf(
		"Unmap it with sp_cdc_unmap_table. To go on copying it, alter or drop %s on the target to suit, and map it again. Then start the subscription.", m.Target)
}

// positions returns where source columns are in a target that is filled by from; -1 for one left out.
func positions(source, from []int) (target []int) {
	for _, at := range source {
		target = append(target, slices.Index(from, at))
	}
	return target
}

// Change returns what the target is to do for c. It shares c's values.
func (p *Plan) Change(c change.Change) (change.Change, error) {
	before, err := p.Row(c.Old)
	if err != nil {
		return change.Change{}, err
	}
	after, err := p.Row(c.New)
	return change.Change{Table: p.Target, Op: c.Op, Old: before, New: after}, err
}

// Row returns the target's row for a source row, or nil for nil.
func (p *Plan) Row(source change.Row) (change.Row, error) {
	if p.from == nil || source == nil {
		return source, nil
	}
	row := make(change.Row, len(p.from))
	for i, at := range p.from {
		row[i] = source[at]
	}
	for i, convert := range p.convert {
		if row[i].State != change.Present {
			continue
		}
		data, err := convert(row[i].Data)
		if err != nil {
			return nil, p.rejected(source, i, err)
		}
		row[i].Data = data
	}
	return row, nil
}
