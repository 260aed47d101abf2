# The usual mistakes of a first day, and what their maker reads.
source>   CREATE SCHEMA sales; CREATE TABLE sales.orders (id int PRIMARY KEY, quantity int, note text); INSERT INTO sales.orders VALUES (1, 1);
millrace> EXEC sp_cdc_add_datastore 'shop', 'mysql://millrace@{server}';
----
ERROR 50001: that MySQL URL names no database. Write mysql://...

include>  setup/subscribe.sql

# A call that is written as another language would have it.
millrace> sp_cdc_wait 'FINANCE';
----
ERROR 102: ...put EXEC before its name.

millrace> sys.sp_cdc_wait 'FINANCE';
----
ERROR 102: ...put EXEC before its name.

millrace> EXEC sp_cdc_wait('FINANCE');
----
ERROR 102: incorrect syntax near '('...no parentheses...

millrace> EXEC sp_cdc_map_table 'FINANCE' 'sales.orders';
----
ERROR 102: ...with commas...

millrace> EXEC sp_cdc_map_table 'FINANCE', 'sales.orders', @row_filter = 'note <> 'draft'';
----
ERROR 102: incorrect syntax near 'draft'...'it''s'...

millrace> EXEC sp_cdc_cleanup_change_table 'sales_orders', sys.fn_cdc_get_max_lsn();
----
ERROR 102: ...Put a function's result in a variable first.

# Names that are misspelt, or lack their schema.
millrace> EXEC sp_cdc_map_tabel 'FINANCE', 'sales.orders';
----
ERROR 2812: ...Did you mean sp_cdc_map_table?

millrace> EXEC sp_cdc_map_table 'FINANCE', @source_tabel = 'sales.orders';
----
ERROR 8145: ...Did you mean @source_table?

millrace> EXEC sp_cdc_start_mirror NULL;
----
ERROR 50002: there is no subscription named '' or NULL...

millrace> EXEC sp_cdc_map_table 'FINACE', 'sales.orders';
----
ERROR 50002: there is no subscription named FINACE. sys.cdc_subscriptions lists them...

millrace> EXEC sp_cdc_map_table 'FINANCE', 'sales.ordrs';
----
ERROR 50002: datastore shop has no table sales.ordrs. Did you mean sales.orders?

millrace> EXEC sp_cdc_map_table 'FINANCE', 'orders';
----
ERROR 50002: datastore shop has no table orders. Did you mean sales.orders?

millrace> EXEC sp_cdc_map_table 'FINANCE', 'sale.*';
----
ERROR 50002: datastore shop has no table sale.*. Did you mean sales.*?

millrace> EXEC sp_cdc_map_table 'FINANCE', 'sales.invoices';
----
ERROR 50002: ...Check the spelling, and that the datastore's login may read it. Its default schema is public.

millrace> EXEC sp_cdc_map_table 'FINANCE', 'sales.orders', @row_filter = 'quantty > 0';
----
ERROR 50001: ...Did you mean quantity?

millrace> SELECT * FROM cdc_subscriptions;
----
ERROR 208: ...Did you mean sys.cdc_subscriptions?

# Steps out of order, and steps done twice.
millrace> EXEC sp_cdc_add_derived_column 'FINANCE', 'sales.orders', 'twice', '2 * quantity';
----
ERROR 50002: subscription FINANCE maps no table sales.orders...

millrace> EXEC sp_cdc_map_table 'FINANCE', 'sales.orders'; EXEC sp_cdc_map_table 'FINANCE', 'sales.orders', @row_filter = 'quantity > 0';
----
ERROR 50003: ...already mapped...sp_cdc_change_mapping...

millrace> EXEC sp_cdc_add_derived_column 'FINANCE', 'sales.orders', 'twice', '2 * quantity';
millrace> EXEC sp_cdc_add_derived_column 'FINANCE', 'sales.orders', 'twice', 'quantity + quantity';
----
ERROR 50003: ...sp_cdc_change_derived_column.

millrace> EXEC sp_cdc_cutover 'FINANCE';
----
ERROR 50019: subscription FINANCE is not running. Start it with sp_cdc_start_mirror.

millrace> EXEC sp_cdc_start_mirror 'FINANCE'; EXEC sp_cdc_wait 'FINANCE';
millrace> SELECT message FROM sys.cdc_events WHERE message LIKE 'copied%';
----
copied 1 row to sales.orders

# A cutover, and an application that was not stopped.
millrace> EXEC sp_cdc_cutover 'FINANCE';
source>   INSERT INTO sales.orders VALUES (2, 1);
millrace> EXEC sp_cdc_cutover 'FINANCE';
----
ERROR 50019: subscription FINANCE has stopped for a cutover or a scheduled end, and its source has changed since. Start it...

# No USE.
millrace> EXEC sp_cdc_enable_db;
----
ERROR 22989: master is a system database...USE the database that you mean...

millrace> SELECT * FROM cdc.sales_orders_CT;
----
ERROR 208: ...database master is not enabled for change data capture. USE the database that you mean.

millrace> USE shop; EXEC sp_cdc_enable_table 'sales', 'orders', @role_name = NULL;
----
ERROR 22901: ...Enable it with sys.sp_cdc_enable_db.

millrace> SELECT * FROM cdc_subscriptions;
----
ERROR 208: ...Did you mean sys.cdc_subscriptions?

# The first load is looked for in Millrace.
millrace> SELECT * FROM sales.orders;
----
ERROR ...onnect to that database directly...

# A table's name for its capture instance's, and an LSN in quotes.
millrace> EXEC sp_cdc_enable_db; EXEC sp_cdc_enable_table 'sales', 'orders', @role_name = NULL;
millrace> SELECT * FROM cdc.fn_cdc_get_all_changes_sales_orders(sys.fn_cdc_get_min_lsn('sales.orders'), sys.fn_cdc_get_max_lsn(), 'all');
----
ERROR 313: ...gives zero for a name that it does not know. Start from sys.fn_cdc_get_min_lsn('sales_orders').

millrace> SELECT sys.fn_cdc_increment_lsn('0x00010000000000000007');
----
ERROR 8114: ...without quotes.

# An embedded target's check is no drift, and neither a repair nor Adaptive Apply would cure it.
millrace> CREATE DATABASE books;
millrace> CREATE TABLE books.dbo.orders (id int PRIMARY KEY, quantity int, CHECK (quantity > 0));
millrace> EXEC sp_cdc_add_subscription 'BOOKS', 'shop', 'books'; EXEC sp_cdc_map_table 'BOOKS', 'sales.orders';
          EXEC sp_cdc_start_mirror 'BOOKS'; EXEC sp_cdc_wait 'BOOKS';
source>   INSERT INTO sales.orders VALUES (3, -1);
millrace> EXEC sp_cdc_wait 'BOOKS';
----
ERROR 50017: ...(id)=(3)...Make the target take the row...sp_cdc_park_table...
