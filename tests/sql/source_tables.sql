# A table whose copy and stream could disagree is refused, with the cure.
source>   CREATE UNLOGGED TABLE scratch (v int);
          CREATE TABLE keyless (v int);
          CREATE TABLE parts (id int PRIMARY KEY) PARTITION BY LIST (id);
          CREATE UNLOGGED TABLE part PARTITION OF parts DEFAULT;
          CREATE TABLE guarded (id int PRIMARY KEY); INSERT INTO guarded VALUES (1), (2);
          CREATE POLICY odd ON guarded USING (id = 1);
          ALTER TABLE guarded ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
source#   CREATE SCHEMA theirs; GRANT USAGE ON SCHEMA theirs TO PUBLIC;
          CREATE TABLE theirs.k (v int); GRANT ALL ON theirs.k TO {owner};
include>  setup/subscribe.sql

millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'scratch';
----
ERROR 50013: ...ALTER TABLE ...scratch... SET LOGGED...

millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'parts';
----
ERROR 50013: ...ALTER TABLE ...part... SET LOGGED...

millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'guarded';
----
ERROR 50013: ...guarded...BYPASSRLS...

millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'theirs.k';
----
ERROR 50013: ...theirs...own...

source>   UPDATE theirs.k SET v = 1;

# The rows of a foreign partition are never logged.
source#   CREATE FOREIGN DATA WRAPPER nowhere; CREATE SERVER nowhere FOREIGN DATA WRAPPER nowhere;
          CREATE TABLE theirs.sharded (v int) PARTITION BY LIST (v); ALTER TABLE theirs.sharded OWNER TO {owner};
          CREATE FOREIGN TABLE theirs.shard PARTITION OF theirs.sharded DEFAULT SERVER nowhere; ALTER TABLE theirs.shard OWNER TO {owner};
millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'theirs.sharded';
----
ERROR 50013: ...shard...foreign...

# One such table refuses the whole schema, and nothing is half done.
millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'public.*';
----
ERROR 50013: ...

millrace> SELECT source_table FROM sys.cdc_table_mappings;
source>   SELECT tablename FROM pg_publication_tables UNION ALL SELECT relname FROM pg_class WHERE relreplident = 'f';
target>   SELECT tablename FROM pg_tables WHERE schemaname = 'public' AND tablename <> 'millrace_bookmarks';

# Row security that does not bind the login hides nothing.
source>   ALTER TABLE scratch SET LOGGED; ALTER TABLE part SET LOGGED; ALTER TABLE guarded NO FORCE ROW LEVEL SECURITY;
millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'public.*'; EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';
compare>  scratch keyless parts guarded

# If it comes to bind the login later, a refresh fails where it would have copied only some rows.
source>   ALTER TABLE guarded FORCE ROW LEVEL SECURITY;
millrace> EXEC sys.sp_cdc_flag_for_refresh 'FINANCE', 'guarded'; EXEC sys.sp_cdc_wait 'FINANCE';
----
ERROR 50013: ...guarded...

source#   ALTER ROLE {source_role} BYPASSRLS;
millrace> EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';
compare>  guarded
