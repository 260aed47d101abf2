source>   CREATE TABLE t (id int PRIMARY KEY, twice int GENERATED ALWAYS AS (a * 2) STORED, a int);
          CREATE TABLE k (shout text GENERATED ALWAYS AS (upper(v)) STORED, v text);
          CREATE TABLE keyed_by_it (a int, id int GENERATED ALWAYS AS (a + 1) STORED PRIMARY KEY, v int);
          CREATE TABLE existing (id int PRIMARY KEY, a int, twice int GENERATED ALWAYS AS (a * 2) STORED);
          INSERT INTO t (id, a) VALUES (1, 1), (2, NULL); INSERT INTO k (v) VALUES ('a'), ('a');
          INSERT INTO keyed_by_it (a, v) VALUES (1, 0), (2, 0), (3, 0); INSERT INTO existing VALUES (1, 1);
target>   CREATE TABLE existing (id int PRIMARY KEY, a int, twice int GENERATED ALWAYS AS (a * 2) STORED,
                                 own int GENERATED ALWAYS AS (a * 3) STORED);
include>  setup/mirror.sql

# The stream does not carry generated values, so the target computes them.
source>   INSERT INTO t (id, a) VALUES (3, 3); UPDATE t SET a = 5 WHERE id < 3; UPDATE k SET v = 'b' WHERE ctid = '(0,1)';
          UPDATE keyed_by_it SET v = 1 WHERE a = 1; UPDATE keyed_by_it SET a = 20 WHERE a = 2; DELETE FROM keyed_by_it WHERE a = 3;
          UPDATE existing SET a = 4; INSERT INTO existing VALUES (2, 2);
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
compare>  *

# A target that does not compute one would be left without it, and one that computes a plain column cannot be given it.
source>   CREATE TABLE computed (id int PRIMARY KEY, a int, b int GENERATED ALWAYS AS (a * 2) STORED);
          CREATE TABLE plain (id int PRIMARY KEY, a int, b int);
target>   CREATE TABLE computed (id int PRIMARY KEY, a int, b int GENERATED ALWAYS AS (a * 2) STORED);
          CREATE TABLE plain (id int PRIMARY KEY, a int, b int);
millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'computed', 'plain';
----
ERROR 50014: ...generated...

millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'plain', 'computed';
----
ERROR 50014: ...generated...
