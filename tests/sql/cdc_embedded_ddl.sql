# An embedded database refuses what would break a capture instance.
millrace> CREATE DATABASE shop; USE shop; SET dialect = 'tsql';
millrace> CREATE TABLE dbo.orders (id int IDENTITY PRIMARY KEY, code int NOT NULL, item nvarchar(20), note nvarchar(20));
          CREATE UNIQUE INDEX by_code ON dbo.orders (code);
          CREATE TABLE dbo.lines (id int PRIMARY KEY, order_id int REFERENCES dbo.orders (id) ON DELETE CASCADE);
millrace> EXEC sys.sp_cdc_enable_db;
          EXEC sys.sp_cdc_enable_table N'dbo', N'orders', @role_name = NULL, @index_name = N'by_code', @captured_column_list = N'id, code, item';
          EXEC sys.sp_cdc_enable_table N'dbo', N'lines', @role_name = NULL;
millrace> INSERT INTO dbo.orders (code, item) VALUES (7, N'rye'); INSERT INTO dbo.lines VALUES (5, 1);
millrace> TRUNCATE TABLE dbo.lines;
----
ERROR 4711: ...

millrace> EXEC sp_rename 'dbo.orders.item', 'product', 'COLUMN';
----
ERROR 4928: ...

millrace> DROP INDEX by_code ON dbo.orders;
----
ERROR 22983: ...

millrace> ALTER TABLE dbo.orders ALTER COLUMN code int NULL;
----
ERROR 22983: ...

millrace> ALTER TABLE dbo.lines DROP PRIMARY KEY;
----
ERROR 22979: ...

millrace> ALTER TABLE dbo.lines DROP COLUMN id;
----
ERROR 22979: ...

millrace> ALTER TABLE dbo.orders DROP COLUMN code;
----
ERROR 22983: ...

millrace> EXEC sys.sp_cdc_scan; SELECT ddl_command FROM cdc.ddl_history;

# A column that is not captured may be renamed. The history has the statement as it was typed.
millrace> EXEC sp_rename 'dbo.orders.note', 'remark', 'COLUMN';
millrace> ALTER TABLE dbo.lines ADD qty int;
millrace> EXEC sys.sp_cdc_scan; EXEC sys.sp_cdc_get_ddl_history N'dbo_lines';
----
dbo|lines|dbo_lines|0|ALTER TABLE dbo.lines ADD qty int...

# Identity values and cascades are captured like any change.
millrace> DELETE FROM dbo.orders; EXEC sys.sp_cdc_scan;
millrace> SELECT __$operation, id, code, item FROM cdc.dbo_orders_CT; SELECT __$operation, id, order_id FROM cdc.dbo_lines_CT;
----
2|1|7|rye
1|1|7|rye
2|5|1
1|5|1

# Change tables are read only.
millrace> DELETE FROM cdc.dbo_lines_CT;
----
ERROR ...

millrace> DROP TABLE cdc.dbo_lines_CT;
----
ERROR ...

millrace> SELECT count(*) FROM cdc.dbo_lines_CT;
----
2

# The refusals end with the instance.
millrace> EXEC sys.sp_cdc_disable_table N'dbo', N'lines', N'all'; EXEC sys.sp_cdc_disable_table N'dbo', N'orders', N'dbo_orders';
millrace> TRUNCATE TABLE dbo.lines; DROP INDEX by_code ON dbo.orders; EXEC sp_rename 'dbo.orders.item', 'product', 'COLUMN';
