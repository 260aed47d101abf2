# A unique value passes from row to row, in an order that a set-based apply could get wrong.
source>   CREATE TABLE u (id int PRIMARY KEY, email text, during int4range);
          INSERT INTO u VALUES (1, 'a', '[1,2)'), (2, 'b', '[2,3)'), (3, 'c', '[3,4)');
          CREATE TABLE equal_keys (id numeric PRIMARY KEY, v int); INSERT INTO equal_keys VALUES (1.0, 0), (2.0, 0);
target>   CREATE TABLE u (id int PRIMARY KEY, email text, during int4range, EXCLUDE USING gist (during WITH &&));
          CREATE UNIQUE INDEX ON u (lower(email));
include>  setup/mirror.sql

# Stopping gathers the transactions into one batch.
millrace> EXEC sys.sp_cdc_end_replication 'FINANCE';
source>   UPDATE u SET email = 'x' WHERE id = 1;
source>   INSERT INTO u VALUES (0, 'A', NULL);
source>   UPDATE u SET email = 'spare', during = NULL WHERE id = 2;
source>   UPDATE u SET email = 'B', during = '[2,3)' WHERE id = 3;
source>   UPDATE u SET email = 'C', during = '[3,4)' WHERE id = 2;
source>   INSERT INTO u VALUES (4, 'passing', NULL);
source>   DELETE FROM u WHERE id = 4;
source>   UPDATE u SET email = 'passing' WHERE id = 1;

# Keys can be equal without being identical.
source>   UPDATE equal_keys SET id = 1.00, v = 1 WHERE id = 1;
source>   UPDATE equal_keys SET v = 2 WHERE id = 1;
source>   DELETE FROM equal_keys WHERE id = 2;
source>   INSERT INTO equal_keys VALUES (2.000, 3);
millrace> EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';
compare>  *

# The first load of a large transaction is refused while the next is being read.
source>   BEGIN; UPDATE u SET email = 'spare' WHERE id = 2; UPDATE u SET email = 'c' WHERE id = 1; UPDATE u SET email = 'passing' WHERE id = 2;
          INSERT INTO equal_keys SELECT n, 0 FROM generate_series(10, 22000) n; COMMIT;
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
compare>  *

# A real collision is reported, and the row in its way is not replaced.
source>   INSERT INTO u VALUES (5, 'b', NULL);
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
----
ERROR 50017: ...public.u...5...

compare>  *
----
public.u: 1 missing (5,b,)
