# Dropping the subscription and the datastore leaves the source as it was.
source>   CREATE TABLE keyed (id int PRIMARY KEY);
          CREATE TABLE keyless (v int);
          CREATE TABLE deferred (id int PRIMARY KEY DEFERRABLE);
          CREATE TABLE was_full (v int); ALTER TABLE was_full REPLICA IDENTITY FULL;
          CREATE TABLE was_nothing (id int PRIMARY KEY); ALTER TABLE was_nothing REPLICA IDENTITY NOTHING;
          CREATE TABLE was_indexed (id int NOT NULL UNIQUE); ALTER TABLE was_indexed REPLICA IDENTITY USING INDEX was_indexed_id_key;
          CREATE TABLE parts (v int) PARTITION BY LIST (v);
          CREATE TABLE part1 PARTITION OF parts FOR VALUES IN (1);
          CREATE TABLE leaving PARTITION OF parts FOR VALUES IN (3);
          CREATE TABLE unmapped (v int);
          CREATE TABLE old_name (v int);
          CREATE PUBLICATION theirs FOR TABLE keyed;
include>  setup/mirror.sql
source>   CREATE TABLE part2 PARTITION OF parts FOR VALUES IN (2); INSERT INTO parts VALUES (1), (2), (3);
source>   ALTER TABLE parts DETACH PARTITION leaving;
millrace> EXEC sys.sp_cdc_wait 'FINANCE';

# A table is put back as soon as its last mapping goes.
millrace> EXEC sys.sp_cdc_unmap_table 'FINANCE', 'unmapped';
source>   SELECT relreplident, EXISTS (SELECT FROM pg_publication_rel WHERE prrelid = c.oid) FROM pg_class c WHERE relname = 'unmapped';
----
d|f

millrace> EXEC sys.sp_cdc_end_replication 'FINANCE';
source>   ALTER TABLE old_name RENAME TO new_name;
millrace> EXEC sys.sp_cdc_drop_subscription 'FINANCE';
source>   SELECT slot_name FROM pg_replication_slots WHERE database = current_database() UNION ALL SELECT pubname FROM pg_publication;
----
theirs

source>   SELECT relname, relreplident FROM pg_class
          WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'p') AND relreplident <> 'd' ORDER BY 1;
----
was_full|f
was_indexed|i
was_nothing|n

source>   UPDATE keyless SET v = 1; DELETE FROM deferred; DELETE FROM was_nothing; DELETE FROM parts; DELETE FROM leaving; DELETE FROM new_name;

millrace> EXEC sys.sp_cdc_drop_datastore 'shop'; EXEC sys.sp_cdc_drop_datastore 'reports';
millrace> SELECT name FROM sys.cdc_datastores;

# The login owns nothing: DROP ROLE would name whatever it did.
source#   REVOKE ALL ON DATABASE {source_db} FROM {source_role}; DROP ROLE {source_role};

# The target keeps its tables, and no bookmark.
target>   SELECT count(*) FROM parts;
----
2

target#   DO $$ BEGIN
            IF to_regclass('millrace_bookmarks') IS NOT NULL THEN ASSERT NOT EXISTS (SELECT FROM millrace_bookmarks); END IF;
          END $$;
