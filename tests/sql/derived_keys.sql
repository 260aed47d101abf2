source>   CREATE TABLE t (id int PRIMARY KEY, region text, v int); INSERT INTO t VALUES (1, 'n', 1), (2, 's', 2);
          CREATE TABLE a (LIKE t INCLUDING ALL); CREATE TABLE k (n int, tags int[]); INSERT INTO k VALUES (1, '{1}'), (1, '{1}');
target>   CREATE TABLE t (code text PRIMARY KEY, v int);
include>  setup/subscribe.sql

# A key that nothing fills is a notice when mapping, and an error at the start.
millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 't';
----
NOTICE: The subscription cannot start yet: nothing fills column code...

millrace> EXEC sys.sp_cdc_start_mirror 'FINANCE';
----
ERROR 50014: nothing fills column code...

# Whichever call would have a key fed by an after image alone is refused.
millrace> EXEC sys.sp_cdc_add_derived_column 'FINANCE', 't', 'code', 'region || id';
----
ERROR 50001: rows are found by column code of public.t, so derived column code...'both'...

millrace> EXEC sys.sp_cdc_add_derived_column 'FINANCE', 't', 'part', 'UPPER(region)'; EXEC sys.sp_cdc_map_column 'FINANCE', 't', 'code', 'part || id';
----
ERROR 50001: ...derived column part...'both'...

millrace> EXEC sys.sp_cdc_map_column 'FINANCE', 't', 'code', 'UUID()';
----
ERROR 50001: ...must depend on the row alone...

millrace> EXEC sys.sp_cdc_change_derived_column 'FINANCE', 't', 'part', @evaluation = 'both'; EXEC sys.sp_cdc_map_column 'FINANCE', 't', 'code', 'part || id';
millrace> EXEC sys.sp_cdc_change_derived_column 'FINANCE', 't', 'part', 'UPPER(region)', @evaluation = 'after';
----
ERROR 50001: ...'both'...

# An audit allows it, with a notice. A created target gets the column.
millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'a', @mapping_type = 'live_audit', @row_filter = 'v < 10';
          EXEC sys.sp_cdc_add_derived_column 'FINANCE', 'a', 'twice', 'v * 2'; EXEC sys.sp_cdc_add_derived_column 'FINANCE', 'a', 'thrice', 'v * 3', @evaluation = 'both';
----
NOTICE: Derived column twice is NULL in the audit's before images...

millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'k'; EXEC sys.sp_cdc_add_derived_column 'FINANCE', 'k', 'seen', 'UUID()'; EXEC sys.sp_cdc_add_derived_column 'FINANCE', 'k', 'list', 'tags'; EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';
source>   UPDATE t SET region = 'w' WHERE id = 1; DELETE FROM t WHERE id = 2; UPDATE k SET n = 2, tags = '{2}' WHERE ctid = '(0,1)'; DELETE FROM k WHERE n = 1;
source>   INSERT INTO a VALUES (1, 'n', 1); UPDATE a SET v = 2; UPDATE a SET v = 20; UPDATE a SET v = 30; UPDATE a SET v = 3; DELETE FROM a;
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
target>   SELECT * FROM t;
----
W1|1

target>   SELECT n, list, length(seen::text) FROM k;
----
2|{2}|36

target>   SELECT audtype, v, twice, thrice FROM a ORDER BY ctid;
----
PT|1|2|3
UB|1|NULL|3
UP|2|4|6
FD|2|NULL|6
FI|3|6|9
DL|3|NULL|9

# Rows could not be found under a new key or filter, so either has the table copied again.
millrace> EXEC sys.sp_cdc_change_derived_column 'FINANCE', 't', 'part', 'region'; EXEC sys.sp_cdc_wait 'FINANCE';
----
NOTICE: public.t needs a refresh for that, and has been flagged.

millrace> EXEC sys.sp_cdc_change_mapping 'FINANCE', 't', @row_filter = 'v > 1'; EXEC sys.sp_cdc_wait 'FINANCE';
source>   INSERT INTO t VALUES (3, 'e', 3), (4, 'e', 0); UPDATE t SET v = 5 - v WHERE id IN (1, 3); UPDATE t SET v = 1 WHERE id = 3;
millrace> EXEC sys.sp_cdc_wait 'FINANCE'; SELECT row_filter FROM sys.cdc_table_mappings WHERE source_table = 'public.t';
----
v > 1

target>   SELECT * FROM t;
----
w1|4

# A running subscription is never left unable to find its rows.
millrace> EXEC sys.sp_cdc_map_column 'FINANCE', 't', 'code', NULL;
----
ERROR 50014: nothing fills column code...
