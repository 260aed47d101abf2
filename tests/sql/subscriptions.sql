source>   CREATE TABLE t (id int PRIMARY KEY);
include>  setup/subscribe.sql

millrace> EXEC sys.sp_cdc_add_subscription 'finance', 'shop', 'reports';
----
ERROR 50003: ...FINANCE...

millrace> EXEC sys.sp_cdc_add_subscription 'SALES', 'shop', 'absent';
----
ERROR 50002: ...absent...

millrace> EXEC sys.sp_cdc_add_subscription 'SALES', 'shop', 'reports', @on_ddl = 'ignore';
----
ERROR 50001: ...follow...stop...

millrace> EXEC sys.sp_cdc_start_miror 'FINANCE';
----
ERROR 2812: ...sp_cdc_start_mirror...

millrace> EXEC sys.sp_cdc_start_mirror 'SALES';
----
ERROR 50002: ...SALES...

millrace> SELECT name, state FROM sys.cdc_subscriptions;
----
FINANCE|INACTIVE

# A procedure that fails also sets the return code.
millrace> EXEC sys.sp_cdc_map_table 'finance', 't';
millrace> DECLARE @rc int; EXEC @rc = sys.sp_cdc_wait 'FINANCE';
----
ERROR 50019: ...sp_cdc_start_mirror...

millrace> SELECT @rc;
----
1

# Starting and ending can be repeated.
millrace> EXEC sys.sp_cdc_end_replication 'FINANCE';
millrace> EXEC sys.sp_cdc_start_mirror 'FINANCE';
millrace> EXEC sys.sp_cdc_start_mirror 'FINANCE';
----
NOTICE: ...already...

millrace> EXEC sys.sp_cdc_wait 'FINANCE';
millrace> EXEC sys.sp_cdc_drop_subscription 'FINANCE';
----
ERROR 50004: ...sp_cdc_end_replication...

millrace> EXEC sys.sp_cdc_end_replication 'FINANCE', 'later';
----
ERROR 50001: ...normal...immediate...

millrace> EXEC sys.sp_cdc_end_replication 'FINANCE', NULL;
----
ERROR 50001: @mode cannot be NULL...

millrace> EXEC sys.sp_cdc_end_replication 'FINANCE', 'immediate';
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
----
ERROR 50019: ...

# The name can be used again, and the new subscription starts from nothing.
millrace> EXEC sys.sp_cdc_drop_subscription 'FINANCE'; SELECT name FROM sys.cdc_subscriptions;
millrace> SELECT source_table FROM sys.cdc_table_mappings;
source>   INSERT INTO t VALUES (1);
millrace> EXEC sys.sp_cdc_add_subscription 'FINANCE', 'shop', 'reports'; EXEC sys.sp_cdc_map_table 'FINANCE', 't';
source>   INSERT INTO t VALUES (2);
millrace> EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';
source>   INSERT INTO t VALUES (3);
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
compare>  *

# One that was never started leaves nothing either.
millrace> EXEC sys.sp_cdc_end_replication 'FINANCE'; EXEC sys.sp_cdc_drop_subscription 'FINANCE';
millrace> EXEC sys.sp_cdc_add_subscription 'SALES', 'shop', 'reports'; EXEC sys.sp_cdc_map_table 'SALES', 't';
millrace> EXEC sys.sp_cdc_drop_subscription 'SALES';
source>   SELECT slot_name FROM pg_replication_slots WHERE database = current_database() UNION ALL SELECT pubname FROM pg_publication;
