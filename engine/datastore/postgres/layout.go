package postgres

import (
	"context"
	"slices"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

// layout is how rows of one description go into one target table.
type layout struct {
	rows   *change.Table
	target *relation
	tableFacts
	// fields has an entry for each column of rows.
	fields []field
	// indexed is set if a unique index finds a row by its identity.
	indexed    bool
	statements map[string]*statement
	// sentinel is set by the first commit. A commit that fails takes the layout with it.
	sentinel string
}

// tableFacts is what a writer needs to know of a table beyond its definition.
type tableFacts struct {
	ID          change.TableID
	Writable    bool
	Truncatable bool
	// Firing names a trigger or rule that the replica role does not silence, and Silence is the cure.
	Firing, Silence string
	Fingerprint     string
}

// fingerprint is the column types of table $1, as one text.
const fingerprint = `(select coalesce(string_agg(concat_ws(' ', attname, atttypid, atttypmod), ',' order by attnum), '')
	from pg_attribute where attrelid = to_regclass($1) and attnum > 0 and not attisdropped)`

const describeTarget = `
	select coalesce((select json_build_object(
		'id', c.oid::int8,
		'writable', has_table_privilege(c.oid, 'INSERT') and has_table_privilege(c.oid, 'UPDATE') and has_table_privilege(c.oid, 'DELETE'),
		'truncatable', has_table_privilege(c.oid, 'TRUNCATE') and not exists (
			select from pg_constraint where contype = 'f' and confrelid = any (parts) and conrelid <> all (parts)),
		'firing', f.kind || ' ' || f.name,
		'silence', format('ALTER TABLE %s ENABLE %s %s', f.rel::regclass, upper(f.kind), f.name),
		'fingerprint', ` + fingerprint + `)
	from pg_class c
		cross join lateral (select c.oid || array(select relid::oid from pg_partition_tree(c.oid)) as parts) p
		left join lateral (
			select 'trigger' as kind, quote_ident(tgname) as name, tgrelid as rel from pg_trigger where tgrelid = any (parts) and tgenabled in ('A', 'R')
			union all
			select 'rule', quote_ident(rulename), ev_class from pg_rewrite where ev_class = any (parts) and ev_enabled in ('A', 'R')
			order by rel limit 1) f on true
	where c.oid = to_regclass($1)), '{}')`

// Accepts implements datastore.Target.
func (d *Datastore) Accepts(ctx context.Context, table *change.Table) (err error) {
	defer d.explain(&err, change.TargetNotReady)
	_, err = d.layOut(ctx, d.pool, table)
	return err
}

func (d *Datastore) layOut(ctx context.Context, q querier, rows *change.Table) (*layout, error) {
	facts, err := ask[tableFacts](ctx, q, describeTarget, quoteTable(rows.Name))
	if sqlState(err) == insufficientPrivilege {
		return nil, change.TargetNotReady.Errorf("cannot write to %s: its schema is closed to this login", rows.Name).
			Hintf("Run on the target: GRANT USAGE ON SCHEMA %s TO %s", quote(rows.Name.Schema), quote(d.address.config.ConnConfig.User))
	} else if err != nil {
		return nil, err
	}
	relations, err := d.describe(ctx, q, facts.ID)
	if err != nil {
		return nil, err
	}
	l := &layout{rows: rows, target: relations[facts.ID], tableFacts: facts, statements: map[string]*statement{}}
	if err := l.checkWritable(); err != nil {
		return nil, err
	}
	for _, c := range rows.Columns {
		f, err := newField(c, l.target)
		if err != nil {
			return nil, err
		}
		l.fields = append(l.fields, f)
	}
	identity := rows.Names(rows.Identity)
	l.indexed = slices.ContainsFunc(l.target.Unique, func(index uniqueIndex) bool {
		return !slices.ContainsFunc(index.Columns, func(name string) bool { return !slices.Contains(identity, name) })
	})
	return l, nil
}

func (l *layout) checkWritable() error {
	refuse := func(cause, cure string, args ...any) error {
		return change.TargetNotReady.Errorf("cannot write to %s: %s", l.rows.Name, cause).Hintf(cure, args...)
	}
	r := l.target
	switch {
	case r == nil:
		return datastore.NoTarget(l.rows.Name)
	case r.Partition:
		return refuse("it is a partition, so clearing it would clear rows of another table", "Map onto the partitioned table, or an ordinary one.")
	case !l.Writable || !r.Readable:
		return refuse(r.User+" lacks a privilege on it",
			"Run on the target: GRANT SELECT, INSERT, UPDATE, DELETE, TRUNCATE ON %s TO %s", quoteTable(r.Name), r.User)
	case r.RowSecurity:
		return refuse("row security would hide rows from "+r.User, "Run on the target: ALTER ROLE %s BYPASSRLS", r.User)
	case l.Firing != "":
		return refuse("its "+l.Firing+" would fire again for replicated rows", "Run on the target: %s", l.Silence)
	}
	for _, p := range r.Parts {
		if p.Foreign {
			return refuse(p.Name+" is a foreign table, which does not commit with the bookmark", "Map to an ordinary table.")
		} else if !p.Logged {
			return refuse(p.Name+" is unlogged, so a crash would empty it and leave the bookmark", "Run on the target: ALTER TABLE %s SET LOGGED", p.Name)
		}
	}
	return nil
}

// clear returns the statement that removes every row. TRUNCATE is quicker, but must wait for the table's readers.
func (l *layout) clear(mayWait bool) string {
	if l.Truncatable && mayWait {
		return "TRUNCATE " + l.target.only()
	}
	return "DELETE FROM " + l.target.only()
}
