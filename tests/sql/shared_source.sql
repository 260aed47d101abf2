# Subscriptions share their source's one slot, and each goes at its own pace.
source>   CREATE TABLE k (v int); INSERT INTO k VALUES (1);
include>  setup/mirror.sql
millrace> EXEC sys.sp_cdc_add_subscription 'SALES', 'shop', 'reports'; EXEC sys.sp_cdc_map_table 'SALES', 'k', 'sales.k';
millrace> EXEC sys.sp_cdc_start_mirror 'SALES'; EXEC sys.sp_cdc_wait 'SALES';
source>   SELECT slot_name, plugin, pubname FROM pg_replication_slots FULL JOIN pg_publication ON pubname = slot_name
          WHERE database = current_database() AND NOT temporary;
----
millrace_...|pgoutput|millrace_...

source>   SELECT extname FROM pg_extension;
----
plpgsql

millrace> EXEC sys.sp_cdc_end_replication 'SALES';
source>   INSERT INTO k VALUES (2); UPDATE k SET v = v * 10;
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
compare>  *
target>   SELECT v FROM sales.k;
----
1

# Dropping one leaves the other its backlog, its slot and its table's replica identity.
millrace> EXEC sys.sp_cdc_end_replication 'FINANCE'; EXEC sys.sp_cdc_drop_subscription 'FINANCE';
source>   DELETE FROM k WHERE v = 10; INSERT INTO k VALUES (3);
millrace> EXEC sys.sp_cdc_start_mirror 'SALES'; EXEC sys.sp_cdc_wait 'SALES';
target>   SELECT v FROM sales.k ORDER BY v;
----
3
20

target#   SELECT count(*) FROM millrace_bookmarks;
----
1
