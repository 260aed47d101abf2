# Whatever identifies a table's rows, mapping it never makes the application's writes fail.
source>   CREATE TABLE keyless (id int, code text, v int);
          CREATE TABLE only_unique (id int NOT NULL UNIQUE, code text, v int);
          CREATE TABLE deferred (id int PRIMARY KEY DEFERRABLE, code text, v int);
          CREATE TABLE nothing (id int PRIMARY KEY, code text, v int);
          ALTER TABLE nothing REPLICA IDENTITY NOTHING;
          CREATE TABLE full_keyed (id int PRIMARY KEY, code text, v int);
          ALTER TABLE full_keyed REPLICA IDENTITY FULL;
          CREATE TABLE by_index (id int PRIMARY KEY, code text NOT NULL, v int);
          CREATE UNIQUE INDEX by_code ON by_index (code) INCLUDE (v);
          ALTER TABLE by_index REPLICA IDENTITY USING INDEX by_code;
          CREATE TABLE lost_index (id int PRIMARY KEY, code text NOT NULL, v int);
          CREATE UNIQUE INDEX lost ON lost_index (code);
          ALTER TABLE lost_index REPLICA IDENTITY USING INDEX lost; DROP INDEX lost;
          CREATE TABLE covering (id int, code text, v int, PRIMARY KEY (id) INCLUDE (v));
source>   CREATE PROCEDURE on_each(statement text) LANGUAGE plpgsql AS $$
          DECLARE name text;
          BEGIN
            FOR name IN SELECT tablename FROM pg_tables WHERE schemaname = 'public' LOOP EXECUTE format(statement, name); END LOOP;
          END $$;
source>   CALL on_each('INSERT INTO %I SELECT n, ''c'' || n, 0 FROM generate_series(1, 6) n');
include>  setup/subscribe.sql
millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'public.*';
----
NOTICE: ...keyless...REPLICA IDENTITY FULL...
NOTICE: ...deferred...REPLICA IDENTITY FULL...

source>   CALL on_each('UPDATE %I SET v = 1'); CALL on_each('DELETE FROM %I WHERE id = 6');
source>   SELECT relname, relreplident FROM pg_class WHERE relname IN ('keyless', 'by_index', 'covering') ORDER BY 1;
----
by_index|i
covering|d
keyless|f

millrace> EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';
compare>  *

# The target's key is the primary key, not the identity and not what an index includes.
target>   SELECT conrelid::regclass::text, pg_get_constraintdef(oid) FROM pg_constraint
          WHERE contype = 'p' AND conrelid IN ('by_index'::regclass, 'covering'::regclass, 'full_keyed'::regclass) ORDER BY 1;
----
by_index|PRIMARY KEY (id)
covering|PRIMARY KEY (id)
full_keyed|PRIMARY KEY (id)

# The old row comes whole, in part or not at all, according to what changes.
source>   CALL on_each('UPDATE %I SET v = NULL WHERE id = 1');
source>   CALL on_each('UPDATE %I SET id = 20 WHERE id = 2');
source>   CALL on_each('UPDATE %I SET code = ''new'' WHERE id = 3');
source>   CALL on_each('UPDATE %I SET id = 2, code = ''c3'' WHERE id = 4');
source>   CALL on_each('DELETE FROM %I WHERE id = 5');
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
compare>  *

# Keys and identities go round in one transaction.
source>   CALL on_each('UPDATE %1$I SET id = 0 WHERE id = 1; UPDATE %1$I SET id = 1 WHERE id = 2; UPDATE %1$I SET id = 2 WHERE id = 0');
          CALL on_each('DELETE FROM %1$I WHERE id = 3; INSERT INTO %1$I VALUES (3, ''again'', 7), (9, ''new'', 8)');
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
compare>  *

# Each change is read with the identity of its own time.
source>   UPDATE covering SET id = 30 WHERE id = 3;
          ALTER TABLE covering REPLICA IDENTITY FULL; UPDATE covering SET id = 31 WHERE id = 30;
          ALTER TABLE by_index REPLICA IDENTITY DEFAULT; UPDATE by_index SET code = 'other' WHERE id = 3;
          ALTER TABLE full_keyed REPLICA IDENTITY DEFAULT; DELETE FROM full_keyed WHERE id = 3;
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
compare>  *
