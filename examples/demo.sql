-- A shop, and a warehouse that will follow it. Both live inside Millrace.
CREATE DATABASE shop;
CREATE DATABASE warehouse;
USE shop;
CREATE TABLE dbo.orders (id int PRIMARY KEY, item nvarchar(20) NOT NULL, quantity int NOT NULL);

-- Capture the table's changes, as on SQL Server.
EXEC sys.sp_cdc_enable_db;
EXEC sys.sp_cdc_enable_table @source_schema = N'dbo', @source_name = N'orders', @role_name = NULL;

-- Change it.
INSERT INTO dbo.orders VALUES (1, N'rye', 10), (2, N'spelt', 4), (3, N'oats', 7);
UPDATE dbo.orders SET quantity = 12 WHERE id = 1;
DELETE FROM dbo.orders WHERE id = 2;

-- Scan now rather than wait for the capture job, and ask what happened: 1 is a delete, 2 an insert, 4 an update.
EXEC sys.sp_cdc_scan;
DECLARE @from binary(10) = sys.fn_cdc_get_min_lsn(N'dbo_orders'), @to binary(10) = sys.fn_cdc_get_max_lsn();
SELECT __$start_lsn, __$operation, id, item, quantity FROM cdc.fn_cdc_get_all_changes_dbo_orders(@from, @to, N'all');

-- The same range, with one row for each order that ended up different.
SELECT __$operation, id, item, quantity FROM cdc.fn_cdc_get_net_changes_dbo_orders(@from, @to, N'all') ORDER BY id;

-- Mirror the table: a subscription copies its rows, and then applies each change.
EXEC sys.sp_cdc_add_subscription N'stock', @source = N'shop', @target = N'warehouse';
EXEC sys.sp_cdc_map_table N'stock', N'dbo.orders';
EXEC sys.sp_cdc_start_mirror N'stock';
INSERT INTO dbo.orders VALUES (4, N'barley', 25);
EXEC sys.sp_cdc_wait N'stock';
SELECT * FROM warehouse.dbo.orders ORDER BY id;
