package mapping

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/google/uuid"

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
		held = held && (p.Collation(at) != "" || p.store(at, &key[at]) == nil)
	}
	if held {
		a.Keys = []change.Row{key}
	}
	for at := range p.fields {
		if f := &p.fields[at]; f.from >= 0 && c.New[f.from].State != change.Absent {
			a.set(p, at, c.New[f.from], func(v *change.Value) error { return p.store(at, v) })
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
	from := p.Source.Columns[p.fields[at].from].Type
	exact := strings.HasSuffix(from.Collation, "_nopad_bin") || strings.HasSuffix(from.Collation, "_0900_bin")
	if exact || from.Base != "char" && from.Base != "varchar" || !holdsText(p.Target.Columns[at]) {
		return ""
	}
	return from.Collation
}

func holdsText(c change.Column) bool { return value.IsString(c) || pads(c.Type) }

func pads(t change.Type) bool { return t.Base == "char" || t.Base == "bpchar" }

// store gives a key's value the form in which the target returns it, so that an update
// which only respells a UUID is known to leave the rows as they are.
func (p *Plan) store(at int, v *change.Value) error {
	if err := p.finish(&p.fields[at], v, false); err != nil || p.Target.Columns[at].Type.Base != "uuid" {
		return err
	}
	if id, err := uuid.ParseBytes(v.Data); err == nil {
		v.Data = []byte(id.String())
	}
	return nil
}

// Live returns the column and the value that tell a soft_delete target's live rows, or -1.
func (p *Plan) Live() (at int, v change.Value, err error) {
	if at = slices.IndexFunc(p.fields, func(f field) bool { return f.journal != nil }); at >= 0 {
		v, err = p.fields[at].journal(entry{kind: inserted})
	}
	if err == nil && at >= 0 {
		err = p.finish(&p.fields[at], &v, false)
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

// actionFor returns what the key does for one of the parent's rows.
func (r relay) actionFor(rule change.Rule, row, set change.Row) (a Action, acts bool) {
	key := make(change.Row, len(r.child.fields))
	a, acts = Action{By: r.to, Keys: []change.Row{key}}, set == nil
	for i, from := range r.from {
		old, to := row[from], r.to[i]
		if pads(r.parent.Target.Columns[from].Type) {
			old.Data = bytes.TrimRight(old.Data, " ")
		}
		if key[to] = old; old.State != change.Present || r.child.Collation(to) == "" && r.convert(i, to, &key[to]) != nil {
			return a, false // no row refers to NULL, or has what its column cannot hold
		}
		changed := set != nil && set[from].State != change.Absent && !set[from].Same(old)
		acts = acts || changed
		if rule == change.SetNull {
			r.assign(&a, i, change.ValueOf(nil))
		} else if changed {
			r.assign(&a, i, set[from])
		}
	}
	return a, acts
}

// assign has an action give the key's i-th column a value of the parent's.
func (r relay) assign(a *Action, i int, v change.Value) {
	from, to := r.parent.fields[r.from[i]].from, r.child.fields[r.to[i]].from
	v, known := change.Inherited(v, r.parent.Source.Columns[from].Type, r.child.Source.Columns[to].Type)
	if !known {
		a.Unfit = cmp.Or(a.Unfit, r.errPadded(to))
	}
	for at, f := range r.child.fields {
		if f.from == to {
			a.set(r.child, at, v, func(v *change.Value) error { return r.convert(i, at, v) })
		}
	}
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
