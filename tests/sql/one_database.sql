# A table can be mirrored to another in its own database, and that one onwards.
source>   CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'copied');
source#   GRANT {target_role} TO {source_role};
include>  setup/subscribe.sql
millrace> EXEC sys.sp_cdc_add_subscription 'LOCAL', 'shop', 'shop'; EXEC sys.sp_cdc_map_table 'LOCAL', 't', 'archive.t';
millrace> EXEC sys.sp_cdc_start_mirror 'LOCAL'; EXEC sys.sp_cdc_wait 'LOCAL';
millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'archive.t'; EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';
source>   INSERT INTO t VALUES (2, 'streamed');
millrace> EXEC sys.sp_cdc_wait 'LOCAL'; EXEC sys.sp_cdc_wait 'FINANCE';
target>   SELECT * FROM archive.t ORDER BY id;
----
1|copied
2|streamed

# The bookmarks are in that database too, and are never mapped.
millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'millrace_bookmarks';
----
ERROR 50001: ...millrace_bookmarks...

millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'public.*';
millrace> SELECT source_table FROM sys.cdc_table_mappings WHERE subscription = 'FINANCE' ORDER BY source_table;
----
archive.t
public.t

# A refresh of the middle table reaches the last.
source#   DELETE FROM archive.t;
millrace> EXEC sys.sp_cdc_flag_for_refresh 'LOCAL', 't'; EXEC sys.sp_cdc_wait 'LOCAL'; EXEC sys.sp_cdc_wait 'FINANCE';
target>   SELECT count(*) FROM archive.t;
----
2

compare>  *
