# Columns are matched by name, and the target may be wider or have more of them.
source>   CREATE TABLE t (id int PRIMARY KEY, name varchar(5), price numeric(6,2), ratio real, small smallint);
          CREATE TABLE k (n int, name varchar(5));
          INSERT INTO t VALUES (1, 'oats', 2.50, 0.5, 7); INSERT INTO k VALUES (1, 'a'), (1, 'a');
target>   CREATE TABLE t (own serial, small int, ratio real, price numeric, name text, id bigint PRIMARY KEY, note text DEFAULT 'ours');
          CREATE TABLE k (name text, n bigint, note text DEFAULT 'ours');
          GRANT USAGE ON SEQUENCE t_own_seq TO {target_role};
          INSERT INTO t (id) VALUES (99);
include>  setup/subscribe.sql

# Mapping warns of the rows, and only the refresh clears them.
millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'public.*';
----
NOTICE: ...public.t...rows...clear...

target>   SELECT id FROM t;
----
99

millrace> EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';
compare>  *
target>   UPDATE t SET note = 'edited';
source>   INSERT INTO t VALUES (2, 'rye', 1, NULL, NULL); UPDATE t SET price = 3 WHERE id = 1; DELETE FROM k WHERE ctid = '(0,1)';
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
compare>  *
target>   SELECT id, note FROM t ORDER BY id;
----
1|edited
2|ours

# A column that would round, cut or reinterpret a value is refused.
source>   CREATE TABLE lossy (id int PRIMARY KEY, price numeric(6,2), at timestamptz, ratio float8, name text);
target>   CREATE TABLE rounds (id int PRIMARY KEY, price numeric(6,1), at timestamptz, ratio float8, name text);
          CREATE TABLE whole (id int PRIMARY KEY, price int, at timestamptz, ratio float8, name text);
          CREATE TABLE seconds (id int PRIMARY KEY, price numeric, at timestamptz(0), ratio float8, name text);
          CREATE TABLE days (id int PRIMARY KEY, price numeric, at date, ratio float8, name text);
          CREATE TABLE single (id int PRIMARY KEY, price numeric, at timestamptz, ratio real, name text);
          CREATE TABLE padded (id int PRIMARY KEY, price numeric, at timestamptz, ratio float8, name char(9));
          CREATE TABLE unfilled (id int PRIMARY KEY, price numeric, at timestamptz, ratio float8, name text, needed int NOT NULL);
millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'lossy', 'rounds';
----
ERROR 50014: ...price...ALTER TABLE...numeric(6,2)...

millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'lossy', 'whole';
----
ERROR 50014: ...price...

millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'lossy', 'seconds';
----
ERROR 50014: ...timestamp(0)...

millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'lossy', 'days';
----
ERROR 50014: ...date...

millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'lossy', 'single';
----
ERROR 50014: ...ratio...

millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'lossy', 'padded';
----
ERROR 50014: ...name...

# A NOT NULL column that nothing fills is a notice when mapping, and an error at the start.
millrace> EXEC sys.sp_cdc_end_replication 'FINANCE';
millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'lossy', 'unfilled';
----
NOTICE: ...needed...

millrace> EXEC sys.sp_cdc_start_mirror 'FINANCE';
----
ERROR 50014: ...needed...

target>   ALTER TABLE unfilled ALTER needed SET DEFAULT 0;
millrace> EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';

# So is a column that was narrowed after it was mapped.
millrace> EXEC sys.sp_cdc_end_replication 'FINANCE';
target>   ALTER TABLE t ALTER price TYPE numeric(6,0);
millrace> EXEC sys.sp_cdc_start_mirror 'FINANCE';
----
ERROR 50014: ...price...

target>   ALTER TABLE t ALTER price TYPE numeric;
millrace> EXEC sys.sp_cdc_flag_for_refresh 'FINANCE', 't'; EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';

# A target may lack the key's constraint and other columns, but not what rows are found by.
source>   CREATE TABLE wide (id int PRIMARY KEY, v int, unwanted int); INSERT INTO wide VALUES (1, 1, 1), (2, 2, 2);
target>   CREATE TABLE narrow (v int, id int); CREATE TABLE no_key (v int);
millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'wide', 'no_key';
----
ERROR 50014: ...id...

millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'wide', 'narrow'; EXEC sys.sp_cdc_wait 'FINANCE';
----
NOTICE: ...unwanted...

source>   UPDATE wide SET unwanted = 0; UPDATE wide SET id = 3, v = 3 WHERE id = 1; DELETE FROM wide WHERE id = 2;
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
target>   SELECT id, v FROM narrow;
----
3|3

# Under a running subscription, a column's type changes to another of the same width.
target>   ALTER TABLE narrow ALTER v TYPE real;
source>   INSERT INTO wide VALUES (4, 16777217, 0);
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
----
ERROR 50014: ...real...

target>   SELECT id FROM narrow;
----
3
