package mapping

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/value"
)

// Step takes a mapping and its target to a new definition of the source.
type Step struct {
	Next       catalog.Shape
	Alteration change.Alteration
	// Refresh, if set, is why the target's rows are wrong after that. It completes a sentence that begins with the source's name.
	Refresh string
}

// Changed is the error for a source table that is no longer what was mapped.
// what completes a sentence that begins with the table's name.
func Changed(s catalog.Shape, what string) *change.Error {
	return change.DefinitionChanged.Errorf("%s %s", s.Source.Name, what).
		Hintf("To go on with it as it is now, run sp_cdc_readd_table. To go on without it, run sp_cdc_unmap_table or sp_cdc_park_table, and start the subscription.")
}

// Loosens reports whether a column that was NOT NULL is so no longer.
func Loosens(was, now *change.Table) bool {
	return slices.ContainsFunc(was.Columns, func(c change.Column) bool {
		at := now.ColumnWithID(c.ID)
		return c.NotNull && at >= 0 && !now.Columns[at].NotNull
	})
}

// Renamed returns the target's name once the source is called now. Each part follows if it was the source's. A topic keeps its name.
func Renamed(s catalog.Shape, now change.TableName) change.TableName {
	if s.Topic {
		return s.Target
	}
	name, was := s.Target, s.Source.Name
	if now.Name != was.Name && strings.EqualFold(name.Name, was.Name) {
		name.Name = now.Name
	}
	if now.Schema != was.Schema && name.Schema == was.Schema && !s.Unlike {
		name.Schema = now.Schema
	}
	return name
}

// follower works out one Step.
type follower struct {
	Step
	was, now, target *change.Table
	// renamed has the new names of target columns.
	renamed map[string]string
}

// Follow returns the step to the definition now. targets has the tables that exist under the target's name and
// under Renamed's. What someone has already done to the target is not done again. A change that is more than
// an alteration of the target can follow is refused, unless a person has accepted it.
func Follow(s catalog.Shape, now *change.Table, targets map[change.TableName]*change.Table, accepted bool) (Step, error) {
	source := *now
	source.Lapse, source.Fills, source.Statement = nil, nil, ""
	f := &follower{Step: Step{Next: s}, was: s.Source, now: now, renamed: map[string]string{}}
	f.Next.Source, f.Next.Columns, f.Next.Excluded = &source, nil, slices.Clone(s.Excluded)
	f.Alteration.Overwrites = accepted
	if cause := f.needsPerson(); cause != "" && !accepted {
		cure := fmt.Sprintf("Alter %s likewise, and run sp_cdc_readd_table.", s.Target)
		if s.Topic {
			cure = "Run sp_cdc_readd_table, and sp_cdc_flag_for_refresh if the topic is to have the earlier rows under the new key too."
		}
		return f.Step, change.DefinitionChanged.Errorf("%s changed on the source: %s", s.Source.Name, cause).
			Hintf("%s Or run sp_cdc_unmap_table, and start the subscription.", cure)
	}
	if err := f.findTarget(s, targets); err != nil {
		return f.Step, err
	}
	for i, name := range s.Excluded {
		if was := f.was.ColumnNamed(name); was >= 0 && now.ColumnWithID(f.was.Columns[was].ID) >= 0 {
			f.Next.Excluded[i] = now.Columns[now.ColumnWithID(f.was.Columns[was].ID)].Name
		}
	}
	for _, mapped := range s.Columns {
		if err := f.carry(s, mapped); err != nil {
			return f.Step, err
		}
	}
	if err := f.reword(s); err != nil {
		return f.Step, err
	}
	for _, names := range []*[]string{&f.Next.KeyColumns, &f.Next.TargetKey, &f.Next.Conflicts.Columns, &f.Next.Stale} {
		*names = slices.Clone(*names)
		for i, name := range *names {
			(*names)[i] = cmp.Or(f.renamed[name], name)
		}
	}
	f.Next.Conflicts.Compare = cmp.Or(f.renamed[s.Conflicts.Compare], s.Conflicts.Compare)
	for _, r := range slices.Clone(f.Alteration.Renamed) {
		if err := f.free(r.To); err != nil {
			return f.Step, err
		}
	}
	for _, c := range now.Columns {
		was := f.was.ColumnWithID(c.ID)
		if was >= 0 && (f.was.Columns[was].Generated == "" || c.Generated != "") || slices.Contains(s.Unmapped, c.Name) || slices.Contains(f.Next.Excluded, c.Name) {
			continue
		}
		if err := f.add(c); err != nil {
			return f.Step, err
		}
	}
	sortColumns(f.Next)
	p, err := layOut(f.Next, f.Next.Source)
	if err != nil {
		return f.Step, f.unfit("%s", change.Explain(err).Message)
	}
	p.assess(&f.Next)
	return f.Step, nil
}

// needsPerson names a change that the target's keys or expressions would have to follow.
func (f *follower) needsPerson() string {
	ids := func(t *change.Table) (key []change.ColumnID) {
		for _, at := range t.Key {
			key = append(key, t.Columns[at].ID)
		}
		return key
	}
	if len(f.was.Key) > 0 && f.Next.Type != catalog.LiveAudit && (!slices.Equal(ids(f.was), ids(f.now)) || f.was.KeyDeferrable != f.now.KeyDeferrable) {
		return fmt.Sprintf("its primary key changed to (%s)", strings.Join(f.now.Names(f.now.Key), ", "))
	}
	for _, c := range f.was.Columns {
		if at := f.now.ColumnWithID(c.ID); at >= 0 && (c.Generated == "") != (f.now.Columns[at].Generated == "") ||
			at >= 0 && c.Generated != f.now.Columns[at].Generated && slices.Equal(f.was.ColumnNames(), f.now.ColumnNames()) { // else a rename reworded it
			return "the generation of column " + c.Name + " changed"
		}
	}
	return ""
}

func (f *follower) findTarget(s catalog.Shape, targets map[change.TableName]*change.Table) error {
	f.Next.Target = Renamed(s, f.now.Name)
	old, next := targets[s.Target], targets[f.Next.Target]
	if f.target = cmp.Or(old, next); f.target == nil {
		return datastore.NoTarget(s.Target)
	}
	if old != nil && next != nil && old.ID != next.ID {
		return f.refuse("it was renamed to %s, and the target has another table %s", f.now.Name, f.Next.Target)
	}
	if f.Alteration.Table, f.Alteration.Before = f.target.Name, f.target.ColumnNames(); f.target.Name != f.Next.Target {
		f.Alteration.Name = f.Next.Target
	}
	return nil
}

func (f *follower) refuse(format string, args ...any) error {
	return change.DefinitionChanged.Errorf("cannot follow %s: %s", f.was.Name, fmt.Sprintf(format, args...)).
		Hintf("Alter the target to suit, and run sp_cdc_readd_table. Or run sp_cdc_unmap_table, and start the subscription.")
}

// carry takes one column mapping to the new definition.
func (f *follower) carry(s catalog.Shape, mapped catalog.ColumnMapping) error {
	to, was, now := f.target.ColumnNamed(mapped.Target), f.was.ColumnWithID(mapped.Source), f.now.ColumnWithID(mapped.Source)
	switch {
	case mapped.Source == 0 && !mapped.Retired, catalog.IsDerived(mapped.Source):
		f.Next.Columns = append(f.Next.Columns, mapped)
		return nil
	case now < 0 && !mapped.Retired && (slices.Contains(s.Conflicts.Columns, mapped.Target) || s.Conflicts.Compare == mapped.Target):
		return f.unfit("it lost the column that fills %s, which the conflict rule compares", mapped.Target)
	case now < 0 && !mapped.Retired && slices.Contains(s.Key(), mapped.Target):
		return change.DefinitionChanged.Errorf("%s lost the column that fills %s, by which rows are found in %s", f.was.Name, mapped.Target, s.Target).
			Hintf("Give other @key_columns with sp_cdc_change_mapping, and start the subscription.")
	case now < 0 || mapped.Retired:
		if mapped.Retired = true; to >= 0 {
			f.Next.Columns = append(f.Next.Columns, mapped)
			f.loosen(to)
		}
		return nil
	}
	old, from, name := f.was.Columns[was], f.now.Columns[now], mapped.Target
	if from.Name != old.Name && strings.EqualFold(name, old.Name) {
		if name = from.Name; to < 0 {
			to = f.target.ColumnNamed(name)
		} else if name != mapped.Target {
			f.Alteration.Renamed = append(f.Alteration.Renamed, change.Rename{From: mapped.Target, To: name})
		}
	}
	if to < 0 {
		return change.TargetNotReady.Errorf("cannot write to %s: it no longer has a column %s", s.Target, mapped.Target).Hintf("Put the column back. %s", datastore.Reassign)
	}
	if old.NotNull && !from.NotNull {
		f.loosen(to)
	}
	column, err := f.retype(old, from, f.target.Columns[to])
	if err != nil {
		return err
	}
	column.Name, f.renamed[mapped.Target] = name, name
	return f.fill(from, column, mapped.Fill)
}

func (f *follower) fill(from, to change.Column, earlier change.Value) error {
	mapped, err := fromColumn(f.Next, from, to)
	mapped.Fill = earlier
	f.Next.Columns = append(f.Next.Columns, mapped)
	return err
}

func (f *follower) loosen(at int) {
	if c := f.target.Columns[at]; c.NotNull && !slices.Contains(f.target.Key, at) {
		f.Alteration.Nullable = append(f.Alteration.Nullable, c.Name)
	}
}

func (f *follower) refresh(format string, args ...any) {
	f.Refresh = cmp.Or(f.Refresh, fmt.Sprintf(format, args...))
}

// checkValues asks for a refresh if a column's new type may have changed its values. It reports whether there is one.
func (f *follower) checkValues(old, now change.Column) (retyped bool) {
	if old.Type.Name == now.Type.Name && old.Type.Base == now.Type.Base && old.Declared == now.Declared {
		return false
	}
	// PostgreSQL computes each value anew for another base type, and does not say how.
	recomputed := now.Encoding != change.MySQLText && old.Type.Base != now.Type.Base && now.Type.Base != "text"
	if recomputed || !value.Widens(old, now) {
		f.refresh("had its column %s changed from %s to %s", now.Name, old.Type.Name, now.Type.Name)
	}
	return true
}

// retype returns the target's column as it is to be. A type that the user chose stays while it serves.
func (f *follower) retype(old, from, to change.Column) (change.Column, error) {
	column, err := f.newType(old, from, to)
	if !f.Next.Unlike && from.Encoding == change.MySQLText && to.Type.Collation == old.Type.Collation && column.Type.Collation != "" && from.Type.Collation != "" {
		column.Type.Collation = from.Type.Collation // it says which characters fit, and which keys are equal
	}
	if err == nil && column.Type != to.Type {
		f.Alteration.Retyped = append(f.Alteration.Retyped, column)
	}
	return column, err
}

func (f *follower) newType(old, from, to change.Column) (change.Column, error) {
	if !f.checkValues(old, from) {
		return to, nil
	}
	want, chosen := TargetColumn(f.Next, from), to.Type.Name != TargetColumn(f.Next, old).Type.Name
	_, converts := value.Converter(from, to)
	switch keeps := f.Next.Type.KeepsHistory(); {
	case to.Type.Name == want.Type.Name, value.Widens(want, to) && (chosen || keeps):
		return to, nil
	case value.Widens(to, want):
	case chosen && f.Next.Unlike && converts:
		return to, nil
	case keeps:
		return to, f.refuse("its column %s is now %s, which may not hold the past values in %s", from.Name, from.Type.Name, f.target.Name)
	default:
		f.Alteration.Emptied = true
		f.refresh("had its column %s changed to %s", from.Name, from.Type.Name)
	}
	to.Type = want.Type
	return to, nil
}
