package changetable

import (
	"slices"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/value"
)

// layout says how to read an instance's columns from the changes of one definition.
type layout struct {
	table   *change.Table
	columns []placed
	// keyed is set if no two rows can share the instance's key, even for a moment.
	keyed bool
}

// placed is a captured column in one definition.
type placed struct {
	// at is its place there, or -1 if it is dropped or generated.
	at  int
	typ change.Type
	// retype is set if its type has changed since.
	retype func([]byte) []byte
}

func newLayout(i *catalog.Instance, table *change.Table) *layout {
	l := &layout{table: table, columns: make([]placed, len(i.Columns)), keyed: len(table.Key) > 0 && !table.KeyDeferrable}
	for n, now := range i.Columns {
		at := table.ColumnWithID(now.ID)
		if at < 0 || table.Columns[at].Generated != "" {
			l.columns[n].at = -1
			continue
		}
		then := table.Columns[at]
		if l.columns[n] = (placed{at: at, typ: then.Type}); then.Type != now.Type {
			l.columns[n].retype = value.Retyper(then, now)
		}
	}
	for _, at := range table.Key {
		l.keyed = l.keyed && slices.ContainsFunc(i.Key, func(n int) bool { return l.columns[n].at == at })
	}
	return l
}
