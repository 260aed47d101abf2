# A created target has the source's types, key and NOT NULLs, and the types that those are made from.
source>   CREATE SCHEMA kinds;
          CREATE TYPE kinds.mood AS ENUM ('sad', 'it''s, "ok"', '😀');
          ALTER TYPE kinds.mood ADD VALUE 'low' BEFORE 'sad';
          CREATE DOMAIN kinds.price AS numeric(8,2) NOT NULL CHECK (VALUE >= 0);
          CREATE DOMAIN small_price AS kinds.price CHECK (VALUE < 100);
          CREATE TYPE offer AS (gone int, mood kinds.mood, prices kinds.price[]);
          ALTER TYPE offer DROP ATTRIBUTE gone;
          CREATE TYPE floatrange AS RANGE (subtype = float8);
source>   CREATE TABLE t (
            gone int, region varchar(10) COLLATE "POSIX", id bigint, note char(3) NOT NULL DEFAULT 'abc', at timestamptz(3),
            span interval day to second(1), bits bit(4), moods kinds.mood[], price small_price, offer offer, spans floatmultirange,
            PRIMARY KEY (id, region) INCLUDE (note));
          ALTER TABLE t DROP COLUMN gone;
          CREATE TABLE no_columns ();
          CREATE TABLE same_types (mood kinds.mood PRIMARY KEY);
          INSERT INTO t VALUES ('n', 1, 'a', now(), '1 day', '1010', '{low,😀}', 9.5, '(sad,{1.50})', '{[1,2)}');
          INSERT INTO no_columns DEFAULT VALUES;
include>  setup/mirror.sql

target>   SELECT attname, format_type(atttypid, atttypmod), attnotnull FROM pg_attribute
          WHERE attrelid = 't'::regclass AND attnum > 0 ORDER BY attnum;
----
region|character varying(10)|t
id|bigint|t
note|character(3)|t
at|timestamp(3) with time zone|f
span|interval day to second(1)|f
bits|bit(4)|f
moods|kinds.mood[]|f
price|small_price|f
offer|offer|f
spans|floatmultirange|f

target>   SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = 't'::regclass AND contype = 'p';
----
PRIMARY KEY (id, region)

target>   SELECT pg_collation_for(region) FROM t;
----
"POSIX"

target>   SELECT enumlabel FROM pg_enum ORDER BY enumsortorder;
----
low
sad
it's, "ok"
😀

target>   SELECT 100::small_price;
----
ERROR 23514: ...

target>   SELECT (-1)::small_price;
----
ERROR 23514: ...

target>   SELECT NULL::small_price;
----
ERROR 23502: ...

source>   UPDATE t SET offer = '(low,"{2,3}")', note = 'b';
          INSERT INTO same_types SELECT unnest(enum_range(NULL::kinds.mood));
          DELETE FROM no_columns; INSERT INTO no_columns SELECT FROM generate_series(1, 3);
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
compare>  *

# A label that the target lacks stops the subscription until it is added.
source>   ALTER TYPE kinds.mood ADD VALUE 'glad';
source>   INSERT INTO same_types VALUES ('glad');
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
----
ERROR 50017: ...same_types...glad...

target#   ALTER TYPE kinds.mood ADD VALUE 'glad';
millrace> EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';
compare>  *

# A type's extension is created too. If that takes a superuser, the error says what to run.
source#   CREATE EXTENSION citext; CREATE EXTENSION earthdistance CASCADE;
source>   CREATE TABLE emails (address citext PRIMARY KEY); INSERT INTO emails VALUES ('Someone');
          CREATE TABLE places (at earth); INSERT INTO places VALUES (ll_to_earth(51.5, 0));
millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'emails';
millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'places';
----
ERROR 50014: ...CREATE EXTENSION ...earthdistance...

target#   CREATE EXTENSION earthdistance CASCADE;
millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'places'; EXEC sys.sp_cdc_wait 'FINANCE';
compare>  *
