package embedded

import (
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/datastore/embedded/codec"
)

// outfit has work change a table, in a transaction of its own.
func (d *Database) outfit(ctx context.Context, table change.TableName, work func(*txn, *tableDef, counters) error) error {
	tx, err := d.beginApply(ctx)
	if err != nil {
		return err
	}
	var count counters
	t := tx.defs.table(table)
	if t == nil {
		err = datastore.NoTarget(table)
	} else if count, err = tx.countersOf(d.keys, t.ID); err == nil {
		err = work(tx, t, count)
	}
	if err != nil {
		tx.end()
		return err
	}
	return tx.commit(nil)
}

// Fit implements datastore.Outfitter.
func (d *Database) Fit(ctx context.Context, table change.TableName, f datastore.Fitting) error {
	return d.outfit(ctx, table, func(tx *txn, old *tableDef, count counters) error {
		if slices.ContainsFunc(old.fittings(tx.defs, count), f.ServedBy) {
			return nil
		}
		next := old.draft()
		err := tx.fit(sql.NewContext(ctx), next, f)
		if err == nil {
			err = tx.redefine(ddl{start: len(tx.records)}, old, next, effects{})
		}
		if err != nil && ctx.Err() == nil {
			return change.NotSupported.Errorf("the target refused it: %s", change.Explain(err).Message)
		}
		return err
	})
}

func (tx *txn) fit(ctx *sql.Context, t *tableDef, f datastore.Fitting) (err error) {
	columns, err := t.columnsNamed(f.Columns)
	switch {
	case err != nil:
		return err
	case f.Kind == datastore.Constraint && f.Native != "":
		t.Checks = append(t.Checks, checkDef{f.Name, f.Native, true})
		_, err = t.compile(ctx, "("+f.Native+")", types.Boolean)
		return err
	case f.Kind == datastore.Index || f.Kind == datastore.Constraint:
		return tx.addIndex(ctx, t, indexDef{Name: f.Name, Unique: f.Unique}, columns)
	case f.Kind == datastore.ForeignKey:
		return tx.addForeignKey(ctx, t, f, columns)
	}
	c := &t.Columns[columns[0]]
	if f.Kind == datastore.Counter {
		if c.AutoIncrement = true; t.automatic >= 0 || !types.IsInteger(c.typ) || !t.indexed(columns) {
			return misfit("only one column of a table can be an identity, and it must be an integer with an index")
		}
		return nil
	}
	expression := cmp.Or(f.Native, valueExpression(c.typ, f))
	if f.Kind == datastore.Default {
		c.Default = expression
	} else {
		c.OnUpdate = expression
	}
	_, err = t.compile(ctx, expression, c.typ)
	return err
}

func valueExpression(typ sql.Type, f datastore.Fitting) string {
	switch timed, isTime := typ.(sql.DatetimeType); {
	case isTime && f.Function != "":
		return f.Function.MySQL(timed.Precision())
	case f.Function != "":
		return f.Function.MySQL(0)
	case family(typ) == "bytes" || types.IsBit(typ):
		return "(X'" + hex.EncodeToString(f.Constant) + "')"
	case types.IsTextBlob(typ) || types.IsJSON(typ):
		return "(" + valueExpression(types.Int64, f) + ")"
	}
	return "'" + strings.NewReplacer(`'`, `''`, `\`, `\\`).Replace(string(f.Constant)) + "'"
}

func (t *tableDef) columnsNamed(names []string) (columns []int, _ error) {
	for _, name := range names {
		if columns = append(columns, t.columnNamed(name)); t.columnNamed(name) < 0 {
			return nil, sql.ErrKeyColumnDoesNotExist.New(name)
		}
	}
	return columns, nil
}

// indexed reports whether some index begins with these columns.
func (t *tableDef) indexed(columns []int) bool {
	return slices.ContainsFunc(t.allIndexes(), func(index *indexDef) bool {
		return slices.Equal(index.columns[:min(len(index.columns), len(columns))], columns)
	})
}

func (tx *txn) addIndex(ctx context.Context, t *tableDef, index indexDef, columns []int) error {
	for n := 1; index.Name == "" || t.checkIndexName(index.Name) != nil; n++ {
		index.Name = fmt.Sprint("index_", n)
	}
	for _, at := range columns {
		index.Parts = append(index.Parts, part{Column: t.Columns[at].ID})
	}
	t.Indexes = append(t.Indexes, index)
	if err := t.complete(); err != nil {
		return err
	}
	return tx.fillIndex(ctx, t, &t.Indexes[len(t.Indexes)-1])
}

func (tx *txn) addForeignKey(ctx context.Context, t *tableDef, f datastore.Fitting, columns []int) error {
	parent := tx.defs.table(f.Parent)
	if parent == nil {
		return datastore.NoTarget(f.Parent)
	}
	referenced, err := parent.columnsNamed(f.References)
	if err != nil {
		return err
	} else if !parent.indexed(referenced) {
		return misfit("the columns that it refers to have no index")
	}
	if err := tx.checkReferences(ctx, t, parent, columns, referenced); err != nil {
		return err
	}
	action := func(words string) sql.ForeignKeyReferentialAction {
		return cmp.Or(sql.ForeignKeyReferentialAction(words), sql.ForeignKeyReferentialAction_DefaultAction)
	}
	t.ForeignKeys = append(t.ForeignKeys, foreignKey{
		Name: cmp.Or(f.Name, fmt.Sprint(t.Name.Name, "_ibfk_", len(t.ForeignKeys)+1)), Columns: f.Columns, Parent: parent.Name, ParentColumns: f.References,
		OnDelete: action(f.OnDelete), OnUpdate: action(f.OnUpdate), Resolved: true,
	})
	if t.indexed(columns) {
		return nil
	}
	return tx.addIndex(ctx, t, indexDef{}, columns)
}

// checkReferences makes sure that each row has its parent.
func (tx *txn) checkReferences(ctx context.Context, t, parent *tableDef, columns, referenced []int) error {
	return t.eachRow(ctx, &tx.View, tx.db.keys, func(r *row) (err error) {
		wanted, found := make(sql.Row, len(parent.Columns)), false
		for i, at := range referenced {
			if r.values[columns[i]] == nil {
				return nil
			} else if wanted[at], err = codec.Convert(ctx, parent.Columns[at].typ, r.values[columns[i]]); err != nil {
				return err
			}
		}
		want, err := parent.signature(wanted, referenced, true)
		if err == nil {
			err = parent.candidates(ctx, tx, tx.db.keys, wanted, referenced, func(other *row) (bool, error) {
				has, err := parent.signature(other.values, referenced, true)
				found = slices.Equal(has, want)
				return !found, err
			})
		}
		if err == nil && !found {
			err = misfit(fmt.Sprintf("%s has no row (%s)", parent.Name, t.show(r.values, columns, ", ")))
		}
		return err
	})
}

// Advance implements datastore.Outfitter.
func (d *Database) Advance(ctx context.Context, table change.TableName, next map[string]int64) error {
	return d.outfit(ctx, table, func(tx *txn, t *tableDef, count counters) error {
		if t.automatic < 0 {
			return nil
		}
		count.LastAuto = max(count.LastAuto, uint64(max(next[t.Columns[t.automatic].Name], 1)-1))
		err := t.eachRow(ctx, &tx.View, d.keys, func(r *row) error {
			count.LastAuto = max(count.LastAuto, automaticValue(r.values[t.automatic]))
			return nil
		})
		tx.counters[t.ID] = count
		return err
	})
}
