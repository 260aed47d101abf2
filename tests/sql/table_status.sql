source>   CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (id int PRIMARY KEY); CREATE UNLOGGED TABLE c (id int);
          INSERT INTO a VALUES (1); INSERT INTO b VALUES (1); INSERT INTO c VALUES (1);
include>  setup/subscribe.sql
millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'a'; EXEC sys.sp_cdc_map_table 'FINANCE', 'b'; EXEC sys.sp_cdc_map_table 'FINANCE', 'c', @method = 'refresh';

# A capture point takes the place of a copy, even before the first start.
millrace> EXEC sys.sp_cdc_mark_capture_point 'FINANCE', 'c';
----
ERROR 50001: public.c has the method refresh...

millrace> EXEC sys.sp_cdc_mark_capture_point 'FINANCE', 'b';
source>   INSERT INTO b VALUES (2);

# A refresh copies what is flagged, mirrors nothing, and leaves the subscription stopped.
millrace> EXEC sys.sp_cdc_refresh 'FINANCE';
----
NOTICE: Copied public.a to public.a: 1 row.
NOTICE: Copied public.c to public.c: 1 row.

millrace> SELECT state FROM sys.cdc_subscriptions;
----
INACTIVE

millrace> SELECT source_table, method, status FROM sys.cdc_table_mappings;
----
public.a|MIRROR|ACTIVE
public.b|MIRROR|ACTIVE
public.c|REFRESH|PARKED

target>   SELECT count(*) FROM b;
----
0

millrace> EXEC sys.sp_cdc_refresh 'FINANCE';
----
NOTICE: No table is flagged for refresh.

source>   INSERT INTO a VALUES (2); INSERT INTO c VALUES (2);
millrace> EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';
compare>  a
target>   SELECT (SELECT array_agg(id) FROM b), (SELECT array_agg(id) FROM c);
----
{2}|{1}

# A parked table misses its changes, and is out of scope for a refresh of all.
millrace> EXEC sys.sp_cdc_park_table 'FINANCE', 'b';
source>   INSERT INTO b VALUES (3); INSERT INTO a VALUES (3);
millrace> EXEC sys.sp_cdc_refresh 'FINANCE', @all = 1; EXEC sys.sp_cdc_wait 'FINANCE';
compare>  a c
millrace> EXEC sys.sp_cdc_mark_capture_point 'FINANCE', 'b';
source>   INSERT INTO b VALUES (4);
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
target>   SELECT array_agg(id ORDER BY id) FROM b;
----
{2,4}

# A capture point discards the changes that were waiting, for that table alone.
millrace> EXEC sys.sp_cdc_end_replication 'FINANCE';
source>   INSERT INTO b VALUES (5); INSERT INTO a VALUES (5);
millrace> EXEC sys.sp_cdc_mark_capture_point 'FINANCE', 'b';
source>   INSERT INTO b VALUES (6);
millrace> EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';
compare>  a
target>   SELECT array_agg(id ORDER BY id) FROM b;
----
{2,4,6}

# It is refused for a target that cannot be equal.
millrace> EXEC sys.sp_cdc_park_table 'FINANCE', 'b';
source>   ALTER TABLE b ADD v int;
millrace> EXEC sys.sp_cdc_mark_capture_point 'FINANCE', 'b';
----
ERROR 50016: public.b cannot equal its source, where column v was added...

millrace> EXEC sys.sp_cdc_flag_for_refresh 'FINANCE', '*.*'; EXEC sys.sp_cdc_wait 'FINANCE';
compare>  *

# A scheduled end stops at what the source had committed.
millrace> EXEC sys.sp_cdc_end_replication 'FINANCE';
source>   INSERT INTO a VALUES (7);
millrace> EXEC sys.sp_cdc_start_mirror 'FINANCE', 'soon';
----
ERROR 50001: @scheduled_end cannot be 'soon'...

millrace> EXEC sys.sp_cdc_start_mirror 'FINANCE', 'now'; EXEC sys.sp_cdc_wait 'FINANCE';
compare>  a
await>    SELECT state FROM sys.cdc_subscriptions;
----
INACTIVE

millrace> EXEC sys.sp_cdc_wait 'FINANCE';
source>   INSERT INTO a VALUES (8);
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
----
ERROR 50019: ...scheduled end...

millrace> EXEC sys.sp_cdc_start_mirror 'FINANCE', '2001-01-01T00:00:00+02:00';
await>    SELECT state FROM sys.cdc_subscriptions;
----
INACTIVE

target>   SELECT max(id) FROM a;
----
7

millrace> EXEC sys.sp_cdc_start_mirror 'FINANCE', '2999-01-01 18:00+02:00'; EXEC sys.sp_cdc_wait 'FINANCE'; SELECT state FROM sys.cdc_subscriptions;
----
MIRRORING

source>   INSERT INTO a VALUES (9);
millrace> EXEC sys.sp_cdc_end_replication 'FINANCE', @scheduled_end = 'now'; SELECT state FROM sys.cdc_subscriptions;
----
INACTIVE

compare>  a
