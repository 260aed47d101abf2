package mapping

import (
	"errors"
	"slices"
	"strconv"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/value"
)

// settle checks a shape against its target's keys, and works out which of them finds rows and what the source must send.
func settle(s *catalog.Shape, target *change.Table) error {
	p, err := layOut(*s, s.Source)
	if err != nil {
		return err
	}
	if s.TargetKey = nil; s.Type == catalog.LiveAudit {
		p.assess(s)
		return p.checkAppendable(target)
	}
	key := target.Names(target.Key)
	filled := named(p.Target, key)
	if slices.Contains(p.positions(s.Source.Identity), -1) || slices.ContainsFunc(filled, func(at int) bool { return p.fields[at].formula != nil }) {
		s.TargetKey = p.Target.Names(filled)
	}
	for _, name := range slices.Concat(key, s.KeyColumns) {
		if err := p.checkRepeatable(p.Target.ColumnNamed(name), "rows are found by"); err != nil {
			return err
		}
	}
	if err := p.checkRule(*s); err != nil {
		return err
	}
	if p.identify(*s) == nil { // otherwise there is more to map, and CheckReady says so
		if err := errors.Join(p.checkDistinct(*s), p.arbitrate(*s)); err != nil {
			return err
		}
	}
	p.assess(s)
	return nil
}

// checkRepeatable says why a column's value in a before image would not be the one that the target was given.
func (p *Plan) checkRepeatable(at int, use string) error {
	if at < 0 || p.fields[at].formula == nil {
		return nil
	}
	switch f, name := p.fields[at].formula, p.Target.Columns[at].Name; {
	case f.spared != "":
		return change.InvalidArgument.Errorf("%s column %s of %s, so derived column %s, which feeds it, needs a before image too", use, name, p.Target.Name, f.spared).
			Hintf("Give %s @evaluation = 'both'.", f.spared)
	case f.volatile:
		return change.InvalidArgument.Errorf("%s column %s of %s, so its value must depend on the row alone", use, name, p.Target.Name).
			Hintf("Leave the clock, randomness, %%BEFORE and journal fields out of %s.", f.title)
	}
	return nil
}

func (p *Plan) checkDistinct(s catalog.Shape) error {
	for _, at := range p.Target.Identity {
		if to := p.Target.Columns[at]; s.Unlike && s.Text == change.MySQLText && !value.KeepsDistinct(to) {
			return change.TargetNotReady.Errorf("cannot find rows in %s: its column %s has the collation %s, to which distinct keys of the source may be equal", s.Target, to.Name, to.Type.Collation).
				Hintf("On the target, change that column to %s COLLATE utf8mb4_0900_bin, or on MariaDB utf8mb4_nopad_bin.", to.Type.Name)
		}
	}
	return nil
}

func (p *Plan) checkAppendable(target *change.Table) error {
	for _, index := range target.Unique {
		filled := named(p.Target, target.Names(index.Columns))
		if filled != nil && !slices.ContainsFunc(filled, func(at int) bool { return p.fields[at].journal != nil || p.Target.Columns[at].Volatile }) {
			return change.TargetNotReady.Errorf("%s cannot be an audit table: its unique index %s would refuse a row's second entry", target.Name, index.Name).
				Hintf("Drop that index or key on the target, or name a @target_table for Millrace to create.")
		}
	}
	return nil
}

// assess works out what the source must send for the shape that p was laid out from.
func (p *Plan) assess(s *catalog.Shape) {
	ruled := s.Conflicts.Rule != ""
	s.NeedsWhole, s.NeedsText = s.Type == catalog.LiveAudit || s.Filter != "" || ruled, false
	read := func(columns []int, inBefore bool) {
		for _, at := range columns {
			c := s.Source.Columns[at]
			s.NeedsWhole = s.NeedsWhole || (inBefore || value.MayBeLeftOut(c)) && !slices.Contains(s.Source.Identity, at)
			if c.Encoding == change.PostgresText {
				c.Encoding = change.PostgresBinary // as it may be logged later
			}
			s.NeedsText = s.NeedsText || value.AsText(c) == nil
		}
	}
	for i, f := range p.fields {
		key := slices.Contains(s.Key(), p.Target.Columns[i].Name)
		switch {
		case f.formula != nil:
			read(f.formula.reads, key || f.formula.usesBefore)
		case f.from >= 0 && ruled:
			read([]int{f.from}, true)
		case f.from >= 0 && key:
			s.NeedsWhole = s.NeedsWhole || !slices.Contains(s.Source.Identity, f.from)
		}
	}
	if s.Filter != "" {
		read(p.program.filter.reads, true)
	}
}

// CheckReady says what is still to be mapped before a target can take a shape's rows. A column that
// the source has gained, as of its present definition ahead, will be mapped when that is followed.
func CheckReady(s catalog.Shape, target, ahead *change.Table) error {
	for at, c := range target.Columns {
		coming := slices.ContainsFunc(ahead.Columns, func(from change.Column) bool {
			return s.Source.ColumnWithID(from.ID) < 0 && namesake(from.Name, ahead, target) == at
		})
		if (c.NotNull && !c.HasDefault && c.Generated == "") && s.Filling(c.Name) < 0 && !coming {
			return change.TargetNotReady.Errorf("nothing fills column %s of %s, which is NOT NULL", c.Name, target.Name).
				Hintf("Fill it with sp_cdc_map_column, or on the target give it a default or drop its NOT NULL.")
		}
	}
	_, err := Compile(s, s.Source)
	return err
}

// Effect is what going from one shape to another means for the rows that a target has.
type Effect struct {
	// Stale names the columns whose values would now be different.
	Stale []string
	// Lost is set if changes would no longer find their rows.
	Lost bool
}

// Compare returns the effect of going from was to next.
func Compare(was, next catalog.Shape) (e Effect) {
	before, errBefore := layOut(was, was.Source)
	after, err := layOut(next, next.Source)
	if errBefore != nil || err != nil {
		return Effect{Lost: true}
	}
	_ = after.identify(next) // without a key, it finds nothing yet
	for i, c := range after.Target.Columns {
		at := before.Target.ColumnNamed(c.Name)
		if at < 0 && i < len(before.fields) && after.Target.ColumnNamed(before.Target.Columns[i].Name) < 0 {
			at = i // it was renamed
		}
		if at < 0 || before.fields[at].origin() != after.fields[i].origin() {
			e.Stale, e.Lost = append(e.Stale, c.Name), e.Lost || after.fields[i].finds
		}
	}
	filter := func(p *Plan) string {
		if p.program == nil || p.program.filter == nil {
			return ""
		}
		return p.program.filter.definition
	}
	e.Lost = e.Lost || next.Type != catalog.LiveAudit && filter(before) != filter(after)
	return e
}

func (f field) origin() string {
	if f.formula != nil {
		return "=" + f.formula.definition
	}
	return strconv.Itoa(f.from)
}
