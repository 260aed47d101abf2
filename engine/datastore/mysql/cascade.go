package mysql

import (
	"regexp"
	"slices"
	"strings"

	"millrace/engine/change"
)

// InnoDB changes a child's rows beneath the log. So each change to a parent's key is followed in the stream by
// a change.Action on the child, for a target to work out which rows those were. Where that cannot be
// done, the child has a lapse, and so has each table below it.

// noForeignKeyChecks is the flag of rows that were written with foreign_key_checks = 0, which fires no action.
const noForeignKeyChecks = 1 << 1

// dependent is a watched table's key to another.
type dependent struct {
	*watched
	key change.Cascade
}

// dependentsOf returns the keys to a table, in the order of their names, as InnoDB fires them.
func (w *watch) dependentsOf(parent change.TableName) []dependent {
	if w.dependents == nil {
		w.dependents = map[change.TableName][]dependent{}
		for _, t := range w.all() {
			for _, key := range t.table.Cascades {
				w.dependents[w.key(key.Parent)] = append(w.dependents[w.key(key.Parent)], dependent{t, key})
			}
		}
		for _, some := range w.dependents {
			slices.SortStableFunc(some, func(a, b dependent) int { return strings.Compare(a.key.Name, b.key.Name) })
		}
	}
	if len(w.dependents) == 0 {
		return nil
	}
	return w.dependents[w.key(parent)]
}

// sendActions follows an update or a delete with what it did to other rows.
func (w *watch) sendActions(c change.Change) error {
	for _, d := range w.dependentsOf(c.Table.Name) {
		action, known := d.actionFor(c)
		if !known {
			w.lapseBelow(d.watched, "may have had rows changed by its foreign key "+d.key.Name+", in a way that the log does not tell")
		} else if action.Table != nil {
			if err := w.send(action); err != nil {
				return err
			}
		}
	}
	return nil
}

// actionFor returns the zero change if the key does nothing.
func (d dependent) actionFor(c change.Change) (action change.Change, known bool) {
	rule, from := either(c.Op == change.Delete, d.key.OnDelete, d.key.OnUpdate), d.key.Referenced(c.Table)
	switch {
	case rule == "":
		return action, true
	case slices.Contains(from, -1):
		return action, false
	case slices.ContainsFunc(from, func(at int) bool { return c.Old[at].State == change.Null }),
		c.Op == change.Update && !slices.ContainsFunc(from, func(at int) bool { return !c.Old[at].Same(c.New[at]) }):
		return action, true
	case !d.key.Comparable(c.Table, d.table):
		return action, false
	}
	action = change.Change{Table: d.table, Op: change.Action, Old: make(change.Row, len(d.table.Columns)), New: make(change.Row, len(d.table.Columns))}
	for i, to := range d.key.Columns {
		at := from[i]
		action.Old[to], known = c.Old[at], true
		if rule == change.SetNull {
			action.New[to] = change.ValueOf(nil)
		} else if c.Op == change.Update && !c.Old[at].Same(c.New[at]) {
			action.New[to], known = change.Inherited(c.New[at], c.Table.Columns[at].Type, d.table.Columns[to].Type)
		}
		if !known || c.Old[at].State == change.Absent {
			return action, false
		}
	}
	return action, true
}

// lapseBelow gives a lapse to a table, and to all that its rows' changes can reach.
func (w *watch) lapseBelow(t *watched, cause string) {
	w.lapse(t, change.Lapse{Cause: cause, Routine: true, Cascaded: true})
}

// passDown tells the tables below one that the log misses some of what happened to it.
func (w *watch) passDown(parent *watched) {
	reached := []*watched{parent}
	for i := 0; i < len(reached); i++ {
		for _, d := range w.dependentsOf(reached[i].table.Name) {
			if !slices.Contains(reached, d.watched) {
				reached = append(reached, d.watched)
			}
		}
	}
	for _, t := range reached[1:] {
		w.note(t, change.Lapse{Cause: "may have had rows changed by foreign keys that lead to " + parent.table.Name.String(), Routine: true, Cascaded: true})
	}
}

var (
	addsCascade = regexp.MustCompile(` REFERENCES .* ON (DELETE|UPDATE) (CASCADE|SET NULL) `)
	dropsKey    = regexp.MustCompile(` DROP (FOREIGN|CONSTRAINT) `)
)

// followKeys takes an ALTER TABLE of t. A key that is soon dropped again would never show in the catalog.
func (w *watch) followKeys(t *watched, q statement) {
	text := strings.ToUpper(strings.Join(q.words(), " ")) + " "
	if addsCascade.MatchString(text) && !w.server.logsCascades || dropsKey.MatchString(text) && len(t.table.Cascades) > 0 {
		w.lapseBelow(t, "had a cascading foreign key added or dropped")
	}
}

// unsettleDependents takes DDL on any table, watched or not. It may rename what the keys to that table name.
func (w *watch) unsettleDependents(words []string) {
	for _, t := range w.all() {
		if slices.ContainsFunc(t.table.Cascades, func(key change.Cascade) bool {
			return slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(word, key.Parent.Name) })
		}) {
			w.unsettle(t)
			w.define(t, t.table)
		}
	}
}

// checkReferences takes a table's next definition. Until the keys to it are read again, they may name the wrong columns.
func (w *watch) checkReferences(t *watched, next *change.Table) {
	for _, d := range w.dependentsOf(t.table.Name) {
		if !slices.EqualFunc(d.key.Referenced(t.table), d.key.Referenced(next), func(was, now int) bool {
			return was < 0 || now >= 0 && t.table.Columns[was].ID == next.Columns[now].ID
		}) {
			w.lapseBelow(d.watched, "had a column renamed that its foreign key "+d.key.Name+" refers to")
		}
	}
}
