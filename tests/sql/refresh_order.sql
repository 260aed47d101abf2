source>   CREATE TABLE a_lines (id int PRIMARY KEY, o int); CREATE TABLE b_orders (id int PRIMARY KEY, c int); CREATE TABLE c_customers (id int PRIMARY KEY);
          CREATE TABLE x (id int PRIMARY KEY); CREATE TABLE y (id int PRIMARY KEY); CREATE TABLE z (id int PRIMARY KEY);
          CREATE TABLE price (id int PRIMARY KEY, v int); CREATE TABLE price_history (id int, v int);
          INSERT INTO a_lines VALUES (1, 1); INSERT INTO b_orders VALUES (1, 1); INSERT INTO c_customers VALUES (1);
          INSERT INTO price VALUES (1, 1); INSERT INTO price_history SELECT 1, n FROM generate_series(1, 5000) n;
target>   CREATE TABLE c_customers (id int PRIMARY KEY); CREATE TABLE b_orders (id int PRIMARY KEY, c int REFERENCES c_customers);
          CREATE TABLE a_lines (id int PRIMARY KEY, o int REFERENCES b_orders);
          INSERT INTO c_customers VALUES (9); INSERT INTO b_orders VALUES (9, 9); INSERT INTO a_lines VALUES (9, 9);
include>  setup/subscribe.sql
millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'price', @history_table = 'price_history'; EXEC sys.sp_cdc_map_table 'FINANCE', 'public.*';

# An order that contradicts the foreign keys is refused before anything is cleared.
millrace> EXEC sys.sp_cdc_set_refresh_order 'FINANCE', 1, 'b_orders c_customers';
----
NOTICE: The subscription cannot start yet: ...public.b_orders before public.c_customers...

millrace> EXEC sys.sp_cdc_start_mirror 'FINANCE';
----
ERROR 50001: the refresh order puts public.b_orders before public.c_customers...

millrace> EXEC sys.sp_cdc_refresh 'FINANCE', 1;
----
ERROR 50001: ...foreign key...

target>   SELECT * FROM b_orders;
----
9|9

# Groups go in numerical order. A table and its history take one place, and are sized together.
millrace> EXEC sys.sp_cdc_set_refresh_order 'FINANCE', 1, NULL; EXEC sys.sp_cdc_set_refresh_order 'FINANCE', 10, 'y, x'; EXEC sys.sp_cdc_set_refresh_order 'FINANCE', 2, 'z price';
millrace> EXEC sys.sp_cdc_mark_capture_point 'FINANCE', 'y';
millrace> SELECT source_table, group_number, sequence_number FROM sys.cdc_refresh_order;
----
public.z|2|1
public.price|2|2
public.x|10|2
public.c_customers|NULL|NULL
public.b_orders|NULL|NULL
public.a_lines|NULL|NULL
public.y|NULL|NULL

millrace> SELECT source_table FROM sys.cdc_refresh_order WHERE estimated_bytes > 100000;
----
public.price

millrace> EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE'; SELECT source_table FROM sys.cdc_events WHERE message LIKE 'copied%' ORDER BY event_id;
----
public.z
public.price
public.price_history
public.x
public.c_customers
public.b_orders
public.a_lines

compare>  *

# The order is deleted with the refresh, and cannot be set while the subscription runs.
millrace> SELECT count(*), count(group_number) FROM sys.cdc_refresh_order;
----
7|0

millrace> EXEC sys.sp_cdc_set_refresh_order 'FINANCE', 1, 'x';
----
ERROR 50004: ...while it is running...

# The history is mirrored with its table, and shares its status.
source>   INSERT INTO price_history SELECT * FROM price; UPDATE price SET v = 2;
millrace> EXEC sys.sp_cdc_wait 'FINANCE'; EXEC sys.sp_cdc_end_replication 'FINANCE'; EXEC sys.sp_cdc_park_table 'FINANCE', 'price';
compare>  price price_history
millrace> SELECT source_table, history_of FROM sys.cdc_table_mappings WHERE status = 'PARKED';
----
public.price|NULL
public.price_history|public.price

millrace> EXEC sys.sp_cdc_set_refresh_order 'FINANCE', 1, 'price';
----
ERROR 50001: public.price is parked...

# An order for tables that are active waits for their refresh.
millrace> EXEC sys.sp_cdc_set_refresh_order 'FINANCE', 1, 'y'; EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE'; EXEC sys.sp_cdc_end_replication 'FINANCE'; SELECT source_table FROM sys.cdc_refresh_order WHERE group_number = 1;
----
public.y

millrace> EXEC sys.sp_cdc_refresh 'FINANCE', 1; SELECT count(*), count(group_number) FROM sys.cdc_refresh_order;
----
6|0

millrace> EXEC sys.sp_cdc_unmap_table 'FINANCE', 'price'; SELECT count(*) FROM sys.cdc_table_mappings;
----
6

# A table is in one group at a time, and a call replaces the whole of its group.
millrace> EXEC sys.sp_cdc_set_refresh_order 'FINANCE', 1, 'public.*'; SELECT count(group_number) FROM sys.cdc_refresh_order;
----
6

millrace> EXEC sys.sp_cdc_set_refresh_order 'FINANCE', 1, 'z x y'; EXEC sys.sp_cdc_set_refresh_order 'FINANCE', 0, 'x';
          SELECT source_table, group_number FROM sys.cdc_refresh_order WHERE group_number IS NOT NULL;
----
public.x|0
public.z|1
public.y|1

millrace> EXEC sys.sp_cdc_set_refresh_order 'FINANCE', 1, 'x missing';
----
ERROR 50002: ...maps no table missing...

millrace> EXEC sys.sp_cdc_set_refresh_order 'FINANCE', -1, 'x';
----
ERROR 50001: @group...

# A subscription that has failed is not running, so its order can be set.
target>   INSERT INTO x VALUES (1);
source>   INSERT INTO x VALUES (1);
millrace> EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';
----
ERROR 50017: ...public.x...

millrace> EXEC sys.sp_cdc_set_refresh_order 'FINANCE', 1, NULL; SELECT source_table FROM sys.cdc_refresh_order WHERE group_number IS NOT NULL;
----
public.x
