package postgres

import (
	"context"
	"fmt"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

// Tables implements datastore.Datastore.
func (d *Datastore) Tables(ctx context.Context) (_ datastore.Listing, err error) {
	defer d.explain(&err, change.SourceNotReady)
	listing, err := ask[datastore.Listing](ctx, d.pool, `
		with schemas as (
			select oid, nspname from pg_namespace where nspname !~ '^pg_' and nspname <> 'information_schema')
		select json_build_object(
			'schemas', (select json_agg(nspname) from schemas),
			'tables', json_agg(json_build_object(
				'id', c.oid::int8,
				'name', json_build_object('schema', nspname, 'name', relname),
				'view', relkind in ('v', 'm'),
				'unmappable', case
					when relname = $1 then 'holds Millrace''s bookmarks'
					when relkind = 'v' then 'is a view'
					when relkind = 'm' then 'is a materialized view'
					when relkind = 'f' then 'is a foreign table'
					when relispartition then 'is a partition of ' || pg_partition_root(c.oid)
				end) order by nspname, relname))
		from pg_class c join schemas s on s.oid = relnamespace
		where relkind in ('r', 'p', 'v', 'm', 'f')`, datastore.BookmarkTable)
	if err == nil {
		listing.DefaultSchema, listing.Lowers = *d.defaultSchema.Load(), true
	}
	return listing, err
}

// Describe implements datastore.Datastore.
func (d *Datastore) Describe(ctx context.Context, tables []change.TableID) (_ map[change.TableID]*change.Table, err error) {
	defer d.explain(&err, change.SourceNotReady)
	relations, err := d.describe(ctx, d.pool, tables...)
	described := map[change.TableID]*change.Table{}
	for id, r := range relations {
		described[id] = r.table()
	}
	return described, err
}

// Indexes implements datastore.Database.
func (d *Datastore) Indexes(ctx context.Context, table change.TableID) (_ []string, err error) {
	defer d.explain(&err, change.SourceNotReady)
	return ask[[]string](ctx, d.pool, `select array(select relname::text from pg_index join pg_class c on c.oid = indexrelid where indrelid = $1)`, uint32(table))
}

// Sizes implements datastore.Source. A table that was never analyzed is taken to have rows of 100 bytes.
func (d *Datastore) Sizes(ctx context.Context, tables []change.TableID) (_ map[change.TableID]datastore.Size, err error) {
	defer d.explain(&err, change.SourceNotReady)
	return ask[map[change.TableID]datastore.Size](ctx, d.pool, `
		select coalesce(json_object_agg(root, json_build_object('rows', rows, 'bytes', bytes)), '{}') from (
			select root, sum(pg_table_size(c.oid))::int8 as bytes,
				sum(pg_relation_size(c.oid) * case when relpages > 0 and reltuples > 0
					then reltuples / relpages / current_setting('block_size')::int else 0.01 end)::int8 as rows
			from unnest($1::oid[]) root
				join pg_class c on c.oid = any (root || array(select relid::oid from pg_partition_tree(root)))
			group by root) sizes`, oids(tables))
}

// Parents implements datastore.Target.
func (d *Datastore) Parents(ctx context.Context) (_ map[change.TableName][]change.TableName, err error) {
	defer d.explain(&err, change.TargetNotReady)
	keys, err := ask[[]struct{ Child, Parent change.TableName }](ctx, d.pool, `
		with named as (
			select c.oid, json_build_object('schema', nspname, 'name', relname) as name
			from pg_class c join pg_namespace n on n.oid = relnamespace)
		select coalesce(json_agg(json_build_object('child', child.name, 'parent', parent.name)), '[]')
		from pg_constraint
			join named child on child.oid = coalesce(pg_partition_root(conrelid), conrelid)
			join named parent on parent.oid = coalesce(pg_partition_root(confrelid), confrelid)
		where contype = 'f'`)
	parents := map[change.TableName][]change.TableName{}
	for _, key := range keys {
		parents[key.Child] = append(parents[key.Child], key.Parent)
	}
	return parents, err
}

// HasRows implements datastore.Database.
func (d *Datastore) HasRows(ctx context.Context, table change.TableName) (_ bool, err error) {
	defer d.explain(&err, change.TargetNotReady)
	return ask[bool](ctx, d.pool, fmt.Sprintf("select exists (select from %s)", quoteTable(table)))
}
