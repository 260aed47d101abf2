package mapping

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/value"
)

// Arbiter applies a conflict rule. It takes target rows as text, in which the target gives its own.
type Arbiter struct {
	Rule    catalog.Rule
	columns []change.Column
	text    []value.Transcode
	order   []func(a, b []byte) int
	// watched lists the columns that are compared with a before image, and deciding is the one that picks the winner.
	watched  []int
	deciding int
	// lenient marks the columns that may have been given NULL in place of a before image's value.
	lenient []bool
}

// arbitrate readies the shape's conflict rule. It rests while the mapping is switched to Adaptive Apply.
func (p *Plan) arbitrate(s catalog.Shape) error {
	rule := s.Conflicts
	if rule.Rule == "" || s.Type != catalog.Standard {
		return nil
	}
	if len(p.Target.Identity) == 0 {
		return change.InvalidArgument.Errorf("a conflict rule needs a key, and %s has none", p.Source.Name).
			Hintf("Name the columns that identify a row in @key_columns of sp_cdc_change_mapping.")
	}
	a := &Arbiter{Rule: rule.Rule, columns: p.Target.Columns, deciding: p.Target.ColumnNamed(rule.Compare)}
	for i, c := range a.columns {
		f := &p.fields[i]
		watched := slices.Contains(rule.Columns, c.Name) || len(rule.Columns) == 0 && (f.formula == nil || !c.Volatile && f.formula.spared == "")
		watched = watched && !slices.Contains(s.Stale, c.Name)
		if f.compared = watched || i == a.deciding; watched {
			a.watched = append(a.watched, i)
		}
		a.lenient = append(a.lenient, f.lenient)
		a.text, a.order = append(a.text, value.Printer(c)), append(a.order, value.Comparer(p.meaning(i)))
	}
	p.Arbiter = a
	return nil
}

// meaning returns the column whose type says what a target column's values are. Text may hold a number that no other type could.
func (p *Plan) meaning(at int) change.Column {
	switch f, to := p.fields[at], p.Target.Columns[at]; {
	case !value.IsString(to):
		return to
	case f.from >= 0:
		return p.Source.Columns[f.from]
	case f.formula != nil:
		return f.formula.Column()
	default:
		return to
	}
}

// checkRule says why a conflict rule cannot compare the columns that it names.
func (p *Plan) checkRule(s catalog.Shape) error {
	names := s.Conflicts.Columns
	if s.Conflicts.Compare != "" {
		names = append(slices.Clip(names), s.Conflicts.Compare)
	}
	for _, name := range names {
		at := p.Target.ColumnNamed(name)
		if at < 0 {
			return change.InvalidArgument.Errorf("the conflict rule compares column %s of %s, which nothing would fill", name, s.Target).
				Hintf("Name other columns with sp_cdc_set_conflict_rule.")
		}
		if err := p.checkRepeatable(at, "the conflict rule compares"); err != nil {
			return err
		}
		if c := p.meaning(at); name == s.Conflicts.Compare && !value.Ordered(c) {
			return change.NotSupported.Errorf("column %s of %s holds values of %s, whose order Millrace does not know", name, s.Target, c.Type.Name).
				Hintf("Compare a number, a date, a time or text.")
		}
	}
	return nil
}

// Text returns a row of the plan's as text, or nil for nil.
func (a *Arbiter) Text(row change.Row) change.Row {
	row = slices.Clone(row)
	for i, v := range row {
		if v.State == change.Present {
			row[i].Data = a.text[i](v.Data)
		}
	}
	return row
}

// compare puts NULL lowest. A missing row counts as NULL.
func (a *Arbiter) compare(at int, source, target change.Row) int {
	has := func(row change.Row) bool { return row != nil && row[at].State == change.Present }
	switch {
	case has(source) && has(target) && !source[at].Same(target[at]):
		return a.order[at](source[at].Data, target[at].Data)
	case has(source) == has(target):
		return 0
	case has(source):
		return 1
	}
	return -1
}

// Differs reports whether the target's row is not what a before image says it was. What the image lacks is not compared.
func (a *Arbiter) Differs(before, target change.Row) bool {
	return slices.ContainsFunc(a.watched, func(at int) bool {
		return before[at].State != change.Absent && target[at].State != change.Absent && a.compare(at, before, target) != 0
	})
}

// CheckWhole says why a before image does not do to decide on a row that the target has. If the source wins anyway, any does.
func (a *Arbiter) CheckWhole(table change.TableName, before change.Row) error {
	if a.Rule == catalog.SourceWins || !slices.ContainsFunc(a.watched, func(at int) bool { return before[at].State == change.Absent && !a.lenient[at] }) {
		return nil
	}
	return change.SourceNotReady.Errorf("a change for %s was logged without its whole before image, which the rule %s needs", table, a.Rule).
		Hintf("It is from before the rule was set. Get past it with the rule none or source_wins, or copy the table again. Then start the subscription.")
}

// SourceWins decides a conflict. A tie goes to the target.
func (a *Arbiter) SourceWins(source, target change.Row) bool {
	switch a.Rule {
	case catalog.LargestWins:
		return a.compare(a.deciding, source, target) > 0
	case catalog.SmallestWins:
		return a.compare(a.deciding, source, target) < 0
	}
	return a.Rule == catalog.SourceWins
}

// What Show keeps of a value, and the length after which it adds no more.
const (
	maxShownValue = 200
	maxShownRow   = 2000
)

// Show returns a row as a JSON object of texts, or nothing for nil.
func (a *Arbiter) Show(row change.Row) string {
	if row == nil {
		return ""
	}
	var members []string
	for i, length := 0, 0; i < len(row) && length < maxShownRow; i++ {
		var text *string
		if data := row[i].Data; row[i].State == change.Absent {
			continue
		} else if row[i].State == change.Present {
			if text = new(fmt.Sprintf("%.*s", maxShownValue, data)); len(*text) < len(data) {
				*text += "…"
			}
		}
		name, _ := json.Marshal(a.columns[i].Name) // neither can fail
		shown, _ := json.Marshal(text)
		members, length = append(members, string(name)+": "+string(shown)), length+len(name)+len(shown)
	}
	return "{" + strings.Join(members, ", ") + "}"
}
