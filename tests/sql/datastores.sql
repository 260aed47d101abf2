# A datastore is tried at once, and one that fails is not kept.
millrace> EXEC sys.sp_cdc_add_datastore 'shop', 'postgres://{source_role}:wrong@{server}/{source_db}';
----
ERROR 50012: ...{source_role}...ALTER ROLE...

millrace> EXEC sys.sp_cdc_add_datastore 'shop', 'postgres://{source_role}:{password}@{server}/absent';
----
ERROR 50012: ...absent...

millrace> EXEC sys.sp_cdc_add_datastore 'shop', 'oracle://{server}/{source_db}';
----
ERROR 50001: ...postgres://...

millrace> EXEC sys.sp_cdc_add_datastore 'master', '{source_url}';
----
ERROR 50001: ...reserved...

millrace> EXEC sys.sp_cdc_add_datastore 'two words', '{source_url}';
----
ERROR 50001: ...

millrace> SELECT name FROM sys.cdc_datastores;

include>  setup/subscribe.sql
millrace> EXEC sys.sp_cdc_add_datastore 'SHOP', '{target_url}';
----
ERROR 50003: ...sp_cdc_change_datastore...

millrace> SELECT name, url, last_error FROM sys.cdc_datastores ORDER BY name;
----
reports|postgres://{target_role}...@{server}/{target_db}...|NULL
shop|postgres://{source_role}...@{server}/{source_db}...|NULL

# A new URL is tried too, and the old one stays if it fails.
source>   CREATE TABLE t (id int PRIMARY KEY);
millrace> EXEC sys.sp_cdc_change_datastore 'shop', 'postgres://{source_role}:wrong@{server}/{source_db}';
----
ERROR 50012: ...

millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 't'; EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';

# Passwords can be changed under a running subscription.
source#   ALTER ROLE {source_role} PASSWORD 'new/secret';
target#   ALTER ROLE {target_role} PASSWORD 'new/secret';
millrace> EXEC sys.sp_cdc_change_datastore 'shop', 'postgres://{source_role}:new%2Fsecret@{server}/{source_db}';
millrace> EXEC sys.sp_cdc_change_datastore 'reports', 'postgres://{target_role}:new%2Fsecret@{server}/{target_db}';
source#   DO $$ BEGIN
            PERFORM pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename IN ('{source_role}', '{target_role}');
          END $$;
source>   INSERT INTO t VALUES (1);
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
compare>  *

millrace> EXEC sys.sp_cdc_drop_datastore 'shop';
----
ERROR 50004: ...FINANCE...sp_cdc_drop_subscription...

millrace> EXEC sys.sp_cdc_drop_datastore 'reports', @force = 1;
----
ERROR 50004: ...FINANCE...

millrace> EXEC sys.sp_cdc_drop_datastore 'absent';
----
ERROR 50002: ...absent...

millrace> EXEC sys.sp_cdc_change_datastore 'absent', '{source_url}';
----
ERROR 50002: ...absent...

millrace> EXEC sys.sp_cdc_check_datastore 'absent';
----
ERROR 50002: ...absent...
