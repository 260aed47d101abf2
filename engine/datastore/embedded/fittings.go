package embedded

import (
	"context"
	"math"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/datastore/embedded/overlay"
)

// Fittings implements datastore.Outfitter.
func (d *Database) Fittings(_ context.Context, table change.TableID) ([]datastore.Fitting, error) {
	h, snapshot, err := d.freeze()
	if err != nil {
		return nil, err
	}
	defer snapshot.Release()
	t := h.defs.tables[table]
	if t == nil {
		return nil, nil
	}
	count, err := (&state{View: overlay.View{Base: snapshot}}).countersOf(d.keys, t.ID)
	return t.fittings(h.defs, count), err
}

func (t *tableDef) fittings(defs *definitions, count counters) (all []datastore.Fitting) {
	for _, c := range t.Columns {
		switch {
		case c.AutoIncrement:
			all = append(all, datastore.Fitting{Kind: datastore.Counter, Columns: []string{c.Name}, Portable: true, Next: new(int64(min(count.LastAuto, math.MaxInt64-1) + 1))})
		case c.Generated != "":
			all = append(all, datastore.Fitting{Kind: "generation", Columns: []string{c.Name}, Obstacle: "the target has the column as an ordinary one"})
		case c.Default != "" && c.Default != "NULL":
			all = append(all, datastore.MySQLValueFitting(datastore.Default, c.Name, c.Default))
		}
		if c.OnUpdate != "" {
			all = append(all, datastore.MySQLValueFitting(datastore.OnUpdate, c.Name, c.OnUpdate))
		}
	}
	for _, index := range t.allIndexes() {
		f := datastore.Fitting{Kind: datastore.Index, Name: index.Name, Columns: t.described.Names(index.columns), Unique: index.Unique, Portable: true}
		if index.Unique && index.partial() {
			f.Portable, f.Obstacle = false, "it is unique in a prefix"
		}
		all = append(all, f)
	}
	for _, c := range t.Checks {
		if c.Enforced {
			all = append(all, datastore.Fitting{Kind: datastore.Constraint, Name: c.Name, Native: c.Expression})
		}
	}
	for _, key := range t.ForeignKeys {
		f := datastore.Fitting{
			Kind: datastore.ForeignKey, Name: key.Name, Columns: key.Columns, Parent: key.Parent, References: key.ParentColumns, Portable: true,
			OnDelete: actionWords(key.OnDelete), OnUpdate: actionWords(key.OnUpdate),
		}
		if parent := defs.table(key.Parent); parent != nil {
			f.Parent = parent.Name
		}
		all = append(all, f)
	}
	return all
}

func actionWords(action sql.ForeignKeyReferentialAction) string {
	if action == sql.ForeignKeyReferentialAction_Cascade || action == sql.ForeignKeyReferentialAction_SetNull {
		return string(action)
	}
	return ""
}

// Surroundings implements datastore.Outfitter.
func (d *Database) Surroundings(_ context.Context, schemas []string) (views []datastore.Fitting, _ error) {
	h, err := d.latest()
	if err != nil {
		return nil, err
	}
	for _, v := range h.defs.Views {
		if slices.Contains(schemas, v.Name.Schema) {
			views = append(views, datastore.Fitting{Kind: "view", Schema: v.Name.Schema, Name: v.Name.Name})
		}
	}
	return views, nil
}
