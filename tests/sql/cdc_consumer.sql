# A consumer of a PostgreSQL table's changes, which keeps its place in a variable.
source>   CREATE TABLE orders (id int PRIMARY KEY, item text, qty int); INSERT INTO orders VALUES (1, 'rye', 10);
millrace> EXEC sys.sp_cdc_add_datastore 'shop', '{source_url}'; USE shop; EXEC sys.sp_cdc_enable_db;
millrace> EXEC sys.sp_cdc_enable_table @source_schema = N'public', @source_name = N'orders', @role_name = NULL;
----
NOTICE: ...REPLICA IDENTITY FULL...

source>   INSERT INTO orders VALUES (2, 'oat', 4), (3, 'spelt', 7);
source>   UPDATE orders SET qty = 12 WHERE id = 1; DELETE FROM orders WHERE id = 2;
millrace> EXEC sys.sp_cdc_scan;
millrace> DECLARE @from binary(10), @to binary(10);
          SET @from = sys.fn_cdc_get_min_lsn('public_orders'); SET @to = sys.fn_cdc_get_max_lsn();
millrace> SELECT __$operation, id, item, qty, sys.fn_cdc_has_column_changed('public_orders', 'item', __$update_mask)
          FROM cdc.fn_cdc_get_all_changes_public_orders(@from, @to, N'all update old');
----
2|2|oat|4|1
2|3|spelt|7|1
3|1|rye|10|0
4|1|rye|12|0
1|2|oat|4|1

millrace> SELECT __$operation, id, qty FROM cdc.fn_cdc_get_net_changes_public_orders(@from, @to, N'all with mask')
          WHERE __$update_mask = 0x04 OR __$update_mask IS NULL ORDER BY id;
----
4|1|12
2|3|7

# With nothing new, the next range is an error and not an empty result.
millrace> SET @from = sys.fn_cdc_increment_lsn(@to);
millrace> SELECT id FROM cdc.fn_cdc_get_all_changes_public_orders(@from, @to, N'all');
----
ERROR 313: ...0x...0x...

source>   UPDATE orders SET id = 4 WHERE id = 3;
millrace> EXEC sys.sp_cdc_scan; SET @to = sys.fn_cdc_get_max_lsn();
millrace> SELECT __$operation, id FROM cdc.fn_cdc_get_net_changes_public_orders(@from, @to, N'all with merge') ORDER BY id;
----
1|3
5|4

# The change table can be read directly, and from another database.
millrace> SELECT c.__$operation, c.id FROM cdc.public_orders_CT c LEFT JOIN cdc.lsn_time_mapping m ON m.start_lsn = c.__$start_lsn
          WHERE c.__$start_lsn >= @from AND c.__$start_lsn <= @to AND m.tran_end_time = sys.fn_cdc_map_lsn_to_time(c.__$start_lsn)
          ORDER BY c.__$start_lsn, c.__$command_id, c.__$seqval, c.__$operation;
----
1|3
2|4

millrace> USE master; SELECT count(*) FROM shop.cdc.public_orders_CT; USE shop;
----
7

# What has been consumed can go.
millrace> SET @to = (SELECT max(__$start_lsn) FROM cdc.public_orders_CT);
millrace> EXEC sys.sp_cdc_cleanup_change_table N'public_orders', @to; SELECT id FROM cdc.public_orders_CT;
----
3
4

millrace> EXEC sys.sp_cdc_disable_db;
source>   SELECT slot_name FROM pg_replication_slots WHERE database = current_database() UNION ALL SELECT pubname FROM pg_publication
          UNION ALL SELECT relname FROM pg_class WHERE relreplident = 'f';
