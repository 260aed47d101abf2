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
	// Arbiter is nil without a conflict rule.
	Arbiter *Arbiter

	// fields has an entry for each of Target's columns. plain is set if rows pass through as they are.
	fields []field
	plain  bool
	// program is nil without expressions.
	program  *program
	excluded []string
	nulled   int64
	// reused, if set, holds each row in turn.
	reused change.Row
}

// field is how one column of the target gets its value.
type field struct {
	// from is the source's column, or -1. The value is then formula's or journal's, or else fixed.
	from    int
	formula *formula
	journal func(entry) (change.Value, error)
	fixed   change.Value
	// convert takes it to the target's type, and encode then to binary.
	convert value.Convert
	encode  value.Transcode
	// lenient has a value that does not convert become NULL.
	lenient bool
	// finds is set if rows are found by it, and compared if it shows conflicts. Only then is a formula evaluated to find a row.
	finds, compared bool
}

// SetSystem gives expressions the source datastore's name.
func (p *Plan) SetSystem(name string) {
	if p.program != nil {
		p.program.system = name
	}
}

// Adapts reports whether what is done for a change depends on what the target holds.
func (p *Plan) Adapts() bool {
	return p.Type == catalog.AdaptiveApply || p.Type == catalog.SoftDelete || p.Arbiter != nil
}

// Append adds to out what the target is to do for c, if it holds what the source did. The changes share c's values.
// An update that enters the filter becomes an insert, and one that leaves it a delete.
func (p *Plan) Append(out []change.Change, c change.Change, txn change.Txn) ([]change.Change, error) {
	switch {
	case p.plain && p.Source.Identity != nil && slices.Equal(p.Source.Identity, p.Target.Identity):
		return append(out, change.Change{Table: p.Target, Op: c.Op, Old: c.Old, New: c.New}), nil
	case p.Type == catalog.LiveAudit:
		return p.audit(out, c, txn)
	case c.Op == change.Truncate:
		return append(out, change.Change{Table: p.Target, Op: c.Op}), nil
	}
	old, next := entries(c.Op, txn)
	old.finding = true
	before, err := p.row(c.Old, c.Old, old)
	if err != nil {
		return out, err
	}
	if before != nil && slices.ContainsFunc(p.Target.Identity, func(at int) bool { return before[at].State == change.Absent }) {
		return out, p.errPartial()
	}
	after, err := p.row(c.New, c.Old, next)
	op := change.Update
	switch {
	case err != nil || before == nil && after == nil:
		return out, err
	case before == nil && c.Op == change.Update && after.Partial():
		return out, p.errPartial()
	case before == nil:
		op = change.Insert
	case after == nil:
		op = change.Delete
	}
	return append(out, change.Change{Table: p.Target, Op: op, Old: before, New: after}), nil
}

func (p *Plan) errPartial() error {
	return change.SourceNotReady.Errorf("a row of %s was logged without its whole before image, which the mapping needs", p.Source.Name).
		Hintf("Copy the table again with sp_cdc_flag_for_refresh, which also sets the source up for that, and start the subscription.")
}

// NoteNulled counts values that became NULL after they left the plan.
func (p *Plan) NoteNulled(n int) { p.nulled += int64(n) }

// TakeNulled returns how many values have become NULL since it was last called.
func (p *Plan) TakeNulled() (n int64) {
	n, p.nulled = p.nulled, 0
	return n
}

// row returns the target's row for an image, or nil if there is none or the filter leaves it out.
func (p *Plan) row(image, earlier change.Row, e entry) (change.Row, error) {
	if p.plain || image == nil {
		return image, nil
	}
	if admitted, err := p.admits(image, earlier, e); !admitted {
		return nil, err
	}
	return p.fill(image, e)
}

// admits moves the expressions on to an image, and reports whether it passes the filter.
func (p *Plan) admits(image, earlier change.Row, e entry) (bool, error) {
	if p.program == nil || image == nil {
		return image != nil, nil
	}
	p.program.load(image, earlier, e, false)
	admitted, err := p.program.admits()
	if err != nil {
		return false, p.rejected(image, -1, err)
	}
	return admitted, nil
}

// fill makes the target's row for the image that the expressions are at.
func (p *Plan) fill(image change.Row, e entry) (_ change.Row, err error) {
	row := p.reused
	if row == nil {
		row = make(change.Row, len(p.fields))
	}
	for i := range p.fields {
		f, v := &p.fields[i], &row[i]
		switch {
		case f.from >= 0:
			*v = image[f.from]
		case f.journal == nil && f.formula == nil:
			*v = f.fixed
		case e.finding && !f.finds && !f.compared:
		case f.journal != nil:
			*v, err = f.journal(e)
		default:
			if *v, err = p.program.value(f.formula); e.finding && !f.finds && absent(err) {
				*v, err = change.Value{}, nil
			}
		}
		if err == nil && v.State == change.Present && (f.convert != nil || f.encode != nil) {
			err = p.finish(f, v, e.finding)
		}
		if err != nil {
			return nil, p.rejected(image, i, err)
		}
	}
	return row, nil
}

// finish takes a present value to the form in which the target gets it.
func (p *Plan) finish(f *field, v *change.Value, finding bool) (err error) {
	if f.convert != nil {
		v.Data, err = f.convert(v.Data)
	}
	switch {
	case err == nil && f.encode != nil:
		v.Data = f.encode(v.Data)
	case err != nil && finding && !f.finds: // it is being replaced, or was made NULL when it was written
		*v, err = change.Value{}, nil
	case err != nil && f.lenient && !change.NotSupported.Matches(err):
		if *v, err = change.ValueOf(nil), nil; !finding {
			p.nulled++
		}
	}
	return err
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
