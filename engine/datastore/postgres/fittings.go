package postgres

import (
	"context"
	"regexp"
	"strings"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

// sequences describes each as a fitting. The server hides how far one has got from a login without a privilege on it.
// One that has been set, and not used since, is named as unused: only its own row tells where it stands.
const sequences = `
	sequences as (
		select s.seqrelid as id, d.refobjid as owner, d.refobjsubid as number, d.deptype = 'i' as internal, nspname, relname, seqincrement = 1 as steps,
			format('INCREMENT %s MINVALUE %s MAXVALUE %s START %s CACHE %s %sCYCLE', seqincrement, seqmin, seqmax, seqstart, seqcache,
				case when not seqcycle then 'NO ' end) as options,
			format_type(seqtypid, null) as type,
			case when has_sequence_privilege(s.seqrelid, 'SELECT, USAGE') then
				greatest(seqmin, least(seqmax, coalesce(pg_sequence_last_value(s.seqrelid)::numeric + seqincrement, seqstart))) end as next,
			case when has_sequence_privilege(s.seqrelid, 'SELECT') then
				case when pg_sequence_last_value(s.seqrelid) is null then s.seqrelid::regclass::text end end as unused
		from pg_sequence s join pg_class c on c.oid = s.seqrelid join pg_namespace n on n.oid = relnamespace
			left join pg_depend d on classid = 'pg_class'::regclass and objid = c.oid and refclassid = classid and deptype in ('a', 'i')
		where relpersistence <> 't')`

const sequenceFitting = `json_build_object('kind', 'sequence', 'schema', nspname, 'name', relname, 'native', 'AS ' || type || ' ' || options, 'next', next,
	'unused', unused, 'obstacle', case when next is null and owner is null then ` + grantOnSequence + ` end)`

const grantOnSequence = `format('run on the source: GRANT SELECT ON SEQUENCE %s TO %I', id::regclass, current_user)`

// askFittings runs a query for fittings, and looks up where their unused sequences stand.
func (d *Datastore) askFittings(ctx context.Context, query string, argument any) ([]datastore.Fitting, error) {
	found, err := ask[[]struct {
		datastore.Fitting
		Unused string
	}](ctx, d.pool, query, argument)
	fittings := make([]datastore.Fitting, len(found))
	for i, f := range found {
		if fittings[i] = f.Fitting; f.Unused != "" && err == nil {
			fittings[i].Next, err = ask[*int64](ctx, d.pool, "select last_value from "+f.Unused)
		}
	}
	return fittings, err
}

// columnNames takes a table and an array of its columns' numbers.
func columnNames(table, numbers string) string {
	return `array(select attname from unnest(` + numbers + `) with ordinality k(number, nth) join pg_attribute on attrelid = ` + table + ` and attnum = k.number order by nth)`
}

func quotedNames(names string) string {
	return `(select string_agg(quote_ident(name), ', ' order by nth) from unnest(` + names + `) with ordinality q(name, nth))`
}

// describeFittings cuts the names of tables off the server's own definitions, since the target's may differ.
var describeFittings = `
	with ` + sequences + `, actions(code, words) as (values ('r', 'RESTRICT'), ('c', 'CASCADE'), ('n', 'SET NULL'), ('d', 'SET DEFAULT'))
	select coalesce(json_agg(fitting), '[]') from (
		select ` + sequenceFitting + ` from sequences where owner = $1 and not internal
		union all
		select json_build_object('kind', 'next value', 'name', relname, 'obstacle', ` + grantOnSequence + `) from sequences where owner = $1 and next is null
		union all
		select json_build_object('kind', 'domain', 'columns', array[attname], 'native', format_type(atttypid, atttypmod))
		from pg_attribute join pg_type t on t.oid = atttypid
		where attrelid = $1 and typtype = 'd' and (typnotnull or exists (select from pg_constraint where contypid in (t.oid, typbasetype)))
		union all
		select json_build_object('kind', case when id is null then 'default' else 'identity' end, 'columns', array[attname], 'next', next, 'unused', unused, 'portable', steps,
			'name', case when not internal then relname end,
			'native', case when internal then format('GENERATED %s AS IDENTITY (%s)', case attidentity when 'a' then 'ALWAYS' else 'BY DEFAULT' end, options)
				else coalesce(pg_get_expr(adbin, adrelid), pg_get_expr(typdefaultbin, 0)) end)
		from pg_attribute join pg_type t on t.oid = atttypid left join pg_attrdef on adrelid = attrelid and adnum = attnum
			left join sequences on owner = attrelid and number = attnum
				and (internal or pg_get_expr(adbin, adrelid) = format('nextval(%L::regclass)', id::regclass))
		where attrelid = $1 and not attisdropped and attgenerated = '' and (atthasdef or attidentity <> '' or typdefaultbin is not null)
		union all
		select json_build_object('kind', case when contype in ('u', 'x') then 'constraint' else 'index' end, 'name', i.relname, 'unique', indisunique,
			'columns', ` + columnNames("indrelid", "indkey[0:indnkeyatts - 1]") + `,
			'portable', indexprs is null and indpred is null and amname in ('btree', 'hash') and contype is distinct from 'x' and (indimmediate or indisprimary)
				and not coalesce((to_jsonb(x) ->> 'indnullsnotdistinct')::bool, false),
			'native', case when contype in ('u', 'x') then pg_get_constraintdef(k.oid) when not indisprimary then substr(pg_get_indexdef(indexrelid),
				length(format('CREATE %sINDEX %I ON %s%s ', case when indisunique then 'UNIQUE ' end, i.relname, case i.relkind when 'I' then 'ONLY ' end, indrelid::regclass)) + 1) end)
		from pg_index x join pg_class i on i.oid = indexrelid join pg_am a on a.oid = relam
			left join pg_constraint k on conindid = indexrelid and conrelid = indrelid and contype in ('u', 'x')
		where indrelid = $1 and indisvalid
		union all
		select json_build_object('kind', 'constraint', 'name', conname, 'native', pg_get_constraintdef(oid)) from pg_constraint where conrelid = $1 and contype = 'c'
		union all
		select json_build_object('kind', 'foreign key', 'name', conname, 'columns', own, 'references', theirs,
			'parent', json_build_object('schema', nspname, 'name', relname),
			'onDelete', (select words from actions where code = confdeltype::text), 'onUpdate', (select words from actions where code = confupdtype::text),
			'portable', not condeferred and (confmatchtype = 's' or cardinality(own) = 1) and 'd' not in (confdeltype, confupdtype) and to_jsonb(k) ->> 'confdelsetcols' is null,
			'obstacle', case when not starts_with(pg_get_constraintdef(k.oid), head) then 'Millrace cannot read its definition' end,
			'native', substr(pg_get_constraintdef(k.oid), length(head) + 1))
		from pg_constraint k join pg_class c on c.oid = confrelid join pg_namespace n on n.oid = relnamespace,
			lateral (select ` + columnNames("conrelid", "conkey") + ` as own, ` + columnNames("confrelid", "confkey") + ` as theirs) l,
			format('FOREIGN KEY (%s) REFERENCES %s(%s)', ` + quotedNames("own") + `, confrelid::regclass, ` + quotedNames("theirs") + `) head
		where conrelid = $1 and contype = 'f' and conparentid = 0
	) f(fitting)`

var castLiteral = regexp.MustCompile(`^'((?:[^']|'')*)'::[\w ."\[\]]+(?:\([\d,]+\)[\w ]*)?$`)

// Fittings implements datastore.Outfitter.
func (d *Datastore) Fittings(ctx context.Context, table change.TableID) (_ []datastore.Fitting, err error) {
	defer d.explain(&err, change.SourceNotReady)
	fittings, err := d.askFittings(ctx, describeFittings, uint32(table))
	for i, f := range fittings {
		if f.Kind != datastore.Default {
			continue
		}
		f = datastore.ValueFitting(f.Kind, f.Columns[0], f.Native)
		if m := castLiteral.FindStringSubmatch(f.Native); m != nil {
			f.Constant, f.Portable = []byte(strings.ReplaceAll(m[1], "''", "'")), true
		} else if f.Native == "true" || f.Native == "false" {
			f.Constant, f.Portable = []byte(f.Native[:1]), true
		}
		fittings[i] = f
	}
	return fittings, err
}

// describeSurroundings leaves out what belongs to an extension.
const describeSurroundings = `
	with ` + sequences + `, objects(catalog, id, schema, kind, name) as (
		select 'pg_class'::regclass, oid, relnamespace, case relkind when 'v' then 'view' when 'm' then 'materialized view' else 'foreign table' end, relname::text
			from pg_class where relkind in ('v', 'm', 'f')
		union all select 'pg_class'::regclass, oid, relnamespace, 'partitioning', relname from pg_class where relkind = 'p' and not relispartition
		union all select 'pg_class'::regclass, oid, relnamespace, 'inheritance', relname from pg_class
			where relkind = 'r' and not relispartition and oid in (select inhrelid from pg_inherits)
		union all select 'pg_proc'::regclass, oid, pronamespace, 'routine', format('%s(%s)', proname, pg_get_function_identity_arguments(oid)) from pg_proc
			where pronamespace in (select oid from pg_namespace where nspname = any ($1))
		union all select 'pg_class'::regclass, c.oid, relnamespace, 'trigger', relname || '.' || tgname from pg_trigger join pg_class c on c.oid = tgrelid
			where not tgisinternal and tgparentid = 0
		union all select 'pg_class'::regclass, c.oid, relnamespace, 'rule', relname || '.' || rulename from pg_rewrite join pg_class c on c.oid = ev_class where rulename <> '_RETURN'
		union all select 'pg_class'::regclass, c.oid, relnamespace, 'policy', relname || '.' || polname from pg_policy join pg_class c on c.oid = polrelid)
	select coalesce(json_agg(fitting order by fitting ->> 'kind', fitting ->> 'name'), '[]') from (
		select ` + sequenceFitting + ` from sequences where owner is null and nspname = any ($1)
		union all
		select json_build_object('kind', kind, 'schema', nspname, 'name', name) from objects join pg_namespace n on n.oid = schema
		where nspname = any ($1) and not exists (select from pg_depend where classid = catalog and objid = id and objsubid = 0 and deptype in ('e', 'i'))
	) f(fitting)`

// Surroundings implements datastore.Outfitter.
func (d *Datastore) Surroundings(ctx context.Context, schemas []string) (_ []datastore.Fitting, err error) {
	defer d.explain(&err, change.SourceNotReady)
	return d.askFittings(ctx, describeSurroundings, schemas)
}
