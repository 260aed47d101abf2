package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

// outfit runs work in a transaction of its own, which may take any time but does not wait long for a lock.
func (d *Datastore) outfit(ctx context.Context, work func(pgx.Tx) error) error {
	conn, err := d.connect(ctx, func(*pgx.ConnConfig) {})
	if err != nil {
		return err
	}
	defer hangUp(conn.PgConn())
	defer d.guard(conn.PgConn(), always)()
	err = pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		if err := tell(ctx, tx, "SET LOCAL lock_timeout = "+writerPatience); err != nil {
			return err
		}
		return work(tx)
	})
	if sqlState(err) == lockNotAvailable {
		return change.InUse.Errorf("another transaction is using the target's tables").Hintf("End it, and try again.")
	}
	return err
}

// Fit implements datastore.Outfitter.
func (d *Datastore) Fit(ctx context.Context, table change.TableName, f datastore.Fitting) (err error) {
	defer d.explain(&err, change.TargetNotReady)
	err = d.outfit(ctx, func(tx pgx.Tx) error {
		if f.Kind == datastore.Sequence {
			return createSequence(ctx, tx, f)
		}
		present, err := ask[[]datastore.Fitting](ctx, tx, strings.ReplaceAll(describeFittings, "$1", "$1::regclass"), quoteTable(table))
		if err != nil {
			return err
		} else if slices.ContainsFunc(present, f.ServedBy) {
			return nameKey(ctx, tx, table, f, present)
		}
		statement, err := fitStatement(ctx, tx, table, f)
		if err == nil {
			_, err = tx.Exec(ctx, statement)
		}
		return err
	})
	if e, answered := errors.AsType[*pgconn.PgError](err); answered && !passing(e) && e.Code != insufficientPrivilege {
		return change.NotSupported.Errorf("the target refused it: %s", serverSays(e))
	}
	return err
}

// nameKey gives the primary key the name that was chosen for it on the source, since ON CONFLICT may go by that.
func nameKey(ctx context.Context, tx querier, table change.TableName, f datastore.Fitting, present []datastore.Fitting) error {
	primary := func(f datastore.Fitting) bool { return f.Kind == datastore.Index && f.Name != "" && f.Native == "" }
	at := slices.IndexFunc(present, func(p datastore.Fitting) bool { return primary(p) && f.ServedBy(p) })
	if !primary(f) || at < 0 || present[at].Name == f.Name || strings.HasSuffix(f.Name, "_pkey") {
		return nil
	}
	return tell(ctx, tx, "ALTER TABLE "+quoteTable(table)+" RENAME CONSTRAINT "+quote(present[at].Name)+" TO "+quote(f.Name))
}

func fitStatement(ctx context.Context, tx querier, name change.TableName, f datastore.Fitting) (string, error) {
	table, own := quoteTable(name), ""
	if f.Name != "" {
		own = quote(f.Name)
	}
	add := "ALTER TABLE " + table + " ADD "
	if own != "" {
		add += "CONSTRAINT " + own + " "
	}
	switch {
	case f.Kind == datastore.Constraint && f.Native != "":
		return add + f.Native, nil
	case f.Kind == datastore.Index || f.Kind == datastore.Constraint:
		return fmt.Sprintf("CREATE %s INDEX %s ON %s %s", map[bool]string{true: "UNIQUE"}[f.Unique], own, table, cmp.Or(f.Native, "("+quoteList(f.Columns)+")")), nil
	case f.Kind == datastore.ForeignKey:
		return fmt.Sprintf("%sFOREIGN KEY (%s) REFERENCES %s (%s) %s", add, quoteList(f.Columns), quoteTable(f.Parent), quoteList(f.References), cmp.Or(f.Native, f.Actions())), nil
	case f.Kind == datastore.Counter:
		return counterStatement(ctx, tx, name, f)
	case f.Kind == datastore.OnUpdate:
		return "", change.NotSupported.Errorf("PostgreSQL needs a trigger for that")
	}
	function := map[datastore.Function]string{datastore.Now: "CURRENT_TIMESTAMP", datastore.Today: "CURRENT_DATE", datastore.NewUUID: "gen_random_uuid()"}[f.Function]
	return fmt.Sprintf("ALTER TABLE %s ALTER %s SET DEFAULT %s", table, quote(f.Columns[0]), cmp.Or(f.Native, function, "'"+strings.ReplaceAll(string(f.Constant), "'", "''")+"'")), nil
}

// counterStatement makes an identity column. Where the source has a serial, or the type allows no identity, it is a default from a sequence.
func counterStatement(ctx context.Context, tx querier, table change.TableName, f datastore.Fitting) (string, error) {
	column := quoteTable(table) + "." + quote(f.Columns[0])
	alter := "ALTER TABLE " + quoteTable(table) + " ALTER " + quote(f.Columns[0])
	if strings.HasPrefix(f.Native, "GENERATED ") {
		return alter + " SET NOT NULL; " + alter + " ADD " + f.Native, nil
	}
	sequence := quoteTable(change.TableName{Schema: table.Schema, Name: cmp.Or(f.Name, table.Name+"_"+f.Columns[0]+"_seq")})
	if f.Native != "" {
		beside, err := ask[bool](ctx, tx, "select to_regclass($1) is not null and format('nextval(%L::regclass)', to_regclass($1)) = $2", sequence, f.Native)
		return alter + " SET DEFAULT " + f.Native + map[bool]string{true: "; ALTER SEQUENCE " + sequence + " OWNED BY " + column}[beside], err
	}
	integer, err := ask[bool](ctx, tx, "select atttypid::regtype in ('int2', 'int4', 'int8') from pg_attribute where attrelid = $1::regclass and attname = $2", quoteTable(table), f.Columns[0])
	if integer {
		return alter + " SET NOT NULL; " + alter + " ADD GENERATED BY DEFAULT AS IDENTITY", err
	}
	return fmt.Sprintf("CREATE SEQUENCE %s OWNED BY %s; %s SET DEFAULT nextval('%s')", sequence, column, alter, strings.ReplaceAll(sequence, "'", "''")), err
}

func createSequence(ctx context.Context, tx querier, f datastore.Fitting) error {
	name := quoteTable(change.TableName{Schema: f.Schema, Name: f.Name})
	if err := createMissing(ctx, tx, "to_regclass", f.Schema, name, "CREATE SEQUENCE "+name+" "+f.Native); err != nil {
		return err
	}
	return advanceSequence(ctx, tx, name, f.Next, "NULL", "NULL")
}

// advanceSequence never takes one back. lowest and highest are SQL for the values in use.
func advanceSequence(ctx context.Context, tx querier, name string, next *int64, lowest, highest string) error {
	_, err := tx.Exec(ctx, fmt.Sprintf(`
		select setval(seqrelid, greatest(seqmin, least(seqmax, wanted))::int8, wanted not between seqmin and seqmax)
		from pg_sequence, %s s, lateral (select s.last_value::numeric + s.is_called::int * seqincrement as present) p,
			lateral (select case when seqincrement > 0 then greatest(present, $2::int8, (%s)::numeric + 1) else least(present, $2::int8, (%s)::numeric - 1) end as wanted) w
		where seqrelid = $1::regclass and wanted <> present`, name, highest, lowest), name, next)
	if sqlState(err) == insufficientPrivilege {
		return change.TargetNotReady.Errorf("cannot advance the sequence %s on the target", name).Hintf("Run on the target: GRANT SELECT, UPDATE ON SEQUENCE %s TO Millrace's login, and try again.", name)
	}
	return err
}

// Advance implements datastore.Outfitter.
func (d *Datastore) Advance(ctx context.Context, table change.TableName, next map[string]int64) (err error) {
	defer d.explain(&err, change.TargetNotReady)
	type counter struct {
		Column, Sequence string
		Number           bool
	}
	counters, err := ask[[]counter](ctx, d.pool, `
		select coalesce(json_agg(json_build_object('column', attname, 'sequence', seqrelid::regclass::text,
			'number', coalesce(nullif(typbasetype, 0), atttypid)::regtype in ('int2', 'int4', 'int8', 'numeric'))), '[]')
		from pg_attribute join pg_type t on t.oid = atttypid left join pg_attrdef a on adrelid = attrelid and adnum = attnum, pg_sequence
		where attrelid = $1::regclass and attnum > 0 and not attisdropped
			and (attidentity <> '' and seqrelid = to_regclass(pg_get_serial_sequence($1::regclass::text, attname))
				or pg_get_expr(adbin, adrelid) = format('nextval(%L::regclass)', seqrelid::regclass))`, quoteTable(table))
	if err != nil || len(counters) == 0 {
		return err
	}
	return d.outfit(ctx, func(tx pgx.Tx) error {
		for _, c := range counters {
			var least *int64
			if n, known := next[c.Column]; known {
				least = &n
			}
			lowest, highest := "NULL", "NULL"
			if of := "(" + quote(c.Column) + ") FROM " + quoteTable(table); c.Number {
				lowest, highest = "SELECT min"+of, "SELECT max"+of
			}
			if err := advanceSequence(ctx, tx, c.Sequence, least, lowest, highest); err != nil {
				return err
			}
		}
		return nil
	})
}
