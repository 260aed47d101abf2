# Under a deferrable key, two rows share a key for part of a transaction.
source>   CREATE TABLE t (id int PRIMARY KEY DEFERRABLE, v text);
          CREATE TABLE bare (id int PRIMARY KEY DEFERRABLE INITIALLY DEFERRED);
          CREATE TABLE seats (id int PRIMARY KEY, seat int UNIQUE DEFERRABLE);
          INSERT INTO t SELECT n, 'was ' || n FROM generate_series(1, 50) n;
          INSERT INTO bare VALUES (1), (2); INSERT INTO seats VALUES (1, 1), (2, 2);
target>   CREATE TABLE seats (id int PRIMARY KEY, seat int UNIQUE DEFERRABLE);
include>  setup/mirror.sql

source>   UPDATE t SET id = 3 - id WHERE id < 3; UPDATE bare SET id = 3 - id; UPDATE seats SET seat = 3 - seat;
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
target>   SELECT * FROM t WHERE id < 3 ORDER BY id;
----
1|was 2
2|was 1

compare>  *

source>   UPDATE t SET id = id + 1;
source>   SET CONSTRAINTS ALL DEFERRED;
          INSERT INTO t VALUES (2, 'newcomer'); UPDATE t SET v = 'leaving' WHERE v = 'was 2'; DELETE FROM t WHERE v = 'leaving';
          INSERT INTO bare VALUES (1); DELETE FROM bare WHERE ctid = (SELECT min(ctid) FROM bare WHERE id = 1);
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
compare>  *
