package mapping

import (
	"slices"
	"strings"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/value"
)

// Compile returns the plan for rows that have the definition source, which is the shape's or an earlier one.
func Compile(s catalog.Shape, source *change.Table) (*Plan, error) {
	p, err := layOut(s, source)
	if err != nil {
		return nil, err
	}
	if err := p.identify(s); err != nil {
		return nil, err
	}
	if err := p.arbitrate(s); err != nil {
		return nil, err
	}
	p.plain = p.program == nil && len(p.fields) == len(source.Columns)
	for i, f := range p.fields {
		p.plain = p.plain && f.from == i && f.convert == nil
	}
	return p, nil
}

// Rows describes the rows that a shape gives its target, though it may not yet be able to find them.
func Rows(s catalog.Shape) (*change.Table, error) {
	p, err := layOut(s, s.Source)
	if err != nil {
		return nil, err
	}
	return p.Target, nil
}

// layOut returns a plan that can make rows, though not yet find them.
func layOut(s catalog.Shape, source *change.Table) (p *Plan, err error) {
	p = &Plan{Source: source, Target: &change.Table{ID: source.ID, Name: s.Target}, Type: s.Type, excluded: s.Excluded}
	if len(s.Derived) > 0 || s.Filter != "" || slices.ContainsFunc(s.Columns, func(c catalog.ColumnMapping) bool { return c.Expression != "" }) {
		if p.program, err = newProgram(s, source); err != nil {
			return nil, err
		}
	}
	for _, mapped := range s.Columns {
		if mapped.Retired && source.ColumnWithID(mapped.Source) < 0 {
			continue
		}
		f, column, err := p.fieldFor(s, mapped)
		if err != nil {
			return nil, err
		}
		column.Name = mapped.Target
		p.Target.Columns, p.fields = append(p.Target.Columns, column), append(p.fields, f)
	}
	return p, nil
}

func (p *Plan) fieldFor(s catalog.Shape, mapped catalog.ColumnMapping) (f field, column change.Column, err error) {
	f = field{from: p.Source.ColumnWithID(mapped.Source), fixed: change.Value{Data: mapped.Fill.Data, State: max(mapped.Fill.State, change.Null)}}
	if mapped.As != nil {
		column = converted(s, mapped)
	}
	switch {
	case mapped.Journal != "":
		f.journal = journalValue(mapped.Journal, column)
	case mapped.Expression != "":
		f.formula, err = p.program.add("the expression for column "+mapped.Target, mapped.Expression, &column)
	case catalog.IsDerived(mapped.Source):
		err = p.fromDerived(s, &f, mapped.Source, column)
	case mapped.As != nil && f.from >= 0:
		f.convert, f.lenient = converter(s, p.Source.Columns[f.from], column), s.NullInvalid
	case f.from >= 0:
		column = p.Source.Columns[f.from]
	case mapped.As == nil:
		column = s.Source.Columns[s.Source.ColumnWithID(mapped.Source)]
		column.Encoding = s.Text
	}
	if err != nil || f.formula == nil && f.journal == nil {
		return f, column, err
	}
	column.Volatile = f.formula != nil && f.formula.volatile
	// COPY takes rows only if all their values are binary.
	if !s.Unlike && !s.Topic && s.Text == change.PostgresText {
		if f.encode = value.AsBinary(column.Type); f.encode != nil {
			column.Encoding = change.PostgresBinary
		}
	}
	return f, column, nil
}

// fromDerived takes a derived column's values on to the type of a target column.
func (p *Plan) fromDerived(s catalog.Shape, f *field, id change.ColumnID, to change.Column) (err error) {
	at := slices.IndexFunc(s.Derived, func(d catalog.Derived) bool { return d.ID == id })
	d := s.Derived[at]
	if convert, direct := value.Converter(d.Column, to); direct && d.Declared == "" {
		if f.formula = p.program.derived[at]; s.Unlike || !value.SpeltAlike(d.Column, to) || !value.Widens(TargetColumn(s, d.Column), to) {
			f.convert, f.lenient = convert, s.NullInvalid
		}
		return nil
	}
	f.formula, err = p.program.add("derived column "+d.Name, "["+strings.ReplaceAll(d.Name, "]", "]]")+"]", &to)
	if change.InvalidArgument.Matches(err) {
		return errType(s, d.Column, to, TargetColumn(s, d.Column))
	}
	return err
}

// identify works out how the target's rows are found.
func (p *Plan) identify(s catalog.Shape) error {
	t := p.Target
	if len(s.Source.Columns) > 0 && !slices.ContainsFunc(p.fields, func(f field) bool { return f.journal == nil }) {
		return change.InvalidArgument.Errorf("no column of %s can be copied to %s", s.Source.Name, s.Target).
			Hintf("Columns are paired by name, or with sp_cdc_map_column, and at least one pair is needed.")
	}
	switch {
	case s.Type == catalog.LiveAudit:
		return nil
	case len(s.Key()) > 0:
		for _, name := range s.Key() {
			at := t.ColumnNamed(name)
			if at < 0 || p.fields[at].journal != nil {
				return change.InvalidArgument.Errorf("cannot find rows in %s by its column %s: nothing from the source fills that", s.Target, name).
					Hintf("Fill it with a derived column or sp_cdc_map_column, or give other @key_columns.")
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
				Hintf("Have the target take that column, by its name or with sp_cdc_map_column, or name others that identify a row in @key_columns.")
		}
		if s.Topic && len(t.Identity) == 0 && !t.KeyDeferrable {
			t.Identity = t.Key // a past definition whose rows came whole may have no identity, and records must keep their key
		}
	}
	if s.Type == catalog.SoftDelete && len(t.Identity) == 0 {
		return change.InvalidArgument.Errorf("soft_delete needs a key, and %s has none", p.Source.Name).Hintf("Name the columns that identify a row in @key_columns.")
	}
	for at := range p.fields {
		f, key := &p.fields[at], slices.Contains(t.Identity, at)
		refers := slices.ContainsFunc(p.Source.Cascades, func(c change.Cascade) bool { return slices.Contains(c.Columns, f.from) })
		f.lenient, f.finds = f.lenient && !key && !refers, key || len(t.Identity) == 0 && !t.Columns[at].Volatile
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
