source>   CREATE TABLE t (id int PRIMARY KEY, a varchar(3) NOT NULL, b int NOT NULL, secret text); INSERT INTO t VALUES (1, 'one', 10, 's');
          CREATE TABLE k (v text); INSERT INTO k VALUES ('x'), ('x');
include>  setup/subscribe.sql
millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 't', @exclude_columns = 'secret'; EXEC sys.sp_cdc_map_table 'FINANCE', 'k'; EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';

# Several changes made while it was stopped are replayed in order, with no copy.
millrace> EXEC sys.sp_cdc_end_replication 'FINANCE';
source>   ALTER TABLE t ADD c text DEFAULT 'it''s \', ADD d int[] DEFAULT '{1,2}'; INSERT INTO t VALUES (2, 'two', 20, 's', 'given');
source>   ALTER TABLE t RENAME a TO name; ALTER TABLE t ALTER name TYPE varchar(10); ALTER TABLE t RENAME secret TO hidden;
source>   UPDATE t SET name = 'longer' WHERE id = 2;
source>   INSERT INTO t VALUES (3, 'three', 30, 's'); ALTER TABLE t DROP b; INSERT INTO t VALUES (4, 'four', 's');
source>   INSERT INTO k VALUES ('y'); UPDATE k SET v = 'z' WHERE v = 'y'; ALTER TABLE k ADD n int NOT NULL DEFAULT 7; DELETE FROM k WHERE ctid = '(0,1)';
millrace> EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE'; SELECT count(*) FROM sys.cdc_events WHERE message LIKE 'copied%';
----
2

target>   SELECT * FROM t ORDER BY id;
----
1|one|10|it's \|{1,2}
2|longer|20|given|{1,2}
3|three|30|it's \|{1,2}
4|four|NULL|it's \|{1,2}

target>   SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = 't'::regclass AND attnum = 2;
----
name|character varying(10)

compare>  k
millrace> SELECT target_column FROM sys.cdc_column_mappings WHERE source_table = 'public.t';
----
id
name
c
d

# A dropped column's data stays, even when another takes its name. A table's new name is followed too.
source>   ALTER TABLE t RENAME c TO b; ALTER TABLE t RENAME TO u;
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
target>   SELECT b_dropped, b FROM u WHERE id = 2;
----
20|given

# Values that were not logged are copied. A new type comes along.
source>   CREATE TYPE mood AS ENUM ('calm'); ALTER TABLE k ADD m mood DEFAULT 'calm';
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
source>   ALTER TABLE k ADD r float8 DEFAULT random();
millrace> EXEC sys.sp_cdc_wait 'FINANCE'; SELECT message FROM sys.cdc_events WHERE severity = 'WARNING';
----
public.k gained the column r, whose values in its earlier rows were not logged, so it is copied again

compare>  k

# With 'stop', all before the change arrives, and a readd goes on from there.
millrace> EXEC sys.sp_cdc_change_subscription 'FINANCE', 'stop'; SELECT on_ddl FROM sys.cdc_subscriptions;
----
stop

source>   INSERT INTO k VALUES ('before');
source>   ALTER TABLE k ADD e int DEFAULT 5; INSERT INTO k VALUES ('after');
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
----
ERROR 50016: ...public.k...column e was added...sp_cdc_readd_table...

target>   SELECT v FROM k WHERE length(v) > 1;
----
before

source>   ALTER TABLE k RENAME e TO f; INSERT INTO k VALUES ('later');
millrace> EXEC sys.sp_cdc_readd_table 'FINANCE', 'k'; EXEC sys.sp_cdc_wait 'FINANCE';
----
NOTICE: Subscription FINANCE was started again.

compare>  k

# That covered those changes only. Here the target is altered by hand, as IBM's procedure has it.
millrace> EXEC sys.sp_cdc_end_replication 'FINANCE';
source>   ALTER TABLE k ADD g int NOT NULL DEFAULT 6; ALTER TABLE k RENAME f TO h; INSERT INTO k VALUES ('by hand');
target#   ALTER TABLE k ADD g int NOT NULL DEFAULT 0; ALTER TABLE k ALTER g DROP DEFAULT; ALTER TABLE k RENAME f TO h;
millrace> EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';
----
ERROR 50016: ...public.k...

millrace> EXEC sys.sp_cdc_reassign_table 'FINANCE', 'k'; EXEC sys.sp_cdc_readd_table 'FINANCE', 'k'; EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';
compare>  k
millrace> SELECT count(*) FROM sys.cdc_events WHERE message LIKE 'copied%';
----
3

# A target that we may not alter gets the statement to run.
millrace> EXEC sys.sp_cdc_change_subscription 'FINANCE', 'follow';
target#   ALTER TABLE k OWNER TO postgres; GRANT ALL ON k TO {target_role};
source>   ALTER TABLE k ADD i int DEFAULT 8;
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
----
ERROR 50014: ...cannot alter public.k...ALTER TABLE "public"."k" ADD "i" integer...

target#   ALTER TABLE k ADD i int;
millrace> EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';
compare>  k
