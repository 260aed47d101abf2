CREATE TABLE makers (id serial PRIMARY KEY, code char(3) NOT NULL UNIQUE, "Full Name" varchar(40) DEFAULT 'it''s', joined timestamptz DEFAULT now())
CREATE TABLE parts (maker int REFERENCES makers ON DELETE CASCADE, n int8, price numeric(9,2) DEFAULT 1.50 CHECK (price > 0), ok bool DEFAULT true, made timestamp(3), tags text[], token uuid DEFAULT gen_random_uuid(), w real, day date, body bytea, doc jsonb, PRIMARY KEY (n, maker))
CREATE INDEX by_price ON parts (price, made)
CREATE VIEW cheap AS SELECT n, price, price * 2 AS twice FROM parts WHERE price < 2
SELECT relname, relkind, relnatts, relhasindex, relchecks FROM pg_class WHERE relnamespace = 'dbo'::regnamespace AND relkind <> 'S' AND relname <> 'parts_maker_fkey'
SELECT attrelid::regclass::text, attname, attnum, format_type(atttypid, atttypmod), attnotnull, attlen, attstorage FROM pg_attribute WHERE attrelid IN ('parts'::regclass, 'dbo.makers'::regclass, 'cheap'::regclass, 'by_price'::regclass) AND attnum > 0
SELECT adnum, pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = 'parts'::regclass OR adrelid = 'makers'::regclass AND adnum > 1
SELECT conname, contype, conkey, confkey, confdeltype, conindid::regclass::text, pg_get_constraintdef(oid) FROM pg_constraint WHERE connamespace = 'dbo'::regnamespace AND contype <> 'c'
SELECT conname, conkey FROM pg_constraint WHERE connamespace = 'dbo'::regnamespace AND contype = 'c'
SELECT indkey, indisunique, indisprimary, pg_get_indexdef(indexrelid), pg_get_indexdef(indexrelid, 1, true) FROM pg_index WHERE indexrelid IN ('by_price'::regclass, 'parts_pkey'::regclass)
SELECT tablename FROM pg_tables WHERE schemaname = current_schema() UNION ALL SELECT viewname FROM pg_views WHERE schemaname = 'dbo'
SELECT typname, typlen, typtype, typcategory, typelem, typarray, typbyval, typispreferred FROM pg_type WHERE oid IN (16, 17, 20, 25, 700, 1007, 1043, 1184, 1700, 2950, 3802)
SELECT typname FROM pg_type WHERE typinput = 'pg_catalog.array_in'::regproc AND typelem IN (23, 25)
SELECT 'int'::regtype, 'character varying(3)'::regtype::oid, 'pg_catalog.int8[]'::regtype, 'pg_class'::regclass::oid, to_regclass('none'), to_regtype('absent'), pg_table_is_visible('parts'::regclass)
SELECT 'none'::regclass -- fails
SELECT table_name::text, table_type::text FROM information_schema.tables WHERE table_schema = 'dbo'
SELECT table_name::text, column_name::text, ordinal_position::int, is_nullable::text, data_type::text, udt_name::text, character_maximum_length::int, numeric_precision::int, numeric_scale::int, datetime_precision::int FROM information_schema.columns WHERE table_schema = 'dbo'
SELECT constraint_name::text, table_name::text, constraint_type::text FROM information_schema.table_constraints WHERE table_schema = 'dbo' AND constraint_name NOT LIKE '%not_null'
SELECT constraint_name::text, column_name::text, ordinal_position::int, position_in_unique_constraint::int FROM information_schema.key_column_usage WHERE table_schema = 'dbo'
SELECT constraint_name::text, unique_constraint_name::text, update_rule::text, delete_rule::text FROM information_schema.referential_constraints
SELECT constraint_name::text, table_name::text, column_name::text FROM information_schema.constraint_column_usage WHERE table_schema = 'dbo'
SELECT has_table_privilege('parts', 'select, insert'), has_schema_privilege('dbo', 'USAGE'), has_table_privilege(current_user, 'pg_class', 'UPDATE')
SELECT pg_backend_pid() > 0, pg_typeof(pg_backend_pid())
