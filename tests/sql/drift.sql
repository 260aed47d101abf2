source>   CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t VALUES (701, 0), (702, 0), (703, 0);
          CREATE TABLE steps (n int);
          CREATE TABLE k (v text); INSERT INTO k VALUES ('only');
include>  setup/mirror.sql

# An update finds no row. Earlier transactions are applied, and nothing of this one or those after.
millrace> EXEC sys.sp_cdc_end_replication 'FINANCE';
target>   DELETE FROM t WHERE id = 701;
source>   INSERT INTO steps VALUES (1);
source>   INSERT INTO steps VALUES (2); UPDATE t SET v = 1;
source>   INSERT INTO steps VALUES (3);
millrace> EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';
----
ERROR 50017: ...public.t...701...

target>   SELECT (SELECT array_agg(n) FROM steps), (SELECT max(v) FROM t);
----
{1}|0

millrace> SELECT state, last_error FROM sys.cdc_subscriptions;
----
FAILED|...public.t...701...

millrace> SELECT subscription, message FROM sys.cdc_events WHERE severity = 'ERROR';
----
FINANCE|...701...

# Starting again skips nothing, and goes on once the row is back.
millrace> EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';
----
ERROR 50017: ...701...

target>   INSERT INTO t VALUES (701, 0);
millrace> EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE'; SELECT state, last_error FROM sys.cdc_subscriptions;
----
MIRRORING|NULL

compare>  *

# A delete finds no row.
target>   DELETE FROM t WHERE id = 702;
source>   DELETE FROM t WHERE id > 701;
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
----
ERROR 50017: ...public.t...702...

target>   INSERT INTO t VALUES (702, 0);
millrace> EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';

# An insert finds one.
target>   INSERT INTO t VALUES (704, -1);
source>   INSERT INTO t VALUES (704, 0);
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
----
ERROR 50017: ...public.t...704...

target>   DELETE FROM t WHERE id = 704;
millrace> EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';

# A constraint of the target's refuses a row.
target#   ALTER TABLE t ADD CONSTRAINT positive CHECK (v >= 0);
source>   INSERT INTO t VALUES (705, 1), (706, -1), (707, 1);
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
----
ERROR 50017: ...public.t...706...

target#   ALTER TABLE t DROP CONSTRAINT positive;
millrace> EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';
compare>  *

# A keyless row has been edited. A refresh is the other cure.
target>   UPDATE k SET v = 'edited';
source>   UPDATE k SET v = 'new'; INSERT INTO steps VALUES (4);
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
----
ERROR 50017: ...public.k...only...

millrace> EXEC sys.sp_cdc_flag_for_refresh 'FINANCE', 'k'; EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';
compare>  *

# The whole table is gone.
target#   DROP TABLE steps;
source>   INSERT INTO steps VALUES (5);
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
----
ERROR 50014: ...steps...
