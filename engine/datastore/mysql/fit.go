package mysql

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	protocol "github.com/go-mysql-org/go-mysql/mysql"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

// outfit runs an ALTER TABLE with the action that work returns, if any.
func (d *Datastore) outfit(ctx context.Context, table change.TableName, work func(definer, *relation, []datastore.Fitting) (string, error)) error {
	err := d.define(ctx, func(c definer) error {
		r, err := c.describe(ctx, table)
		if r == nil || err != nil {
			return cmp.Or(err, datastore.NoTarget(table))
		}
		present, err := c.fittings(ctx, r)
		if err != nil {
			return err
		}
		action, err := work(c, r, present)
		if action == "" || err != nil {
			return err
		}
		return c.tell(ctx, "SET foreign_key_checks = 1, lock_wait_timeout = 5", "ALTER TABLE "+quoteTable(table)+" "+action)
	})
	if is(err, protocol.ER_LOCK_WAIT_TIMEOUT) {
		return change.InUse.Errorf("another transaction is using %s on the target", table).Hintf("End it, and try again.")
	} else if is(err, protocol.ER_TABLEACCESS_DENIED_ERROR) {
		return change.TargetNotReady.Errorf("cannot alter %s: %s", table, causeOf(err)).Hintf("Grant that login ALTER and REFERENCES on the target's database, and try again.")
	}
	return err
}

// Fit implements datastore.Outfitter.
func (d *Datastore) Fit(ctx context.Context, table change.TableName, f datastore.Fitting) (err error) {
	defer d.explain(&err, change.TargetNotReady)
	err = d.outfit(ctx, table, func(c definer, r *relation, present []datastore.Fitting) (string, error) {
		if slices.ContainsFunc(present, f.ServedBy) {
			return "", nil
		}
		action, err := c.fitAction(r, f)
		if err != nil || f.Kind != datastore.ForeignKey {
			return action, err
		}
		bounds, err := c.boundReferences(ctx, r, f)
		return bounds + action, err
	})
	if _, answered := serverError(err); answered && !passing(err) {
		return change.NotSupported.Errorf("the target refused it: %s", causeOf(err))
	}
	return err
}

// boundReferences returns the actions that give a foreign key's unbounded columns their parent's type, without which they cannot have it.
func (d definer) boundReferences(ctx context.Context, r *relation, f datastore.Fitting) (actions string, _ error) {
	parent, err := d.describe(ctx, f.Parent)
	if parent == nil || err != nil {
		return "", err
	}
	for i, name := range f.Columns {
		column, at := r.Columns[columnLike(&r.Table, name)], columnLike(&parent.Table, f.References[i])
		if at >= 0 && unbounded(column.Type) && !unbounded(parent.Columns[at].Type) {
			column.Type = parent.Columns[at].Type
			actions += "MODIFY " + d.columnClause(column) + ", "
		}
	}
	return actions, nil
}

func (d definer) fitAction(r *relation, f datastore.Fitting) (string, error) {
	if slices.ContainsFunc(f.Columns, func(name string) bool { return columnLike(&r.Table, name) < 0 }) {
		return "", change.NotSupported.Errorf("the target no longer has its columns")
	}
	named := either(f.Name == "", "", "CONSTRAINT "+quote(f.Name))
	switch {
	case f.Kind == datastore.ForeignKey:
		return fmt.Sprintf("ADD %s FOREIGN KEY (%s) REFERENCES %s (%s)%s", named, quoteList(f.Columns), quoteTable(f.Parent), quoteList(f.References), f.Actions()), nil
	case f.Kind == datastore.Index && f.Native != "":
		return "ADD " + f.Native, nil
	case f.Kind == datastore.Constraint && f.Native != "":
		return "ADD " + named + " " + f.Native, nil
	case f.Kind == datastore.Index || f.Kind == datastore.Constraint:
		const prefix = "(191)" // four such fit in a key
		var parts []string
		for _, name := range f.Columns {
			parts = append(parts, quote(name)+either(unbounded(r.Columns[columnLike(&r.Table, name)].Type) && !f.Unique, prefix, ""))
		}
		return "ADD " + either(f.Unique, "UNIQUE", "INDEX") + " (" + strings.Join(parts, ", ") + ")", nil
	}
	column := r.Columns[columnLike(&r.Table, f.Columns[0])]
	precision, _ := sizes(column.Type)
	expression := cmp.Or(f.Native, f.Function.MySQL(either(classOf(column.Type) == timeClass, precision, 0)))
	if expression == "" && f.Kind != datastore.Counter {
		constant, err := appendLiteral(nil, classOf(column.Type), f.Constant)
		if err != nil {
			return "", change.NotSupported.Errorf("the target's column cannot hold its value: %v", err)
		}
		expression = either(unbounded(column.Type) || classOf(column.Type) == jsonClass, "("+string(constant)+")", string(constant))
	}
	column.Attributes = map[datastore.Kind]string{
		datastore.Counter: autoIncrement + " " + column.Attributes, datastore.Default: "DEFAULT " + expression + " " + column.Attributes,
		datastore.OnUpdate: column.Attributes + " ON UPDATE " + expression,
	}[f.Kind]
	return "MODIFY " + d.columnClause(column), nil
}

// Advance implements datastore.Outfitter. The server keeps a counter past the rows by itself.
func (d *Datastore) Advance(ctx context.Context, table change.TableName, next map[string]int64) (err error) {
	defer d.explain(&err, change.TargetNotReady)
	if len(next) == 0 {
		return nil
	}
	return d.outfit(ctx, table, func(_ definer, _ *relation, present []datastore.Fitting) (string, error) {
		for _, f := range present {
			if f.Kind == datastore.Counter && next[f.Columns[0]] > *cmp.Or(f.Next, new(int64(1))) {
				return fmt.Sprint("AUTO_INCREMENT = ", next[f.Columns[0]]), nil
			}
		}
		return "", nil
	})
}
