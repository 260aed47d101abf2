package embedded

import (
	"context"
	"fmt"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/datastore/embedded/overlay"
	"millrace/engine/value"
)

// beginApply is begin for a subscription, which knows a busy target by change.InUse.
func (d *Database) beginApply(ctx context.Context) (*txn, error) {
	tx, err := d.begin(ctx, d.patience)
	if lockTimeout.Matches(err) {
		return nil, change.InUse.Errorf("%s", change.Explain(err).Message).Hintf("Commit or roll back that transaction.")
	}
	return tx, err
}

// Create implements datastore.Target. It makes the schemas that are missing, too.
func (d *Database) Create(ctx context.Context, tables []*change.Table, _ []datastore.UserType) error {
	h, err := d.latest()
	if err != nil || !slices.ContainsFunc(tables, func(t *change.Table) bool { return h.defs.table(t.Name) == nil }) {
		return err
	}
	tx, err := d.beginApply(ctx)
	if err != nil {
		return err
	}
	for _, t := range tables {
		if err := tx.createMissing(t); err != nil {
			tx.end()
			return change.TargetNotReady.Errorf("cannot create %s on the target: %s", t.Name, change.Explain(err).Message).
				Hintf("Create it there yourself, or give another @target_table.")
		}
	}
	return tx.commit(nil)
}

// inSchema returns a name with its schema as that was created, which is now if need be.
func (tx *txn) inSchema(name change.TableName) (change.TableName, error) {
	if created, exists := tx.defs.schema(name.Schema); exists {
		return change.TableName{Schema: created, Name: name.Name}, nil
	}
	return name, tx.createSchema(name.Schema)
}

func (tx *txn) createMissing(rows *change.Table) error {
	if tx.defs.table(rows.Name) != nil {
		return nil
	}
	name, err := tx.inSchema(rows.Name)
	if err != nil {
		return err
	}
	var columns sql.Schema
	for _, c := range rows.Columns {
		if c.Generated != "" {
			return fmt.Errorf("the source generates column %s, and does not send its values", c.Name)
		}
		columns = append(columns, &sql.Column{Name: c.Name, Type: value.Of(c).Type, Nullable: !c.NotNull})
	}
	key := rows.Key
	if rows.KeyDeferrable {
		key = nil // it does not hold at every step
	}
	t := newTableDef(name, sql.Collation_Default)
	if err := t.setColumns(sql.NewPrimaryKeySchema(columns, key...), func(string) change.ColumnID { return 0 }); err != nil {
		return err
	}
	addIndex := func(index indexDef, columns []int) {
		for _, i := range columns {
			index.Parts = append(index.Parts, part{Column: t.Columns[i].ID})
		}
		t.Indexes = append(t.Indexes, index)
	}
	if len(rows.Identity) > 0 && !slices.Equal(rows.Identity, key) {
		addIndex(indexDef{Name: "identity", Unique: true}, rows.Identity) // rows are looked up by it
	}
	for i, columns := range datastore.Searched(rows) {
		addIndex(indexDef{Name: fmt.Sprint("reference_", i+1)}, columns)
	}
	return tx.createTable(t)
}

// Accepts implements datastore.Target.
func (d *Database) Accepts(ctx context.Context, table *change.Table) error {
	h, err := d.latest()
	if err == nil {
		_, err = layOut(sql.NewContext(ctx), table, h.defs.table(table.Name))
	}
	return err
}

// HasRows implements datastore.Database.
func (d *Database) HasRows(_ context.Context, table change.TableName) (bool, error) {
	h, snapshot, err := d.freeze()
	if err != nil {
		return false, err
	}
	defer snapshot.Release()
	t := h.defs.table(table)
	if t == nil {
		return false, datastore.NoTarget(table)
	}
	count, err := (&state{View: overlay.View{Base: snapshot}}).countersOf(d.keys, t.ID)
	return count.Rows > 0, err
}

// Parents implements datastore.Target.
func (d *Database) Parents(context.Context) (map[change.TableName][]change.TableName, error) {
	h, err := d.latest()
	parents := map[change.TableName][]change.TableName{}
	for _, t := range h.defs.tables {
		for _, key := range t.ForeignKeys {
			if parent := h.defs.table(key.Parent); parent != nil {
				parents[t.Name] = append(parents[t.Name], parent.Name)
			}
		}
	}
	return parents, err
}
