// Package mapping turns a source table's rows and changes into its target's. It does no I/O.
//
// A Plan is made for one definition of the source table, and finds columns by their ids, so a row
// is never misread. Follow works out what a new definition means for the mapping and its target.
package mapping

import (
	"slices"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/value"
)

// Plan is a mapping, made ready for rows of one definition. It serves one goroutine.
type Plan struct {
	Source *change.Table
	// Target describes the rows that come out.
	Target *change.Table
	Type   catalog.MappingType
	// fields has an entry for each of Target's columns. It is nil if the rows pass through as they are.
	fields []field
	nulled int64
}

// field is how one column of the target gets its value.
type field struct {
	// from is the source's column, or -1. The value is then journal's, or else fixed.
	from    int
	convert value.Convert
	journal func(entry) (change.Value, error)
	fixed   change.Value
	// lenient has a value that does not convert become NULL.
	lenient bool
}

// Compile returns the plan for rows that have the definition source, which is the shape's or an earlier one.
func Compile(s catalog.Shape, source *change.Table) (*Plan, error) {
	p := &Plan{Source: source, Target: &change.Table{ID: source.ID, Name: s.Target}, Type: s.Type}
	unchanged := true
	for _, mapped := range s.Columns {
		f := field{from: source.ColumnWithID(mapped.Source)}
		var column change.Column
		switch {
		case mapped.Journal != "":
			column = converted(s, mapped)
			f.from, f.journal = -1, journalValue(mapped.Journal, column)
		case f.from < 0 && mapped.Retired:
			continue
		case mapped.As != nil && f.from >= 0:
			column = converted(s, mapped)
			f.convert, f.lenient = converter(s, source.Columns[f.from], column), s.NullInvalid
		case mapped.As != nil:
			column = converted(s, mapped)
		case f.from >= 0:
			column = source.Columns[f.from]
		default:
			column = s.Source.Columns[s.Source.ColumnWithID(mapped.Source)]
			column.Encoding = s.Text
		}
		column.Name, f.fixed = mapped.Target, change.Value{Data: mapped.Fill.Data, State: max(mapped.Fill.State, change.Null)}
		unchanged = unchanged && f.from == len(p.fields) && f.convert == nil
		p.Target.Columns, p.fields = append(p.Target.Columns, column), append(p.fields, f)
	}
	if err := p.identify(s); err != nil {
		return nil, err
	}
	if unchanged && len(p.fields) == len(source.Columns) {
		p.fields = nil
	}
	return p, nil
}

// identify works out how the target's rows are found.
func (p *Plan) identify(s catalog.Shape) error {
	t := p.Target
	switch {
	case s.Type == catalog.LiveAudit:
		return nil
	case len(s.KeyColumns) > 0:
		for _, name := range s.KeyColumns {
			at := t.ColumnNamed(name)
			if at < 0 || p.fields[at].journal != nil {
				return change.InvalidArgument.Errorf("cannot find rows in %s by its column %s: nothing from the source fills that", s.Target, name).
					Hintf("Give other @key_columns, in sp_cdc_map_table or sp_cdc_change_mapping.")
			}
			t.Identity = append(t.Identity, at)
		}
		t.Key = t.Identity
	default:
		if t.Key, t.KeyDeferrable = p.positions(p.Source.Key), p.Source.KeyDeferrable; slices.Contains(t.Key, -1) {
			t.Key = nil
		}
		t.Identity = p.positions(p.Source.Identity)
		if i := slices.Index(t.Identity, -1); i >= 0 {
			return change.TargetNotReady.Errorf("cannot find rows in %s: it has no column %s, by which %s identifies them",
				s.Target, p.Source.Columns[p.Source.Identity[i]].Name, p.Source.Name).
				Hintf("Have the target take that column, or name others that identify a row in @key_columns.")
		}
	}
	if s.Type == catalog.SoftDelete && len(t.Identity) == 0 {
		return change.InvalidArgument.Errorf("soft_delete needs a key, and %s has none", p.Source.Name).Hintf("Name the columns that identify a row in @key_columns.")
	}
	for _, at := range t.Identity {
		p.fields[at].lenient = false
	}
	return nil
}

// positions returns where source columns are in the target; -1 for one left out.
func (p *Plan) positions(source []int) (target []int) {
	for _, at := range source {
		target = append(target, slices.IndexFunc(p.fields, func(f field) bool { return f.from == at }))
	}
	return target
}

// Append adds to out what the target is to do for c, if it holds what the source did. The changes share c's values.
func (p *Plan) Append(out []change.Change, c change.Change, txn change.Txn) ([]change.Change, error) {
	if p.Type == catalog.LiveAudit {
		return p.audit(out, c, txn)
	}
	nulled := p.nulled
	before, err := p.row(c.Old, entry{})
	if p.nulled = nulled; err != nil { // those were counted when they were written
		return out, err
	}
	if before != nil && slices.ContainsFunc(p.Target.Identity, func(at int) bool { return before[at].State == change.Absent }) {
		return out, p.errPartial()
	}
	after, err := p.row(c.New, entry{kind: inserted, time: txn.Time})
	return append(out, change.Change{Table: p.Target, Op: c.Op, Old: before, New: after}), err
}

func (p *Plan) errPartial() error {
	return change.SourceNotReady.Errorf("a row of %s was logged without its whole before image, which the mapping needs", p.Source.Name).
		Hintf("Copy the table again with sp_cdc_flag_for_refresh, which also sets the source up for that, and start the subscription.")
}

// TakeNulled returns how many values have become NULL since it was last called.
func (p *Plan) TakeNulled() (n int64) {
	n, p.nulled = p.nulled, 0
	return n
}

// row returns the target's row for a source row, or nil for nil.
func (p *Plan) row(source change.Row, e entry) (_ change.Row, err error) {
	if p.fields == nil || source == nil {
		return source, nil
	}
	row := make(change.Row, len(p.fields))
	for i := range p.fields {
		switch f := &p.fields[i]; {
		case f.journal != nil:
			row[i], err = f.journal(e)
		case f.from < 0:
			row[i] = f.fixed
		default:
			if row[i] = source[f.from]; f.convert != nil && row[i].State == change.Present {
				row[i].Data, err = f.convert(row[i].Data)
			}
			if err != nil && f.lenient && !change.NotSupported.Matches(err) {
				row[i], err, p.nulled = change.ValueOf(nil), nil, p.nulled+1
			}
		}
		if err != nil {
			return nil, p.rejected(source, i, err)
		}
	}
	return row, nil
}

// Key returns a target row with only the values that find it.
func (p *Plan) Key(row change.Row) change.Row {
	if len(p.Target.Identity) == 0 {
		return row
	}
	key := make(change.Row, len(row))
	for _, at := range p.Target.Identity {
		key[at] = row[at]
	}
	return key
}
