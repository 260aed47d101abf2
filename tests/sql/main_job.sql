# Tables are created, copied and kept equal, and the views say so.
source>   CREATE TABLE orders (id int PRIMARY KEY, item text NOT NULL, price numeric(8,2));
          CREATE TABLE visits (page text);
          INSERT INTO orders VALUES (1, 'oats', 2.50), (2, 'barley', NULL);
          INSERT INTO visits VALUES ('/');
include>  setup/subscribe.sql
millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'public.*';
millrace> SELECT subscription, source_table, target_table, mapping_type, method, status
          FROM sys.cdc_table_mappings ORDER BY source_table;
----
FINANCE|public.orders|public.orders|STANDARD|MIRROR|REFRESH
FINANCE|public.visits|public.visits|STANDARD|MIRROR|REFRESH

millrace> SELECT target_column, data_type FROM sys.cdc_column_mappings
          WHERE subscription = 'FINANCE' AND source_table = 'public.orders' ORDER BY target_column;
----
id|integer
item|text
price|numeric(8,2)

# Mapping creates the target, and starting fills it.
target>   SELECT count(*) FROM orders;
----
0

millrace> EXEC sys.sp_cdc_start_mirror 'FINANCE';
millrace> DECLARE @rc int; EXEC @rc = sys.sp_cdc_wait 'FINANCE'; SELECT @rc;
----
0

millrace> SELECT name, source, target, state, last_error FROM sys.cdc_subscriptions;
----
FINANCE|shop|reports|MIRRORING|NULL

compare>  *

source>   INSERT INTO orders VALUES (3, 'rye', 1), (4, 'spelt', 9), (5, 'wheat', 3);
source>   UPDATE orders SET price = price * 2 WHERE id IN (1, 3);
source>   DELETE FROM orders WHERE id = 4;
millrace> CALL sys.sp_cdc_wait('FINANCE', timeout => 60);
target>   SELECT * FROM orders ORDER BY id;
----
1|oats|5.00
2|barley|NULL
3|rye|2.00
5|wheat|3.00

# The counts are of the source's changes, however they were applied.
millrace> SELECT source_table, status, rows_copied, inserts, updates, deletes FROM sys.cdc_table_mappings ORDER BY source_table;
----
public.orders|ACTIVE|2|3|2|1
public.visits|ACTIVE|1|0|0|0

millrace> SELECT DISTINCT subscription, severity FROM sys.cdc_events WHERE source_table = 'public.orders';
----
FINANCE|INFO

# A row written while stopped arrives after the restart, without another copy.
millrace> EXEC sys.sp_cdc_end_replication 'FINANCE'; SELECT state FROM sys.cdc_subscriptions;
----
INACTIVE

source>   INSERT INTO visits VALUES ('/about');
target>   INSERT INTO visits VALUES ('a copy would clear this');
millrace> EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';
compare>  *
----
public.visits: 1 extra ("a copy would clear this")
