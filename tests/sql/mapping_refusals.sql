source>   CREATE TABLE t (id int PRIMARY KEY);
          CREATE TABLE u (id int PRIMARY KEY);
          CREATE TABLE keyless (v int);
          CREATE VIEW seen AS SELECT * FROM t;
          CREATE MATERIALIZED VIEW kept AS SELECT * FROM t;
          CREATE SEQUENCE counter;
include>  setup/subscribe.sql

millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'public.absent';
----
ERROR 50002: ...absent...

millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'absent.*';
----
ERROR 50002: ...absent...

millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'seen';
----
ERROR 50001: ...seen...view...

millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'kept';
----
ERROR 50001: ...kept...view...

millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'public.*', 'one_table';
----
ERROR 50001: ...

millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 't', 'millrace_bookmarks';
----
ERROR 50001: ...millrace_bookmarks...

millrace> EXEC sys.sp_cdc_unmap_table 'FINANCE', 't';
----
ERROR 50002: ...

millrace> EXEC sys.sp_cdc_flag_for_refresh 'FINANCE', 't';
----
ERROR 50002: ...

# An option is never accepted and then ignored.
millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 't', @mapping_type = 'summarize';
----
ERROR 50001: ...'standard' or 'adaptive_apply'...

millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 't', @method = 'push';
----
ERROR 50001: ...

millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 't', @on_invalid = 'skip';
----
ERROR 50001: ...

millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 't', @key_columns = 'nope';
----
ERROR 50002: ...no column nope...

millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 't', @exclude_columns = 'nope';
----
ERROR 50002: ...no column nope...

millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 't', @history_table = 't';
----
ERROR 50001: ...cannot be the history...

millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 't', @mapping_type = 'live_audit', @key_columns = 'id';
----
ERROR 50001: ...only appends...

millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 't', @row_filter = 'id + 1';
----
ERROR 50001: in the row filter of public.t: ...

# A table is not mapped onto itself, under whatever name and URL the database goes.
source#   GRANT {target_role} TO {source_role};
millrace> EXEC sys.sp_cdc_add_datastore 'shop_again', 'postgresql://{source_role}:{password}@{server}/{source_db}?connect_timeout=30';
millrace> EXEC sys.sp_cdc_add_subscription 'LOOP', 'shop', 'shop_again';
millrace> EXEC sys.sp_cdc_map_table 'LOOP', 'keyless';
----
ERROR 50001: ...keyless...itself...

millrace> EXEC sys.sp_cdc_map_table 'LOOP', 'public.*';
----
ERROR 50001: ...itself...

millrace> EXEC sys.sp_cdc_map_table 'LOOP', 't', 'PUBLIC.T';
----
ERROR 50001: ...itself...

# No refusal has left anything behind.
millrace> SELECT source_table FROM sys.cdc_table_mappings;
source>   SELECT tablename FROM pg_publication_tables UNION ALL SELECT relname FROM pg_class WHERE relreplident = 'f';
target>   SELECT tablename FROM pg_tables WHERE schemaname = 'public' AND tablename <> 'millrace_bookmarks';

# A target table has one mapping, even across subscriptions, since a refresh clears it.
millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 't';
millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 't', 'elsewhere';
----
ERROR 50003: ...public.t...

millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'u', 't';
----
ERROR 50003: ...public.t...

millrace> EXEC sys.sp_cdc_add_datastore 'reports_again', '{target_url}'; EXEC sys.sp_cdc_add_subscription 'SALES', 'shop', 'reports_again';
millrace> EXEC sys.sp_cdc_map_table 'SALES', 'u', 't';
----
ERROR 50003: ...public.t...FINANCE...

# A whole schema means its tables that are not mapped yet.
millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'public.*';
millrace> SELECT source_table FROM sys.cdc_table_mappings ORDER BY source_table;
----
public.keyless
public.t
public.u
