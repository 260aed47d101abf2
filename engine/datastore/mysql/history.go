package mysql

import (
	"context"
	"math"
	"slices"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

// The past rows of a system-versioned table count as a table of their own. Its id and its definition follow
// from the table's, so only the table is in the registry.
const historyBit change.TableID = 1 << 40

var _ datastore.Historian = (*Datastore)(nil)

// History implements datastore.Historian.
func (d *Datastore) History(ctx context.Context, table change.TableID) (_ change.TableID, versioned bool, err error) {
	described, err := d.Describe(ctx, []change.TableID{table | historyBit})
	return table | historyBit, len(described) > 0, err
}

// withoutHistory returns the tables that some ids stand for, each once.
func withoutHistory(ids []change.TableID) (tables []change.TableID) {
	for _, id := range ids {
		tables = append(tables, id&^historyBit)
	}
	slices.Sort(tables)
	return slices.Compact(tables)
}

// historyOf has the period's columns, and its end in every key.
func historyOf(t *change.Table, periodEnd string) *change.Table {
	past := *t
	past.ID, past.Name.Name, past.Columns, past.Unique = t.ID|historyBit, t.Name.Name+" history", slices.Clone(t.Columns), nil
	if t.ColumnNamed(periodEnd) < 0 {
		for i, name := range []string{hiddenStart, hiddenEnd} {
			past.Columns = append(past.Columns, change.Column{
				ID: math.MaxInt16 + change.ColumnID(i), Name: name, Type: newType("timestamp(6)", ""), Encoding: change.MySQLText, NotNull: true,
			})
		}
	}
	for _, index := range t.Unique {
		index.Columns = append(slices.Clip(index.Columns), past.ColumnNamed(periodEnd))
		past.Unique = append(past.Unique, index)
	}
	past.Key, past.Identity = nil, nil
	chooseIdentity(&past)
	return &past
}

// history returns the binding that picks the past rows out of the same events.
func (b *binding) history(l *logged) *binding {
	past := &binding{owner: b.owner, table: historyOf(b.table, b.owner.PeriodEnd), periodEnd: b.periodEnd, wantsPast: true, cells: slices.Clone(b.cells)}
	if len(past.table.Columns) > len(b.cells) {
		past.cells = append(past.cells, cell{place: l.periodStart, class: timeClass}, cell{place: l.periodEnd, class: timeClass})
	}
	past.old, past.next = make(change.Row, len(past.cells)), make(change.Row, len(past.cells))
	return past
}

// pastRows follows a table's name in a query.
func pastRows(periodEnd string) string {
	return " FOR SYSTEM_TIME ALL WHERE " + quote(periodEnd) + " NOT IN (" + literal(endsOfTime[0]) + ", " + literal(endsOfTime[1]) + ")"
}
