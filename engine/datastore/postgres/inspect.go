package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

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

// Complete implements datastore.Completer. A column that has since been dropped reads as NULL.
func (d *Datastore) Complete(ctx context.Context, table *change.Table, row change.Row) (whole change.Row, err error) {
	defer d.explain(&err, change.SourceNotReady)
	relations, err := d.describe(ctx, d.pool, table.ID)
	r := relations[table.ID]
	if r == nil {
		return nil, err
	}
	now := r.table()
	var wanted []int
	var selected, terms []string
	var params [][]byte
	var sent, received []int16
	for i, c := range table.Columns {
		column, equals := "NULL", "="
		if at := now.ColumnWithID(c.ID); at >= 0 {
			base, _ := r.types.resolve(r.Columns[at].TypeOID, -1)
			column, equals = quote(now.Columns[at].Name), base.Equals
		}
		if slices.Contains(table.Identity, i) {
			params, sent = append(params, parameter(row[i])), append(sent, formatOf(c.Encoding))
			terms = append(terms, fmt.Sprintf("%s::%s %s $%d::%[2]s", column, c.Type.Base, equals, len(params)))
		} else if row[i].State == change.Absent && c.Generated == "" {
			wanted, selected, received = append(wanted, i), append(selected, column+"::"+c.Type.Base), append(received, formatOf(c.Encoding))
		}
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	err = d.pool.AcquireFunc(ctx, func(conn *pgxpool.Conn) error {
		query := fmt.Sprintf("SELECT %s FROM %s WHERE %s", strings.Join(selected, ", "), r.only(), strings.Join(terms, " AND "))
		result := conn.Conn().PgConn().ExecParams(ctx, query, params, nil, sent, received).Read()
		if len(result.Rows) > 0 {
			whole = slices.Clone(row)
			for i, data := range result.Rows[0] {
				whole[wanted[i]] = change.ValueOf(data)
			}
		}
		return result.Err
	})
	return whole, err
}
