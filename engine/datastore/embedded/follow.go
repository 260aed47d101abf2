package embedded

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/datastore/embedded/codec"
	"millrace/engine/value"
)

// Alter implements datastore.Target.
func (d *Database) Alter(ctx context.Context, a change.Alteration, _ []datastore.UserType) error {
	tx, err := d.beginApply(ctx)
	if err != nil {
		return err
	}
	old := tx.defs.table(a.Table)
	if old == nil || !slices.Equal(old.described.ColumnNames(), a.Before) {
		tx.end()
		return datastore.Altered(a.Table)
	}
	if err := tx.follow(sql.NewContext(ctx), old, a); err != nil {
		if tx.end(); change.DefinitionChanged.Matches(err) {
			return err
		}
		return cmp.Or[error](ctx.Err(), change.TargetNotReady.Errorf("cannot alter %s as its source was: %s", a.Table, change.Explain(err).Message).
			Hintf("Remove the cause, or alter it yourself, and start the subscription."))
	}
	return tx.commit(nil)
}

func (tx *txn) follow(ctx *sql.Context, old *tableDef, a change.Alteration) (err error) {
	if a.Emptied {
		if err := tx.truncate(old); err != nil {
			return err
		}
		old = tx.defs.tables[old.ID]
	}
	next, err := tx.altered(old, a)
	if err != nil {
		return err
	}
	rules, err := layOut(ctx, next.described, next)
	if err != nil {
		return err
	}
	by := ddl{start: len(tx.records)}
	if len(a.Retyped)+len(a.Added) == 0 {
		err = tx.redefine(by, old, next, effects{})
	} else {
		err = tx.refill(ctx, by, old, rules, a)
	}
	if err != nil {
		return err
	}
	return tx.redirectKeys(by, old, next)
}

// altered returns a table's definition after a. The columns that it had keep their places.
func (tx *txn) altered(old *tableDef, a change.Alteration) (next *tableDef, err error) {
	next = old.draft()
	for _, c := range a.Retyped {
		column := &next.Columns[old.columnNamed(c.Name)]
		if column.Type, err = codec.DescribeType(value.Of(c).Type, old.collation()); err != nil {
			return nil, err
		}
		column.typ, column.Extra = nil, ""
	}
	for _, name := range a.Nullable {
		next.Columns[old.columnNamed(name)].NotNull = false
	}
	for _, r := range a.Renamed {
		if next.Columns[old.columnNamed(r.From)].Name = r.To; checkName("column", r.To) != nil {
			return nil, checkName("column", r.To)
		}
	}
	for _, c := range a.Added {
		if c.Exists {
			continue
		}
		column, err := next.defineColumn(&sql.Column{Name: c.Name, Type: value.Of(c.Column).Type, Nullable: true}, 0)
		if err != nil {
			return nil, err
		}
		next.Columns = append(next.Columns, column)
	}
	for i, key := range old.ForeignKeys {
		next.ForeignKeys[i].Columns = renamed(key.Columns, old, next)
	}
	if a.Name.Name != "" {
		if next.Name, err = tx.inSchema(a.Name); err == nil && folded(next.Name) != folded(old.Name) {
			err = tx.checkNameFree(next.Name)
		}
	}
	return next, cmp.Or(err, next.complete())
}

// renamed returns what some columns of old are called in next.
func renamed(names []string, old, next *tableDef) []string {
	names = slices.Clone(names)
	for i, name := range names {
		if at := old.columnNamed(name); at >= 0 {
			names[i] = next.Columns[at].Name
		}
	}
	return names
}

// refill writes every row anew, in the definition that rules is for.
func (tx *txn) refill(ctx *sql.Context, by ddl, old *tableDef, rules *layout, a change.Alteration) error {
	next, fills := rules.def, map[int]change.Value{}
	for _, c := range a.Added {
		fills[next.columnNamed(c.Name)] = c.Fill
	}
	count, err := tx.countersOf(tx.db.keys, old.ID)
	if err != nil {
		return err
	}
	r := tx.newRewriter(old, next)
	defer r.stage.close()
	r.stage.count.LastAuto = count.LastAuto
	if err := old.eachRow(ctx, &tx.View, tx.db.keys, func(was *row) (err error) {
		values := append(slices.Clone(was.values), make(sql.Row, len(next.Columns)-len(old.Columns))...)
		for i, c := range next.Columns {
			if fill, given := fills[i]; given {
				values[i], err = rules.decode(ctx, rules.fields[i], fill)
				if i < len(old.Columns) && was.values[i] != nil && !a.Overwrites && !readAlike(c.typ, was.values[i], c.typ, values[i]) {
					return datastore.Occupied(a.Table, c.Name)
				}
			} else if !strings.EqualFold(c.typ.String(), old.Columns[i].typ.String()) {
				values[i], err = retype(ctx, values[i], old.Columns[i].typ, c)
			}
			if err != nil {
				return err
			}
			if i < len(old.Columns) {
				r.compare(c, old.Columns[i], was.values[i], values[i])
			}
		}
		return cmp.Or(rules.enforce(ctx, values), r.add(ctx, values))
	}); err != nil {
		return err
	}
	return r.finish(tx, by)
}

// redirectKeys has the foreign keys that refer to a table go by its new names.
func (tx *txn) redirectKeys(by ddl, old, next *tableDef) error {
	for _, child := range tx.defs.sorted() {
		draft, changed := child.draft(), false
		for i, key := range child.ForeignKeys {
			if folded(key.Parent) == folded(old.Name) {
				draft.ForeignKeys[i].Parent, draft.ForeignKeys[i].ParentColumns = next.Name, renamed(key.ParentColumns, old, next)
				changed = changed || next.Name != old.Name || !slices.Equal(key.ParentColumns, draft.ForeignKeys[i].ParentColumns)
			}
		}
		if changed {
			if err := tx.redefine(by, child, draft, effects{}); err != nil {
				return err
			}
		}
	}
	return nil
}
