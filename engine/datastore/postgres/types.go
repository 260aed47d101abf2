package postgres

import (
	"context"
	"maps"
	"slices"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

// pgType is a row of pg_type.
type pgType struct {
	OID uint32
	// Name is qualified, quoted, and takes no modifier when used in a cast.
	Name, Schema string
	// Kind is pg_type's letter.
	Kind string
	// Nested is set for arrays and composites, which unnest would flatten.
	Nested bool
	// TextOnly is set if the binary form is missing, refers to this server, or is not always read back.
	TextOnly bool
	// MadeOf lists the element, base, subtype or attribute types, and Modifier is a domain's.
	MadeOf   []uint32
	Modifier int32
	// Forms describes what stored values mean. A form that goes has changed those values.
	Forms []string
	// Equals is the equality operator.
	Equals string
	Create string
}

// typeSet holds some types and all that they are made of.
type typeSet map[uint32]pgType

const describeTypes = `
	with recursive used(oid) as (
		select unnest($1::oid[])
		union
		select part from used join pg_type t using (oid), lateral (` + typeParts + `) parts(part)
	)
	select coalesce(json_object_agg(t.oid, json_build_object(
		'oid', t.oid::int8, 'name', format_type(t.oid, -1), 'schema', nspname, 'kind', typtype,
		'nested', typarray = 0 or typcategory = 'A' or typtype = 'c', 'modifier', typtypmod,
		'textOnly', typsend = 0 or typreceive = 0
			or nspname = 'pg_catalog' and (typname like 'reg%' or typname in ('tsquery', 'int2vector', 'oidvector')),
		'madeOf', (select json_agg(part::int8) from (` + typeParts + `) parts(part)),
		'forms', case typtype
			when 'e' then (select json_agg(e.oid || '=' || enumlabel) from pg_enum e where enumtypid = t.oid)
			when 'c' then json_build_array(attributes) end,
		'equals', format('OPERATOR(%s.=)', coalesce(
			(select oprnamespace::regnamespace::text from pg_operator where oprname = '=' and oprleft = t.oid and oprright = t.oid order by oid limit 1),
			'pg_catalog')),
		'create', case
			when nspname in ('pg_catalog', 'information_schema') then null
			when extname is not null then format('CREATE EXTENSION IF NOT EXISTS %I SCHEMA %I', extname, nspname)
			when typtype = 'e' then format('CREATE TYPE %s AS ENUM (%s)', t.oid::regtype,
				(select string_agg(quote_literal(enumlabel), ', ' order by enumsortorder) from pg_enum where enumtypid = t.oid))
			when typtype = 'c' then format('CREATE TYPE %s AS (%s)', t.oid::regtype, attributes)
			when typtype = 'd' then concat_ws(' ', 'CREATE DOMAIN', t.oid::regtype, 'AS', format_type(typbasetype, typtypmod),
				'COLLATE ' || nullif(typcollation, 0)::regcollation, case when typnotnull then 'NOT NULL' end,
				(select string_agg(format('CONSTRAINT %I %s', conname, pg_get_constraintdef(oid)), ' ' order by conname)
				from pg_constraint where contypid = t.oid and contype = 'c' and convalidated))
			when typtype = 'r' then (
				select format('CREATE TYPE %s AS RANGE (subtype = %s, multirange_type_name = %s%s)', t.oid::regtype,
					format_type(rngsubtype, -1), rngmultitypid::regtype, ', collation = ' || nullif(rngcollation, 0)::regcollation)
				from pg_range where rngtypid = t.oid)
		end)), '{}')
	from used join pg_type t using (oid) join pg_namespace n on n.oid = typnamespace
		left join pg_depend on classid = 'pg_type'::regclass and objid = t.oid and deptype = 'e'
		left join pg_extension x on x.oid = refobjid,
		lateral (
			select string_agg(format('%I %s', attname, format_type(atttypid, atttypmod)), ', ' order by attnum) as attributes
			from pg_attribute where attrelid = typrelid and attnum > 0 and not attisdropped) a`

const typeParts = `
	select t.typelem where t.typelem <> 0
	union all select t.typbasetype where t.typbasetype <> 0
	union all select rngsubtype from pg_range where rngtypid = t.oid
	union all select rngtypid from pg_range where rngmultitypid = t.oid
	union all select atttypid from pg_attribute where attrelid = t.typrelid and attnum > 0 and not attisdropped`

// loadTypes remembers the types that are compiled into the server, since those never change.
func (d *Datastore) loadTypes(ctx context.Context, q querier, used []uint32) (typeSet, error) {
	const firstUnfixedOID = 10_000
	var fixed typeSet
	if known := d.fixedTypes.Load(); known != nil {
		fixed = *known
	}
	if !slices.ContainsFunc(used, func(oid uint32) bool { return fixed[oid].OID == 0 }) {
		return fixed, nil
	}
	slices.Sort(used)
	types, err := ask[typeSet](ctx, q, describeTypes, slices.Compact(used))
	more := typeSet{}
	maps.Copy(more, fixed)
	for oid, t := range types {
		if !slices.ContainsFunc(types.closure(oid), func(t pgType) bool { return t.OID >= firstUnfixedOID }) {
			more[oid] = t
		}
	}
	d.fixedTypes.Store(&more)
	return types, err
}

// resolve looks through domains.
func (s typeSet) resolve(oid uint32, modifier int32) (pgType, int32) {
	t := s[oid]
	for t.Kind == "d" {
		t, modifier = s[t.MadeOf[0]], max(modifier, t.Modifier)
	}
	return t, modifier
}

// closure returns these types and what they are made of, each once and after its own parts.
func (s typeSet) closure(roots ...uint32) []pgType {
	var ordered []pgType
	seen := map[uint32]bool{}
	var visit func(oids []uint32)
	visit = func(oids []uint32) {
		for _, oid := range oids {
			if !seen[oid] {
				seen[oid] = true
				visit(s[oid].MadeOf)
				ordered = append(ordered, s[oid])
			}
		}
	}
	visit(roots)
	return ordered
}

// usedTypes returns the closure of the columns' types.
func (r *relation) usedTypes() []pgType {
	var used []uint32
	for _, a := range r.Columns {
		used = append(used, a.TypeOID)
	}
	return r.types.closure(used...)
}

// Types implements datastore.Source.
func (d *Datastore) Types(ctx context.Context, tables []change.TableID) (needed []datastore.UserType, err error) {
	defer d.explain(&err, change.SourceNotReady)
	relations, err := d.describe(ctx, d.pool, tables...)
	listed := map[uint32]bool{}
	for _, r := range relations {
		for _, t := range r.usedTypes() {
			if t.Create != "" && !listed[t.OID] {
				listed[t.OID] = true
				needed = append(needed, datastore.UserType{Schema: t.Schema, Name: t.Name, Create: t.Create})
			}
		}
	}
	return needed, err
}
