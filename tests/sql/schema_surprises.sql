source>   CREATE TABLE o (id int PRIMARY KEY); CREATE TABLE a (id int PRIMARY KEY, v int); CREATE TABLE x (id int); CREATE TABLE y (id int);
          INSERT INTO o VALUES (1); INSERT INTO x VALUES (1); INSERT INTO y VALUES (2);
include>  setup/subscribe.sql
millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'a', @mapping_type = 'live_audit'; EXEC sys.sp_cdc_map_table 'FINANCE', 'public.*'; EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';

# A new column never overwrites the target's own data unasked, and can be excluded before any of it is sent.
target#   ALTER TABLE o ADD note text DEFAULT 'mine', ADD ready int DEFAULT 5;
source>   ALTER TABLE o ADD ready int DEFAULT 5;
source>   ALTER TABLE o ADD note text; INSERT INTO o VALUES (2, 6, 'private');
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
----
ERROR 50016: ...public.o has a new column note...@exclude_columns...

millrace> EXEC sys.sp_cdc_change_mapping 'FINANCE', 'o', @exclude_columns = 'note'; EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';
target>   SELECT id, ready, note FROM o ORDER BY id;
----
1|5|mine
2|6|mine

# An audit keeps every entry through changes that have another table copied again.
millrace> EXEC sys.sp_cdc_end_replication 'FINANCE';
source>   ALTER TABLE a ALTER v TYPE bigint;
source>   INSERT INTO a VALUES (1, 5000000000); ALTER TABLE a ADD r int DEFAULT random(); DELETE FROM a;
millrace> EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE'; SELECT DISTINCT severity FROM sys.cdc_events WHERE message LIKE '%its audit has no entries for%';
----
WARNING

target>   SELECT audtype, v FROM a ORDER BY 1 DESC;
----
PT|5000000000
DL|5000000000

# Two tables that swap names are re-added together.
source>   ALTER TABLE x RENAME TO z; ALTER TABLE y RENAME TO x; ALTER TABLE z RENAME TO y;
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
----
ERROR 50016: ...another table has taken its name...

millrace> EXEC sys.sp_cdc_readd_table 'FINANCE', 'x';
----
ERROR 50003: ...name both in one call...

millrace> EXEC sys.sp_cdc_readd_table 'FINANCE', 'x y'; EXEC sys.sp_cdc_wait 'FINANCE';
compare>  x y

# An embedded table cannot have two columns that differ only in case.
millrace> CREATE DATABASE here; EXEC sys.sp_cdc_add_subscription 'IN', 'shop', 'here'; EXEC sys.sp_cdc_map_table 'IN', 'x'; EXEC sys.sp_cdc_start_mirror 'IN'; EXEC sys.sp_cdc_wait 'IN';
source>   ALTER TABLE x ADD "ID" int DEFAULT 99;
millrace> EXEC sys.sp_cdc_wait 'IN';
----
ERROR 50016: ...new column ID...

millrace> USE here; SELECT * FROM x;
----
2
