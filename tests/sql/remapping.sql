# Tables are mapped, flagged and unmapped while the subscription runs.
source>   CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t VALUES (1, 1);
          CREATE SCHEMA later; CREATE TABLE later.k (v int); INSERT INTO later.k VALUES (1);
include>  setup/subscribe.sql
millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 't'; EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';

source>   INSERT INTO later.k VALUES (2);
millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'later.k';
source>   INSERT INTO later.k VALUES (3); UPDATE later.k SET v = v + 10; UPDATE t SET v = 2;
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
compare>  *

# A refresh repairs the table that is flagged, and no other.
target>   DELETE FROM later.k; INSERT INTO later.k VALUES (99); INSERT INTO t VALUES (99, 99);
millrace> EXEC sys.sp_cdc_flag_for_refresh 'FINANCE', 'later.*'; EXEC sys.sp_cdc_wait 'FINANCE';
compare>  *
----
public.t: 1 extra (99,99)

millrace> EXEC sys.sp_cdc_flag_for_refresh 'FINANCE', 't'; EXEC sys.sp_cdc_flag_for_refresh 'FINANCE', 't';
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
compare>  *

# An unmapped table keeps its rows and gets no more.
millrace> EXEC sys.sp_cdc_unmap_table 'FINANCE', 'later.k';
source>   INSERT INTO later.k VALUES (4); UPDATE t SET v = 3;
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
compare>  *
----
later.k: 1 missing (4)

millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'later.k';
----
NOTICE: ...later.k...rows...

millrace> EXEC sys.sp_cdc_wait 'FINANCE';
compare>  *

# The subscription outlasts a time with no tables at all.
millrace> EXEC sys.sp_cdc_unmap_table 'FINANCE', 'later.*'; EXEC sys.sp_cdc_unmap_table 'FINANCE', 'public.t';
source>   UPDATE t SET v = 4;
millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 't', 'renamed.u';
source>   INSERT INTO t VALUES (2, 5);
millrace> EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';
target>   SELECT * FROM renamed.u ORDER BY id;
----
1|4
2|5

millrace> SELECT source_table, target_table, status FROM sys.cdc_table_mappings;
----
public.t|renamed.u|ACTIVE
