# sp_cdc_add_job from end to end. tests/cdc has every bound and bad argument, on both kinds of database.
millrace> CREATE DATABASE shop; USE shop; CREATE TABLE orders (id int PRIMARY KEY);
millrace> EXEC sys.sp_cdc_add_job @job_type = N'capture';
----
ERROR 22901: ...sp_cdc_enable_db...

# The first table brings both jobs, with the defaults.
millrace> EXEC sys.sp_cdc_enable_db; EXEC sys.sp_cdc_help_jobs;
millrace> EXEC sys.sp_cdc_enable_table N'dbo', N'orders', @role_name = NULL; EXEC sys.sp_cdc_help_jobs;
----
...|capture|cdc.shop_capture|500|10|1|5|0|0
...|cleanup|cdc.shop_cleanup|0|0|0|0|4320|5000

# A failure raises, returns 1 and skips the rest of its message.
millrace> EXEC sys.sp_cdc_drop_job N'capture'; EXEC sys.sp_cdc_drop_job N'cleanup';
millrace> DECLARE @rc int; EXEC @rc = sys.sp_cdc_add_job N'capture', @maxtrans = 0; EXEC sys.sp_cdc_add_job N'cleanup';
----
ERROR 22991: ...@maxtrans...

millrace> SELECT @rc; EXEC sys.sp_cdc_help_jobs;
----
1

# Success returns 0 and no result set. The job is started unless @start_job is 0.
millrace> EXEC @rc = sys.sp_cdc_add_job N'capture', 1, 100, 2, 1, 0; SELECT @rc;
----
NOTICE: ...cdc.shop_capture...started...
0

millrace> CALL sys.sp_cdc_add_job('cleanup', start_job => 0, retention => 5760, threshold => '100');
millrace> SELECT DB_NAME(database_id), job_type, maxtrans, maxscans, continuous, pollinginterval, retention, threshold
          FROM msdb.dbo.cdc_jobs ORDER BY job_type;
----
shop|capture|100|2|1|0|0|0
shop|cleanup|0|0|0|0|5760|100

millrace> EXEC sys.sp_cdc_stop_job N'capture';
millrace> EXEC sys.sp_cdc_stop_job N'cleanup';
----
ERROR 22022: ...cdc.shop_cleanup...

# Jobs keep their names when their database is renamed, so a new database of the old name finds them taken.
millrace> USE master; EXEC sp_renamedb 'shop', 'archive';
millrace> EXEC sys.sp_cdc_add_datastore 'shop', '{source_url}'; USE shop; EXEC sys.sp_cdc_enable_db;
millrace> EXECUTE sp_cdc_add_job 'capture', @maxscans = 3; EXEC sys.sp_cdc_help_jobs;
----
...|capture|cdc.shop_capture...-...-...-...-...|500|3|1|5|0|0

# While a subscription reads the log, a capture job is neither required nor allowed.
millrace> EXEC sys.sp_cdc_add_datastore 'reports', '{target_url}'; EXEC sys.sp_cdc_add_subscription 'FINANCE', 'shop', 'reports';
millrace> EXEC sys.sp_cdc_help_jobs;
millrace> EXEC sys.sp_cdc_add_job 'capture';
----
ERROR 22911: ...

millrace> EXEC sys.sp_cdc_drop_subscription 'FINANCE'; EXEC sys.sp_cdc_help_jobs;
----
...|capture|cdc.shop_capture...-...-...-...-...|500|3|1|5|0|0
