source>   CREATE TABLE t (id int PRIMARY KEY, code text NOT NULL, card text, due date); INSERT INTO t VALUES (1, 'a', '1111', '2020-01-01');
          CREATE TABLE k (code text, v int); INSERT INTO k VALUES ('a', 1);
include>  setup/subscribe.sql
millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 't'; EXEC sys.sp_cdc_map_table 'FINANCE', 'k', @key_columns = 'CODE'; EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';

# Rows are found by @key_columns, whatever their other values.
target>   UPDATE k SET v = -1; UPDATE t SET id = 100;
millrace> EXEC sys.sp_cdc_change_mapping 'FINANCE', 't', @key_columns = 'code', @exclude_columns = 'card';
----
NOTICE: public.t now has its rows found by code.
NOTICE: public.t no longer has its column card mapped.

source>   UPDATE k SET v = 2; UPDATE t SET code = 'b', card = '2222';
millrace> EXEC sys.sp_cdc_wait 'FINANCE'; SELECT key_columns, exclude_columns FROM sys.cdc_table_mappings;
----
code|NULL
code|card

compare>  k
target>   SELECT id, code, card FROM t;
----
1|b|1111

millrace> EXEC sys.sp_cdc_change_mapping 'FINANCE', 't', @exclude_columns = 'code';
----
ERROR 50014: nothing fills column code of public.t...

millrace> EXEC sys.sp_cdc_change_mapping 'FINANCE', 't', @key_columns = '', @exclude_columns = '';
----
NOTICE: public.t needs a refresh for the rows that it has already...

source>   SELECT relreplident FROM pg_class WHERE relname = 't';
----
d

millrace> EXEC sys.sp_cdc_change_mapping 'FINANCE', 't', @method = 'refresh'; EXEC sys.sp_cdc_wait 'FINANCE'; SELECT method, status FROM sys.cdc_table_mappings WHERE source_table = 'public.t';
----
REFRESH|PARKED

compare>  t
millrace> EXEC sys.sp_cdc_change_mapping 'FINANCE', 't', @method = 'mirror'; EXEC sys.sp_cdc_wait 'FINANCE';
----
NOTICE: public.t needs a refresh for that, and has been flagged.

source>   UPDATE t SET card = '3333';
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
compare>  t

# A value that an unlike target cannot hold stops the subscription, or becomes NULL and is counted.
source>   INSERT INTO t VALUES (2, 'c', NULL, 'infinity');
millrace> CREATE DATABASE here; EXEC sys.sp_cdc_add_subscription 'IN', 'shop', 'here'; EXEC sys.sp_cdc_map_table 'IN', 't'; EXEC sys.sp_cdc_refresh 'IN';
----
ERROR 50017: ...(id = 2)...@on_invalid...

millrace> EXEC sys.sp_cdc_change_mapping 'IN', 't', @on_invalid = 'null'; EXEC sys.sp_cdc_start_mirror 'IN'; EXEC sys.sp_cdc_wait 'IN';
source>   INSERT INTO t VALUES (3, 'd', NULL, '-infinity'), (4, 'e', NULL, 'infinity');
millrace> EXEC sys.sp_cdc_wait 'IN'; SELECT message FROM sys.cdc_events WHERE message LIKE '%became NULL';
----
1 value that dbo.t cannot hold became NULL
2 values that dbo.t cannot hold became NULL

millrace> USE here; SELECT id, due FROM t ORDER BY id;
----
1|2020-01-01
2|NULL
3|NULL
4|NULL
