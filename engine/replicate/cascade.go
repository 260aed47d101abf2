package replicate

import (
	"context"
	"slices"
	"strings"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/mapping"
)

// One search of the target takes so many keys, and returns so many rows.
const (
	searchKeys = 500
	searchRows = 2000
)

// actions holds what foreign keys did on the source, until the target is asked which rows that was.
// Those of deletes come to the same in any order, so they wait to be asked about together.
type actions struct {
	waiting []action
	keys    int
	// alone is set if no other may join the one that waits, and spanning if those of later transactions may.
	alone, spanning bool
}

type action struct {
	mapping.Action
	table *table
	txn   change.Txn
}

// needs reports whether this batch applies a transaction to a table.
func (b *batch) needs(t *table, txn change.Txn) bool {
	if t == nil {
		return false
	}
	seam := b.bookmark.Copies[t.Copy]
	return b.reaches(seam, txn.LSN) && txn.Offset >= seam.Offset
}

// checkLinks makes sure that an action on a table can be followed to each table that needs it.
func (b *batch) checkLinks(id change.TableID, txn change.Txn) error {
	for _, l := range b.family.below[id] {
		if b.needs(b.tables[l.Child.Source.ID], txn) && !b.needs(b.tables[l.Parent.Source.ID], txn) {
			return stranded{l}
		}
	}
	return nil
}

// ofDelete reports whether a change.Action is what its key does for a delete.
func ofDelete(c change.Change) bool {
	given := 0
	for _, v := range c.New {
		if v.State != change.Absent {
			given++
		}
	}
	return given == 0 || slices.ContainsFunc(c.Table.Cascades, func(key change.Cascade) bool {
		return key.OnDelete == change.SetNull && len(key.Columns) == given && !slices.ContainsFunc(key.Columns, func(at int) bool { return c.New[at].State != change.Null })
	})
}

// act adds an action to those that wait.
func (b *batch) act(t *table, c change.Change, txn change.Txn) {
	a, all := action{t.plan.Action(c), t, txn}, &b.actions
	if len(all.waiting) == 0 {
		all.alone, all.spanning = b.family.tangled || !ofDelete(c), b.maySpan(txn)
	}
	all.keys++
	if at := slices.IndexFunc(all.waiting, func(other action) bool { return other.table == t && other.Joins(a.Action) }); at >= 0 {
		all.waiting[at].Keys = append(all.waiting[at].Keys, a.Keys...)
	} else {
		all.waiting = append(all.waiting, a)
	}
}

// maySpan reports whether later transactions' actions can be done as this one's: all children take part in it, and no expression could tell.
func (b *batch) maySpan(txn change.Txn) bool {
	for _, t := range b.tables {
		if len(t.Source.Cascades) == 0 {
			continue
		}
		if !b.needs(t, txn) || len(t.Derived) > 0 || slices.ContainsFunc(t.Columns, func(c catalog.ColumnMapping) bool { return c.Expression != "" }) {
			return false
		}
	}
	return true
}

// mayPass reports whether a change can be taken while actions wait.
func (b *batch) mayPass(c change.Change, txn change.Txn) bool {
	all, t := &b.actions, b.tables[c.Table.ID]
	switch {
	case c.Op != change.Define && len(c.Table.Cascades) == 0:
		return true
	case all.alone || all.keys >= searchKeys || t == nil || t.definition != c.Table || !all.spanning && all.waiting[0].txn.LSN != txn.LSN:
		return false
	case c.Op == change.Delete: // its row is found whatever they did to it
		return len(t.plan.Target.Identity) > 0 && !t.plan.Adapts()
	}
	return c.Op == change.Action && ofDelete(c)
}

// resolve carries out the actions that wait.
func (b *batch) resolve(ctx context.Context) error {
	waiting := b.actions.waiting
	b.actions = actions{}
	for _, a := range waiting {
		if err := b.perform(ctx, a); err != nil {
			return err
		}
	}
	return nil
}

// perform changes the rows that an action finds, and then those that refer to them.
func (b *batch) perform(ctx context.Context, a action) error {
	counts := b.countsOf(a.table) // even a search opens a transaction, which must then be committed
	if err := b.sendAll(ctx); err != nil {
		return err
	}
	children, err := b.childrenOf(a)
	if err != nil {
		return fault{err, a.txn.LSN}
	}
	search, err := b.searchFor(ctx, a, children)
	if err != nil {
		return err
	}
	for keys := range slices.Chunk(search.Keys, searchKeys) {
		search.Keys = keys
		var last []change.Row
		for more := true; more; { // a row that was changed is not found again
			rows, err := b.to.Search(ctx, search)
			if err != nil {
				return err
			} else if len(rows) == 0 {
				break
			}
			if err := b.changeRows(a, rows, last, counts); err != nil {
				return fault{err, a.txn.LSN}
			}
			if err := b.relay(ctx, a, children, rows); err != nil {
				return err
			}
			last, more = rows, len(rows) == searchRows
		}
	}
	return nil
}

// changeRows does an action to the rows that a search found. last has those of the search before.
func (b *batch) changeRows(a action, rows, last []change.Row, counts *catalog.Counts) error {
	plan := a.table.plan
	if a.Unfit != nil {
		return a.Unfit
	}
	if len(plan.Target.Identity) > 0 && slices.EqualFunc(rows, last, func(x, y change.Row) bool { return slices.EqualFunc(x, y, change.Value.Same) }) {
		return change.RowRejected.Errorf("cannot do to %s what a foreign key did on the source: its conflict rule keeps too many of the rows", plan.Target.Name).
			Hintf("%s", datastore.Mend)
	}
	if a.Set == nil {
		for _, row := range rows {
			b.add(plan, outgoing{Change: change.Change{Table: plan.Target, Op: change.Delete, Old: row}, txn: a.txn})
		}
		counts.Deletes += int64(len(rows))
		return nil
	}
	stamp, err := plan.Stamp(a.txn)
	if err != nil {
		return err
	}
	set := a.Set.Filled(stamp)
	for _, row := range rows {
		b.add(plan, outgoing{Change: change.Change{Table: plan.Target, Op: change.Update, Old: row, New: set.Filled(row)}, txn: a.txn})
	}
	counts.Updates += int64(len(rows))
	return nil
}

// child is a table's key to the one that an action changes.
type child struct {
	*table
	key change.Cascade
}

func (b *batch) childrenOf(a action) (children []child, err error) {
	for _, l := range b.family.below[a.table.Source.ID] {
		t := b.tables[l.Child.Source.ID]
		if l.Parent.ID != a.table.ID || !b.needs(t, a.txn) || slices.ContainsFunc(children, func(c child) bool { return c.table == t }) {
			continue
		}
		if t.definition == nil {
			if err := b.compile(t, t.Source, t.Since); err != nil {
				return nil, err
			}
		}
		for _, key := range t.definition.Cascades {
			if key.Parent == a.table.definition.Name && !slices.Contains(a.table.plan.Referenced(key), -1) {
				children = append(children, child{t, key})
			}
		}
	}
	slices.SortStableFunc(children, func(x, y child) int { return strings.Compare(x.key.Name, y.key.Name) }) // as the source fires them
	return children, nil
}

// relay sends an action's rows, and performs the actions that they set off.
func (b *batch) relay(ctx context.Context, a action, children []child, rows []change.Row) error {
	if err := b.sendAll(ctx); err != nil {
		return err
	}
	for _, c := range children {
		for _, next := range a.table.plan.Relay(c.plan, c.key, rows, a.Set) {
			if err := b.perform(ctx, action{next, c.table, a.txn}); err != nil {
				return err
			}
		}
	}
	return nil
}
