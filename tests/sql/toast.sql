# An update does not carry the out-of-line values that it leaves alone. They must survive it.
source>   CREATE TABLE keyed (id int PRIMARY KEY, n int, body text, blob bytea);
          CREATE TABLE full_keyed (LIKE keyed INCLUDING ALL); ALTER TABLE full_keyed REPLICA IDENTITY FULL;
          CREATE TABLE keyless (LIKE keyed);
          CREATE TABLE required (id int PRIMARY KEY, n int, body text NOT NULL, blob bytea);
source>   CREATE PROCEDURE on_each(statement text) LANGUAGE plpgsql AS $$
          DECLARE name text;
          BEGIN
            FOREACH name IN ARRAY '{keyed,full_keyed,keyless,required}'::text[] LOOP EXECUTE format(statement, name); END LOOP;
          END $$;
source>   CALL on_each('ALTER TABLE %I ALTER body SET STORAGE EXTERNAL, ALTER blob SET STORAGE EXTERNAL');
          CALL on_each('INSERT INTO %I SELECT n, 0, repeat(n::text, 9000), repeat(n::text, 5000)::bytea FROM generate_series(1, 6) n');
          CREATE TABLE long_key (id text, n int); ALTER TABLE long_key ALTER id SET STORAGE EXTERNAL, ADD PRIMARY KEY (id);
          INSERT INTO long_key VALUES (repeat('a', 2500), 0), (repeat('b', 2500), 0);
include>  setup/mirror.sql

source>   CALL on_each('UPDATE %I SET n = 1'); UPDATE long_key SET n = 1;
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
compare>  *

# Rows of one batch lack different values, and absent is neither NULL nor empty.
source>   CALL on_each('UPDATE %1$I SET body = repeat(''x'', 9000) WHERE id = 1; UPDATE %1$I SET blob = NULL WHERE id = 2;
                        UPDATE %1$I SET body = '''' WHERE id = 3; UPDATE %1$I SET n = 2');
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
compare>  *

# A new key takes the values along, even to a key that another row has just left.
source>   CALL on_each('UPDATE %I SET id = 10 WHERE id = 1'); UPDATE long_key SET id = repeat('c', 2500) WHERE id LIKE 'a%';
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
compare>  *
source>   CALL on_each('UPDATE %1$I SET id = 0 WHERE id = 4; UPDATE %1$I SET id = 4 WHERE id = 5; UPDATE %1$I SET id = 5 WHERE id = 0');
          CALL on_each('DELETE FROM %1$I WHERE id = 6; UPDATE %1$I SET id = 6 WHERE id = 10');
          DELETE FROM long_key WHERE id LIKE 'b%';
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
compare>  *

# The value may be one that the target has yet to see.
source>   CALL on_each('INSERT INTO %1$I VALUES (7, 0, repeat(''y'', 9000), NULL); UPDATE %1$I SET n = 3 WHERE id = 7;
                        UPDATE %1$I SET id = 8 WHERE id = 7');
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
compare>  *
