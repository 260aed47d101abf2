# The target stores what it is given: its cascades, triggers, rules and defaults do not act again.
source>   CREATE TABLE parent (id int PRIMARY KEY, v text);
          CREATE TABLE child (id int PRIMARY KEY, parent int REFERENCES parent ON DELETE CASCADE ON UPDATE CASCADE);
          CREATE TABLE friend (id int PRIMARY KEY, parent int REFERENCES parent ON DELETE SET NULL ON UPDATE SET NULL);
          INSERT INTO parent VALUES (1, NULL), (2, 'b'), (3, 'c');
          INSERT INTO child VALUES (1, 1), (2, 2), (3, 3); INSERT INTO friend SELECT * FROM child;
target>   CREATE TABLE parent (id int PRIMARY KEY, v text DEFAULT 'a default');
          CREATE TABLE child (id int PRIMARY KEY, parent int REFERENCES parent ON DELETE CASCADE ON UPDATE CASCADE);
          CREATE TABLE friend (id int PRIMARY KEY, parent int REFERENCES parent ON DELETE RESTRICT);
          CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'the trigger fired'; END $$;
          CREATE TRIGGER each_row BEFORE INSERT OR UPDATE OR DELETE ON parent FOR EACH ROW EXECUTE FUNCTION refuse();
          CREATE TRIGGER each_statement AFTER INSERT OR UPDATE OR DELETE OR TRUNCATE ON parent EXECUTE FUNCTION refuse();
          CREATE RULE keep AS ON DELETE TO child DO INSTEAD NOTHING;
include>  setup/mirror.sql

source>   DELETE FROM parent WHERE id = 1; UPDATE parent SET id = 20 WHERE id = 2; INSERT INTO parent VALUES (4, NULL);
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
compare>  *

# A table that others refer to can be refreshed alone, and truncated.
millrace> EXEC sys.sp_cdc_flag_for_refresh 'FINANCE', 'parent'; EXEC sys.sp_cdc_wait 'FINANCE';
compare>  *
source>   TRUNCATE parent CASCADE; INSERT INTO parent VALUES (5, 'e'); INSERT INTO child VALUES (5, 5);
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
compare>  *

# Logic that cannot be silenced is refused, with the cure.
millrace> EXEC sys.sp_cdc_end_replication 'FINANCE';
target>   ALTER TABLE parent ENABLE ALWAYS TRIGGER each_row;
millrace> EXEC sys.sp_cdc_start_mirror 'FINANCE';
----
ERROR 50014: ...ALTER TABLE ...parent... TRIGGER ...each_row...

millrace> EXEC sys.sp_cdc_unmap_table 'FINANCE', 'public.*';
target>   ALTER TABLE parent ENABLE REPLICA TRIGGER each_row; ALTER TABLE child ENABLE ALWAYS RULE keep;
millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'parent';
----
ERROR 50014: ...each_row...

millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'child';
----
ERROR 50014: ...keep...

target>   CREATE TABLE parts (id int PRIMARY KEY, v text) PARTITION BY LIST (id); CREATE TABLE part PARTITION OF parts DEFAULT;
          CREATE TRIGGER on_leaf BEFORE INSERT ON part FOR EACH ROW EXECUTE FUNCTION refuse();
          ALTER TABLE part ENABLE ALWAYS TRIGGER on_leaf;
millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'parent', 'parts';
----
ERROR 50014: ...on_leaf...

# So is a table whose rows the login cannot all see or write.
target>   ALTER TABLE friend ENABLE ROW LEVEL SECURITY;
millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'friend';
----
ERROR 50014: ...friend...

target>   ALTER TABLE friend DISABLE ROW LEVEL SECURITY; REVOKE UPDATE ON friend FROM {target_role};
millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'friend';
----
ERROR 50014: ...GRANT...UPDATE...friend...{target_role}...
