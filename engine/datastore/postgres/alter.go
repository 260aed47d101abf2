package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

// Alter implements datastore.Target. A new type can take any time.
func (d *Datastore) Alter(ctx context.Context, a change.Alteration, types []datastore.UserType) (err error) {
	defer d.explain(&err, change.TargetNotReady)
	if err := checkLengths(a); err != nil {
		return err
	}
	statements := alterStatements(a)
	begun := false
	err = d.inLongTransaction(ctx, func(tx querier) error {
		begun = true
		if err := d.prepareAlteration(ctx, tx, a, types); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, strings.Join(statements, "; "))
		return err
	})
	switch e, answered := errors.AsType[*pgconn.PgError](err); {
	case answered && e.Code == lockNotAvailable:
		return datastore.LockedForAlter(a.Table)
	case answered && !passing(e) && begun:
		return datastore.CannotAlter(a.Table, serverSays(e), statements)
	}
	return err
}

func checkLengths(a change.Alteration) error {
	names := []string{a.Name.Schema, a.Name.Name}
	for _, r := range a.Renamed {
		names = append(names, r.To)
	}
	for _, c := range a.Added {
		names = append(names, c.Name)
	}
	if at := slices.IndexFunc(names, func(name string) bool { return len(name) > maxNameBytes }); at >= 0 {
		return change.LimitExceeded.Errorf("cannot alter %s: the name %s is longer than the %d bytes that PostgreSQL allows", a.Table, names[at], maxNameBytes).
			Hintf("Give it a shorter name on the source, run sp_cdc_flag_for_refresh, and start the subscription.")
	}
	return nil
}

// prepareAlteration locks the table, and makes what its new definition needs. The target's readers queue behind a lock that we wait for.
func (d *Datastore) prepareAlteration(ctx context.Context, tx querier, a change.Alteration, types []datastore.UserType) error {
	table := quoteTable(a.Table)
	if err := tell(ctx, tx, "SET LOCAL lock_timeout = '500ms'; "+lockDefinitions+"; LOCK TABLE "+table); err != nil {
		return err
	}
	names, err := ask[[]string](ctx, tx, `
		select array(select attname::text from pg_attribute where attrelid = $1::regclass and attnum > 0 and not attisdropped order by attnum)`, table)
	if err != nil {
		return err
	}
	if !slices.Equal(names, a.Before) {
		return datastore.Altered(a.Table)
	}
	for _, c := range a.Added {
		if !c.Exists || a.Overwrites {
			continue
		}
		var occupied bool // the scan can take any time
		if err := tx.QueryRow(ctx, fmt.Sprintf("SELECT EXISTS (SELECT FROM %s WHERE %s IS NOT NULL AND %s)", table, quote(c.Name), unfilled(c))).Scan(&occupied); err != nil {
			return err
		} else if occupied {
			return datastore.Occupied(a.Table, c.Name)
		}
	}
	if a.Name.Schema != "" {
		if err := createMissing(ctx, tx, "to_regclass", a.Name.Schema, table, ""); err != nil {
			return err
		}
	}
	if err := createTypes(ctx, tx, types); err != nil {
		return err
	}
	return tell(ctx, tx, silenceTriggers, true)
}

func alterStatements(a change.Alteration) (statements []string) {
	table := quoteTable(a.Table)
	alter := func(action string) { statements = append(statements, "ALTER TABLE "+table+" "+action) }
	if a.Emptied {
		statements = append(statements, "DELETE FROM "+table)
	}
	for _, c := range a.Retyped {
		using := ""
		if a.Emptied {
			using = " USING NULL"
		}
		alter(fmt.Sprintf("ALTER %s TYPE %s%s", quote(c.Name), typeClause(c), using))
	}
	for _, name := range a.Nullable {
		alter("ALTER " + quote(name) + " DROP NOT NULL")
	}
	var second []string
	for i, r := range a.Renamed {
		from := quote(r.From)
		if len(a.Renamed) > 1 { // one may take another's name
			from = fmt.Sprint("millrace_renaming_", i)
			alter("RENAME " + quote(r.From) + " TO " + from)
		}
		second = append(second, "RENAME "+from+" TO "+quote(r.To))
	}
	for _, action := range second {
		alter(action)
	}
	for _, c := range a.Added {
		switch name, fill := quote(c.Name), fillOf(c); {
		case c.Exists:
			statements = append(statements, fmt.Sprintf("UPDATE %s SET %s = %s WHERE %s", table, name, fill, unfilled(c)))
		case c.Fill.State == change.Present:
			alter("ADD " + columnClause(c.Column) + " DEFAULT " + fill)
			alter("ALTER " + name + " DROP DEFAULT")
		default:
			alter("ADD " + columnClause(c.Column))
		}
	}
	if a.Name.Name != "" && a.Name.Name != a.Table.Name {
		alter("RENAME TO " + quote(a.Name.Name))
		table = quoteTable(change.TableName{Schema: a.Table.Schema, Name: a.Name.Name})
	}
	if a.Name.Schema != "" && a.Name.Schema != a.Table.Schema {
		alter("SET SCHEMA " + quote(a.Name.Schema))
	}
	return statements
}

func fillOf(c change.Addition) string {
	if c.Fill.State != change.Present {
		return "NULL::" + c.Type.Name
	}
	return literal(string(c.Fill.Data)) + "::" + c.Type.Name
}

// unfilled compares as text, since not every type has equality.
func unfilled(c change.Addition) string {
	return quote(c.Name) + "::text IS DISTINCT FROM " + fillOf(c) + "::text"
}
