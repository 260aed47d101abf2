package mapping

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"millrace/engine/change"
	"millrace/engine/value"
)

// Action is what a foreign key does to the rows that refer to some keys, in the target's terms.
type Action struct {
	// By lists the columns that the Keys have values for.
	By   []int
	Keys []change.Row
	// Set has the rows' new values, and is nil if they are deleted.
	Set change.Row
	// Unfit, if set, says why they cannot be given those. It matters only if there are any.
	Unfit error
}

// Joins reports whether two actions differ in their keys alone.
func (a Action) Joins(other Action) bool {
	return slices.Equal(a.By, other.By) && slices.EqualFunc(a.Set, other.Set, change.Value.Same) && a.Unfit == nil && other.Unfit == nil
}

// Action returns the target's side of a change.Action. It has no key if the target could not hold that.
func (p *Plan) Action(c change.Change) (a Action) {
	key, held := make(change.Row, len(p.fields)), true
	for from, v := range c.Old {
		if v.State == change.Absent {
			continue
		}
		at := p.positions([]int{from})[0]
		a.By, key[at] = append(a.By, at), v
		held = held && (p.Collation(at) != "" || p.finish(&p.fields[at], &key[at], entry{}) == nil)
	}
	if held {
		a.Keys = []change.Row{key}
	}
	for at := range p.fields {
		if f := &p.fields[at]; f.from >= 0 && c.New[f.from].State != change.Absent {
			a.set(p, at, c.New[f.from], func(v *change.Value) error { return p.finish(f, v, entry{}) })
		}
	}
	return a
}

func (a *Action) set(p *Plan, at int, v change.Value, convert func(*change.Value) error) {
	if a.Set == nil {
		a.Set = make(change.Row, len(p.fields))
	}
	if a.Set[at] = v; v.State != change.Present {
		return
	}
	if err := convert(&a.Set[at]); err != nil {
		row := make(change.Row, len(p.Source.Columns))
		row[p.fields[at].from] = v
		a.Unfit = p.rejected(row, at, err)
	}
}

// Collation returns the source's collation for a target column of text, unless only identical texts are equal to it.
func (p *Plan) Collation(at int) string {
	from, to := p.Source.Columns[p.fields[at].from].Type, p.Target.Columns[at]
	if from.Base != "char" && from.Base != "varchar" || !value.IsString(to) && to.Type.Base != "char" && to.Type.Base != "character" ||
		strings.HasSuffix(from.Collation, "_nopad_bin") || strings.HasSuffix(from.Collation, "_0900_bin") {
		return ""
	}
	return from.Collation
}

// Live returns the column and the value that tell a soft_delete target's live rows, or -1.
func (p *Plan) Live() (at int, v change.Value, err error) {
	if at = slices.IndexFunc(p.fields, func(f field) bool { return f.journal != nil }); at >= 0 {
		v, err = p.fields[at].journal(entry{kind: inserted})
	}
	if err == nil && at >= 0 {
		err = p.finish(&p.fields[at], &v, entry{})
	}
	return at, v, err
}

// Stamp returns the values that any update gives a row, such as its time. The others are absent, and it is nil without any.
func (p *Plan) Stamp(txn change.Txn) (change.Row, error) {
	return p.journalOnly(entry{kind: newImage, txn: txn}, change.Absent)
}

// Referenced returns the target's columns that a key of another table refers to, with -1 for one that it is not given.
func (p *Plan) Referenced(key change.Cascade) []int {
	from := key.Referenced(p.Source)
	if slices.Contains(from, -1) {
		return from
	}
	return p.positions(from)
}

// Relay returns what a child's key does when rows of p's target are given the values of set, or deleted if that is nil.
func (p *Plan) Relay(child *Plan, key change.Cascade, rows []change.Row, set change.Row) (actions []Action) {
	r := relay{p, child, p.Referenced(key), child.positions(key.Columns)}
	rule := key.OnUpdate
	if set == nil {
		rule = key.OnDelete
	}
	if rule == "" || set != nil && !slices.ContainsFunc(r.from, func(at int) bool { return at >= 0 && set[at].State != change.Absent }) {
		return nil
	}
	for _, row := range rows {
		a, acts := r.actionFor(rule, row, set)
		if at := slices.IndexFunc(actions, a.Joins); acts && at >= 0 {
			actions[at].Keys = append(actions[at].Keys, a.Keys...)
		} else if acts {
			actions = append(actions, a)
		}
	}
	return actions
}

// relay takes values from the columns of a parent's target to those of its child's.
type relay struct {
	parent, child *Plan
	from, to      []int
}

func (r relay) actionFor(rule change.Rule, row, set change.Row) (a Action, acts bool) {
	a, acts = Action{By: r.to, Keys: []change.Row{make(change.Row, len(r.child.fields))}}, set == nil
	for i, to := range r.to {
		from := r.parent.Source.Columns[r.parent.fields[r.from[i]].from].Type
		old := row[r.from[i]]
		if from.Base == "char" {
			old.Data = bytes.TrimRight(old.Data, " ") // the target may pad it
		}
		if a.Keys[0][to] = old; old.State != change.Present || r.child.Collation(to) == "" && r.convert(i, to, &a.Keys[0][to]) != nil {
			return a, false
		}
		next, changed := change.ValueOf(nil), set != nil && set[r.from[i]].State != change.Absent && !set[r.from[i]].Same(old)
		if acts = acts || changed; rule == change.Follow && !changed {
			continue
		}
		column := r.child.fields[to].from
		if rule == change.Follow {
			var known bool
			if next, known = change.Inherited(set[r.from[i]], from, r.child.Source.Columns[column].Type); !known {
				a.Unfit = cmp.Or(a.Unfit, r.errPadded(column))
			}
		}
		for at, f := range r.child.fields {
			if f.from == column {
				a.set(r.child, at, next, func(v *change.Value) error { return r.convert(i, at, v) })
			}
		}
	}
	return a, acts
}

func (r relay) convert(i, to int, v *change.Value) (err error) {
	parent, child := r.parent.Target.Columns[r.from[i]], r.child.Target.Columns[to]
	if convert, ok := value.Converter(parent, child); ok && parent.Type.Name != child.Type.Name {
		v.Data, err = convert(v.Data)
	}
	return err
}

func (r relay) errPadded(column int) error {
	return change.NotSupported.Errorf("a foreign key gave column %s of %s the value of a char, with padding that the log does not tell",
		r.child.Source.Columns[column].Name, r.child.Source.Name).Hintf("Copy the table again with sp_cdc_flag_for_refresh, and start the subscription.")
}
