package postgres

import (
	"context"
	"slices"

	"millrace/engine/change"
)

// relation is a table as the catalog has it.
type relation struct {
	ID          change.TableID
	Name        change.TableName
	Partitioned bool
	// Partition is set if the table is itself part of another.
	Partition bool
	Columns   []attribute
	// Last is the highest column number ever given, and Dropped has the transaction that dropped each that is gone.
	Last          change.ColumnID
	Dropped       map[change.ColumnID]uint32
	Key           []string
	KeyDeferrable bool
	Unique        []uniqueIndex
	// Parts are what holds the rows: the table itself, or its leaf partitions.
	Parts []part
	// Seen is a place in the log after everything that this reading reflects.
	Seen change.Offset
	// The reading reflects the transactions before Horizon, other than those Open.
	Horizon uint64
	Open    []uint64

	Owned, Readable, RowSecurity bool
	Owner, User                  string // quoted

	types typeSet
}

// reflects reports whether the reading shows all that txn did. The log has only the low half of an id, which wraps around.
func (r *relation) reflects(txn change.Txn) bool {
	return int32(txn.ID-r.Horizon) < 0 && !slices.ContainsFunc(r.Open, func(id uint64) bool { return uint32(id) == uint32(txn.ID) })
}

type uniqueIndex struct {
	Name    string
	Columns []string
	Primary bool
}

type attribute struct {
	Number     change.ColumnID
	Name       string
	TypeOID    uint32
	Modifier   int32
	TypeName   string
	Collation  string
	NotNull    bool
	HasDefault bool
	Generated  string
	Virtual    bool
	// Always is set for GENERATED ALWAYS AS IDENTITY.
	Always bool
	// Stamp changes when the column is given a type, even the one it had.
	Stamp string
}

type part struct {
	ID      change.TableID
	Name    string // quoted
	Logged  bool
	Foreign bool
	Owned   bool
	File    uint32
	// ReplicaIdentity is pg_class's letter; for "i", Index and IndexColumns say more.
	ReplicaIdentity string
	Index           string // quoted
	IndexColumns    []string
	// Published stamps its entry in our publication, and is empty without one that sends every change.
	Published string
	// Member is set if it is in the publication under its own name.
	Member bool
	// Order lists a partition's columns, which it may have in an order of its own.
	Order []string
	// Lineage stamps the attachments that lead to it from the root.
	Lineage string
	// Born is set if it has been part of the table since it was created.
	Born bool
	// Missing has, by column name, the value of the rows that were there when a column was added with a default.
	Missing map[string]string
}

// describeRelations takes no lock but for a generated column's expression, so a long ALTER TABLE does not
// hold it up. That is why it walks pg_inherits itself.
//
// ATTACH PARTITION updates every column of a table. So one that still has a column as old as
// its ctid was created as a partition. A rewrite updates a column whose default was added late,
// so a column with a default is stamped by that instead, which ALTER TYPE makes anew.
const describeRelations = `
	with recursive members as (
		select prrelid, r.oid || '/' || p.xmin as stamp
		from pg_publication p join pg_publication_rel r on prpubid = p.oid
		where pubname = $2 and pubinsert and pubupdate and pubdelete and pubtruncate and not pubviaroot
			and case when prrelid = any ($1::oid[]) or prrelid in (select inhrelid from pg_inherits) -- to_jsonb is slow, but 14 lacks these columns
				then to_jsonb(r) ->> 'prqual' is null and to_jsonb(r) ->> 'prattrs' is null end
	), tree(root, oid, lineage, born, published) as (
		select id, id, '', true, stamp from unnest($1::oid[]) id left join members on prrelid = id
		union all
		select root, c.oid, lineage || i.xmin || '/',
			born and exists (
				select from pg_attribute a join pg_attribute tid on tid.attrelid = a.attrelid and tid.attnum = -1
				where a.attrelid = c.oid and a.attnum > 0 and a.xmin = tid.xmin and a.cmin = tid.cmin),
			coalesce(published, stamp)
		from tree join pg_inherits i on inhparent = tree.oid and not inhdetachpending
			join pg_class c on c.oid = inhrelid and relispartition
			left join members on prrelid = c.oid
	), parts as (
		select root, json_agg(json_build_object(
			'id', c.oid::int8, 'name', format('%I.%I', nspname, relname),
			'logged', relpersistence = 'p', 'foreign', relkind = 'f', 'owned', pg_has_role(relowner, 'USAGE'),
			'file', relfilenode::int8, 'replicaIdentity', relreplident,
			'index', (select quote_ident(relname) from pg_class where oid = indexrelid),
			'indexColumns', (select json_agg(attname order by array_position(indkey, attnum)) from pg_attribute
				where attrelid = c.oid and attnum = any (indkey[0:indnkeyatts - 1])),
			'order', (select json_agg(attname order by attnum) from pg_attribute
				where relispartition and attrelid = c.oid and attnum > 0 and not attisdropped),
			'missing', (select json_object_agg(attname, array_to_string(attmissingval, '')) from pg_attribute
				where attrelid = c.oid and atthasmissing and not attisdropped),
			'member', stamp is not null, 'published', published, 'lineage', lineage, 'born', born) order by c.oid) as parts
		from tree join pg_class c using (oid) join pg_namespace n on n.oid = relnamespace
			left join members on prrelid = c.oid
			left join pg_index on indrelid = c.oid and indisreplident and indisvalid and relreplident = 'i'
		where relkind <> 'p'
		group by root
	)
	select coalesce(json_agg(json_build_object(
		'id', c.oid::int8, 'name', json_build_object('schema', nspname, 'name', relname),
		'partitioned', relkind = 'p', 'partition', relispartition, 'parts', parts, 'last', relnatts,
		'dropped', (select json_object_agg(attnum, xmin::text::int8) from pg_attribute where attrelid = c.oid and attisdropped),
		'columns', (
			select json_agg(json_build_object(
				'number', attnum, 'name', attname, 'typeOID', atttypid::int8, 'modifier', atttypmod,
				'typeName', format_type(atttypid, atttypmod),
				'collation', case when attcollation <> typcollation then attcollation::regcollation::text end,
				'notNull', attnotnull or typnotnull, 'hasDefault', atthasdef or attidentity <> '' or typdefault is not null,
				'generated', case when attgenerated <> '' then pg_get_expr(adbin, adrelid) end,
				'virtual', attgenerated = 'v', 'always', attidentity = 'a', 'stamp', coalesce('d' || d.oid, a.xmin::text)) order by attnum)
			from pg_attribute a join pg_type t on t.oid = atttypid
				left join pg_attrdef d on adrelid = attrelid and adnum = attnum
			where attrelid = c.oid and attnum > 0 and not attisdropped),
		'key', (select json_agg(attname order by array_position(indkey, attnum)) from pg_attribute
			where attrelid = c.oid and attnum = any (indkey[0:indnkeyatts - 1])),
		'keyDeferrable', not indimmediate,
		'unique', (
			select json_agg(json_build_object('name', x.relname, 'primary', u.indisprimary, 'columns', (
				select json_agg(attname order by array_position(u.indkey, attnum)) from pg_attribute
				where attrelid = c.oid and attnum = any (u.indkey[0:u.indnkeyatts - 1]))) order by x.oid)
			from pg_index u join pg_class x on x.oid = u.indexrelid
			where u.indrelid = c.oid and u.indisunique and u.indisvalid and u.indpred is null and u.indexprs is null),
		'seen', pg_current_wal_insert_lsn() - '0/0',
		'horizon', pg_snapshot_xmax(pg_current_snapshot())::text::int8,
		'open', array(select pg_snapshot_xip(pg_current_snapshot())::text::int8),
		'owned', pg_has_role(relowner, 'USAGE'), 'owner', relowner::regrole::text, 'user', quote_ident(current_user),
		'readable', has_schema_privilege(n.oid, 'USAGE') and has_table_privilege(c.oid, 'SELECT'),
		'rowSecurity', row_security_active(c.oid))), '[]')
	from pg_class c join pg_namespace n on n.oid = relnamespace
		left join pg_index on indrelid = c.oid and indisprimary
		left join parts on root = c.oid
	where c.oid = any ($1) and relkind in ('r', 'p')`

// describe reads tables from the catalog. One that is gone is left out.
func (d *Datastore) describe(ctx context.Context, q querier, ids ...change.TableID) (map[change.TableID]*relation, error) {
	list, err := ask[[]*relation](ctx, q, describeRelations, oids(ids), d.name)
	if err != nil {
		return nil, err
	}
	var used []uint32
	for _, r := range list {
		for _, a := range r.Columns {
			used = append(used, a.TypeOID)
		}
	}
	types, err := d.loadTypes(ctx, q, used)
	if err != nil {
		return nil, err
	}
	relations := make(map[change.TableID]*relation, len(list))
	for _, r := range list {
		r.types, relations[r.ID] = types, r
	}
	return relations, nil
}

func oids(ids []change.TableID) []uint32 {
	list := make([]uint32, len(ids))
	for i, id := range ids {
		list[i] = uint32(id)
	}
	slices.Sort(list)
	return slices.Compact(list)
}

// table returns the definition, with each column in the best encoding that its type allows.
func (r *relation) table() *change.Table {
	t := &change.Table{ID: r.ID, Name: r.Name, KeyDeferrable: r.KeyDeferrable}
	for _, a := range r.Columns {
		t.Columns = append(t.Columns, a.column(r.types))
	}
	t.Key, t.Identity = indexes(t, r.Key), indexes(t, r.identity())
	for _, u := range r.Unique {
		t.Unique = append(t.Unique, change.Index{Name: u.Name, Columns: indexes(t, u.Columns), Primary: u.Primary})
	}
	return t
}

func (a attribute) column(types typeSet) change.Column {
	base, modifier := types.resolve(a.TypeOID, a.Modifier)
	c := change.Column{
		ID: a.Number, Name: a.Name, Encoding: change.PostgresBinary, NotNull: a.NotNull, HasDefault: a.HasDefault, Generated: a.Generated,
		Type: change.Type{Name: a.TypeName, Base: base.Name, Modifier: modifier, Enum: base.Kind == "e", Collation: a.Collation},
	}
	if slices.ContainsFunc(types.closure(a.TypeOID), func(t pgType) bool { return t.TextOnly }) {
		c.Encoding = change.PostgresText
	}
	return c
}

func indexes(t *change.Table, names []string) []int {
	var found []int
	for _, name := range names {
		found = append(found, t.ColumnNamed(name))
	}
	return found
}

// ready reports whether every change to the table reaches the stream in a usable form.
func (r *relation) ready() bool {
	return !slices.ContainsFunc(r.Parts, func(p part) bool { return p.Published == "" || !p.Logged || !r.identifies(p) })
}

// only returns the table's name for a statement that must leave out the tables which inherit from it.
func (r *relation) only() string {
	if r.Partitioned {
		return quoteTable(r.Name)
	}
	return "ONLY " + quoteTable(r.Name)
}
