package postgres

import "context"

// describeRebuilds lists the indexes of table $1 that can be dropped and made again with nothing lost and nobody the wiser:
// their definition says all there is to them, and nothing depends on them. A published table keeps its own, since
// its rows would be logged without a key, and so does any table if an event trigger would hear of it.
const describeRebuilds = `
	select coalesce(json_agg(json_build_object(
		'drop', case when k.oid is null then format('DROP INDEX %s', x.oid::regclass)
			else format('ALTER TABLE %s DROP CONSTRAINT %I', c.oid::regclass, conname) end,
		'create', array_remove(array[pg_get_indexdef(x.oid), case when k.oid is not null then
			format('ALTER TABLE %s ADD CONSTRAINT %I %s USING INDEX %I', c.oid::regclass, conname,
				case contype when 'p' then 'PRIMARY KEY' else 'UNIQUE' end, x.relname) end], null)) order by x.oid), '[]')
	from pg_class c join pg_index i on indrelid = c.oid join pg_class x on x.oid = indexrelid
		left join pg_constraint k on conindid = x.oid and conrelid = c.oid and contype in ('p', 'u')
	where c.oid = $1::oid and c.relkind = 'r' and pg_has_role(c.relowner, 'USAGE') and has_schema_privilege(c.relnamespace, 'CREATE')
		and not c.relhassubclass
		and not exists (select from pg_publication_tables where (quote_ident(schemaname), tablename) = (c.relnamespace::regnamespace::text, c.relname))
		and not exists (select from pg_event_trigger where evtenabled in ('A', 'R'))
		and x.relam = (select oid from pg_am where amname = 'btree') and x.reltablespace = 0
		and indisvalid and indimmediate and indexprs is null and indpred is null and not (indisexclusion or indisclustered or indisreplident)
		and not exists (select from pg_description where (classoid, objoid) in (('pg_class'::regclass, x.oid), ('pg_constraint'::regclass, k.oid)))
		and not exists (select from pg_depend where classid = 'pg_class'::regclass and objid = x.oid and deptype in ('e', 'x'))
		and not exists (select from pg_depend where refclassid = 'pg_class'::regclass and refobjid = x.oid)
		and not exists (select from pg_depend where refclassid = 'pg_constraint'::regclass and refobjid = k.oid and objid <> x.oid)`

// dropIndexes drops what indexes it can of a table that the transaction has truncated, and so has to itself. It returns the
// statements that put them back. Sorting the rows once costs far less than placing each in an index.
func (w *writer) dropIndexes(ctx context.Context, l *layout) (rebuild []string, _ error) {
	type index struct {
		Drop   string
		Create []string
	}
	indexes, err := ask[[]index](ctx, w.conn, describeRebuilds, uint32(l.ID))
	if len(indexes) == 0 {
		return nil, err
	}
	w.queue("SET LOCAL default_tablespace = ''", anyOutcome)
	for _, x := range indexes {
		w.queue(x.Drop, anyOutcome)
		rebuild = append(rebuild, x.Create...)
	}
	return rebuild, nil
}
