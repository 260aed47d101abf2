package mysql

import (
	"context"
	"slices"
	"strings"

	protocol "github.com/go-mysql-org/go-mysql/mysql"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

// Alter implements datastore.Target. The definition changes in one statement, which the server does wholly or not
// at all. What comes before that can be repeated, and what comes after only takes defaults away.
func (d *Datastore) Alter(ctx context.Context, a change.Alteration, _ []datastore.UserType) (err error) {
	defer d.explain(&err, change.TargetNotReady)
	var statements []string
	err = d.define(ctx, func(c definer) error {
		r, err := c.describe(ctx, a.Table)
		if err != nil {
			return err
		} else if r == nil || !slices.Equal(r.ColumnNames(), a.Before) {
			return datastore.Altered(a.Table)
		}
		if statements, err = c.alterStatements(ctx, a, r); err != nil {
			return err
		}
		for i, sql := range statements {
			if err := c.tell(ctx, sql); err != nil && (i == 0 || !strings.HasPrefix(statements[i-1], "ALTER")) {
				return err
			}
		}
		return nil
	})
	if is(err, protocol.ER_LOCK_WAIT_TIMEOUT) {
		return datastore.LockedForAlter(a.Table)
	} else if !passing(err) || blamesRow(err) {
		return datastore.CannotAlter(a.Table, causeOf(err), statements)
	}
	return err
}

func (d definer) alterStatements(ctx context.Context, a change.Alteration, r *relation) (statements []string, _ error) {
	table := quoteTable(a.Table)
	if a.Emptied {
		statements = append(statements, "DELETE FROM "+table)
	}
	actions := d.redefinitions(a, r)
	var afterwards []string
	for _, c := range a.Added {
		name, fill := quote(c.Name), []byte("NULL")
		if c.Fill.State == change.Present {
			var err error
			if fill, err = appendLiteral(nil, classOf(c.Type), c.Fill.Data); err != nil {
				return nil, misfit("column " + c.Name + " cannot hold its earlier value: " + err.Error())
			}
		}
		if c.Exists {
			if !a.Overwrites {
				if others, err := d.ask(ctx, "SELECT 1 FROM "+table+" WHERE "+name+" IS NOT NULL AND NOT "+name+" <=> "+string(fill)+" LIMIT 1"); err != nil {
					return nil, err
				} else if len(others) > 0 {
					return nil, datastore.Occupied(a.Table, c.Name)
				}
			}
			statements = append(statements, "UPDATE "+table+" SET "+name+" = "+string(fill)+keepTimes(r, c.Name))
			continue
		}
		if c.Generated == "" {
			c.Attributes = ""
		}
		if c.Fill.State == change.Present {
			c.Attributes = "DEFAULT " + either(unbounded(c.Type) || classOf(c.Type) == jsonClass, "("+string(fill)+")", string(fill))
			afterwards = append(afterwards, "ALTER "+name+" SET DEFAULT NULL")
		}
		actions = append(actions, "ADD "+d.columnClause(c.Column))
	}
	if a.Name.Name != "" {
		table, actions = quoteTable(a.Name), append(actions, "RENAME TO "+quoteTable(a.Name))
	}
	if len(actions) > 0 {
		statements = append(statements, "ALTER TABLE "+quoteTable(a.Table)+" "+strings.Join(actions, ", "))
	}
	if len(afterwards) > 0 {
		statements = append(statements, "ALTER TABLE "+table+" "+strings.Join(afterwards, ", "))
	}
	return statements, nil
}

// keepTimes continues an UPDATE's list, so that no other column takes the time.
func keepTimes(r *relation, set string) (more string) {
	for _, c := range r.Columns {
		if c.Name != set && strings.Contains(c.Attributes, "ON UPDATE") {
			more += ", " + quote(c.Name) + " = " + quote(c.Name)
		}
	}
	return more
}

// redefinitions returns the clauses for the columns that exist. One that changes has to be defined again in full.
func (d definer) redefinitions(a change.Alteration, r *relation) (actions []string) {
	next := r.Table
	next.Columns = slices.Clone(r.Columns)
	for _, c := range a.Retyped {
		column := &next.Columns[r.ColumnNamed(c.Name)]
		if column.Type = c.Type; a.Emptied && column.Generated == "" && !strings.HasPrefix(column.Attributes, autoIncrement) {
			column.Attributes = "" // its default may not suit the new type
		}
	}
	for i, c := range boundKeys(&next) {
		was := r.Columns[i]
		if !slices.ContainsFunc(a.Retyped, func(retyped change.Column) bool { return retyped.Name == c.Name }) {
			c.Type = was.Type
		}
		c.NotNull = c.NotNull && !slices.Contains(a.Nullable, c.Name)
		if at := slices.IndexFunc(a.Renamed, func(rename change.Rename) bool { return rename.From == c.Name }); at >= 0 {
			c.Name = a.Renamed[at].To
		}
		if c.Type != was.Type || c.NotNull != was.NotNull {
			actions = append(actions, "CHANGE "+quote(was.Name)+" "+d.columnClause(c))
		} else if c.Name != was.Name {
			actions = append(actions, "RENAME COLUMN "+quote(was.Name)+" TO "+quote(c.Name))
		}
	}
	return actions
}
