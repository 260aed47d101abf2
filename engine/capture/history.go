package capture

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/value"
)

// trackers follow what happens to captured tables during a scan.
type trackers map[change.TableID][]*tracker

type tracker struct {
	catalog.Instance
	// since is Seen as it was stored. A scan that a crash repeats has followed everything up to it.
	since                    change.LSN
	changed, lapsed, dropped bool
}

func newTrackers(instances []catalog.Instance) trackers {
	all := trackers{}
	for _, i := range instances {
		all[i.Table] = append(all[i.Table], &tracker{Instance: i, since: i.Seen})
	}
	return all
}

// concerns reports whether a change is one that some instance would show, or record.
func (all trackers) concerns(txn change.Txn, c change.Change) bool {
	return c.Op != change.Action && slices.ContainsFunc(all[c.Table.ID], func(t *tracker) bool {
		return t.Start.Before(txn.LSN) && (c.Op != change.Define || t.describe(c.Table).Command != "")
	})
}

// follow takes in a change, and reports whether it concerned any instance.
func (all trackers) follow(txn change.Txn, c change.Change, session *Session) bool {
	session.Records++
	concerned := all.concerns(txn, c)
	if concerned && c.Op == change.Define {
		session.SchemaChanges++
	} else if concerned {
		session.Commands++
	}
	for _, t := range all[c.Table.ID] {
		if !t.since.Before(txn.LSN) || c.Op == change.Action {
			continue
		}
		switch {
		case c.Op == change.Define:
			t.note(txn, t.describe(c.Table))
			t.redefine(c.Table)
		case txn.Offset < t.Guessed:
			t.prolongBreak(txn)
		case c.Op == change.Truncate:
			t.note(txn, catalog.DDL{Command: "TRUNCATE TABLE " + t.Source.String(), Break: true})
		case t.partial(c):
			t.note(txn, catalog.DDL{Command: "-- rows of " + t.Source.String() + " were logged without their whole before images", Break: true})
		}
	}
	return concerned
}

func (all trackers) gap(at change.LSN) {
	for _, some := range all {
		for _, t := range some {
			if t.since.Before(at) {
				t.Guessed = 0
				t.note(change.Txn{LSN: at, Time: time.Now()}, catalog.DDL{Command: "-- changes were missed: the source had to be read afresh", Break: true})
			}
		}
	}
}

// save stores the instances that changed, and reports whether any has met a lapse.
func (all trackers) save(state *catalog.State) (lapsed bool) {
	for _, some := range all {
		for _, t := range some {
			if lapsed = lapsed || t.lapsed; t.dropped {
				state.DropInstance(t.Instance)
			} else if t.changed {
				state.Instances.Put(t.Instance)
			}
		}
	}
	return lapsed
}

func (t *tracker) note(txn change.Txn, ddl catalog.DDL) {
	t.Seen, t.changed = txn.LSN, true
	ddl.LSN, ddl.Time = txn.LSN, txn.Time
	if n := len(t.History); ddl.Command == "" || n > 0 && t.History[n-1] == ddl {
		return
	}
	t.History = append(slices.Clip(t.History), ddl)
}

// prolongBreak makes the last break reach to txn.
func (t *tracker) prolongBreak(txn change.Txn) {
	for at, ddl := range slices.Backward(t.History) {
		if ddl.Break {
			if ddl.Through != txn.LSN {
				t.History = slices.Clone(t.History)
				t.History[at].Through, t.Seen, t.changed = txn.LSN, txn.LSN, true
			}
			return
		}
	}
}

func (t *tracker) partial(c change.Change) bool {
	for i, v := range c.Old {
		if v.State == change.Absent && c.Table.Columns[i].Generated == "" && t.captures(c.Table.Columns[i].ID) {
			return true
		}
	}
	return false
}

func (t *tracker) captures(id change.ColumnID) bool {
	return slices.ContainsFunc(t.Columns, func(c change.Column) bool { return c.ID == id })
}

func (t *tracker) redefine(table *change.Table) {
	if table.Lapse != nil && !table.Lapse.Cascaded {
		t.lapsed, t.dropped = true, t.dropped || table.Lapse.Dropped
		if table.Lapse.Guessed {
			t.Guessed = table.Lapse.Seen
		}
	}
	t.Retyping = (t.Retyping || t.widens(table)) && (table.Lapse == nil || !table.Lapse.Rewritten)
	was := t.Columns
	t.Definition, t.Source, t.Columns = table, table.Name, slices.Clone(was)
	for i, captured := range was {
		if at := table.ColumnWithID(captured.ID); at >= 0 {
			t.Columns[i] = table.Columns[at]
			t.Columns[i].Encoding = captured.Encoding
		}
	}
	// A column keeps its name if the change table has the new one already, perhaps for a column that was dropped.
	for again := true; again; {
		again = false
		for i, c := range t.Columns {
			if c.Name != was[i].Name && catalog.NameClashes(t.Columns, i) {
				t.Columns[i].Name, again = was[i].Name, true
			}
		}
	}
}

// widens reports whether a definition gives columns new types, and none that could change a captured value.
func (t *tracker) widens(now *change.Table) (retyped bool) {
	for _, old := range t.Definition.Columns {
		if at := now.ColumnWithID(old.ID); at >= 0 && now.Columns[at].Type.Name != old.Type.Name {
			if retyped = true; t.captures(old.ID) && !value.KeepsValues(old, now.Columns[at]) {
				return false
			}
		}
	}
	return retyped
}

// describe returns the history's entry for a new definition. Its Command is empty if nothing that matters changed.
func (t *tracker) describe(now *change.Table) (ddl catalog.DDL) {
	was := t.Definition
	var commands []string
	alter := func(format string, args ...any) {
		commands = append(commands, "ALTER TABLE "+was.Name.String()+" "+fmt.Sprintf(format, args...))
	}
	unknown := slices.ContainsFunc(now.Columns, func(c change.Column) bool { return c.ID < 0 })
	for _, old := range was.Columns {
		at := now.ColumnWithID(old.ID)
		if at < 0 {
			alter("DROP COLUMN %s", old.Name)
			ddl.Break = ddl.Break || unknown && t.captures(old.ID) // it may be there under another name
			continue
		}
		c := now.Columns[at]
		if c.Name != old.Name {
			alter("RENAME COLUMN %s TO %s", old.Name, c.Name)
		}
		if c.Type.Name != old.Type.Name {
			alter("ALTER COLUMN %s TYPE %s", c.Name, c.Type.Name)
			ddl.Retyped = ddl.Retyped || t.captures(c.ID)
		}
	}
	for _, c := range now.Columns {
		if was.ColumnWithID(c.ID) < 0 {
			alter("ADD COLUMN %s %s", c.Name, c.Type.Name)
		}
	}
	if now.Name != was.Name {
		alter("RENAME TO %s", now.Name)
	}
	// A rewrite that comes with a wider type is that change of type, which the change table follows. A source that is
	// read late tells of the type first, and of the rewrite together with the next change to the table.
	followed := t.widens(now) || t.Retyping && !ddl.Retyped && now.Statement == "" && len(commands) > 0
	if lapse := now.Lapse; lapse != nil && !lapse.Cascaded && (!lapse.Rewritten || !followed) {
		commands, ddl.Break = append(commands, "-- "+was.Name.String()+" "+lapse.Cause), true
	}
	if ddl.Command = strings.Join(commands, "; "); now.Statement != "" && (now.Statement != was.Statement || len(commands) > 0) {
		ddl.Command = now.Statement
	}
	return ddl
}
